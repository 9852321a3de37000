/* Images in the builder. */
#ifndef SCB_BUILDER_IMAGE_H
#define SCB_BUILDER_IMAGE_H

#include "builder/state.h"

/* The mean of a stored image's red, green and blue, in linear light. */
void scb_image_mean(const scb_builder *builder, uint32_t image, double mean[3]);

#endif
