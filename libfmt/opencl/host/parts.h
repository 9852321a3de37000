/* Passes the caller's rows through the device in parts.
 *
 * A part is what one launch works on. It crosses the bus in chunks, which fit a lane's pinned
 * memory. Rays go fastest as many parts of one chunk, each on its own thread and lane, so that
 * converting, both directions of the bus and the kernels all overlap. A query that gains from long
 * launches has few parts, and several threads convert the chunks of each. */
#ifndef SCB_OPENCL_HOST_PARTS_H
#define SCB_OPENCL_HOST_PARTS_H

#include "opencl/host/lanes.h"
#include "opencl/host/rows.h"

/* Some of the caller's rows, on the device. */
typedef struct scb_cl_part {
    scb_cl_scene *gpu;
    const scb_cl_rows *rows;
    uint64_t first; /* Of the caller's rows. */
    scb_cl_lane *lane;
    uint64_t chunk_bytes;
    scb_cl_batch batch;     /* On the lane's queue, with its buffers. */
    const double *advances; /* See scb_cl_pack_rows. NULL: all are zero. */
} scb_cl_part;

typedef struct scb_cl_host_query {
    size_t result_bytes; /* Of a row of the batch's results; 0 for no such buffer. */
    size_t field_bytes;  /* Of a row of any further buffer that `answer` needs. */
    bool is_sequential;  /* The parts must be answered in order. */
    /* Runs the query on a part, collects its results, and leaves the queue idle. */
    scb_status (*answer)(void *user, const scb_cl_part *part, scb_error *err);
    void *user;
} scb_cl_host_query;

scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_rows *rows, scb_error *err);

/* Fills or empties `staged`, which holds rows `first` to `first + count` of a transfer. Several
 * threads may run it at once. */
typedef void scb_cl_chunk_fn(void *user, void *staged, uint64_t first, size_t count);

typedef struct scb_cl_transfer {
    scb_cl_role role; /* A buffer of the part's lane. */
    size_t row_bytes;
    uint64_t count;
    scb_cl_chunk_fn *convert;
    void *user;
    uint64_t first_row; /* In the buffer. */
} scb_cl_transfer;

/* Both are in order with the lane's queue, and block. Sending makes the buffer large enough. */
scb_status scb_cl_send(const scb_cl_part *part, const scb_cl_transfer *transfer, scb_error *err);
scb_status scb_cl_receive(const scb_cl_part *part, const scb_cl_transfer *transfer, scb_error *err);

#endif
