/* The dictionary, and text on its way to UTF-8. */
#include "base/hash_index.h"
#include "base/text.h"
#include "support/testing.h"

static void keys_are_found_exactly(void **state)
{
    (void)state;
    scb_dict dict = {0};
    assert_int_equal(scb_dict_get_name(&dict, ""), SCB_NONE);
    assert_true(scb_dict_set(&dict, NULL, 0, 7) && scb_dict_set(&dict, "a\0b", 3, 8));
    for (uint32_t i = 0; i < 5000; i++)
        assert_true(scb_dict_set(&dict, &i, sizeof i, 1) && scb_dict_set(&dict, &i, sizeof i, i));
    for (uint32_t i = 0; i < 6000; i++)
        assert_int_equal(scb_dict_get(&dict, &i, sizeof i), i < 5000 ? i : SCB_NONE);
    assert_int_equal(scb_dict_get_name(&dict, ""), 7);
    assert_int_equal(scb_dict_get(&dict, "a\0b", 3), 8);
    assert_int_equal(scb_dict_get_name(&dict, "a"), SCB_NONE);
    assert_int_equal(dict.entries.count, 5002);
    scb_dict_free(&dict);
}

static void text_becomes_utf8(void **state)
{
    (void)state;
    const char mixed[] = "\xc3\xa9\xe9";
    char out[16] = {0};
    assert_int_equal(scb_repair_utf8(mixed, 3, out), 4);
    assert_string_equal(out, "éé");
    char *latin1 = scb_to_utf8(mixed, 3), *kept = scb_to_utf8(mixed, 2);
    assert_string_equal(latin1, "Ã©é");
    assert_string_equal(kept, "é");
    free(latin1);
    free(kept);
    const uint32_t codes[] = {'a', 0xdf, 0x20ac, 0x1d11e};
    size_t size = 0;
    for (int i = 0; i < 4; i++)
        size += scb_encode_utf8(codes[i], out + size);
    assert_string_equal(out, "aß€𝄞");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keys_are_found_exactly),
                                       cmocka_unit_test(text_becomes_utf8)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
