#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

size_t scb_utf8_length(const char *text, size_t length)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    size_t size = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

static bool is_utf8(const char *text, size_t length)
{
    for (size_t at = 0, size = 0; at < length; at += size) {
        size = scb_utf8_length(text + at, length - at);
        if (size == 0)
            return false;
    }
    return true;
}

size_t scb_encode_utf8(uint32_t code, char *out)
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = 1 + (size_t)(code >= 0x80) + (size_t)(code >= 0x800) + (size_t)(code >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(leads[size] | code);
    return size;
}

size_t scb_repair_utf8(const char *text, size_t length, char *out)
{
    size_t size = 0;
    for (size_t at = 0; at < length;) {
        size_t valid = scb_utf8_length(text + at, length - at);
        if (valid == 0)
            size += scb_encode_utf8((uint8_t)text[at++], out + size);
        for (; valid > 0; valid--)
            out[size++] = text[at++];
    }
    return size;
}

char *scb_to_utf8(const char *text, size_t length)
{
    bool is_latin1 = !is_utf8(text, length);
    char *copy = malloc((is_latin1 ? 2 * length : length) + 1);
    if (!copy)
        return NULL;
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        if (is_latin1)
            size += scb_encode_utf8((uint8_t)text[i], copy + size);
        else
            copy[size++] = text[i];
    }
    copy[size] = 0;
    return copy;
}

bool scb_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0;
}
