/* Closest hit, any hit and candidates, for one ray of your own kernel. */
#ifndef SCB_QUERIES_INTERSECT_CL
#define SCB_QUERIES_INTERSECT_CL

#include "traversal/finish.cl"

SCB_INLINE scb_hit scb_trace(scb_scene scene, scb_ray ray, uint mask, bool masks_differ,
                             scb_goal goal)
{
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_start_traversal(scene, &state, stack, ray, mask);
    scb_finish_traversal(scene, &state, stack, goal, masks_differ);
    return scb_final_hit(&state);
}

/* The closest hit among the instances that share a bit with `mask`. Fills `hit` for a miss too. */
SCB_INLINE bool scb_intersect_masked(scb_scene scene, scb_ray ray, uint mask, scb_hit *hit)
{
    *hit = scb_trace(scene, ray, mask, true, SCB_GOAL_CLOSEST);
    return hit->triangle != SCB_NONE;
}

SCB_INLINE bool scb_intersect(scb_scene scene, scb_ray ray, scb_hit *hit)
{
    *hit = scb_trace(scene, ray, SCB_MASK_ALL, false, SCB_GOAL_CLOSEST);
    return hit->triangle != SCB_NONE;
}

/* Whether the ray hits anything. */
SCB_INLINE bool scb_occluded_masked(scb_scene scene, scb_ray ray, uint mask)
{
    return scb_trace(scene, ray, mask, true, SCB_GOAL_ANY).triangle != SCB_NONE;
}

SCB_INLINE bool scb_occluded(scb_scene scene, scb_ray ray)
{
    return scb_trace(scene, ray, SCB_MASK_ALL, false, SCB_GOAL_ANY).triangle != SCB_NONE;
}

/* A traversal that hands each candidate to the caller, roughly front to back. A triangle that the
 * BVH split may come more than once, each time with the same values, and an edge comes with each
 * triangle that has it. */
typedef struct scb_query {
    scb_traversal state;
    scb_candidates found;
    scb_siblings stack[SCB_STACK_SIZE];
} scb_query;

SCB_INLINE void scb_query_begin(scb_scene scene, scb_query *query, scb_ray ray, uint mask)
{
    query->found.count = 0;
    scb_start_traversal(scene, &query->state, query->stack, ray, mask);
}

/* False when there are no more. */
SCB_INLINE bool scb_query_next(scb_scene scene, scb_query *query, scb_hit *candidate)
{
    do {
        scb_traversal state = query->state;
        scb_candidates found = query->found;
        scb_traverse(scene, &state, query->stack, SCB_GOAL_ALL, &found);
        query->state = state;
        if (!scb_take_candidate(&found, candidate))
            return false;
        scb_mark_unowned(candidate, false);
        query->found = found;
    } while (candidate->t > query->state.hit.t);
    return true;
}

/* Drops the candidates beyond `t` from now on. */
SCB_INLINE void scb_query_shorten(scb_query *query, float t)
{
    query->state.hit.t = min(query->state.hit.t, t);
}

#ifdef SCB_COUNT_STEPS
/* The nodes and leaves that the query has visited. */
SCB_INLINE uint scb_query_step_count(const scb_query *query)
{
    return query->state.step_count;
}
#endif

#endif
