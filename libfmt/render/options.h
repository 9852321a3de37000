/* Checking the renderer's options, and finding what they name. */
#ifndef SCB_RENDER_OPTIONS_H
#define SCB_RENDER_OPTIONS_H

#include <sceneblob/render.h>

#include <stdbool.h>

/* Whether the mode shows one ray through the centre of each pixel. */
static inline bool render_is_survey(uint32_t mode)
{
    return mode >= SCB_RENDER_DEPTH;
}

scb_status render_check_options(const scb_render_options *options, scb_error *err);

scb_status render_find_scene(const scb_scene *scene, const scb_render_options *options,
                             uint32_t *out, scb_error *err);
/* Gives NULL if the camera is to be aimed. */
scb_status render_find_camera(const scb_scene *scene, const scb_scene_record *record,
                              const scb_render_options *options, const scb_camera **out,
                              scb_error *err);

#endif
