/* The sRGB transfer curve (IEC 61966-2-1), on values from 0 to 1. */
#ifndef SCB_BASE_COLOUR_H
#define SCB_BASE_COLOUR_H

#include <math.h>

static inline double scb_srgb_to_linear(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

/* Within a few last bits of the above, and faster, for millions of values. */
static inline float scb_srgb_to_linear_float(float encoded)
{
    return encoded <= 0.04045F ? encoded / 12.92F : powf((encoded + 0.055F) / 1.055F, 2.4F);
}

static inline double scb_linear_to_srgb(double linear)
{
    return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

#endif
