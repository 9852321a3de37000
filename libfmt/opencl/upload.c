/* Sends a scene's image to a device that cannot use it in place.
 *
 * The bus is fastest from pinned memory, which is slow to make. So threads share a small ring of
 * it: each takes the slot that was sent longest ago, and reads, inflates and checks a chunk there.
 * One queue and one pinned buffer serve all, since the driver would make more only one by one. */
#include "base/os.h"
#include "container/image.h"
#include "opencl/loaded.h"

#include <math.h>

enum { MAX_THREADS = 32, MAX_SLOTS = 2 * MAX_THREADS, MIN_THREADS_FOR_RING = 3 };

/* What a thread reads and checks in the time that it takes to pin its share of the ring. */
static const double BYTES_PER_SET_UP = 3e6;
static const double INFLATION_SLOWDOWN = 10;

typedef struct slot {
    char *bytes;
    cl_event sent; /* Or NULL. */
} slot;

typedef struct ring {
    scb_cl_scene *gpu;
    cl_mem buffer;
    char *bytes;
    uint32_t slot_count;

    omp_lock_t lock;      /* Guards all below. */
    slot idle[MAX_SLOTS]; /* A queue, which is never empty: slots outnumber threads. */
    uint32_t taken_count; /* Also the next chunk. */
    uint32_t return_count;
    scb_status status;
    scb_error *err;
} ring;

static scb_status pin(ring *r, scb_error *err)
{
    size_t size_bytes = (size_t)r->slot_count * SCB_MAX_CHUNK_BYTES;
    SCB_TRY(scb_cl_create_buffer(r->gpu, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL,
                                 &r->buffer, err));
    cl_int code;
    r->bytes = clEnqueueMapBuffer(r->gpu->queue, r->buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                                  0, size_bytes, 0, NULL, NULL, &code);
    SCB_TRY(scb_cl_check(code, "pin memory for the upload", err));
    for (uint32_t i = 0; i < r->slot_count; i++)
        r->idle[i].bytes = r->bytes + (size_t)i * SCB_MAX_CHUNK_BYTES;
    return SCB_OK;
}

static scb_status wait_until_sent(slot *s, scb_error *err)
{
    cl_event event = s->sent;
    s->sent = NULL;
    return event ? scb_cl_finish_event(event, NULL, err) : SCB_OK;
}

/* Keeps the first failure. */
static void note(ring *r, scb_status status, const scb_error *err)
{
    if (status == SCB_OK || r->status != SCB_OK)
        return;
    r->status = status;
    if (r->err)
        *r->err = *err;
}

static void unpin(ring *r)
{
    scb_error err;
    for (uint32_t i = 0; i < r->slot_count; i++)
        note(r, wait_until_sent(&r->idle[i], &err), &err);
    /* A wait that failed may have left a write that still reads the ring. */
    if (r->status != SCB_OK)
        clFinish(r->gpu->queue);
    if (r->bytes) {
        cl_int code = clEnqueueUnmapMemObject(r->gpu->queue, r->buffer, r->bytes, 0, NULL, NULL);
        note(r, scb_cl_check(code, "unpin memory", &err), &err);
    }
    scb_cl_release_buffer(r->buffer);
}

static scb_status send_chunk(scb_cl_scene *gpu, uint32_t chunk, slot *s, scb_error *err)
{
    scb_extent extent = scb_chunk_extent(gpu->scene, chunk);
    SCB_TRY(wait_until_sent(s, err));
    SCB_TRY(scb_read_chunk(gpu->scene, chunk, s->bytes, err));
    SCB_TRY(scb_cl_start_write(gpu, extent.offset, s->bytes, extent.size_bytes, &s->sent, err));
    return scb_cl_check(clFlush(gpu->queue), "write to the device", err);
}

static void send_chunks(ring *r)
{
    omp_set_lock(&r->lock);
    while (r->status == SCB_OK && r->taken_count < scb_chunk_count(r->gpu->scene)) {
        uint32_t chunk = r->taken_count++;
        slot s = r->idle[chunk % r->slot_count];
        omp_unset_lock(&r->lock);
        scb_error err;
        scb_status status = send_chunk(r->gpu, chunk, &s, &err);
        omp_set_lock(&r->lock);
        r->idle[r->return_count++ % r->slot_count] = s;
        note(r, status, &err);
    }
    omp_unset_lock(&r->lock);
}

static scb_status stream(scb_cl_scene *gpu, uint32_t thread_count, scb_error *err)
{
    ring r = {.gpu = gpu, .slot_count = thread_count + thread_count / 4 + 1, .err = err};
    r.status = pin(&r, err);
    omp_init_lock(&r.lock);
#pragma omp parallel num_threads(thread_count)
    send_chunks(&r);
    omp_destroy_lock(&r.lock);
    unpin(&r);
    return r.status;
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
        /* The driver's own threads need some cores to keep the bus busy. */
        count -= count / 8;
        count = useful < count ? useful + 1 : count;
    }
    return stream(gpu, count < MAX_THREADS ? count : MAX_THREADS, err);
}
