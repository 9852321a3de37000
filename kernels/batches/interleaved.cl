/* Several rays in one work-item, for CPUs. A traversal is a chain of steps that each wait for the
 * last, and often for memory. So the rays take turns, and each prefetches what it needs next. */
#ifndef SCB_BATCHES_INTERLEAVED_CL
#define SCB_BATCHES_INTERLEAVED_CL

#include "records/batches.h"
#include "traversal/steps.cl"

enum { SCB_INTERLEAVED_RAYS = 32 }; /* One for each bit of a word. */

/* The first of this work-item's SCB_INTERLEAVED_ROWS rows. */
SCB_INLINE uint scb_first_interleaved_row(void)
{
    uint first = (uint)get_global_offset(0);
    return first + ((uint)get_global_id(0) - first) * SCB_INTERLEAVED_ROWS;
}

/* With no node pending this prefetches node 0, which spares a branch. */
SCB_INLINE void scb_prefetch_next_node(scb_scene scene, const scb_traversal *state, scb_goal goal)
{
    scb_siblings nodes = state->nodes;
    bool is_pending = SCB_PENDING(nodes);
    nodes.slots |= is_pending ? 0 : 1;
    scb_prefetch(
        scb_locate_node(scene, scb_select(is_pending, scb_take_node(state, &nodes, goal), 0)));
}

SCB_INLINE void scb_prefetch_next_leaf(scb_scene scene, const scb_traversal *state, bool corners)
{
    scb_siblings leaves = state->leaves;
    if (SCB_PENDING(leaves))
        scb_prefetch_leaf(scene, scb_take_leaf(state, &leaves), corners);
}

/* The kind of step that each ray needs next, as a bit for each ray. */
typedef struct scb_next_steps {
    uint node;
    uint leaf; /* Comes first. */
} scb_next_steps;

SCB_INLINE void scb_note_next_step(scb_next_steps *needs, const scb_traversal *states, uint i)
{
    needs->node |= (uint)(SCB_PENDING(states[i].nodes) != 0) << i;
    needs->leaf |= (uint)scb_wants_leaf_step(&states[i]) << i;
}

/* Gives each ray one step. Steps of a kind go together, so that branches are easy to predict.
 * `found` has room for each ray's candidates, or is NULL. */
SCB_INLINE scb_next_steps scb_step_interleaved(scb_scene scene, scb_traversal *states,
                                               scb_siblings (*stacks)[SCB_STACK_SIZE],
                                               scb_next_steps now, scb_goal goal,
                                               scb_candidates *found)
{
    scb_next_steps next = {0, 0};
    SCB_FOR_BITS (i, now.leaf)
        scb_prefetch_next_leaf(scene, &states[i], true);
    SCB_FOR_BITS (i, now.node & ~now.leaf) {
        scb_node_step(scene, &states[i], stacks[i], goal, false);
        scb_prefetch_next_node(scene, &states[i], goal);
        scb_note_next_step(&next, states, i);
    }
    SCB_FOR_BITS (i, next.leaf)
        scb_prefetch_next_leaf(scene, &states[i], false);
    SCB_FOR_BITS (i, now.leaf) {
        scb_leaf_step(scene, &states[i], stacks[i], goal, found ? &found[i] : 0);
        scb_note_next_step(&next, states, i);
    }
    return next;
}

#endif
