#include "opencl/memory/buffers.h"

#include "base/parallel.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

scb_status scb_cl_create_buffer(const scb_cl_scene *gpu, cl_mem_flags flags, uint64_t size_bytes,
                                const void *host_bytes, cl_mem *out, scb_error *err)
{
    cl_int code;
    *out = clCreateBuffer(gpu->context, flags, size_bytes, (void *)host_bytes, &code);
    return scb_cl_check(code, "create a device buffer", err);
}

scb_status scb_cl_read_buffer(const scb_cl_scene *gpu, cl_mem buffer, uint64_t offset, void *bytes,
                              uint64_t size_bytes, scb_error *err)
{
    if (size_bytes == 0)
        return SCB_OK;
    return scb_cl_check(
        clEnqueueReadBuffer(gpu->queue, buffer, CL_TRUE, offset, size_bytes, bytes, 0, NULL, NULL),
        "read from the device", err);
}

scb_status scb_cl_write_buffer(const scb_cl_scene *gpu, cl_mem buffer, uint64_t offset,
                               const void *bytes, uint64_t size_bytes, scb_error *err)
{
    return scb_cl_check(
        clEnqueueWriteBuffer(gpu->queue, buffer, CL_TRUE, offset, size_bytes, bytes, 0, NULL, NULL),
        "write to the device", err);
}

void scb_cl_release_buffer(cl_mem buffer)
{
    if (buffer)
        clReleaseMemObject(buffer);
}

scb_status scb_cl_check_rows(cl_mem buffer, uint64_t row_count, size_t row_bytes, const char *name,
                             scb_error *err)
{
    if (row_count == 0)
        return SCB_OK;
    if (!buffer)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the buffer of %s is NULL", name);
    size_t size_bytes = 0;
    cl_int code = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size_bytes, &size_bytes, NULL);
    SCB_TRY(scb_cl_check(code, "get a buffer's size", err));
    if (size_bytes / row_bytes >= row_count)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT,
                    "the buffer of %s holds %zu rows of %zu bytes, but the batch needs %" PRIu64,
                    name, size_bytes / row_bytes, row_bytes, row_count);
}

scb_status scb_cl_pin(const scb_cl_scene *gpu, size_t size_bytes, scb_cl_pinned *out,
                      scb_error *err)
{
    *out = (scb_cl_pinned){.size_bytes = size_bytes};
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL,
                                 &out->buffer, err));
    cl_int code;
    out->bytes =
        clEnqueueMapBuffer(gpu->queue, out->buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                           size_bytes, 0, NULL, NULL, &code);
    return scb_cl_check(code, "pin memory", err);
}

scb_status scb_cl_unpin(const scb_cl_scene *gpu, scb_cl_pinned *pinned, scb_status status,
                        scb_error *err)
{
    cl_int code = CL_SUCCESS;
    if (pinned->bytes) {
        /* A wait that failed may have left a transfer that still uses the memory. */
        if (status != SCB_OK)
            clFinish(gpu->queue);
        code = clEnqueueUnmapMemObject(gpu->queue, pinned->buffer, pinned->bytes, 0, NULL, NULL);
    }
    scb_cl_release_buffer(pinned->buffer);
    return status != SCB_OK ? status : scb_cl_check(code, "unpin memory", err);
}

typedef struct transfer {
    const scb_cl_scene *gpu;
    const scb_cl_pinned *pinned;
    cl_mem buffer;
    size_t size_bytes;
    const char *from;
    char *to;
    atomic_size_t next_offset;
} transfer;

static scb_status transfer_through_slot(void *context, uint64_t slot, uint64_t end, scb_error *err)
{
    (void)end;
    transfer *job = context;
    char *staged = job->pinned->bytes + slot * SCB_CL_SLOT_BYTES;
    size_t offset;
    while ((offset = atomic_fetch_add(&job->next_offset, SCB_CL_SLOT_BYTES)) < job->size_bytes) {
        size_t length = scb_smaller(job->size_bytes - offset, SCB_CL_SLOT_BYTES);
        if (job->from) {
            memcpy(staged, job->from + offset, length);
            SCB_TRY(scb_cl_write_buffer(job->gpu, job->buffer, offset, staged, length, err));
        } else {
            SCB_TRY(scb_cl_read_buffer(job->gpu, job->buffer, offset, staged, length, err));
            memcpy(job->to + offset, staged, length);
        }
    }
    return SCB_OK;
}

scb_status scb_cl_transfer(const scb_cl_scene *gpu, const scb_cl_pinned *pinned, cl_mem buffer,
                           size_t size_bytes, const void *from, void *to, scb_error *err)
{
    if (!pinned->bytes)
        return from ? scb_cl_write_buffer(gpu, buffer, 0, from, size_bytes, err)
                    : scb_cl_read_buffer(gpu, buffer, 0, to, size_bytes, err);
    transfer job = {gpu, pinned, buffer, size_bytes, from, to, 0};
    uint32_t slot_count = (uint32_t)(pinned->size_bytes / SCB_CL_SLOT_BYTES);
    return scb_parallel_for(transfer_through_slot, &job, slot_count, 1, slot_count, err);
}
