/* The renderer's kernels on a device. */
#ifndef SCB_RENDER_TRACER_H
#define SCB_RENDER_TRACER_H

#include "base/error.h"
#include "render/frame.h"

#include <sceneblob/opencl.h>
#include <sceneblob/render.h>

#include <stdbool.h>

/* The size of the trial pictures from which a view and an exposure are chosen. */
enum { TRIAL_WIDTH = 64, TRIAL_HEIGHT = 48, TRIAL_PIXELS = TRIAL_WIDTH * TRIAL_HEIGHT };

enum { SEEING, SHADING, PROGRAM_COUNT };
enum { START_PATHS, SEE_THROUGH, ADD_LIGHTS, SUM_PATHS, SHADE, KERNEL_COUNT };

#define WAVE_BUFFER_ID(name, row) BUFFER_##name,
enum { EACH_WAVE_BUFFER(WAVE_BUFFER_ID) BUFFER_COUNT };

/* What the scene has, which decides the code that is compiled and the kernels that run. */
typedef struct scene_traits {
    uint32_t maps; /* A bit for each SCB_MAP_* that the renderer reads. */
    bool has_single_sides;
    bool has_blending;
    bool has_glass;
    bool has_punctual_lights;
    bool has_environments;
    bool has_environment_images;
    bool has_emitters;
    bool has_emitter_textures;
    bool has_lamps; /* A material that glows, and not just because it is unlit. */
} scene_traits;

typedef struct tracer {
    scb_cl_scene *gpu;
    const scb_render_options *options;
    scb_error *err;
    scb_cl_info info;
    const scb_scene *scene;
    const scb_cl_device *device;
    cl_command_queue queue;
    const scb_scene_record *record;
    scene_traits traits;
    uint32_t camera; /* The row of the scene's camera that is in use, or SCB_NONE. */
    double time;     /* Of the picture. It and the shutter are 0 for trial pictures. */
    double shutter_seconds;
    cl_context context;
    cl_program programs[PROGRAM_COUNT];
    cl_kernel kernels[KERNEL_COUNT];
    cl_mem buffers[BUFFER_COUNT];
    size_t buffer_bytes[BUFFER_COUNT];
    cl_event first; /* Of the wave's launches. Each waits for the one before. */
    cl_event last;
    uint32_t wave_paths; /* The most in the next wave, by how long the last one took. */
    /* Of the last picture. The time is by device events, with the gaps between a wave's kernels. */
    double seconds;
    uint64_t ray_count;
} tracer;

static inline bool tracer_is_on_cpu(const scb_cl_device *device)
{
    return device->type == CL_DEVICE_TYPE_CPU;
}

/* Whether the mode shows one ray through the centre of each pixel. */
static inline bool render_is_survey(uint32_t mode)
{
    return mode >= MODE_SURVEY;
}

static inline scb_status tracer_check(const tracer *t, cl_int code, const char *action)
{
    if (code == CL_SUCCESS)
        return SCB_OK;
    return scb_fail(t->err, SCB_ERR_OPENCL, "cannot %s: OpenCL error %d", action, code);
}

/* ---- program.c ---- */

/* Finds the traits, and makes the kernels that they and the mode need. */
scb_status tracer_build(tracer *t);

/* ---- wave.c ---- */

/* Traces the wave's paths into the film, and waits for them. The buffers must have room. */
scb_status tracer_run_wave(tracer *t, const render_frame *frame, render_wave wave);

/* ---- time.c ---- */

scb_status tracer_pose(const tracer *t, double time);
/* Moves the frame's camera to where the device has it, if it is one of the scene's. */
scb_status tracer_follow_camera(const tracer *t, render_frame *frame);

/* ---- tracer.c ---- */

tracer tracer_start(scb_cl_scene *gpu, const scb_render_options *options, scb_error *err);
void tracer_end(tracer *t);

void tracer_report(const tracer *t, const char *stage, float fraction);

/* On success each gives the frame's width times height pixels, to free(). */
scb_status tracer_survey(tracer *t, const render_frame *frame, survey_pixel **out);
scb_status tracer_render(tracer *t, const render_frame *frame, film_pixel **out);

#endif
