/* A ray against a leaf's primitives. */
#ifndef SCB_TRAVERSAL_LEAF_TEST_CL
#define SCB_TRAVERSAL_LEAF_TEST_CL

#include "traversal/far_leaf.cl"
#include "traversal/round_test.cl"

/* The triangles of leaf `index` as the ray sees them. */
SCB_INLINE scb_quad scb_sheared_leaf(scb_scene scene, const scb_traversal *state, uint index,
                                     const scb_leaf *leaf)
{
    if (!SCB_IS_FAR)
        return scb_shear_quad(leaf->rows, state->origin, &state->shear);
    scb_leaf centred = *leaf;
    scb_centre_leaf(scene, index, &centred, state->shear.axis, scb_precise_origin(state));
    return scb_shear_quad(centred.rows, 0, &state->shear);
}

/* A point of a triangle of leaf `index`, interpolated first and sheared then. The corners are
 * fetched again, an axis at a time, so that this rare case costs the traversal no registers. */
SCB_INLINE float3 scb_sheared_point(scb_scene scene, const scb_traversal *state, uint index,
                                    uint which, float3 weights)
{
    float3 point = 0;
#pragma unroll 1
    for (uint axis = 0; !SCB_IS_FAR && axis < 3; axis++) {
        float3 v = SCB_QUAD_TRIANGLE(scb_fetch_leaf(scene, index, (uint3)axis).rows[0], which);
        point = (float3)(point.yz, fma(weights.z, v.z - v.x, fma(weights.y, v.y - v.x, v.x)));
    }
    point = SCB_IS_FAR
                ? scb_leaf_point_from(scene, index, which, weights, scb_precise_origin(state))
                : point - state->origin;
    point = scb_permute(point, state->shear.axis);
    return (float3)(fma(-state->shear.x, point.z, point.x), fma(-state->shear.y, point.z, point.y),
                    point.z);
}

/* The t of a crossing of triangle `which` of leaf `index`, which is the first of `quad`. */
SCB_INLINE float scb_crossing_t(scb_scene scene, const scb_traversal *state, uint index, uint which,
                                const scb_quad *quad, const scb_crossing *crossing, scb_goal goal)
{
    float t_per_depth = scb_reciprocal(scb_depth_per_t(state));
    float t = crossing->depth * t_per_depth;
    /* A far scene's rays are right to a millimetre, however large its triangles. */
    bool is_coarse = SCB_IS_FAR ? scb_depth_error(quad) > 0x1p-11f : false;
    if (!crossing->cancels && !is_coarse)
        return t;
    /* The surface that a ray leaves always cancels, but lies before the interval either way. */
    float error = scb_depth_error(quad);
    float latest = fma(error, fabs(t_per_depth), t);
    if (latest < state->tmin)
        return t;
#ifndef SCB_FILTER
    if (goal == SCB_GOAL_ANY && fma(-error, fabs(t_per_depth), t) > state->tmin &&
        latest < state->hit.t)
        return t;
#endif
    float2 slope = scb_depth_slope(quad);
    SCB_COMPUTE_HERE(slope.x, slope.y);
    float3 near = scb_sheared_point(scene, state, index, which, crossing->weights);
    return scb_refine_depth(near, slope, crossing->depth, error) * t_per_depth;
}

/* Finishes the test of triangle `which` of leaf `index`. True if the traversal has ended. */
SCB_INLINE bool scb_test_triangle(scb_scene scene, scb_traversal *state, uint index,
                                  const scb_leaf *leaf, scb_quad quad, uint which, scb_goal goal,
                                  scb_candidates *found)
{
    scb_bring_to_front(&quad, which);
    scb_crossing crossing;
    scb_contact contact = scb_intersect_triangle(&quad, &crossing);
    bool is_unowned = contact == SCB_CONTACT_OTHER_EDGE;
    if (contact == SCB_CONTACT_NONE || (goal == SCB_GOAL_SIDES && is_unowned))
        return false;
    float t = scb_crossing_t(scene, state, index, which, &quad, &crossing, goal);
    if (!(t >= state->tmin && t <= state->hit.t))
        return false;
    float2 uv = scb_source_uv(leaf, which, crossing.weights);
    scb_hit hit = {t, uv.x, uv.y, leaf->index + which * SCB_SECOND_TRIANGLE(*leaf),
                   state->placement + leaf->placement};
    bool is_entry = crossing.is_clockwise != (scb_depth_per_t(state) < 0);
    return scb_report_hit(scene, state, leaf, hit, is_entry, is_unowned, goal, found);
}

/* Tests the triangles that have a bit in `possible`, lowest first. Both rarely do, so a GPU fetches
 * the leaf again for the second: a loop would hold about 16 more registers. */
SCB_INLINE void scb_test_triangles(scb_scene scene, scb_traversal *state, uint index,
                                   const scb_leaf *leaf, scb_quad quad, uint possible,
                                   scb_goal goal, scb_candidates *found)
{
    bool has_second = SCB_SECOND_TRIANGLE(*leaf);
#ifdef SCB_PREFERS_SHORT_CODE
#pragma unroll 1
    for (possible &= has_second ? 3 : 1; possible; possible &= possible - 1)
        if (scb_test_triangle(scene, state, index, leaf, quad, ~possible & 1, goal, found))
            break;
#else
    uint which = ~possible & 1;
    if (which && !has_second)
        return;
    if (scb_test_triangle(scene, state, index, leaf, quad, which, goal, found) || possible != 3 ||
        !has_second)
        return;
    index = scb_afresh(index);
    scb_leaf again = scb_fetch_leaf(scene, index, scb_permuted_axes(scb_afresh(state->shear.axis)));
    quad = scb_sheared_leaf(scene, state, index, &again);
    scb_test_triangle(scene, state, index, &again, quad, 1, goal, found);
#endif
}

/* Tests leaf `index`, which is no instance. */
SCB_INLINE void scb_test_primitives(scb_scene scene, scb_traversal *state, uint index,
                                    const scb_leaf *leaf, scb_goal goal, scb_candidates *found)
{
    if (goal == SCB_GOAL_LEAVES) {
        found->leaf = index;
        found->count = SCB_IS_ROUND_LEAF(*leaf) ? 0 : (leaf->mask & state->mask) != 0;
        return;
    }
    if (SCB_IS_ROUND_LEAF(*leaf)) {
        scb_test_round_leaf(scene, state, index, leaf, goal, found);
        return;
    }
    scb_quad quad = scb_sheared_leaf(scene, state, index, leaf);
    uint possible;
#if defined(scb_afresh) && SCB_HAS(LEAF_CACHE) && !SCB_HAS(LINKS)
    /* Fetched only now, a ready leaf's ids are never loaded for the rays that miss it. */
    if (!scb_may_hit_quad(&quad, &possible))
        return;
    const scb_leaf late = scb_fetch_leaf(scene, scb_afresh(index), SCB_UNPERMUTED);
    leaf = &late;
    if (!(leaf->mask & state->mask))
        return;
#else
    if (!scb_may_hit_quad(&quad, &possible) || !(leaf->mask & state->mask))
        return;
#endif
    scb_test_triangles(scene, state, index, leaf, quad, possible, goal, found);
}

#endif
