/* Decimal text to numbers, correctly rounded and in any locale. Each call reads from `at`, never
 * at or past `end`, skips no space, and returns the end of the number, or NULL if none is there. */
#ifndef SCB_IMPORT_NUMBERS_H
#define SCB_IMPORT_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Also reads "nan", "inf" and their Windows spellings. */
const char *parse_double(const char *at, const char *end, double *out);
const char *parse_float(const char *at, const char *end, float *out);
/* Saturates on overflow. */
const char *parse_integer(const char *at, const char *end, int64_t *out);

/* What a double holds exactly. */
#define MAX_EXACT_MANTISSA ((uint64_t)1 << 53)
#define MAX_EXACT_TEN_POWER 22
extern const double powers_of_ten[MAX_EXACT_TEN_POWER + 1];

/* Exactly halfway, where rounding a rounded number again may go the wrong way. */
static inline bool is_between_floats(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x1fffffff) == 0x10000000;
}

#endif
