#include "bvh/build/plan.h"

#include "base/error.h"
#include "bvh/build/items.h"
#include "bvh/build/primitives.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_FLATTENED_ITEMS = 1024, /* That a shared list may add to the lists that use it. */
    MAX_NESTING = 6,            /* Deeper shared lists are flattened, to bound the stack. */
    FREE_COPIED_TRIANGLES = 4096
};
#define MAX_ITEMS ((uint64_t)1 << 28)

static const scb_instance *instances_of(const scb_plan *plan, uint32_t list, uint32_t *count)
{
    const scb_list *record = &plan->tables->lists.items[list];
    *count = record->instance_count;
    return *count ? plan->tables->instances.items + record->first_instance : NULL;
}

typedef struct mesh_key {
    uint32_t rows[5];
    uint32_t mesh;
} mesh_key;

static int by_rows(const void *a, const void *b)
{
    const mesh_key *x = a;
    const mesh_key *y = b;
    int order = memcmp(x->rows, y->rows, sizeof x->rows);
    return order ? order : (x->mesh > y->mesh) - (x->mesh < y->mesh);
}

static bool find_originals(scb_plan *plan)
{
    const scb_mesh *meshes = plan->tables->meshes.items;
    const scb_group *groups = plan->tables->groups.items;
    uint32_t count = (uint32_t)plan->tables->meshes.count;
    mesh_key *keys = scb_allocate(count, sizeof *keys);
    if (!keys)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const scb_mesh *m = &meshes[i];
        keys[i] = (mesh_key){{m->first_vertex, m->vertex_count, m->first_triangle,
                              m->triangle_count, SCB_MESH_KIND(*m)},
                             i};
    }
    qsort(keys, count, sizeof *keys, by_rows);
    uint32_t original = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t mesh = keys[i].mesh;
        if (!i || memcmp(keys[i].rows, keys[i - 1].rows, sizeof keys->rows) != 0)
            original = mesh;
        plan->meshes[mesh] = (scb_mesh_plan){.original = original, .tree = SCB_NONE};
        for (uint32_t g = 0; mesh != original && g < meshes[mesh].group_count; g++)
            plan->meshes[original].all_cutout |= scb_is_cutout(
                plan->tables->materials.items, groups[meshes[mesh].first_group + g].material);
    }
    free(keys);
    return true;
}

/* Parents come after their children, so falling order goes from the roots down. */
static void mark_from_roots(scb_plan *plan)
{
    for (size_t i = 0; i < plan->tables->scenes.count; i++) {
        scb_list_plan *root = &plan->lists[plan->tables->scenes.items[i].list];
        root->reachable = root->needs_tree = true;
    }
    for (uint32_t list = (uint32_t)plan->tables->lists.count; list--;) {
        uint32_t count;
        const scb_instance *instances = instances_of(plan, list, &count);
        for (uint32_t i = 0; plan->lists[list].reachable && i < count; i++) {
            const scb_instance *instance = &instances[i];
            if (instance->target == SCB_NONE)
                continue;
            bool movable = instance->flags & SCB_INSTANCE_MOVABLE;
            bool cutout = plan->lists[list].cutout_override ||
                          scb_is_cutout(plan->tables->materials.items, instance->material);
            if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST) {
                scb_list_plan *child = &plan->lists[instance->target];
                child->reachable = true;
                child->use_count++;
                child->needs_tree |= movable;
                child->cutout_override |= cutout;
            } else {
                scb_mesh_plan *mesh = scb_shared_plan(plan, instance->target);
                mesh->needs_tree |= movable;
                mesh->all_cutout |= cutout;
            }
        }
    }
}

scb_status scb_start_plan(const scb_tables *tables, scb_plan *plan, scb_error *err)
{
    *plan = (scb_plan){.tables = tables,
                       .is_far = scb_is_far(tables),
                       .lists = scb_allocate(tables->lists.count, sizeof *plan->lists),
                       .meshes = scb_allocate(tables->meshes.count, sizeof *plan->meshes)};
    if (!plan->lists || !plan->meshes || !find_originals(plan))
        return scb_fail_memory(err);
    for (uint64_t i = 0; i < tables->lists.count; i++)
        plan->lists[i] = (scb_list_plan){.tree = SCB_NONE};
    for (uint32_t i = 0; i < tables->materials.count; i++)
        if (scb_is_cutout(tables->materials.items, i))
            plan->cutout_materials = tables->materials.items;
    mark_from_roots(plan);
    return SCB_OK;
}

