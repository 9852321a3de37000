/* jansson is not used, because its allocator and its localeconv() are shared by the process. */
#include "export/text.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void text_append(export_text *text, const char *chars, size_t length)
{
    if (!SCB_RESERVE(&text->chars, length + 1)) {
        text->is_cut_short = true;
        return;
    }
    memcpy(text->chars.items + text->chars.count, chars, length);
    text->chars.count += length;
}

void text_print(export_text *text, const char *format, ...)
{
    char *printed;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&printed, format, values);
    va_end(values);
    text->is_cut_short |= length < 0;
    if (length >= 0) {
        text_append(text, printed, (size_t)length);
        free(printed);
    }
}

void json_open(export_text *json, const char *key, const char *opening)
{
    if (json->chars.count > 0 && !strchr("{[:", json->chars.items[json->chars.count - 1]))
        text_put(json, ",");
    if (key) {
        text_put(json, "\"");
        text_put(json, key);
        text_put(json, "\":");
    }
    text_put(json, opening);
}

void json_put_integer(export_text *json, const char *key, uint64_t value)
{
    char number[DECIMAL_MAX_BYTES];
    *decimal_write_integer(number, value) = 0;
    json_open(json, key, number);
}

void json_put_real(export_text *json, const char *key, double value)
{
    char number[DECIMAL_MAX_BYTES];
    char *end = decimal_write(number, isfinite(value) ? value : 0, 17);
    *end = 0;
    /* An exponent needs neither a plus sign nor leading zeros. */
    char *exponent = strchr(number, 'e');
    if (exponent)
        snprintf(exponent, sizeof "e-308", "e%d", (int)strtol(exponent + 1, NULL, 10) % 1000);
    json_open(json, key, number);
    if (!strpbrk(number, ".e"))
        text_put(json, ".0");
}

void json_put_floats(export_text *json, const char *key, const float *values, size_t count)
{
    json_open(json, key, "[");
    for (size_t i = 0; i < count; i++)
        json_put_real(json, NULL, values[i]);
    text_put(json, "]");
}

void json_put_string(export_text *json, const char *key, const char *value)
{
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    char *valid = scb_to_utf8(value, strlen(value));
    json->is_cut_short |= !valid;
    json_open(json, key, "\"");
    for (const char *at = valid; at && *at; at++) {
        const char *known = strchr(escaped, *at);
        if (known)
            text_print(json, "\\%c", letters[known - escaped]);
        else if ((unsigned char)*at < ' ')
            text_print(json, "\\u%04X", (unsigned char)*at);
        else
            text_append(json, at, 1);
    }
    text_put(json, "\"");
    free(valid);
}
