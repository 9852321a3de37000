/* A ray against a leaf's primitives, and what becomes of a hit. */
#ifndef SCB_TRAVERSAL_LEAF_TEST_CL
#define SCB_TRAVERSAL_LEAF_TEST_CL

#include "shading/cut_out.cl"
#include "traversal/leaf.cl"
#include "traversal/state.cl"

#ifdef SCB_FILTER
bool SCB_FILTER(scb_scene scene, const scb_hit *candidate);
#endif

/* For a hit of SCB_GOAL_SIDES: whether the ray meets the surface against its normal, as placed in
 * the scene. The answer takes the place of u, because lists of hits fill private memory. */
#define SCB_IS_ENTRY(hit) ((hit).u < 0)

/* What one step finds for SCB_GOAL_ALL and SCB_GOAL_SIDES. */
typedef struct scb_candidates {
    scb_hit hits[2];
    uint count;
} scb_candidates;

SCB_INLINE bool scb_take_candidate(scb_candidates *found, scb_hit *hit)
{
    if (!found->count)
        return false;
    *hit = found->hits[0];
    found->hits[0] = found->hits[1];
    found->count--;
    return true;
}

SCB_INLINE bool scb_accepts(scb_scene scene, const scb_leaf *leaf, const scb_hit *hit)
{
    if (SCB_HAS(CUTOUTS) && leaf->info & SCB_LEAF_CUTOUT && scb_is_cut_out(scene, hit))
        return false;
#ifdef SCB_FILTER
    return SCB_FILTER(scene, hit);
#else
    return true;
#endif
}

/* Every kind of primitive reports here, at most twice for a leaf, its hits within the ray's
 * interval. `is_entry` holds in the space of the leaf's tree. True if the traversal has ended. */
SCB_INLINE bool scb_report_hit(scb_scene scene, scb_traversal *state, const scb_leaf *leaf,
                               scb_hit hit, bool is_entry, scb_goal goal, scb_candidates *found)
{
    if (goal == SCB_GOAL_SIDES)
        hit.u = is_entry != state->is_mirrored ? -1 : 1;
    else if (!scb_accepts(scene, leaf, &hit))
        return false;
    if (goal == SCB_GOAL_ALL || goal == SCB_GOAL_SIDES) {
        found->hits[1] = found->hits[0];
        found->hits[0] = hit;
        found->count++;
    } else {
        state->hit = hit;
    }
    if (goal == SCB_GOAL_ANY)
        scb_stop_traversal(state);
    return goal == SCB_GOAL_ANY;
}

/* Tests a leaf that is no instance. All such leaves hold triangles. */
SCB_INLINE void scb_test_primitives(scb_scene scene, scb_traversal *state, const scb_leaf *leaf,
                                    scb_goal goal, scb_candidates *found)
{
    scb_quad quad = scb_shear_quad(leaf->rows, state->origin, &state->shear);
    uint possible;
    if (!scb_may_hit_quad(&quad, &possible) || !(leaf->mask & state->mask))
        return;
    uint second = SCB_SECOND_TRIANGLE(*leaf);
    possible &= second ? 3 : 1;
#pragma unroll 1
    for (; possible; possible &= possible - 1) {
        uint which = ~possible & 1; /* The lowest of the two bits that is set. */
        float depth;
        float3 weights;
        bool is_clockwise;
        if (!scb_intersect_triangle(&quad, which, &depth, &weights, &is_clockwise))
            continue;
        float depth_per_t = scb_permute(state->direction, state->shear.axis).z * state->scale;
        float t = depth * scb_reciprocal(depth_per_t);
        if (!(t >= state->tmin && t <= state->hit.t))
            continue;
        float2 uv = scb_source_uv(leaf, which, weights);
        scb_hit hit = {t, uv.x, uv.y, leaf->index + which * second,
                       state->placement + leaf->placement};
        bool is_entry = is_clockwise != (depth_per_t < 0);
        if (scb_report_hit(scene, state, leaf, hit, is_entry, goal, found))
            break;
    }
}

#endif
