/* From the kernels' pixels to colours. Each fills the picture's pixels and its ray count. */
#ifndef SCB_RENDER_PICTURE_H
#define SCB_RENDER_PICTURE_H

#include "render/frame.h"

#include <sceneblob/render.h>

void develop_film(const render_frame *frame, const film_pixel *film, double exposure,
                  scb_picture *out);

/* For the modes that show depth, instances and cost. */
void paint_survey(const render_frame *frame, const survey_pixel *survey, scb_picture *out);

#endif
