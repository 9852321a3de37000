/* What becomes of a hit. */
#ifndef SCB_TRAVERSAL_REPORT_CL
#define SCB_TRAVERSAL_REPORT_CL

#include "shading/cut_out.cl"
#include "traversal/leaf.cl"
#include "traversal/state.cl"

#ifdef SCB_FILTER
bool SCB_FILTER(scb_scene scene, const scb_hit *candidate);
#endif

/* For a hit of SCB_GOAL_SIDES: whether the ray meets the surface against its normal, as placed in
 * the scene. The answer takes the place of u, because lists of hits fill private memory. */
#define SCB_IS_ENTRY(hit) ((hit).u < 0)

/* For a hit of SCB_GOAL_ALL: whether it lies on an edge that the tie rule gives to the other side.
 * queries/outline.cl decides whether it counts. The mark is the sign of v. */
#define SCB_IS_UNOWNED(hit) (as_int((hit).v) < 0)

SCB_INLINE void scb_mark_unowned(scb_hit *hit, bool is_unowned)
{
    hit->v = as_float((as_uint(hit->v) & ~SCB_SIGN_BIT) | (is_unowned ? SCB_SIGN_BIT : 0));
}

/* Of one leaf: a hit on each triangle, or both ends of each span. */
#define SCB_MAX_CANDIDATES (SCB_HAS(SPHERES) ? 8 : 2)

/* What one step finds, for the goals that keep no hit in the traversal's state. */
typedef struct scb_candidates {
    scb_hit hits[SCB_MAX_CANDIDATES];
    uint count;
    uint leaf; /* For SCB_GOAL_LEAVES, in place of a hit. */
} scb_candidates;

SCB_INLINE bool scb_take_candidate(scb_candidates *found, scb_hit *hit)
{
    if (!found->count)
        return false;
    *hit = found->hits[0];
#pragma unroll
    for (int i = 1; i < SCB_MAX_CANDIDATES; i++)
        found->hits[i - 1] = found->hits[i];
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

/* Every kind of primitive reports here its hits within the ray's
 * interval. `is_entry` holds in the space of the leaf's tree. True if the traversal has ended. */
SCB_INLINE bool scb_report_hit(scb_scene scene, scb_traversal *state, const scb_leaf *leaf,
                               scb_hit hit, bool is_entry, bool is_unowned, scb_goal goal,
                               scb_candidates *found)
{
    if (goal == SCB_GOAL_CLOSEST && !scb_precedes(hit, state->hit))
        return false;
    if (goal == SCB_GOAL_SIDES)
        hit.u = is_entry != state->is_mirrored ? -1 : 1;
    else if (!scb_accepts(scene, leaf, &hit))
        return false;
    if (goal == SCB_GOAL_ALL)
        scb_mark_unowned(&hit, is_unowned);
    if (goal == SCB_GOAL_ALL || goal == SCB_GOAL_SIDES) {
#pragma unroll
        for (int i = SCB_MAX_CANDIDATES - 1; i > 0; i--)
            found->hits[i] = found->hits[i - 1];
        found->hits[0] = hit;
        found->count++;
    } else {
        state->hit = hit;
    }
    if (goal == SCB_GOAL_ANY)
        scb_stop_traversal(state);
    return goal == SCB_GOAL_ANY;
}

#endif
