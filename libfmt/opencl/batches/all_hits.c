/* All hits along batches of rays. */
#include "base/array.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "opencl/batches/host_batch.h"

#include <inttypes.h>

/* On a GPU, as many work-items as it holds at once share the rows of a longer batch. */
static scb_status enqueue_traversals(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_mem hits,
                                     uint32_t capacity, cl_mem needed, cl_event *done,
                                     scb_error *err)
{
    enum { GROUP_SIZE = 64, ITEMS_PER_UNIT = 768 };
    cl_mem claimed = NULL;
    scb_cl_batch_kernel kernel = {.file = "batches/queries.cl",
                                  .name = "scb_batch_all_hits",
                                  .takes_counts = true,
                                  .extras = {SCB_CL_BUFFER(hits), SCB_CL_VALUE(capacity),
                                             SCB_CL_BUFFER(needed), SCB_CL_BUFFER(claimed)}};
    uint32_t item_count = ITEMS_PER_UNIT * gpu->device.compute_units;
    if (gpu->arch == SCB_CL_CPU) {
        scb_cl_interleave_rows(&kernel, batch);
    } else if (batch->count > item_count) {
        SCB_TRY(scb_cl_create_counter(gpu, &claimed, err));
        kernel.group_size = GROUP_SIZE;
        kernel.item_count = item_count;
    }
    scb_status status = scb_cl_enqueue_batch(gpu, &kernel, batch, done, err);
    scb_cl_release_buffer(claimed);
    return status;
}

scb_status scb_cl_all_hits(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_mem hits, cl_mem needed,
                           cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(batch, false, sizeof(scb_hit_range), err));
    SCB_TRY(scb_cl_check_rows(needed, 1, sizeof(uint64_t), "the needed room", err));
    size_t size_bytes = 0;
    if (hits)
        SCB_TRY(scb_cl_check(
            clGetMemObjectInfo(hits, CL_MEM_SIZE, sizeof size_bytes, &size_bytes, NULL),
            "get a buffer's size", err));
    uint32_t capacity = (uint32_t)scb_smaller(size_bytes / sizeof(scb_hit), SCB_CL_MAX_BATCH_ROWS);
    const uint64_t zero = 0;
    cl_event cleared;
    cl_int code = clEnqueueFillBuffer(batch->queue ? batch->queue : gpu->queue, needed, &zero,
                                      sizeof zero, 0, sizeof zero, batch->wait_count,
                                      batch->wait_count ? batch->wait_list : NULL, &cleared);
    SCB_TRY(scb_cl_check(code, "clear the count of hits", err));
    scb_cl_batch after_clearing = *batch;
    after_clearing.wait_list = &cleared;
    after_clearing.wait_count = 1;
    scb_status status = enqueue_traversals(gpu, &after_clearing, hits, capacity, needed, done, err);
    clReleaseEvent(cleared);
    return status;
}

/* Host rays go in slices, each sized from the one before to fill half of the hits' buffer. */
enum { CPU_SLICE_HITS = 1 << 20, GPU_SLICE_HITS = 1 << 26, GUESSED_HITS_PER_RAY = 16 };

typedef struct collector {
    scb_cl_scene *gpu;
    cl_mem device_hits;
    cl_mem needed;
    uint64_t capacity;
    uint64_t slice_rays;
    SCB_ARRAY(scb_hit) hits;
    uint64_t *next_offset;
    /* The current slice, as the device left it. */
    SCB_ARRAY(scb_hit_range) ranges;
    SCB_ARRAY(scb_hit) found;
    const double *advances;
} collector;

static scb_status make_room(collector *c, uint64_t capacity, scb_error *err)
{
    if (capacity > c->gpu->device.max_buffer_bytes / sizeof(scb_hit) ||
        capacity > SCB_CL_MAX_BATCH_ROWS)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "one ray has %" PRIu64 " hits, more than a buffer of %" PRIu64
                        " bytes holds",
                        capacity, c->gpu->device.max_buffer_bytes);
    scb_cl_release_buffer(c->device_hits);
    c->capacity = capacity;
    return scb_cl_create_buffer(c->gpu, CL_MEM_READ_WRITE, capacity * sizeof(scb_hit), NULL,
                                &c->device_hits, err);
}

