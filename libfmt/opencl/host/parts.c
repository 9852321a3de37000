#include "opencl/host/parts.h"

#include "base/os.h"
#include "base/parallel.h"
#include "base/sizes.h"

#include <stdatomic.h>

enum {
    CHUNK_BYTES = 2 << 20,
    MIN_PART_ROWS = 1 << 14, /* Fewer are not worth a thread and a launch. */
    MAX_PART_ROWS = 1 << 17,
    MIN_PART_COUNT = 8, /* The driver's cost for each part outweighs what more would overlap. */
    MAX_GPU_WORKERS = 12,
    CPU_RAY_ROWS = 1 << 16,
    CPU_POINT_ROWS = 1 << 18, /* The denser the points of a launch, the more nodes they share. */
    GPU_LONG_ROWS = 1 << 22,
    GPU_TIMED_ROWS = 1 << 24
};

/* Between two calls of the interrupt callback. */
static const double ROUND_SECONDS = 0.1;

typedef struct moving {
    const scb_cl_part *part;
    const scb_cl_transfer *transfer;
    bool is_sending;
} moving;

static scb_status move_chunk(const moving *m, scb_cl_lane *through, uint64_t first, size_t count,
                             bool blocks, scb_error *err)
{
    const scb_cl_transfer *transfer = m->transfer;
    const scb_cl_lane *lane = m->part->lane;
    size_t offset = (transfer->first_row + first) * transfer->row_bytes;
    size_t size_bytes = count * transfer->row_bytes;
    SCB_TRY(scb_cl_fit_staging(m->part->gpu, through, size_bytes, err));
    cl_mem buffer = lane->buffers[transfer->role];
    char *staged = through->staging.bytes;
    if (m->is_sending)
        transfer->convert(transfer->user, staged, first, count);
    /* In a blocking transfer, NVIDIA's driver would hold up all other threads. */
    cl_event done = NULL;
    cl_int code = m->is_sending
                      ? clEnqueueWriteBuffer(lane->queue, buffer, CL_FALSE, offset, size_bytes,
                                             staged, 0, NULL, blocks ? &done : NULL)
                      : clEnqueueReadBuffer(lane->queue, buffer, CL_FALSE, offset, size_bytes,
                                            staged, 0, NULL, &done);
    SCB_TRY(
        scb_cl_check(code, m->is_sending ? "write to the device" : "read from the device", err));
    if (done)
        clFlush(lane->queue);
    SCB_TRY(scb_cl_finish_events(&done, 1, SCB_OK, NULL, err));
    if (!m->is_sending)
        transfer->convert(transfer->user, staged, first, count);
    return SCB_OK;
}

static scb_status move_through_own_lane(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const moving *m = context;
    scb_cl_lane *through;
    SCB_TRY(scb_cl_take_lane(m->part->gpu, &through, err));
    scb_status status = move_chunk(m, through, first, end - first, true, err);
    if (status != SCB_OK)
        clFinish(m->part->lane->queue); /* The transfer may still be using the memory. */
    scb_cl_return_lane(m->part->gpu, through);
    return status;
}

/* Unless it `blocks`, the lane's pinned memory may be in use until the next read. */
static scb_status move(const moving *m, bool blocks, scb_error *err)
{
    const scb_cl_transfer *transfer = m->transfer;
    const scb_cl_part *part = m->part;
    if (m->is_sending)
        SCB_TRY(scb_cl_fit_buffer(part->gpu, part->lane, transfer->role,
                                  (transfer->first_row + transfer->count) * transfer->row_bytes,
                                  err));
    uint64_t chunk_rows = part->chunk_bytes / transfer->row_bytes;
    if (transfer->count > chunk_rows)
        return scb_parallel_for(move_through_own_lane, (void *)m, transfer->count, chunk_rows, 0,
                                err);
    return transfer->count ? move_chunk(m, part->lane, 0, transfer->count, blocks, err) : SCB_OK;
}

scb_status scb_cl_send(const scb_cl_part *part, const scb_cl_transfer *transfer, scb_error *err)
{
    return move(&(moving){part, transfer, true}, true, err);
}