/* Returns the number of instance leaves that the list adds to a movable tree. */
static uint64_t plan_list(scb_plan *plan, uint32_t index, const uint64_t *movable_counts)
{
    scb_list_plan *list = &plan->lists[index];
    uint64_t movable_count = 0;
    uint32_t count;
    const scb_instance *instances = instances_of(plan, index, &count);
    for (uint32_t i = 0; i < count; i++) {
        const scb_instance *instance = &instances[i];
        if (instance->target == SCB_NONE)
            continue;
        bool movable = instance->flags & SCB_INSTANCE_MOVABLE;
        uint64_t item_count = 1;
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST) {
            const scb_list_plan *child = &plan->lists[instance->target];
            uint32_t nesting = child->nesting + child->is_instanced;
            list->nesting = nesting > list->nesting ? nesting : list->nesting;
            item_count = child->is_instanced ? 1 : child->item_count;
            movable_count += movable_counts[instance->target];
        }
        movable_count += movable;
        list->item_count += movable ? 0 : item_count;
    }
    list->has_movable = movable_count > 0;
    list->is_instanced =
        list->tree != SCB_NONE ||
        (list->use_count > 1 && list->item_count > 1 && list->nesting < MAX_NESTING &&
         list->item_count * list->use_count > MAX_FLATTENED_ITEMS);
    list->needs_tree |= list->is_instanced;
    return movable_count;
}

static scb_status plan_lists(scb_plan *plan, uint64_t max_items, scb_error *err)
{
    uint64_t list_count = plan->tables->lists.count;
    uint64_t *movable_counts = scb_allocate(list_count, sizeof *movable_counts);
    if (!movable_counts)
        return scb_fail_memory(err);
    uint64_t total = 0;
    for (uint32_t i = 0; i < list_count && total <= max_items; i++) {
        const scb_list_plan *list = &plan->lists[i];
        movable_counts[i] = list->reachable ? plan_list(plan, i, movable_counts) : 0;
        /* A list that is too large alone counts too, so that no later sum can overflow. */
        uint64_t own = list->item_count + movable_counts[i];
        total += list->needs_tree || own > max_items ? own : 0;
    }
    free(movable_counts);
    if (total > max_items)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "movable instances, or shared lists nested more than %d deep, expand to "
                        "more than %llu placements",
                        MAX_NESTING, (unsigned long long)max_items);
    return SCB_OK;
}

static bool count_use(void *context, const scb_item *item)
{
    scb_plan *plan = context;
    if (!item->is_list)
        scb_shared_plan(plan, item->target)->use_count++;
    return true;
}

scb_status scb_finish_plan(scb_plan *plan, uint64_t max_placements, scb_error *err)
{
    bool is_lower = max_placements && max_placements < MAX_ITEMS;
    SCB_TRY(plan_lists(plan, is_lower ? max_placements : MAX_ITEMS, err));
    bool has_instance_leaves = false;
    for (uint32_t i = 0; i < plan->tables->lists.count; i++) {
        const scb_list_plan *list = &plan->lists[i];
        has_instance_leaves |= list->is_instanced || list->has_movable;
        if (list->needs_tree && list->tree == SCB_NONE)
            scb_for_items(plan, i, SCB_FIXED_ITEMS, count_use, plan);
    }
    const scb_mesh *meshes = plan->tables->meshes.items;
    uint64_t distinct = 0;
    uint64_t placed = 0;
    for (uint32_t i = 0; i < plan->tables->meshes.count; i++) {
        uint64_t use_count = plan->meshes[i].use_count;
        distinct += use_count ? meshes[i].triangle_count : 0;
        placed += use_count * meshes[i].triangle_count;
    }
    uint64_t most_placed = distinct + distinct / 2 + FREE_COPIED_TRIANGLES;
    plan->merge_shared = !has_instance_leaves && placed <= most_placed;
    plan->spare_vertices = plan->tables->positions.count + 3 * most_placed;
    return SCB_OK;
}

void scb_free_plan(scb_plan *plan)
{
    free(plan->lists);
    free(plan->meshes);
}
