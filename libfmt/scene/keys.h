/* A channel's value at a time (spec/animation.md). */
#ifndef SCB_SCENE_KEYS_H
#define SCB_SCENE_KEYS_H

#include "container/keys.h"

/* Writes scb_channel_width numbers. A rotation is not normalised. */
void scb_sample_channel(const scb_tables *tables, const scb_channel *channel, double time,
                        double *out);

#endif
