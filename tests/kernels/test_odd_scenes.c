/* Scenes at the extremes: empty, tiny, coincident, degenerate, lopsided and deeply nested. */
#include "scene/image.h"
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <math.h>

enum { RAYS = 600 };

static const double ONE[3] = {1, 1, 1}, ZERO[3] = {0};
static const scb_ray ANY_RAY = {{0.1F, 0.2F, -3}, 0, {0, 0, 1}, INFINITY};

static void empty_scenes_are_missed(void **state)
{
    model models[3] = {{.mesh_count = 0}, {.mesh_count = 0}, model_of_mesh(shape_allocate(0, 0))};
    scb_instance_input hollow[2] = {model_add_list(&models[1], NULL, 0), {.target = SCB_NONE}};
    model_add_list(&models[1], hollow, 2);
    for (int i = 0; i < 3; i++) {
        trial t = trial_begin(*state, models[i], NULL);
        assert_int_equal(trial_judge(&t, &ANY_RAY, 1, SCB_MASK_ALL, 0), 0);
        trial_end(&t);
    }
}

static void meshes_of_up_to_nine_triangles_are_hit(void **state)
{
    uint64_t seed = 1;
    model linked = {0};
    scb_instance_input instances[10];
    for (uint32_t count = 0; count < 10; count++) {
        shape strip = shape_cube(1);
        strip.triangle_count = count;
        instances[count] =
            model_place(model_add_mesh(&linked, strip), &seed, ONE, (double[]){count, 0, 0});
        instances[count].flags |= SCB_INSTANCE_MOVABLE;
        if (count == 0)
            continue;
        trial t = trial_begin(*state, model_of_mesh(shape_soup(&seed, count)),
                              &(scb_build_options){.quality = count % 3});
        trial_judge_aimed(&t, 200, 1);
        trial_end(&t);
    }
    model_add_list(&linked, instances, 10);
    trial t = trial_begin(*state, linked, NULL);
    trial_judge_aimed(&t, RAYS, 2);
    trial_end(&t);
}

static void coincident_triangles_are_hit(void **state)
{
    enum { COUNT = 100000, FEW_RAYS = 8 };
    for (uint32_t quality = 0; quality < 3; quality++) {
        shape mesh = shape_allocate(3, COUNT);
        mesh.positions[0][0] = mesh.positions[1][1] = mesh.positions[2][2] = 1;
        for (uint32_t i = 0; i < 3 * COUNT; i++)
            mesh.triangles[i / 3][i % 3] = i % 3;
        trial t =
            trial_begin(*state, model_of_mesh(mesh), &(scb_build_options){.quality = quality});
        scb_ray rays[FEW_RAYS];
        for (int i = 0; i < FEW_RAYS; i++)
            rays[i] = trial_aim(&t, AIM_AT_FACE, 1);
        assert_int_equal(trial_judge(&t, rays, FEW_RAYS, SCB_MASK_ALL, 1), FEW_RAYS);
        trial_end(&t);
    }
}

/* Spoils five triangles in six: NaN, infinite, a point, a repeated corner, and three in a line. */
static shape spoiled_soup(uint64_t *seed)
{
    shape mesh = shape_soup(seed, 300);
    for (uint32_t i = 0; i < mesh.triangle_count; i++) {
        float(*corners)[3] = &mesh.positions[3 * i];
        if (i % 6 < 2)
            corners[i / 6 % 3][i / 18 % 3] = i % 6 ? NAN : -INFINITY;
        if (i % 6 == 2)
            mesh.triangles[i][1] = mesh.triangles[i][2] = 3 * i;
        if (i % 6 == 3)
            memcpy(corners[2], corners[0], sizeof *corners);
        for (int axis = 0; i % 6 == 4 && axis < 3; axis++) {
            corners[0][axis] = roundf(corners[0][axis] * 1024) / 1024;
            corners[1][axis] = roundf(corners[1][axis] * 1024) / 1024;
            corners[2][axis] = 3 * corners[1][axis] - 2 * corners[0][axis];
        }
    }
    return mesh;
}

