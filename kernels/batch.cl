/* Closest-hit and any-hit for buffers of rays. */
#include "sceneblob/trace.cl"

#ifdef SCB_X_GROUP
#define SCB_X_ATTR __attribute__((reqd_work_group_size(SCB_X_GROUP, 1, 1)))
#else
#define SCB_X_ATTR
#endif
typedef struct scb_batch {
    global const scb_ray *rays;
    global void *results;
    global const uint *masks;
    uint end;
    uint mask;
} scb_batch;

SCB_INLINE void scb_start_row(scb_scene scene, const scb_batch *batch, uint row, scb_walk *w,
                              scb_group_entry *stack)
{
    float4 from = ((global const float4 *)batch->rays)[2 * (ulong)row];
    float4 along = ((global const float4 *)batch->rays)[2 * (ulong)row + 1];
    scb_ray ray = {{from.x, from.y, from.z}, from.w, {along.x, along.y, along.z}, along.w};
    scb_start_walk(scene, w, stack, ray,
                   batch->masks ? batch->mask & batch->masks[row] : batch->mask);
}

SCB_INLINE void scb_finish_row(const scb_batch *batch, uint row, const scb_walk *w, scb_goal goal)
{
    if (goal == SCB_GOAL_ANY)
        ((global uchar *)batch->results)[row] = w->hit.triangle != SCB_NONE;
    else
        ((global scb_hit *)batch->results)[row] = scb_final_hit(w);
}

SCB_INLINE void scb_trace_row(scb_scene scene, const scb_batch *batch, scb_goal goal)
{
    uint row = (uint)get_global_id(0);
    if (row >= batch->end)
        return;
    scb_walk w;
    scb_group_entry stack[SCB_STACK_SIZE];
    scb_start_row(scene, batch, row, &w, stack);
    scb_run_walk(scene, &w, stack, goal, 0);
    scb_finish_row(batch, row, &w, goal);
}

kernel SCB_X_ATTR void scb_batch_intersect(global const scb_ray *rays, global scb_hit *hits, uint end,
                                uint mask, global const uint *masks, SCB_SCENE_ARGS)
{
    scb_trace_row(SCB_SCENE, &(private scb_batch){rays, hits, masks, end, mask}, SCB_GOAL_CLOSEST);
}

kernel SCB_X_ATTR void scb_batch_occluded(global const scb_ray *rays, global uchar *occluded, uint end,
                               uint mask, global const uint *masks, SCB_SCENE_ARGS)
{
    scb_trace_row(SCB_SCENE, &(private scb_batch){rays, occluded, masks, end, mask}, SCB_GOAL_ANY);
}

#if SCB_PTX

#ifndef SCB_X_REFILL
#define SCB_X_REFILL 8
#endif
#ifndef SCB_X_LEAF
#define SCB_X_LEAF 8
#endif
#ifndef SCB_X_CLAIM
#define SCB_X_CLAIM 64
#endif
#define SCB_WARP 0xffffffffU

/* Warps that stay, and give lanes new rays as they finish, after Aila and Laine (2009). */
SCB_INLINE void scb_trace_rows(scb_scene scene, const scb_batch *batch, global uint *next_row,
                               scb_goal goal)
{
    scb_walk w;
    scb_group_entry stack[SCB_STACK_SIZE];
    scb_stop_walk(&w);
    uint row = SCB_NONE;
    uint next = 0; /* Of the rows that the warp has claimed. */
    uint lower_lanes;
    __asm__("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    for (;;) {
        bool is_idle = !scb_is_walking(&w);
        uint idle = scb_ballot(SCB_WARP, is_idle);
        if (is_idle && row < batch->end)
            scb_finish_row(batch, row, &w, goal);
        uint left = -next % SCB_X_CLAIM;
        uint rank = popcount(idle & lower_lanes);
        uint taken = next + rank;
        if (popcount(idle) > left && next < batch->end) {
            uint claim = lower_lanes ? 0 : atomic_add(next_row, SCB_X_CLAIM);
            __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(claim));
            next = claim - left;
            taken = rank < left ? taken : next + rank;
        }
        next += popcount(idle);
        if (is_idle) {
            row = taken;
            if (row < batch->end)
                scb_start_row(scene, batch, row, &w, stack);
        }
        if (!scb_ballot(SCB_WARP, row < batch->end))
            return;
#ifdef SCB_X_WASTE
        uint waste = 0;
        uint max_waste = next < batch->end ? SCB_X_WASTE : ~0U;
#else
        uint least_busy = next < batch->end ? 32 - SCB_X_REFILL : 0;
#endif
        uint busy;
        do {
#ifdef SCB_X_TWICE
            if (scb_wants_node_step(&w))
                scb_node_step(scene, &w, stack);
#endif
            if (scb_wants_node_step(&w))
                scb_node_step(scene, &w, stack);
            busy = popcount(scb_ballot(SCB_WARP, scb_is_walking(&w)));
#ifdef SCB_X_ALL
            while (scb_wants_leaf_step(&w))
#elif SCB_X_LEAF == 0
            if (scb_wants_leaf_step(&w))
#else
            uint moving = popcount(scb_ballot(SCB_WARP, scb_wants_node_step(&w)));
            if ((busy - moving) * 32 >= busy * SCB_X_LEAF && scb_wants_leaf_step(&w))
#endif
                scb_leaf_step(scene, &w, stack, goal, 0);
#ifdef SCB_X_WASTE
            waste += 32 - busy;
        } while (busy && waste < max_waste);
#else
        } while (busy > least_busy);
#endif
    }
}

kernel SCB_X_ATTR void scb_refill_intersect(global const scb_ray *rays, global scb_hit *hits, uint end,
                                 uint mask, global const uint *masks, global uint *next_row,
                                 SCB_SCENE_ARGS)
{
    scb_trace_rows(SCB_SCENE, &(private scb_batch){rays, hits, masks, end, mask}, next_row,
                   SCB_GOAL_CLOSEST);
}

kernel SCB_X_ATTR void scb_refill_occluded(global const scb_ray *rays, global uchar *occluded, uint end,
                                uint mask, global const uint *masks, global uint *next_row,
                                SCB_SCENE_ARGS)
{
    scb_trace_rows(SCB_SCENE, &(private scb_batch){rays, occluded, masks, end, mask}, next_row,
                   SCB_GOAL_ANY);
}

#endif
