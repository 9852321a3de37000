/* The closest point of the scene's surfaces: a depth-first search, nearest box first. */
#ifndef SCB_QUERIES_CLOSEST_CL
#define SCB_QUERIES_CLOSEST_CL

#include "queries/round_closest.cl"
#include "sceneblob/query_records.h"
#include "shading/surface.cl"

/* Up to this depth of the stack, each child within the radius gets an entry. Beyond it, a node gets
 * one entry and is measured again for each child, which bounds the stack as a ray's is bounded. */
#ifndef SCB_SEARCH_EXPAND_DEPTH
#define SCB_SEARCH_EXPAND_DEPTH 56
#endif
#define SCB_SEARCH_STACK_SIZE (SCB_SEARCH_EXPAND_DEPTH + SCB_BVH_WIDTH + SCB_STACK_SIZE)

/* An entry is one of these pairs:
 *     scb_child, the bits of its squared distance (which order as the distances do)
 *     a node,    its slots that are left, with the sign bit set
 *     SCB_NONE,  the mask to restore on leaving an instance; the outer frame lies below */
typedef int2 scb_search_entry;
#define SCB_FRAME_ENTRIES (SCB_IS_FAR ? 7 : 5)

typedef struct scb_search {
    scb_frame frame;
    scb_hit hit;  /* The closest so far, with t squared. */
    float radius; /* The square root of that t. */
    uint mask;
    uint placement;
    uint depth;
} scb_search;

SCB_INLINE void scb_push_child(scb_scene scene, scb_search *search, scb_search_entry *stack,
                               const scb_node *node, uint slot, const int8 *distances)
{
    uint child = scb_child(node, slot);
    if (child & SCB_CHILD_IS_LEAF)
        scb_prefetch_leaf(scene, child & ~SCB_CHILD_IS_LEAF, false);
    else
        scb_prefetch(scb_locate_node(scene, child));
    stack[search->depth++] = (int2)(child, ((const int *)distances)[slot]);
}

/* Pushes the children that are within the radius, the nearest on top. */
SCB_INLINE void scb_search_node(scb_scene scene, scb_search *search, scb_search_entry *stack,
                                scb_search_entry entry)
{
    scb_node node = scb_fetch_node(scene, (uint)entry.x);
    /* The low bits of a distance make room for its slot, so one minimum finds both. */
    enum { SLOT_BITS = SCB_BVH_WIDTH - 1 };
    int8 distances =
        as_int8(scb_box_distances(scene, &node, &search->frame)) & (INT_MAX - SLOT_BITS);
    uint slots = scb_vector_mask(distances < as_int(search->hit.t)) &
                 (entry.y < 0 ? (uint)entry.y : scb_node_slots(&node) | scb_leaf_slots(&node));
    if (!slots)
        return;
    const int8 numbers = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    int8 keys = ((int8)slots & (int8)1 << numbers) != 0 ? distances | numbers : INT_MAX;
    int4 four = min(keys.lo, keys.hi);
    int nearest = SCB_SMALLEST_OF_4(four);
    /* Sorting the others would gain nothing: the first descent sets the radius for them all. */
    uint others = slots & ~(1U << (nearest & SLOT_BITS));
    if (others && search->depth > SCB_SEARCH_EXPAND_DEPTH) {
        stack[search->depth++] = (int2)(entry.x, INT_MIN | others);
        others = 0;
    }
#ifdef SCB_HAS_VECTOR_UNIT
    SCB_FOR_BITS (slot, others)
        scb_push_child(scene, search, stack, &node, slot, &distances);
#else
    /* Unrolled, so that the distances stay in registers. */
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++)
        if (others >> slot & 1)
            scb_push_child(scene, search, stack, &node, slot, &distances);
#endif
    stack[search->depth++] = (int2)(scb_child(&node, nearest & SLOT_BITS), nearest & ~SLOT_BITS);
}

/* Every kind of primitive reports its closest point here, with t squared. */
SCB_INLINE void scb_report_point(scb_search *search, scb_hit hit)
{
    /* On bits, where NaN counts as large even under fast-math. */
    if (as_uint(hit.t) < as_uint(search->hit.t)) {
        search->hit = hit;
        search->radius = sqrt(hit.t);
    }
}

