/* Cutting a picture into waves, and the buffers that they run in. */
#include "render/tracer.h"

#include "base/array.h"
#include "base/os.h"
#include "base/pace.h"
#include "base/parallel.h"
#include "base/sizes.h"

/* A wave's late bounces have few rays, so a GPU needs many paths to stay full. A CPU needs few,
 * and then finds them in its cache. */
#define GPU_PATHS_PER_UNIT 131072U
#define CPU_PATHS_PER_UNIT 8192U
/* A wave's buffers take at most this share of the device's memory. */
#define MEMORY_DIVISOR 8U
#define MAX_WAVE_SAMPLES 64U
/* While the shutter is open the scene is posed this often, or once for each sample if less. */
#define SHUTTER_POSES 64U

#define WAVE_ROW_BYTES(name, row) sizeof(row),
static const size_t row_bytes[BUFFER_COUNT] = {EACH_WAVE_BUFFER(WAVE_ROW_BYTES)};

tracer tracer_start(scb_cl_scene *gpu, const scb_render_options *options, scb_error *err)
{
    tracer t = {.gpu = gpu,
                .scene = scb_cl_get_scene(gpu),
                .device = scb_cl_get_device(gpu),
                .queue = scb_cl_get_queue(gpu),
                .options = options,
                .err = err,
                .camera = SCB_NONE,
                .wave_paths = SCB_FIRST_LAUNCH_ROWS};
    scb_cl_get_info(gpu, &t.info);
    const scb_scene_record *records = scb_get_table(t.scene, SCB_TABLE_SCENES, NULL);
    t.record = &records[t.info.scene_index];
    return t;
}

void tracer_end(tracer *t)
{
    for (int i = 0; i < BUFFER_COUNT; i++)
        if (t->buffers[i])
            clReleaseMemObject(t->buffers[i]);
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (t->kernels[i])
            clReleaseKernel(t->kernels[i]);
    for (int i = 0; i < PROGRAM_COUNT; i++)
        if (t->programs[i])
            clReleaseProgram(t->programs[i]);
}

void tracer_report(const tracer *t, const char *stage, float fraction)
{
    if (t->options->progress)
        t->options->progress(t->options->user, stage, fraction);
}

static uint64_t most_paths(const tracer *t)
{
    const scb_cl_device *device = t->device;
    uint64_t path_bytes = 0;
    for (int i = 0; i < BUFFER_counts; i++)
        path_bytes += row_bytes[i];
    uint64_t free_bytes =
        device->memory_bytes - scb_smaller(t->info.device_bytes, device->memory_bytes);
    uint64_t paths = (uint64_t)device->compute_units *
                     (tracer_is_on_cpu(device) ? CPU_PATHS_PER_UNIT : GPU_PATHS_PER_UNIT);
    paths = scb_smaller(paths, free_bytes / MEMORY_DIVISOR / path_bytes);
    paths = scb_smaller(paths, device->max_buffer_bytes / sizeof(scb_ray));
    return scb_smaller(scb_round_up(paths + !paths, MAX_WAVE_SAMPLES), 1U << PATH_SLOT_BITS);
}

static scb_status make_room(tracer *t, int buffer, size_t size_bytes)
{
    if (size_bytes <= t->buffer_bytes[buffer])
        return SCB_OK;
    if (t->buffers[buffer])
        clReleaseMemObject(t->buffers[buffer]);
    cl_int code;
    t->buffers[buffer] = clCreateBuffer(t->context, CL_MEM_READ_WRITE, size_bytes, NULL, &code);
    t->buffer_bytes[buffer] = code == CL_SUCCESS ? size_bytes : 0;
    return tracer_check(t, code, "allocate the renderer's buffers");
}

/* Takes up to `most_pixels` from the wave's first on, and sets its `pixel_count`. */
static scb_status run_paced_wave(tracer *t, const render_frame *frame, uint32_t most_pixels,
                                 render_wave *wave)
{
    uint32_t left = frame->width * frame->height - wave->first_pixel;
    wave->pixel_count =
        (uint32_t)scb_smaller(scb_smaller(most_pixels, left), t->wave_paths / wave->sample_count);
    double start = scb_os_seconds();
    SCB_TRY(tracer_run_wave(t, frame, *wave));
    uint32_t paths = wave->pixel_count * wave->sample_count;
    /* A short wave tells more about latency than about speed. */
    if (paths >= t->wave_paths / 4)
        t->wave_paths = scb_next_launch_rows(t->wave_paths, paths, scb_os_seconds() - start);
    return SCB_OK;
}

