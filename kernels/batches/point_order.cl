/* An order for a batch's points in which neighbours follow each other, by a counting sort into
 * cells. They then share the cache, and on a GPU mostly take the same branches. The order
 * does not change the results. */
#ifndef SCB_BATCHES_POINT_ORDER_CL
#define SCB_BATCHES_POINT_ORDER_CL

#include "records/batches.h"
#include "scene/access.cl"

/* The scratch buffer starts with the ordered rows. */
typedef struct scb_point_order {
    global uint *rows;
    global uint *cell_of_point;
    global float *box; /* Low corner, then size. */
    global uint *cursor;
    global uint *cells;
} scb_point_order;

#define SCB_ORDER_ARGS                                                                             \
    global const float4 *points, uint first, uint count, uint cell_bits, global uint *scratch,     \
        SCB_SCENE_ARGS

SCB_INLINE scb_point_order scb_order_in(global uint *scratch, ulong count)
{
    global uint *rest = scratch + 2 * count;
    return (scb_point_order){scratch, scratch + count, (global float *)rest, rest + 6,
                             rest + SCB_ORDER_HEAD_WORDS};
}

/* Clears the cells, and bounds a sample of the points. */
kernel void scb_start_order(SCB_ORDER_ARGS)
{
    enum { SAMPLE_COUNT = 64 };
    scb_point_order order = scb_order_in(scratch, count);
    uint cell = (uint)get_global_id(0);
    if (cell < 1U << cell_bits)
        order.cells[cell] = 0;
    if (cell != 0)
        return;
    float3 low = FLT_MAX, high = -FLT_MAX;
    for (uint i = 0; i < SAMPLE_COUNT; i++) {
        /* Steps of the golden ratio do not alias with the rows of a grid. */
        float3 point = points[SCB_POINT_STRIDE * (first + mul_hi(i * 0x9e3779b9U, count))].xyz;
        low = fmin(low, point);
        high = fmax(high, point);
    }
    vstore3(low, 0, order.box);
    vstore3(high - low, 1, order.box);
    *order.cursor = 0;
}

/* Each bit of a cell's number halves the longest side. */
kernel void scb_count_points(SCB_ORDER_ARGS)
{
    scb_point_order order = scb_order_in(scratch, count);
    uint i = (uint)get_global_id(0);
    if (i >= count)
        return;
    float3 point = points[SCB_POINT_STRIDE * (first + i)].xyz - vload3(0, order.box);
    float3 size = vload3(1, order.box);
    uint cell = 0;
    for (uint bit = 0; bit < cell_bits; bit++) {
        int longest = size.x >= max(size.y, size.z) ? 0 : size.z > size.y ? 2 : 1;
        int3 is_halved = (int3)(0, 1, 2) == longest;
        size = is_halved ? size / 2 : size;
        int3 is_beyond = is_halved & (point >= size);
        point = is_beyond ? point - size : point;
        cell = 2 * cell + ((is_beyond.x | is_beyond.y | is_beyond.z) & 1);
    }
    order.cell_of_point[i] = cell;
    atomic_inc(&order.cells[cell]);
}

/* Turns counts into first rows. Blocks of cells may come in any order, which spares a scan. */
kernel void scb_place_cells(SCB_ORDER_ARGS)
{
    scb_point_order order = scb_order_in(scratch, count);
    uint start = (uint)get_global_id(0) * SCB_ORDER_BLOCK_CELLS;
    if (start >= 1U << cell_bits)
        return;
    uint sum = 0;
    for (uint cell = start; cell < start + SCB_ORDER_BLOCK_CELLS; cell++)
        sum += order.cells[cell];
    uint next = atomic_add(order.cursor, sum);
    for (uint cell = start; cell < start + SCB_ORDER_BLOCK_CELLS; cell++) {
        uint held = order.cells[cell];
        order.cells[cell] = next;
        next += held;
    }
}

kernel void scb_place_points(SCB_ORDER_ARGS)
{
    scb_point_order order = scb_order_in(scratch, count);
    uint i = (uint)get_global_id(0);
    if (i < count)
        order.rows[atomic_inc(&order.cells[order.cell_of_point[i]])] = first + i;
}

#endif
