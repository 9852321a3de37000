/* The renderer's public calls: from options to a frame, and from the frame to a picture. */
#include "base/array.h"
#include "render/stages.h"

#include <float.h>
#include <string.h>

#define DEFAULT_SIDE 800
#define DEFAULT_BOUNCES 12
/* With fewer samples than this, the grain is smoothed. */
#define CLEAN_SAMPLES 128

static const scb_render_options default_options;

static uint32_t default_samples(uint32_t mode, const scb_cl_device *device)
{
    if (mode != SCB_RENDER_PATH)
        return render_is_survey(mode) ? 1 : 4;
    if (device->type & CL_DEVICE_TYPE_GPU)
        return 256;
    return device->compute_units < 8 ? 8 : 32;
}

static render_frame size_frame(const tracer *t, const scb_camera *camera)
{
    const scb_render_options *options = t->options;
    render_frame frame = {
        .width = options->width ? options->width : DEFAULT_SIDE,
        .height = options->height,
        .mode = options->mode,
        .bounces = options->flags & SCB_RENDER_BOUNCES ? options->bounces : DEFAULT_BOUNCES,
        .sample_count =
            options->samples ? options->samples : default_samples(options->mode, t->device)};
    if (frame.height == 0) {
        double longer = frame.width;
        double shape = camera && camera->aspect_ratio > 0 ? camera->aspect_ratio : 4.0 / 3;
        frame.width = (uint32_t)fmax(1, round(longer * fmin(shape, 1)));
        frame.height = (uint32_t)fmax(1, round(longer / fmax(shape, 1)));
    }
    return frame;
}

static scb_status draw_survey(tracer *t, const render_frame *frame, scb_picture *out)
{
    survey_pixel *survey = NULL;
    SCB_TRY(tracer_survey(t, frame, &survey));
    paint_survey(frame, survey, out);
    free(survey);
    return SCB_OK;
}

static scb_status draw_film(tracer *t, const render_frame *frame, double exposure, scb_picture *out)
{
    film_pixel *film = NULL;
    SCB_TRY(tracer_render(t, frame, &film));
    scb_status status = SCB_OK;
    if (frame->mode == SCB_RENDER_PATH && frame->sample_count < CLEAN_SAMPLES &&
        !(t->options->flags & SCB_RENDER_NO_DENOISE))
        status = denoise_film(frame, film, exposure, t->options->thread_count, t->err);
    if (status == SCB_OK)
        status = develop_film(t, frame, film, exposure, out);
    free(film);
    return status;
}

/* The scene is in the pose of the first. */
static scb_status draw_frames(tracer *t, render_frame *frame, double exposure, scb_picture *out)
{
    const scb_render_options *options = t->options;
    t->shutter_seconds = options->shutter_seconds;
    for (uint32_t i = 0; i == 0 || i < options->frame_count; i++) {
        t->time = options->time + i * options->frame_seconds;
        if (i > 0 && t->shutter_seconds == 0) {
            SCB_TRY(tracer_pose(t, t->time));
            SCB_TRY(tracer_follow_camera(t, frame));
        }
        SCB_TRY(render_is_survey(frame->mode) ? draw_survey(t, frame, out)
                                              : draw_film(t, frame, exposure, out));
        out->ray_count = t->ray_count;
        out->device_seconds = t->seconds;
        if (options->frame)
            SCB_TRY(options->frame(options->user, i, out, t->err));
    }
    return SCB_OK;
}

