/* A static copy of a scene in one pose. The builder holds that scene alone, so ids are unchanged.
 */
#include "builder/state.h"

#include "base/parallel.h"
#include "container/descent.h"
#include "scene/pose.h"

static scb_status freeze_nodes(scb_builder *builder, scb_error *err)
{
    scb_tables *tables = &builder->tables;
    if (!scb_pad_residuals(tables, SCB_TABLE_TRANSFORM_RESIDUALS, tables->transforms.count))
        return scb_fail_memory(err);
    for (size_t i = 0; i < tables->rig_nodes.count; i++) {
        if (!builder->pose->nodes[i].is_animated)
            continue;
        uint32_t id = tables->rig_nodes.items[i].instance;
        scb_affine map = builder->pose->nodes[i].local;
        scb_shift_between_origins(tables, scb_list_of(tables, id), &tables->instances.items[id], 1,
                                  &map);
        tables->transforms.items[id] = scb_round_affine(&map);
        tables->transform_residuals.items[id] = scb_affine_residual(&map);
        tables->instances.items[id].flags &= ~SCB_INSTANCE_MOVABLE;
    }
    return SCB_OK;
}

typedef struct mesh_pose {
    scb_skinning_input input;
    scb_skinning_job job;
    const scb_tables *source;
    float (*positions)[3];
    float (*normals)[3];
    float (*tangents)[4];
} mesh_pose;

static scb_status pose_vertices(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const mesh_pose *mesh = context;
    for (uint64_t i = first; i < end; i++) {
        scb_posed_vertex posed = scb_pose_vertex(&mesh->input, &mesh->job, (uint32_t)i);
        memcpy(mesh->positions[i], posed.position, sizeof posed.position);
        if (mesh->normals)
            memcpy(mesh->normals[i], posed.normal, sizeof posed.normal);
        if (mesh->tangents) {
            posed.tangent[3] = mesh->source->tangents.items[mesh->job.first_tangent + i][3];
            memcpy(mesh->tangents[i], posed.tangent, sizeof posed.tangent);
        }
    }
    return SCB_OK;
}

/* Meshes may share their triangles only if they also share their vertices. */
static scb_status copy_triangles(scb_builder *builder, scb_mesh *mesh, scb_error *err)
{
    const scb_tables *source = builder->pose->tables;
    uint32_t(*rows)[3], first = SCB_COUNT_OF(builder, TRIANGLES);
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_TRIANGLES, mesh->triangle_count, &rows, err));
    scb_copy_bytes(builder, rows, source->triangles.items + mesh->first_triangle,
                   mesh->triangle_count * sizeof *rows);
    mesh->first_triangle = first;
    return SCB_OK;
}

/* The mesh gets new rows, since other meshes may share its old ones. */
static scb_status freeze_mesh(scb_builder *builder, uint32_t deformer, scb_error *err)
{
    enum { BLOCK_VERTICES = 1 << 14 };
    const scb_posed_rig *rig = builder->pose;
    const scb_tables *source = rig->tables;
    mesh_pose posed = {.input = {(const float *)source->shapes.items, source->influences.items,
                                 rig->joints, rig->weights},
                       .job = scb_plan_skinning(source, deformer),
                       .source = source};
    scb_mesh *mesh = &builder->tables.meshes.items[posed.job.deformer.mesh];
    uint32_t count = mesh->vertex_count;
    if (!SCB_MESH_IS_ROUND(*mesh))
        SCB_TRY(copy_triangles(builder, mesh, err));
    mesh->first_vertex = SCB_COUNT_OF(builder, POSITIONS);
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_POSITIONS, count, &posed.positions, err));
    if (mesh->first_normal != SCB_NONE) {
        mesh->first_normal = SCB_COUNT_OF(builder, NORMALS);
        SCB_TRY(scb_grow_table(builder, SCB_TABLE_NORMALS, count, &posed.normals, err));
    }
    if (mesh->first_tangent != SCB_NONE) {
        mesh->first_tangent = SCB_COUNT_OF(builder, TANGENTS);
        SCB_TRY(scb_grow_table(builder, SCB_TABLE_TANGENTS, count, &posed.tangents, err));
    }
    return scb_parallel_for(pose_vertices, &posed, count, BLOCK_VERTICES,
                            builder->options.thread_count, err);
}

/* Takes back the flags that deformers brought. */
static void fix_meshes(scb_tables *tables)
{
    const scb_mesh *meshes = tables->meshes.items;
    for (size_t i = 0; i < tables->instances.count; i++) {
        scb_instance *instance = &tables->instances.items[i];
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH &&
            meshes[instance->target].flags & SCB_MESH_DEFORMABLE)
            instance->flags &= ~SCB_INSTANCE_MOVABLE;
    }
    for (size_t i = 0; i < tables->deformers.count; i++)
        tables->meshes.items[tables->deformers.items[i].mesh].flags &= ~SCB_MESH_DEFORMABLE;
}

scb_status scb_freeze_pose(scb_builder *builder, scb_error *err)
{
    SCB_TRY(freeze_nodes(builder, err));
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, DEFORMERS); i++)
        SCB_TRY(freeze_mesh(builder, i, err));
    fix_meshes(&builder->tables);
    for (uint32_t table = SCB_TABLE_CLIPS; table <= SCB_TABLE_ATTACHMENTS; table++)
        builder->tables.of[table].count = 0;
    return SCB_OK;
}

static scb_status build(scb_builder *builder, const scb_scene *scene, scb_scene **out,
                        scb_error *err)
{
    const scb_tables *source = builder->pose->tables;
    if (source->rig_nodes.count > 0 || source->deformers.count > 0)
        builder->options.flags |= SCB_BUILD_FRESH_BVH;
    SCB_TRY(scb_builder_add_open_scenes(builder, scene, err));
    return scb_builder_finish(builder, out, err);
}

scb_status scb_pose_scene(const scb_scene *scene, const scb_pose *pose,
                          const scb_build_options *options, scb_scene **out, scb_error *err)
{
    if (!scene || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "posing needs a scene, and a place for its copy");
    *out = NULL;
    scb_posed_rig rig;
    scb_builder *builder = NULL;
    scb_status status = scb_pose_rig(scene, pose, &rig, err);
    if (status == SCB_OK)
        status = scb_builder_create(options, &builder, err);
    if (status == SCB_OK) {
        builder->pose = &rig;
        status = build(builder, scene, out, err);
    }
    scb_builder_destroy(builder);
    scb_free_posed_rig(&rig);
    return status;
}
