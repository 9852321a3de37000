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

/* A row's point and the scene to ask about it. A far row's position is the anchor and its residual
 * the point, so that positions come back as offsets; or the other way round, for code that needs
 * to know roughly where the point is. */
typedef struct scb_point_query {
    scb_device_scene scene;
    float4 point;
} scb_point_query;

SCB_INLINE scb_point_query scb_load_point(scb_scene scene, global const float4 *points, uint row,
                                          bool gives_offsets)
{
    float4 point = points[SCB_POINT_STRIDE * row];
#ifdef SCB_FAR_ROWS
    float3 residual = points[SCB_POINT_STRIDE * row + 1].xyz;
    if (gives_offsets)
        return (scb_point_query){scb_anchor_scene(scene, point.xyz), (float4)(residual, point.w)};
    return (scb_point_query){scb_anchor_scene(scene, residual), point};
#else
    return (scb_point_query){*scene, point};
#endif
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
    if (row == SCB_NONE)
        return;
    scb_point_query query = scb_load_point(SCB_SCENE, points, row, true);
    scb_find_closest(&query.scene, query.point, scb_row_mask(mask, masks, row), &results[row]);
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
    if (row == SCB_NONE)
        return;
    scb_point_query query = scb_load_point(SCB_SCENE, points, row, false);
    results[row] =
        scb_find_inside(&query.scene, query.point, scb_row_mask(mask, masks, row), by_parity);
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
    if (row == SCB_NONE)
        return;
    scb_point_query query = scb_load_point(SCB_SCENE, points, row, false);
    results[row] = scb_find_signed_distance(&query.scene, query.point,
                                            scb_row_mask(mask, masks, row), by_parity);
}
