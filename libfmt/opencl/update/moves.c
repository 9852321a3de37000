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

static scb_status check_moves(const scb_cl_moves *moves, cl_mem residuals, scb_error *err)
{
    uint32_t count = moves->count;
    if (moves->instances && moves->first_instance)
        return scb_fail(err, SCB_ERR_ARGUMENT, "give instances or first_instance, not both");
    SCB_TRY(scb_cl_check_rows(moves->instances, moves->instances ? count : 0, sizeof(uint32_t),
                              "instances", err));
    if (residuals && !moves->transforms)
        return scb_fail(err, SCB_ERR_ARGUMENT, "residuals need transforms");
    SCB_TRY(scb_cl_check_rows(residuals, residuals ? count : 0, sizeof(scb_transform), "residuals",
                              err));
    SCB_TRY(scb_cl_check_rows(moves->transforms, moves->transforms ? count : 0,
                              sizeof(scb_transform), "transforms", err));
    return scb_cl_check_rows(moves->masks, moves->masks ? count : 0, sizeof(uint32_t), "masks",
                             err);
}

scb_status scb_store_moves(scb_cl_scene *gpu, const scb_cl_moves *moves, cl_mem residuals,
                           bool removes, scb_error *err)
{
    SCB_TRY(check_moves(moves, residuals, err));
    if (residuals)
        SCB_TRY(scb_start_far_motion(gpu, err));
    scb_motion_layout *layout = &gpu->motion->layout;
    layout->stamp = layout->stamp % UINT32_MAX + 1; /* Never 0. */
    uint32_t removes_word = removes;
    scb_cl_argument all = SCB_CL_VALUE(*layout), ids = SCB_CL_BUFFER(moves->instances);
    scb_cl_argument first = SCB_CL_VALUE(moves->first_instance), count = SCB_CL_VALUE(moves->count);
    scb_steps steps = {.chain.gpu = gpu, .seconds = moves->device_seconds};
    scb_status status = scb_clear_counters(&steps, err);
    if (status == SCB_OK)
        status = scb_motion_step(&steps, "scb_check_changes", moves->count,
                                 SCB_CL_ARGUMENTS(all, ids, first, count), err);
    gpu->motion->has_written |= status == SCB_OK;
    if (status == SCB_OK)
        status = scb_motion_step(
            &steps, "scb_store_changes", moves->count,
            SCB_CL_ARGUMENTS(all, ids, first, count, SCB_CL_BUFFER(moves->transforms),
                             SCB_CL_BUFFER(residuals), SCB_CL_BUFFER(moves->masks),
                             SCB_CL_VALUE(removes_word)),
            err);
    SCB_TRY(scb_finish_steps(&steps, status, err));
    uint32_t bad;
    SCB_TRY(scb_cl_read(gpu, layout->counters + SCB_COUNTER_BAD_ROW * sizeof bad, &bad, sizeof bad,
                        err));
    return bad ? explain_refusal(gpu, moves, ~bad, err) : SCB_OK;
}

static scb_status move(scb_cl_scene *gpu, const scb_cl_moves *moves, cl_mem residuals,
                       scb_error *err)
{
    if (moves->device_seconds)
        *moves->device_seconds = 0;
    if (moves->wait_count)
        SCB_TRY(scb_cl_check(clWaitForEvents(moves->wait_count, moves->wait_list),
                             "finish a device's work", err));
    if (moves->count == 0)
        return SCB_OK;
    SCB_TRY(scb_store_moves(gpu, moves, residuals, false, err));
    return scb_rebuild(gpu, moves->device_seconds, err);
}

scb_status scb_cl_move_instances_far(scb_cl_scene *gpu, const scb_cl_moves *moves, cl_mem residuals,
                                     scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_RESERVED(moves, "scb_cl_moves", err));
    if (moves->wait_count && !moves->wait_list)
        return scb_fail(err, SCB_ERR_ARGUMENT, "wait_count needs a wait_list");
    SCB_TRY(scb_begin_change(gpu, err));
    return scb_end_change(gpu, move(gpu, moves, residuals, err));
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
    return scb_stage_rows(gpu, &m->staged_residuals, goes_far ? host : NULL, count,
                          sizeof(scb_transform), convert_residuals, residuals, err);
}

static scb_status move_from_host(scb_cl_scene *gpu, const scb_cl_host_moves *host, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    uint64_t count = host->count;
    scb_cl_moves moves = {.first_instance = host->first_instance,
                          .count = host->count,
                          .device_seconds = host->device_seconds};
    SCB_TRY(scb_stage_words(gpu, &m->staged_ids, host->instances, count, &moves.instances, err));
    SCB_TRY(scb_stage_words(gpu, &m->staged_masks, host->masks, count, &moves.masks, err));
    cl_mem residuals = NULL;
    if (host->transforms)
        SCB_TRY(stage_transforms(gpu, host, &moves, &residuals, err));
    return move(gpu, &moves, residuals, err);
}

scb_status scb_cl_move_instances_host(scb_cl_scene *gpu, const scb_cl_host_moves *moves,
                                      scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_RESERVED(moves, "scb_cl_host_moves", err));
    if (moves->type != SCB_FLOAT32 && moves->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "transforms must be SCB_FLOAT32 or SCB_FLOAT64");
    SCB_TRY(scb_begin_change(gpu, err));
    return scb_end_change(gpu, move_from_host(gpu, moves, err));
}
