/* Closest-hit and any-hit on batches of rays. */
#include "opencl/loaded.h"

#include <sceneblob/query_records.h>

#include <inttypes.h>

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

scb_status scb_cl_check_batch(const scb_cl_batch_kernel *kernel, const scb_cl_batch *batch,
                              scb_error *err)
{
    uint64_t end = batch->count ? (uint64_t)batch->first + batch->count : 0;
    if (end > SCB_CL_MAX_BATCH_ROWS)
        return scb_fail(err, SCB_ERR_LIMIT, "a batch ends at row %" PRIu64 "; the limit is %u", end,
                        SCB_CL_MAX_BATCH_ROWS);
    SCB_TRY(kernel->takes_points
                ? scb_cl_check_rows(batch->rays, end, sizeof(scb_point), "points", err)
                : scb_cl_check_rows(batch->rays, end, sizeof(scb_ray), "rays", err));
    SCB_TRY(scb_cl_check_rows(batch->results, end, kernel->result_bytes, "results", err));
    return scb_cl_check_rows(batch->masks, batch->masks ? end : 0, sizeof(uint32_t), "masks", err);
}

scb_status scb_cl_enqueue_batch(scb_cl_scene *gpu, const scb_cl_batch_kernel *kernel,
                                const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(kernel, batch, err));
    uint32_t end = batch->first + batch->count;
    uint32_t mask = batch->flags & SCB_CL_USE_MASK ? batch->mask : SCB_MASK_ALL;
    enum { COMMON_COUNT = 5 };
    scb_cl_argument arguments[COMMON_COUNT + SCB_CL_MAX_EXTRAS] = {
        SCB_CL_BUFFER(batch->rays), SCB_CL_BUFFER(batch->results), SCB_CL_VALUE(end),
        SCB_CL_VALUE(mask), SCB_CL_BUFFER(batch->masks)};
    scb_cl_launch launch = {.file = kernel->file,
                            .kernel = kernel->name,
                            .arguments = arguments,
                            .argument_count = COMMON_COUNT,
                            .first_item = batch->first,
                            .item_count = batch->count,
                            .queue = batch->queue,
                            .wait_list = batch->wait_list,
                            .wait_count = batch->wait_count};
    for (int i = 0; i < SCB_CL_MAX_EXTRAS && kernel->extras[i].value; i++)
        arguments[launch.argument_count++] = kernel->extras[i];
    if (kernel->group_size) {
        launch.group_size = kernel->group_size;
        launch.item_count = kernel->item_count;
    }
    return scb_cl_enqueue(gpu, &launch, done, err);
}

/* The kernels for one query, by how they share out the rays. */
typedef struct ray_kernels {
    size_t result_bytes;
    const char *plain; /* One for each work-item. */
    const char *refill;
    const char *interleave;
} ray_kernels;

static scb_status enqueue_rays(scb_cl_scene *gpu, const ray_kernels *kernels,
                               const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    /* With fewer rays for each compute unit, warps would find no new ones to take. */
    enum { MIN_REFILL_ROWS = 2048 };
    scb_cl_batch_kernel kernel = {
        .file = "batches/rays.cl", .name = kernels->plain, .result_bytes = kernels->result_bytes};
    cl_mem counter = NULL;
    uint32_t unit_count = gpu->device.compute_units;
    if (gpu->compute_capability && batch->count / MIN_REFILL_ROWS >= unit_count) {
        /* Each batch has its own, since batches on several queues may run at once. */
        const uint32_t zero = 0;
        SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof zero,
                                     &zero, &counter, err));
        kernel.name = kernels->refill;
        kernel.extras[0] = (scb_cl_argument)SCB_CL_BUFFER(counter);
        kernel.group_size = SCB_REFILL_GROUP_SIZE(gpu->features);
        kernel.item_count = kernel.group_size * unit_count;
    } else if (gpu->device.type == CL_DEVICE_TYPE_CPU) {
        kernel.name = kernels->interleave;
        kernel.group_size = 1;
        kernel.item_count =
            ((size_t)batch->count + SCB_INTERLEAVED_ROWS - 1) / SCB_INTERLEAVED_ROWS;
    }
    scb_status status = scb_cl_enqueue_batch(gpu, &kernel, batch, done, err);
    scb_cl_release_buffer(counter);
    return status;
}

scb_status scb_cl_intersect(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_event *done,
                            scb_error *err)
{
    const ray_kernels kernels = {sizeof(scb_hit), "scb_batch_intersect", "scb_refill_intersect",
                                 "scb_interleave_intersect"};
    return enqueue_rays(gpu, &kernels, batch, done, err);
}

scb_status scb_cl_occluded(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_event *done,
                           scb_error *err)
{
    const ray_kernels kernels = {sizeof(uint8_t), "scb_batch_occluded", "scb_refill_occluded",
                                 "scb_interleave_occluded"};
    return enqueue_rays(gpu, &kernels, batch, done, err);
}

static scb_status enqueue_intersect(scb_cl_scene *gpu, const scb_cl_batch *batch, const void *user,
                                    cl_event *done, scb_error *err)
{
    (void)user;
    return scb_cl_intersect(gpu, batch, done, err);
}

static scb_status enqueue_occluded(scb_cl_scene *gpu, const scb_cl_batch *batch, const void *user,
                                   cl_event *done, scb_error *err)
{
    (void)user;
    return scb_cl_occluded(gpu, batch, done, err);
}

static void add_distance_to_hit(void *result, double distance, const void *user)
{
    (void)user;
    scb_hit *hit = result;
    hit->t = (float)(hit->t + distance);
}

scb_status scb_cl_intersect_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays, scb_hit *hits,
                                 scb_error *err)
{
    scb_cl_host_query query = {.result_bytes = sizeof *hits,
                               .enqueue = enqueue_intersect,
                               .add_distance = add_distance_to_hit};
    return scb_cl_query_host(gpu, &query, rays, hits, err);
}

scb_status scb_cl_occluded_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays, uint8_t *occluded,
                                scb_error *err)
{
    scb_cl_host_query query = {.result_bytes = sizeof *occluded, .enqueue = enqueue_occluded};
    return scb_cl_query_host(gpu, &query, rays, occluded, err);
}
