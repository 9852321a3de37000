/* The arguments of a batch of rays, and reading and writing its rows. */
#ifndef SCB_BATCHES_BATCH_CL
#define SCB_BATCHES_BATCH_CL

#include "records/batches.h"
#include "traversal/steps.cl"

typedef struct scb_batch {
    global const scb_ray *rays;
    global void *results;
    uint end;
    uint mask;
    global const uint *masks; /* One per ray, or NULL. */
} scb_batch;

/* The first parameters of a kernel that traces rays, and in such a kernel the batch they make. */
#define SCB_BATCH_ARGS                                                                             \
    global const scb_ray *rays, global void *results, uint end, uint mask, global const uint *masks
#define SCB_BATCH (&(const private scb_batch){rays, results, end, mask, masks})

SCB_INLINE uint scb_row_mask(uint mask, global const uint *masks, uint row)
{
    return masks ? mask & masks[row] : mask;
}

SCB_INLINE void scb_start_row(scb_scene scene, const scb_batch *batch, uint row,
                              scb_traversal *state, scb_siblings *stack)
{
    float4 origin = ((global const float4 *)batch->rays)[2 * (ulong)row];
    float4 direction = ((global const float4 *)batch->rays)[2 * (ulong)row + 1];
    scb_ray ray = scb_make_ray(origin.xyz, direction.xyz, origin.w, direction.w);
    scb_start_traversal(scene, state, stack, ray, scb_row_mask(batch->mask, batch->masks, row));
}

SCB_INLINE void scb_finish_row(const scb_batch *batch, uint row, const scb_traversal *state,
                               scb_goal goal)
{
    if (goal == SCB_GOAL_ANY)
        ((global uchar *)batch->results)[row] = state->hit.triangle != SCB_NONE;
    else
        ((global scb_hit *)batch->results)[row] = scb_final_hit(state);
}

#endif
