/* Queries on rays or points in device memory. */
#ifndef SCB_OPENCL_BATCHES_BATCH_H
#define SCB_OPENCL_BATCHES_BATCH_H

#include "opencl/batches/pace.h"
#include "opencl/memory/buffers.h"
#include "opencl/programs/programs.h"
#include "records/batches.h"

#include <sceneblob/queries.h>

/* A kernel whose parameters are the rays or points, the results, the end row, the mask, the masks,
 * perhaps the three members of `count`, any extras and SCB_SCENE_ARGS. */
typedef struct scb_cl_batch_kernel {
    const char *file;
    const char *name;
    const char *options; /* As in scb_cl_launch. */
    size_t group_size;   /* 0: one work-item per row. */
    size_t item_count;   /* With a group size. */
    scb_cl_argument extras[4];
    bool takes_counts; /* As SCB_BATCH_ARGS does. */
    scb_cl_count count;
} scb_cl_batch_kernel;

/* The size of a ray or point in a batch with these flags. */
static inline size_t scb_cl_row_bytes(bool of_points, uint32_t flags)
{
    if (flags & SCB_CL_FAR_ROWS)
        return of_points ? sizeof(scb_far_point) : sizeof(scb_far_ray);
    return of_points ? sizeof(scb_point) : sizeof(scb_ray);
}

/* The program for a batch's kind of rows, from the name of a file in kernels/batches. */
#define SCB_CL_BATCH_FILE(batch, name)                                                             \
    ((batch)->flags & SCB_CL_FAR_ROWS ? "batches/far_" name : "batches/" name)

/* An error unless a caller's batch is valid, and its buffers hold its rows. */
scb_status scb_cl_check_batch(const scb_cl_batch *batch, bool of_points, size_t result_bytes,
                              scb_error *err);
/* The part of that which concerns rows, for a batch that may have no rays or points. */
scb_status scb_cl_check_batch_rows(const scb_cl_batch *batch, bool of_points, bool has_input,
                                   size_t result_bytes, scb_error *err);
/* An error for flags that are not `allowed`, and for a mask without its flag. */
scb_status scb_cl_check_flags(uint32_t flags, uint32_t allowed, uint32_t mask, scb_error *err);

scb_status scb_cl_enqueue_batch(scb_cl_scene *gpu, const scb_cl_batch_kernel *kernel,
                                const scb_cl_batch *batch, cl_event *done, scb_error *err);

/* The two ways to give a work-item several rays. On a CPU it takes an even share. Persistent
 * work-items claim rows from a counter, which each batch has to itself since batches on several
 * queues may run at once; the caller releases it. */
void scb_cl_interleave_rows(const scb_cl_scene *gpu, scb_cl_batch_kernel *kernel,
                            const scb_cl_batch *batch);
scb_status scb_cl_create_counter(const scb_cl_scene *gpu, cl_mem *out, scb_error *err);

#endif
