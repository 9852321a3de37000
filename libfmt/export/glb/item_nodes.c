/* Where a scene's cameras and lights go among its nodes. */
#include "export/glb/node.h"

/* About what float32 loses along a path of transforms. */
#define SAME_PLACE 1e-6

static bool is_camera(const glb_writer *glb, uint32_t item)
{
    return item < glb->job->counts[SCB_TABLE_CAMERAS];
}

static const scb_light *light_of(const glb_writer *glb, uint32_t item)
{
    return &glb->job->lights[item - glb->job->counts[SCB_TABLE_CAMERAS]];
}

static scb_affine to_scene_of(const glb_writer *glb, uint32_t item)
{
    return scb_widen_transform(is_camera(glb, item) ? &glb->job->cameras[item].to_scene
                                                    : &light_of(glb, item)->to_scene);
}

/* NULL if no rig node moves it. */
static const scb_attachment *attachment_of(const glb_writer *glb, uint32_t item)
{
    uint32_t row = glb->rig ? glb->rig->attachment_of_item[item] : SCB_NONE;
    return row == SCB_NONE ? NULL : &glb->rig->attachments[row];
}

/* Into the space of what its rig node places, origin subtracted. */
static scb_affine to_node_of(const glb_writer *glb, const scb_attachment *attachment)
{
    const double *origin =
        glb_target_origin(glb->job, glb->rig->records[attachment->node].instance);
    scb_affine map;
    memcpy(&map, attachment->to_node, sizeof map);
    for (int k = 0; k < 3; k++)
        map.rows[k][3] -= origin[k];
    return map;
}

static scb_affine seen_from_above(const glb_writer *glb, uint32_t rig_node, scb_affine map)
{
    scb_affine step = export_transform(glb->job, glb->rig->records[rig_node].instance);
    return scb_chain_affine(&step, &map);
}

static bool is_same_place(const scb_affine *a, const scb_affine *b)
{
    double size = 0;
    for (int column = 0; column < 4; column++) {
        for (int row = 0; row < 3; row++)
            size = fmax(size, fabs(a->rows[row][column]));
        for (int row = 0; row < 3; row++)
            if (!(fabs(a->rows[row][column] - b->rows[row][column]) <= SAME_PLACE * size))
                return false;
    }
    return true;
}

/* False if the scene has its rig node more than once, or an edit has taken it away from there. */
static bool stays_with_node(const glb_writer *glb, uint32_t item)
{
    const scb_attachment *attachment = attachment_of(glb, item);
    uint32_t list = glb->rig->nodes[attachment->node].list;
    if (list > glb->scene->list || glb->rig->list_uses[list] != 1)
        return false;
    scb_affine map = seen_from_above(glb, attachment->node, to_node_of(glb, attachment));
    scb_affine stored = to_scene_of(glb, item);
    map = scb_chain_affine(&glb->rig->list_to_scene[list], &map);
    return is_same_place(&stored, &map);
}

static void put_in_front(glb_writer *glb, uint32_t item)
{
    const scb_attachment *attachment = attachment_of(glb, item);
    glb_items *items = &glb->root_items;
    if (attachment)
        items = stays_with_node(glb, item) ? &glb->rig->nodes[attachment->node].items
                                           : &glb->detached_items;
    uint32_t *first = &items->first[!is_camera(glb, item)];
    glb->next_item[item] = *first;
    *first = item;
}

void glb_plan_items(glb_writer *glb)
{
    const scb_scene_record *scene = glb->scene;
    glb->root_items = glb->detached_items = GLB_NO_ITEMS;
    if (glb->rig)
        glb_follow_lists(glb, scene->list);
    for (uint32_t i = scene->camera_count; i-- > 0;)
        put_in_front(glb, scene->first_camera + i);
    for (uint32_t i = scene->light_count; i-- > 0;) {
        uint32_t item = glb->job->counts[SCB_TABLE_CAMERAS] + scene->first_light + i;
        if (light_of(glb, item)->kind == SCB_LIGHT_ENVIRONMENT)
            export_warn(glb->job, "left out: an environment light, which glTF cannot hold");
        else
            put_in_front(glb, item);
    }
}

