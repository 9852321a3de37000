/* IEEE 754 binary16. */
#ifndef SCB_BASE_HALF_H
#define SCB_BASE_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define SCB_HALF_MAX 65504.0F

static inline float scb_half_to_float(uint16_t half)
{
    uint32_t size = half & 0x7fffU;
    uint32_t bits = (size << 13) + (size >= 0x7c00 ? 0x70000000U : 0x38000000U);
    float value;
    memcpy(&value, &bits, sizeof value);
    if (size < 0x400)
        value = (float)size * 0x1p-24F;
    return half & 0x8000 ? -value : value;
}

/* To the nearest, and at a tie to the even one. */
static inline uint16_t scb_float_to_half(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size >= 0x477ff000)
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    if (size < 0x38800000)
        return (uint16_t)(sign | (uint32_t)lrintf(fabsf(value) * 0x1p24F));
    return (uint16_t)(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);
}

#endif
