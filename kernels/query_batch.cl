/* All hits, closest points and inside tests for buffers of rays or points. */
#include "point_order.cl"
#include "sceneblob/closest.cl"
#include "sceneblob/inside.cl"

SCB_INLINE uint scb_row_mask(uint mask, global const uint *masks, uint row)
{
    return masks ? mask & masks[row] : mask;
}

/* This work-item's point, by `order` unless that is NULL; SCB_NONE past the end. */
SCB_INLINE uint scb_point_row(uint end, global const uint *order)
{
    uint row = (uint)get_global_id(0);
    return row >= end ? SCB_NONE : order ? order[row - get_global_offset(0)] : row;
}

kernel void scb_batch_closest(global const float4 *points, global scb_closest *results, uint end,
                              uint mask, global const uint *masks, global const uint *order,
                              SCB_SCENE_ARGS)
{
    uint row = scb_point_row(end, order);
    if (row == SCB_NONE)
        return;
    scb_closest closest;
    scb_closest_point(SCB_SCENE, points[row].xyz, points[row].w, scb_row_mask(mask, masks, row),
                      &closest);
    results[row] = closest;
}

/* `winding_bits` are those of the winding number that put a point inside. */
kernel void scb_batch_inside(global const float4 *points, global uchar *results, uint end,
                             uint mask, global const uint *masks, global const uint *order,
                             uint winding_bits, SCB_SCENE_ARGS)
{
    uint row = scb_point_row(end, order);
    if (row == SCB_NONE)
        return;
    int winding = scb_winding_number(SCB_SCENE, points[row].xyz, scb_row_mask(mask, masks, row));
    results[row] = ((uint)winding & winding_bits) != 0;
}

/* Orders the hits and drops repeats; returns how many are left. Shell's sort does little on hits
 * that come nearly in order, and is not quadratic on those that do not. */
SCB_INLINE uint scb_sort_hits(global scb_hit *hits, uint count)
{
    uint gap = 1;
    while (gap < count / 9)
        gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3)
        for (uint i = gap; i < count; i++) {
            scb_hit hit = hits[i];
            uint place = i;
            for (; place >= gap && scb_precedes(hit, hits[place - gap]); place -= gap)
                hits[place] = hits[place - gap];
            hits[place] = hit;
        }
    uint kept = 0;
    for (uint i = 0; i < count; i++)
        if (kept == 0 || scb_precedes(hits[kept - 1], hits[i]))
            hits[kept++] = hits[i];
    return kept;
}

/* The first of `count` rows, or SCB_NONE. `used` is a 64-bit count, in two words. */
SCB_INLINE uint scb_claim_hits(volatile global uint *used, uint count, uint capacity)
{
    if (count == 0)
        return 0;
    uint first = atomic_add(used, count);
    if (first + count < first)
        atomic_inc(used + 1);
    return count <= capacity && first <= capacity - count && !used[1] ? first : SCB_NONE;
}

/* Most rays are ordered in private memory and need one walk. For the others the first walk only
 * counts, and a second one writes straight to the room that they then claim. */
kernel void scb_batch_all_hits(global const scb_ray *rays, global scb_hit_range *ranges, uint end,
                               uint mask, global const uint *masks, global scb_hit *hits,
                               uint capacity, volatile global uint *used, SCB_SCENE_ARGS)
{
    uint row = (uint)get_global_id(0);
    if (row >= end)
        return;
    scb_scene scene = SCB_SCENE;
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_hit few[SCB_HITS_A_WALK], hit;
    scb_hit_range range = {SCB_NONE, 0};
#pragma unroll 1
    for (bool is_second_walk = false;; is_second_walk = true) {
        uint found = 0, distinct = 0;
        bool are_many = false;
        scb_start_walk(scene, &w, stack, rays[row], scb_row_mask(mask, masks, row));
        SCB_FOR_CANDIDATES(scene, &w, stack, SCB_GOAL_EACH, hit)
        {
            if (found < range.count)
                hits[range.first + found] = hit;
            else if (!are_many)
                are_many = scb_insert_hit(few, &distinct, SCB_HITS_A_WALK, hit);
            found += found != UINT_MAX;
        }
        if (is_second_walk) {
            range.count = scb_sort_hits(hits + range.first, range.count);
            break;
        }
        range.count = are_many ? found : distinct;
        range.first = scb_claim_hits(used, range.count, capacity);
        if (range.first == SCB_NONE)
            break;
        if (!are_many) {
            for (uint i = 0; i < distinct; i++)
                hits[range.first + i] = few[i];
            break;
        }
    }
    ranges[row] = range;
}
