/* The nodes of instances that belong to the rig. */
#include "export/glb/node.h"

/* Its keys know no origins, so that of its target goes into an inner node. */
static scb_status add_animated_node(glb_writer *glb, uint32_t id, glb_node made)
{
    const scb_rig_node *record = &glb->rig->records[id];
    const double *origin = glb_target_origin(glb->job, record->instance);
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

scb_status glb_add_moving_node(glb_writer *glb, uint32_t id, glb_node made)
{
    glb_rig_node *rig_node = &glb->rig->nodes[id];
    if (!rig_node->is_animated)
        return glb_add_node(glb, made);
    SCB_TRY(add_animated_node(glb, id, made));
    return SCB_PUSH(&rig_node->animated, glb->counts[GLB_NODES] - 1)
               ? SCB_OK
               : scb_fail_memory(glb->job->err);
}

scb_status glb_add_rig_node(glb_writer *glb, uint32_t id, glb_node made)
{
    glb_rig_node *rig_node = &glb->rig->nodes[id];
    SCB_TRY(glb_add_items(glb, &rig_node->items, NULL));
    glb_rig_copy copy = {.first_double = glb->counts[GLB_NODES]};
    for (uint32_t i = 0; i < rig_node->double_count; i++)
        SCB_TRY(glb_add_node(glb, glb_start_node(glb, 0, SCB_IDENTITY, NULL)));
    copy.contents = glb->counts[GLB_NODES];
    SCB_TRY(glb_add_moving_node(glb, id, made));
    return SCB_PUSH(&rig_node->copies, copy) ? SCB_OK : scb_fail_memory(glb->job->err);
}
