/* Smoothing the grain of a picture with few samples. */
#ifndef SCB_RENDER_DENOISE_H
#define SCB_RENDER_DENOISE_H

#include "render/frame.h"

#include <stdbool.h>

/* Changes the film's scattered light. False if memory runs out. */
bool denoise_film(const render_frame *frame, film_pixel *film, double exposure);

#endif
