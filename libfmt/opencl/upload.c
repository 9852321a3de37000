/* Sends a scene's image to a device that cannot use it in place.
 *
 * The bus is fastest from pinned memory, which is slow to make. So each thread has two chunks'
 * worth, and reads, inflates and checks a chunk in one while the other is on its way. One queue
 * and one pinned buffer serve all, since the driver would make more only one by one. */
#include "base/os.h"
#include "container/image.h"
#include "opencl/loaded.h"

#include <math.h>
#include <stdatomic.h>

enum { SLOTS_PER_THREAD = 2, MAX_THREADS = 32, MIN_THREADS_FOR_RING = 3 };

/* What a thread reads and checks in the time that it takes to pin its share of the ring. */
static const double BYTES_PER_SET_UP = 4e6;
static const double INFLATION_SLOWDOWN = 10;

typedef struct upload {
    scb_cl_scene *gpu;
    char *ring;
    atomic_uint next_chunk;
    atomic_int status; /* The first failure. */
    scb_error *err;
} upload;

static void note(upload *job, scb_status status, const scb_error *err)
{
    int none = SCB_OK;
    if (status != SCB_OK && atomic_compare_exchange_strong(&job->status, &none, status) && job->err)
        *job->err = *err;
}

static scb_status wait_until_sent(cl_event *sent, scb_error *err)
{
    cl_event event = *sent;
    *sent = NULL;
    return event ? scb_cl_finish_event(event, NULL, err) : SCB_OK;
}

static scb_status send_chunk(scb_cl_scene *gpu, uint32_t chunk, char *slot, cl_event *sent,
                             scb_error *err)
{
    scb_extent extent = scb_chunk_extent(gpu->scene, chunk);
    SCB_TRY(wait_until_sent(sent, err));
    SCB_TRY(scb_read_chunk(gpu->scene, chunk, slot, err));
    SCB_TRY(scb_cl_start_write(gpu, extent.offset, slot, extent.size_bytes, sent, err));
    return scb_cl_check(clFlush(gpu->queue), "write to the device", err);
}

static void send_chunks(upload *job, size_t thread)
{
    cl_event sent[SLOTS_PER_THREAD] = {0};
    scb_error err;
    for (size_t turn = 0; job->status == SCB_OK; turn = (turn + 1) % SLOTS_PER_THREAD) {
        uint32_t chunk = atomic_fetch_add(&job->next_chunk, 1);
        if (chunk >= scb_chunk_count(job->gpu->scene))
            break;
        char *slot = job->ring + (thread * SLOTS_PER_THREAD + turn) * SCB_MAX_CHUNK_BYTES;
        note(job, send_chunk(job->gpu, chunk, slot, &sent[turn], &err), &err);
    }
    for (size_t turn = 0; turn < SLOTS_PER_THREAD; turn++)
        note(job, wait_until_sent(&sent[turn], &err), &err);
}

static scb_status stream(scb_cl_scene *gpu, uint32_t thread_count, scb_error *err)
{
    scb_cl_pinned ring;
    scb_status status =
        scb_cl_pin(gpu, (size_t)thread_count * SLOTS_PER_THREAD * SCB_MAX_CHUNK_BYTES, &ring, err);
    if (status == SCB_OK) {
        upload job = {.gpu = gpu, .ring = ring.bytes, .err = err};
#pragma omp parallel num_threads(thread_count)
        send_chunks(&job, (size_t)omp_get_thread_num());
        status = job.status;
    }
    return scb_cl_unpin(gpu, &ring, status, err);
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
        /* Unless inflation sets the pace, the driver needs some cores to keep the bus busy. */
        count -= scb_awaits_inflation(gpu->scene) ? 0 : count / 4;
        count = useful < count ? useful + 1 : count;
    }
    return stream(gpu, count < MAX_THREADS ? count : MAX_THREADS, err);
}
