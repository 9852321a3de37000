#include "opencl/batches/batch.h"

#include "base/parallel.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <string.h>

scb_status scb_cl_check_flags(uint32_t flags, uint32_t allowed, uint32_t mask, scb_error *err)
{
    if (flags & ~allowed)
        return scb_fail(err, SCB_ERR_ARGUMENT, "this call does not take the flags 0x%x",
                        flags & ~allowed);
    if (!(flags & SCB_CL_USE_MASK) && mask != 0 && mask != SCB_MASK_ALL)
        return scb_fail(err, SCB_ERR_ARGUMENT, "mask needs the flag SCB_CL_USE_MASK");
    return SCB_OK;
}

scb_status scb_cl_check_batch(const scb_cl_batch *batch, bool of_points, size_t result_bytes,
                              scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_RESERVED(batch, "scb_cl_batch", err));
    SCB_TRY(scb_cl_check_flags(batch->flags, SCB_CL_USE_MASK | SCB_CL_FAR_ROWS, batch->mask, err));
    return scb_cl_check_batch_rows(batch, of_points, true, result_bytes, err);
}

scb_status scb_cl_check_batch_rows(const scb_cl_batch *batch, bool of_points, bool has_input,
                                   size_t result_bytes, scb_error *err)
{
    uint64_t end = batch->count ? (uint64_t)batch->first + batch->count : 0;
    if (end > SCB_CL_MAX_BATCH_ROWS)
        return scb_fail(err, SCB_ERR_LIMIT, "a batch ends at row %" PRIu64 "; the limit is %u", end,
                        SCB_CL_MAX_BATCH_ROWS);
    SCB_TRY(scb_cl_check_rows(batch->rays, has_input ? end : 0,
                              scb_cl_row_bytes(of_points, batch->flags),
                              of_points ? "points" : "rays", err));
    SCB_TRY(scb_cl_check_rows(batch->results, end, result_bytes, "results", err));
    return scb_cl_check_rows(batch->masks, batch->masks ? end : 0, sizeof(uint32_t), "masks", err);
}

scb_status scb_cl_enqueue_batch(scb_cl_scene *gpu, const scb_cl_batch_kernel *kernel,
                                const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    uint32_t end = batch->first + batch->count;
    uint32_t mask = batch->flags & SCB_CL_USE_MASK ? batch->mask : SCB_MASK_ALL;
    scb_cl_argument arguments[9 + sizeof kernel->extras / sizeof *kernel->extras] = {
        SCB_CL_BUFFER(batch->rays),
        SCB_CL_BUFFER(batch->results),
        SCB_CL_VALUE(end),
        SCB_CL_VALUE(mask),
        SCB_CL_BUFFER(batch->masks),
        SCB_CL_BUFFER(kernel->count.buffer),
        SCB_CL_VALUE(kernel->count.index),
        SCB_CL_VALUE(kernel->count.first_row)};
    memcpy(&arguments[kernel->takes_counts ? 8 : 5], kernel->extras, sizeof kernel->extras);
    scb_cl_launch launch = {.file = kernel->file,
                            .kernel = kernel->name,
                            .built_kernels = kernel->name,
                            .options = kernel->options,
                            .arguments = arguments,
                            .first_item = batch->first,
                            .item_count = kernel->group_size ? kernel->item_count : batch->count,
                            .group_size = kernel->group_size,
                            .queue = batch->queue,
                            .wait_list = batch->wait_list,
                            .wait_count = batch->wait_count,
                            .traverses = true};
    return scb_cl_enqueue(gpu, &launch, done, err);
}

/* A work-item's last rays have no others to take turns with, so it should have many. But the cores
 * finish together only if each has several work-items. */
void scb_cl_interleave_rows(const scb_cl_scene *gpu, scb_cl_batch_kernel *kernel,
                            const scb_cl_batch *batch)
{
    enum { ITEMS_PER_UNIT = 16, MAX_ROWS = 2048 };
    uint64_t wanted = scb_smaller((uint64_t)ITEMS_PER_UNIT * gpu->device.compute_units,
                                  scb_block_count(batch->count, SCB_INTERLEAVED_ROWS));
    kernel->group_size = 1;
    kernel->item_count = scb_larger(wanted, scb_block_count(batch->count, MAX_ROWS));
}

scb_status scb_cl_create_counter(const scb_cl_scene *gpu, cl_mem *out, scb_error *err)
{
    const uint32_t zero = 0;
    return scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof zero, &zero,
                                out, err);
}
