/* Closest points and inside tests for buffers of points. */
#include "batches/batch.cl"
#include "batches/point_order.cl"
#include "queries/closest.cl"
#include "queries/inside.cl"

/* This work-item's point, by `order` unless that is NULL; SCB_NONE past the end. */
SCB_INLINE uint scb_point_row(uint end, global const uint *order)
{
    uint row = (uint)get_global_id(0);
    return row >= end ? SCB_NONE : order ? order[row - get_global_offset(0)] : row;
}

SCB_KERNEL_BODY void scb_find_closest(scb_scene scene, float4 point, uint mask,
                                      global scb_closest *result)
{
    scb_closest closest;
    scb_closest_point(scene, point.xyz, point.w, mask, &closest);
    *result = closest;
}

kernel void scb_batch_closest(global const float4 *points, global scb_closest *results, uint end,
                              uint mask, global const uint *masks, global const uint *order,
                              SCB_SCENE_ARGS)
{
    uint row = scb_point_row(end, order);
    if (row != SCB_NONE)
        scb_find_closest(SCB_SCENE, points[row], scb_row_mask(mask, masks, row), &results[row]);
}

SCB_KERNEL_BODY int scb_find_winding(scb_scene scene, float4 point, uint mask)
{
    return scb_winding_number(scene, point.xyz, mask);
}

/* `winding_bits` are those of the winding number that put a point inside. */
kernel void scb_batch_inside(global const float4 *points, global uchar *results, uint end,
                             uint mask, global const uint *masks, global const uint *order,
                             uint winding_bits, SCB_SCENE_ARGS)
{
    uint row = scb_point_row(end, order);
    if (row == SCB_NONE)
        return;
    int winding = scb_find_winding(SCB_SCENE, points[row], scb_row_mask(mask, masks, row));
    results[row] = ((uint)winding & winding_bits) != 0;
}