SCB_INLINE void scb_search_round_leaf(scb_scene scene, scb_search *search, uint index,
                                      const scb_leaf *leaf)
{
    const float4 *rows = search->frame.rows;
    scb_stretch stretch = scb_find_stretch(rows[0].xyz, rows[1].xyz, rows[2].xyz);
#pragma unroll 1
    for (uint column = 0; column < 4; column++) {
        if (!(SCB_ROUND_COLUMNS(*leaf) >> column & 1))
            continue;
        scb_mesh mesh;
        uint primitive = scb_round_primitive(scene, index, leaf, column, &mesh);
        const scb_round_view view = {&mesh, &search->frame, &stretch};
        scb_hit hit;
        if (!scb_closest_on_round(scene, &view, primitive, search->hit.t, &hit))
            continue;
        hit.placement = search->placement + leaf->placement;
        scb_report_point(search, hit);
    }
}

SCB_INLINE void scb_search_triangles(scb_search *search, const scb_leaf *leaf)
{
    scb_quad quad = scb_leaf_offsets(leaf, &search->frame);
    if (scb_quad_is_beyond(&quad, search->radius))
        return;
    uint second = SCB_SECOND_TRIANGLE(*leaf);
#pragma unroll 1
    for (uint which = 0; which < (second ? 2 : 1); which++) {
        float3 weights;
        float square = scb_triangle_distance(&quad, which, &weights);
        float2 uv = scb_source_uv(leaf, which, weights);
        scb_report_point(search, (scb_hit){square, uv.x, uv.y, leaf->index + which * second,
                                           search->placement + leaf->placement});
    }
}

SCB_INLINE void scb_search_instance(scb_scene scene, scb_search *search, scb_search_entry *stack,
                                    uint index, const scb_leaf *leaf)
{
    const float4 *rows = search->frame.rows;
    stack += search->depth;
    stack[0] = as_int2(rows[0].xy);
    stack[1] = as_int2(rows[0].zw);
    stack[2] = as_int2(rows[1].yz);
    stack[3] = as_int2(rows[2].zw);
    stack[4] = (int2)(as_int(rows[1].w), search->placement);
    if (SCB_IS_FAR) {
        stack[5] = as_int2(search->frame.centre.xy);
        stack[6] = as_int2(search->frame.centre.zz);
    }
    stack[SCB_FRAME_ENTRIES] = (int2)(SCB_NONE, search->mask);
    stack[SCB_FRAME_ENTRIES + 1] = (int2)(leaf->index, 0);
    search->depth += SCB_FRAME_ENTRIES + 2;
    search->frame = scb_frame_of_leaf(scene, &search->frame, index, leaf);
    search->placement += leaf->placement;
    search->mask &= leaf->mask;
}

SCB_INLINE void scb_leave_instance(scb_search *search, const scb_search_entry *stack)
{
    search->depth -= SCB_FRAME_ENTRIES;
    stack += search->depth;
    search->frame = (scb_frame){{(float4)(as_float2(stack[0]), as_float2(stack[1])),
                                 (float4)(0, as_float2(stack[2]), as_float(stack[4].x)),
                                 (float4)(0, 0, as_float2(stack[3]))}};
    if (SCB_IS_FAR)
        search->frame.centre = (float3)(as_float2(stack[5]), as_float(stack[6].x));
    search->placement = (uint)stack[4].y;
    search->mask = (uint)stack[SCB_FRAME_ENTRIES].y;
}

SCB_INLINE void scb_search_leaf(scb_scene scene, scb_search *search, scb_search_entry *stack,
                                uint index)
{
    scb_leaf leaf = scb_fetch_leaf(scene, index, SCB_UNPERMUTED);
    if (!(leaf.mask & search->mask))
        return;
    if (SCB_IS_INSTANCE_LEAF(leaf)) {
        scb_search_instance(scene, search, stack, index, &leaf);
        return;
    }
    if (SCB_IS_ROUND_LEAF(leaf)) {
        scb_search_round_leaf(scene, search, index, &leaf);
        return;
    }
    if (SCB_IS_FAR)
        scb_centre_leaf(scene, index, &leaf, SCB_UNPERMUTED_AXIS,
                        scb_precise_point(search->frame.centre, 0));
    scb_search_triangles(search, &leaf);
}

