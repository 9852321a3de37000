/* Closest-hit and any-hit for buffers of rays. */
#define SCB_STRICT_MATH /* The library builds these kernels itself, without fast-math. */
#include "batches/batch.cl"
#include "traversal/finish.cl"

SCB_INLINE void scb_trace_row(scb_scene scene, const scb_batch *batch, scb_goal goal)
{
    if (get_global_id(0) >= batch->end)
        return;
    uint row = scb_batch_row(batch, (uint)(get_global_id(0) - get_global_offset(0)));
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_start_row(scene, batch, row, &state, stack);
    scb_finish_traversal(scene, &state, stack, goal, true);
    scb_finish_row(batch, row, &state, goal);
}

kernel void scb_batch_intersect(SCB_BATCH_ARGS, SCB_SCENE_ARGS)
{
    scb_trace_row(SCB_SCENE, SCB_BATCH, SCB_GOAL_CLOSEST);
}

kernel void scb_batch_occluded(SCB_BATCH_ARGS, SCB_SCENE_ARGS)
{
    scb_trace_row(SCB_SCENE, SCB_BATCH, SCB_GOAL_ANY);
}

#if !defined(SCB_INTERLEAVES_RAYS)
#include "batches/persistent.cl"
#else
#include "batches/interleaved.cl"
#include "batches/vector_packet.cl"

/* Traces the rays from number `next` on as packets, while that pays. Gives the first one left. */
SCB_INLINE uint scb_trace_packets(scb_scene scene, const scb_batch *batch, uint next, uint end,
                                  scb_traversal *states, scb_siblings (*stacks)[SCB_STACK_SIZE],
                                  scb_goal goal)
{
    for (int gain = 0; gain >= 0 && next + SCB_PACKET_RAYS <= end; next += SCB_PACKET_RAYS) {
        scb_vector_packet packet;
        uint rows[SCB_PACKET_RAYS];
        uint lanes = 0;
#pragma unroll 1
        for (uint i = 0; i < SCB_PACKET_RAYS; i++) {
            rows[i] = scb_batch_row(batch, next + i - (uint)get_global_offset(0));
            scb_start_row(scene, batch, rows[i], &states[i], stacks[i]);
            scb_fill_lane(&packet, i, &states[i]);
            lanes |= (uint)scb_is_traversing(&states[i]) << i;
        }
        if (scb_is_scattered(&packet, lanes))
            break;
        /* Recent packets say most about the next. */
        gain = gain / 2 + scb_trace_vector_packet(scene, &packet, states, stacks, goal, lanes);
#pragma unroll 1
        for (uint i = 0; i < SCB_PACKET_RAYS; i++)
            scb_finish_row(batch, rows[i], &states[i], goal);
    }
    return next;
}

SCB_INLINE void scb_interleave_rays(scb_scene scene, const scb_batch *batch, uint next, uint end,
                                    scb_traversal *states, scb_siblings (*stacks)[SCB_STACK_SIZE],
                                    scb_goal goal)
{
    uint rows[SCB_INTERLEAVED_RAYS];
    uint in_use = 0;
    scb_next_steps needs = {0, 0};
    do {
        uint idle = ~(needs.node | needs.leaf);
        SCB_FOR_BITS (i, idle & in_use)
            scb_finish_row(batch, rows[i], &states[i], goal);
        in_use &= ~idle;
        SCB_FOR_BITS (i, idle) {
            if (next >= end)
                break;
            rows[i] = scb_batch_row(batch, next++ - (uint)get_global_offset(0));
            in_use |= 1U << i;
            scb_start_row(scene, batch, rows[i], &states[i], stacks[i]);
            scb_note_next_step(&needs, states, i);
        }
        needs = scb_step_interleaved(scene, states, stacks, needs, goal, 0);
    } while (in_use);
}

/* Packets are tried again after a pause, which grows while they fail at once. */
SCB_INLINE void scb_interleave_rows(scb_scene scene, const scb_batch *batch, scb_goal goal)
{
    enum { FIRST_PAUSE = 128, PAUSE_GROWTH = 16 };
    const uint2 share = scb_interleaved_rows(batch->end);
    scb_traversal states[SCB_INTERLEAVED_RAYS];
    scb_siblings stacks[SCB_INTERLEAVED_RAYS][SCB_STACK_SIZE];
    for (uint first = share.x, pause = FIRST_PAUSE; first < share.y;) {
        uint next = scb_trace_packets(scene, batch, first, share.y, states, stacks, goal);
        pause = next - first > SCB_PACKET_RAYS ? FIRST_PAUSE : pause * PAUSE_GROWTH;
        first = min(next + pause, share.y);
        scb_interleave_rays(scene, batch, next, first, states, stacks, goal);
    }
}

kernel void scb_interleave_intersect(SCB_BATCH_ARGS, SCB_SCENE_ARGS)
{
    scb_interleave_rows(SCB_SCENE, SCB_BATCH, SCB_GOAL_CLOSEST);
}

kernel void scb_interleave_occluded(SCB_BATCH_ARGS, SCB_SCENE_ARGS)
{
    scb_interleave_rows(SCB_SCENE, SCB_BATCH, SCB_GOAL_ANY);
}
#endif
