#include "opencl/batches/pace.h"

#include "base/os.h"
#include "base/pace.h"
#include "base/sizes.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

typedef struct scb_cl_pace {
    struct scb_cl_pace *next;
    const char *name;
    atomic_uint reference_count; /* A batch that is being timed may outlive the scene. */
    _Atomic uint32_t launch_rows;
    _Atomic double last_finish;
} scb_cl_pace;

static void release_pace(scb_cl_pace *pace)
{
    if (atomic_fetch_sub(&pace->reference_count, 1) == 1)
        free(pace);
}

void scb_cl_release_paces(scb_cl_scene *gpu)
{
    for (scb_cl_pace *pace = gpu->paces, *next; pace; pace = next) {
        next = pace->next;
        release_pace(pace);
    }
}

static scb_cl_pace *find_pace(scb_cl_scene *gpu, const char *name)
{
    pthread_mutex_lock(&gpu->lock);
    scb_cl_pace *pace = gpu->paces;
    while (pace && strcmp(pace->name, name) != 0)
        pace = pace->next;
    if (!pace && (pace = malloc(sizeof *pace))) {
        *pace = (scb_cl_pace){gpu->paces, name, 1, SCB_FIRST_LAUNCH_ROWS, 0};
        gpu->paces = pace;
    }
    pthread_mutex_unlock(&gpu->lock);
    return pace;
}

typedef struct timing {
    scb_cl_pace *pace;
    uint32_t launch_rows;
    uint32_t row_count;
    uint32_t device_count; /* A counted batch takes no more rows than this. */
    double start;
} timing;

/* A short batch is safe, and would tell more about latency than about speed. */
static bool is_short(uint32_t row_count, uint32_t launch_rows)
{
    return row_count < launch_rows / 4;
}

/* The caller's queue may lack profiling, so this goes by the clock. Any wait for other work counts
 * too, which errs towards shorter launches. */
static void CL_CALLBACK note_finish(cl_event event, cl_int outcome, void *user)
{
    (void)event;
    timing *t = user;
    double now = scb_os_seconds(), previous = atomic_exchange(&t->pace->last_finish, now);
    /* A batch that was queued behind another started when that one ended. */
    double seconds = now - fmax(t->start, previous);
    uint32_t row_count = (uint32_t)scb_smaller(t->row_count, t->device_count);
    if (outcome == CL_COMPLETE && seconds > 0 && !is_short(row_count, t->launch_rows))
        atomic_store(&t->pace->launch_rows,
                     scb_next_launch_rows(t->launch_rows, row_count, seconds));
    release_pace(t->pace);
    free(t);
}

/* If this fails, the launches merely keep their size. */
static void time_batch(timing started, const scb_cl_count *count, cl_command_queue queue,
                       cl_event last)
{
    timing *t = malloc(sizeof *t);
    if (!t)
        return;
    *t = started;
    atomic_fetch_add(&t->pace->reference_count, 1);
    cl_event read = NULL;
    cl_int code = CL_SUCCESS;
    if (count && count->buffer)
        code = clEnqueueReadBuffer(queue, count->buffer, CL_FALSE,
                                   count->index * sizeof t->device_count, sizeof t->device_count,
                                   &t->device_count, 1, &last, &read);
    if (code != CL_SUCCESS ||
        clSetEventCallback(read ? read : last, CL_COMPLETE, note_finish, t) != CL_SUCCESS) {
        if (read)
            clWaitForEvents(1, &read); /* It writes to `t`. */
        atomic_fetch_sub(&t->pace->reference_count, 1);
        free(t);
    }
    if (read)
        clReleaseEvent(read);
}

scb_status scb_cl_enqueue_paced(scb_cl_scene *gpu, const char *name, scb_cl_enqueue_fn *enqueue,
                                const void *query, const scb_cl_batch *batch,
                                const scb_cl_count *count, cl_event *done, scb_error *err)
{
    if (!gpu->has_watchdog)
        return enqueue(gpu, query, batch, done, err);
    scb_cl_pace *pace = find_pace(gpu, name);
    if (!pace)
        return scb_fail_memory(err);
    timing t = {pace, atomic_load(&pace->launch_rows), batch->count, UINT32_MAX, 0};
    if (is_short(batch->count, t.launch_rows))
        return enqueue(gpu, query, batch, done, err);

    cl_command_queue queue = batch->queue ? batch->queue : gpu->queue;
    scb_cl_batch piece = *batch;
    cl_event last = NULL;
    for (uint32_t left = batch->count; left > 0; left -= piece.count, piece.first += piece.count) {
        piece.count = (uint32_t)scb_smaller(left, t.launch_rows);
        cl_event next = NULL;
        scb_status status = enqueue(gpu, query, &piece, &next, err);
        if (last)
            clReleaseEvent(last);
        else
            t.start = scb_os_seconds(); /* After the first launch, which may build the kernel. */
        SCB_TRY(status);
        last = next;
        piece.wait_list = &last;
        piece.wait_count = 1;
        /* The watchdog times all that a driver submits together. */
        clFlush(queue);
    }
    time_batch(t, count, queue, last);
    if (done)
        *done = last;
    else
        clReleaseEvent(last);
    return SCB_OK;
}