static scb_status run_waves(tracer *t, render_frame *frame)
{
    uint32_t pixel_count = frame->width * frame->height;
    uint32_t samples = (uint32_t)scb_smaller(frame->sample_count, MAX_WAVE_SAMPLES);
    if (t->shutter_seconds > 0)
        samples =
            (uint32_t)scb_smaller(scb_block_count(frame->sample_count, SHUTTER_POSES), samples);
    /* Waves of equal size, since a short one runs slowly. */
    uint32_t parts = (uint32_t)scb_block_count(pixel_count, most_paths(t) / samples);
    uint32_t pixels = (uint32_t)scb_block_count(pixel_count, parts);
    for (int i = 0; i < (render_is_survey(frame->mode) ? BUFFER_rays + 1 : BUFFER_counts); i++)
        SCB_TRY(make_room(t, i, (size_t)pixels * samples * row_bytes[i]));
    SCB_TRY(make_room(t, BUFFER_counts, (SHADOW_COUNT(frame->bounces) + 1) * sizeof(uint32_t)));

    t->seconds = 0;
    t->ray_count = 0;
    for (uint32_t done = 0; done < frame->sample_count; done += samples) {
        render_wave wave = {.first_sample = done,
                            .sample_count =
                                (uint32_t)scb_smaller(samples, frame->sample_count - done)};
        if (t->shutter_seconds > 0) {
            double middle = (done + 0.5 * wave.sample_count) / frame->sample_count;
            SCB_TRY(tracer_pose(t, t->time + middle * t->shutter_seconds));
            SCB_TRY(tracer_follow_camera(t, frame));
        }
        for (; wave.first_pixel < pixel_count; wave.first_pixel += wave.pixel_count) {
            float part = (float)wave.sample_count * (float)wave.first_pixel / (float)pixel_count;
            float fraction = ((float)done + part) / (float)frame->sample_count;
            if (pixel_count > TRIAL_PIXELS || samples < frame->sample_count)
                tracer_report(t, "Rendering", fraction);
            if (t->options->interrupt && t->options->interrupt(t->options->user, fraction))
                return scb_fail(t->err, SCB_ERR_INTERRUPTED, "the rendering was interrupted");
            SCB_TRY(run_paced_wave(t, frame, pixels, &wave));
        }
    }
    return SCB_OK;
}

static scb_status make_pixels(tracer *t, render_frame frame, size_t pixel_bytes, void **out)
{
    size_t size_bytes = (size_t)frame.width * frame.height * pixel_bytes;
    if (size_bytes > t->device->max_buffer_bytes)
        return scb_fail(t->err, SCB_ERR_LIMIT,
                        "a picture of %ux%u needs a buffer of %zu MiB, past the device's limit",
                        frame.width, frame.height, size_bytes >> 20);
    frame.culls = t->traits.has_single_sides;
    frame.bounces = frame.mode == SCB_RENDER_PATH ? frame.bounces : 0;
    SCB_TRY(make_room(t, BUFFER_film, size_bytes));
    SCB_TRY(run_waves(t, &frame));
    void *pixels = scb_allocate(size_bytes, 1);
    if (!pixels)
        return scb_fail_memory(t->err);
    cl_int code = clEnqueueReadBuffer(t->queue, t->buffers[BUFFER_film], CL_TRUE, 0, size_bytes,
                                      pixels, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        *out = pixels;
    else
        free(pixels);
    return tracer_check(t, code, "read the picture");
}

scb_status tracer_survey(tracer *t, const render_frame *frame, survey_pixel **out)
{
    render_frame once = *frame;
    once.mode = MODE_SURVEY;
    once.sample_count = 1;
    return make_pixels(t, once, sizeof **out, (void **)out);
}

/* Scales the guides to sums over all samples. */
static void complete_guides(film_pixel *pixel, uint32_t sample_count)
{
    if (pixel->guide_count == 0 || pixel->guide_count == sample_count)
        return;
    float scale = (float)sample_count / (float)pixel->guide_count;
    for (int k = 0; k < 3; k++) {
        pixel->colour[k] *= scale;
        pixel->normal[k] *= scale;
    }
    pixel->distance *= scale;
}

scb_status tracer_render(tracer *t, const render_frame *frame, film_pixel **out)
{
    SCB_TRY(make_pixels(t, *frame, sizeof **out, (void **)out));
    for (size_t i = 0; i < (size_t)frame->width * frame->height; i++)
        complete_guides(&(*out)[i], frame->sample_count);
    return SCB_OK;
}
