/* Numbers as text. Writing an OBJ is little else, so ordinary magnitudes bypass printf. */
#include "export/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

static const uint64_t powers_of_ten[] = {1,
                                         10,
                                         100,
                                         1000,
                                         10000,
                                         100000,
                                         1000000,
                                         10000000,
                                         100000000,
                                         1000000000,
                                         10000000000,
                                         100000000000,
                                         1000000000000,
                                         10000000000000,
                                         100000000000000,
                                         1000000000000000,
                                         10000000000000000,
                                         100000000000000000,
                                         1000000000000000000,
                                         10000000000000000000U};

/* Eight digits of a value below 10^8, first digit in the lowest byte. Each step divides all the
 * lanes of one word at once, by a multiplication that is exact for their range. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t halves = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - 10 * tens) << 8 | 0x3030303030303030;
}

/* Exactly `count` digits, from 1 up. */
static char *write_digits(char *out, uint64_t value, int count)
{
    if (count > 8) {
        out = write_digits(out, value / 100000000, count - 8);
        value %= 100000000;
        count = 8;
    }
    uint64_t text = eight_digits(value) >> (64 - 8 * count);
    memcpy(out, &text, sizeof text);
    return out + count;
}

char *decimal_write_integer(char *out, uint64_t value)
{
    int count = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return write_digits(out, value, count + ((value | 1) >= powers_of_ten[count]));
}

/* mantissa * 10^places / 2^shift, with ties to even. */
static uint64_t scale(uint64_t mantissa, int shift, int places)
{
    uint128 product = (uint128)mantissa * powers_of_ten[places];
    uint128 odd = product >> shift & 1;
    return (uint64_t)((product + ((uint128)1 << (shift - 1)) - 1 + odd) >> shift);
}

char *decimal_write(char *out, double value, int digits)
{
    double size = fabs(value);
    if (value == 0 && !signbit(value))
        return decimal_write_integer(out, 0);
    if (!(size >= (digits > 16 ? 1e-3 : 1e-4) &&
          size < (double)powers_of_ten[digits > 15 ? 15 : digits - 1]))
        return out + snprintf(out, DECIMAL_MAX_BYTES, "%.*g", digits, value);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    int exponent = (int)(bits >> 52) - 1023;
    uint64_t mantissa = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1 << 52;
    /* 1233 / 4096 is log10(2), which gives the leading digit's place or the one below. */
    int places = digits - 1 - ((exponent * 1233 + 8 * 4096) / 4096 - 8);
    places = places > 19 ? 19 : places;
    uint64_t scaled = scale(mantissa, 52 - exponent, places);
    if (scaled > powers_of_ten[digits])
        scaled = scale(mantissa, 52 - exponent, --places);

    *out = '-';
    out += value < 0;
    uint64_t whole = (uint64_t)size;
    uint64_t fraction = scaled - whole * powers_of_ten[places];
    if (fraction == powers_of_ten[places])
        return decimal_write_integer(out, whole + 1);
    out = decimal_write_integer(out, whole);
    if (fraction == 0)
        return out;
    *out = '.';
    out = write_digits(out + 1, fraction, places);
    while (out[-1] == '0')
        out--;
    return out;
}

char *decimal_write_exact(char *out, double value)
{
    /* From 1024 up, 17 digits are a float32's whole expansion, which a float64 reader needs. */
    return decimal_write(out, value, fabs(value) < 1024 && (float)value == value ? 9 : 17);
}
