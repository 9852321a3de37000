/* Closest points and inside tests on batches of points. */
#include "opencl/batches/batch.h"

/* Fewer points have too little to share for ordering them to pay. */
enum { MIN_ORDERED_POINTS = 1 << 14, POINTS_PER_CELL = 4, MAX_CELL_BITS = 22 };

/* An inside test asks whether the winding number has any of some bits. With none, the query is
 * for the closest point. */
enum { CLOSEST_POINT = 0 };

/* Runs the kernels of point_order.cl, which leave the order in *scratch. */
static scb_status order_points(scb_cl_chain *chain, const scb_cl_batch *points, cl_mem *scratch,
                               scb_error *err)
{
    uint32_t cell_bits = 0;
    while (cell_bits < MAX_CELL_BITS && (uint32_t)POINTS_PER_CELL << cell_bits < points->count)
        cell_bits++;
    uint32_t cell_count = 1U << cell_bits;
    uint64_t words = 2 * (uint64_t)points->count + SCB_ORDER_HEAD_WORDS + cell_count;
    SCB_TRY(scb_cl_create_buffer(chain->gpu, CL_MEM_READ_WRITE, words * sizeof(uint32_t), NULL,
                                 scratch, err));
    const scb_cl_argument *arguments = SCB_CL_ARGUMENTS(
        SCB_CL_BUFFER(points->rays), SCB_CL_VALUE(points->first), SCB_CL_VALUE(points->count),
        SCB_CL_VALUE(cell_bits), SCB_CL_BUFFER(*scratch));
    SCB_TRY(scb_cl_extend_chain(chain, "scb_start_order", cell_count, arguments, err));
    SCB_TRY(scb_cl_extend_chain(chain, "scb_count_points", points->count, arguments, err));
    SCB_TRY(scb_cl_extend_chain(chain, "scb_place_cells", cell_count / SCB_ORDER_BLOCK_CELLS,
                                arguments, err));
    return scb_cl_extend_chain(chain, "scb_place_points", points->count, arguments, err);
}

static scb_status enqueue_points(scb_cl_scene *gpu, const scb_cl_batch *points,
                                 uint32_t winding_bits, cl_event *done, scb_error *err)
{
    bool is_closest = winding_bits == CLOSEST_POINT;
    SCB_TRY(scb_cl_check_batch(points, true, is_closest ? sizeof(scb_closest) : 1, err));
    cl_mem scratch = NULL;
    scb_cl_batch_kernel kernel = {.file = "batches/queries.cl",
                                  .name = is_closest ? "scb_batch_closest" : "scb_batch_inside",
                                  .extras = {SCB_CL_BUFFER(scratch)}};
    if (!is_closest)
        kernel.extras[1] = (scb_cl_argument)SCB_CL_VALUE(winding_bits);
    if (points->count < MIN_ORDERED_POINTS)
        return scb_cl_enqueue_batch(gpu, &kernel, points, done, err);

    scb_cl_chain chain = {.gpu = gpu,
                          .next = {.file = kernel.file,
                                   .queue = points->queue,
                                   .wait_list = points->wait_list,
                                   .wait_count = points->wait_count}};
    scb_status status = order_points(&chain, points, &scratch, err);
    scb_cl_batch ordered = *points;
    ordered.wait_list = chain.next.wait_list;
    ordered.wait_count = chain.next.wait_count;
    if (status == SCB_OK)
        status = scb_cl_enqueue_batch(gpu, &kernel, &ordered, done, err);
    while (chain.count > 0)
        clReleaseEvent(chain.events[--chain.count]);
    scb_cl_release_buffer(scratch);
    return status;
}

scb_status scb_cl_closest_point(scb_cl_scene *gpu, const scb_cl_batch *points, cl_event *done,
                                scb_error *err)
{
    return enqueue_points(gpu, points, CLOSEST_POINT, done, err);
}

static scb_status choose_rule(uint32_t rule, uint32_t *winding_bits, scb_error *err)
{
    *winding_bits = rule == SCB_INSIDE_ODD ? 1 : UINT32_MAX;
    if (rule > SCB_INSIDE_ODD)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the rule must be an SCB_INSIDE_* value");
    return SCB_OK;
}

scb_status scb_cl_inside(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t rule,
                         cl_event *done, scb_error *err)
{
    uint32_t winding_bits;
    SCB_TRY(choose_rule(rule, &winding_bits, err));
    return enqueue_points(gpu, points, winding_bits, done, err);
}
