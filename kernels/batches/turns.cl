/* Several walks in one work-item, for CPUs. One ray is a chain of steps that each wait for the
 * last, and often for memory. So the walks take turns, and ask early for what each needs next. */
#ifndef SCB_TURNS_CL
#define SCB_TURNS_CL

#include "traversal/traversal.cl"

enum { SCB_WALK_COUNT = 32 }; /* One for each bit of a word. */

#define SCB_FOR_BITS(i, bits)                                                                      \
    for (uint left_ = (bits), i; left_ && (i = (uint)__builtin_ctz(left_), 1); left_ &= left_ - 1)

/* With no node pending this names the scene's first, which spares a branch. */
SCB_INLINE void scb_prefetch_node(scb_scene scene, const scb_walk *w, scb_goal goal)
{
    scb_siblings nodes = w->nodes;
    bool is_pending = SCB_PENDING(nodes);
    nodes.slots |= !is_pending;
    scb_prefetch(scb_locate_node(scene, scb_choose(is_pending, scb_take_node(w, &nodes, goal), 0)));
}

/* Fetches a walk's next stored leaf ahead or, once that is there, its corners. */
SCB_INLINE void scb_prefetch_leaf(scb_scene scene, const scb_walk *w, bool corners)
{
    scb_siblings leaves = w->leaves;
    if (SCB_HAS(LEAF_CACHE) || !SCB_PENDING(leaves))
        return;
    uint index = scb_take_leaf(w, &leaves);
    if (SCB_HAS(MOTION) && index >= scene->hot.leaf_count)
        return;
    ulong address =
        scene->directory->table_address[SCB_TABLE_BVH_LEAVES] + index * sizeof(scb_bvh_leaf);
    if (!corners) {
        scb_prefetch(scb_in_image(scene, address, 0));
        scb_prefetch(scb_in_image(scene, address + sizeof(scb_bvh_leaf) - 1, 0));
        return;
    }
    scb_bvh_leaf stored;
    SCB_READ(scene, address, &stored);
    if (SCB_HAS(LINKS) && stored.info == SCB_INSTANCE_LEAF)
        return;
#pragma unroll
    for (int corner = 0; corner < 4; corner++)
        scb_prefetch(scb_in_image(scene, scb_vertex_address(scene, stored.words[corner]), 0));
}

/* What each walk needs next, as a bit for each. */
typedef struct scb_needs {
    uint node;
    uint leaf; /* Comes first. */
} scb_needs;

SCB_INLINE void scb_note_needs(scb_needs *needs, const scb_walk *walks, uint i)
{
    needs->node |= (uint)(SCB_PENDING(walks[i].nodes) != 0) << i;
    needs->leaf |= (uint)scb_wants_leaf_step(&walks[i]) << i;
}

/* Gives each walk one step. Alike steps go together, so that branches are easy to guess.
 * `found` has room for each walk's candidates, or is NULL. */
SCB_INLINE scb_needs scb_take_turns(scb_scene scene, scb_walk *walks,
                                    scb_siblings (*stacks)[SCB_STACK_SIZE], scb_needs now,
                                    scb_goal goal, scb_candidates *found)
{
    scb_needs next = {0, 0};
    SCB_FOR_BITS (i, now.leaf)
        scb_prefetch_leaf(scene, &walks[i], true);
    SCB_FOR_BITS (i, now.node & ~now.leaf) {
        scb_node_step(scene, &walks[i], stacks[i], goal, false);
        scb_prefetch_node(scene, &walks[i], goal);
        scb_note_needs(&next, walks, i);
    }
    SCB_FOR_BITS (i, next.leaf)
        scb_prefetch_leaf(scene, &walks[i], false);
    SCB_FOR_BITS (i, now.leaf) {
        scb_leaf_step(scene, &walks[i], stacks[i], goal, found ? &found[i] : 0);
        scb_note_needs(&next, walks, i);
    }
    return next;
}

#endif
