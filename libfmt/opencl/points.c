/* Closest points and inside tests on batches of points. */
#include "opencl/loaded.h"

#include <sceneblob/queries.h>

#include <string.h>

/* Fewer points have too little to share for ordering them to pay. */
enum { MIN_ORDERED_POINTS = 1 << 14, POINTS_A_CELL = 4, MAX_CELL_BITS = 22 };

typedef struct point_query {
    uint32_t winding_bits; /* 0: the closest point. */
    double *order_seconds; /* Unless NULL, gains the time of the ordering, which then blocks. */
} point_query;

/* Runs the kernels of point_order.cl. Leaves the last event in *ordered, also after a failure. */
static scb_status order_points(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t cell_bits,
                               cl_mem scratch, double *seconds, cl_event *ordered, scb_error *err)
{
    const struct {
        const char *kernel;
        uint32_t item_count;
    } steps[] = {{"scb_start_order", 1U << cell_bits},
                 {"scb_count_points", points->count},
                 {"scb_place_cells", (1U << cell_bits) / SCB_ORDER_BLOCK_CELLS},
                 {"scb_place_points", points->count}};
    const scb_cl_argument arguments[] = {SCB_CL_BUFFER(points->rays), SCB_CL_VALUE(points->first),
                                         SCB_CL_VALUE(points->count), SCB_CL_VALUE(cell_bits),
                                         SCB_CL_BUFFER(scratch)};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        scb_cl_launch launch = {.file = "batches/queries.cl",
                                .kernel = steps[i].kernel,
                                .arguments = arguments,
                                .argument_count = sizeof arguments / sizeof *arguments,
                                .item_count = steps[i].item_count,
                                .queue = points->queue,
                                .wait_list = *ordered ? ordered : points->wait_list,
                                .wait_count = *ordered ? 1 : points->wait_count};
        cl_event done;
        SCB_TRY(scb_cl_enqueue(gpu, &launch, &done, err));
        if (*ordered)
            clReleaseEvent(*ordered);
        *ordered = seconds ? NULL : done;
        if (seconds)
            SCB_TRY(scb_cl_finish_event(done, seconds, err));
    }
    return SCB_OK;
}

static scb_status enqueue_points(scb_cl_scene *gpu, const scb_cl_batch *points, const void *user,
                                 cl_event *done, scb_error *err)
{
    const point_query *query = user;
    cl_mem scratch = NULL;
    cl_event ordered = NULL;
    scb_cl_batch_kernel kernel = {.file = "batches/queries.cl",
                                  .name = "scb_batch_closest",
                                  .takes_points = true,
                                  .result_bytes = sizeof(scb_closest),
                                  .extras = {SCB_CL_BUFFER(scratch)}};
    if (query->winding_bits) {
        kernel.name = "scb_batch_inside";
        kernel.result_bytes = sizeof(uint8_t);
        kernel.extras[1] = (scb_cl_argument)SCB_CL_VALUE(query->winding_bits);
    }
    if (points->count < MIN_ORDERED_POINTS)
        return scb_cl_enqueue_batch(gpu, &kernel, points, done, err);

    SCB_TRY(scb_cl_check_batch(&kernel, points, err));
    uint32_t cell_bits = 0;
    while (cell_bits < MAX_CELL_BITS && (uint32_t)POINTS_A_CELL << cell_bits < points->count)
        cell_bits++;
    uint64_t words = 2 * (uint64_t)points->count + SCB_ORDER_HEAD_WORDS + (1U << cell_bits);
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE, words * sizeof(uint32_t), NULL, &scratch,
                                 err));
    scb_status status =
        order_points(gpu, points, cell_bits, scratch, query->order_seconds, &ordered, err);
    scb_cl_batch after_ordering = *points;
    after_ordering.wait_list = &ordered;
    after_ordering.wait_count = ordered != NULL;
    if (status == SCB_OK)
        status = scb_cl_enqueue_batch(gpu, &kernel, &after_ordering, done, err);
    if (ordered)
        clReleaseEvent(ordered);
    scb_cl_release_buffer(scratch);
    return status;
}

static scb_status ask_host(scb_cl_scene *gpu, point_query *query, const scb_cl_host_rays *points,
                           void *results, size_t result_bytes, scb_error *err)
{
    scb_cl_host_query host = {.result_bytes = result_bytes,
                              .enqueue = enqueue_points,
                              .user = query,
                              .takes_points = true};
    return scb_cl_query_host(gpu, &host, points, results, err);
}

scb_status scb_cl_closest_point(scb_cl_scene *gpu, const scb_cl_batch *points, cl_event *done,
                                scb_error *err)
{
    return enqueue_points(gpu, points, &(point_query){0}, done, err);
}

scb_status scb_cl_closest_point_host(scb_cl_scene *gpu, const scb_cl_host_rays *points,
                                     scb_cl_closest *results, scb_error *err)
{
    point_query query = {.order_seconds = points->device_seconds};
    SCB_TRY(ask_host(gpu, &query, points, results, sizeof(scb_closest), err));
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

static scb_status choose_rule(uint32_t rule, point_query *query, scb_error *err)
{
    query->winding_bits = rule == SCB_INSIDE_ODD ? 1 : UINT32_MAX;
    return rule > SCB_INSIDE_ODD
               ? scb_fail(err, SCB_ERR_ARGUMENT, "the rule must be an SCB_INSIDE_* value")
               : SCB_OK;
}

scb_status scb_cl_inside(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t rule,
                         cl_event *done, scb_error *err)
{
    point_query query = {0};
    SCB_TRY(choose_rule(rule, &query, err));
    return enqueue_points(gpu, points, &query, done, err);
}

scb_status scb_cl_inside_host(scb_cl_scene *gpu, const scb_cl_host_rays *points, uint32_t rule,
                              uint8_t *inside, scb_error *err)
{
    point_query query = {.order_seconds = points->device_seconds};
    SCB_TRY(choose_rule(rule, &query, err));
    return ask_host(gpu, &query, points, inside, sizeof *inside, err);
}
