/* Choosing the light and the exposure. */
#ifndef SCB_RENDER_EXPOSURE_H
#define SCB_RENDER_EXPOSURE_H

#include "render/tracer.h"

/* In the order of the words of --lighting. */
enum { LIGHTING_AUTO, LIGHTING_SCENE, LIGHTING_STUDIO };

/* Sets the light of a frame that has its camera, and the factor that exposes the picture well. */
bool choose_lighting(tracer *t, uint32_t lighting, render_frame *frame, double *exposure);

#endif
