/* Moves rows between the caller's memory and a lane's buffers. They go in chunks through the lane's
 * two slots of pinned memory, so that several threads convert one chunk while another is on the
 * bus. */
#ifndef SCB_OPENCL_HOST_TRANSFER_H
#define SCB_OPENCL_HOST_TRANSFER_H

#include "opencl/host/lanes.h"

/* How a call's rows travel. */
typedef struct scb_cl_route {
    scb_cl_scene *gpu;
    scb_cl_lane *lane;
    uint64_t chunk_bytes;
    uint32_t thread_count;
} scb_cl_route;

/* Fills or empties `staged`, which holds rows `first` to `first + count` of a transfer. `first` is
 * a multiple of SCB_FIELD_TILE_ROWS. Several threads may run it at once. */
typedef void scb_cl_convert_fn(void *user, void *staged, uint64_t first, size_t count);

typedef struct scb_cl_transfer {
    scb_cl_role role;
    size_t row_bytes;
    uint64_t count;
    scb_cl_convert_fn *convert;
    void *user;
    uint64_t first_row; /* In the buffer. */
} scb_cl_transfer;

/* Makes the buffer large enough, and returns once all rows are converted and enqueued. */
scb_status scb_cl_send(const scb_cl_route *route, const scb_cl_transfer *transfer, scb_error *err);

/* The first enqueues the first chunk and returns. The second waits for all chunks and converts
 * them. The lane must carry nothing else between the two. */
scb_status scb_cl_start_receiving(const scb_cl_route *route, const scb_cl_transfer *transfer,
                                  scb_error *err);
scb_status scb_cl_finish_receiving(const scb_cl_route *route, const scb_cl_transfer *transfer,
                                   scb_error *err);

static inline scb_status scb_cl_receive(const scb_cl_route *route, const scb_cl_transfer *transfer,
                                        scb_error *err)
{
    SCB_TRY(scb_cl_start_receiving(route, transfer, err));
    return scb_cl_finish_receiving(route, transfer, err);
}

#endif
