/* A lane is what some rows need to pass through the device: a queue, pinned memory and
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

/* Pinned memory for one chunk. */
typedef struct scb_cl_slot {
    scb_cl_pinned memory;
    cl_event transfer; /* The last one that uses the memory, or NULL. */
} scb_cl_slot;

typedef struct scb_cl_lane {
    cl_command_queue queue; /* In order, with profiling. */
    scb_cl_slot slots[2];
    uint32_t last_slot;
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

/* Makes an idle lane start at its first slot again, so that like work finds slots that fit. */
void scb_cl_rewind_lane(scb_cl_lane *lane);
/* For a transfer that nothing needs to wait for. */
void scb_cl_forget_transfer(scb_cl_slot *slot);

/* These leave at least `size_bytes`, and may lose the contents. */
scb_status scb_cl_fit_slot(const scb_cl_scene *gpu, scb_cl_slot *slot, size_t size_bytes,
                           uint32_t thread_count, scb_error *err);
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
