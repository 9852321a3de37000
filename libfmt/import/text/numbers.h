/* Decimal text to numbers, correctly rounded and in any locale. Each call reads from `at`, never
 * at or past `end`, skips no space, and returns the end of the number, or NULL if none is there. */
#ifndef SCB_IMPORT_TEXT_NUMBERS_H
#define SCB_IMPORT_TEXT_NUMBERS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Also reads "nan", "inf" and their Windows spellings. */
const char *parse_double(const char *at, const char *end, double *out);
const char *parse_float(const char *at, const char *end, float *out);
/* Saturates on overflow. */
const char *parse_integer(const char *at, const char *end, int64_t *out);

/* parse_double for a position, which a cast then rounds to the nearest float. Sets *needs_double
 * if that float would lose digits, and otherwise leaves it alone. */
const char *parse_coordinate(const char *at, const char *end, double *out, bool *needs_double);

/* The rest serves the inlined shortcuts in scan_numbers.h. */

/* In metres, from below any UTM easting to beyond Web Mercator's edge. */
#define MIN_MAP_COORDINATE 0x1p17
#define MAX_MAP_COORDINATE 0x1p25

#define MAX_EXACT_DIGITS 19 /* In 64 bits. The next two are for a double. */
#define MAX_EXACT_MANTISSA ((uint64_t)1 << 53)
#define MAX_EXACT_TEN_POWER 22
extern const double powers_of_ten[MAX_EXACT_TEN_POWER + 1];

/* Correctly rounded, for any mantissa. */
double divide_by_ten_power(uint64_t mantissa, unsigned power);

/* Exactly halfway, where rounding a rounded number again may go the wrong way. */
static inline bool is_between_floats(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x1fffffff) == 0x10000000;
}

/* Whether the nearest float is off by more than half of the last of the digits `mantissa`,
 * allowing for the rounding of `magnitude` itself, or by half a millimetre. Map coordinates always
 * count, so that all tiles of a map are read alike and their borders meet. */
static inline bool float_loses_digits(double magnitude, double mantissa)
{
    double error = fabs((float)magnitude - magnitude);
    return error * mantissa > (0.5 + mantissa * 0x1p-51) * magnitude ||
           (magnitude < MAX_MAP_COORDINATE && (magnitude >= MIN_MAP_COORDINATE || error > 0x1p-11));
}

/* The value of the `count` digits at `at`, at most 8. It reads 8 bytes. */
static inline uint64_t digits_value(const char *at, size_t count)
{
    /* Each product joins neighbours: digits into pairs, into fours, into all eight. The first
     * also shifts out what follows the digits. */
    static const uint64_t pairings[] = {0,
                                        0xa01ULL << 56,
                                        0xa01ULL << 48,
                                        0xa01ULL << 40,
                                        0xa01ULL << 32,
                                        0xa01ULL << 24,
                                        0xa01ULL << 16,
                                        0xa01ULL << 8,
                                        0xa01ULL};
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    word = ((word & 0x0f0f0f0f0f0f0f0f) * pairings[count]) >> 8 & 0x00ff00ff00ff00ff;
    word = (word * (100 * 0x10000 + 1)) >> 16 & 0x0000ffff0000ffff;
    return (word * (10000 * 0x100000000 + 1)) >> 32;
}

static inline uint64_t append_digits(uint64_t mantissa, const char *at, size_t count)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    return mantissa * scales[count] + digits_value(at, count);
}

/* Appends the leading digits among the 8 bytes at `at` to *mantissa, and returns how many. */
static inline unsigned take_digits(const char *at, uint64_t *mantissa)
{
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    word ^= 0x3030303030303030;
    uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    *mantissa = append_digits(*mantissa, at, count);
    return count;
}

#endif
