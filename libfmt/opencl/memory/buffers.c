#include "opencl/memory/buffers.h"

#include <inttypes.h>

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
    /* With CL_MEM_READ_ONLY, AMD's driver gives write-combined memory, which is slow to read. */
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL,
                                 &out->buffer, err));
    cl_int code;
    out->bytes = clEnqueueMapBuffer(gpu->queue, out->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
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
    *pinned = (scb_cl_pinned){0};
    return status != SCB_OK ? status : scb_cl_check(code, "unpin memory", err);
}