static scb_status draw(tracer *t, scb_picture *out)
{
    const scb_render_options *options = t->options;
    const scb_camera *camera = NULL;
    SCB_TRY(render_find_camera(t->scene, t->record, options, &camera, t->err));
    if (options->flags & SCB_RENDER_TIME)
        SCB_TRY(tracer_pose(t, options->time));
    SCB_TRY(tracer_build(t));
    render_frame frame = size_frame(t, camera);
    double exposure = 1;
    SCB_TRY(choose_view(t, camera, &frame));
    if (frame.mode == SCB_RENDER_PATH)
        SCB_TRY(choose_lighting(t, &frame, &exposure));
    if (options->flags & SCB_RENDER_EXPOSURE)
        exposure = exp2(options->exposure_stops);
    /* The limit rises with the samples, so that the picture converges to the right one. */
    frame.brightest = (float)(1.5 * sqrt(frame.sample_count) / exposure);
    if ((options->flags & SCB_RENDER_LINEAR) && (options->flags & SCB_RENDER_NO_DENOISE))
        frame.brightest = FLT_MAX;

    size_t count = (size_t)frame.width * frame.height;
    bool wants_linear = options->flags & SCB_RENDER_LINEAR;
    *out = (scb_picture){.width = frame.width,
                         .height = frame.height,
                         .srgb = scb_allocate(count, 3),
                         .linear = wants_linear ? scb_allocate(count, 3 * sizeof(float)) : NULL,
                         .samples = frame.sample_count,
                         .lighting = frame.studio ? SCB_LIGHTING_STUDIO : SCB_LIGHTING_SCENE,
                         .exposure_stops = log2(exposure)};
    memcpy(out->device, t->device->name, sizeof out->device);
    if (!out->srgb || (wants_linear && !out->linear))
        return scb_fail_memory(t->err);
    return draw_frames(t, &frame, exposure, out);
}

static scb_status render_loaded(scb_cl_scene *gpu, const scb_render_options *options,
                                scb_picture *out, scb_error *err)
{
    tracer t = tracer_start(gpu, options, err);
    scb_status status = draw(&t, out);
    tracer_report(&t, "Rendering", 1);
    tracer_end(&t);
    if (status != SCB_OK)
        scb_free_picture(out);
    return status;
}

static scb_status check_call(const void *scene, const scb_render_options *options, scb_picture *out,
                             scb_error *err)
{
    if (out)
        *out = (scb_picture){0};
    if (!scene || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "rendering needs a scene and a picture to fill");
    return render_check_options(options, err);
}

scb_status scb_cl_render(scb_cl_scene *gpu, const scb_render_options *options, scb_picture *out,
                         scb_error *err)
{
    options = options ? options : &default_options;
    SCB_TRY(check_call(gpu, options, out, err));
    if (options->device || options->scene)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the load has chosen the device and the scene");
    return render_loaded(gpu, options, out, err);
}

/* The loaded scene holds all that is made here. */
static scb_status load(const scb_scene *scene, const scb_render_options *options,
                       scb_cl_scene **out, scb_error *err)
{
    scb_cl_load_options loading = {.flags = SCB_CL_LOAD_SCENE_INDEX,
                                   .thread_count = options->thread_count};
    loading.flags |=
        options->flags & SCB_RENDER_TIME ? SCB_CL_LOAD_NO_BAKING : SCB_CL_LOAD_NO_MOTION;
    scb_cl_device device;
    SCB_TRY(render_find_scene(scene, options, &loading.scene_index, err));
    SCB_TRY(scb_cl_choose_device(options->device, &device, err));
    /* As program.c says, a CPU gets the same programs for most scenes. */
    if (tracer_is_on_cpu(&device))
        loading.extra_features = SCB_FEATURE_LINKS | SCB_FEATURE_CUTOUTS;
    scb_scene *near;
    SCB_TRY(render_recentre(scene, loading.scene_index, options, &near, err));
    cl_context context;
    cl_command_queue queue;
    scb_status status = scb_cl_create_queue(device.id, &context, &queue, err);
    if (status == SCB_OK) {
        status = scb_cl_load(near ? near : scene, queue, &loading, out, err);
        clReleaseCommandQueue(queue);
        clReleaseContext(context);
    }
    scb_close(near);
    return status;
}

scb_status scb_render(const scb_scene *scene, const scb_render_options *options, scb_picture *out,
                      scb_error *err)
{
    options = options ? options : &default_options;
    SCB_TRY(check_call(scene, options, out, err));
    scb_cl_scene *gpu = NULL;
    SCB_TRY(load(scene, options, &gpu, err));
    scb_status status = render_loaded(gpu, options, out, err);
    scb_cl_unload(gpu);
    return status;
}

void scb_free_picture(scb_picture *picture)
{
    free(picture->srgb);
    free(picture->linear);
    *picture = (scb_picture){0};
}
