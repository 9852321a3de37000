/* The renderer's kernels on a device. A call that returns false has reported why. */
#ifndef SCB_RENDER_TRACER_H
#define SCB_RENDER_TRACER_H

#include "device.h"
#include "render/frame.h"

#include <stdbool.h>

/* The size of the trial pictures from which a view and an exposure are chosen. */
enum { TRIAL_WIDTH = 64, TRIAL_HEIGHT = 48, TRIAL_PIXELS = TRIAL_WIDTH * TRIAL_HEIGHT };

typedef struct tracer {
    const scb_scene *scene;
    const scb_scene_record *record;
    scb_cl_info info;
    const device_session *session;
    scb_cl_scene *gpu;
    cl_program program;
    cl_kernel trace_paths;
    cl_kernel survey;
    double seconds; /* Of the last picture's kernels, by device events. */
} tracer;

/* Close *t also after a failure. */
bool tracer_open(tracer *t, const scb_scene *scene, uint32_t scene_index,
                 const device_session *session);
void tracer_close(tracer *t);

/* Each fills the frame's width times height pixels. */
bool tracer_survey(tracer *t, const render_frame *frame, survey_pixel *out);
bool tracer_render(tracer *t, const render_frame *frame, film_pixel *out);

#endif
