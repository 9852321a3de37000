/* Posing a loaded scene. The host poses the rig, a kernel morphs and skins the vertices, and the
 * rest is moving instances and deforming meshes. */
#include "scene/pose.h"

#include "base/sizes.h"
#include "opencl/memory/buffers.h"
#include "opencl/update/state.h"
#include "opencl/update/update.h"

#include <sceneblob/meshes.h>

enum { JOBS, SHAPES, INFLUENCES, JOINTS, WEIGHTS, VERTICES, BUFFER_COUNT };

/* Made at the first pose. The shapes and influences are copies, since the scene's own may be cut
 * into pages, which the code that the host shares cannot follow. */
typedef struct scb_cl_skinning {
    cl_mem buffers[BUFFER_COUNT];
    uint32_t vertex_count;
    scb_cl_deformation deformations[];
} scb_cl_skinning;

static void release_skinning(scb_cl_scene *gpu)
{
    for (int i = 0; gpu->skinning && i < BUFFER_COUNT; i++)
        scb_cl_release_buffer(gpu->skinning->buffers[i]);
    free(gpu->skinning);
    gpu->skinning = NULL;
}

static void free_pose(scb_posed_rig *rig)
{
    if (rig)
        scb_free_posed_rig(rig);
    free(rig);
}

void scb_cl_release_pose(scb_cl_scene *gpu)
{
    release_skinning(gpu);
    free_pose(gpu->pose);
}

static scb_cl_deformation describe_output(cl_mem vertices, const scb_skinning_job *job)
{
    scb_cl_array rows = {vertices, (uint64_t)job->first_output * sizeof(scb_posed_vertex),
                         .stride_bytes = sizeof(scb_posed_vertex)};
    scb_cl_deformation out = {job->deformer.mesh, .positions = rows};
    if (job->deformer.flags & SCB_SHAPE_NORMALS) {
        out.normals = rows;
        out.normals.offset_bytes += offsetof(scb_posed_vertex, normal);
    }
    if (job->deformer.flags & SCB_SHAPE_TANGENTS) {
        out.tangents = rows;
        out.tangents.offset_bytes += offsetof(scb_posed_vertex, tangent);
    }
    return out;
}

static scb_status fill_skinning(scb_cl_scene *gpu, scb_skinning_job *jobs, scb_error *err)
{
    const scb_tables *tables = gpu->tables;
    scb_cl_skinning *s = gpu->skinning;
    /* Each vertex has a row of its own in the shapes, so the sum fits. */
    for (uint32_t i = 0; i < tables->deformers.count; i++) {
        jobs[i] = scb_plan_skinning(tables, i);
        jobs[i].first_output = s->vertex_count;
        s->vertex_count += jobs[i].vertex_count;
    }
    const struct {
        uint64_t size_bytes;
        const void *bytes;
    } contents[BUFFER_COUNT] = {
        {tables->deformers.count * sizeof *jobs, jobs},
        {tables->shapes.count * sizeof(float[3]), tables->shapes.items},
        {tables->influences.count * sizeof(scb_influence), tables->influences.items},
        {tables->joints.count * sizeof(scb_transform), NULL},
        {tables->morph_targets.count * sizeof(float), NULL},
        {(uint64_t)s->vertex_count * sizeof(scb_posed_vertex), NULL}};
    for (int i = 0; i < BUFFER_COUNT; i++) {
        bool is_filled = contents[i].bytes && contents[i].size_bytes;
        SCB_TRY(scb_cl_create_buffer(gpu, is_filled ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                                     scb_larger(contents[i].size_bytes, 1),
                                     is_filled ? contents[i].bytes : NULL, &s->buffers[i], err));
    }
    for (uint32_t i = 0; i < tables->deformers.count; i++)
        s->deformations[i] = describe_output(s->buffers[VERTICES], &jobs[i]);
    return SCB_OK;
}

static scb_status start_skinning(scb_cl_scene *gpu, scb_error *err)
{
    size_t count = gpu->tables->deformers.count;
    gpu->skinning = calloc(1, sizeof(scb_cl_skinning) + count * sizeof(scb_cl_deformation));
    scb_skinning_job *jobs = scb_allocate(count, sizeof *jobs);
    scb_status status =
        gpu->skinning && jobs ? fill_skinning(gpu, jobs, err) : scb_fail_memory(err);
    free(jobs);
    if (status != SCB_OK)
        release_skinning(gpu);
    return status;
}

/* Fills a buffer of the skinning's own, and changes nothing else. */
static scb_status skin_meshes(scb_cl_scene *gpu, const scb_posed_rig *rig, scb_error *err)
{
    const scb_tables *tables = gpu->tables;
    uint32_t count = (uint32_t)tables->deformers.count;
    if (count == 0)
        return SCB_OK;
    if (!gpu->skinning)
        SCB_TRY(start_skinning(gpu, err));
    const cl_mem *buffers = gpu->skinning->buffers;
    if (tables->joints.count)
        SCB_TRY(scb_cl_write_buffer(gpu, buffers[JOINTS], 0, rig->joints,
                                    tables->joints.count * sizeof *rig->joints, err));
    if (tables->morph_targets.count)
        SCB_TRY(scb_cl_write_buffer(gpu, buffers[WEIGHTS], 0, rig->weights,
                                    tables->morph_targets.count * sizeof *rig->weights, err));
    scb_cl_launch launch = {.file = "building/skinning.cl",
                            .kernel = "scb_skin_vertices",
                            .arguments = SCB_CL_ARGUMENTS(
                                SCB_CL_BUFFER(buffers[JOBS]), SCB_CL_VALUE(count),
                                SCB_CL_BUFFER(buffers[SHAPES]), SCB_CL_BUFFER(buffers[INFLUENCES]),
                                SCB_CL_BUFFER(buffers[JOINTS]), SCB_CL_BUFFER(buffers[WEIGHTS]),
                                SCB_CL_BUFFER(buffers[VERTICES])),
                            .item_count = gpu->skinning->vertex_count};
    cl_event done = NULL;
    scb_status status = scb_cl_enqueue(gpu, &launch, &done, err);
    return scb_cl_finish_events(&done, 1, status, NULL, err);
}

