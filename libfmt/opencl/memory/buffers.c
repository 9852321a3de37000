#include "opencl/memory/buffers.h"

#include "base/os.h"
#include "base/parallel.h"
#include "container/layout.h"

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

typedef struct pinnable {
    char *bytes;
    size_t size_bytes;
} pinnable;

static void CL_CALLBACK free_pinnable(cl_mem buffer, void *user)
{
    (void)buffer;
    pinnable *block = user;
    scb_os_free_pinnable(block->bytes, block->size_bytes);
    free(block);
}

static scb_status touch_pages(void *bytes, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    for (uint64_t at = first; at < end; at += SCB_PAGE_BYTES)
        ((char *)bytes)[at] = 0;
    return SCB_OK;
}

/* Most of the time that a driver takes to provide pinned memory goes into clearing it, on one
 * thread. So it gets memory that all threads have already touched. */
static scb_status create_pinnable(const scb_cl_scene *gpu, size_t size_bytes, uint32_t thread_count,
                                  cl_mem *out, scb_error *err)
{
    pinnable *block = malloc(sizeof *block);
    if (block)
        *block = (pinnable){scb_os_allocate_pinnable(size_bytes), size_bytes};
    if (!block || !block->bytes) {
        free(block);
        return scb_fail_memory(err);
    }
    scb_parallel_for(touch_pages, block->bytes, size_bytes, SCB_OS_HUGE_PAGE_BYTES, thread_count,
                     NULL);
    scb_status status = scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                             size_bytes, block->bytes, out, err);
    if (status == SCB_OK)
        status = scb_cl_check(clSetMemObjectDestructorCallback(*out, free_pinnable, block),
                              "pin memory", err);
    if (status != SCB_OK) {
        scb_cl_release_buffer(*out);
        *out = NULL;
        free_pinnable(NULL, block);
    }
    return status;
}

scb_status scb_cl_pin(const scb_cl_scene *gpu, size_t size_bytes, uint32_t thread_count,
                      scb_cl_pinned *out, scb_error *err)
{
    size_bytes = scb_round_up(
        size_bytes, size_bytes > SCB_OS_HUGE_PAGE_BYTES ? SCB_OS_HUGE_PAGE_BYTES : SCB_PAGE_BYTES);
    *out = (scb_cl_pinned){.size_bytes = size_bytes};
    SCB_TRY(create_pinnable(gpu, size_bytes, thread_count, &out->buffer, err));
    cl_int code;
    out->bytes = clEnqueueMapBuffer(gpu->queue, out->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                    size_bytes, 0, NULL, NULL, &code);
    return scb_cl_check(code, "pin memory", err);
}

static cl_int unmap(const scb_cl_scene *gpu, const scb_cl_pinned *pinned)
{
    return clEnqueueUnmapMemObject(gpu->queue, pinned->buffer, pinned->bytes, 0, NULL, NULL);
}

scb_status scb_cl_unpin(const scb_cl_scene *gpu, scb_cl_pinned *pinned, scb_status status,
                        scb_error *err)
{
    cl_int code = CL_SUCCESS;
    if (pinned->bytes) {
        /* A wait that failed may have left a transfer that still uses the memory. */
        if (status != SCB_OK)
            clFinish(gpu->queue);
        code = unmap(gpu, pinned);
        /* Memory that stays mapped is never freed, and an idle queue may have room again. */
        if (code != CL_SUCCESS && clFinish(gpu->queue) == CL_SUCCESS)
            code = unmap(gpu, pinned);
    }
    scb_cl_release_buffer(pinned->buffer);
    *pinned = (scb_cl_pinned){0};
    return status != SCB_OK ? status : scb_cl_check(code, "unpin memory", err);
}
