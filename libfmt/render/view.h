/* Choosing the camera. */
#ifndef SCB_RENDER_VIEW_H
#define SCB_RENDER_VIEW_H

#include "render/tracer.h"

/* Sets the frame's camera and up direction, for its size. `own` is a camera of the scene, or NULL
 * to aim one by the options and, where they are silent, by what there is to see. */
scb_status choose_view(tracer *t, const scb_camera *own, render_frame *frame);

#endif
