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

typedef struct tracer {
    scb_cl_scene *gpu;
    const scb_render_options *options;
    scb_error *err;
    scb_cl_info info;
    const scb_scene_record *record;
    cl_program program;
    cl_kernel trace_paths;
    cl_kernel survey;
    double seconds; /* Of the last picture's kernels, by device events. */
} tracer;

/* On a CPU, compiling takes longer than a picture and unused features cost little, so one general
 * program, which the driver caches, serves all scenes. */
static inline bool tracer_is_general(const scb_cl_device *device)
{
    return device->type & CL_DEVICE_TYPE_CPU;
}

tracer tracer_start(scb_cl_scene *gpu, const scb_render_options *options, scb_error *err);
scb_status tracer_build(tracer *t);
void tracer_end(tracer *t);

void tracer_report(const tracer *t, const char *stage, float fraction);

/* On success each gives the frame's width times height pixels, to free(). */
scb_status tracer_survey(tracer *t, const render_frame *frame, survey_pixel **out);
scb_status tracer_render(tracer *t, const render_frame *frame, film_pixel **out);

#endif
