/* The buffers behind the image and the work region (see directory.h). */
#include "base/sizes.h"
#include "container/image.h"
#include "opencl/loaded.h"

#include <inttypes.h>

enum { WORK_ALIGNMENT = 128, MIN_PAGE_SHIFT = 12, MAX_PAGE_SHIFT = 40 };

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

static bool is_paged(const scb_cl_scene *gpu)
{
    return (gpu->features & SCB_FEATURE_PAGES) != 0;
}

static uint64_t page_bytes(const scb_cl_scene *gpu)
{
    return is_paged(gpu) ? (uint64_t)1 << gpu->directory.page_shift : SCB_WORK_ADDRESS;
}

static uint64_t page_count(const scb_cl_scene *gpu, uint64_t size_bytes)
{
    return (size_bytes + page_bytes(gpu) - 1) / page_bytes(gpu);
}

uint64_t scb_cl_reserve(scb_cl_scene *gpu, uint64_t size_bytes)
{
    uint64_t offset = gpu->work_bytes;
    gpu->work_bytes += scb_round_up(size_bytes, WORK_ALIGNMENT);
    return offset;
}

uint64_t scb_cl_work_address(const scb_cl_scene *gpu, uint64_t offset)
{
    return gpu->image_buffer_count * page_bytes(gpu) + offset;
}

scb_status scb_cl_plan_regions(scb_cl_scene *gpu, scb_error *err)
{
    const scb_cl_device *device = &gpu->device;
    if (gpu->image_bytes > device->max_buffer_bytes || gpu->work_bytes > device->max_buffer_bytes)
        gpu->features |= SCB_FEATURE_PAGES;
    uint32_t shift = MAX_PAGE_SHIFT;
    while (shift > MIN_PAGE_SHIFT && (uint64_t)1 << shift > device->max_buffer_bytes)
        shift--;
    gpu->directory.page_shift = shift;

    uint64_t needed_bytes = gpu->image_bytes + gpu->work_bytes;
    uint64_t image_pages = page_count(gpu, gpu->image_bytes);
    uint64_t pages = image_pages + page_count(gpu, gpu->work_bytes);
    if (needed_bytes > device->memory_bytes || pages > SCB_MAX_PAGES ||
        (uint64_t)1 << shift > device->max_buffer_bytes)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "the scene needs %" PRIu64 " bytes, but %s has %" PRIu64
                        " bytes of memory and takes a scene in at most %d buffers of %" PRIu64
                        " bytes",
                        needed_bytes, device->name, device->memory_bytes, SCB_MAX_PAGES,
                        scb_smaller((uint64_t)1 << shift, device->max_buffer_bytes));
    gpu->image_buffer_count = (uint32_t)image_pages;
    gpu->buffer_count = (uint32_t)pages;
    return SCB_OK;
}

static void CL_CALLBACK let_go_of_scene(cl_mem buffer, void *scene)
{
    (void)buffer;
    scb_close(scene);
}

/* Enqueued kernels may outlive scb_cl_unload, so the buffer itself keeps the scene open. */
static scb_status wrap(scb_cl_scene *gpu, uint64_t offset, uint64_t size_bytes, cl_mem *out,
                       scb_error *err)
{
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size_bytes,
                                 (const char *)scb_image_bytes(gpu->scene) + offset, out, err));
    scb_scene *reference = scb_retain(gpu->scene);
    cl_int code = clSetMemObjectDestructorCallback(*out, let_go_of_scene, reference);
    if (code != CL_SUCCESS)
        scb_close(reference);
    return scb_cl_check(code, "share the scene's memory with the device", err);
}

scb_status scb_cl_create_regions(scb_cl_scene *gpu, scb_error *err)
{
    for (uint32_t i = 0; i < gpu->buffer_count; i++) {
        bool is_image = i < gpu->image_buffer_count;
        uint64_t offset = (is_image ? i : i - gpu->image_buffer_count) * page_bytes(gpu);
        uint64_t size_bytes =
            scb_smaller((is_image ? gpu->image_bytes : gpu->work_bytes) - offset, page_bytes(gpu));
        SCB_TRY(is_image && gpu->in_place
                    ? wrap(gpu, offset, size_bytes, &gpu->buffers[i], err)
                    : scb_cl_create_buffer(gpu, is_image ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE,
                                           size_bytes, NULL, &gpu->buffers[i], err));
    }
    return scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY, sizeof gpu->directory, NULL,
                                &gpu->directory_buffer, err);
}

/* The part of a range of addresses that lies in its first buffer. */
typedef struct piece {
    cl_mem buffer;
    uint64_t offset;
    uint64_t size_bytes;
} piece;

static piece first_piece(const scb_cl_scene *gpu, uint64_t address, uint64_t size_bytes)
{
    uint64_t offset = address % page_bytes(gpu);
    return (piece){gpu->buffers[address / page_bytes(gpu)], offset,
                   scb_smaller(size_bytes, page_bytes(gpu) - offset)};
}

scb_status scb_cl_start_write(scb_cl_scene *gpu, uint64_t address, const void *bytes,
                              uint64_t size_bytes, cl_event *done, scb_error *err)
{
    for (uint64_t sent = 0; sent < size_bytes;) {
        piece next = first_piece(gpu, address + sent, size_bytes - sent);
        /* Earlier pieces block, so that one event stands for all on any kind of queue. */
        bool blocks = !done || sent + next.size_bytes < size_bytes;
        cl_int code =
            clEnqueueWriteBuffer(gpu->queue, next.buffer, blocks, next.offset, next.size_bytes,
                                 (const char *)bytes + sent, 0, NULL, blocks ? NULL : done);
        SCB_TRY(scb_cl_check(code, "write to the device", err));
        sent += next.size_bytes;
    }
    return SCB_OK;
}

scb_status scb_cl_write(scb_cl_scene *gpu, uint64_t address, const void *bytes, uint64_t size_bytes,
                        scb_error *err)
{
    return scb_cl_start_write(gpu, address, bytes, size_bytes, NULL, err);
}

scb_status scb_cl_read(scb_cl_scene *gpu, uint64_t address, void *bytes, uint64_t size_bytes,
                       scb_error *err)
{
    for (uint64_t received = 0; received < size_bytes;) {
        piece next = first_piece(gpu, address + received, size_bytes - received);
        SCB_TRY(scb_cl_read_buffer(gpu, next.buffer, next.offset, (char *)bytes + received,
                                   next.size_bytes, err));
        received += next.size_bytes;
    }
    return SCB_OK;
}

scb_status scb_cl_write_directory(scb_cl_scene *gpu, scb_error *err)
{
    return scb_cl_write_buffer(gpu, gpu->directory_buffer, 0, &gpu->directory,
                               sizeof gpu->directory, err);
}
