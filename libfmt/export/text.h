/* Writing numbers, text and JSON. The thread must be in the C locale. */
#ifndef SCB_EXPORT_TEXT_H
#define SCB_EXPORT_TEXT_H

#include "base/array.h"
#include "base/error.h"

#include <string.h>

/* decimal.c. Each returns the end of what it wrote, and may change DECIMAL_MAX_BYTES bytes. */

#define DECIMAL_MAX_BYTES 32

/* As "%.*g" does, for up to 17 digits. */
char *decimal_write(char *out, double value, int digits);
/* Enough digits to give the value back, as float32 if it is one and else as float64. */
char *decimal_write_exact(char *out, double value);
char *decimal_write_integer(char *out, uint64_t value);

/* A stream in memory. As with ferror, one check after many writes finds a lack of memory. Zero it
 * to start, and free(chars.items) to end. */
typedef struct export_text {
    SCB_ARRAY(char) chars;
    bool is_cut_short;
} export_text;

static inline scb_status text_check(const export_text *text, scb_error *err)
{
    return text->is_cut_short ? scb_fail_memory(err) : SCB_OK;
}

void text_append(export_text *text, const char *chars, size_t length);
void text_print(export_text *text, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 2, 3)));

static inline void text_put(export_text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

/* Each writes a member of an object or, with a NULL key, an element of an array, after a comma if
 * one is due. Keys are not escaped. Numbers that are not finite become 0. */

/* The value starts with `opening` as it is. */
void json_open(export_text *json, const char *key, const char *opening);
void json_put_integer(export_text *json, const char *key, uint64_t value);
void json_put_real(export_text *json, const char *key, double value);
void json_put_floats(export_text *json, const char *key, const float *values, size_t count);
void json_put_string(export_text *json, const char *key, const char *value);

#endif
