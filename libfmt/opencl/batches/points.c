/* Closest points, inside tests and signed distances on batches of points. */
#include "opencl/batches/batch.h"

/* Fewer points have too little to share for ordering them to pay. */
enum { MIN_ORDERED_POINTS = 1 << 14, POINTS_PER_CELL = 4, MAX_CELL_BITS = 22 };

static const char ORDER_KERNELS[] =
    "scb_start_order scb_count_points scb_place_cells scb_place_points";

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

typedef struct point_kernel {
    const char *name;
    const uint32_t *by_parity; /* NULL for a kernel that takes no rule. */
} point_kernel;

static scb_status enqueue_launch(scb_cl_scene *gpu, const void *query, const scb_cl_batch *points,
                                 cl_event *done, scb_error *err)
{
    const point_kernel *chosen = query;
    cl_mem scratch = NULL;
    scb_cl_batch_kernel kernel = {
        .file = SCB_CL_BATCH_FILE(points, "queries.cl"),
        .name = chosen->name,
        .extras = {SCB_CL_BUFFER(scratch), {sizeof *chosen->by_parity, chosen->by_parity}}};
    if (points->count < MIN_ORDERED_POINTS)
        return scb_cl_enqueue_batch(gpu, &kernel, points, done, err);

    scb_cl_chain chain = {.gpu = gpu,
                          .next = {.file = kernel.file,
                                   .built_kernels = ORDER_KERNELS,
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

static scb_status enqueue_points(scb_cl_scene *gpu, const scb_cl_batch *points, const char *name,
                                 const uint32_t *by_parity, cl_event *done, scb_error *err)
{
    return scb_cl_enqueue_paced(gpu, name, enqueue_launch, &(point_kernel){name, by_parity}, points,
                                NULL, done, err);
}

scb_status scb_cl_closest_point(scb_cl_scene *gpu, const scb_cl_batch *points, cl_event *done,
                                scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(points, true, sizeof(scb_closest), err));
    return enqueue_points(gpu, points, "scb_batch_closest", NULL, done, err);
}

static scb_status enqueue_with_rule(scb_cl_scene *gpu, const scb_cl_batch *points, const char *name,
                                    uint32_t rule, cl_event *done, scb_error *err)
{
    if (rule > SCB_INSIDE_ODD)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the rule must be an SCB_INSIDE_* value");
    SCB_TRY(scb_cl_prepare_inside_tests(gpu, err));
    uint32_t by_parity = rule == SCB_INSIDE_ODD;
    return enqueue_points(gpu, points, name, &by_parity, done, err);
}

scb_status scb_cl_inside(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t rule,
                         cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(points, true, sizeof(uint8_t), err));
    return enqueue_with_rule(gpu, points, "scb_batch_inside", rule, done, err);
}

scb_status scb_cl_signed_distance(scb_cl_scene *gpu, const scb_cl_batch *points, uint32_t rule,
                                  cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_batch(points, true, sizeof(float), err));
    return enqueue_with_rule(gpu, points, "scb_batch_signed_distance", rule, done, err);
}
