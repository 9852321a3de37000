/* Passes the caller's rows through the device in parts, each of which is one launch.
 *
 * Several parts are under way at once, each on a lane of its own, so that converting, both
 * directions of the bus and the kernels all overlap. Rays go fastest in parts of one chunk. A query
 * that gains from long launches has few parts of many chunks. */
#ifndef SCB_OPENCL_HOST_PARTS_H
#define SCB_OPENCL_HOST_PARTS_H

#include "opencl/host/rows.h"
#include "opencl/host/transfer.h"

/* Some of the caller's rows, on the device. */
typedef struct scb_cl_part {
    scb_cl_route route;
    const scb_cl_rows *rows;
    uint64_t first;         /* Of the caller's rows. */
    scb_cl_batch batch;     /* On the lane's queue, with its buffers. */
    const double *advances; /* See scb_cl_pack_rows. NULL: all are zero. */
} scb_cl_part;

typedef scb_status scb_cl_part_fn(void *user, const scb_cl_part *part, scb_error *err);

typedef struct scb_cl_host_query {
    size_t result_bytes; /* Of a row of the batch's results; 0 for no such buffer. */
    size_t field_bytes;  /* Of a row of any further buffer that the query needs. */
    /* Enqueues the query on a part, and does not wait. NULL: `finish` does all. */
    scb_cl_part_fn *start;
    /* Collects the results, and leaves the queue idle. The parts come in order. */
    scb_cl_part_fn *finish;
    void *user;
} scb_cl_host_query;

scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_rows *rows, scb_error *err);

#endif
