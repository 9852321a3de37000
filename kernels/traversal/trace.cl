/* Tracing one ray from your own kernel. */
#ifndef SCB_TRACE_CL
#define SCB_TRACE_CL

#include "traversal/traversal.cl"

/* For a walk that is not finished. Takes at most one leaf step. */
SCB_INLINE void scb_step_walk(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_goal goal,
                              scb_candidates *found)
{
    if (!scb_wants_leaf_step(w))
        scb_node_step(scene, w, stack, goal, true);
    if (scb_wants_leaf_step(w))
        scb_leaf_step(scene, w, stack, goal, found);
}

/* Walks to the end, or for SCB_GOAL_EACH until something is found. */
SCB_INLINE void scb_run_walk(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_goal goal,
                             scb_candidates *found)
{
    while (scb_is_walking(w) && !(goal == SCB_GOAL_EACH && found->count))
        scb_step_walk(scene, w, stack, goal, found);
}

SCB_INLINE scb_hit scb_trace(scb_scene scene, scb_ray ray, uint mask, scb_goal goal)
{
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_start_walk(scene, &w, stack, ray, mask);
    scb_run_walk(scene, &w, stack, goal, 0);
    return scb_final_hit(&w);
}

/* The closest hit among the instances that share a bit with `mask`. Fills `hit` for a miss too. */
SCB_INLINE bool scb_intersect_masked(scb_scene scene, scb_ray ray, uint mask, scb_hit *hit)
{
    *hit = scb_trace(scene, ray, mask, SCB_GOAL_CLOSEST);
    return hit->triangle != SCB_NONE;
}

SCB_INLINE bool scb_intersect(scb_scene scene, scb_ray ray, scb_hit *hit)
{
    return scb_intersect_masked(scene, ray, SCB_MASK_ALL, hit);
}

/* Whether the ray hits anything. */
SCB_INLINE bool scb_occluded_masked(scb_scene scene, scb_ray ray, uint mask)
{
    return scb_trace(scene, ray, mask, SCB_GOAL_ANY).triangle != SCB_NONE;
}

SCB_INLINE bool scb_occluded(scb_scene scene, scb_ray ray)
{
    return scb_occluded_masked(scene, ray, SCB_MASK_ALL);
}

/* A walk that hands each candidate to the caller, roughly front to back. A triangle that the BVH
 * split may come more than once, each time with the same values. */
typedef struct scb_query {
    scb_walk walk;
    scb_candidates found;
    scb_siblings stack[SCB_STACK_SIZE];
} scb_query;

SCB_INLINE void scb_query_begin(scb_scene scene, scb_query *query, scb_ray ray, uint mask)
{
    query->found.count = 0;
    scb_start_walk(scene, &query->walk, query->stack, ray, mask);
}

/* False when there are no more. */
SCB_INLINE bool scb_query_next(scb_scene scene, scb_query *query, scb_hit *candidate)
{
    do {
        scb_walk w = query->walk;
        scb_candidates found = query->found;
        scb_run_walk(scene, &w, query->stack, SCB_GOAL_EACH, &found);
        query->walk = w;
        if (!found.count)
            return false;
        *candidate = found.hits[0];
        query->found = (scb_candidates){{found.hits[1], found.hits[1]}, found.count - 1};
    } while (candidate->t > query->walk.hit.t);
    return true;
}

/* Drops the candidates beyond `t` from now on. */
SCB_INLINE void scb_query_shorten(scb_query *query, float t)
{
    query->walk.hit.t = min(query->walk.hit.t, t);
}

#endif
