/* Puts a mesh in its saved pose and, in a file with clips, hands the builder what poses it anew. */
#include "base/sizes.h"
#include "import/fbx/deform.h"

#include <sceneblob/animation.h>

static scb_status keep_bind_pose(fbx_mesh *mesh)
{
    const scb_mesh_input *input = &mesh->input;
    const scb_array arrays[] = {input->positions, input->normals, input->tangents};
    for (size_t i = 0; i < 3; i++) {
        mesh->bind_pose[i] = arrays[i];
        if (arrays[i].data)
            SCB_TRY(workspace_gather(&mesh->space, &mesh->bind_pose[i], arrays[i].stride_bytes,
                                     NULL, input->vertex_count, 0));
    }
    return SCB_OK;
}

/* Shapes that no clip moves become part of the bind pose. */
scb_status fbx_deform_mesh(fbx_reader *r, fbx_mesh *mesh)
{
    SCB_TRY(fbx_read_skin(r, mesh, &mesh->skin));
    if (mesh->has_moving_shapes)
        SCB_TRY(keep_bind_pose(mesh));
    SCB_TRY(fbx_apply_shapes(r, mesh));
    if (!mesh->has_moving_shapes && mesh->skin.joint_count > 0 && r->samples.count > 0)
        SCB_TRY(keep_bind_pose(mesh));
    return fbx_apply_skin(r, mesh, &mesh->skin);
}

/* One more joint, the mesh's own instance, holds the vertices that have none. */
static scb_status describe_joints(fbx_reader *r, fbx_mesh *mesh, scb_deformer_input *out)
{
    const fbx_skin *skin = &mesh->skin;
    uint32_t *instances = NULL;
    scb_affine *binds = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, instances, skin->joint_count + 1));
    SCB_TRY(WORKSPACE_NEW(&mesh->space, binds, skin->joint_count + 1));
    for (uint32_t i = 0; i < skin->joint_count; i++) {
        instances[i] = r->nodes.items[skin->joints[i].node].instance;
        binds[i] = skin->joints[i].inverse_bind;
    }
    out->instance = instances[skin->joint_count] = mesh->instance;
    binds[skin->joint_count] = SCB_IDENTITY;
    out->joint_count = skin->joint_count + 1;
    out->joints = instances;
    out->inverse_binds = binds->rows[0];
    return SCB_OK;
}

static scb_status describe_influences(fbx_reader *r, fbx_mesh *mesh, scb_deformer_input *out)
{
    const fbx_skin *skin = &mesh->skin;
    size_t most = 1, count = mesh->input.vertex_count;
    bool is_dual = false;
    for (uint32_t vertex = 0; vertex < mesh->source_vertex_count; vertex++) {
        most = scb_larger(most, skin->starts[vertex + 1] - skin->starts[vertex]);
        is_dual |= skin->dual_shares && skin->dual_shares[vertex] > 0;
    }
    import_leave_out(r->context, "animated dual quaternion blend", is_dual);
    scb_influence *rows = NULL;
    SCB_TRY(fbx_charge(r, most * count * mesh->ids.count));
    SCB_TRY(WORKSPACE_NEW(&mesh->space, rows, most * count));
    out->influences = memset(rows, 0, most * count * sizeof *rows);
    out->influences_per_vertex = (uint32_t)most;
    for (uint32_t vertex = 0; vertex < count; vertex++, rows += most) {
        const size_t *start = &skin->starts[fbx_source_vertex(mesh, vertex)];
        rows[0] = (scb_influence){skin->joint_count, 1};
        for (size_t i = start[0]; i < start[1]; i++)
            rows[i - start[0]] =
                (scb_influence){skin->influences[i].joint, (float)skin->influences[i].weight};
    }
    return SCB_OK;
}

static scb_status describe_targets(fbx_reader *r, fbx_mesh *mesh, scb_deformer_input *out)
{
    scb_morph_target_input *targets = NULL;
    SCB_TRY(fbx_charge(r, mesh->targets.count * mesh->input.vertex_count * mesh->ids.count));
    SCB_TRY(WORKSPACE_NEW(&mesh->space, targets, mesh->targets.count));
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const fbx_target *target = &mesh->targets.items[i];
        const fbx_object *named = target->shape_count > 1 ? target->shape : target->channel;
        targets[i] =
            (scb_morph_target_input){.name = fbx_text(&r->graph, named->name),
                                     .weight = fbx_target_weight(r, target, target->percent)};
        SCB_TRY(fbx_spread_target(r, mesh, target, &targets[i].positions, &targets[i].normals));
    }
    out->targets = targets;
    out->target_count = (uint32_t)mesh->targets.count;
    return SCB_OK;
}

scb_status fbx_add_deformers(fbx_reader *r, fbx_mesh *mesh)
{
    if (!mesh->bind_pose[0].data || mesh->ids.count == 0)
        return SCB_OK;
    scb_deformer_input deformer = {.position_type = SCB_FLOAT64,
                                   .positions = mesh->bind_pose[0],
                                   .normals = mesh->bind_pose[1],
                                   .tangents = mesh->bind_pose[2]};
    if (mesh->skin.joint_count > 0) {
        SCB_TRY(describe_joints(r, mesh, &deformer));
        SCB_TRY(describe_influences(r, mesh, &deformer));
    }
    if (mesh->has_moving_shapes)
        SCB_TRY(describe_targets(r, mesh, &deformer));
    for (size_t i = 0; i < mesh->ids.count; i++) {
        deformer.mesh = mesh->ids.items[i];
        SCB_TRY(scb_builder_add_deformer(r->context->builder, &deformer, r->context->err));
    }
    return SCB_OK;
}
