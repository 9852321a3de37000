/* A program that uses stb_image itself neither changes our images nor is changed by them. */
#include "import/images/picture.h"
#include "support/testing.h"

#ifdef SCB_HAVE_STB
#include <stb_image.h>
#endif

static void test_flipping_program(void **state)
{
    (void)state;
#ifdef SCB_HAVE_STB
    /* A grey TGA of 1 x 3 texels, with rows from the top. */
    static const uint8_t tga[] = {
        [2] = 3, [12] = 1, [14] = 3, [16] = 8, [17] = 0x20, [18] = 10, [19] = 20, [20] = 30};
    for (int flip = 1; flip >= 0; flip--) {
        stbi_set_flip_vertically_on_load(flip);
        picture ours;
        assert_ok(picture_decode(tga, sizeof tga, false, (picture_shrinking){0}, &ours, &err));
        for (size_t y = 0; y < 3; y++)
            assert_int_equal(*picture_row(&ours, y), tga[18 + y]);
        free(ours.texels);

        int width = 0;
        int height = 0;
        uint8_t *theirs = stbi_load_from_memory(tga, sizeof tga, &width, &height, NULL, 1);
        assert_int_equal(theirs[0], flip ? 30 : 10);
        stbi_image_free(theirs);
    }
#else
    assert_null(getenv("CI"));
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_flipping_program)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
