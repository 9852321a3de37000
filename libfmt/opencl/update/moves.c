/* Moving and masking instances. */
#include "base/affine.h"
#include "base/parallel.h"
#include "opencl/update/state.h"

#include <string.h>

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

static scb_status check_buffers(const scb_cl_moves *moves, scb_error *err)
{
    uint32_t count = moves->count;
    SCB_TRY(scb_cl_check_rows(moves->instances, moves->instances ? count : 0, sizeof(uint32_t),
                              "instances", err));
    SCB_TRY(scb_cl_check_rows(moves->transforms, moves->transforms ? count : 0,
                              sizeof(scb_transform), "transforms", err));
    return scb_cl_check_rows(moves->masks, moves->masks ? count : 0, sizeof(uint32_t), "masks",
                             err);
}

scb_status scb_store_moves(scb_cl_scene *gpu, const scb_cl_moves *moves, bool removes,
                           scb_error *err)
{
    SCB_TRY(check_buffers(moves, err));
    scb_motion_layout *layout = &gpu->motion->layout;
    layout->stamp = layout->stamp % UINT32_MAX + 1;
    uint32_t removes_word = removes;
    scb_cl_argument ids = SCB_CL_BUFFER(moves->instances);
    scb_cl_argument first = SCB_CL_VALUE(moves->first_instance), count = SCB_CL_VALUE(moves->count);
    scb_chain chain;
    scb_start_chain(gpu, &chain, err);
    scb_chain_kernel(&chain, "scb_check_changes", moves->count, SCB_ARGUMENTS(ids, first, count));
    scb_chain_kernel(&chain, "scb_store_changes", moves->count,
                     SCB_ARGUMENTS(ids, first, count, SCB_CL_BUFFER(moves->transforms),
                                   SCB_CL_BUFFER(moves->masks), SCB_CL_VALUE(removes_word)));
    SCB_TRY(scb_finish_chain(&chain, moves->device_seconds));
    uint32_t bad;
    SCB_TRY(scb_cl_read(gpu, layout->counters + SCB_COUNTER_BAD_ROW * sizeof bad, &bad, sizeof bad,
                        err));
    return bad ? explain_refusal(gpu, moves, ~bad, err) : SCB_OK;
}

static scb_status move(scb_cl_scene *gpu, const void *request, scb_error *err)
{
    const scb_cl_moves *moves = request;
    if (moves->device_seconds)
        *moves->device_seconds = 0;
    if (moves->wait_count)
        SCB_TRY(scb_cl_check(clWaitForEvents(moves->wait_count, moves->wait_list),
                             "finish a device's work", err));
    if (moves->count == 0)
        return SCB_OK;
    SCB_TRY(scb_store_moves(gpu, moves, false, err));
    return scb_rebuild(gpu, moves->device_seconds, err);
}

scb_status scb_cl_move_instances(scb_cl_scene *gpu, const scb_cl_moves *moves, scb_error *err)
{
    return scb_run_change(gpu, move, moves, err);
}

/* Stages an array in the slot's buffer. `fill` writes its rows, given a `staging` as context. */
typedef struct staging {
    const scb_cl_motion *m;
    const void *source;
    void *mapped;
} staging;

static scb_status stage(scb_cl_scene *gpu, int slot, const void *source, uint64_t row_count,
                        size_t row_bytes, scb_block_fn *fill, cl_mem *out, scb_error *err)
{
    enum { BLOCK_BYTES = 1 << 18, PARALLEL_BYTES = 2 << 20 };
    scb_cl_motion *m = gpu->motion;
    uint64_t size_bytes = row_count * row_bytes;
    if (m->staging_bytes[slot] < size_bytes) {
        scb_cl_release_buffer(m->staging[slot]);
        m->staging_bytes[slot] = 0;
        /* Pinned memory, which a GPU reads at the bus's speed. */
        SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, size_bytes,
                                     NULL, &m->staging[slot], err));
        m->staging_bytes[slot] = size_bytes;
    }
    *out = m->staging[slot];
    cl_int code;
    staging job = {m, source,
                   clEnqueueMapBuffer(gpu->queue, *out, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                      size_bytes, 0, NULL, NULL, &code)};
    SCB_TRY(scb_cl_check(code, "map a buffer", err));
    scb_parallel_for(fill, &job, row_count, BLOCK_BYTES / row_bytes,
                     size_bytes > PARALLEL_BYTES ? 0 : 1, NULL);
    cl_event done;
    code = clEnqueueUnmapMemObject(gpu->queue, *out, job.mapped, 0, NULL, &done);
    SCB_TRY(scb_cl_check(code, "write to the device", err));
    return scb_cl_finish_event(done, NULL, err);
}

