/* Closest-hit and any-hit for buffers of rays. */
#include "traversal/trace.cl"

typedef struct scb_batch {
    global const scb_ray *rays;
    global void *results;
    global const uint *masks;
    uint end;
    uint mask;
} scb_batch;

SCB_INLINE void scb_start_row(scb_scene scene, const scb_batch *batch, uint row, scb_walk *w,
                              scb_siblings *stack)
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
    scb_siblings stack[SCB_STACK_SIZE];
    scb_start_row(scene, batch, row, &w, stack);
    scb_run_walk(scene, &w, stack, goal, 0);
    scb_finish_row(batch, row, &w, goal);
}

kernel void scb_batch_intersect(global const scb_ray *rays, global scb_hit *hits, uint end,
                                uint mask, global const uint *masks, SCB_SCENE_ARGS)
{
    scb_trace_row(SCB_SCENE, &(private scb_batch){rays, hits, masks, end, mask}, SCB_GOAL_CLOSEST);
}

kernel void scb_batch_occluded(global const scb_ray *rays, global uchar *occluded, uint end,
                               uint mask, global const uint *masks, SCB_SCENE_ARGS)
{
    scb_trace_row(SCB_SCENE, &(private scb_batch){rays, occluded, masks, end, mask}, SCB_GOAL_ANY);
}

#if SCB_PTX
#include "batches/persistent.cl"
#elif defined(SCB_CPU)
#include "batches/interleave.cl"
#endif
