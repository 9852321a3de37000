/* The arguments of a batch of rays, and reading and writing its rows. */
#ifndef SCB_BATCHES_BATCH_CL
#define SCB_BATCHES_BATCH_CL

#include "queries/queue.cl"
#include "records/batches.h"
#include "traversal/steps.cl"

#ifdef SCB_CAMERA_ROWS
#include "batches/tiles.cl"
#define SCB_CAMERA_ARGS , scb_picture picture, global const float4 *samples
#define SCB_CAMERA_FIELDS , picture, scb_frame_of_camera(&picture.camera), samples
#else
#define SCB_CAMERA_ARGS
#define SCB_CAMERA_FIELDS
#endif

typedef struct scb_batch {
    global const scb_ray *rays;
    global void *results;
    uint end;
    uint mask;
    global const uint *masks; /* One per ray, or NULL. */
#ifdef SCB_CAMERA_ROWS
    scb_picture picture;
    scb_camera_frame frame;
    global const float4 *samples;
#endif
} scb_batch;

/* The host's `end`, lowered by a count that lies on the device and runs from row `count_start`. */
SCB_INLINE uint scb_counted_end(uint end, global const uint *counts, uint count_index,
                                uint count_start)
{
    uint first = (uint)get_global_offset(0);
    return counts ? first + min(end - first, sub_sat(counts[count_index], first - count_start))
                  : end;
}

/* The first parameters of a kernel that traces rays, and in such a kernel the batch they make. */
#define SCB_BATCH_ARGS                                                                             \
    global const scb_ray *rays, global void *results, uint end, uint mask,                         \
        global const uint *masks, global const uint *counts, uint count_index,                     \
        uint count_start SCB_CAMERA_ARGS
#define SCB_BATCH                                                                                  \
    (&(const private scb_batch){rays, results,                                                     \
                                scb_counted_end(end, counts, count_index, count_start), mask,      \
                                masks SCB_CAMERA_FIELDS})

SCB_INLINE uint scb_batch_count(const scb_batch *batch)
{
    return batch->end - (uint)get_global_offset(0);
}

/* The row of the batch's ray number `index`. */
SCB_INLINE uint scb_batch_row(const scb_batch *batch, uint index)
{
    index += (uint)get_global_offset(0);
#ifdef SCB_CAMERA_ROWS
    return scb_tiled_pixel(&batch->picture, index);
#else
    return index;
#endif
}

SCB_INLINE uint scb_row_mask(uint mask, global const uint *masks, uint row)
{
    return masks ? mask & masks[row] : mask;
}

SCB_INLINE void scb_start_row(scb_scene scene, const scb_batch *batch, uint row,
                              scb_traversal *state, scb_siblings *stack)
{
#ifdef SCB_FAR_ROWS
    global const scb_far_ray *far = (global const scb_far_ray *)batch->rays + row;
    scb_ray ray = scb_load_ray(&far->ray, 0);
    /* Only the sum of an anchor and an origin matters. */
    const scb_device_scene anchored = scb_anchor_scene(scene, vload3(0, far->residual));
    scene = &anchored;
#elif defined(SCB_CAMERA_ROWS)
    scb_ray ray = scb_pixel_ray(&batch->picture, &batch->frame, batch->samples, row);
    if (batch->rays)
        scb_store_ray((global scb_ray *)batch->rays, row, ray);
#else
    scb_ray ray = scb_load_ray(batch->rays, row);
#endif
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
