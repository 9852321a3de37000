#include "import/text/base64.h"

#include <string.h>

enum { BASE64_SKIP = 64, BASE64_STRAY = 128 };

static void make_base64_table(uint8_t values[256])
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    memset(values, BASE64_STRAY, 256);
    for (uint8_t i = 0; i < 64; i++)
        values[(uint8_t)digits[i]] = i;
    values['-'] = values['+'];
    values['_'] = values['/'];
    values['='] = values[' '] = values['\t'] = values['\r'] = values['\n'] = BASE64_SKIP;
}

uint8_t *base64_decode(const uint8_t *at, size_t length, uint8_t *out)
{
    uint8_t values[256];
    make_base64_table(values);
    const uint8_t *end = at + length;
    for (; end - at >= 4; at += 4, out += 3) {
        uint32_t a = values[at[0]], b = values[at[1]], c = values[at[2]], d = values[at[3]];
        if ((a | b | c | d) >= BASE64_SKIP)
            break;
        out[0] = (uint8_t)(a << 2 | b >> 4);
        out[1] = (uint8_t)(b << 4 | c >> 2);
        out[2] = (uint8_t)(c << 6 | d);
    }
    for (uint32_t bits = 0, bit_count = 0; at < end; at++) {
        if (values[*at] == BASE64_STRAY)
            return NULL;
        if (values[*at] == BASE64_SKIP)
            continue;
        bits = bits << 6 | values[*at];
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            *out++ = (uint8_t)(bits >> bit_count);
        }
    }
    return out;
}
