/* Pinned memory, through which several threads move data at the bus's speed. The driver's own
 * copy from ordinary memory uses one. */
#include "opencl/loaded.h"

#include <stdatomic.h>
#include <string.h>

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

/* Writes `from` to the buffer or, without it, reads the buffer into `to`. */
static cl_int transfer(const scb_cl_scene *gpu, cl_mem buffer, size_t offset, size_t size_bytes,
                       const char *from, char *to)
{
    return from ? clEnqueueWriteBuffer(gpu->queue, buffer, CL_TRUE, offset, size_bytes, from, 0,
                                       NULL, NULL)
                : clEnqueueReadBuffer(gpu->queue, buffer, CL_TRUE, offset, size_bytes, to, 0, NULL,
                                      NULL);
}

scb_status scb_cl_transfer(const scb_cl_scene *gpu, const scb_cl_pinned *pinned, cl_mem buffer,
                           size_t size_bytes, const void *from, void *to, scb_error *err)
{
    const char *action = from ? "write to the device" : "read from the device";
    if (!pinned->bytes)
        return scb_cl_check(transfer(gpu, buffer, 0, size_bytes, from, to), action, err);
    atomic_int failure = CL_SUCCESS;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads((int)(pinned->size_bytes / SCB_CL_SLOT_BYTES))
    for (size_t offset = 0; offset < size_bytes; offset += SCB_CL_SLOT_BYTES) {
        char *slot = pinned->bytes + (size_t)omp_get_thread_num() * SCB_CL_SLOT_BYTES;
        size_t left = size_bytes - offset;
        size_t length = left < SCB_CL_SLOT_BYTES ? left : SCB_CL_SLOT_BYTES;
        if (from)
            memcpy(slot, (const char *)from + offset, length);
        cl_int code = transfer(gpu, buffer, offset, length, from ? slot : NULL, slot);
        if (code != CL_SUCCESS)
            failure = code;
        else if (!from)
            memcpy((char *)to + offset, slot, length);
    }
    return scb_cl_check(failure, action, err);
}
