/* Batch kernels for CPUs, in which a work-item takes turns among several rays. A part of batch.cl.
 */
#include "batches/turns.cl"

SCB_INLINE void scb_interleave_rows(scb_scene scene, const scb_batch *batch, scb_goal goal)
{
    uint first = (uint)get_global_offset(0);
    uint next = first + ((uint)get_global_id(0) - first) * SCB_INTERLEAVED_ROWS;
    uint end = min(next + SCB_INTERLEAVED_ROWS, batch->end);
    scb_walk walks[SCB_WALK_COUNT];
    scb_siblings stacks[SCB_WALK_COUNT][SCB_STACK_SIZE];
    uint rows[SCB_WALK_COUNT];
    uint in_use = 0;
    scb_needs needs = {0, 0};
    do {
        uint idle = ~(needs.node | needs.leaf);
        SCB_FOR_BITS (i, idle & in_use)
            scb_finish_row(batch, rows[i], &walks[i], goal);
        in_use &= ~idle;
        SCB_FOR_BITS (i, idle) {
            if (next >= end)
                break;
            rows[i] = next++;
            in_use |= 1U << i;
            scb_start_row(scene, batch, rows[i], &walks[i], stacks[i]);
            scb_note_needs(&needs, walks, i);
        }
        needs = scb_take_turns(scene, walks, stacks, needs, goal, 0);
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
