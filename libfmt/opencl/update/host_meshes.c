/* The calls of meshes.h that take host arrays. All of a call's arrays are packed into one stage,
 * and then take the way of device buffers. */
#include "opencl/update/state.h"

#include <float.h>
#include <string.h>

/* One array on its way into the stage. */
typedef struct packing {
    scb_array from;
    uint32_t count;
    uint32_t table;
    uint32_t type; /* A position type or an index type. */
    const double *origin;
    scb_cl_array *out;
    char *rows;
} packing;

static size_t given_row_bytes(const packing *job)
{
    if (job->table == SCB_TABLE_POSITIONS && job->type == SCB_FLOAT64)
        return sizeof(double[3]);
    if (job->table == SCB_TABLE_TRIANGLES && job->type == SCB_INDEX16)
        return sizeof(uint16_t[3]);
    return scb_table_stride(job->table);
}

static void convert_position(const packing *job, const char *from, float out[3])
{
    double wide[3];
    if (job->type == SCB_FLOAT64) {
        memcpy(wide, from, sizeof wide);
    } else {
        memcpy(out, from, sizeof(float[3]));
        memcpy(wide, SCB_WIDEN_POINT(out), sizeof wide);
    }
    for (int k = 0; k < 3; k++)
        out[k] =
            fabs(wide[k] - job->origin[k]) <= FLT_MAX ? (float)(wide[k] - job->origin[k]) : NAN;
}

static void widen_triangle(const char *from, uint32_t out[3])
{
    uint16_t narrow[3];
    memcpy(narrow, from, sizeof narrow);
    for (int k = 0; k < 3; k++)
        out[k] = narrow[k];
}

static scb_status pack_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const packing *job = context;
    size_t size = scb_table_stride(job->table), given_size = given_row_bytes(job);
    uint64_t stride = job->from.stride_bytes ? job->from.stride_bytes : given_size;
    const char *from = (const char *)job->from.data + first * stride;
    char *out = job->rows + first * size;
    bool converts = given_size != size || (job->origin && !scb_is_zero(job->origin));
    if (!converts && stride == size) {
        memcpy(out, from, (end - first) * size);
        return SCB_OK;
    }
    for (uint64_t row = first; row < end; row++, from += stride, out += size) {
        if (!converts)
            memcpy(out, from, size);
        else if (job->table == SCB_TABLE_POSITIONS)
            convert_position(job, from, (void *)out);
        else
            widen_triangle(from, (void *)out);
    }
    return SCB_OK;
}

/* Fills the `out` of each array that is present. */
static scb_status stage_arrays(scb_cl_scene *gpu, packing *jobs, size_t count, scb_error *err)
{
    scb_stage *stage = &gpu->motion->pool.staged;
    uint64_t size_bytes = 0;
    for (packing *job = jobs; job < jobs + count; job++) {
        job->count = job->from.data ? job->count : 0;
        *job->out = (scb_cl_array){.offset_bytes = size_bytes};
        size_bytes += (uint64_t)job->count * scb_table_stride(job->table);
    }
    if (size_bytes == 0)
        return SCB_OK;
    void *bytes;
    SCB_TRY(scb_open_stage(gpu, stage, size_bytes, &bytes, err));
    scb_status status = SCB_OK;
    for (packing *job = jobs; status == SCB_OK && job < jobs + count; job++) {
        job->out->buffer = job->count ? stage->buffer : NULL;
        job->rows = (char *)bytes + job->out->offset_bytes;
        status = scb_fill_rows(pack_rows, job, job->count, scb_table_stride(job->table), err);
    }
    return scb_close_stage(gpu, stage, bytes, status, err);
}

enum { VERTEX_ARRAY_COUNT = 3 };

static scb_status list_vertex_arrays(const scb_cl_host_deformation *host, const double *origin,
                                     scb_cl_array *const out[VERTEX_ARRAY_COUNT],
                                     packing jobs[VERTEX_ARRAY_COUNT], scb_error *err)
{
    uint32_t count = host->vertex_count;
    jobs[0] = (packing){host->positions, count, SCB_TABLE_POSITIONS, host->position_type, origin,
                        out[0],          NULL};
    jobs[1] = (packing){host->normals, count, SCB_TABLE_NORMALS, .out = out[1]};
    jobs[2] = (packing){host->tangents, count, SCB_TABLE_TANGENTS, .out = out[2]};
    if (host->position_type != SCB_FLOAT32 && host->position_type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "positions must be SCB_FLOAT32 or SCB_FLOAT64");
    if (count > 0 && !host->positions.data)
        return scb_fail(err, SCB_ERR_ARGUMENT, "%u vertices have no positions", count);
    return SCB_OK;
}

