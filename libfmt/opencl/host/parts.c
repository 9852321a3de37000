#include "opencl/host/parts.h"

#include "base/os.h"
#include "base/parallel.h"
#include "base/sizes.h"

#include <stdatomic.h>

enum {
    MAX_LANES = 4,
    CHUNK_BYTES = 8 << 20,
    MIN_SHARED_ROWS = 1 << 12, /* Fewer are not worth a second thread. */
    MIN_PART_ROWS = 1 << 15,
    MAX_PART_ROWS = 1 << 18,
    MIN_PART_COUNT = 6, /* The driver's cost for each part outweighs what more would overlap. */
    CPU_RAY_ROWS = 1 << 16,
    CPU_POINT_ROWS = 1 << 18, /* The denser the points of a launch, the more nodes they share. */
    GPU_LONG_ROWS = 1 << 22,
    GPU_TIMED_ROWS = 1 << 24
};

/* Between two calls of the interrupt callback. */
static const double INTERRUPT_SECONDS = 0.1;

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
    scb_cl_lane *lane = part->route.lane;
    uint32_t count = part->batch.count;
    packing p = {.part = part};
    if (rows->kind == SCB_CL_RAYS && rows->needs_double) {
        if (!SCB_RESERVE(&lane->advances, count))
            return scb_fail_memory(err);
        p.advances = lane->advances.items;
    }
    if (rows->arrays.masks.data) {
        scb_cl_transfer masks = {SCB_CL_MASKS, sizeof(uint32_t), count, pack_masks, &p, 0};
        SCB_TRY(scb_cl_send(&part->route, &masks, err));
        part->batch.masks = lane->buffers[SCB_CL_MASKS];
    }
    if (query->result_bytes)
        SCB_TRY(scb_cl_fit_buffer(part->route.gpu, lane, SCB_CL_RESULTS,
                                  count * query->result_bytes, err));
    scb_cl_transfer transfer = {SCB_CL_ROWS, rows->row_bytes, count, pack_rows, &p, 0};
    SCB_TRY(scb_cl_send(&part->route, &transfer, err));
    part->batch.rays = lane->buffers[SCB_CL_ROWS];
    part->batch.results = query->result_bytes ? lane->buffers[SCB_CL_RESULTS] : NULL;
    part->advances = p.has_advanced ? p.advances : NULL;
    return SCB_OK;
}

typedef struct job {
    const scb_cl_host_query *query;
    const scb_cl_rows *rows;
    scb_cl_route route; /* With no lane. */
    uint64_t part_rows;
    uint32_t lane_count;
    scb_cl_part parts[MAX_LANES]; /* Part n is at n % lane_count. */
} job;

static scb_status start_part(const job *j, scb_cl_part *part, uint64_t number, scb_error *err)
{
    const scb_cl_arrays *arrays = &j->rows->arrays;
    if (!part->route.lane) {
        *part = (scb_cl_part){.route = j->route, .rows = j->rows};
        SCB_TRY(scb_cl_take_lane(j->route.gpu, &part->route.lane, err));
    }
    scb_cl_rewind_lane(part->route.lane);
    part->first = number * j->part_rows;
    part->batch =
        (scb_cl_batch){.count = (uint32_t)scb_smaller(arrays->count - part->first, j->part_rows),
                       .flags = arrays->flags | (j->rows->is_far ? SCB_CL_FAR_ROWS : 0U),
                       .mask = arrays->mask,
                       .queue = part->route.lane->queue};
    SCB_TRY(send_part(j->query, part, err));
    return j->query->start ? j->query->start(j->query->user, part, err) : SCB_OK;
}

static scb_status run_parts(job *j, scb_error *err)
{
    const scb_cl_arrays *arrays = &j->rows->arrays;
    uint64_t part_count = scb_block_count(arrays->count, j->part_rows), started = 0;
    const uint32_t lane_count = j->lane_count;
    double asked = arrays->interrupt ? scb_os_seconds() : 0;
    for (uint64_t finished = 0; finished < part_count; finished++) {
        if (arrays->interrupt && scb_os_seconds() > asked + INTERRUPT_SECONDS) {
            if (arrays->interrupt(arrays->user, (float)finished / (float)part_count))
                return scb_fail(err, SCB_ERR_INTERRUPTED, "the call was interrupted");
            asked = scb_os_seconds();
        }
        for (; started < scb_smaller(finished + lane_count, part_count); started++)
            SCB_TRY(start_part(j, &j->parts[started % lane_count], started, err));
        SCB_TRY(j->query->finish(j->query->user, &j->parts[finished % lane_count], err));
    }
    return SCB_OK;
}

/* Chooses what is fastest, whatever memory that takes. */
static void plan_parts(job *j, size_t widest_row_bytes)
{
    const scb_cl_arrays *arrays = &j->rows->arrays;
    bool of_points = j->rows->kind == SCB_CL_POINTS;
    bool is_sequential = !j->query->start || arrays->device_seconds;
    j->lane_count = is_sequential ? 1 : 2;
    j->route.chunk_bytes = CHUNK_BYTES;
    j->route.thread_count =
        arrays->count < MIN_SHARED_ROWS ? 1 : scb_os_thread_count(arrays->thread_count);
    if (!(j->route.gpu->device.type & CL_DEVICE_TYPE_GPU)) {
        j->part_rows = of_points || is_sequential ? CPU_POINT_ROWS : CPU_RAY_ROWS;
        /* The kernels take far longer, and need the same cores. */
        if (!arrays->thread_count)
            j->route.thread_count = (uint32_t)scb_block_count(j->route.thread_count, 4);
    } else if (of_points || is_sequential) {
        j->part_rows = arrays->device_seconds ? GPU_TIMED_ROWS : GPU_LONG_ROWS;
    } else {
        uint64_t share = scb_block_count(arrays->count, MIN_PART_COUNT);
        j->lane_count = MAX_LANES;
        j->part_rows = scb_smaller(scb_larger(share, MIN_PART_ROWS), MAX_PART_ROWS);
        j->route.chunk_bytes = j->part_rows * widest_row_bytes;
    }
}

static void plan_job(job *j)
{
    const scb_cl_host_query *query = j->query;
    const scb_cl_scene *gpu = j->route.gpu;
    size_t widest =
        scb_larger(j->rows->row_bytes, scb_larger(query->result_bytes, query->field_bytes));
    plan_parts(j, widest);
    uint64_t row_bytes =
        j->rows->row_bytes + sizeof(uint32_t) + query->result_bytes + query->field_bytes;
    uint64_t fitting_rows = scb_smaller(gpu->device.max_buffer_bytes / widest,
                                        scb_cl_free_bytes(gpu) / 2 / row_bytes / j->lane_count);
    j->part_rows = scb_larger(scb_smaller(j->part_rows, fitting_rows), 1);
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
    job j = {.query = query, .rows = rows, .route.gpu = gpu};
    plan_job(&j);
    scb_status status = run_parts(&j, err);
    /* From the last, so that the next call gets each lane for the same work. */
    for (uint32_t i = j.lane_count; i-- > 0;) {
        scb_cl_lane *lane = j.parts[i].route.lane;
        if (lane && status != SCB_OK)
            clFinish(lane->queue);
        if (lane)
            scb_cl_return_lane(gpu, lane);
    }
    return status;
}