SCB_INLINE void scb_start_search(scb_scene scene, scb_search *search, scb_search_entry *stack,
                                 float3 point, float max_distance, uint mask)
{
    float radius = min(scb_clamp_to_finite(max_distance), 0x1p63f);
    /* Just above the square, since the limit itself counts. */
    float limit = as_float(as_uint(max(radius * radius, FLT_MIN)) + 1);
    *search = (scb_search){
        scb_frame_around(scene, point), {limit, 0, 0, SCB_NONE, SCB_NONE}, radius, mask};
    if (max(scb_largest_exponent(point), scb_largest_exponent(scb_anchor(scene))) ==
            SCB_EXPONENT_BITS ||
        scb_is_nan(max_distance) || radius < 0)
        return;
    if (SCB_HAS_MOVABLE_ROOT && scene->directory->movable_root != SCB_NONE)
        stack[search->depth++] = (int2)(scene->directory->movable_root, 0);
    if (scene->directory->fixed_root != SCB_NONE)
        stack[search->depth++] = (int2)(scene->directory->fixed_root, 0);
}

/* Takes the next entry that is still within the radius; false if there is none. */
SCB_INLINE bool scb_pop_search(scb_search *search, const scb_search_entry *stack,
                               scb_search_entry *entry)
{
    while (search->depth) {
        *entry = stack[--search->depth];
        if (SCB_HAS(LINKS) && entry->x == (int)SCB_NONE)
            scb_leave_instance(search, stack);
        else if (entry->y < as_int(search->hit.t))
            return true;
    }
    return false;
}

/* Barycentrics step by a centimetre on a triangle of 200 km, but its plane is precise. So a closest
 * point within a large triangle is found again, as the foot of the perpendicular. */
SCB_INLINE void scb_drop_to_plane(scb_scene scene, float3 point, const scb_surface *surface,
                                  scb_hit *hit, float3 *position)
{
    float size = scb_largest(fabs(surface->edges[0]) + fabs(surface->edges[1]));
    scb_hit_info info;
    if (size < 8 * hit->t || !(hit->u > 0 && hit->v > 0 && hit->u + hit->v < 1) ||
        !scb_resolve_hit(scene, hit, &info) || scb_is_round(&info.mesh))
        return;
    float3 offset = scb_precise_sum(scene, scb_precise_position(scene, hit, &info),
                                    scb_negate(scb_from_anchor(scene, point)))
                        .rounded.xyz;
    float height = dot(offset, surface->geometric_normal);
    float3 drop = height * surface->geometric_normal;
    if (scb_largest(fabs(drop - offset)) < 0x1p-21f * size) {
        hit->t = fabs(height);
        *position = point + drop;
    }
}

SCB_INLINE scb_closest scb_final_closest(scb_scene scene, const scb_search *search, float3 point)
{
    const float nan = as_float(0x7fc00000U); /* From bits, which fast-math leaves alone. */
    scb_hit hit = search->hit;
    scb_surface surface;
    bool found = scb_get_surface(scene, &hit, &surface);
    hit.t = as_float(found ? as_uint(search->radius) : SCB_EXPONENT_BITS);
    float3 p = found ? surface.position : (float3)nan;
    if (SCB_IS_FAR && found)
        scb_drop_to_plane(scene, point, &surface, &hit, &p);
    return (scb_closest){hit, {p.x, p.y, p.z}};
}

/* The closest point, within `max_distance`, of the instances that share a bit with `mask`. Fills
 * `closest` for a miss too. Cut-outs and SCB_FILTER do not apply. */
SCB_INLINE bool scb_closest_point(scb_scene scene, float3 point, float max_distance, uint mask,
                                  scb_closest *closest)
{
    scb_search search;
    scb_search_entry stack[SCB_SEARCH_STACK_SIZE];
    scb_start_search(scene, &search, stack, point, max_distance, mask);
    for (scb_search_entry entry; scb_pop_search(&search, stack, &entry);) {
        if (!(entry.x & SCB_CHILD_IS_LEAF))
            scb_search_node(scene, &search, stack, entry);
        else
            scb_search_leaf(scene, &search, stack, (uint)entry.x & ~SCB_CHILD_IS_LEAF);
    }
    *closest = scb_final_closest(scene, &search, point);
    return closest->hit.triangle != SCB_NONE;
}

#endif
