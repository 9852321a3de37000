/* Random hierarchies of random meshes, at extreme scales, against brute force.
 * test_random_scenes FIRST_SEED COUNT tries more of them. */
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <math.h>

enum { RAYS = 300, MAX_TRIANGLES = 20000, MAX_WIDTH = 12 };

static uint64_t first_seed = 1, seed_count = 8;

static bool one_in(uint64_t *seed, uint32_t count)
{
    return draw_below(seed, count) == 0;
}

/* Mostly 1, else from 1 / `reach` to `reach`. */
static double draw_factor(uint64_t *seed, double reach)
{
    return one_in(seed, 3) ? pow(reach, draw_between(seed, -1, 1)) : 1;
}

static shape draw_shape(uint64_t *seed)
{
    uint32_t kind = draw_below(seed, 3), size = 1 + draw_below(seed, 8);
    shape mesh = kind == 0   ? shape_soup(seed, size * size)
                 : kind == 1 ? shape_ball(seed, size, 2 + size, 0.3)
                             : shape_cube(1 + size / 2);
    double scale[3] = {1, 1, one_in(seed, 8) ? 0 : draw_factor(seed, 100)}, shift[3];
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = draw_factor(seed, 1000) - 1;
    shape_move(&mesh, scale, shift);
    return mesh;
}

static scb_instance_input draw_instance(uint64_t *seed, scb_instance_input target)
{
    double scale[3], shift[3], size = draw_factor(seed, 1000), reach = 3 * draw_factor(seed, 1000);
    for (int axis = 0; axis < 3; axis++) {
        scale[axis] = (one_in(seed, 4) ? -size : size) * (axis ? 1 : draw_factor(seed, 10));
        shift[axis] = draw_between(seed, -reach, reach);
    }
    if (!one_in(seed, 5))
        target = model_place(target, one_in(seed, 3) ? NULL : seed, scale, shift);
    target.flags |= one_in(seed, 3) ? SCB_INPUT_MASK : 0;
    target.flags |= one_in(seed, 12) ? SCB_INSTANCE_MOVABLE : 0;
    uint32_t mask = 1 + draw_below(seed, 7);
    target.mask = target.flags & SCB_INPUT_MASK ? mask : 0;
    return target;
}

static model draw_model(uint64_t *seed)
{
    model m = {0};
    scb_instance_input targets[16], row[MAX_WIDTH];
    uint32_t triangles[16], count = 0;
    for (uint32_t meshes = 1 + draw_below(seed, 6); count < meshes; count++) {
        targets[count] = model_add_mesh(&m, draw_shape(seed));
        triangles[count] = m.meshes[count].triangle_count;
    }
    for (uint32_t lists = 1 + draw_below(seed, 5); lists > 0; lists--, count++) {
        uint32_t width = 0;
        triangles[count] = 0;
        for (uint32_t tries = 1 + draw_below(seed, MAX_WIDTH); tries > 0; tries--) {
            uint32_t pick = width == 0 ? count - 1 : draw_below(seed, count);
            if (triangles[count] + triangles[pick] > MAX_TRIANGLES)
                continue;
            triangles[count] += triangles[pick];
            row[width++] = draw_instance(seed, targets[pick]);
        }
        targets[count] = model_add_list(&m, row, width);
    }
    return m;
}

/* Some are nearly or exactly parallel to an axis, and some have short or backward intervals. */
static scb_ray draw_ray(trial *t)
{
    uint64_t *seed = &t->seed;
    scb_ray ray = trial_aim(t, draw_below(seed, 3), 2 * draw_factor(seed, 1e5));
    for (int axis = 0; axis < 3; axis++)
        if (one_in(seed, 6)) {
            float rest = one_in(seed, 2) ? 0 : (float)pow(10, draw_between(seed, -8, -2));
            ray.origin[axis] += ray.direction[axis] * (1 - rest);
            ray.direction[axis] *= rest;
        }
    if (one_in(seed, 3))
        ray.tmin = (float)(1 - pow(10, draw_between(seed, -6, 3)));
    if (one_in(seed, 3))
        ray.tmax = (float)(1 + pow(10, draw_between(seed, -6, 3)));
    return ray;
}

static void random_scenes_agree(void **state)
{
    uint64_t hit_count = 0;
    for (uint64_t number = first_seed; number < first_seed + seed_count; number++) {
        uint64_t seed = number;
        print_message("seed %llu\n", (unsigned long long)number);
        scb_build_options options = {.flags = number % 2 ? SCB_BUILD_PIN_ORIGIN : 0,
                                     .quality = (uint32_t)(number % 3)};
        trial t = trial_begin(*state, draw_model(&seed), &options);
        t.seed = seed;
        scb_ray rays[RAYS];
        for (int i = 0; i < RAYS; i++)
            rays[i] = draw_ray(&t);
        hit_count += trial_judge(&t, rays, RAYS, number % 4 ? SCB_MASK_ALL : 2, 1);
        trial_end(&t);
    }
    assert_true(hit_count > seed_count * RAYS / 4);
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        first_seed = strtoull(argv[1], NULL, 10);
        seed_count = strtoull(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_scenes_agree)};
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
