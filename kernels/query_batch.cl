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

typedef struct scb_hit_batch {
    global const scb_ray *rays;
    global scb_hit_range *ranges;
    global const uint *masks;
    global scb_hit *hits;
    volatile global uint *used;
    volatile global uint *claimed; /* Counts the rows that were taken. NULL: one each. */
    uint end;
    uint mask;
    uint capacity;
} scb_hit_batch;

/* Most rays are ordered in private memory and need one walk. For the others the first walk only
 * counts, and a second one writes straight to the room that they then claim. */
typedef struct scb_collector {
    scb_hit_range room; /* Empty during the first walk. */
    uint found;
    uint distinct;
    bool are_many;
} scb_collector;

SCB_INLINE void scb_collect(const scb_hit_batch *batch, scb_collector *c, scb_hit *few, scb_hit hit)
{
    if (c->found < c->room.count)
        batch->hits[c->room.first + c->found] = hit;
    else if (!c->are_many)
        c->are_many = scb_insert_hit(few, &c->distinct, SCB_HITS_A_WALK, hit);
    c->found += c->found != UINT_MAX;
}

/* Ends a walk. Gives the room for a second one, which is empty if the ray is done. */
SCB_INLINE scb_hit_range scb_end_walk(const scb_hit_batch *batch, uint row, const scb_collector *c,
                                      const scb_hit *few)
{
    scb_hit_range range = c->room;
    if (range.count) {
        range.count = scb_sort_hits(batch->hits + range.first, range.count);
    } else {
        range.count = c->are_many ? c->found : c->distinct;
        range.first = scb_claim_hits(batch->used, range.count, batch->capacity);
        if (range.first != SCB_NONE && c->are_many)
            return range;
        for (uint i = 0; range.first != SCB_NONE && i < range.count; i++)
            batch->hits[range.first + i] = few[i];
    }
    batch->ranges[row] = range;
    return (scb_hit_range){0, 0};
}

/* The first rows are the work-items' own, and the rest go to whichever is free. */
SCB_INLINE uint scb_next_row(const scb_hit_batch *batch)
{
    if (!batch->claimed)
        return SCB_NONE;
    return (uint)(get_global_offset(0) + get_global_size(0)) + atomic_inc(batch->claimed);
}

/* Rays differ widely in their number of hits, so on a GPU a lane takes a new one rather than wait
 * for its neighbours. Lanes look up only after this many steps, so that several do so together. */
enum { SCB_STEPS_A_TURN = 24 };

SCB_KERNEL_BODY void scb_collect_rows(scb_scene scene, scb_hit_batch batch)
{
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_hit few[SCB_HITS_A_WALK];
    scb_collector c = {{0, 0}};
    scb_stop_walk(&w);
    for (uint row = (uint)get_global_id(0); row < batch.end;) {
        if (!scb_is_walking(&w))
            scb_start_walk(scene, &w, stack, batch.rays[row],
                           scb_row_mask(batch.mask, batch.masks, row));
        for (uint step = 0; (!batch.claimed || step < SCB_STEPS_A_TURN) && scb_is_walking(&w);
             step++) {
            scb_candidates found = {.count = 0};
            scb_step_walk(scene, &w, stack, SCB_GOAL_EACH, &found);
            for (scb_hit hit; scb_take_candidate(&found, &hit);)
                scb_collect(&batch, &c, few, hit);
        }
        if (!scb_is_walking(&w)) {
            c = (scb_collector){scb_end_walk(&batch, row, &c, few)};
            row = c.room.count ? row : scb_next_row(&batch);
        }
    }
}

kernel void scb_batch_all_hits(global const scb_ray *rays, global scb_hit_range *ranges, uint end,
                               uint mask, global const uint *masks, global scb_hit *hits,
                               uint capacity, volatile global uint *used,
                               volatile global uint *claimed, SCB_SCENE_ARGS)
{
    scb_collect_rows(
        SCB_SCENE, (scb_hit_batch){rays, ranges, masks, hits, used, claimed, end, mask, capacity});
}
