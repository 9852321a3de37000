/* Closest points, inside tests and signed distances for buffers of points. */
#include "batches/batch.cl"
#include "batches/point_order.cl"
#include "queries/signed_distance.cl"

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

SCB_KERNEL_BODY bool scb_find_inside(scb_scene scene, float4 point, uint mask, uint by_parity)
{
    return scb_poll_lines(scene, point.xyz, mask, by_parity) != 0;
}

kernel void scb_batch_inside(global const float4 *points, global uchar *results, uint end,
                             uint mask, global const uint *masks, global const uint *order,
                             uint by_parity, SCB_SCENE_ARGS)
{
    uint row = scb_point_row(end, order);
    if (row != SCB_NONE)
        results[row] =
            scb_find_inside(SCB_SCENE, points[row], scb_row_mask(mask, masks, row), by_parity);
}

SCB_KERNEL_BODY float scb_find_signed_distance(scb_scene scene, float4 point, uint mask,
                                               uint by_parity)
{
    return scb_distance_with_sign(scene, point.xyz, point.w, mask,
                                  scb_find_inside(scene, point, mask, by_parity));
}

kernel void scb_batch_signed_distance(global const float4 *points, global float *results, uint end,
                                      uint mask, global const uint *masks, global const uint *order,
                                      uint by_parity, SCB_SCENE_ARGS)
{
    uint row = scb_point_row(end, order);
    if (row != SCB_NONE)
        results[row] = scb_find_signed_distance(SCB_SCENE, points[row],
                                                scb_row_mask(mask, masks, row), by_parity);
}
