/* Puts a mesh in its saved pose and, in a file with clips, hands the builder what poses it anew. */
#include "import/fbx/deform.h"

/* Shapes that no clip moves become part of the bind pose. */
scb_status fbx_deform_mesh(fbx_reader *r, fbx_mesh *mesh)
{
    SCB_TRY(fbx_read_skin(r, mesh));
    if (mesh->has_moving_shapes)
        SCB_TRY(deform_keep_bind_pose(&mesh->body));
    SCB_TRY(fbx_apply_shapes(r, mesh));
    if (!mesh->has_moving_shapes && mesh->body.skin.joint_count > 0 && r->samples.count > 0)
        SCB_TRY(deform_keep_bind_pose(&mesh->body));
    return fbx_apply_skin(r, mesh);
}

static scb_status describe_targets(fbx_reader *r, fbx_mesh *mesh, scb_deformer_input *out)
{
    scb_morph_target_input *targets = NULL;
    SCB_TRY(fbx_charge(r, mesh->targets.count * mesh->body.input.vertex_count * mesh->ids.count));
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, targets, mesh->targets.count));
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const fbx_target *target = &mesh->targets.items[i];
        const fbx_object *named = target->shape_count > 1 ? target->shape : target->channel;
        targets[i] =
            (scb_morph_target_input){.name = fbx_text(&r->graph, named->name),
                                     .weight = fbx_target_weight(r, target, target->percent)};
        SCB_TRY(fbx_spread_target(r, mesh, target, &targets[i]));
    }
    out->targets = targets;
    out->target_count = (uint32_t)mesh->targets.count;
    return SCB_OK;
}

scb_status fbx_add_deformers(fbx_reader *r, fbx_mesh *mesh)
{
    if (!mesh->body.bind_pose[0].data || mesh->ids.count == 0)
        return SCB_OK;
    const uint32_t joint_count = mesh->body.skin.joint_count;
    uint32_t *instances = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, instances, joint_count));
    for (uint32_t i = 0; i < joint_count; i++)
        instances[i] = r->nodes.items[mesh->joints[i]].instance;
    if (joint_count > 0)
        SCB_TRY(fbx_charge(r, deform_most_influences(&mesh->body) * mesh->body.input.vertex_count *
                                  mesh->ids.count));
    scb_deformer_input deformer;
    SCB_TRY(deform_describe(&mesh->body, instances, mesh->instance, &deformer));
    if (mesh->has_moving_shapes)
        SCB_TRY(describe_targets(r, mesh, &deformer));
    for (size_t i = 0; i < mesh->ids.count; i++) {
        deformer.mesh = mesh->ids.items[i];
        SCB_TRY(scb_builder_add_deformer(r->context->builder, &deformer, r->context->err));
    }
    return SCB_OK;
}
