/* Arithmetic on counts and sizes. */
#ifndef SCB_BASE_SIZES_H
#define SCB_BASE_SIZES_H

#include <stdint.h>

static inline uint64_t scb_smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t scb_larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t scb_round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

#endif
