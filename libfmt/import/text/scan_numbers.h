/* Inlined shortcuts for numbers as exporters write them. Reading one number after another stalls
 * on finding where each ends, so the calls for several find all the ends first. */
#ifndef SCB_IMPORT_TEXT_SCAN_NUMBERS_H
#define SCB_IMPORT_TEXT_SCAN_NUMBERS_H

#include "import/text/scan.h"

/* No shortcut reads further ahead. */
#define SCAN_LOOKAHEAD 144

/* parse_integer, with a shortcut for up to 16 digits. */
SCAN_INLINE const char *scan_integer(const char *at, const char *end, int64_t *out)
{
    uint64_t value = 0;
    unsigned count = end - at >= 16 ? take_digits(at, &value) : 0;
    if (count == 8)
        count += take_digits(at + 8, &value);
    if (count == 0 || count == 16) {
        int64_t other = 0;
        at = parse_integer(at, end, &other);
        *out = other;
        return at;
    }
    *out = (int64_t)value;
    return at + count;
}

/* Reads `count` numbers of up to 8 digits, at most 4, with one `separator` between them and a
 * space or line end after them. No digits give 0. NULL if the text is otherwise. */
SCAN_INLINE const char *scan_plain_integers(const char *at, const char *end, char separator,
                                            int count, uint32_t *out)
{
#ifdef __SSE2__
    if (end - at < SCAN_LOOKAHEAD)
        return NULL;
    uint64_t ends = ~(match_digit(at) | match_digit(at + 16) << 16);
    size_t start = 0;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++, ends &= ends - 1) {
        size_t stop = (unsigned)__builtin_ctzll(ends);
        if (stop - start > 8 || !(i + 1 < count ? at[stop] == separator : is_space(at[stop])))
            return NULL;
        out[i] = (uint32_t)digits_value(at + start, stop - start);
        start = stop + 1;
    }
    return at + start - 1;
#else
    (void)at, (void)end, (void)separator, (void)count, (void)out;
    return NULL;
#endif
}

/* Reads up to 19 digits around a point, perhaps with an exponent of a sign and two digits, and
 * then a space or line end. NULL if the text is otherwise. It may look 48 bytes ahead. */
SCAN_INLINE const char *scan_plain_coordinate(const char *at, double *out, bool *needs_double)
{
    static const double signs[] = {1, -1};
    bool negative = *at == '-';
    const char *p = at + negative;
    uint64_t mantissa = (uint64_t)(*p - '0');
    unsigned whole = 1;
    if (mantissa > 9 || p[1] != '.') {
        mantissa = 0;
        whole = take_digits(p, &mantissa);
        if (whole == 0)
            return NULL;
    }
    p += whole;
    unsigned power = 0;
    if (*p == '.') {
        power = take_digits(++p, &mantissa);
        if (power == 8) {
            power += take_digits(p + 8, &mantissa);
            if (power == 16)
                power += take_digits(p + 16, &mantissa);
            if (whole + power > MAX_EXACT_DIGITS)
                return NULL;
        }
        p += power;
    }
    if (!is_space(*p)) {
        unsigned tens = (unsigned)(p[2] - '0');
        unsigned ones = (unsigned)(p[3] - '0');
        /* A plus lies just below a comma, and a minus just above. */
        int direction = p[1] - ',';
        power += (unsigned)direction * (10 * tens + ones);
        if ((*p | 0x20) != 'e' || direction * direction != 1 || tens > 9 || ones > 9 ||
            !is_space(p[4]) || power > MAX_EXACT_TEN_POWER)
            return NULL;
        p += 4;
    }
    double magnitude = mantissa <= MAX_EXACT_MANTISSA
                           ? (double)(int64_t)mantissa / powers_of_ten[power]
                           : divide_by_ten_power(mantissa, power);
    if (is_between_floats(magnitude))
        return NULL;
    if (mantissa > 1 << 23 || magnitude > 1 << 13)
        *needs_double |= float_loses_digits(magnitude, (double)mantissa);
    *out = magnitude * signs[negative];
    return p;
}

/* scan_any_coordinate, with the shortcut. */
SCAN_INLINE const char *scan_coordinate(const char *at, const char *end, double *out,
                                        bool *needs_double)
{
    const char *after =
        end - at >= SCAN_LOOKAHEAD ? scan_plain_coordinate(at, out, needs_double) : NULL;
    return after ? after : scan_any_coordinate(at, end, out, needs_double);
}

/* Reads `count` plain coordinates, at most 3, with one space between them. NULL if the text is
 * otherwise. */
SCAN_INLINE const char *scan_plain_coordinates(const char *at, const char *end, int count,
                                               double *out, bool *needs_double)
{
#ifdef __SSE2__
    if (end - at < SCAN_LOOKAHEAD)
        return NULL;
    uint64_t ends = match_space(at) | match_space(at + 16) << 16 | match_space(at + 32) << 32;
    const char *stop = at;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++, ends &= ends - 1) {
        if (i > 0 && *stop++ != ' ')
            return NULL;
        const char *after = scan_plain_coordinate(stop, &out[i], needs_double);
        if (!after)
            return NULL;
        stop = __builtin_expect(ends != 0, 1) ? at + (unsigned)__builtin_ctzll(ends) : after;
    }
    return stop;
#else
    (void)at, (void)end, (void)count, (void)out, (void)needs_double;
    return NULL;
#endif
}

#endif
