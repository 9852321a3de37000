/* Moving and masking instances. */
#include "opencl/update/state.h"

#include <stdatomic.h>

static scb_status explain_refusal(scb_cl_scene *gpu, const scb_cl_moves *moves, uint32_t row,
                                  scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    uint32_t id = row < SCB_NONE - moves->first_instance ? moves->first_instance + row : SCB_NONE;
    if (moves->instances)
        SCB_TRY(scb_cl_read_buffer(gpu, moves->instances, row * sizeof id, &id, sizeof id, err));
    scb_instance current;
    SCB_TRY(scb_cl_get_instance(gpu, id, &current, NULL, err));
    if (current.flags & SCB_INSTANCE_MOVABLE)
        return scb_fail(err, SCB_ERR_ARGUMENT, "instance %u is named twice in one call", id);
    if (scb_motion_instance(m, id)->flags & SCB_INSTANCE_MOVABLE)
        return scb_fail(err, SCB_ERR_ARGUMENT, "instance %u was removed", id);
    return scb_refuse_fixed(gpu->scene, id, err);
}

static scb_status check_rows(const scb_cl_scene *gpu, cl_mem buffer, uint32_t count,
                             size_t row_bytes, const char *name, scb_error *err)
{
    SCB_TRY(scb_cl_check_rows(buffer, buffer ? count : 0, row_bytes, name, err));
    return scb_check_context(gpu, buffer, name, err);
}

static scb_status check_moves(const scb_cl_scene *gpu, const scb_moves *moves, scb_error *err)
{
    const scb_cl_moves *rows = &moves->rows;
    if (rows->instances && rows->first_instance)
        return scb_fail(err, SCB_ERR_ARGUMENT, "give instances or first_instance, not both");
    if (moves->residuals && !rows->transforms)
        return scb_fail(err, SCB_ERR_ARGUMENT, "residuals need transforms");
    SCB_TRY(check_rows(gpu, rows->instances, rows->count, sizeof(uint32_t), "instances", err));
    SCB_TRY(
        check_rows(gpu, rows->transforms, rows->count, sizeof(scb_transform), "transforms", err));
    SCB_TRY(
        check_rows(gpu, moves->residuals, rows->count, sizeof(scb_transform), "residuals", err));
    return check_rows(gpu, rows->masks, rows->count, sizeof(uint32_t), "masks", err);
}

scb_status scb_store_moves(scb_steps *steps, const scb_moves *moves, scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    const scb_cl_moves *rows = &moves->rows;
    scb_motion_layout *layout = &gpu->motion->layout;
    layout->stamp = layout->stamp % UINT32_MAX + 1; /* Never 0. */
    uint32_t removes = moves->removes;
    scb_cl_argument all = SCB_CL_VALUE(*layout), ids = SCB_CL_BUFFER(rows->instances);
    scb_cl_argument first = SCB_CL_VALUE(rows->first_instance), count = SCB_CL_VALUE(rows->count);
    SCB_TRY(scb_clear_counters(steps, err));
    SCB_TRY(scb_motion_step(steps, "scb_check_changes", rows->count,
                            SCB_CL_ARGUMENTS(all, ids, first, count), err));
    SCB_TRY(
        scb_motion_step(steps, "scb_store_changes", rows->count,
                        SCB_CL_ARGUMENTS(all, ids, first, count, SCB_CL_BUFFER(rows->transforms),
                                         SCB_CL_BUFFER(moves->residuals),
                                         SCB_CL_BUFFER(rows->masks), SCB_CL_VALUE(removes)),
                        err));
    gpu->has_written = true;
    SCB_TRY(scb_read_results(steps, 0, err));
    uint32_t bad = gpu->motion->results->counters[SCB_COUNTER_BAD_ROW];
    if (bad == 0)
        return SCB_OK;
    gpu->has_written = false; /* The kernel has seen the bad row too. */
    return explain_refusal(gpu, rows, ~bad, err);
}

scb_status scb_move(scb_cl_scene *gpu, const scb_moves *moves, scb_error *err)
{
    const scb_cl_moves *rows = &moves->rows;
    if (rows->device_seconds)
        *rows->device_seconds = 0;
    if (rows->wait_count)
        SCB_TRY(scb_cl_check(clWaitForEvents(rows->wait_count, rows->wait_list),
                             "finish a device's work", err));
    if (rows->count == 0)
        return SCB_OK;
    SCB_TRY(check_moves(gpu, moves, err));
    if (moves->residuals)
        SCB_TRY(scb_start_far_motion(gpu, err));
    scb_steps steps;
    SCB_TRY(scb_start_steps(gpu, false, rows->device_seconds, &steps, err));
    scb_status status = scb_store_moves(&steps, moves, err);
    if (status == SCB_OK)
        status = scb_build_top_level(&steps, 0, err);
    return scb_finish_steps(&steps, status, err);
}

