/* Choosing the light and the exposure. */
#ifndef SCB_RENDER_EXPOSURE_H
#define SCB_RENDER_EXPOSURE_H

#include "render/tracer.h"

/* Sets the light of a frame that has its camera, and the factor that exposes the picture well. */
scb_status choose_lighting(tracer *t, render_frame *frame, double *exposure);

#endif
