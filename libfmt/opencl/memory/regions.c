#include "opencl/memory/regions.h"

#include "base/parallel.h"
#include "base/sizes.h"
#include "scene/image.h"

#include <inttypes.h>

enum { WORK_ALIGNMENT = 128, MIN_PAGE_SHIFT = 12, MAX_PAGE_SHIFT = 40 };

typedef struct scb_cl_regions {
    uint32_t image_buffer_count;
    cl_mem buffers[SCB_MAX_PAGES]; /* The image's, then the work region's; the rest are NULL. */
    cl_mem directory_buffer;
    scb_cl_pinned upload_ring;
} regions;

static bool is_paged(const scb_cl_scene *gpu)
{
    return (gpu->features & SCB_FEATURE_PAGES) != 0;
}

static uint64_t page_bytes(const scb_cl_scene *gpu)
{
    return is_paged(gpu) ? (uint64_t)1 << gpu->directory.page_shift : SCB_WORK_ADDRESS;
}

uint64_t scb_cl_reserve(scb_cl_scene *gpu, uint64_t size_bytes)
{
    uint64_t offset = gpu->work_bytes;
    gpu->work_bytes += scb_round_up(size_bytes, WORK_ALIGNMENT);
    return offset;
}

uint64_t scb_cl_work_address(const scb_cl_scene *gpu, uint64_t offset)
{
    return gpu->regions->image_buffer_count * page_bytes(gpu) + offset;
}

static scb_status plan_pages(scb_cl_scene *gpu, scb_error *err)
{
    const scb_cl_device *device = &gpu->device;
    if (gpu->image_bytes > device->max_buffer_bytes || gpu->work_bytes > device->max_buffer_bytes)
        gpu->features |= SCB_FEATURE_PAGES;
    uint32_t shift = MAX_PAGE_SHIFT;
    while (shift > MIN_PAGE_SHIFT && (uint64_t)1 << shift > device->max_buffer_bytes)
        shift--;
    gpu->directory.page_shift = shift;

    uint64_t needed_bytes = gpu->image_bytes + gpu->work_bytes;
    uint64_t image_pages = scb_block_count(gpu->image_bytes, page_bytes(gpu));
    uint64_t pages = image_pages + scb_block_count(gpu->work_bytes, page_bytes(gpu));
    if (needed_bytes > device->memory_bytes || pages > SCB_MAX_PAGES ||
        (uint64_t)1 << shift > device->max_buffer_bytes)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "the scene needs %" PRIu64 " bytes, but %s has %" PRIu64
                        " bytes of memory and takes a scene in at most %d buffers of %" PRIu64
                        " bytes",
                        needed_bytes, device->name, device->memory_bytes, SCB_MAX_PAGES,
                        scb_smaller((uint64_t)1 << shift, device->max_buffer_bytes));
    gpu->regions->image_buffer_count = (uint32_t)image_pages;
    gpu->buffer_count = (uint32_t)pages;
    return SCB_OK;
}

static void CL_CALLBACK close_scene(cl_mem buffer, void *scene)
{
    (void)buffer;
    scb_close(scene);
}

/* Enqueued kernels may outlive scb_cl_unload, so the buffer itself keeps the scene open. */
static scb_status wrap(scb_cl_scene *gpu, uint64_t offset, uint64_t size_bytes, cl_mem *out,
                       scb_error *err)
{
    /* Intel's GPU driver cannot pin a read-only mapping. Only if the host promises not to write
     * does it fall back on a copy. */
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_USE_HOST_PTR;
    SCB_TRY(scb_cl_create_buffer(gpu, flags, size_bytes,
                                 (const char *)scb_image_bytes(gpu->scene) + offset, out, err));
    scb_scene *reference = scb_retain(gpu->scene);
    cl_int code = clSetMemObjectDestructorCallback(*out, close_scene, reference);
    if (code != CL_SUCCESS)
        scb_close(reference);
    return scb_cl_check(code, "share the scene's memory with the device", err);
}

