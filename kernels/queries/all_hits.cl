/* All hits along a ray, ordered by t, then placement, then triangle.
 *
 * The triangle test gives a shared edge to one triangle. A triangle that the BVH split is found
 * several times with the same values, so ordering the hits also drops its repeats. */
#ifndef SCB_QUERIES_ALL_HITS_CL
#define SCB_QUERIES_ALL_HITS_CL

#include "queries/outline.cl"

/* The hits that scb_all_hits_next keeps per traversal. */
#ifndef SCB_HITS_A_WALK
#define SCB_HITS_A_WALK 64
#endif

/* Keeps the first `capacity` distinct hits in order. True if that made it drop one. */
SCB_INLINE bool scb_insert_hit(scb_hit *hits, uint *count, uint capacity, scb_hit hit)
{
    uint place = *count;
    while (place > 0 && scb_precedes(hit, hits[place - 1]))
        place--;
    if (place > 0 && !scb_precedes(hits[place - 1], hit))
        return false;
    bool is_full = *count == capacity;
    *count += is_full ? 0 : 1;
    if (place == capacity)
        return true;
    for (uint i = *count - 1; i > place; i--)
        hits[i] = hits[i - 1];
    hits[place] = hit;
    return is_full;
}

/* False for a hit on an edge that another triangle reports. */
SCB_INLINE bool scb_hit_counts(scb_scene scene, scb_ray ray, uint mask, scb_hit *hit)
{
    if (!SCB_IS_UNOWNED(*hit))
        return true;
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_start_traversal(scene, &state, stack, ray, mask);
    return scb_stands_for_outline(scene, &state, stack, hit);
}

/* One traversal, which keeps the first `capacity` hits that come after `last`, if `has_last`.
 * `has_more` is set if it dropped any. If that is NULL, a full array shortens the ray. Otherwise
 * scb_hit_counts is left to the caller, who then needs no registers for two traversals at once. */
SCB_INLINE uint scb_gather_hits(scb_scene scene, scb_ray ray, uint mask, scb_goal goal,
                                bool has_last, scb_hit last, scb_hit *hits, uint capacity,
                                bool *has_more)
{
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    uint count = 0;
    scb_start_traversal(scene, &state, stack, ray, mask);
    for (scb_candidates found = {.count = 0}; scb_is_traversing(&state);) {
        scb_step(scene, &state, stack, goal, &found);
        for (scb_hit hit; scb_take_candidate(&found, &hit);) {
            if (has_last && !scb_precedes(last, hit))
                continue;
            if (!has_more && !scb_hit_counts(scene, ray, mask, &hit))
                continue;
            bool dropped = scb_insert_hit(hits, &count, capacity, hit);
            if (has_more)
                *has_more |= dropped;
            else if (count == capacity)
                state.hit.t = hits[count - 1].t;
        }
    }
    return count;
}

/* Writes the first `capacity` hits, and returns their number. It looks no further than it must,
 * so a full array says nothing about what lies behind. */
SCB_INLINE uint scb_first_hits(scb_scene scene, scb_ray ray, uint mask, scb_hit *hits,
                               uint capacity)
{
    return scb_gather_hits(scene, ray, capacity ? mask : 0, SCB_GOAL_ALL, false, (scb_hit){0}, hits,
                           capacity, 0);
}

/* Hands out any number of hits, with a traversal for every SCB_HITS_A_WALK of them. */
typedef struct scb_all_hits {
    scb_ray ray;
    uint mask;
    uint next;
    uint count;
    bool has_more;
    scb_hit hits[SCB_HITS_A_WALK];
} scb_all_hits;

SCB_INLINE void scb_all_hits_begin(scb_all_hits *all, scb_ray ray, uint mask)
{
    all->ray = ray;
    all->mask = mask;
    all->next = all->count = 0;
    all->has_more = true;
}

SCB_INLINE bool scb_next_for_goal(scb_scene scene, scb_all_hits *all, scb_goal goal, scb_hit *hit)
{
    if (all->next == all->count && all->has_more) {
        /* Each traversal covers the whole ray: a shorter one could lose a hit by rounding. */
        bool has_last = all->count > 0, has_more = false;
        scb_hit last = has_last ? all->hits[all->count - 1] : (scb_hit){0};
        all->count = scb_gather_hits(scene, all->ray, all->mask, goal, has_last, last, all->hits,
                                     SCB_HITS_A_WALK, &has_more);
        all->next = 0;
        all->has_more = has_more;
    }
    if (all->next == all->count)
        return false;
    *hit = all->hits[all->next++];
    return true;
}

/* False when there are no more. */
SCB_INLINE bool scb_all_hits_next(scb_scene scene, scb_all_hits *all, scb_hit *hit)
{
    while (scb_next_for_goal(scene, all, SCB_GOAL_ALL, hit))
        if (scb_hit_counts(scene, all->ray, all->mask, hit))
            return true;
    return false;
}

#endif
