/* Tight scene bounds without expanding instances. Each side of a box is the reach of the corners
 * in one direction, found by branch and bound: an instance is opened only if its box reaches
 * further than the best corner so far. */
#include "builder/reduce.h"
#include "builder/vertex_tree.h"
#include "container/round.h"

#include <stdlib.h>

/* A search that takes more steps than this, and STEPS_PER_ROW for each vertex and instance in the
 * file, settles for boxes. Only deep nests of rotated, overlapping instances get that far. */
#define BASE_STEPS (1U << 24)
#define STEPS_PER_ROW 256U

/* A mesh that is placed more often than this repays a tree. */
#define TREE_PLACEMENTS 32

#define MAX_SLICES 16U

typedef struct shape {
    double placements; /* In all scenes. A double cannot wrap. */
    uint32_t parents;
    bool tight; /* Its summary's box. */
    scb_vertex_tree *tree;
} shape;

typedef struct search {
    const scb_builder *builder;
    shape *meshes;
    shape *lists;
    uint64_t steps;
    uint64_t step_limit;
} search;

static double scan_mesh(search *s, const scb_mesh *mesh, const double direction[3], double best)
{
    const uint8_t *used = &s->builder->notes.used.items[mesh->first_vertex];
    double length = sqrt(scb_dot(direction, direction));
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        double position[3];
        scb_exact_position(&s->builder->tables, mesh->first_vertex + i, position);
        double reach = scb_dot(direction, position);
        if (SCB_MESH_IS_ROUND(*mesh))
            reach += length * scb_radius_at(&s->builder->tables, mesh, i);
        if (reach > best && used[i] && isfinite(reach))
            best = reach;
    }
    s->steps += mesh->vertex_count;
    return best;
}

static shape *shape_of(const search *s, const scb_instance *instance)
{
    return (scb_places_list(instance) ? s->lists : s->meshes) + instance->target;
}

/* A direction as seen from inside an instance. */
typedef struct view {
    double direction[3];
    double offset; /* The reach of the instance's translation. */
    double limit;  /* The reach of its box, offset included. */
} view;

static inline view look_into(const search *s, uint32_t id, const double direction[3])
{
    const scb_instance *instance = &s->builder->tables.instances.items[id];
    const scb_affine exact = scb_exact_transform(&s->builder->tables, id), *map = &exact;
    if (instance->target == SCB_NONE ||
        scb_box_is_empty(&scb_summary_of(s->builder, instance)->box))
        return (view){.limit = -INFINITY};
    double columns[4];
#pragma GCC unroll 4
    for (int j = 0; j < 4; j++)
        columns[j] = direction[0] * map->rows[0][j] + direction[1] * map->rows[1][j] +
                     direction[2] * map->rows[2][j];
    double box_reach = scb_box_reach(&scb_summary_of(s->builder, instance)->box, columns);
    return (view){{columns[0], columns[1], columns[2]}, columns[3], columns[3] + box_reach};
}

static double search_range(search *s, uint32_t first, uint32_t end, const double direction[3],
                           double best);

static double search_list(search *s, uint32_t id, const double direction[3], double best)
{
    const scb_list *list = &s->builder->tables.lists.items[id];
    return search_range(s, list->first_instance, list->first_instance + list->instance_count,
                        direction, best);
}

/* Each search returns the greater of `best` and the reach of what it is given. */
static double search_instance(search *s, uint32_t id, const view *inside, double best)
{
    const scb_instance *instance = &s->builder->tables.instances.items[id];
    const shape *target = shape_of(s, instance);
    const double *direction = inside->direction;
    bool along_axis = (direction[0] != 0) + (direction[1] != 0) + (direction[2] != 0) <= 1;
    if ((along_axis && target->tight) || s->steps > s->step_limit)
        return inside->limit;
    double start = best - inside->offset, reach;
    if (scb_places_list(instance))
        reach = search_list(s, instance->target, direction, start);
    else if (target->tree)
        reach = scb_vertex_tree_reach(target->tree, direction, start, &s->steps);
    else
        reach = scan_mesh(s, &s->builder->tables.meshes.items[instance->target], direction, start);
    return reach > start ? scb_greater(reach + inside->offset, best) : best;
}

static double search_range(search *s, uint32_t first, uint32_t end, const double direction[3],
                           double best)
{
    uint32_t leader = first;
    /* Opening the most promising instance first lets most of the others be skipped. */
    view lead = {.limit = -INFINITY};
    double runner_up = -INFINITY;
    for (uint32_t i = first; i < end; i++) {
        view inside = look_into(s, i, direction);
        runner_up = scb_greater(scb_lesser(inside.limit, lead.limit), runner_up);
        if (inside.limit > lead.limit) {
            lead = inside;
            leader = i;
        }
    }
    s->steps += 4 * (uint64_t)(end - first);
    if (lead.limit > best)
        best = search_instance(s, leader, &lead, best);
    for (uint32_t i = first; i < end && runner_up > best; i++) {
        view inside = look_into(s, i, direction);
        if (inside.limit > best && i != leader)
            best = search_instance(s, i, &inside, best);
    }
    return best;
}

/* Each side of each slice of a list is a search of its own, with an equal share of the steps that
 * are left, so threads cannot change the result. */
typedef struct sliced_list {
    const scb_list *list;
    uint64_t slice_count;
    search start;
} sliced_list;

