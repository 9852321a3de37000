/* Cameras and lights: given within a list, and stored once for each place where it appears. */
#include "builder/state.h"

#include "container/descent.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PLACED 0x1p22
#define MAX_TRAVERSAL_STEPS 0x1p28

/* Takes the call's transform or the record's. Returns what is wrong with them, or NULL. */
static const char *take_transform(scb_camera_or_light *item, const double *transform)
{
    const scb_transform *own = scb_to_scene_of(item);
    bool has_own = !scb_same_transform(own, &(scb_transform){0});
    item->to_list = has_own ? scb_widen_transform(own) : SCB_IDENTITY;
    if (transform)
        memcpy(&item->to_list, transform, sizeof item->to_list);
    if (!scb_affine_fits(&item->to_list))
        return "the transform is not finite in float32";
    scb_transform taken = scb_round_affine(&item->to_list);
    return has_own && !scb_same_transform(own, &taken)
               ? "the transform differs from `to_scene`; give only one"
               : NULL;
}

static scb_status store(scb_builder *builder, scb_camera_or_light *item, const char *name,
                        const scb_parameters *parameters, const double *transform, scb_error *err)
{
    const char *what = item->table == SCB_TABLE_CAMERAS ? "camera" : "light";
    SCB_TRY(scb_complete_record(builder, item->table, what, name, parameters, &item->record,
                                &item->lens, err));
    const char *fault = take_transform(item, transform);
    if (item->list >= SCB_COUNT_OF(builder, LISTS))
        fault = "its list has not been added";
    if (fault)
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s \"%s\": %s", what, scb_name_or_empty(name),
                        fault);
    return SCB_PUSH(&builder->notes.cameras_and_lights, *item) ? SCB_OK : scb_fail_memory(err);
}

static scb_status add(scb_builder *builder, scb_camera_or_light *item, const char *name,
                      const scb_parameters *parameters, const double *transform, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = store(builder, item, name, parameters, transform, err);
    return scb_end_call(builder, &before, status, item->table, NULL);
}

scb_status scb_builder_add_camera_with(scb_builder *builder, uint32_t list, const char *name,
                                       const scb_camera *camera, const scb_parameters *parameters,
                                       const double *transform, scb_error *err)
{
    scb_camera_or_light item = {.list = list, .table = SCB_TABLE_CAMERAS, .carrier = SCB_NONE};
    item.record.camera = camera ? *camera : (scb_camera){.height = 0.8F};
    return add(builder, &item, name, parameters, transform, err);
}

scb_status scb_builder_add_light_with(scb_builder *builder, uint32_t list, const char *name,
                                      const scb_light *light, const scb_parameters *parameters,
                                      const double *transform, scb_error *err)
{
    scb_camera_or_light item = {.list = list, .table = SCB_TABLE_LIGHTS, .carrier = SCB_NONE};
    scb_light *record = &item.record.light;
    *record = light ? *light : (scb_light){.colour = {1, 1, 1}, .intensity = 1};
    /* Here an image of 0 is only a field that was left unset. */
    if (record->kind != SCB_LIGHT_ENVIRONMENT && record->image == 0)
        record->image = SCB_NONE;
    return add(builder, &item, name, parameters, transform, err);
}

scb_status scb_builder_add_camera(scb_builder *builder, uint32_t list, const char *name,
                                  const scb_camera *camera, const double *transform, scb_error *err)
{
    return scb_builder_add_camera_with(builder, list, name, camera, NULL, transform, err);
}

scb_status scb_builder_add_light(scb_builder *builder, uint32_t list, const char *name,
                                 const scb_light *light, const double *transform, scb_error *err)
{
    return scb_builder_add_light_with(builder, list, name, light, NULL, transform, err);
}

/* Counts are doubles, which cannot wrap however often a list is placed. */
typedef struct list_items {
    uint32_t first; /* Of a chain through traversal.next. */
    double placed_count;
    double step_count;
} list_items;

