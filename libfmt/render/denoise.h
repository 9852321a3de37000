/* Smoothing the grain of a picture with few samples. */
#ifndef SCB_RENDER_DENOISE_H
#define SCB_RENDER_DENOISE_H

#include "render/frame.h"

#include <sceneblob/status.h>

/* Changes the film's scattered light. */
scb_status denoise_film(const render_frame *frame, film_pixel *film, double exposure,
                        uint32_t thread_count, scb_error *err);

#endif
