/* Queries on rays or points in host memory: into device coordinates, through the device in parts,
 * and back. */
#ifndef SCB_OPENCL_BATCHES_HOST_BATCH_H
#define SCB_OPENCL_BATCHES_HOST_BATCH_H

#include "opencl/batches/batch.h"

/* Some of the caller's rows, on the device. */
typedef struct scb_cl_part {
    scb_cl_scene *gpu;
    const scb_cl_host_rays *input;
    uint64_t first; /* Row of the input. */
    scb_cl_batch batch;
    /* A distant ray is advanced along its path before it is rounded to float32. This has that
     * distance for each ray, to be added to its hits' t, or is NULL if no ray was converted. */
    double *advances;
    void *converted; /* The rows to send, or NULL if the caller's will do. */
    scb_cl_pinned staging;
} scb_cl_part;

typedef struct scb_cl_host_query scb_cl_host_query;
struct scb_cl_host_query {
    bool of_points;
    size_t result_bytes; /* Per row, on the device. */
    void *results;       /* The caller's. */
    /* Runs the query on a part, and collects its results. */
    scb_status (*run)(const scb_cl_host_query *query, const scb_cl_part *part, scb_error *err);
    void *user;
};

scb_status scb_cl_check_host_rays(const scb_cl_host_rays *rays, scb_error *err);

/* Checks the rays, and runs the query on parts that fit the device. */
scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_host_rays *rays, scb_error *err);

/* Waits for `done`, releases it, and reads the part's results to their place in the caller's. */
scb_status scb_cl_read_part(const scb_cl_host_query *query, const scb_cl_part *part, cl_event done,
                            scb_error *err);

/* Fill rows `first` to `end` - 1 of a scb_cl_part's `converted` (host_rows.c). */
scb_status scb_cl_convert_rays(void *context, uint64_t first, uint64_t end, scb_error *err);
scb_status scb_cl_convert_points(void *context, uint64_t first, uint64_t end, scb_error *err);

#endif