typedef struct traversal {
    scb_builder *builder;
    list_items *lists;
    uint32_t *next;
} traversal;

static uint32_t instances_to_visit(const scb_builder *builder, uint32_t id)
{
    const scb_summary *summaries = builder->notes.lists.items;
    const scb_list *lists = builder->tables.lists.items;
    return summaries[id].is_flattened ? 0 : lists[id].instance_count;
}

static bool leads_to_items(const traversal *t, const scb_instance *instance)
{
    return scb_places_list(instance) && t->lists[instance->target].placed_count > 0;
}

static void count_items(const traversal *t)
{
    const scb_builder *builder = t->builder;
    const scb_camera_or_light *items = builder->notes.cameras_and_lights.items;
    const scb_list *lists = builder->tables.lists.items;
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        t->lists[id] = (list_items){SCB_NONE, 0, instances_to_visit(builder, id)};
    for (uint32_t i = (uint32_t)builder->notes.cameras_and_lights.count; i-- > 0;) {
        list_items *holder = &t->lists[items[i].list];
        t->next[i] = holder->first;
        holder->first = i;
        holder->placed_count++;
    }
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        for (uint32_t i = 0; i < instances_to_visit(builder, id); i++) {
            const scb_instance *instance = &instances[lists[id].first_instance + i];
            if (!leads_to_items(t, instance))
                continue;
            t->lists[id].placed_count += t->lists[instance->target].placed_count;
            t->lists[id].step_count += t->lists[instance->target].step_count;
        }
}

/* The innermost rig node on the way to a list, or SCB_NONE. */
typedef struct mount {
    uint32_t node;
    scb_affine list_to_node; /* In the source's coordinates. */
} mount;

static mount enter_instance(const scb_builder *builder, const mount *outer, uint32_t instance)
{
    uint32_t node = scb_find_rig_node(builder, instance);
    if (node != SCB_NONE || outer->node == SCB_NONE)
        return (mount){node, SCB_IDENTITY};
    scb_affine map = scb_source_transform(&builder->tables, instance);
    return (mount){outer->node, scb_chain_affine(&outer->list_to_node, &map)};
}

/* For the item that is stored next. */
static scb_status attach_item(scb_builder *builder, const scb_camera_or_light *item,
                              const mount *above, scb_error *err)
{
    scb_attachment row = {SCB_NONE, SCB_NONE, .node = scb_find_rig_node(builder, item->carrier)};
    scb_affine to_node = item->to_carrier;
    if (row.node == SCB_NONE) {
        row.node = above->node;
        to_node = scb_chain_affine(&above->list_to_node, &item->to_list);
    }
    if (row.node == SCB_NONE)
        return SCB_OK;
    if (item->table == SCB_TABLE_CAMERAS)
        row.camera = SCB_COUNT_OF(builder, CAMERAS);
    else
        row.light = SCB_COUNT_OF(builder, LIGHTS);
    memcpy(row.to_node, &to_node, sizeof to_node);
    return scb_store_row(builder, SCB_TABLE_ATTACHMENTS, &row, err);
}

static scb_status place_item(scb_builder *builder, const scb_camera_or_light *source,
                             const scb_affine *list_to_scene, scb_error *err)
{
    scb_camera_or_light item = *source;
    const scb_list *list = &builder->tables.lists.items[item.list];
    for (int k = 0; k < 3; k++)
        item.to_list.rows[k][3] -= list->origin[k];
    scb_affine map = scb_chain_affine(list_to_scene, &item.to_list);
    if (!scb_affine_fits(&map))
        return scb_fail(err, SCB_ERR_LIMIT, "a camera or light is placed beyond float32's range");
    *scb_to_scene_of(&item) = scb_round_affine(&map);
    uint32_t row = item.lens.camera = scb_builder_count(builder, item.table);
    if (item.lens.lens_radius != 0 || item.lens.focus_distance != 0 || item.lens.shift[0] != 0 ||
        item.lens.shift[1] != 0)
        SCB_TRY(scb_store_row(builder, SCB_TABLE_LENSES, &item.lens, err));
    if (item.extras)
        SCB_TRY(scb_store_row(builder, SCB_TABLE_EXTRAS, &(scb_extra){item.table, row, item.extras},
                              err));
    return scb_store_row(builder, item.table, &item.record, err);
}

