/* Sends a scene's image to a device that cannot use it in place.
 *
 * The bus is fastest from pinned memory, which is slow to make. So each thread pins two chunks'
 * worth, and reads, inflates and checks a chunk in one while the other is on its way. */
#include "base/os.h"
#include "container/image.h"
#include "opencl/loaded.h"

#include <stdatomic.h>

enum { SLOTS_PER_THREAD = 2, MAX_THREADS = 12, MIN_BYTES_PER_THREAD = 16 << 20 };

typedef struct upload {
    scb_cl_scene *gpu;
    atomic_uint next_chunk;
    atomic_bool failed;
} upload;

typedef struct ring {
    cl_mem buffer;
    char *bytes;
    cl_event in_flight[SLOTS_PER_THREAD];
} ring;

static scb_status open_ring(const scb_cl_scene *gpu, ring *slots, scb_error *err)
{
    size_t size_bytes = (size_t)SLOTS_PER_THREAD * SCB_MAX_CHUNK_BYTES;
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL,
                                 &slots->buffer, err));
    cl_int code;
    slots->bytes =
        clEnqueueMapBuffer(gpu->queue, slots->buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                           size_bytes, 0, NULL, NULL, &code);
    return scb_cl_check(code, "pin memory for the upload", err);
}

static scb_status wait_for_slot(ring *slots, uint32_t slot, scb_error *err)
{
    cl_event event = slots->in_flight[slot];
    slots->in_flight[slot] = NULL;
    return event ? scb_cl_finish_event(event, NULL, err) : SCB_OK;
}

/* Gives `status`, or if that is SCB_OK the outcome of the last writes. */
static scb_status close_ring(const scb_cl_scene *gpu, ring *slots, scb_status status,
                             scb_error *err)
{
    for (uint32_t slot = 0; slot < SLOTS_PER_THREAD; slot++) {
        scb_status waited = wait_for_slot(slots, slot, status == SCB_OK ? err : NULL);
        status = status == SCB_OK ? waited : status;
    }
    /* A wait that failed may have left a write that still reads the ring. */
    if (status != SCB_OK)
        clFinish(gpu->queue);
    if (slots->bytes) {
        cl_int code =
            clEnqueueUnmapMemObject(gpu->queue, slots->buffer, slots->bytes, 0, NULL, NULL);
        status = status == SCB_OK ? scb_cl_check(code, "unpin memory", err) : status;
    }
    scb_cl_release_buffer(slots->buffer);
    return status;
}

static scb_status send_chunks(upload *job, ring *slots, scb_error *err)
{
    scb_cl_scene *gpu = job->gpu;
    SCB_TRY(open_ring(gpu, slots, err));
    for (uint32_t slot = 0; !job->failed; slot = (slot + 1) % SLOTS_PER_THREAD) {
        uint32_t chunk = atomic_fetch_add(&job->next_chunk, 1);
        if (chunk >= scb_chunk_count(gpu->scene))
            break;
        char *bytes = slots->bytes + (size_t)slot * SCB_MAX_CHUNK_BYTES;
        scb_extent extent = scb_chunk_extent(gpu->scene, chunk);
        SCB_TRY(wait_for_slot(slots, slot, err));
        SCB_TRY(scb_read_chunk(gpu->scene, chunk, bytes, err));
        SCB_TRY(scb_cl_start_write(gpu, extent.offset, bytes, extent.size_bytes,
                                   &slots->in_flight[slot], err));
        SCB_TRY(scb_cl_check(clFlush(gpu->queue), "write to the device", err));
    }
    return SCB_OK;
}

static scb_status stream(scb_cl_scene *gpu, uint32_t thread_count, scb_error *err)
{
    upload job = {.gpu = gpu};
    scb_status first_failure = SCB_OK;
#pragma omp parallel num_threads(thread_count)
    {
        ring slots = {0};
        scb_error own_error;
        scb_status status = send_chunks(&job, &slots, &own_error);
        status = close_ring(gpu, &slots, status, &own_error);
        if (status != SCB_OK && !atomic_exchange(&job.failed, true)) {
            first_failure = status;
            if (err)
                *err = own_error;
        }
    }
    return first_failure;
}

scb_status scb_cl_upload(scb_cl_scene *gpu, const scb_cl_load_options *options, scb_error *err)
{
    uint64_t useful_threads = gpu->image_bytes / MIN_BYTES_PER_THREAD;
    if (useful_threads < 2 && !(options->flags & SCB_CL_LOAD_STREAM)) {
        SCB_TRY(scb_check(gpu->scene, err));
        return scb_cl_write(gpu, 0, scb_image_bytes(gpu->scene), gpu->image_bytes, err);
    }
    uint32_t thread_count = scb_os_thread_count(options->thread_count);
    if (options->thread_count == 0) {
        useful_threads = useful_threads < MAX_THREADS ? useful_threads : MAX_THREADS;
        if (thread_count > useful_threads)
            thread_count = useful_threads ? (uint32_t)useful_threads : 1;
    }
    return stream(gpu, thread_count, err);
}
