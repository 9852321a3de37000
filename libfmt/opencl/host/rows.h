/* From the caller's arrays to the rows that kernels read. */
#ifndef SCB_OPENCL_HOST_ROWS_H
#define SCB_OPENCL_HOST_ROWS_H

#include "opencl/core/loaded.h"

#include <sceneblob/arrays.h>

typedef enum scb_cl_row_kind { SCB_CL_RAYS, SCB_CL_POINTS, SCB_CL_GIVEN_HITS } scb_cl_row_kind;

typedef struct scb_cl_rows {
    const scb_cl_scene *gpu;
    scb_cl_row_kind kind;
    scb_cl_arrays arrays; /* With every default spelt out. */
    size_t row_bytes;     /* On the device. */
    bool is_far;          /* The device gets scb_far_ray or scb_far_point. */
    bool needs_double;    /* Else the numbers go to the device as they are. */
    bool is_streamed;     /* The rows bypass the cache on their way to the bus. */
} scb_cl_rows;

/* An error unless `given` suits the kind. */
scb_status scb_cl_read_arrays(const scb_cl_scene *gpu, scb_cl_row_kind kind,
                              const scb_cl_arrays *given, scb_cl_rows *out, scb_error *err);

/* A distant ray is advanced along its path before it is rounded to float32. For rays that need
 * double, `advances` receives each one's distance, to be added to the t of its hits, and the result
 * is whether any is not zero. */
bool scb_cl_pack_rows(const scb_cl_rows *rows, uint64_t first, size_t count, void *out,
                      double *advances);
void scb_cl_pack_masks(const scb_cl_rows *rows, uint64_t first, size_t count, void *out);

#endif