static scb_status copy_in_order(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const collector c = *(const collector *)context;
    for (uint64_t i = first; i < end; i++)
        for (uint32_t k = 0; k < c.ranges.items[i].count; k++) {
            scb_hit hit = c.found.items[c.ranges.items[i].first + k];
            hit.t = c.advances ? (float)(hit.t + c.advances[i]) : hit.t;
            c.hits.items[c.next_offset[i] + k] = hit;
        }
    return SCB_OK;
}

static scb_status collect_slice(collector *c, const scb_cl_batch *slice, uint64_t hit_count,
                                scb_error *err)
{
    if (!SCB_RESERVE(&c->ranges, slice->count) || !SCB_RESERVE(&c->found, hit_count) ||
        !SCB_RESERVE(&c->hits, hit_count))
        return scb_fail_memory(err);
    SCB_TRY(scb_cl_read_buffer(c->gpu, slice->results, slice->first * sizeof(scb_hit_range),
                               c->ranges.items, slice->count * sizeof(scb_hit_range), err));
    SCB_TRY(scb_cl_read_buffer(c->gpu, c->device_hits, 0, c->found.items,
                               hit_count * sizeof(scb_hit), err));
    for (uint32_t i = 0; i < slice->count; i++)
        c->next_offset[i + 1] = c->next_offset[i] + c->ranges.items[i].count;
    SCB_TRY(scb_parallel_for(copy_in_order, c, slice->count, 4096,
                             hit_count > CPU_SLICE_HITS ? 0 : 1, err));
    c->next_offset += slice->count;
    c->hits.count = *c->next_offset;
    return SCB_OK;
}

static scb_status trace_part(const scb_cl_host_query *query, const scb_cl_part *part,
                             scb_error *err)
{
    collector *c = query->user;
    for (scb_cl_batch slice = part->batch; slice.first < part->batch.count;) {
        slice.count = (uint32_t)scb_smaller(c->slice_rays, part->batch.count - slice.first);
        cl_event done;
        uint64_t needed;
        SCB_TRY(scb_cl_all_hits(c->gpu, &slice, c->device_hits, c->needed, &done, err));
        SCB_TRY(scb_cl_finish_events(&done, 1, SCB_OK, part->input->device_seconds, err));
        SCB_TRY(scb_cl_read_buffer(c->gpu, c->needed, 0, &needed, sizeof needed, err));
        c->slice_rays = scb_smaller(c->capacity / 2 * slice.count / (needed + 1) + 1, c->capacity);
        if (needed <= c->capacity) {
            c->advances = part->advances ? part->advances + slice.first : NULL;
            SCB_TRY(collect_slice(c, &slice, needed, err));
            slice.first += slice.count;
        } else if (slice.count == 1) {
            SCB_TRY(make_room(c, needed, err));
        }
    }
    return SCB_OK;
}

static scb_status collect(collector *c, const scb_cl_host_rays *rays, scb_error *err)
{
    const scb_cl_scene *gpu = c->gpu;
    uint64_t free_bytes = gpu->device.memory_bytes - gpu->image_bytes - gpu->work_bytes;
    uint64_t capacity = gpu->device.type & CL_DEVICE_TYPE_GPU ? GPU_SLICE_HITS : CPU_SLICE_HITS;
    capacity = scb_smaller(capacity, CPU_SLICE_HITS + GUESSED_HITS_PER_RAY * rays->count);
    capacity =
        scb_smaller(capacity, scb_smaller(gpu->device.max_buffer_bytes, free_bytes / 4 + 4096) /
                                  sizeof(scb_hit));
    c->slice_rays = capacity / GUESSED_HITS_PER_RAY;
    SCB_TRY(make_room(c, capacity, err));
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE, sizeof(uint64_t), NULL, &c->needed, err));
    scb_cl_host_query query = {false, sizeof(scb_hit_range), c->next_offset, trace_part, c};
    return scb_cl_query_host(c->gpu, &query, rays, err);
}

scb_status scb_cl_all_hits_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays,
                                scb_cl_hit_lists *out, scb_error *err)
{
    *out = (scb_cl_hit_lists){0};
    SCB_TRY(scb_cl_check_host_rays(rays, err));
    out->offsets = scb_allocate(scb_smaller(rays->count, UINT64_MAX - 1) + 1, sizeof *out->offsets);
    if (!out->offsets)
        return scb_fail_memory(err);
    out->offsets[0] = 0;
    collector c = {.gpu = gpu, .next_offset = out->offsets};
    scb_status status = collect(&c, rays, err);
    scb_cl_release_buffer(c.device_hits);
    scb_cl_release_buffer(c.needed);
    free(c.ranges.items);
    free(c.found.items);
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
