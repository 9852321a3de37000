/* Seeded random numbers, the same on every platform (SplitMix64). */
#ifndef TESTS_SUPPORT_DRAW_H
#define TESTS_SUPPORT_DRAW_H

#include <stdint.h>

static inline uint64_t draw_bits(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint32_t draw_below(uint64_t *seed, uint64_t bound)
{
    return (uint32_t)(draw_bits(seed) % bound);
}

static inline double draw_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)(draw_bits(seed) >> 11) * 0x1p-53;
}

#endif
