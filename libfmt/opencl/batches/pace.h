/* A GPU that drives a display is reset if one launch takes about two seconds. There, a batch is cut
 * into launches whose size follows from how long earlier batches of the same query took. */
#ifndef SCB_OPENCL_BATCHES_PACE_H
#define SCB_OPENCL_BATCHES_PACE_H

#include "opencl/core/loaded.h"

typedef scb_status scb_cl_enqueue_fn(scb_cl_scene *gpu, const void *query,
                                     const scb_cl_batch *batch, cl_event *done, scb_error *err);

/* Calls `enqueue` for each piece of a valid batch. `name` stands for the query, and must outlive
 * the scene. */
scb_status scb_cl_enqueue_paced(scb_cl_scene *gpu, const char *name, scb_cl_enqueue_fn *enqueue,
                                const void *query, const scb_cl_batch *batch, cl_event *done,
                                scb_error *err);
void scb_cl_release_paces(scb_cl_scene *gpu);

/* The rows of the next launch, after `row_count` rows took `seconds` in launches of `launch_rows`.
 */
uint32_t scb_cl_next_launch_rows(uint32_t launch_rows, uint32_t row_count, double seconds);

#endif