/* The sum is the steps taken. */
static scb_status search_side(const void *context, uint64_t job, uint64_t end, scb_totals *out,
                              scb_error *err)
{
    (void)end, (void)err;
    const sliced_list *sliced = context;
    uint64_t slice = job / 6, axis = job % 3, count = sliced->list->instance_count;
    uint32_t first = sliced->list->first_instance;
    bool is_upper = job % 2;
    double direction[3] = {0};
    direction[axis] = is_upper ? 1 : -1;
    search s = sliced->start;
    double reach = search_range(&s, first + (uint32_t)(count * slice / sliced->slice_count),
                                first + (uint32_t)(count * (slice + 1) / sliced->slice_count),
                                direction, -INFINITY);
    if (is_upper)
        out->box.max[axis] = reach;
    else
        out->box.min[axis] = -reach;
    out->sum = s.steps;
    return SCB_OK;
}

static void tighten_list(search *all, uint32_t id)
{
    const scb_builder *builder = all->builder;
    const scb_list *list = &builder->tables.lists.items[id];
    scb_summary *summary = &builder->notes.lists.items[id];
    if (scb_box_is_empty(&summary->box))
        return;
    uint64_t count = list->instance_count, slices = count > MAX_SLICES * 1024 ? MAX_SLICES : 1;
    uint64_t left = all->step_limit > all->steps ? all->step_limit - all->steps : 0;
    sliced_list sliced = {list, slices, {builder, all->meshes, all->lists, 0, left / (6 * slices)}};
    scb_totals totals;
    scb_reduce(search_side, &sliced, 6 * slices, 1,
               scb_threads_for(builder, count + summary->triangle_count / 8), &totals, NULL);
    all->steps += totals.sum;
    all->lists[id].tight = true;
    summary->box = totals.box;
}

static void count_placements(const search *s)
{
    const scb_builder *builder = s->builder;
    const scb_scene_record *scenes = builder->tables.scenes.items;
    const scb_list *lists = builder->tables.lists.items;
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, SCENES); i++)
        s->lists[scenes[i].list].placements = 1;
    for (uint32_t id = SCB_COUNT_OF(builder, LISTS); id-- > 0;) {
        double placements = s->lists[id].placements;
        for (uint32_t i = 0; placements > 0 && i < lists[id].instance_count; i++) {
            const scb_instance *instance = &instances[lists[id].first_instance + i];
            if (instance->target != SCB_NONE) {
                shape_of(s, instance)->placements += placements;
                shape_of(s, instance)->parents++;
            }
        }
    }
}

static bool wants_tree(const search *s, uint32_t mesh)
{
    return s->meshes[mesh].placements > TREE_PLACEMENTS &&
           !SCB_MESH_IS_ROUND(s->builder->tables.meshes.items[mesh]) &&
           !scb_box_is_empty(&s->builder->notes.meshes.items[mesh].box);
}

static scb_status make_tree(void *context, uint64_t id, uint64_t end, scb_error *err)
{
    (void)end;
    const search *s = context;
    if (!wants_tree(s, (uint32_t)id))
        return SCB_OK;
    const scb_mesh *mesh = &s->builder->tables.meshes.items[id];
    s->meshes[id].tree =
        scb_make_vertex_tree((void *)&s->builder->tables.positions.items[mesh->first_vertex],
                             s->builder->notes.used.items + mesh->first_vertex, mesh->vertex_count);
    return s->meshes[id].tree ? SCB_OK : scb_fail_memory(err);
}

static scb_status prepare_meshes(search *s, scb_error *err)
{
    const scb_builder *builder = s->builder;
    const scb_mesh *meshes = builder->tables.meshes.items;
    uint64_t vertex_count = 0;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MESHES); id++) {
        s->meshes[id].tight = true;
        vertex_count += wants_tree(s, id) ? meshes[id].vertex_count : 0;
    }
    return scb_parallel_for(make_tree, s, SCB_COUNT_OF(builder, MESHES), 1,
                            scb_threads_for(builder, vertex_count), err);
}

static scb_status bound_scenes(search *s, scb_error *err)
{
    const scb_builder *builder = s->builder;
    const scb_summary *summaries = builder->notes.lists.items;
    count_placements(s);
    SCB_TRY(prepare_meshes(s, err));
    /* A loose box around a shared list would be paid for at each of its instances. */
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        if (summaries[id].is_root || s->lists[id].parents > 1)
            tighten_list(s, id);
    scb_scene_record *scenes = builder->tables.scenes.items;
    for (scb_scene_record *scene = scenes; scene < scenes + SCB_COUNT_OF(builder, SCENES);
         scene++) {
        scb_box box = summaries[scene->list].box;
        scb_shift_box(&box, builder->tables.lists.items[scene->list].origin, 1);
        for (int k = 0; k < 3; k++) {
            scene->bounds_min[k] = box.min[k];
            scene->bounds_max[k] = box.max[k];
        }
    }
    return SCB_OK;
}

scb_status scb_find_scene_bounds(scb_builder *builder, scb_error *err)
{
    uint32_t mesh_count = SCB_COUNT_OF(builder, MESHES);
    shape *shapes = calloc((size_t)mesh_count + SCB_COUNT_OF(builder, LISTS), sizeof *shapes);
    if (!shapes)
        return scb_fail_memory(err);
    uint64_t rows = (uint64_t)SCB_COUNT_OF(builder, POSITIONS) + SCB_COUNT_OF(builder, INSTANCES);
    search s = {builder, shapes, shapes + mesh_count, 0, 6 * (BASE_STEPS + STEPS_PER_ROW * rows)};
    scb_status status = bound_scenes(&s, err);
    for (uint32_t id = 0; id < mesh_count; id++)
        free(shapes[id].tree);
    free(shapes);
    return status;
}