static void degenerate_triangles_and_instances_are_never_hit(void **state)
{
    static const double scales[][3] = {{0, 0, 0}, {1, 1, 1}, {1, 0, 1}, {-1, 2, 1}, {0, 0, 1}};
    for (uint32_t flags = 0; flags <= SCB_INSTANCE_MOVABLE; flags += SCB_INSTANCE_MOVABLE) {
        uint64_t seed = 2;
        model m = {0};
        scb_instance_input soup = model_add_mesh(&m, spoiled_soup(&seed)), instances[7] = {soup};
        for (int i = 0; i < 5; i++) {
            instances[1 + i] = model_place(soup, &seed, scales[i], (double[]){0.1 * i, 0, 0});
            instances[1 + i].flags |= flags;
        }
        instances[6] = model_place(model_add_list(&m, instances, 3), NULL, scales[2], ZERO);
        model_add_list(&m, instances, 7);
        trial t = trial_begin(*state, m, NULL);
        scb_ray rays[8 * RAYS];
        for (uint32_t i = 0; i < 8 * RAYS; i++) {
            rays[i] = trial_aim(&t, i % 3, 1);
            /* Leave the plane of a flattened instance, so that it could be hit. */
            rays[i].origin[i % 3] += 0.5F;
            rays[i].direction[i % 3] -= 0.5F;
        }
        assert_true(trial_judge(&t, rays, 8 * RAYS, SCB_MASK_ALL, 1) > 100);
        trial_end(&t);
    }
}

static void a_teapot_in_a_stadium_is_hit(void **state)
{
    uint64_t seed = 3;
    shape teapot = shape_ball(&seed, 40, 50, 0.02), stadium = shape_cube(2);
    shape_move(&teapot, (double[]){0.01, 0.01, 0.01}, (double[]){0.3, 0.1, 0.2});
    shape_move(&stadium, (double[]){1e5, 1e5, 1e5}, (double[]){0, 99999, 0});
    trial t = trial_begin(*state, model_of_mesh(shape_join(teapot, stadium)), NULL);
    trial_judge_aimed(&t, RAYS, 0.02);
    trial_judge_aimed(&t, RAYS, 10);
    trial_end(&t);
}

/* Each triangle is half the size of the last, which asks for the deepest possible tree. */
static void triangles_over_many_magnitudes_are_hit(void **state)
{
    enum { COUNT = 90 };
    for (uint32_t quality = 0; quality < 3; quality++) {
        shape mesh = shape_allocate(3 * COUNT, COUNT);
        scb_ray rays[COUNT];
        for (uint32_t i = 0; i < 3 * COUNT; i++) {
            float size = ldexpf(1, COUNT / 2 - (int)(i / 3));
            mesh.triangles[i / 3][i % 3] = i;
            mesh.positions[i][i % 3] = size;
            rays[i / 3] =
                (scb_ray){{0.4F * size, 0.45F * size, 0.5F * size}, 0, {-1, -1, -1}, size};
        }
        trial t =
            trial_begin(*state, model_of_mesh(mesh), &(scb_build_options){.quality = quality});
        assert_int_equal(trial_judge(&t, rays, COUNT, SCB_MASK_ALL, 0), COUNT);
        trial_end(&t);
    }
}

/* `levels` lists, each of `width` turned copies of the one below. */
static model nested_copies(uint64_t seed, int levels, uint32_t width)
{
    model m = {0};
    scb_instance_input below = model_add_mesh(&m, shape_ball(&seed, 2, 3, 0.1)), copies[8];
    for (int level = 0; level < levels; level++) {
        double reach = pow(1.5, level);
        for (uint32_t i = 0; i < width; i++) {
            double shift[3];
            for (int axis = 0; axis < 3; axis++)
                shift[axis] = draw_between(&seed, -reach, reach);
            copies[i] = model_place(below, &seed, (double[]){i % 2 ? -1 : 1, 1, 1}, shift);
        }
        below = model_add_list(&m, copies, width);
    }
    return m;
}

static void deeply_nested_lists_agree(void **state)
{
    static const int shapes[][2] = {{4, 8}, {6, 4}, {12, 2}};
    for (int i = 0; i < 3; i++) {
        trial t = trial_begin(*state, nested_copies(4, shapes[i][0], (uint32_t)shapes[i][1]), NULL);
        trial_judge_aimed(&t, RAYS / 4, 20);
        trial_end(&t);
    }
}

/* Balls on a grid of `side` ^ `levels` cells of size 4: each level is a row along x, y or z. */
static model grid_of_balls(int levels, uint32_t side)
{
    uint64_t seed = 5;
    model m = {0};
    scb_instance_input below = model_add_mesh(&m, shape_ball(&seed, 4, 6, 0));
    scb_instance_input *row = allocate_for_test(side, sizeof *row);
    for (int level = 0; level < levels; level++) {
        for (uint32_t i = 0; i < side; i++) {
            double shift[3] = {0};
            shift[level % 3] = 4.0 * i * (level < 3 ? 1 : side);
            row[i] = model_place(below, NULL, ONE, shift);
        }
        below = model_add_list(&m, row, side);
    }
    free(row);
    return m;
}

