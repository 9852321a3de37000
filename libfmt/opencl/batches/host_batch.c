#include "opencl/batches/host_batch.h"

#include "base/affine.h"
#include "base/array.h"
#include "base/os.h"
#include "base/parallel.h"
#include "base/sizes.h"

/* A CPU does best on parts that stay in its cache; a GPU needs long ones to hide their tails. */
enum { CPU_PART_ROWS = 1 << 18, GPU_PART_ROWS = 1 << 24 };
enum { BLOCK_ROWS = 1 << 14, MIN_PARALLEL_ROWS = 1 << 19 };

static size_t row_bytes(const scb_cl_host_query *query)
{
    return query->of_points ? sizeof(scb_point) : sizeof(scb_ray);
}

static uint32_t choose_part_size(const scb_cl_scene *gpu, uint64_t count, uint64_t result_bytes)
{
    uint64_t free_bytes = gpu->device.memory_bytes - gpu->image_bytes - gpu->work_bytes;
    const uint64_t limits[] = {
        gpu->device.type & CL_DEVICE_TYPE_GPU ? GPU_PART_ROWS : CPU_PART_ROWS,
        gpu->device.max_buffer_bytes / sizeof(scb_ray), gpu->device.max_buffer_bytes / result_bytes,
        free_bytes / 2 / (sizeof(scb_ray) + sizeof(uint32_t) + result_bytes)};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        count = scb_smaller(count, limits[i]);
    return count ? (uint32_t)count : 1;
}

/* Pinning a slot takes about as long as the driver's own copy of a few slots. */
static scb_status pin_staging(scb_cl_part *part, scb_error *err)
{
    enum { ROWS_PER_SLOT = 1 << 18, MIN_SLOTS = 2, MAX_SLOTS = 8 };
    uint64_t count = scb_smaller(part->input->count / ROWS_PER_SLOT, scb_os_thread_count(0));
    if (part->gpu->in_place || count < MIN_SLOTS)
        return SCB_OK;
    return scb_cl_pin(part->gpu, scb_smaller(count, MAX_SLOTS) * SCB_CL_SLOT_BYTES, &part->staging,
                      err);
}

static scb_status allocate_part(const scb_cl_host_query *query, scb_cl_part *part, uint32_t size,
                                scb_error *err)
{
    const scb_cl_scene *gpu = part->gpu;
    const scb_cl_host_rays *input = part->input;
    if (input->type == SCB_FLOAT64 || (input->flags & SCB_CL_NO_INTERVAL) ||
        !scb_is_zero(gpu->origin)) {
        part->converted = scb_allocate(size, row_bytes(query));
        part->advances = scb_allocate(size, sizeof *part->advances);
        if (!part->converted || !part->advances)
            return scb_fail_memory(err);
    }
    SCB_TRY(pin_staging(part, err));
    scb_cl_batch *batch = &part->batch;
    *batch = (scb_cl_batch){.flags = input->flags & SCB_CL_USE_MASK, .mask = input->mask};
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY, size * row_bytes(query), NULL, &batch->rays,
                                 err));
    if (input->masks)
        SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY, size * sizeof(uint32_t), NULL,
                                     &batch->masks, err));
    return scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE, size * query->result_bytes, NULL,
                                &batch->results, err);
}

/* Each step blocks, since the queue may run its commands out of order. */
static scb_status run_part(const scb_cl_host_query *query, scb_cl_part *part, scb_error *err)
{
    const scb_cl_host_rays *input = part->input;
    uint32_t count = part->batch.count;
    const void *rows = part->converted;
    if (rows)
        SCB_TRY(scb_parallel_for(query->of_points ? scb_cl_convert_points : scb_cl_convert_rays,
                                 part, count, BLOCK_ROWS, count >= MIN_PARALLEL_ROWS ? 0 : 1, err));
    else
        rows = (const char *)input->rays + part->first * row_bytes(query);
    SCB_TRY(scb_cl_transfer(part->gpu, &part->staging, part->batch.rays, count * row_bytes(query),
                            rows, NULL, err));
    if (input->masks)
        SCB_TRY(scb_cl_transfer(part->gpu, &part->staging, part->batch.masks,
                                count * sizeof *input->masks, input->masks + part->first, NULL,
                                err));
    return query->run(query, part, err);
}

scb_status scb_cl_read_part(const scb_cl_host_query *query, const scb_cl_part *part, cl_event done,
                            scb_error *err)
{
    SCB_TRY(scb_cl_finish_events(&done, 1, SCB_OK, part->input->device_seconds, err));
    return scb_cl_transfer(part->gpu, &part->staging, part->batch.results,
                           part->batch.count * query->result_bytes, NULL,
                           (char *)query->results + part->first * query->result_bytes, err);
}

scb_status scb_cl_check_host_rays(const scb_cl_host_rays *rays, scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_GIVEN(rays, "scb_cl_host_rays", err));
    if (rays->type != SCB_FLOAT32 && rays->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "rays must be SCB_FLOAT32 or SCB_FLOAT64");
    return scb_cl_check_flags(rays->flags, SCB_CL_USE_MASK | SCB_CL_NO_INTERVAL, rays->mask, err);
}

scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_host_rays *rays, scb_error *err)
{
    SCB_TRY(scb_cl_check_host_rays(rays, err));
    if (rays->device_seconds)
        *rays->device_seconds = 0;
    if (rays->count == 0)
        return SCB_OK;
    if (!rays->rays || !query->results)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the rays or their results are NULL");

    scb_cl_part part = {.gpu = gpu, .input = rays};
    uint32_t size = choose_part_size(gpu, rays->count, query->result_bytes);
    scb_status status = allocate_part(query, &part, size, err);
    for (; status == SCB_OK && part.first < rays->count; part.first += size) {
        part.batch.count = (uint32_t)scb_smaller(rays->count - part.first, size);
        status = run_part(query, &part, err);
    }
    scb_cl_release_buffer(part.batch.rays);
    scb_cl_release_buffer(part.batch.masks);
    scb_cl_release_buffer(part.batch.results);
    free(part.converted);
    free(part.advances);
    return scb_cl_unpin(gpu, &part.staging, status, err);
}