/* `mask` is that of the path. A hidden light does not shine, but a hidden camera still sees. */
static scb_status place_list(const traversal *t, uint32_t id, const scb_affine *to_scene,
                             uint32_t mask, const mount *above, scb_error *err)
{
    scb_builder *builder = t->builder;
    const scb_camera_or_light *items = builder->notes.cameras_and_lights.items;
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t i = t->lists[id].first; i != SCB_NONE; i = t->next[i])
        if (mask != 0 || items[i].table == SCB_TABLE_CAMERAS) {
            SCB_TRY(attach_item(builder, &items[i], above, err));
            SCB_TRY(place_item(builder, &items[i], to_scene, err));
        }
    size_t first = builder->tables.lists.items[id].first_instance;
    for (size_t i = first; i < first + instances_to_visit(builder, id); i++) {
        if (!leads_to_items(t, &instances[i]))
            continue;
        scb_affine map = scb_widen_transform(&builder->tables.transforms.items[i]);
        for (size_t k = 0; k < 3; k++)
            map.rows[k][3] = scb_exact_transform(&builder->tables, i).rows[k][3];
        map = scb_chain_affine(to_scene, &map);
        mount inner = enter_instance(builder, above, (uint32_t)i);
        SCB_TRY(place_list(t, instances[i].target, &map, mask & instances[i].mask, &inner, err));
    }
    return SCB_OK;
}

static scb_status place_in_scenes(const traversal *t, scb_error *err)
{
    scb_builder *builder = t->builder;
    scb_scene_record *scenes = builder->tables.scenes.items;
    count_items(t);
    double placed_count = 0, step_count = 0;
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, SCENES); i++) {
        placed_count += t->lists[scenes[i].list].placed_count;
        step_count += t->lists[scenes[i].list].step_count;
    }
    if (placed_count > MAX_PLACED || step_count > MAX_TRAVERSAL_STEPS)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "shared lists expand to %.3g cameras and lights among %.3g instances; the "
                        "limits are %.0f and %.0f",
                        placed_count, step_count, MAX_PLACED, MAX_TRAVERSAL_STEPS);
    for (scb_scene_record *scene = scenes; scene < scenes + SCB_COUNT_OF(builder, SCENES);
         scene++) {
        scene->first_camera = SCB_COUNT_OF(builder, CAMERAS);
        scene->first_light = SCB_COUNT_OF(builder, LIGHTS);
        SCB_TRY(place_list(t, scene->list, &SCB_IDENTITY, SCB_MASK_ALL, &(mount){.node = SCB_NONE},
                           err));
        scene->camera_count = SCB_COUNT_OF(builder, CAMERAS) - scene->first_camera;
        scene->light_count = SCB_COUNT_OF(builder, LIGHTS) - scene->first_light;
    }
    return SCB_OK;
}

scb_status scb_place_cameras_and_lights(scb_builder *builder, scb_error *err)
{
    uint64_t count = builder->notes.cameras_and_lights.count;
    if (count == 0)
        return SCB_OK;
    if (SCB_COUNT_OF(builder, RIG_NODES) > 0)
        SCB_TRY(scb_index_rig(builder, err));
    traversal t = {builder, calloc(SCB_COUNT_OF(builder, LISTS), sizeof *t.lists),
                   scb_allocate(count, sizeof *t.next)};
    scb_status status = t.lists && t.next ? place_in_scenes(&t, err) : scb_fail_memory(err);
    free(t.lists);
    free(t.next);
    return status;
}
