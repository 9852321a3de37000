/* All hits along batches of rays. */
#include "base/sizes.h"
#include "opencl/batches/batch.h"

typedef struct hit_buffers {
    cl_mem hits;
    uint32_t capacity;
    cl_mem needed;
} hit_buffers;

/* On a GPU, as many work-items as it holds at once share the rows of a longer batch. */
static scb_status enqueue_traversals(scb_cl_scene *gpu, const void *query,
                                     const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    const hit_buffers *to = query;
    enum { GROUP_SIZE = 64, ITEMS_PER_UNIT = 768 };
    cl_mem claimed = NULL;
    scb_cl_batch_kernel kernel = {.file = SCB_CL_BATCH_FILE(batch, "all_hits.cl"),
                                  .name = "scb_batch_all_hits",
                                  .takes_counts = true,
                                  .extras = {SCB_CL_BUFFER(to->hits), SCB_CL_VALUE(to->capacity),
                                             SCB_CL_BUFFER(to->needed), SCB_CL_BUFFER(claimed)}};
    uint32_t item_count = ITEMS_PER_UNIT * gpu->device.compute_units;
    if (gpu->arch == SCB_CL_CPU) {
        scb_cl_interleave_rows(gpu, &kernel, batch);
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
    scb_status status = scb_cl_enqueue_paced(gpu, "all hits", enqueue_traversals,
                                             &(hit_buffers){hits, capacity, needed},
                                             &after_clearing, NULL, done, err);
    clReleaseEvent(cleared);
    return status;
}
