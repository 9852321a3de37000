/* Numbers of up to 19 digits with a modest exponent are rounded here, exactly; the C library
 * takes the rest. It is given them without a point, so the locale does not matter. */
#include "import/text/numbers.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* No halfway point between two doubles has more significant digits than 768. */
enum { MAX_USEFUL_DIGITS = 780 };

const double powers_of_ten[MAX_EXACT_TEN_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The digits from `first` to `last`, less the point, times ten to `exponent`. */
typedef struct decimal {
    const char *first;
    const char *last;
    uint64_t mantissa; /* Wraps beyond MAX_EXACT_DIGITS. */
    int64_t exponent;
    int64_t digit_count; /* Without leading zeros. */
    bool negative;
} decimal;

static bool is_digit(const char *at, const char *end)
{
    return at < end && *at >= '0' && *at <= '9';
}

static const char *read_sign(const char *at, const char *end, bool *negative)
{
    *negative = at < end && *at == '-';
    return at + (*negative || (at < end && *at == '+'));
}

const char *parse_integer(const char *at, const char *end, int64_t *out)
{
    bool negative = false;
    at = read_sign(at, end, &negative);
    if (!is_digit(at, end))
        return NULL;
    int64_t value = 0;
    for (; is_digit(at, end); at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            value = INT64_MAX;
    *out = negative ? -value : value;
    return at;
}

static const char *read_digits(const char *at, const char *end, decimal *number)
{
    if (number->digit_count == 0)
        while (at < end && *at == '0')
            at++;
    const char *first = at;
    uint64_t mantissa = number->mantissa;
    for (unsigned taken = 8; taken == 8 && end - at >= 8; at += taken)
        taken = take_digits(at, &mantissa);
    for (; is_digit(at, end); at++)
        mantissa = mantissa * 10 + (uint64_t)(*at - '0');
    number->mantissa = mantissa;
    number->digit_count += at - first;
    return at;
}

static const char *read_decimal(const char *at, const char *end, decimal *number)
{
    *number = (decimal){0};
    number->first = read_sign(at, end, &number->negative);
    at = read_digits(number->first, end, number);
    bool has_point = at < end && *at == '.';
    if (has_point) {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, number);
        number->exponent = fraction - at;
    }
    if (at - number->first == has_point || (at < end && *at == '#' && at[-1] == '.'))
        return NULL;
    number->last = at;
    int64_t exponent = 0;
    const char *after =
        at < end && (*at | 0x20) == 'e' ? parse_integer(at + 1, end, &exponent) : NULL;
    number->exponent += llabs(exponent) > INT64_MAX / 2 ? exponent / 2 : exponent;
    return after ? after : at;
}

static const char *read_special(const char *at, const char *end, double *out)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{"infinity", INFINITY}, {"inf", INFINITY}, {"nan(ind)", NAN},
                 {"nan(snan)", NAN},     {"nan", NAN},      {"1.#inf", INFINITY},
                 {"1.#ind", NAN},        {"1.#qnan", NAN},  {"1.#snan", NAN}};
    bool negative = false;
    at = read_sign(at, end, &negative);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        size_t length = strlen(words[i].word);
        if ((size_t)(end - at) < length || strncasecmp(at, words[i].word, length) != 0)
            continue;
        *out = negative ? -words[i].value : words[i].value;
        at += length;
        while (at < end && *at == '0')
            at++;
        return at;
    }
    return NULL;
}

/* The quotient has over 60 bits, so a sticky last bit makes the conversion round rightly. */
double divide_by_ten_power(uint64_t mantissa, unsigned power)
{
    uint64_t bits = 0;
    memcpy(&bits, &powers_of_ten[power], sizeof bits);
    uint64_t divisor = bits << 11 | 1ULL << 63;
    unsigned shift = (unsigned)__builtin_clzll(mantissa | 1);
    __uint128_t dividend = (__uint128_t)(mantissa << shift) << 63;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    bool inexact = quotient * divisor != (uint64_t)dividend;
    /* Halved, since only signed integers convert in one step. */
    int64_t half = (int64_t)(quotient >> 1 | (quotient & 1) | inexact);
    uint64_t scale_bits = (2 * 1023 + 1 - (bits >> 52) - shift) << 52;
    double scale = 0;
    memcpy(&scale, &scale_bits, sizeof scale);
    return (double)half * scale;
}

static bool round_quickly(const decimal *number, double *out)
{
    int64_t exponent = number->exponent;
    if (number->digit_count > MAX_EXACT_DIGITS)
        return false;
    if (number->mantissa == 0)
        *out = 0;
    else if (number->mantissa <= MAX_EXACT_MANTISSA && llabs(exponent) <= MAX_EXACT_TEN_POWER)
        /* Both operands are exact, so there is one rounding (Clinger, 1990). */
        *out = exponent < 0 ? (double)number->mantissa / powers_of_ten[-exponent]
                            : (double)number->mantissa * powers_of_ten[exponent];
    else if (exponent <= 0 && exponent >= -MAX_EXACT_TEN_POWER)
        *out = divide_by_ten_power(number->mantissa, (unsigned)-exponent);
    else
        return false;
    return true;
}

/* The library needs a closing zero, and the number may be of any length. */
static double round_slowly(const decimal *number, bool to_float)
{
    char text[MAX_USEFUL_DIGITS + 32] = "0";
    size_t length = 1;
    int64_t exponent = number->exponent;
    for (const char *at = number->first; at < number->last; at++) {
        if (*at == '.' || (*at == '0' && length == 1))
            continue;
        if (length < MAX_USEFUL_DIGITS) {
            text[length++] = *at;
            continue;
        }
        exponent++;
        if (*at != '0')
            text[length - 1] = '1';
    }
    snprintf(text + length, sizeof text - length, "e%lld", (long long)exponent);
    return to_float ? strtof(text, NULL) : strtod(text, NULL);
}

static double round_to_double(const decimal *number)
{
    double magnitude = 0;
    return round_quickly(number, &magnitude) ? magnitude : round_slowly(number, false);
}

const char *parse_double(const char *at, const char *end, double *out)
{
    decimal number;
    const char *after = read_decimal(at, end, &number);
    if (!after)
        return read_special(at, end, out);
    *out = round_to_double(&number) * (number.negative ? -1 : 1);
    return after;
}

const char *parse_coordinate(const char *at, const char *end, double *out, bool *needs_double)
{
    decimal number;
    const char *after = read_decimal(at, end, &number);
    if (!after)
        return read_special(at, end, out);
    double magnitude = round_to_double(&number);
    if (is_between_floats(magnitude) || (magnitude > 0 && magnitude < FLT_MIN)) {
        double nearest = round_slowly(&number, true);
        if ((float)magnitude != nearest)
            magnitude = nextafter(magnitude, nearest);
    }
    double mantissa = number.digit_count > MAX_EXACT_DIGITS ? 1e19 : (double)number.mantissa;
    *needs_double |= magnitude >= FLT_MIN && float_loses_digits(magnitude, mantissa);
    *out = number.negative ? -magnitude : magnitude;
    return after;
}

const char *parse_float(const char *at, const char *end, float *out)
{
    double value = 0;
    bool needs_double = false;
    const char *after = parse_coordinate(at, end, &value, &needs_double);
    if (after)
        *out = (float)value;
    return after;
}