static scb_status stage_deformations(scb_cl_scene *gpu, const scb_cl_host_deformation *host,
                                     uint32_t count, scb_cl_deformation *out, packing *jobs,
                                     scb_error *err)
{
    for (size_t i = 0; i < count; i++) {
        SCB_TRY(SCB_CL_CHECK_GIVEN(host ? &host[i] : host, "scb_cl_host_deformation", err));
        SCB_TRY(scb_check_can_change(gpu, host[i].mesh, err));
        const scb_mesh *record = &gpu->motion->pool.meshes[host[i].mesh].record;
        if (host[i].vertex_count != record->vertex_count)
            return scb_fail(err, SCB_ERR_ARGUMENT, "mesh %u has %u vertices, not %u", host[i].mesh,
                            record->vertex_count, host[i].vertex_count);
        out[i] = (scb_cl_deformation){.mesh = host[i].mesh};
        scb_cl_array *arrays[] = {&out[i].positions, &out[i].normals, &out[i].tangents};
        SCB_TRY(list_vertex_arrays(&host[i], record->origin, arrays, jobs + i * VERTEX_ARRAY_COUNT,
                                   err));
    }
    return stage_arrays(gpu, jobs, (size_t)count * VERTEX_ARRAY_COUNT, err);
}

scb_status scb_cl_deform_meshes_host(scb_cl_scene *gpu, const scb_cl_host_deformation *deformations,
                                     uint32_t count, const scb_cl_update_options *options,
                                     scb_error *err)
{
    SCB_TRY(scb_begin_change(gpu, err));
    scb_cl_deformation *staged = scb_allocate(count, sizeof *staged);
    packing *jobs = scb_allocate(count, VERTEX_ARRAY_COUNT * sizeof *jobs);
    scb_status status = staged && jobs
                            ? stage_deformations(gpu, deformations, count, staged, jobs, err)
                            : scb_fail_memory(err);
    if (status == SCB_OK)
        status = scb_deform(gpu, staged, count, NULL, options, err);
    free(staged);
    free(jobs);
    return scb_resume_scene(gpu, status);
}

static scb_status check_input(const scb_mesh_input *input, scb_error *err)
{
    if (!input)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the scb_mesh_input is NULL");
    if (input->name || input->uvs[0].data || input->uvs[1].data || input->colours.data ||
        input->faces || input->group_count)
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "after loading, a mesh takes only positions, triangles, normals and tangents");
    if (input->index_type != SCB_INDEX32 && input->index_type != SCB_INDEX16)
        return scb_fail(err, SCB_ERR_ARGUMENT, "triangles must be SCB_INDEX32 or SCB_INDEX16");
    return SCB_OK;
}

static scb_status set_geometry(scb_cl_scene *gpu, uint32_t *mesh, const scb_mesh_input *input,
                               const scb_cl_update_options *options, scb_error *err)
{
    static const double no_origin[3];
    SCB_TRY(check_input(input, err));
    const double *origin =
        *mesh == SCB_NONE ? no_origin : gpu->motion->pool.meshes[*mesh].record.origin;
    scb_cl_host_deformation vertices = {.vertex_count = input->vertex_count,
                                        .position_type = input->position_type,
                                        .positions = input->positions,
                                        .normals = input->normals,
                                        .tangents = input->tangents};
    scb_cl_geometry out = {.vertex_count = input->vertex_count,
                           .triangle_count = input->triangle_count};
    packing jobs[VERTEX_ARRAY_COUNT + 1];
    jobs[VERTEX_ARRAY_COUNT] =
        (packing){input->triangles, input->triangle_count, SCB_TABLE_TRIANGLES, input->index_type,
                  .out = &out.triangles};
    scb_cl_array *arrays[] = {&out.positions, &out.normals, &out.tangents};
    SCB_TRY(list_vertex_arrays(&vertices, origin, arrays, jobs, err));
    SCB_TRY(stage_arrays(gpu, jobs, sizeof jobs / sizeof *jobs, err));
    return scb_set_geometry(gpu, mesh, &out, options, err);
}

scb_status scb_cl_replace_mesh_host(scb_cl_scene *gpu, uint32_t mesh,
                                    const scb_mesh_input *geometry,
                                    const scb_cl_update_options *options, scb_error *err)
{
    SCB_TRY(scb_begin_change(gpu, err));
    scb_status status = scb_check_can_change(gpu, mesh, err);
    if (status == SCB_OK)
        status = set_geometry(gpu, &mesh, geometry, options, err);
    return scb_resume_scene(gpu, status);
}

scb_status scb_cl_add_mesh_host(scb_cl_scene *gpu, const scb_mesh_input *geometry,
                                const scb_cl_update_options *options, uint32_t *out_mesh,
                                scb_error *err)
{
    uint32_t mesh = SCB_NONE;
    SCB_TRY(scb_begin_change(gpu, err));
    SCB_TRY(scb_resume_scene(gpu, set_geometry(gpu, &mesh, geometry, options, err)));
    if (out_mesh)
        *out_mesh = mesh;
    return SCB_OK;
}
