/* Traces a batch through the per-ray calls, from a user's kernel. */
#ifndef TESTS_SUPPORT_PER_RAY_H
#define TESTS_SUPPORT_PER_RAY_H

#include <sceneblob/opencl.h>

#include <stdbool.h>

/* With -DWITH_MASK among the options, the kernels heed the batch's `mask`. */
scb_status per_ray_build(scb_cl_scene *gpu, const char *compiler_options, cl_program *out,
                         scb_error *err);

/* Uses the batch's queue, rays, results, count and mask. */
scb_status per_ray_enqueue(scb_cl_scene *gpu, cl_program program, bool any,
                           const scb_cl_batch *batch, cl_event *done, scb_error *err);

#endif
