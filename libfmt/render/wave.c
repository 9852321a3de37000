/* One wave of paths, as a chain of the renderer's kernels and the library's batches. The lengths of
 * the queues stay on the device, so the host enqueues all bounces without waiting. */
#include "base/sizes.h"
#include "render/tracer.h"

/* Under a higher limit on bounces, the host looks this often whether any path is left. */
#define BOUNCES_BETWEEN_LOOKS 16U

#define GPU_GROUP_SIZE 128U
#define GPU_GROUPS_PER_UNIT 64U
#define CPU_ITEMS_PER_UNIT 8U

typedef struct run {
    tracer *tracer;
    const render_frame *frame;
    render_wave wave;
    cl_mem buffers[BUFFER_COUNT];
} run;

/* Takes over the event. */
static void extend_chain(tracer *t, cl_event done)
{
    if (t->last && t->last != t->first)
        clReleaseEvent(t->last);
    t->last = done;
    t->first = t->first ? t->first : done;
}

static scb_status launch(const run *r, int which)
{
    tracer *t = r->tracer;
    cl_kernel kernel = t->kernels[which];
    cl_int code = clSetKernelArg(kernel, 0, sizeof r->wave, &r->wave);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(kernel, 1, sizeof *r->frame, r->frame);
    for (cl_uint i = 0; code == CL_SUCCESS && i < BUFFER_COUNT; i++)
        code = clSetKernelArg(kernel, 2 + i, sizeof(cl_mem), &r->buffers[i]);
    bool is_cpu = tracer_is_on_cpu(t->device);
    size_t group_size = is_cpu ? 1 : GPU_GROUP_SIZE;
    size_t item_count =
        group_size * t->device->compute_units * (is_cpu ? CPU_ITEMS_PER_UNIT : GPU_GROUPS_PER_UNIT);
    cl_event done = NULL;
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(t->queue, kernel, 1, NULL, &item_count, &group_size,
                                      t->last != NULL, t->last ? &t->last : NULL, &done);
    SCB_TRY(tracer_check(t, code, "start a kernel"));
    extend_chain(t, done);
    return SCB_OK;
}

static scb_status see_through(run *r, uint32_t seek)
{
    r->wave.seek = seek;
    return launch(r, SEE_THROUGH);
}

/* Traces one of this bounce's two queues. */
static scb_status trace(const run *r, bool of_shadows)
{
    tracer *t = r->tracer;
    scb_cl_batch batch = {.rays = r->buffers[of_shadows ? BUFFER_shadow_rays : BUFFER_rays],
                          .results = r->buffers[BUFFER_hits],
                          .count = r->wave.pixel_count * r->wave.sample_count,
                          .wait_list = &t->last,
                          .wait_count = 1};
    uint32_t count_index = of_shadows ? SHADOW_COUNT(r->wave.bounce) : RAY_COUNT(r->wave.bounce);
    cl_event done;
    SCB_TRY((of_shadows ? scb_cl_occluded_counted : scb_cl_intersect_counted)(
        t->gpu, &batch, r->buffers[BUFFER_counts], count_index, &done, t->err));
    extend_chain(t, done);
    return SCB_OK;
}

static void swap_buffers(run *r, int a, int b)
{
    cl_mem kept = r->buffers[a];
    r->buffers[a] = r->buffers[b];
    r->buffers[b] = kept;
}

static scb_status run_bounce(run *r)
{
    const scene_traits *traits = &r->tracer->traits;
    SCB_TRY(trace(r, false));
    if (traits->has_blending || (traits->has_single_sides && r->wave.bounce == 0))
        SCB_TRY(see_through(r, SEEK_HITS));
    SCB_TRY(launch(r, SHADE));
    if (r->wave.bounce == r->frame->bounces)
        return SCB_OK;
    SCB_TRY(trace(r, true));
    if (traits->has_blending ||
        (traits->has_glass && (traits->has_punctual_lights || r->frame->studio)))
        SCB_TRY(see_through(r, SEEK_SHADOWS));
    SCB_TRY(launch(r, ADD_LIGHTS));
    swap_buffers(r, BUFFER_rays, BUFFER_next_rays);
    swap_buffers(r, BUFFER_paths, BUFFER_next_paths);
    return SCB_OK;
}

/* Waits for the chain. */
static scb_status read_counts(const run *r, uint32_t first, uint32_t count, uint32_t *out)
{
    const tracer *t = r->tracer;
    cl_int code =
        clEnqueueReadBuffer(t->queue, r->buffers[BUFFER_counts], CL_TRUE, first * sizeof *out,
                            count * sizeof *out, out, 1, &t->last, NULL);
    return tracer_check(t, code, "finish a kernel");
}

static scb_status enqueue_wave(run *r)
{
    SCB_TRY(launch(r, START_PATHS));
    if (render_is_survey(r->frame->mode))
        return see_through(r, SEEK_SURVEY);
    for (uint32_t left = 1; left > 0 && r->wave.bounce <= r->frame->bounces;) {
        SCB_TRY(run_bounce(r));
        if (++r->wave.bounce % BOUNCES_BETWEEN_LOOKS == 0 && r->wave.bounce < r->frame->bounces)
            SCB_TRY(read_counts(r, RAY_COUNT(r->wave.bounce), 1, &left));
    }
    return launch(r, SUM_PATHS);
}

/* 0 if the queue has no profiling. */
static cl_ulong time_of(cl_event event, cl_profiling_info moment)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    return nanoseconds;
}

static scb_status finish_wave(const run *r)
{
    tracer *t = r->tracer;
    uint32_t counts[SHADOW_COUNT(SCB_RENDER_MAX_BOUNCES) + 1];
    uint32_t count = SHADOW_COUNT(r->frame->bounces) + 1;
    SCB_TRY(read_counts(r, 0, count, counts));
    for (uint32_t i = 0; i < count; i++)
        t->ray_count += counts[i];
    t->seconds += 1e-9 * (double)(time_of(t->last, CL_PROFILING_COMMAND_END) -
                                  time_of(t->first, CL_PROFILING_COMMAND_START));
    return SCB_OK;
}

scb_status tracer_run_wave(tracer *t, const render_frame *frame, render_wave wave)
{
    run r = {t, frame, wave, {0}};
    for (int i = 0; i < BUFFER_COUNT; i++)
        r.buffers[i] = t->buffers[i];
    scb_status status = enqueue_wave(&r);
    if (status == SCB_OK)
        status = finish_wave(&r);
    extend_chain(t, NULL);
    if (t->first)
        clReleaseEvent(t->first);
    t->first = NULL;
    return status;
}
