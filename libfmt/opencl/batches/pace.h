/* On a GPU that may drive a display, a batch is cut into launches whose size follows from how long
 * earlier batches of the same query took. */
#ifndef SCB_OPENCL_BATCHES_PACE_H
#define SCB_OPENCL_BATCHES_PACE_H

#include "opencl/core/loaded.h"

/* Where the length of a counted batch lies on the device. */
typedef struct scb_cl_count {
    cl_mem buffer; /* NULL: the batch is not counted. */
    uint32_t index;
    uint32_t first_row; /* Of the whole batch, from which the count runs. */
} scb_cl_count;

typedef scb_status scb_cl_enqueue_fn(scb_cl_scene *gpu, const void *query,
                                     const scb_cl_batch *batch, cl_event *done, scb_error *err);

/* Calls `enqueue` for each piece of a valid batch. `name` stands for the query, and must outlive
 * the scene. `count` may be NULL. */
scb_status scb_cl_enqueue_paced(scb_cl_scene *gpu, const char *name, scb_cl_enqueue_fn *enqueue,
                                const void *query, const scb_cl_batch *batch,
                                const scb_cl_count *count, cl_event *done, scb_error *err);
void scb_cl_release_paces(scb_cl_scene *gpu);

#endif
