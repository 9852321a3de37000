/* Decimal text to numbers, correctly rounded and in any locale. Each call reads from `at`, never
 * at or past `end`, skips no space, and returns the end of the number, or NULL if none is there. */
#ifndef SCB_IMPORT_NUMBERS_H
#define SCB_IMPORT_NUMBERS_H

#include <stdint.h>

/* Also reads "nan", "inf" and their Windows spellings. */
const char *parse_double(const char *at, const char *end, double *out);
const char *parse_float(const char *at, const char *end, float *out);
/* Saturates on overflow. */
const char *parse_integer(const char *at, const char *end, int64_t *out);

#endif
