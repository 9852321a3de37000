#include "opencl/batches/pace.h"

#include "base/os.h"
#include "base/sizes.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { FIRST_LAUNCH_ROWS = 1 << 16, MIN_LAUNCH_ROWS = 1 << 12, MAX_GROWTH = 16 };

/* Leaves room for rows that take twenty times as long as the measured ones. */
static const double LAUNCH_SECONDS = 0.1;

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
        *pace = (scb_cl_pace){gpu->paces, name, 1, FIRST_LAUNCH_ROWS, 0};
        gpu->paces = pace;
    }
    pthread_mutex_unlock(&gpu->lock);
    return pace;
}

uint32_t scb_cl_next_launch_rows(uint32_t launch_rows, uint32_t row_count, double seconds)
{
    double most = fmin((double)launch_rows * MAX_GROWTH, SCB_CL_MAX_BATCH_ROWS);
    return (uint32_t)fmax(fmin(row_count * LAUNCH_SECONDS / seconds, most), MIN_LAUNCH_ROWS);
}

typedef struct timing {
    scb_cl_pace *pace;
    uint32_t launch_rows;
    uint32_t row_count;
    double start;
} timing;

/* The caller's queue may lack profiling, so this goes by the clock. Any wait for other work counts
 * too, which errs towards shorter launches. */
static void CL_CALLBACK note_finish(cl_event event, cl_int outcome, void *user)
{
    (void)event;
    timing *t = user;
    double now = scb_os_seconds(), previous = atomic_exchange(&t->pace->last_finish, now);
    /* A batch that was queued behind another started when that one ended. */
    double seconds = now - fmax(t->start, previous);
    if (outcome == CL_COMPLETE && seconds > 0)
        atomic_store(&t->pace->launch_rows,
                     scb_cl_next_launch_rows(t->launch_rows, t->row_count, seconds));
    release_pace(t->pace);
    free(t);
}

/* If this fails, the launches merely keep their size. */
static void time_batch(timing started, cl_event last)
{
    timing *t = malloc(sizeof *t);
    if (!t)
        return;
    *t = started;
    atomic_fetch_add(&t->pace->reference_count, 1);
    if (clSetEventCallback(last, CL_COMPLETE, note_finish, t) != CL_SUCCESS) {
        atomic_fetch_sub(&t->pace->reference_count, 1);
        free(t);
    }
}

scb_status scb_cl_enqueue_paced(scb_cl_scene *gpu, const char *name, scb_cl_enqueue_fn *enqueue,
                                const void *query, const scb_cl_batch *batch, cl_event *done,
                                scb_error *err)
{
    if (!gpu->has_watchdog)
        return enqueue(gpu, query, batch, done, err);
    scb_cl_pace *pace = find_pace(gpu, name);
    if (!pace)
        return scb_fail_memory(err);
    timing t = {pace, atomic_load(&pace->launch_rows), batch->count, 0};
    /* So short a batch is safe, and would tell more about latency than about speed. */
    if (batch->count < t.launch_rows / 4)
        return enqueue(gpu, query, batch, done, err);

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
        clFlush(batch->queue ? batch->queue : gpu->queue);
    }
    time_batch(t, last);
    if (done)
        *done = last;
    else
        clReleaseEvent(last);
    return SCB_OK;
}
