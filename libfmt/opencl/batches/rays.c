/* Closest hit and any hit on batches of rays, which are given or come from a camera. */
#include "opencl/batches/batch.h"

#include <inttypes.h>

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

typedef struct ray_query {
    const ray_kernels *kernels;
    const scb_cl_view *view; /* NULL if the rays are given. */
    scb_cl_count count;
} ray_query;

/* Work-items that keep any compute unit busy. */
enum { ITEMS_PER_UNIT = 2048 };

static bool takes_persistent_warps(const scb_cl_scene *gpu, const ray_query *query,
                                   const scb_cl_batch *batch)
{
    /* PoCL takes minutes to compile the barriers of the portable warps. */
    if (gpu->arch == SCB_CL_CPU || scb_cl_compiles_on_launch(gpu))
        return false;
    /* In a short batch, warps would find no new rays to take. A counted one may have any length,
     * and keeps to one kernel so that only one is built. */
    return query->count.buffer || batch->count / ITEMS_PER_UNIT >= gpu->device.compute_units;
}

static void size_persistent_warps(const scb_cl_scene *gpu, scb_cl_batch_kernel *kernel)
{
    size_t unit_count = gpu->device.compute_units;
    if (gpu->arch == SCB_CL_NVIDIA) {
        kernel->group_size = SCB_NVIDIA_GROUP_SIZE(gpu->features);
        kernel->item_count = kernel->group_size * unit_count;
        return;
    }
    /* The groups for which a unit has no room start last, find no rays and end. */
    kernel->options = gpu->sub_group_options;
    kernel->group_size = kernel->options ? SCB_SUB_GROUP_GROUP_SIZE : SCB_PORTABLE_GROUP_SIZE;
    kernel->item_count = ITEMS_PER_UNIT * unit_count;
}

static scb_status enqueue_launch(scb_cl_scene *gpu, const void *context, const scb_cl_batch *batch,
                                 cl_event *done, scb_error *err)
{
    const ray_query *query = context;
    const scb_cl_view *view = query->view;
    scb_cl_batch_kernel kernel = {.file = SCB_CL_BATCH_FILE(batch, "rays.cl"),
                                  .name = query->kernels->plain,
                                  .takes_counts = true,
                                  .count = query->count};
    scb_cl_argument *extra = kernel.extras;
    scb_picture picture;
    if (view) {
        picture = (scb_picture){view->camera, view->lens, view->width, view->height};
        kernel.file = "batches/camera.cl";
        *extra++ = (scb_cl_argument)SCB_CL_VALUE(picture);
        *extra++ = (scb_cl_argument)SCB_CL_BUFFER(view->samples);
    }
    cl_mem counter = NULL;
    if (takes_persistent_warps(gpu, query, batch)) {
        SCB_TRY(scb_cl_create_counter(gpu, &counter, err));
        kernel.name = query->kernels->persistent;
        *extra = (scb_cl_argument)SCB_CL_BUFFER(counter);
        size_persistent_warps(gpu, &kernel);
    } else if (gpu->arch == SCB_CL_CPU) {
        kernel.name = query->kernels->interleaved;
        scb_cl_interleave_rows(gpu, &kernel, batch);
    }
    scb_status status = scb_cl_enqueue_batch(gpu, &kernel, batch, done, err);
    scb_cl_release_buffer(counter);
    return status;
}

static scb_status enqueue_rays(scb_cl_scene *gpu, const ray_kernels *kernels,
                               const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(batch, false, kernels->result_bytes, err));
    return scb_cl_enqueue_paced(gpu, kernels->plain, enqueue_launch,
                                &(ray_query){.kernels = kernels}, batch, NULL, done, err);
}

static scb_status enqueue_counted(scb_cl_scene *gpu, const ray_kernels *kernels,
                                  const scb_cl_batch *batch, cl_mem counts, uint32_t count_index,
                                  cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(batch, false, kernels->result_bytes, err));
    SCB_TRY(scb_cl_check_rows(counts, count_index + 1ULL, sizeof(uint32_t), "counts", err));
    ray_query query = {.kernels = kernels, .count = {counts, count_index, batch->first}};
    return scb_cl_enqueue_paced(gpu, kernels->plain, enqueue_launch, &query, batch, &query.count,
                                done, err);
}

static scb_status check_camera_batch(const scb_cl_view *view, const scb_cl_batch *batch,
                                     scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_GIVEN(view, "scb_cl_view", err));
    SCB_TRY(SCB_CL_CHECK_RESERVED(batch, "scb_cl_batch", err));
    if (view->camera.kind != SCB_CAMERA_PERSPECTIVE && view->camera.kind != SCB_CAMERA_ORTHOGRAPHIC)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no camera kind %u", view->camera.kind);
    uint64_t pixel_count = (uint64_t)view->width * view->height;
    if (batch->first != 0 || batch->count != pixel_count)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "a camera batch of %u x %u pixels has first 0 and count %" PRIu64,
                        view->width, view->height, pixel_count);
    SCB_TRY(scb_cl_check_flags(batch->flags, SCB_CL_USE_MASK, batch->mask, err));
    SCB_TRY(scb_cl_check_rows(view->samples, view->samples ? pixel_count : 0, 4 * sizeof(float),
                              "samples", err));
    return scb_cl_check_batch_rows(batch, false, batch->rays != NULL, sizeof(scb_hit), err);
}

scb_status scb_cl_intersect_camera(scb_cl_scene *gpu, const scb_cl_view *view,
                                   const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    SCB_TRY(check_camera_batch(view, batch, err));
    return scb_cl_enqueue_paced(gpu, "camera", enqueue_launch,
                                &(ray_query){.kernels = &CLOSEST_HIT, .view = view}, batch, NULL,
                                done, err);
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

scb_status scb_cl_intersect_counted(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_mem counts,
                                    uint32_t count_index, cl_event *done, scb_error *err)
{
    return enqueue_counted(gpu, &CLOSEST_HIT, batch, counts, count_index, done, err);
}

scb_status scb_cl_occluded_counted(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_mem counts,
                                   uint32_t count_index, cl_event *done, scb_error *err)
{
    return enqueue_counted(gpu, &ANY_HIT, batch, counts, count_index, done, err);
}
