/* Sends a scene's image to a device that cannot use it in place.
 *
 * The bus is fastest from pinned memory, which is slow to make. So each thread has two chunks'
 * worth, and reads, inflates and verifies a chunk in one while the other is on its way. One queue
 * and one pinned buffer serve all, since the driver would make more only one by one. */
#include "base/os.h"
#include "base/parallel.h"
#include "opencl/memory/regions.h"
#include "scene/image.h"

#include <math.h>
#include <stdatomic.h>

enum { SLOTS_PER_THREAD = 2, MAX_THREADS = 32, MIN_THREADS_FOR_RING = 3 };

/* What a thread reads and verifies in the time that it takes to pin its share of the ring. */
static const double BYTES_PER_SET_UP = 2e6;
static const double INFLATION_SLOWDOWN = 10;

typedef struct upload {
    scb_cl_scene *gpu;
    char *ring;
    atomic_uint next_chunk;
} upload;

static scb_status send_chunk(scb_cl_scene *gpu, uint32_t chunk, char *slot, cl_event *sent,
                             scb_error *err)
{
    scb_extent extent = scb_chunk_extent(gpu->scene, chunk);
    SCB_TRY(scb_cl_finish_events(sent, 1, SCB_OK, NULL, err));
    SCB_TRY(scb_read_chunk(gpu->scene, chunk, slot, err));
    SCB_TRY(scb_cl_start_write(gpu, extent.offset, slot, extent.size_bytes, sent, err));
    return scb_cl_check(clFlush(gpu->queue), "write to the device", err);
}

static scb_status send_chunks(void *context, uint64_t thread, uint64_t end, scb_error *err)
{
    (void)end;
    upload *job = context;
    uint32_t chunk, chunk_count = scb_chunk_count(job->gpu->scene);
    char *slots = job->ring + thread * SLOTS_PER_THREAD * SCB_MAX_CHUNK_BYTES;
    cl_event sent[SLOTS_PER_THREAD] = {0};
    scb_status status = SCB_OK;
    for (size_t turn = 0; status == SCB_OK && (chunk = job->next_chunk++) < chunk_count; turn++) {
        size_t slot = turn % SLOTS_PER_THREAD;
        status = send_chunk(job->gpu, chunk, slots + slot * SCB_MAX_CHUNK_BYTES, &sent[slot], err);
    }
    if (status != SCB_OK)
        job->next_chunk = chunk_count; /* Stops the other threads. */
    return scb_cl_finish_events(sent, SLOTS_PER_THREAD, status, NULL, err);
}

static scb_status stream(scb_cl_scene *gpu, uint32_t thread_count, scb_error *err)
{
    scb_cl_pinned *ring = scb_cl_upload_ring(gpu);
    SCB_TRY(scb_cl_pin(gpu, (size_t)thread_count * SLOTS_PER_THREAD * SCB_MAX_CHUNK_BYTES,
                       thread_count, ring, err));
    upload job = {.gpu = gpu, .ring = ring->bytes};
    scb_status status = scb_parallel_for(send_chunks, &job, thread_count, 1, thread_count, err);
    return status == SCB_OK ? SCB_OK : scb_cl_unpin(gpu, ring, status, err);
}

/* Set-up grows with the threads and the rest shrinks, so their sum is least at the square root. */
static uint32_t useful_threads(const scb_cl_scene *gpu)
{
    double effort = scb_awaits_inflation(gpu->scene) ? INFLATION_SLOWDOWN : 1;
    return (uint32_t)sqrt(effort * (double)gpu->image_bytes / BYTES_PER_SET_UP);
}

scb_status scb_cl_upload(scb_cl_scene *gpu, const scb_cl_load_options *options, scb_error *err)
{
    uint32_t useful = useful_threads(gpu);
    if (useful < MIN_THREADS_FOR_RING && !(options->flags & SCB_CL_LOAD_STREAM)) {
        SCB_TRY(scb_check(gpu->scene, err));
        return scb_cl_write(gpu, 0, scb_image_bytes(gpu->scene), gpu->image_bytes, err);
    }
    uint32_t count = scb_os_thread_count(options->thread_count);
    if (options->thread_count == 0) {
        /* Unless inflation sets the pace, the driver needs a core to keep the bus busy. */
        count -= scb_awaits_inflation(gpu->scene) ? 0 : count / 16;
        count = useful < count ? useful + 1 : count;
    }
    return stream(gpu, count < MAX_THREADS ? count : MAX_THREADS, err);
}
