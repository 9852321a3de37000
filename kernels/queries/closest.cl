/* The closest point of the scene's surfaces: a depth-first search, nearest box first. */
#ifndef SCB_CLOSEST_CL
#define SCB_CLOSEST_CL

#include "primitives/distance.cl"
#include "sceneblob/query_records.h"
#include "traversal/traversal.cl"

/* Up to this depth of the stack, each child in reach gets an entry. Beyond it, a node leaves one
 * entry, and is measured again for each child; so the rest is bounded as a ray's stack is. */
#ifndef SCB_SEARCH_ROOM
#define SCB_SEARCH_ROOM 56
#endif
#define SCB_SEARCH_STACK_SIZE (SCB_SEARCH_ROOM + SCB_BVH_WIDTH + SCB_STACK_SIZE)

/* An entry is (node or leaf, bits of its squared distance). A negative distance holds instead the
 * slots that are left of a node. An entry for SCB_NONE ends a link: it holds the mask to return to,
 * and lies on the frame. */
typedef int2 scb_search_entry;
#define SCB_SEARCH_LEAF 0x80000000U
#define SCB_FRAME_ENTRIES 5

typedef struct scb_search {
    scb_frame frame;
    scb_hit hit; /* Its t is squared; all else that counts must be nearer. */
    float reach; /* The root of that. */
    uint mask;
    uint placement;
    uint depth;
} scb_search;

SCB_INLINE uint scb_search_child(const scb_node *node, uint slot)
{
    uint lower = (1U << slot) - 1;
    return node->head.y >> slot & 1
               ? node->head.w + scb_bit_count(node->head.y & lower)
               : (scb_first_leaf(node) | SCB_SEARCH_LEAF) + scb_bit_count(node->head.z & lower);
}

SCB_INLINE void scb_stack_child(scb_scene scene, scb_search *s, scb_search_entry *stack,
                                const scb_node *node, uint slot, const int8 *distances)
{
    uint child = scb_search_child(node, slot);
    uint leaf = child ^ SCB_SEARCH_LEAF;
    if (child < SCB_SEARCH_LEAF)
        scb_prefetch(scb_locate_node(scene, child));
    else if (!SCB_HAS(LEAF_CACHE) && leaf < scene->hot.leaf_count)
        scb_prefetch(scb_in_image(scene, scene->directory->table_address[SCB_TABLE_BVH_LEAVES],
                                  leaf * sizeof(scb_bvh_leaf)));
    stack[s->depth++] = (int2)(child, ((const int *)distances)[slot]);
}

/* Stacks the children that are in reach, the nearest on top. */
SCB_INLINE void scb_search_node(scb_scene scene, scb_search *s, scb_search_entry *stack,
                                scb_search_entry entry)
{
    scb_node node = scb_fetch_node(scene, (uint)entry.x);
    int8 distances = as_int8(scb_box_distances(&node, &s->frame)) & 0x7ffffff8;
    uint slots = scb_lane_bits(distances < as_int(s->hit.t)) &
                 (entry.y < 0 ? (uint)entry.y : scb_node_slots(&node) | scb_leaf_slots(&node));
    if (!slots)
        return;
    const int8 numbers = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    int8 keys = ((int8)slots & (int8)1 << numbers) != 0 ? distances | numbers : INT_MAX;
    int4 four = min(keys.lo, keys.hi);
    int nearest = min(min(four.x, four.y), min(four.z, four.w));
    /* Sorting the others would gain nothing: the first descent sets the reach for them all. */
    uint others = slots & ~(1U << (nearest & 7));
    if (others && s->depth > SCB_SEARCH_ROOM) {
        stack[s->depth++] = (int2)(entry.x, INT_MIN | others);
        others = 0;
    }
#ifdef SCB_CPU
    for (; others; others &= others - 1)
        scb_stack_child(scene, s, stack, &node, scb_highest_bit(others & -others), &distances);
#else
    /* Unrolled, so that the distances stay in registers. */
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++)
        if (others >> slot & 1)
            scb_stack_child(scene, s, stack, &node, slot, &distances);
#endif
    stack[s->depth++] = (int2)(scb_search_child(&node, nearest & 7), nearest & ~7);
}

SCB_INLINE void scb_search_triangles(scb_search *s, const scb_leaf *leaf)
{
    scb_offsets q = scb_leaf_offsets(leaf, &s->frame);
    if (scb_is_out_of_reach(&q, s->reach))
        return;
    uint delta = SCB_LEAF_DELTA(leaf->info);
#pragma unroll 1
    for (uint which = 0; which < (delta ? 2 : 1); which++) {
        float3 weights;
        float square = scb_triangle_distance(which ? q.x.xzw : q.x.xyz, which ? q.y.xzw : q.y.xyz,
                                             which ? q.z.xzw : q.z.xyz, &weights);
        /* On bits, where NaN counts as large even under fast-math. */
        if (as_uint(square) >= as_uint(s->hit.t))
            continue;
        float2 uv = scb_source_uv(leaf, which, weights);
        s->hit = (scb_hit){square, uv.x, uv.y, leaf->index + which * delta,
                           s->placement + leaf->placement};
        s->reach = sqrt(square);
    }
}