scb_status scb_cl_move_instances_far(scb_cl_scene *gpu, const scb_cl_moves *moves, cl_mem residuals,
                                     scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_RESERVED(moves, "scb_cl_moves", err));
    if (moves->wait_count && !moves->wait_list)
        return scb_fail(err, SCB_ERR_ARGUMENT, "wait_count needs a wait_list");
    SCB_TRY(scb_begin_change(gpu, err));
    return scb_resume_scene(gpu, scb_move(gpu, &(scb_moves){*moves, residuals, false}, err));
}

scb_status scb_cl_move_instances(scb_cl_scene *gpu, const scb_cl_moves *moves, scb_error *err)
{
    return scb_cl_move_instances_far(gpu, moves, NULL, err);
}

/* A row's transform between origins. One for no instance is taken as it is, and refused later. */
static inline scb_affine read_move(const scb_cl_scene *gpu, const scb_cl_host_moves *moves,
                                   uint64_t row)
{
    const scb_cl_motion *m = gpu->motion;
    scb_affine map = moves->type == SCB_FLOAT64
                         ? ((const scb_affine *)moves->transforms)[row]
                         : scb_widen_transform((const scb_transform *)moves->transforms + row);
    uint32_t id = moves->instances ? moves->instances[row] : moves->first_instance + (uint32_t)row;
    if (m->has_origins && id < m->layout.instance_count &&
        (scb_motion_instance(m, id)->flags & SCB_INSTANCE_MOVABLE))
        scb_shift_by_origins(gpu, id, scb_motion_instance(m, id), 1, &map);
    return map;
}

typedef struct conversion {
    const scb_cl_host_moves *moves;
    atomic_bool *goes_far;
} conversion;

static scb_status convert_transforms(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const scb_staging *job = context;
    const conversion *source = job->source;
    const scb_cl_host_moves moves = *source->moves;
    bool goes_far = false;
    for (uint64_t row = first; row < end; row++) {
        scb_affine map = read_move(job->gpu, &moves, row);
        goes_far |= scb_translates_far(job->gpu, &map);
        ((scb_transform *)job->rows)[row] = scb_round_affine(&map);
    }
    if (goes_far)
        atomic_store(source->goes_far, true);
    return SCB_OK;
}

static scb_status convert_residuals(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const scb_staging *job = context;
    for (uint64_t row = first; row < end; row++) {
        scb_affine map = read_move(job->gpu, job->source, row);
        ((scb_transform *)job->rows)[row] = scb_affine_residual(&map);
    }
    return SCB_OK;
}

static scb_status stage_transforms(scb_cl_scene *gpu, const scb_cl_host_moves *host,
                                   scb_cl_moves *moves, cl_mem *residuals, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    uint64_t count = host->count;
    if (host->type == SCB_FLOAT32 && !m->has_origins) {
        for (uint64_t row = 0; !m->is_far && row < count; row++) {
            scb_affine map = scb_widen_transform((const scb_transform *)host->transforms + row);
            if (scb_translates_far(gpu, &map))
                SCB_TRY(scb_start_far_motion(gpu, err));
        }
        return scb_stage_words(gpu, &m->staged_transforms, host->transforms,
                               count * (sizeof(scb_transform) / sizeof(float)), &moves->transforms,
                               err);
    }
    atomic_bool goes_far = m->is_far;
    SCB_TRY(scb_stage_rows(gpu, &m->staged_transforms, &(conversion){host, &goes_far}, count,
                           sizeof(scb_transform), convert_transforms, &moves->transforms, err));
    if (!goes_far)
        return SCB_OK;
    SCB_TRY(scb_start_far_motion(gpu, err));
    return scb_stage_rows(gpu, &m->staged_residuals, host, count, sizeof(scb_transform),
                          convert_residuals, residuals, err);
}

scb_status scb_stage_moves(scb_cl_scene *gpu, const scb_cl_host_moves *host, scb_moves *out,
                           scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    scb_cl_moves *rows = &out->rows;
    *out = (scb_moves){.rows = {.first_instance = host->first_instance,
                                .count = host->count,
                                .device_seconds = host->device_seconds}};
    SCB_TRY(
        scb_stage_words(gpu, &m->staged_ids, host->instances, host->count, &rows->instances, err));
    SCB_TRY(scb_stage_words(gpu, &m->staged_masks, host->masks, host->count, &rows->masks, err));
    return host->transforms ? stage_transforms(gpu, host, rows, &out->residuals, err) : SCB_OK;
}

scb_status scb_cl_move_instances_host(scb_cl_scene *gpu, const scb_cl_host_moves *moves,
                                      scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_RESERVED(moves, "scb_cl_host_moves", err));
    if (moves->type != SCB_FLOAT32 && moves->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "transforms must be SCB_FLOAT32 or SCB_FLOAT64");
    SCB_TRY(scb_begin_change(gpu, err));
    scb_moves staged;
    scb_status status = scb_stage_moves(gpu, moves, &staged, err);
    return scb_resume_scene(gpu, status == SCB_OK ? scb_move(gpu, &staged, err) : status);
}
