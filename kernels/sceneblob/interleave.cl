/* Batch kernels for CPUs. One ray is a chain of steps that each wait for the last, and often for
 * memory. So a work-item takes turns among several rays, and asks early for what each needs next.
 * A part of batch.cl. */

#ifndef SCB_X_WALKS
#define SCB_X_WALKS 16
#endif
enum { SCB_WALK_COUNT = SCB_X_WALKS };

#define SCB_FOR_BITS(i, bits)                                                                      \
    for (uint left_ = (bits), i; left_ && (i = (uint)__builtin_ctz(left_), 1); left_ &= left_ - 1)

/* Notes what a walk needs next, and fetches its next node ahead. */
SCB_INLINE void scb_end_turn(scb_scene scene, const scb_walk *w, uint i, uint *at_node,
                             uint *at_leaf)
{
    *at_node |= (uint)(SCB_PENDING(w->nodes) != 0) << i;
    *at_leaf |= (uint)scb_wants_leaf_step(w) << i;
#ifndef SCB_X_NO_NODE_AHEAD
    /* With no node pending this names the group's last, or the scene's first. */
    scb_siblings nodes = w->nodes;
    bool is_pending = SCB_PENDING(nodes);
    nodes.slots |= !is_pending;
    __builtin_prefetch((const void *)(size_t)scb_locate_node(
        scene, scb_choose(is_pending, scb_take_nearest(w, &nodes), 0)));
#endif
}

SCB_INLINE void scb_prefetch_in_image(scb_scene scene, ulong address)
{
    __builtin_prefetch((const void *)(size_t)scb_in_image(scene, address, 0));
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
        scb_prefetch_in_image(scene, address);
        scb_prefetch_in_image(scene, address + sizeof(scb_bvh_leaf) - 1);
        return;
    }
    scb_bvh_leaf stored;
    SCB_READ(scene, address, &stored);
    if (SCB_HAS(LINKS) && stored.info == SCB_LEAF_LINK)
        return;
#pragma unroll
    for (int corner = 0; corner < 4; corner++)
        scb_prefetch_in_image(scene, scb_vertex_address(scene, stored.words[corner]));
}

SCB_INLINE void scb_interleave_rows(scb_scene scene, const scb_batch *batch, scb_goal goal)
{
    uint first = (uint)get_global_offset(0);
    uint next = first + ((uint)get_global_id(0) - first) * SCB_INTERLEAVED_ROWS;
    uint end = min(next + SCB_INTERLEAVED_ROWS, batch->end);
    scb_walk walks[SCB_WALK_COUNT];
    scb_siblings stacks[SCB_WALK_COUNT][SCB_STACK_SIZE];
    uint rows[SCB_WALK_COUNT];
    /* A bit for each walk. */
    uint in_use = 0, at_node = 0, at_leaf = 0;
    do {
        uint idle = ~(at_node | at_leaf) & ((1UL << SCB_WALK_COUNT) - 1);
        SCB_FOR_BITS(i, idle & in_use)
        scb_finish_row(batch, rows[i], &walks[i], goal);
        in_use &= ~idle;
        SCB_FOR_BITS(i, next < end ? idle : 0)
        {
            rows[i] = next;
            scb_start_row(scene, batch, next, &walks[i], stacks[i]);
            in_use |= 1U << i;
            at_node |= (uint)scb_is_walking(&walks[i]) << i;
            if (++next == end)
                break;
        }
        uint leaf_turns = at_leaf, node_turns = at_node & ~at_leaf;
        at_node = at_leaf = 0;
#ifndef SCB_X_NO_LEAF_AHEAD
        SCB_FOR_BITS(i, leaf_turns)
        scb_prefetch_leaf(scene, &walks[i], true);
#endif
        SCB_FOR_BITS(i, node_turns)
        {
            scb_node_step(scene, &walks[i], stacks[i]);
            scb_end_turn(scene, &walks[i], i, &at_node, &at_leaf);
        }
#ifndef SCB_X_NO_LEAF_AHEAD
        SCB_FOR_BITS(i, at_leaf)
        scb_prefetch_leaf(scene, &walks[i], false);
#endif
        SCB_FOR_BITS(i, leaf_turns)
        {
            scb_leaf_step(scene, &walks[i], stacks[i], goal, 0);
            at_node |= (uint)(SCB_PENDING(walks[i].nodes) != 0) << i;
            at_leaf |= (uint)scb_wants_leaf_step(&walks[i]) << i;
        }
    } while (in_use);
}

kernel void scb_interleave_intersect(global const scb_ray *rays, global scb_hit *hits, uint end,
                                     uint mask, global const uint *masks, SCB_SCENE_ARGS)
{
    const scb_batch batch = {rays, hits, masks, end, mask};
    scb_interleave_rows(SCB_SCENE, &batch, SCB_GOAL_CLOSEST);
}

kernel void scb_interleave_occluded(global const scb_ray *rays, global uchar *occluded, uint end,
                                    uint mask, global const uint *masks, SCB_SCENE_ARGS)
{
    const scb_batch batch = {rays, occluded, masks, end, mask};
    scb_interleave_rows(SCB_SCENE, &batch, SCB_GOAL_ANY);
}