/* Also if only other clips animate it, so that no earlier pose leaves a trace. */
static bool moves_instance(const scb_posed_rig *rig, size_t node)
{
    uint32_t id = rig->tables->rig_nodes.items[node].instance;
    return rig->nodes[node].is_animated &&
           rig->tables->instances.items[id].flags & SCB_INSTANCE_MOVABLE;
}

static scb_status stage_instances(scb_cl_scene *gpu, const scb_posed_rig *rig, scb_moves *out,
                                  scb_error *err)
{
    const scb_tables *tables = gpu->tables;
    uint32_t *ids = scb_allocate(tables->rig_nodes.count, sizeof *ids);
    scb_affine *transforms = scb_allocate(tables->rig_nodes.count, sizeof *transforms);
    scb_cl_host_moves moves = {.instances = ids, .transforms = transforms, .type = SCB_FLOAT64};
    scb_status status = ids && transforms ? SCB_OK : scb_fail_memory(err);
    for (size_t i = 0; status == SCB_OK && i < tables->rig_nodes.count; i++) {
        uint32_t id = tables->rig_nodes.items[i].instance;
        if (moves_instance(rig, i) && !gpu->motion->is_removed[id]) {
            ids[moves.count] = id;
            transforms[moves.count++] = rig->nodes[i].local;
        }
    }
    if (status == SCB_OK)
        status = scb_stage_moves(gpu, &moves, out, err);
    free(ids);
    free(transforms);
    return status;
}

scb_status scb_pose_attachments(scb_cl_scene *gpu, const scb_posed_rig *rig, scb_error *err)
{
    const uint64_t *address = gpu->directory.table_address;
    for (size_t i = 0; i < gpu->tables->attachments.count; i++) {
        const scb_attachment *row = &gpu->tables->attachments.items[i];
        scb_transform to_scene = scb_pose_attachment(rig, row);
        uint64_t at = row->camera != SCB_NONE
                          ? address[SCB_TABLE_CAMERAS] + row->camera * sizeof(scb_camera) +
                                offsetof(scb_camera, to_scene)
                          : address[SCB_TABLE_LIGHTS] + row->light * sizeof(scb_light) +
                                offsetof(scb_light, to_scene);
        gpu->has_written = true;
        SCB_TRY(scb_cl_write(gpu, at, &to_scene, sizeof to_scene, err));
    }
    return SCB_OK;
}

/* Moves and deformations go together, so that all or none are made, under one new top level. */
static scb_status pose_geometry(scb_cl_scene *gpu, const scb_posed_rig *rig, scb_error *err)
{
    scb_moves moves;
    SCB_TRY(stage_instances(gpu, rig, &moves, err));
    SCB_TRY(skin_meshes(gpu, rig, err));
    if (!gpu->skinning)
        return scb_move(gpu, &moves, err);
    return scb_deform(gpu, gpu->skinning->deformations, (uint32_t)gpu->tables->deformers.count,
                      moves.rows.count > 0 ? &moves : NULL, NULL, err);
}

/* Swaps *pose for the previous one, if it succeeds. */
static scb_status apply(scb_cl_scene *gpu, scb_posed_rig **pose, scb_error *err)
{
    scb_posed_rig *rig = *pose;
    bool moves_geometry = gpu->tables->deformers.count > 0;
    for (size_t i = 0; i < gpu->tables->rig_nodes.count; i++)
        moves_geometry |= moves_instance(rig, i);
    /* The clips may move only the file's other scenes. */
    moves_geometry &= gpu->motion || gpu->directory.movable_root != SCB_NONE;
    SCB_TRY(moves_geometry ? scb_begin_change(gpu, err) : scb_pause_scene(gpu, err));
    scb_status status = moves_geometry ? pose_geometry(gpu, rig, err) : SCB_OK;
    if (status == SCB_OK)
        status = scb_pose_attachments(gpu, rig, err);
    if (status == SCB_OK) {
        *pose = gpu->pose;
        gpu->pose = rig;
    }
    return scb_resume_scene(gpu, status);
}

scb_status scb_cl_pose(scb_cl_scene *gpu, const scb_pose *pose, scb_error *err)
{
    if (!gpu)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the loaded scene is NULL");
    scb_posed_rig *rig = malloc(sizeof *rig);
    scb_status status = rig ? scb_pose_rig(gpu->scene, pose, rig, err) : scb_fail_memory(err);
    if (status == SCB_OK)
        status = apply(gpu, &rig, err);
    free_pose(rig);
    return status;
}

scb_status scb_cl_get_camera(scb_cl_scene *gpu, uint32_t row, scb_camera *out, scb_error *err)
{
    if (!gpu || !out || row >= gpu->tables->cameras.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no camera %u, or no place for it", row);
    SCB_TRY(scb_cl_check_whole(gpu, err));
    return scb_cl_read(gpu, gpu->directory.table_address[SCB_TABLE_CAMERAS] + row * sizeof *out,
                       out, sizeof *out, err);
}
