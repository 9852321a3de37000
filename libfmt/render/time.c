/* Posing the scene for a picture, or for a part of its samples. */
#include "render/tracer.h"

#include <sceneblob/motion.h>

scb_status tracer_pose(const tracer *t, double time)
{
    return scb_cl_pose(t->gpu, &(scb_pose){time, .animation = t->options->animation}, t->err);
}

scb_status tracer_follow_camera(const tracer *t, render_frame *frame)
{
    if (t->camera == SCB_NONE)
        return SCB_OK;
    scb_camera camera;
    SCB_TRY(scb_cl_get_camera(t->gpu, t->camera, &camera, t->err));
    frame->camera.to_scene = camera.to_scene;
    return SCB_OK;
}