/* glTF ignores the scale of a camera's or light's node, so lengths change in the records. */
static scb_status add_holder(glb_writer *glb, uint32_t item, glb_node made)
{
    const double metres = glb->metres_per_unit;
    scb_affine undo = scb_scaling(1 / metres, 1 / metres, 1 / metres);
    made.transform = scb_chain_affine(&made.transform, &undo);
    if (is_camera(glb, item)) {
        SCB_TRY(glb_add_camera(glb, glb->scene, &glb->job->cameras[item], metres, &glb->members));
        return glb_add_aimed_node(glb, made);
    }
    scb_light light = *light_of(glb, item);
    light.range *= (float)metres;
    if (light.kind != SCB_LIGHT_DIRECTIONAL) /* So that surfaces stay as bright. */
        light.intensity *= (float)(metres * metres);
    SCB_TRY(glb_add_light(glb, item - glb->job->counts[SCB_TABLE_CAMERAS], &light, &glb->members));
    return glb_add_aimed_node(glb, made);
}

static scb_status add_own_node(glb_writer *glb, uint32_t item, scb_affine transform,
                               const scb_affine *outer)
{
    uint32_t name = is_camera(glb, item) ? glb->job->cameras[item].name : light_of(glb, item)->name;
    return add_holder(glb, item, glb_start_node(glb, name, transform, outer));
}

/* Of an item of the root or of a rig node, into that. */
static scb_affine place_of(const glb_writer *glb, uint32_t item)
{
    const scb_attachment *attachment = attachment_of(glb, item);
    return attachment ? to_node_of(glb, attachment) : to_scene_of(glb, item);
}

scb_status glb_add_empty_node(glb_writer *glb, glb_node made, glb_items *items)
{
    scb_affine own = export_transform(glb->job, (size_t)(made.instance - glb->job->instances));
    bool can_hold = items && made.instance->mask != 0 && glb->metres_per_unit == 1;
    for (int kind = 0; can_hold && kind < 2; kind++) {
        uint32_t item = items->first[kind];
        if (item == SCB_NONE)
            continue;
        scb_affine place = place_of(glb, item);
        if (is_same_place(&place, &own)) {
            items->first[kind] = glb->next_item[item];
            return add_holder(glb, item, made);
        }
    }
    return glb_add_node(glb, made);
}

/* SCB_NONE if there are no more. */
static uint32_t take_item(const glb_writer *glb, glb_items *items)
{
    uint32_t *first = &items->first[items->first[0] == SCB_NONE], item = *first;
    if (item != SCB_NONE)
        *first = glb->next_item[item];
    return item;
}

scb_status glb_add_items(glb_writer *glb, glb_items *items, const scb_affine *outer)
{
    for (uint32_t item; (item = take_item(glb, items)) != SCB_NONE;)
        SCB_TRY(add_own_node(glb, item, place_of(glb, item), outer));
    return SCB_OK;
}

/* Its whole path through a clip moves with its stored place. So it gets copies of the rig nodes
 * above it, under one more node that leads from where they would put it to where it is. */
static scb_status add_detached(glb_writer *glb, uint32_t item, const scb_affine *to_gltf)
{
    const scb_attachment *attachment = attachment_of(glb, item);
    const scb_rig_node *records = glb->rig->records;
    scb_affine stored = to_scene_of(glb, item), map = to_node_of(glb, attachment), undo;
    for (uint32_t id = attachment->node; id != SCB_NONE; id = records[id].parent)
        map = seen_from_above(glb, id, map);
    if (!scb_invert_affine(&map, &undo))
        return add_own_node(glb, item, stored, to_gltf);
    const glb_node top = glb_start_node(glb, 0, scb_chain_affine(&stored, &undo), to_gltf);
    SCB_TRY(add_own_node(glb, item, to_node_of(glb, attachment), NULL));
    for (uint32_t id = attachment->node; id != SCB_NONE; id = records[id].parent) {
        glb_node copy = top;
        copy.transform = export_transform(glb->job, records[id].instance);
        SCB_TRY(glb_add_moving_node(glb, id, copy));
    }
    return glb_add_node(glb, top);
}

scb_status glb_add_root_items(glb_writer *glb, const scb_affine *to_gltf)
{
    SCB_TRY(glb_add_items(glb, &glb->root_items, to_gltf));
    for (uint32_t item; (item = take_item(glb, &glb->detached_items)) != SCB_NONE;) {
        SCB_TRY(add_detached(glb, item, to_gltf));
        if (glb->counts[GLB_NODES] > GLB_MAX_NODES)
            return scb_fail(glb->job->err, SCB_ERR_LIMIT,
                            "moving cameras and lights expand past the limit of %.0f nodes for GLB",
                            GLB_MAX_NODES);
    }
    return SCB_OK;
}