static scb_status create_pages(scb_cl_scene *gpu, cl_mem_flags flags, uint64_t region_bytes,
                               cl_mem *pages, scb_error *err)
{
    for (uint64_t offset = 0; offset < region_bytes; offset += page_bytes(gpu))
        SCB_TRY(scb_cl_create_buffer(
            gpu, flags, scb_smaller(region_bytes - offset, page_bytes(gpu)), NULL, pages++, err));
    return SCB_OK;
}

/* False, with no buffer left, if the driver refuses the memory. */
static bool wrap_image(scb_cl_scene *gpu)
{
    regions *r = gpu->regions;
    scb_status status = SCB_OK;
    for (uint32_t i = 0; status == SCB_OK && i < r->image_buffer_count; i++) {
        uint64_t offset = i * page_bytes(gpu);
        status = wrap(gpu, offset, scb_smaller(gpu->image_bytes - offset, page_bytes(gpu)),
                      &r->buffers[i], NULL);
    }
    for (uint32_t i = 0; status != SCB_OK && i < r->image_buffer_count; i++) {
        scb_cl_release_buffer(r->buffers[i]);
        r->buffers[i] = NULL;
    }
    return status == SCB_OK;
}

scb_status scb_cl_create_regions(scb_cl_scene *gpu, scb_error *err)
{
    regions *r = gpu->regions = calloc(1, sizeof *r);
    if (!r)
        return scb_fail_memory(err);
    SCB_TRY(plan_pages(gpu, err));
    if (gpu->in_place) {
        SCB_TRY(scb_check(gpu->scene, err));
        gpu->in_place = wrap_image(gpu);
    }
    if (!gpu->in_place)
        SCB_TRY(create_pages(gpu, CL_MEM_READ_ONLY, gpu->image_bytes, r->buffers, err));
    SCB_TRY(create_pages(gpu, CL_MEM_READ_WRITE, gpu->work_bytes,
                         r->buffers + r->image_buffer_count, err));
    return scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY, sizeof gpu->directory, NULL,
                                &r->directory_buffer, err);
}

void scb_cl_release_regions(scb_cl_scene *gpu)
{
    for (uint32_t i = 0; i < gpu->buffer_count; i++)
        scb_cl_release_buffer(gpu->regions->buffers[i]);
    if (gpu->regions) {
        scb_cl_release_buffer(gpu->regions->directory_buffer);
        scb_cl_unpin(gpu, &gpu->regions->upload_ring, SCB_OK, NULL);
    }
    free(gpu->regions);
}

scb_cl_pinned *scb_cl_upload_ring(scb_cl_scene *gpu)
{
    return &gpu->regions->upload_ring;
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
    return (piece){gpu->regions->buffers[address / page_bytes(gpu)], offset,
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
    return scb_cl_write_buffer(gpu, gpu->regions->directory_buffer, 0, &gpu->directory,
                               sizeof gpu->directory, err);
}

uint32_t scb_cl_scene_argument_count(const scb_cl_scene *gpu)
{
    return 2 + (is_paged(gpu) ? SCB_MAX_PAGES : 2);
}

scb_status scb_cl_set_scene_arguments(const scb_cl_scene *gpu, cl_kernel kernel,
                                      uint32_t first_index, scb_error *err)
{
    const scb_directory *directory = &gpu->directory;
    scb_hot_fields hot = {directory->table_address[SCB_TABLE_BVH_NODES],
                          directory->leaf_cache_address,
                          directory->motion_nodes_address,
                          directory->motion_leaves_address,
                          (uint32_t)directory->table_rows[SCB_TABLE_BVH_NODES],
                          (uint32_t)directory->table_rows[SCB_TABLE_BVH_LEAVES],
                          atomic_load(&gpu->closed_mask),
                          0};
    cl_int code =
        clSetKernelArg(kernel, first_index, sizeof(cl_mem), &gpu->regions->directory_buffer);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(kernel, first_index + 1, sizeof hot, &hot);
    for (uint32_t i = 2; code == CL_SUCCESS && i < scb_cl_scene_argument_count(gpu); i++)
        code =
            clSetKernelArg(kernel, first_index + i, sizeof(cl_mem), &gpu->regions->buffers[i - 2]);
    return scb_cl_check(code, "set the scene's arguments", err);
}
