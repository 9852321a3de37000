/* A lane is what one thread needs to pass rows through the device: a queue, pinned memory and
 * device buffers. All are slow to make, so a loaded scene keeps its lanes between calls. */
#ifndef SCB_OPENCL_HOST_LANES_H
#define SCB_OPENCL_HOST_LANES_H

#include "base/array.h"
#include "opencl/memory/buffers.h"

/* A lane's device buffers, by what they hold. */
typedef enum scb_cl_role {
    SCB_CL_ROWS,
    SCB_CL_MASKS,
    SCB_CL_RESULTS,
    SCB_CL_FIELDS,
    SCB_CL_HITS,
    SCB_CL_HIT_COUNT,
    SCB_CL_STARTS,
    SCB_CL_ROLE_COUNT
} scb_cl_role;

typedef struct scb_cl_lane {
    cl_command_queue queue; /* In order, with profiling. */
    scb_cl_pinned staging;
    cl_mem buffers[SCB_CL_ROLE_COUNT];
    uint64_t buffer_bytes[SCB_CL_ROLE_COUNT];
    SCB_ARRAY(double) advances;
    struct scb_cl_lane *next; /* Of all the scene's. */
    struct scb_cl_lane *next_idle;
} scb_cl_lane;

scb_status scb_cl_start_lanes(scb_cl_scene *gpu, scb_error *err);
void scb_cl_release_lanes(scb_cl_scene *gpu);

scb_status scb_cl_take_lane(scb_cl_scene *gpu, scb_cl_lane **out, scb_error *err);
/* Its queue must be idle. */
void scb_cl_return_lane(scb_cl_scene *gpu, scb_cl_lane *lane);

/* These leave at least `size_bytes`, and may lose the contents. */
scb_status scb_cl_fit_staging(const scb_cl_scene *gpu, scb_cl_lane *lane, size_t size_bytes,
                              scb_error *err);
scb_status scb_cl_fit_buffer(const scb_cl_scene *gpu, scb_cl_lane *lane, scb_cl_role role,
                             uint64_t size_bytes, scb_error *err);

/* Waits for the kernels on all lanes. While the caller holds the scene's lock no more can start,
 * so it may then change the scene. */
scb_status scb_cl_finish_lanes(scb_cl_scene *gpu, scb_error *err);

/* The device memory that the scene leaves. */
static inline uint64_t scb_cl_free_bytes(const scb_cl_scene *gpu)
{
    return gpu->device.memory_bytes - gpu->image_bytes - gpu->work_bytes;
}

#endif
