/* Text, 16 bytes at a time. */
#ifndef SCB_IMPORT_TEXT_VECTORS_H
#define SCB_IMPORT_TEXT_VECTORS_H

#include "import/text/scan.h"

typedef uint8_t byte_vector __attribute__((vector_size(16)));
typedef uint16_t pair_vector __attribute__((vector_size(16)));
typedef int32_t word_vector __attribute__((vector_size(16)));
typedef uint64_t long_vector __attribute__((vector_size(16)));

SCAN_INLINE byte_vector load_bytes(const char *at)
{
    byte_vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* 8 bytes from each place. */
SCAN_INLINE byte_vector load_halves(const char *first, const char *second)
{
    uint64_t halves[2];
    memcpy(&halves[0], first, sizeof *halves);
    memcpy(&halves[1], second, sizeof *halves);
    return (byte_vector)(long_vector){halves[0], halves[1]};
}

/* By how much each byte is above its limit, or 0. */
SCAN_INLINE byte_vector excess(byte_vector bytes, byte_vector limits)
{
#ifdef __SSE2__
    return (byte_vector)_mm_subs_epu8((__m128i)bytes, (__m128i)limits);
#else
    return (bytes - limits) & (byte_vector)(bytes > limits);
#endif
}

/* A bit for each byte of the result of a comparison. */
SCAN_INLINE uint64_t bits_of(byte_vector mask)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)mask);
#else
    /* The product sums the bytes. */
    long_vector bits = ((long_vector)mask & 0x8040201008040201) * 0x0101010101010101 >> 56;
    return bits[0] | bits[1] << 8;
#endif
}

SCAN_INLINE bool is_any_set(byte_vector mask)
{
    return bits_of(mask) != 0;
}

SCAN_INLINE size_t sum_bytes(byte_vector bytes)
{
    pair_vector pairs = ((pair_vector)bytes & 255) + ((pair_vector)bytes >> 8);
    return (((long_vector)pairs)[0] + ((long_vector)pairs)[1]) * 0x0001000100010001 >> 48;
}

/* The four numbers whose 8 digits each, as values of 0 to 9, fill the two vectors. */
SCAN_INLINE word_vector join_digits(byte_vector first, byte_vector second)
{
#ifdef __SSE2__
    /* Each product joins neighbours: digits into pairs, into fours, into all eight. */
    const __m128i hundreds = _mm_set1_epi32(0x10000 + 100);
    pair_vector tens = (pair_vector)_mm_set1_epi16(10 * 256 + 1);
    __m128i fours =
        _mm_packs_epi32(_mm_madd_epi16((__m128i)((pair_vector)first * tens >> 8), hundreds),
                        _mm_madd_epi16((__m128i)((pair_vector)second * tens >> 8), hundreds));
    return (word_vector)_mm_madd_epi16(fours, _mm_set1_epi32(0x10000 + 10000));
#else
    const byte_vector digits[] = {first, second};
    word_vector numbers;
    for (int i = 0; i < 4; i++)
        numbers[i] = (int32_t)digits_value((const char *)digits + 8 * i, 8);
    return numbers;
#endif
}

#endif