/* Too many for brute force, but a ray from just above a ball can hit only that one. */
static void check_grid(rig *r, int levels, uint32_t side)
{
    trial t = trial_begin(r, grid_of_balls(levels, side), NULL);
    assert_true(scb_image_size(t.scene) < 1000000);
    truth known = {.model = &t.model, .mask = SCB_MASK_ALL};
    memcpy(known.origin, t.origin, sizeof known.origin);
    uint32_t placements[RAYS], count = model_placement_count(&t.model);
    scb_ray rays[RAYS];
    scb_hit hits[RAYS];
    uint8_t occluded[RAYS];
    for (uint32_t i = 0; i < RAYS; i++) {
        placements[i] = i < 2 ? i * (count - 1) : draw_below(&t.seed, count);
        model_placement ball = model_get_placement(&t.model, placements[i], t.origin);
        double from[3], to[3];
        model_place_point(&ball, (double[]){draw_between(&t.seed, -1, 1), 0.3, 2}, from);
        model_place_point(&ball, ZERO, to);
        rays[i] = ray_between(from, to);
    }
    for (route way = 0; way < ROUTE_COUNT; way++) {
        rig_trace(r, t.loaded[way], way, rays, RAYS, SCB_MASK_ALL, hits, occluded);
        for (uint32_t i = 0; i < RAYS; i++) {
            assert_int_equal(hits[i].placement, placements[i]);
            assert_null(truth_fault_of_hit(&known, &rays[i], &hits[i]));
        }
    }
    for (uint32_t i = 0; i < RAYS; i++) {
        scb_placement_info info;
        uint32_t path[8], digits = hits[i].placement;
        assert_ok(scb_get_placement(t.scene, 0, hits[i].placement, &info, path, 8, &err));
        assert_int_equal(info.depth, levels);
        for (int level = 0; level < levels; level++, digits /= side)
            assert_int_equal(path[levels - 1 - level], (uint32_t)level * side + digits % side);
    }
    trial_end(&t);
}

static void a_billion_instances_fit_a_megabyte_and_hits_give_their_path(void **state)
{
    check_grid(*state, 3, 1000);
    check_grid(*state, 4, 250);
    check_grid(*state, 6, 40);
}

/* The determinants of these transforms are beyond float32's range, though their inverses are not.
 */
static void instances_of_extreme_scale_are_hit(void **state)
{
    for (int exponent = -50; exponent <= 50; exponent += 100) {
        uint64_t seed = 7;
        double size = ldexp(1, exponent);
        shape mesh = shape_cube(2);
        shape_move(&mesh, (double[]){size, size, size}, ZERO);
        model m = {0};
        scb_instance_input instance = model_place(model_add_mesh(&m, mesh), &seed,
                                                  (double[]){1 / size, -1 / size, 2 / size}, ONE);
        instance.flags |= SCB_INSTANCE_MOVABLE;
        model_add_list(&m, &instance, 1);
        trial t = trial_begin(*state, m, NULL);
        trial_judge_aimed(&t, 100, size);
        trial_end(&t);
    }
}

static void any_thread_count_gives_the_same_bytes(void **state)
{
    (void)state;
    uint64_t seed = 6;
    model m = nested_copies(seed, 3, 8);
    scb_instance_input parts[] = {
        {.target = m.list_count - 1, .flags = SCB_INSTANCE_OF_LIST},
        model_add_mesh(&m, shape_ball(&seed, 250, 300, 0.01)),
        model_place(model_add_mesh(&m, shape_soup(&seed, 3000)), &seed, ONE, ONE)};
    model_add_list(&m, parts, 3);
    for (uint32_t quality = 0; quality < 3; quality++) {
        /* The best quality takes much longer. */
        m.meshes[1].triangle_count /= quality == SCB_QUALITY_BEST ? 8 : 1;
        scb_scene *alone = model_build(&m, &(scb_build_options){0, quality, .thread_count = 1});
        for (uint32_t threads = 2; threads < 8; threads += 5) {
            scb_scene *shared =
                model_build(&m, &(scb_build_options){0, quality, .thread_count = threads});
            assert_int_equal(scb_image_size(shared), scb_image_size(alone));
            assert_true(
                !memcmp(scb_image_bytes(shared), scb_image_bytes(alone), scb_image_size(alone)));
            scb_close(shared);
        }
        scb_close(alone);
    }
    model_free(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_scenes_are_missed),
        cmocka_unit_test(meshes_of_up_to_nine_triangles_are_hit),
        cmocka_unit_test(coincident_triangles_are_hit),
        cmocka_unit_test(degenerate_triangles_and_instances_are_never_hit),
        cmocka_unit_test(a_teapot_in_a_stadium_is_hit),
        cmocka_unit_test(triangles_over_many_magnitudes_are_hit),
        cmocka_unit_test(deeply_nested_lists_agree),
        cmocka_unit_test(a_billion_instances_fit_a_megabyte_and_hits_give_their_path),
        cmocka_unit_test(instances_of_extreme_scale_are_hit),
        cmocka_unit_test(any_thread_count_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
