/* The readers' number parser and its shortcuts, against the C library. */
#include "import/text/scan_numbers.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { ROUNDS = 60000, MAX_TEXT = 1200 };

static uint64_t draw(unsigned short *seed)
{
    uint64_t high = (uint32_t)jrand48(seed);
    return high << 32 | (uint32_t)jrand48(seed);
}

static void expect_bits(const char *text, double ours, double theirs)
{
    if (ours != theirs || signbit(ours) != signbit(theirs))
        fail_msg("%s gives %a, not %a", text, ours, theirs);
}

static void check(const char *text)
{
    /* Digits follow the end, and must not be read. */
    char padded[MAX_TEXT + SCAN_LOOKAHEAD];
    size_t length = strlen(text);
    memset(padded, '7', sizeof padded);
    memcpy(padded, text, length + 1);
    padded[length] = '7';
    const char *end = padded + length;
    double wide = 0;
    float narrow = 0;
    bool needs_double = false;
    assert_ptr_equal(parse_double(padded, end, &wide), end);
    expect_bits(text, wide, strtod(text, NULL));
    assert_ptr_equal(parse_float(padded, end, &narrow), end);
    expect_bits(text, narrow, strtof(text, NULL));
    assert_ptr_equal(parse_coordinate(padded, end, &wide, &needs_double), end);

    padded[length] = ' ';
    double quick = 0;
    bool quick_needs_double = false;
    assert_ptr_equal(scan_coordinate(padded, padded + sizeof padded, &quick, &quick_needs_double),
                     end);
    expect_bits(text, quick, wide);
    assert_int_equal(quick_needs_double, needs_double);
}

static void test_edges(void **state)
{
    (void)state;
    text_span word;
    const char *words =
        "0 -0 -0.0e-999 +1 1. .5 -.5e1 1.e-3 1E+2 007 1e22 1e23 1e-22 1e-23 1e400 -1e-400 "
        "9007199254740992 9007199254740993 9007199254740993.0000000001 18446744073709551616 "
        "9999999999999999999 16777217 16777217.0000000001 7.038531e-26 3.4028235e38 "
        "3.4028235677973366e38 3.4028235677973367e38 1.17549435e-38 7.0064923216240854e-46 "
        "2.2250738585072011e-308 4.9e-324 1.7976931348623158e308 1e99999999999999999999 "
        "0.000000000000000000000000000000001 1e-99999999999999999999 12345678.1234567 inf "
        "-Infinity";
    for (text_span rest = {words, strchr(words, 0)}; scan_word(&rest, &word);) {
        char text[64] = "";
        memcpy(text, word.at, scan_length(word));
        check(text);
    }
}

static void test_printed_numbers(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < ROUNDS; i++) {
        char text[MAX_TEXT];
        int spread = i % 8 ? 40 : 1000;
        double value = ldexp((double)(int64_t)draw(seed),
                             (int)(draw(seed) % 2000) % (2 * spread) - spread - 63);
        int digits = (int)(draw(seed) % 22);
        snprintf(text, sizeof text, "%.*f", digits, value);
        check(text);
        snprintf(text, sizeof text, "%.*e", digits, value);
        check(text);
    }
}

static void test_halfway_points(void **state)
{
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    for (int i = 0; i < ROUNDS / 4; i++) {
        char text[MAX_TEXT];
        int bits = i % 2 ? 25 : 54;
        uint64_t odd = (draw(seed) | 1ULL << 63) >> (64 - bits) | 1;
        long double halfway = ldexpl((long double)odd, (int)(draw(seed) % 60) - 30 - bits);
        snprintf(text, sizeof text, "%.*Lg", 14 + i / 2 % 7, halfway);
        check(text);
        int length = snprintf(text, sizeof text, "%.*Lf", i % 16 < 2 ? 900 : 90, halfway);
        check(text);
        text[length - 1] = '1';
        check(text);
    }
}

static bool needs_double(const char *text)
{
    double value = 0;
    bool needed = false;
    assert_non_null(parse_coordinate(text, strchr(text, 0), &value, &needed));
    return needed;
}

static void test_printed_floats_need_no_double(void **state)
{
    (void)state;
    unsigned short seed[3] = {7, 8, 9};
    for (int i = 0; i < ROUNDS; i++) {
        char text[MAX_TEXT];
        float value = ldexpf((float)(int64_t)draw(seed), -(int)(draw(seed) % 80));
        snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", i / 2 % 24, value);
        bool is_near = fabsf(value) < 8192 || fabsf(value) > 0x1p26F;
        if (is_near && needs_double(text))
            fail_msg("%s was printed from a float", text);
    }
    assert_false(needs_double("20000.5"));
    assert_true(needs_double("100000.1"));
    assert_true(needs_double("4500000"));
    assert_true(needs_double("4500000.202"));
    assert_true(needs_double("4500000.2"));
    assert_true(needs_double("16777217"));
    assert_true(needs_double("0.12345678901234568"));
}

static void test_what_is_no_number(void **state)
{
    (void)state;
    static const char *const words[] = {"-",     ".",   "+.",    "e5",    "1e",   "1e+", "1,5,",
                                        "1.2.3", "--1", "1e,05", "1x+05", "0x10", "nano"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        char text[2 * SCAN_LOOKAHEAD] = "";
        snprintf(text, sizeof text, "%s", words[i]);
        double value = 0;
        bool needed = false;
        assert_null(scan_coordinate(text, text + sizeof text, &value, &needed));
    }
    static const char *const nans[] = {"NaN", "-nan(ind)", "-1.#IND00", "1.#QNAN0"};
    for (size_t i = 0; i < sizeof nans / sizeof *nans; i++) {
        double value = 0;
        assert_ptr_equal(parse_double(nans[i], strchr(nans[i], 0), &value), strchr(nans[i], 0));
        assert_true(isnan(value));
    }
}

static void test_integers(void **state)
{
    (void)state;
    unsigned short seed[3] = {3, 2, 1};
    for (int i = 0; i < ROUNDS; i++) {
        char text[SCAN_LOOKAHEAD] = "";
        int64_t expected = (int64_t)draw(seed) / ((int64_t)2 << i % 62);
        int length = snprintf(text, sizeof text, "%" PRId64, expected);
        int64_t value = 0;
        assert_ptr_equal(scan_integer(text, text + sizeof text, &value), text + length);
        assert_true(value == expected);
    }
    const char *huge = "99999999999999999999";
    int64_t value = 0;
    assert_non_null(parse_integer(huge, strchr(huge, 0), &value));
    assert_true(value == INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_edges),
                                       cmocka_unit_test(test_printed_numbers),
                                       cmocka_unit_test(test_halfway_points),
                                       cmocka_unit_test(test_printed_floats_need_no_double),
                                       cmocka_unit_test(test_what_is_no_number),
                                       cmocka_unit_test(test_integers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
