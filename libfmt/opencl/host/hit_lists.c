/* All hits along rays in host memory.
 *
 * The device leaves the rays' hits in no particular order. The host sums their counts, and a second
 * kernel puts them in the order of the rays, so that they then cross the bus as one plain array. */
#include "base/sizes.h"
#include "opencl/batches/batch.h"
#include "opencl/host/columns.h"
#include "opencl/host/parts.h"
#include "opencl/programs/programs.h"

#include <inttypes.h>
#include <string.h>

/* A part goes in slices, each with room for twice the hits that the one before suggests. The first
 * is short, since a slice whose hits do not fit has to be traced again. */
enum { CPU_SLICE_HITS = 1 << 20, GPU_SLICE_HITS = 1 << 26, FIRST_SLICE_RAYS = 1 << 14 };
enum { GUESSED_HITS_PER_RAY = 16, SPARE_HITS = 1024 };

typedef struct collector {
    uint64_t max_capacity;
    uint64_t slice_rays;
    double hits_per_ray;
    SCB_ARRAY(scb_hit) hits;
    /* The current slice. */
    uint32_t first_ray; /* In its part. */
    uint32_t ray_count;
    uint64_t *offsets;
    const double *advances; /* Or NULL. */
} collector;

static void take_counts(void *user, void *staged, uint64_t first, size_t count)
{
    uint64_t *counts = ((const collector *)user)->offsets + first + 1;
    for (size_t i = 0; i < count; i++)
        counts[i] = ((const scb_hit_range *)staged)[i].count;
}

static void give_starts(void *user, void *staged, uint64_t first, size_t count)
{
    const uint64_t *offsets = ((const collector *)user)->offsets;
    for (size_t i = 0; i < count; i++)
        ((uint32_t *)staged)[i] = (uint32_t)(offsets[first + i] - offsets[0]);
}

static void take_hits(void *user, void *staged, uint64_t first, size_t count)
{
    const collector *c = user;
    scb_hit *hits = staged;
    first += c->offsets[0];
    if (c->advances) {
        uint32_t ray = 0;
        for (uint32_t step = 1U << 31; step > 0; step /= 2)
            ray += step < c->ray_count - ray && c->offsets[ray + step] <= first ? step : 0;
        for (size_t i = 0; i < count; i++) {
            while (c->offsets[ray + 1] <= first + i)
                ray++;
            hits[i].t = (float)(hits[i].t + c->advances[ray]);
        }
    }
    memcpy(c->hits.items + first, hits, count * sizeof *hits);
}

static scb_status order_hits(collector *c, const scb_cl_part *part, uint64_t hit_count,
                             scb_error *err)
{
    const cl_mem *buffers = part->route.lane->buffers;
    SCB_TRY(scb_cl_send(
        &part->route,
        &(scb_cl_transfer){SCB_CL_STARTS, sizeof(uint32_t), c->ray_count, give_starts, c, 0}, err));
    SCB_TRY(scb_cl_fit_buffer(part->route.gpu, part->route.lane, SCB_CL_FIELDS,
                              hit_count * sizeof(scb_hit), err));
    scb_cl_launch launch = {
        .file = SCB_CL_BATCH_FILE(&part->batch, "all_hits.cl"),
        .kernel = "scb_order_hits",
        .built_kernels = "scb_order_hits",
        .arguments = SCB_CL_ARGUMENTS(
            SCB_CL_BUFFER(buffers[SCB_CL_HITS]), SCB_CL_BUFFER(buffers[SCB_CL_RESULTS]),
            SCB_CL_BUFFER(buffers[SCB_CL_STARTS]), SCB_CL_BUFFER(buffers[SCB_CL_FIELDS]),
            SCB_CL_VALUE(c->first_ray), SCB_CL_VALUE(c->ray_count)),
        .item_count = c->ray_count,
        .queue = part->batch.queue};
    return scb_cl_enqueue(part->route.gpu, &launch, NULL, err);
}

static scb_status collect_slice(collector *c, const scb_cl_part *part, scb_error *err)
{
    scb_cl_column counts = {.data = (char *)(c->offsets + 1), .stride_bytes = sizeof *c->offsets};
    scb_cl_touch_columns(&counts, 1, 0, c->ray_count, part->route.thread_count);
    scb_cl_transfer ranges = {SCB_CL_RESULTS, sizeof(scb_hit_range), c->ray_count, take_counts, c,
                              c->first_ray};
    SCB_TRY(scb_cl_receive(&part->route, &ranges, err));
    uint64_t *offsets = c->offsets, sum = offsets[0];
    for (uint32_t i = 1; i <= c->ray_count; i++)
        offsets[i] = sum += offsets[i];
    uint64_t hit_count = sum - offsets[0];
    if (!SCB_RESERVE(&c->hits, hit_count))
        return scb_fail_memory(err);
    if (hit_count > 0)
        SCB_TRY(order_hits(c, part, hit_count, err));
    scb_cl_transfer hits = {SCB_CL_FIELDS, sizeof(scb_hit), hit_count, take_hits, c, 0};
    SCB_TRY(scb_cl_start_receiving(&part->route, &hits, err));
    scb_cl_column room = {.data = (char *)c->hits.items, .stride_bytes = sizeof(scb_hit)};
    scb_cl_touch_columns(&room, 1, offsets[0], sum, part->route.thread_count);
    SCB_TRY(scb_cl_finish_receiving(&part->route, &hits, err));
    c->hits.count = sum;
    c->offsets += c->ray_count;
    return SCB_OK;
}

