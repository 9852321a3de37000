/* Closest hit and any hit on batches of rays. */
#include "opencl/batches/batch.h"

/* The kernels for one query, by how they share out the rays. */
typedef struct ray_kernels {
    size_t result_bytes;
    const char *plain; /* One ray per work-item. */
    const char *persistent;
    const char *interleaved;
} ray_kernels;

static const ray_kernels CLOSEST_HIT = {sizeof(scb_hit), "scb_batch_intersect",
                                        "scb_persistent_intersect", "scb_interleave_intersect"};
static const ray_kernels ANY_HIT = {sizeof(uint8_t), "scb_batch_occluded",
                                    "scb_persistent_occluded", "scb_interleave_occluded"};

static scb_status enqueue_launch(scb_cl_scene *gpu, const void *query, const scb_cl_batch *batch,
                                 cl_event *done, scb_error *err)
{
    /* With fewer, persistent warps would find no new rays to take. */
    enum { MIN_RAYS_PER_UNIT = 2048 };
    const ray_kernels *kernels = query;
    scb_cl_batch_kernel kernel = {
        .file = SCB_CL_BATCH_FILE(batch, "rays.cl"), .name = kernels->plain, .takes_counts = true};
    cl_mem counter = NULL;
    uint32_t unit_count = gpu->device.compute_units;
    /* A counted batch may have any length, and keeps to one kernel so that only one is built. */
    bool is_long = batch->counts || batch->count / MIN_RAYS_PER_UNIT >= unit_count;
    if (gpu->arch == SCB_CL_NVIDIA && is_long) {
        SCB_TRY(scb_cl_create_counter(gpu, &counter, err));
        kernel.name = kernels->persistent;
        kernel.extras[0] = (scb_cl_argument)SCB_CL_BUFFER(counter);
        kernel.group_size = SCB_PERSISTENT_GROUP_SIZE(gpu->features);
        kernel.item_count = kernel.group_size * unit_count;
    } else if (gpu->arch == SCB_CL_CPU) {
        kernel.name = kernels->interleaved;
        scb_cl_interleave_rows(&kernel, batch);
    }
    scb_status status = scb_cl_enqueue_batch(gpu, &kernel, batch, done, err);
    scb_cl_release_buffer(counter);
    return status;
}

static scb_status enqueue_rays(scb_cl_scene *gpu, const ray_kernels *kernels,
                               const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(batch, false, kernels->result_bytes, err));
    return scb_cl_enqueue_paced(gpu, kernels->plain, enqueue_launch, kernels, batch, done, err);
}

scb_status scb_cl_intersect(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_event *done,
                            scb_error *err)
{
    return enqueue_rays(gpu, &CLOSEST_HIT, batch, done, err);
}

scb_status scb_cl_occluded(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_event *done,
                           scb_error *err)
{
    return enqueue_rays(gpu, &ANY_HIT, batch, done, err);
}
