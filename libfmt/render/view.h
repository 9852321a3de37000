/* Choosing the camera. */
#ifndef SCB_RENDER_VIEW_H
#define SCB_RENDER_VIEW_H

#include "render/tracer.h"
#include "render/vector.h"

/* Points are in the source's coordinates. */
typedef struct view_options {
    vector eye;
    vector target;
    vector up;
    double fov_degrees; /* 0: not given. */
    bool has_eye;
    bool has_target;
    bool has_up;
    bool names_camera; /* Else a camera of the scene that sees nothing is passed over. */
} view_options;

/* Sets the frame's camera and up direction, for its size. `own` is a camera of the scene, or NULL
 * to aim one by the options and, where they are silent, by what there is to see. */
bool choose_view(tracer *t, const view_options *options, const scb_camera *own,
                 render_frame *frame);

#endif
