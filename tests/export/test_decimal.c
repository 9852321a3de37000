/* The exporter's numbers, against the C library's. */
#include "export/text.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

static void check(double value)
{
    static const int precisions[] = {7, 9, 17};
    char ours[DECIMAL_MAX_BYTES + 1];
    char theirs[64];
    for (size_t i = 0; i < 3; i++) {
        *decimal_write(ours, value, precisions[i]) = 0;
        snprintf(theirs, sizeof theirs, "%.*g", precisions[i], value);
        if (fabs(value) < 999999)
            assert_string_equal(ours, theirs);
        assert_true(strtod(ours, NULL) == strtod(theirs, NULL));
    }
    *decimal_write_exact(ours, value) = 0;
    if ((float)value == value)
        assert_true(strtof(ours, NULL) == value);
    if ((float)value != value || fabs(value) >= 1024)
        assert_true(strtod(ours, NULL) == value);
}

static void reals_match_printf(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 30000; i++) {
        double value = ldexp((double)(int64_t)next_random(&random), i % 80 - 83);
        check(value);
        check((float)value);
        check(ldexp((double)(next_random(&random) % 100000), -(i % 20)));
    }
    for (int exponent = -30; exponent <= 30; exponent++) {
        const double sizes[] = {pow(10, exponent), ldexp(1, exponent)};
        for (size_t i = 0; i < 2; i++) {
            check(sizes[i]);
            check(nextafter(sizes[i], 0));
            check(-nextafter(sizes[i], INFINITY));
            check(sizes[i] * (1 - 3e-9));
            check(sizes[i] * (1 - 7e-10));
        }
    }
    check(0);
    check(-0.0);
    check(-1.7976931348623157e308);
}

static void integers_match_printf(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (uint64_t i = 0; i < 120000; i++) {
        uint64_t value = i <= 100000 ? i : next_random(&random) >> i % 64;
        char ours[DECIMAL_MAX_BYTES + 1];
        char theirs[32];
        *decimal_write_integer(ours, value) = 0;
        snprintf(theirs, sizeof theirs, "%" PRIu64, value);
        assert_string_equal(ours, theirs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reals_match_printf),
                                       cmocka_unit_test(integers_match_printf)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