static void take_needed(void *user, void *staged, uint64_t first, size_t count)
{
    (void)first;
    memcpy(user, staged, count * sizeof(uint64_t));
}

/* Gives the rows of hits that the slice takes. */
static scb_status trace_slice(const collector *c, const scb_cl_part *part, uint64_t *needed,
                              scb_error *err)
{
    scb_cl_scene *gpu = part->route.gpu;
    scb_cl_lane *lane = part->route.lane;
    uint64_t capacity =
        scb_smaller((uint64_t)(2 * c->hits_per_ray * c->ray_count) + SPARE_HITS, c->max_capacity);
    SCB_TRY(scb_cl_fit_buffer(gpu, lane, SCB_CL_HITS, capacity * sizeof(scb_hit), err));
    SCB_TRY(scb_cl_fit_buffer(gpu, lane, SCB_CL_HIT_COUNT, sizeof *needed, err));
    scb_cl_batch slice = part->batch;
    slice.first = c->first_ray;
    slice.count = c->ray_count;
    scb_cl_stopwatch watch = {.queue = slice.queue, .seconds = part->rows->arrays.device_seconds};
    scb_cl_start_stopwatch(gpu, &watch);
    scb_status status = scb_cl_all_hits(gpu, &slice, lane->buffers[SCB_CL_HITS],
                                        lane->buffers[SCB_CL_HIT_COUNT], NULL, err);
    SCB_TRY(scb_cl_stop_stopwatch(gpu, &watch, status, err));
    return scb_cl_receive(
        &part->route,
        &(scb_cl_transfer){SCB_CL_HIT_COUNT, sizeof *needed, 1, take_needed, needed, 0}, err);
}

static scb_status make_room_for_one_ray(collector *c, const scb_cl_scene *gpu, uint64_t needed,
                                        scb_error *err)
{
    if (needed > gpu->device.max_buffer_bytes / sizeof(scb_hit) || needed > SCB_CL_MAX_BATCH_ROWS)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "one ray has %" PRIu64 " hits, more than a buffer of %" PRIu64
                        " bytes holds",
                        needed, gpu->device.max_buffer_bytes);
    c->max_capacity = scb_larger(c->max_capacity, needed);
    return SCB_OK;
}

static scb_status collect_part(void *user, const scb_cl_part *part, scb_error *err)
{
    collector *c = user;
    for (c->first_ray = 0; c->first_ray < part->batch.count;) {
        c->ray_count = (uint32_t)scb_smaller(c->slice_rays, part->batch.count - c->first_ray);
        uint64_t needed = 0;
        SCB_TRY(trace_slice(c, part, &needed, err));
        c->hits_per_ray = (double)needed / c->ray_count;
        c->slice_rays = c->max_capacity / 2 * c->ray_count / (needed + c->ray_count / 4 + 1) + 1;
        if (needed <= part->route.lane->buffer_bytes[SCB_CL_HITS] / sizeof(scb_hit) &&
            needed <= SCB_CL_MAX_BATCH_ROWS) {
            c->advances = part->advances ? part->advances + c->first_ray : NULL;
            SCB_TRY(collect_slice(c, part, err));
            c->first_ray += c->ray_count;
        } else if (c->ray_count == 1) {
            SCB_TRY(make_room_for_one_ray(c, part->route.gpu, needed, err));
        }
    }
    return SCB_OK;
}

scb_status scb_cl_all_hits_arrays(scb_cl_scene *gpu, const scb_cl_arrays *rays,
                                  scb_cl_hit_lists *out, scb_error *err)
{
    *out = (scb_cl_hit_lists){0};
    scb_cl_rows rows;
    SCB_TRY(scb_cl_read_arrays(gpu, SCB_CL_RAYS, rays, &rows, err));
    out->offsets = scb_allocate(scb_smaller(rays->count, UINT64_MAX - 1) + 1, sizeof *out->offsets);
    if (!out->offsets)
        return scb_fail_memory(err);
    out->offsets[0] = 0;
    uint64_t room_bytes =
        scb_smaller(gpu->device.max_buffer_bytes, scb_cl_free_bytes(gpu) / 8 + 4096);
    collector c = {.max_capacity = scb_smaller(
                       gpu->device.type & CL_DEVICE_TYPE_GPU ? GPU_SLICE_HITS : CPU_SLICE_HITS,
                       room_bytes / sizeof(scb_hit)),
                   .slice_rays = FIRST_SLICE_RAYS,
                   .hits_per_ray = GUESSED_HITS_PER_RAY,
                   .offsets = out->offsets};
    scb_cl_host_query query = {sizeof(scb_hit_range), sizeof(uint32_t), NULL, collect_part, &c};
    scb_status status = scb_cl_query_host(gpu, &query, &rows, err);
    out->hits = c.hits.items;
    if (status != SCB_OK)
        scb_cl_free_hit_lists(out);
    return status;
}

void scb_cl_free_hit_lists(scb_cl_hit_lists *lists)
{
    free(lists->hits);
    free(lists->offsets);
    *lists = (scb_cl_hit_lists){0};
}