scb_status scb_cl_receive(const scb_cl_part *part, const scb_cl_transfer *transfer, scb_error *err)
{
    return move(&(moving){part, transfer, false}, true, err);
}

typedef struct packing {
    const scb_cl_part *part;
    double *advances;
    atomic_bool has_advanced;
} packing;

static void pack_rows(void *user, void *staged, uint64_t first, size_t count)
{
    packing *p = user;
    if (scb_cl_pack_rows(p->part->rows, p->part->first + first, count, staged,
                         p->advances ? p->advances + first : NULL))
        atomic_store(&p->has_advanced, true);
}

static void pack_masks(void *user, void *staged, uint64_t first, size_t count)
{
    const packing *p = user;
    scb_cl_pack_masks(p->part->rows, p->part->first + first, count, staged);
}

static scb_status send_part(const scb_cl_host_query *query, scb_cl_part *part, scb_error *err)
{
    const scb_cl_rows *rows = part->rows;
    scb_cl_lane *lane = part->lane;
    uint32_t count = part->batch.count;
    packing p = {.part = part};
    if (rows->kind == SCB_CL_RAYS && rows->needs_double) {
        if (!SCB_RESERVE(&lane->advances, count))
            return scb_fail_memory(err);
        p.advances = lane->advances.items;
    }
    if (rows->arrays.masks.data) {
        scb_cl_transfer masks = {SCB_CL_MASKS, sizeof(uint32_t), count, pack_masks, &p, 0};
        SCB_TRY(scb_cl_send(part, &masks, err));
        part->batch.masks = lane->buffers[SCB_CL_MASKS];
    }
    /* The rows are sent without waiting, so the pinned memory must not move before the read. */
    size_t widest =
        scb_larger(rows->row_bytes, scb_larger(query->result_bytes, query->field_bytes));
    SCB_TRY(
        scb_cl_fit_staging(part->gpu, lane, scb_smaller(count * widest, part->chunk_bytes), err));
    if (query->result_bytes)
        SCB_TRY(
            scb_cl_fit_buffer(part->gpu, lane, SCB_CL_RESULTS, count * query->result_bytes, err));
    scb_cl_transfer transfer = {SCB_CL_ROWS, rows->row_bytes, count, pack_rows, &p, 0};
    SCB_TRY(move(&(moving){part, &transfer, true}, false, err));
    part->batch.rays = lane->buffers[SCB_CL_ROWS];
    part->batch.results = lane->buffers[SCB_CL_RESULTS];
    part->advances = p.has_advanced ? p.advances : NULL;
    return SCB_OK;
}

typedef struct job {
    scb_cl_scene *gpu;
    const scb_cl_host_query *query;
    const scb_cl_rows *rows;
    uint64_t part_rows;
    uint64_t chunk_bytes;
    uint32_t worker_count;
    uint32_t thread_count;
    double round_end;
    _Atomic uint64_t next_row;
} job;

static scb_status run_part(const job *j, scb_cl_lane *lane, uint64_t first, scb_error *err)
{
    const scb_cl_arrays *arrays = &j->rows->arrays;
    scb_cl_part part = {
        .gpu = j->gpu,
        .rows = j->rows,
        .first = first,
        .lane = lane,
        .chunk_bytes = j->chunk_bytes,
        .batch = {.count = (uint32_t)scb_smaller(arrays->count - first, j->part_rows),
                  .flags = arrays->flags | (j->rows->is_far ? SCB_CL_FAR_ROWS : 0U),
                  .mask = arrays->mask,
                  .queue = lane->queue}};
    SCB_TRY(send_part(j->query, &part, err));
    return j->query->answer(j->query->user, &part, err);
}

