#include "opencl/host/lanes.h"

#include "base/sizes.h"

typedef struct scb_cl_lanes {
    pthread_mutex_t lock; /* Not the scene's, which a thread holds while it builds a kernel. */
    scb_cl_lane *all;     /* Grows only at its head. */
    scb_cl_lane *idle;    /* The last one used comes first, since its buffers are likely to fit. */
    uint64_t idle_bytes;  /* In the device buffers of the idle lanes. */
} scb_cl_lanes;

scb_status scb_cl_start_lanes(scb_cl_scene *gpu, scb_error *err)
{
    gpu->lanes = calloc(1, sizeof *gpu->lanes);
    if (!gpu->lanes)
        return scb_fail_memory(err);
    pthread_mutex_init(&gpu->lanes->lock, NULL);
    return SCB_OK;
}

static uint64_t held_bytes(const scb_cl_lane *lane)
{
    uint64_t sum = lane->advances.capacity * sizeof(double);
    for (scb_cl_role role = 0; role < SCB_CL_ROLE_COUNT; role++)
        sum += lane->buffer_bytes[role];
    return sum;
}

static void drop_buffer(scb_cl_lane *lane, scb_cl_role role)
{
    scb_cl_release_buffer(lane->buffers[role]);
    lane->buffers[role] = NULL;
    lane->buffer_bytes[role] = 0;
}

static void drop_buffers(scb_cl_lane *lane)
{
    for (scb_cl_role role = 0; role < SCB_CL_ROLE_COUNT; role++)
        drop_buffer(lane, role);
    free(lane->advances.items);
    lane->advances.items = NULL;
    lane->advances.capacity = 0;
}

void scb_cl_release_lanes(scb_cl_scene *gpu)
{
    if (!gpu->lanes)
        return;
    for (scb_cl_lane *lane = gpu->lanes->all, *next; lane; lane = next) {
        next = lane->next;
        drop_buffers(lane);
        scb_cl_unpin(gpu, &lane->slots[0].memory, SCB_OK, NULL);
        scb_cl_unpin(gpu, &lane->slots[1].memory, SCB_OK, NULL);
        clReleaseCommandQueue(lane->queue);
        free(lane);
    }
    pthread_mutex_destroy(&gpu->lanes->lock);
    free(gpu->lanes);
}

static scb_status create_lane(scb_cl_scene *gpu, scb_cl_lane **out, scb_error *err)
{
    scb_cl_lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return scb_fail_memory(err);
    cl_int code;
    lane->queue =
        clCreateCommandQueue(gpu->context, gpu->device.id, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != CL_SUCCESS) {
        free(lane);
        return scb_cl_check(code, "create an OpenCL queue", err);
    }
    pthread_mutex_lock(&gpu->lanes->lock);
    lane->next = gpu->lanes->all;
    *out = gpu->lanes->all = lane;
    pthread_mutex_unlock(&gpu->lanes->lock);
    return SCB_OK;
}

scb_status scb_cl_take_lane(scb_cl_scene *gpu, scb_cl_lane **out, scb_error *err)
{
    scb_cl_lanes *lanes = gpu->lanes;
    pthread_mutex_lock(&lanes->lock);
    *out = lanes->idle;
    if (*out) {
        lanes->idle = (*out)->next_idle;
        lanes->idle_bytes -= held_bytes(*out);
    }
    pthread_mutex_unlock(&lanes->lock);
    return *out ? SCB_OK : create_lane(gpu, out, err);
}

void scb_cl_forget_transfer(scb_cl_slot *slot)
{
    if (slot->transfer)
        clReleaseEvent(slot->transfer);
    slot->transfer = NULL;
}

void scb_cl_rewind_lane(scb_cl_lane *lane)
{
    scb_cl_forget_transfer(&lane->slots[0]);
    scb_cl_forget_transfer(&lane->slots[1]);
    lane->last_slot = 1;
}

void scb_cl_return_lane(scb_cl_scene *gpu, scb_cl_lane *lane)
{
    /* Between calls, nearly all of the device's memory belongs to the user. */
    enum { KEPT_SHARE = 32 };
    scb_cl_lanes *lanes = gpu->lanes;
    scb_cl_rewind_lane(lane);
    pthread_mutex_lock(&lanes->lock);
    if (lanes->idle_bytes + held_bytes(lane) > scb_cl_free_bytes(gpu) / KEPT_SHARE)
        drop_buffers(lane);
    lanes->idle_bytes += held_bytes(lane);
    lane->next_idle = lanes->idle;
    lanes->idle = lane;
    pthread_mutex_unlock(&lanes->lock);
}

/* Some slack spares a series of slightly longer calls from allocating each time. */
static uint64_t with_slack(uint64_t size_bytes)
{
    return scb_round_up(size_bytes + size_bytes / 8 + 1, 4096);
}

scb_status scb_cl_fit_slot(const scb_cl_scene *gpu, scb_cl_slot *slot, size_t size_bytes,
                           uint32_t thread_count, scb_error *err)
{
    if (slot->memory.bytes && slot->memory.size_bytes >= size_bytes)
        return SCB_OK;
    SCB_TRY(scb_cl_finish_events(&slot->transfer, 1, SCB_OK, NULL, err));
    SCB_TRY(scb_cl_unpin(gpu, &slot->memory, SCB_OK, err));
    return scb_cl_pin(gpu, with_slack(size_bytes), thread_count, &slot->memory, err);
}

scb_status scb_cl_fit_buffer(const scb_cl_scene *gpu, scb_cl_lane *lane, scb_cl_role role,
                             uint64_t size_bytes, scb_error *err)
{
    if (lane->buffers[role] && lane->buffer_bytes[role] >= size_bytes)
        return SCB_OK;
    drop_buffer(lane, role);
    size_bytes = scb_smaller(with_slack(size_bytes), gpu->device.max_buffer_bytes);
    SCB_TRY(
        scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE, size_bytes, NULL, &lane->buffers[role], err));
    lane->buffer_bytes[role] = size_bytes;
    return SCB_OK;
}

scb_status scb_cl_finish_lanes(scb_cl_scene *gpu, scb_error *err)
{
    pthread_mutex_lock(&gpu->lanes->lock);
    const scb_cl_lane *lane = gpu->lanes->all;
    pthread_mutex_unlock(&gpu->lanes->lock);
    for (; lane; lane = lane->next)
        SCB_TRY(scb_cl_check(clFinish(lane->queue), "finish a device's work", err));
    return SCB_OK;
}