SCB_INLINE scb_transform scb_link_transform(scb_scene scene, uint leaf)
{
    uint stored_count = (uint)scb_row_count(scene, SCB_TABLE_BVH_LEAVES);
    if (SCB_HAS(MOTION) && leaf >= stored_count) {
        scb_transform moved;
        SCB_READ(scene,
                 scene->directory->motion_transforms_address +
                     (ulong)(leaf - stored_count) * sizeof moved,
                 &moved);
        return moved;
    }
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, leaf, &stored);
    return scb_stored_link_transform(scene, &stored);
}

SCB_INLINE void scb_search_link(scb_scene scene, scb_search *s, scb_search_entry *stack, uint index,
                                const scb_leaf *link)
{
    const float4 *rows = s->frame.rows;
    stack += s->depth;
    stack[0] = as_int2(rows[0].xy);
    stack[1] = as_int2(rows[0].zw);
    stack[2] = as_int2(rows[1].yz);
    stack[3] = as_int2(rows[2].zw);
    stack[4] = (int2)(as_int(rows[1].w), s->placement);
    stack[SCB_FRAME_ENTRIES] = (int2)(SCB_NONE, s->mask);
    stack[SCB_FRAME_ENTRIES + 1] = (int2)(link->index, 0);
    s->depth += SCB_FRAME_ENTRIES + 2;
    scb_transform transform = scb_link_transform(scene, index);
    s->frame = scb_frame_within(&s->frame, &transform);
    s->placement += link->placement;
    s->mask &= link->mask;
}

SCB_INLINE void scb_leave_link(scb_search *s, const scb_search_entry *stack)
{
    s->depth -= SCB_FRAME_ENTRIES;
    stack += s->depth;
    s->frame = (scb_frame){{(float4)(as_float2(stack[0]), as_float2(stack[1])),
                            (float4)(0, as_float2(stack[2]), as_float(stack[4].x)),
                            (float4)(0, 0, as_float2(stack[3]))}};
    s->placement = (uint)stack[4].y;
    s->mask = (uint)stack[SCB_FRAME_ENTRIES].y;
}

SCB_INLINE void scb_search_leaf(scb_scene scene, scb_search *s, scb_search_entry *stack, uint index)
{
    scb_leaf leaf = scb_fetch_leaf(scene, index);
    if (!(leaf.mask & s->mask))
        return;
    if (SCB_HAS(LINKS) && leaf.info == SCB_INSTANCE_LEAF)
        scb_search_link(scene, s, stack, index, &leaf);
    else
        scb_search_triangles(s, &leaf);
}

SCB_INLINE void scb_start_search(scb_scene scene, scb_search *s, scb_search_entry *stack,
                                 float3 point, float max_distance, uint mask)
{
    float reach = min(scb_finite(max_distance), 0x1p63f);
    /* Just above the square, since the limit itself counts. */
    float limit = as_float(as_uint(max(reach * reach, FLT_MIN)) + 1);
    *s = (scb_search){scb_frame_around(point), {limit, 0, 0, SCB_NONE, SCB_NONE}, reach, mask};
    if (any((as_uint3(point) & 0x7f800000U) == 0x7f800000U) || scb_is_nan(max_distance) ||
        reach < 0)
        return;
    if (SCB_HAS(LINKS) && scene->directory->movable_root != SCB_NONE)
        stack[s->depth++] = (int2)(scene->directory->movable_root, 0);
    if (scene->directory->fixed_root != SCB_NONE)
        stack[s->depth++] = (int2)(scene->directory->fixed_root, 0);
}

/* Takes the next entry that is still in reach; false if there is none. */
SCB_INLINE bool scb_pop_search(scb_search *s, const scb_search_entry *stack,
                               scb_search_entry *entry)
{
    while (s->depth) {
        *entry = stack[--s->depth];
        if (SCB_HAS(LINKS) && entry->x == (int)SCB_NONE)
            scb_leave_link(s, stack);
        else if (entry->y < as_int(s->hit.t))
            return true;
    }
    return false;
}

SCB_INLINE scb_closest scb_final_closest(scb_scene scene, const scb_search *s)
{
    const float nan = as_float(0x7fc00000U);
    scb_hit hit = s->hit;
    scb_hit_info info;
    bool found = scb_resolve_hit(scene, &hit, &info);
    hit.t = as_float(found ? as_uint(s->reach) : 0x7f800000U);
    if (!found)
        return (scb_closest){hit, {nan, nan, nan}};
    float3 corners[3];
    scb_triangle_corners(scene, &info.mesh, hit.triangle, corners);
    float3 p = scb_transform_point(&info.placement.to_scene, SCB_INTERPOLATE(corners, &hit));
    return (scb_closest){hit, {p.x, p.y, p.z}};
}

/* The closest point, within `max_distance`, of the instances that share a bit with `mask`. Fills
 * `closest` for a miss too. Cut-outs and SCB_FILTER do not apply. */
SCB_INLINE bool scb_closest_point(scb_scene scene, float3 point, float max_distance, uint mask,
                                  scb_closest *closest)
{
    scb_search s;
    scb_search_entry stack[SCB_SEARCH_STACK_SIZE];
    scb_start_search(scene, &s, stack, point, max_distance, mask);
    for (scb_search_entry entry; scb_pop_search(&s, stack, &entry);) {
        if (entry.x >= 0)
            scb_search_node(scene, &s, stack, entry);
        else
            scb_search_leaf(scene, &s, stack, (uint)entry.x & ~SCB_SEARCH_LEAF);
    }
    *closest = scb_final_closest(scene, &s);
    return closest->hit.triangle != SCB_NONE;
}

#endif
