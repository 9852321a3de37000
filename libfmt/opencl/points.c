/* Closest points and inside tests on batches of points. */
#include "opencl/loaded.h"

#include <sceneblob/queries.h>

#include <string.h>

scb_status scb_cl_closest_point(scb_cl_scene *gpu, const scb_cl_batch *points, cl_event *done,
                                scb_error *err)
{
    const scb_cl_batch_kernel kernel = {.file = "query_batch.cl",
                                        .name = "scb_batch_closest",
                                        .takes_points = true,
                                        .result_bytes = sizeof(scb_closest)};
    return scb_cl_enqueue_batch(gpu, &kernel, points, done, err);
}

scb_status scb_cl_inside(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t rule,
                         cl_event *done, scb_error *err)
{
    if (rule > SCB_INSIDE_ODD)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the rule must be an SCB_INSIDE_* value");
    uint32_t winding_bits = rule == SCB_INSIDE_ODD ? 1 : UINT32_MAX;
    const scb_cl_batch_kernel kernel = {.file = "query_batch.cl",
                                        .name = "scb_batch_inside",
                                        .takes_points = true,
                                        .result_bytes = sizeof(uint8_t),
                                        .extras = {SCB_CL_VALUE(winding_bits)}};
    return scb_cl_enqueue_batch(gpu, &kernel, points, done, err);
}

static scb_status enqueue_closest(scb_cl_scene *gpu, const scb_cl_batch *batch, const void *user,
                                  cl_event *done, scb_error *err)
{
    (void)user;
    return scb_cl_closest_point(gpu, batch, done, err);
}

scb_status scb_cl_closest_point_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                     scb_cl_closest *results, scb_error *err)
{
    scb_cl_host_query query = {
        .result_bytes = sizeof(scb_closest), .enqueue = enqueue_closest, .takes_points = true};
    SCB_TRY(scb_cl_query_host(gpu, &query, points, results, err));
    /* The device's shorter records lie packed at the start, so they are widened from the end. */
    for (uint64_t i = points->count; i-- > 0;) {
        scb_closest found;
        memcpy(&found, (const char *)results + i * sizeof found, sizeof found);
        results[i] = (scb_cl_closest){.hit = found.hit};
        for (int axis = 0; axis < 3; axis++)
            results[i].position[axis] = found.position[axis] + gpu->origin[axis];
    }
    return SCB_OK;
}

static scb_status enqueue_inside(scb_cl_scene *gpu, const scb_cl_batch *batch, const void *rule,
                                 cl_event *done, scb_error *err)
{
    return scb_cl_inside(gpu, batch, *(const uint32_t *)rule, done, err);
}

scb_status scb_cl_inside_host(scb_cl_scene *gpu, const scb_cl_host_rays *points, uint32_t rule,
                              uint8_t *inside, scb_error *err)
{
    scb_cl_host_query query = {.result_bytes = sizeof *inside,
                               .enqueue = enqueue_inside,
                               .user = &rule,
                               .takes_points = true};
    return scb_cl_query_host(gpu, &query, points, inside, err);
}
