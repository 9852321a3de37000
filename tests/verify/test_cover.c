/* The proof that a split triangle lies within the union of its leaves' boxes. */
#include "support/draw.h"
#include "support/testing.h"
#include "verify/geometry/proof.h"

enum { ROUNDS = 2000, SPLIT_DEPTH = 6, BOX_COUNT = 1 << SPLIT_DEPTH };

/* Cuts `box` at random into boxes that touch but do not overlap. */
static void tile(scb_box box, int depth, uint64_t *seed, scb_fragment *out)
{
    if (depth == 0) {
        out->box = box;
        return;
    }
    uint32_t axis = draw_below(seed, 3);
    scb_box upper = box;
    upper.min[axis] = box.max[axis] = draw_between(seed, box.min[axis], box.max[axis]);
    tile(box, depth - 1, seed, out);
    tile(upper, depth - 1, seed, out + (1 << (depth - 1)));
}

static void a_tiling_covers_until_it_has_a_crack(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        scb_corners corners;
        double inside[3] = {0, 0, 0};
        for (int k = 0; k < 3; k++) {
            for (int i = 0; i < 3; i++) {
                corners.points[k][i] = draw_between(&seed, 0.01, 0.99);
                inside[i] += (k + 1) / 6.0 * corners.points[k][i];
            }
        }
        scb_fragment fragments[BOX_COUNT];
        tile((scb_box){{0, 0, 0}, {1, 1, 1}}, SPLIT_DEPTH, &seed, fragments);
        assert_true(scb_boxes_cover(&corners, fragments, BOX_COUNT));

        /* Split the box around a point of the triangle there, and leave a hair's gap. */
        scb_fragment cracked[BOX_COUNT + 1];
        memcpy(cracked, fragments, sizeof fragments);
        scb_fragment *holder = cracked;
        while (!scb_box_holds(&holder->box, inside, 0))
            holder++;
        cracked[BOX_COUNT] = *holder;
        holder->box.max[round % 3] = inside[round % 3] - 1e-9;
        cracked[BOX_COUNT].box.min[round % 3] = inside[round % 3] + 1e-9;
        assert_false(scb_boxes_cover(&corners, cracked, BOX_COUNT + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tiling_covers_until_it_has_a_crack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
