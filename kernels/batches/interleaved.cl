/* Several rays in one work-item, for CPUs. A traversal is a chain of steps that each wait for the
 * last, and often for memory. So the rays take turns, and each prefetches what it needs next.
 *
 * A step is itself too long a chain for a core to overlap with the next ray's. So each part of it
 * is a short loop over the rays, and what only some of them need is a loop of its own. */
#ifndef SCB_BATCHES_INTERLEAVED_CL
#define SCB_BATCHES_INTERLEAVED_CL

#include "records/batches.h"
#include "traversal/steps.cl"

enum { SCB_INTERLEAVED_RAYS = 32 }; /* A set of rays is a word with a bit for each. */

/* This work-item's even share of the rows below `end`: those from x up to y. */
SCB_INLINE uint2 scb_interleaved_rows(uint end)
{
    uint first = (uint)get_global_offset(0), count = end - first;
    uint step = (uint)get_global_size(0) * SCB_INTERLEAVED_ROWS;
    uint share = (count + step - 1) / step * SCB_INTERLEAVED_ROWS;
    uint start = ((uint)get_global_id(0) - first) * share;
    return first + min((uint2)(start, start + share), count);
}

/* The kind of step that each ray needs next. */
typedef struct scb_next_steps {
    uint node;
    uint leaf;      /* Comes first. */
    uint returning; /* Of `leaf`, those that have none to read, but return from an instance. */
} scb_next_steps;

SCB_INLINE void scb_note_next_step(scb_next_steps *needs, const scb_traversal *states, uint i)
{
    needs->node |= (uint)(SCB_PENDING(states[i].nodes) != 0) << i;
    needs->leaf |= (uint)scb_wants_leaf_step(&states[i]) << i;
    needs->returning |= (uint)(scb_is_returning(&states[i]) & !SCB_PENDING(states[i].leaves)) << i;
}

/* The start of scb_node_step. */
SCB_INLINE void scb_take_nodes(scb_scene scene, scb_traversal *states,
                               scb_siblings (*stacks)[SCB_STACK_SIZE], uint rays, scb_goal goal,
                               uint *indices)
{
    SCB_FOR_BITS (i, rays) {
        scb_siblings nodes = states[i].nodes;
        indices[i] = scb_take_node(&states[i], &nodes, goal);
        scb_prefetch(scb_locate_node(scene, indices[i]));
        scb_push_nodes(&states[i], stacks[i], nodes);
    }
}

/* The rest of it. */
SCB_INLINE scb_next_steps scb_visit_nodes(scb_scene scene, scb_traversal *states,
                                          scb_siblings (*stacks)[SCB_STACK_SIZE], uint rays,
                                          const uint *indices)
{
    uint hits[SCB_INTERLEAVED_RAYS];
    SCB_FOR_BITS (i, rays) {
        const scb_node node = scb_fetch_node(scene, indices[i]);
        hits[i] = scb_test_node(scene, &states[i], &node);
    }
    scb_next_steps next = {0, 0};
    SCB_FOR_BITS (i, rays) {
        const scb_node node = scb_fetch_node(scene, indices[i]);
        scb_queue_children(&states[i], &node, hits[i]);
        scb_pop_nodes(&states[i], stacks[i]);
        scb_note_next_step(&next, states, i);
    }
    return next;
}

SCB_INLINE void scb_prefetch_leaves(scb_scene scene, const scb_traversal *states, uint rays,
                                    bool corners)
{
    enum { MAX_CACHED_LEAVES = 8192 }; /* With their nodes and corners, about half a megabyte. */
    SCB_FOR_BITS (i, scene->hot.leaf_count > MAX_CACHED_LEAVES ? rays : 0) {
        scb_siblings leaves = states[i].leaves;
        scb_prefetch_leaf(scene, scb_take_leaf(&states[i], &leaves), corners);
    }
}

/* A leaf of primitives after the quick test with which scb_test_primitives starts. */
typedef struct scb_screened_leaf {
    scb_leaf leaf;
    scb_quad quad; /* With `possible`, only for triangles. */
    uint possible;
    uint index;
} scb_screened_leaf;

/* False if the ray misses the leaf. */
SCB_INLINE bool scb_screen_leaf(scb_scene scene, const scb_traversal *state, uint index,
                                const scb_leaf *leaf, scb_screened_leaf *out)
{
    out->leaf = *leaf;
    out->index = index;
    if (SCB_IS_ROUND_LEAF(*leaf))
        return scb_may_hit_round(state, leaf);
    const scb_quad quad = scb_sheared_leaf(scene, state, index, leaf);
    out->quad = quad;
    return scb_may_hit_quad(&quad, &out->possible) & ((leaf->mask & state->mask) != 0);
}

SCB_INLINE void scb_test_screened(scb_scene scene, scb_traversal *state,
                                  const scb_screened_leaf *screened, scb_goal goal,
                                  scb_candidates *found)
{
    if (SCB_IS_ROUND_LEAF(screened->leaf))
        scb_test_round_leaf(scene, state, screened->index, &screened->leaf, goal, found);
    else
        scb_test_triangles(scene, state, screened->index, &screened->leaf, screened->quad,
                           screened->possible, goal, found);
}

/* scb_leaf_step. */
SCB_INLINE void scb_visit_leaves(scb_scene scene, scb_traversal *states,
                                 scb_siblings (*stacks)[SCB_STACK_SIZE], uint rays, scb_goal goal,
                                 scb_candidates *found)
{
    scb_screened_leaf screened[SCB_INTERLEAVED_RAYS];
    uint may_hit = 0;
    SCB_FOR_BITS (i, rays) {
        uint index;
        scb_leaf leaf;
        if (scb_reach_primitives(scene, &states[i], stacks[i], goal, &index, &leaf))
            may_hit |= (uint)scb_screen_leaf(scene, &states[i], index, &leaf, &screened[i]) << i;
    }
    SCB_FOR_BITS (i, may_hit)
        scb_test_screened(scene, &states[i], &screened[i], goal, found ? &found[i] : 0);
}

/* Gives each ray one step. `found` has room for each ray's candidates, or is NULL. */
SCB_INLINE scb_next_steps scb_step_interleaved(scb_scene scene, scb_traversal *states,
                                               scb_siblings (*stacks)[SCB_STACK_SIZE],
                                               scb_next_steps now, scb_goal goal,
                                               scb_candidates *found)
{
    uint at_nodes = now.node & ~now.leaf, indices[SCB_INTERLEAVED_RAYS];
    scb_take_nodes(scene, states, stacks, at_nodes, goal, indices);
    scb_prefetch_leaves(scene, states, now.leaf & ~now.returning, true);
    scb_next_steps next = scb_visit_nodes(scene, states, stacks, at_nodes, indices);
    scb_visit_leaves(scene, states, stacks, now.leaf, goal, found);
    SCB_FOR_BITS (i, now.leaf)
        scb_note_next_step(&next, states, i);
    scb_prefetch_leaves(scene, states, next.leaf & ~next.returning, false);
    return next;
}

#endif
