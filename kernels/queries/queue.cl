/* Queues of rays that kernels fill, for batches whose count lies in a buffer. */
#ifndef SCB_QUERIES_QUEUE_CL
#define SCB_QUERIES_QUEUE_CL

#include "scene/floats.cl"

typedef struct scb_queue {
    global scb_ray *rays; /* The start of a buffer, or any row of it. */
    global uint *count;   /* Starts at 0. Rays that found no room are counted too. */
    uint capacity;
} scb_queue;

/* The number of rays that earlier kernels put in the queue. */
SCB_INLINE uint scb_queue_length(scb_queue queue)
{
    return min(*queue.count, queue.capacity);
}

/* These two move a ray as two vectors, which a compiler cannot do for a plain copy. */
SCB_INLINE scb_ray scb_load_ray(global const scb_ray *rays, uint row)
{
    global const float4 *halves = (global const float4 *)(rays + row);
    return scb_make_ray(halves[0].xyz, halves[1].xyz, halves[0].w, halves[1].w);
}

SCB_INLINE void scb_store_ray(global scb_ray *rays, uint row, scb_ray ray)
{
    global float4 *halves = (global float4 *)(rays + row);
    halves[0] = (float4)(vload3(0, ray.origin), ray.tmin);
    halves[1] = (float4)(vload3(0, ray.direction), ray.tmax);
}

/* Claims `count` rows in a run, which the caller then fills, and gives the first. Those from the
 * capacity on do not exist. On a CPU, whose cores pay dearly for sharing a counter, it is faster to
 * give a work-item some dozens of rays and to claim their rows at once. */
SCB_INLINE uint scb_claim_rows(scb_queue queue, uint count)
{
    return count == 1 ? scb_increment(queue.count) : atomic_add(queue.count, count);
}

/* Gives the ray's row, or SCB_NONE if the queue is full. Any subset of the work-items may call
 * this, on any queues. The order of the rows differs from run to run. */
SCB_INLINE uint scb_append_ray(scb_queue queue, scb_ray ray)
{
    uint row = scb_claim_rows(queue, 1);
    if (row >= queue.capacity)
        return SCB_NONE;
    scb_store_ray(queue.rays, row, ray);
    return row;
}

#endif