static scb_status copy_words(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const staging *job = context;
    memcpy((uint32_t *)job->mapped + first, (const uint32_t *)job->source + first,
           (end - first) * sizeof(uint32_t));
    return SCB_OK;
}

scb_status scb_stage_words(scb_cl_scene *gpu, int slot, const void *words, uint64_t count,
                           cl_mem *out, scb_error *err)
{
    *out = NULL;
    if (!words || count == 0)
        return SCB_OK;
    return stage(gpu, slot, words, count, sizeof(uint32_t), copy_words, out, err);
}

/* A row for no instance is converted as it is, and refused later. */
static scb_status convert_transforms(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const staging *job = context;
    const scb_cl_motion *m = job->m;
    const scb_cl_host_moves moves = *(const scb_cl_host_moves *)job->source;
    scb_transform *out = job->mapped;
    for (uint64_t row = first; row < end; row++) {
        scb_affine map = moves.type == SCB_FLOAT64
                             ? ((const scb_affine *)moves.transforms)[row]
                             : scb_widen_transform((const scb_transform *)moves.transforms + row);
        uint32_t id = moves.instances ? moves.instances[row] : moves.first_instance + (uint32_t)row;
        if (m->has_origins && id < m->layout.instance_count &&
            (scb_motion_instance(m, id)->flags & SCB_INSTANCE_MOVABLE))
            out[row] = scb_stored_transform(m->tables, scb_list_of(m->tables, id, m->root_list),
                                            scb_motion_instance(m, id), (const double *)&map);
        else
            out[row] = scb_round_affine(&map);
    }
    return SCB_OK;
}

static scb_status stage_transforms(scb_cl_scene *gpu, const scb_cl_host_moves *moves, cl_mem *out,
                                   scb_error *err)
{
    uint64_t word_count = moves->count * (sizeof(scb_transform) / sizeof(float));
    if (!moves->transforms || word_count == 0 ||
        (moves->type == SCB_FLOAT32 && !gpu->motion->has_origins))
        return scb_stage_words(gpu, SCB_STAGE_TRANSFORMS, moves->transforms, word_count, out, err);
    return stage(gpu, SCB_STAGE_TRANSFORMS, moves, moves->count, sizeof(scb_transform),
                 convert_transforms, out, err);
}

static scb_status move_from_host(scb_cl_scene *gpu, const void *request, scb_error *err)
{
    const scb_cl_host_moves *host = request;
    if (host->type != SCB_FLOAT32 && host->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "transforms must be SCB_FLOAT32 or SCB_FLOAT64");
    scb_cl_moves moves = {.first_instance = host->first_instance,
                          .count = host->count,
                          .device_seconds = host->device_seconds};
    SCB_TRY(scb_stage_words(gpu, SCB_STAGE_INSTANCES, host->instances, host->count,
                            &moves.instances, err));
    SCB_TRY(scb_stage_words(gpu, SCB_STAGE_MASKS, host->masks, host->count, &moves.masks, err));
    SCB_TRY(stage_transforms(gpu, host, &moves.transforms, err));
    return move(gpu, &moves, err);
}

scb_status scb_cl_move_instances_host(scb_cl_scene *gpu, const scb_cl_host_moves *moves,
                                      scb_error *err)
{
    return scb_run_change(gpu, move_from_host, moves, err);
}
