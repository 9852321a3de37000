/* All hits along a ray, ordered by t, then placement, then triangle.
 *
 * The triangle test gives a shared edge to one triangle. A triangle that the BVH split is found
 * several times with the same values, so ordering the hits also drops its repeats. */
#ifndef SCB_ALL_HITS_CL
#define SCB_ALL_HITS_CL

#include "traversal/trace.cl"

#ifndef SCB_HITS_A_WALK
#define SCB_HITS_A_WALK 64
#endif

SCB_INLINE bool scb_precedes(scb_hit a, scb_hit b)
{
    return a.t != b.t ? a.t < b.t
                      : upsample(a.placement, a.triangle) < upsample(b.placement, b.triangle);
}

/* Keeps the first `capacity` distinct hits in order. True if that made it drop one. */
SCB_INLINE bool scb_insert_hit(scb_hit *hits, uint *count, uint capacity, scb_hit hit)
{
    uint place = *count;
    while (place > 0 && scb_precedes(hit, hits[place - 1]))
        place--;
    if (place > 0 && !scb_precedes(hits[place - 1], hit))
        return false;
    bool is_full = *count == capacity;
    *count += !is_full;
    if (place == capacity)
        return true;
    for (uint i = *count - 1; i > place; i--)
        hits[i] = hits[i - 1];
    hits[place] = hit;
    return is_full;
}

SCB_INLINE bool scb_take_candidate(scb_candidates *found, scb_hit *hit)
{
    if (!found->count)
        return false;
    *hit = found->hits[0];
    found->hits[0] = found->hits[1];
    found->count--;
    return true;
}

/* Writes the first `capacity` hits, and returns their number. It looks no further than it must,
 * so a full array says nothing about what lies behind. */
SCB_INLINE uint scb_first_hits(scb_scene scene, scb_ray ray, uint mask, scb_hit *hits,
                               uint capacity)
{
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    uint count = 0;
    scb_start_walk(scene, &w, stack, ray, capacity ? mask : 0);
    for (scb_candidates found = {.count = 0}; scb_is_walking(&w);) {
        scb_step_walk(scene, &w, stack, SCB_GOAL_EACH, &found);
        for (scb_hit hit; scb_take_candidate(&found, &hit);) {
            scb_insert_hit(hits, &count, capacity, hit);
            if (count == capacity)
                w.hit.t = hits[count - 1].t;
        }
    }
    return count;
}

/* Hands out any number of hits, walking the ray once for every SCB_HITS_A_WALK of them. */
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

/* Each walk covers the whole ray: a shorter one could lose, by rounding, a hit at its ends. */
SCB_INLINE void scb_refill_hits(scb_scene scene, scb_all_hits *all, scb_goal goal)
{
    bool resumes = all->count > 0;
    scb_hit last = resumes ? all->hits[all->count - 1] : (scb_hit){0};
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    uint count = 0;
    bool has_more = false;
    scb_start_walk(scene, &w, stack, all->ray, all->mask);
    for (scb_candidates found = {.count = 0}; scb_is_walking(&w);) {
        scb_step_walk(scene, &w, stack, goal, &found);
        for (scb_hit hit; scb_take_candidate(&found, &hit);) {
            if (!resumes || scb_precedes(last, hit))
                has_more |= scb_insert_hit(all->hits, &count, SCB_HITS_A_WALK, hit);
        }
    }
    all->next = 0;
    all->count = count;
    all->has_more = has_more;
}

SCB_INLINE bool scb_next_for_goal(scb_scene scene, scb_all_hits *all, scb_goal goal, scb_hit *hit)
{
    if (all->next == all->count && all->has_more)
        scb_refill_hits(scene, all, goal);
    if (all->next == all->count)
        return false;
    *hit = all->hits[all->next++];
    return true;
}

/* False when there are no more. */
SCB_INLINE bool scb_all_hits_next(scb_scene scene, scb_all_hits *all, scb_hit *hit)
{
    return scb_next_for_goal(scene, all, SCB_GOAL_EACH, hit);
}

#endif
