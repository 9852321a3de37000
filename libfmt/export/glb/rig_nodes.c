/* The nodes of cameras and lights, and the rig nodes that may carry them. */
#include "export/glb/node.h"

/* glTF ignores the scale of a camera's or light's node, so lengths change in the records. */
static glb_node start_unscaled_node(const glb_writer *glb, uint32_t name, scb_affine transform,
                                    const scb_affine *outer)
{
    glb_node made = glb_start_node(glb, name, transform, outer);
    double inverse = 1 / glb->metres_per_unit;
    scb_affine undo = scb_scaling(inverse, inverse, inverse);
    made.transform = scb_chain_affine(&made.transform, &undo);
    return made;
}

static scb_status add_camera(glb_writer *glb, uint32_t id, scb_affine transform,
                             const scb_affine *outer)
{
    const scb_camera *camera = &glb->job->cameras[id];
    glb_node made = start_unscaled_node(glb, camera->name, transform, outer);
    SCB_TRY(glb_add_camera(glb, glb->scene, camera, glb->metres_per_unit, &glb->members));
    return glb_add_aimed_node(glb, made);
}

static scb_status add_light(glb_writer *glb, uint32_t id, scb_affine transform,
                            const scb_affine *outer)
{
    scb_light light = glb->job->lights[id];
    if (light.kind == SCB_LIGHT_ENVIRONMENT) {
        export_warn(glb->job, "left out: an environment light, which glTF cannot hold");
        return SCB_OK;
    }
    light.range *= (float)glb->metres_per_unit;
    if (light.kind != SCB_LIGHT_DIRECTIONAL) /* So that surfaces stay as bright. */
        light.intensity *= (float)(glb->metres_per_unit * glb->metres_per_unit);
    glb_node made = start_unscaled_node(glb, light.name, transform, outer);
    SCB_TRY(glb_add_light(glb, id, &light, &glb->members));
    return glb_add_aimed_node(glb, made);
}

scb_status glb_add_cameras_and_lights(glb_writer *glb, const scb_affine *to_gltf)
{
    const export_job *job = glb->job;
    const bool *is_carried = glb->rig ? glb->rig->is_carried : NULL;
    for (uint32_t i = 0; i < glb->scene->camera_count; i++) {
        uint32_t id = glb->scene->first_camera + i;
        if (!is_carried || !is_carried[id])
            SCB_TRY(add_camera(glb, id, scb_widen_transform(&job->cameras[id].to_scene), to_gltf));
    }
    for (uint32_t i = 0; i < glb->scene->light_count; i++) {
        uint32_t id = glb->scene->first_light + i;
        if (!is_carried || !is_carried[(size_t)job->counts[SCB_TABLE_CAMERAS] + id])
            SCB_TRY(add_light(glb, id, scb_widen_transform(&job->lights[id].to_scene), to_gltf));
    }
    return SCB_OK;
}

/* Pushes the scene's cameras and lights that move with a rig node. */
static scb_status add_attached(glb_writer *glb, const glb_rig_node *carrier, const double origin[3])
{
    const glb_rig *rig = glb->rig;
    scb_affine outer = scb_translation(-origin[0], -origin[1], -origin[2]), to_node;
    if (carrier->first_attachment != SCB_NONE && rig->list_uses[carrier->list] > 1) {
        export_warn(glb->job, "left out: the motion of cameras and lights in a shared list");
        return SCB_OK;
    }
    for (uint32_t i = carrier->first_attachment; i != SCB_NONE; i = rig->next_attachment[i]) {
        const scb_attachment *row = &rig->attachments[i];
        memcpy(&to_node, row->to_node, sizeof to_node);
        if (row->camera - glb->scene->first_camera < glb->scene->camera_count) {
            rig->is_carried[row->camera] = true;
            SCB_TRY(add_camera(glb, row->camera, to_node, &outer));
        } else if (row->light - glb->scene->first_light < glb->scene->light_count) {
            rig->is_carried[(size_t)glb->job->counts[SCB_TABLE_CAMERAS] + row->light] = true;
            SCB_TRY(add_light(glb, row->light, to_node, &outer));
        }
    }
    return SCB_OK;
}

/* Its keys know no origins, so that of its target goes into an inner node. */
static scb_status add_animated_node(glb_writer *glb, uint32_t id, glb_node made,
                                    const double origin[3])
{
    const scb_rig_node *record = &glb->rig->records[id];
    scb_trs outer, inner = {{origin[0], origin[1], origin[2]}, {0, 0, 0, 1}, {1, 1, 1}};
    for (int k = 0; k < 3; k++)
        outer.translation[k] =
            record->translation[k] - glb->job->lists[glb->rig->nodes[id].list].origin[k];
    memcpy(outer.rotation, record->rotation, sizeof outer.rotation);
    memcpy(outer.scale, record->scale, sizeof outer.scale);
    glb_normalise_rotation(outer.rotation);
    if (scb_trs_is_sheared(&made.transform))
        export_warn(glb->job, "left out: the shear that an animated node has at rest");
    return glb_push_nodes(glb, made, &outer, scb_is_zero(origin) ? NULL : &inner);
}

scb_status glb_add_rig_node(glb_writer *glb, uint32_t id, glb_node made)
{
    glb_rig_node *rig_node = &glb->rig->nodes[id];
    const double *origin = glb_target_origin(glb->job, glb->rig->records[id].instance);
    SCB_TRY(add_attached(glb, rig_node, origin));
    glb_rig_copy copy = {.first_double = glb->counts[GLB_NODES]};
    for (uint32_t i = 0; i < rig_node->double_count; i++)
        SCB_TRY(glb_add_node(glb, glb_start_node(glb, 0, SCB_IDENTITY, NULL)));
    copy.contents = glb->counts[GLB_NODES];
    SCB_TRY(rig_node->is_animated ? add_animated_node(glb, id, made, origin)
                                  : glb_add_node(glb, made));
    copy.animated = glb->counts[GLB_NODES] - 1;
    return SCB_PUSH(&rig_node->copies, copy) ? SCB_OK : scb_fail_memory(glb->job->err);
}