/* One worker's share of a round. */
static scb_status run_parts(void *context, uint64_t worker, uint64_t end, scb_error *err)
{
    (void)worker;
    (void)end;
    job *j = context;
    const scb_cl_arrays *arrays = &j->rows->arrays;
    scb_cl_lane *lane = NULL;
    scb_status status = SCB_OK;
    uint64_t first;
    while (status == SCB_OK &&
           (first = atomic_fetch_add(&j->next_row, j->part_rows)) < arrays->count) {
        if (!lane)
            status = scb_cl_take_lane(j->gpu, &lane, err);
        if (status == SCB_OK)
            status = run_part(j, lane, first, err);
        if (arrays->interrupt && scb_os_seconds() > j->round_end)
            break;
    }
    if (status != SCB_OK)
        atomic_store(&j->next_row, arrays->count); /* Stops the other workers. */
    if (status != SCB_OK && lane)
        clFinish(lane->queue);
    if (lane)
        scb_cl_return_lane(j->gpu, lane);
    return status;
}

/* Chooses what is fastest, whatever memory that takes. */
static void plan_parts(job *j, size_t widest_row_bytes)
{
    const scb_cl_arrays *arrays = &j->rows->arrays;
    bool of_points = j->rows->kind == SCB_CL_POINTS;
    bool is_sequential = j->query->is_sequential || arrays->device_seconds;
    j->thread_count = arrays->count > MIN_PART_ROWS ? scb_os_thread_count(arrays->thread_count) : 1;
    /* With two workers, one converts while the other's kernel runs. */
    j->worker_count = is_sequential ? 1 : 2;
    j->chunk_bytes = CHUNK_BYTES;
    if (!(j->gpu->device.type & CL_DEVICE_TYPE_GPU)) {
        j->part_rows = of_points || is_sequential ? CPU_POINT_ROWS : CPU_RAY_ROWS;
        return;
    }
    /* The driver needs some cores to keep the bus busy. */
    j->thread_count -= arrays->thread_count ? 0 : j->thread_count / 8;
    if (of_points || is_sequential) {
        j->part_rows = arrays->device_seconds ? GPU_TIMED_ROWS : GPU_LONG_ROWS;
        return;
    }
    j->worker_count = MAX_GPU_WORKERS;
    uint64_t share = scb_block_count(arrays->count, MIN_PART_COUNT);
    j->part_rows = scb_smaller(scb_larger(share, MIN_PART_ROWS), MAX_PART_ROWS);
    j->chunk_bytes = j->part_rows * widest_row_bytes;
}

static void plan_job(job *j)
{
    const scb_cl_host_query *query = j->query;
    size_t widest =
        scb_larger(j->rows->row_bytes, scb_larger(query->result_bytes, query->field_bytes));
    plan_parts(j, widest);
    uint64_t row_bytes =
        j->rows->row_bytes + sizeof(uint32_t) + query->result_bytes + query->field_bytes;
    uint64_t fitting_rows =
        scb_smaller(j->gpu->device.max_buffer_bytes / widest,
                    scb_cl_free_bytes(j->gpu) / 2 / row_bytes / j->worker_count);
    j->part_rows = scb_larger(scb_smaller(j->part_rows, fitting_rows), 1);
    uint64_t part_count = scb_block_count(j->rows->arrays.count, j->part_rows);
    j->worker_count =
        (uint32_t)scb_smaller(j->worker_count, scb_smaller(part_count, j->thread_count));
}

scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_rows *rows, scb_error *err)
{
    const scb_cl_arrays *arrays = &rows->arrays;
    if (arrays->device_seconds)
        *arrays->device_seconds = 0;
    if (arrays->count == 0)
        return SCB_OK;
    /* The lanes have queues of their own, but a call comes after all that is on the scene's. */
    SCB_TRY(scb_cl_check(clFinish(gpu->queue), "finish a device's work", err));
    job j = {.gpu = gpu, .query = query, .rows = rows};
    plan_job(&j);
    for (;;) {
        j.round_end = arrays->interrupt ? scb_os_seconds() + ROUND_SECONDS : 0;
        SCB_TRY(scb_parallel_for(run_parts, &j, j.worker_count, 1, j.thread_count, err));
        uint64_t done = atomic_load(&j.next_row);
        if (done >= arrays->count || !arrays->interrupt)
            return SCB_OK;
        if (arrays->interrupt(arrays->user, (float)done / (float)arrays->count))
            return scb_fail(err, SCB_ERR_INTERRUPTED, "the call was interrupted");
    }
}
