/* The stages of a picture, in the order in which render.c runs them. */
#ifndef SCB_RENDER_STAGES_H
#define SCB_RENDER_STAGES_H

#include "render/tracer.h"
#include "render/vector.h"

/* ---- options.c ---- */

scb_status render_check_options(const scb_render_options *options, scb_error *err);

scb_status render_find_scene(const scb_scene *scene, const scb_render_options *options,
                             uint32_t *out, scb_error *err);
/* Gives NULL if the camera is to be aimed. */
scb_status render_find_camera(const scb_scene *scene, const scb_scene_record *record,
                              const scb_render_options *options, const scb_camera **out,
                              scb_error *err);

/* ---- recentre.c ---- */

/* Gives a copy whose origin is near the view, or NULL if the scene's own will do. */
scb_status render_recentre(const scb_scene *scene, uint32_t scene_index,
                           const scb_render_options *options, scb_scene **out, scb_error *err);

/* ---- extent.c: where a scene lies, relative to its origin ---- */

typedef struct box {
    vector centre;
    vector radii;
} box;

/* `whole` is never a point: an empty scene gets a unit box. `busy` is where nearly all triangles
 * lie, as a model does on a vast ground plane. */
scb_status find_extents(const tracer *t, box *whole, box *busy);

/* ---- view.c ---- */

/* Sets the frame's camera, lens and up direction, for its size. `own` is a camera of the scene, or
 * NULL to aim one by the options and, where they are silent, by what there is to see. */
scb_status choose_view(tracer *t, const scb_camera *own, render_frame *frame);

/* ---- exposure.c ---- */

/* Sets the light of a frame that has its camera, and the factor that exposes the picture well. */
scb_status choose_lighting(tracer *t, render_frame *frame, double *exposure);

/* ---- denoise.c ---- */

/* Changes the film's scattered light. */
scb_status denoise_film(const render_frame *frame, film_pixel *film, double exposure,
                        uint32_t thread_count, scb_error *err);

/* ---- picture.c: each fills the picture's pixels ---- */

scb_status develop_film(const tracer *t, const render_frame *frame, const film_pixel *film,
                        double exposure, scb_picture *out);

/* For the modes that show depth, instances and cost. */
void paint_survey(const render_frame *frame, const survey_pixel *survey, scb_picture *out);

#endif
