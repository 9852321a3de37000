/* From the kernels' pixels to colours, and to a file. `rgb` has three bytes for each pixel. */
#ifndef SCB_RENDER_PICTURE_H
#define SCB_RENDER_PICTURE_H

#include "render/frame.h"

#include <stdbool.h>

void develop_film(const render_frame *frame, const film_pixel *film, double exposure, uint8_t *rgb);

/* For the modes that show depth, instances and cost. */
void paint_survey(const render_frame *frame, const survey_pixel *survey, uint8_t *rgb);

/* Writes the file whole or not at all, and reports a failure. */
bool write_png(const char *path, const render_frame *frame, const uint8_t *rgb);

#endif
