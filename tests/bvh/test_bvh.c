/* What the BVH builder decides, and geometry that strains it. */
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <sceneblob/sceneblob.h>

#include <math.h>
#include <string.h>

static const double ONE[3] = {1, 1, 1};
static const double ZERO[3] = {0, 0, 0};

static shape moved(shape mesh, double size, const double shift[3])
{
    shape_move(&mesh, (double[]){size, size, size}, shift);
    return mesh;
}

static uint64_t count_rows(model m, uint32_t table)
{
    scb_scene *scene = model_build(&m, NULL);
    uint64_t count;
    scb_get_table(scene, table, &count);
    scb_close(scene);
    model_free(&m);
    return count;
}

static model copies_of_a_cube(uint32_t count)
{
    uint64_t seed = 1;
    model m = {0};
    scb_instance_input cube = model_add_mesh(&m, shape_cube(20)), copies[8];
    for (uint32_t i = 0; i < count; i++)
        copies[i] = model_place(cube, &seed, ONE, (double[]){4.0 * i, 0, 0});
    model_add_list(&m, copies, count);
    return m;
}

/* Places the builder's mesh in a scene, and destroys the builder. */
static scb_status finish_with_one_mesh(scb_builder *builder, scb_scene **out)
{
    assert_ok(scb_builder_add_list(builder, NULL, &(scb_instance_input){0}, 1, NULL, &err));
    assert_ok(scb_builder_add_scene(builder, NULL, 0, 0, NULL, &err));
    scb_status status = scb_builder_finish(builder, out, NULL);
    scb_builder_destroy(builder);
    return status;
}

static void the_halves_of_squares_share_a_leaf(void **state)
{
    (void)state;
    assert_int_equal(count_rows(model_of_mesh(shape_cube(20)), SCB_TABLE_BVH_LEAVES), 6 * 20 * 20);
}

static void a_mesh_is_baked_if_placed_once_and_instanced_if_placed_often(void **state)
{
    (void)state;
    assert_int_equal(count_rows(copies_of_a_cube(1), SCB_TABLE_BVH_TREES), 1);
    assert_true(count_rows(copies_of_a_cube(1), SCB_TABLE_BVH_POSITIONS) > 0);
    assert_int_equal(count_rows(copies_of_a_cube(8), SCB_TABLE_BVH_TREES), 2);
    assert_int_equal(count_rows(copies_of_a_cube(8), SCB_TABLE_BVH_POSITIONS), 0);
}

static void statistics_count_each_kind_of_leaf(void **state)
{
    (void)state;
    model m = copies_of_a_cube(8);
    scb_scene *scene = model_build(&m, NULL);
    scb_bvh_statistics found;
    assert_ok(scb_get_bvh_statistics(scene, 0, &found, &err));
    assert_int_equal(found.pair_leaf_count, 6 * 20 * 20);
    assert_int_equal(found.single_leaf_count, 0);
    assert_int_equal(found.instance_leaf_count, 8);
    assert_true(found.expected_nodes == 1);
    assert_int_equal(scb_get_bvh_statistics(scene, 1, &found, NULL), SCB_ERR_ARGUMENT);
    scb_close(scene);
    model_free(&m);
}

static void statistics_take_no_sphere_for_a_triangle(void **state)
{
    (void)state;
    const float centres[2][3] = {{0, 0, 0}, {1, 0, 0}};
    const scb_round_input beads = {.mesh = {.vertex_count = 2, .positions = {centres, 0}},
                                   .kind = SCB_MESH_SPHERES,
                                   .radius = 0.25F};
    scb_builder *builder;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    assert_ok(scb_builder_add_round_mesh(builder, &beads, NULL, &err));
    scb_scene *scene;
    assert_int_equal(finish_with_one_mesh(builder, &scene), SCB_OK);
    scb_bvh_statistics found;
    assert_ok(scb_get_bvh_statistics(scene, 0, &found, &err));
    assert_int_equal(found.leaf_count, 1);
    assert_int_equal(found.single_leaf_count + found.pair_leaf_count, 0);
    scb_close(scene);
}

static _Thread_local int report_count;

static void count_report(void *user, const char *stage, float fraction)
{
    (void)user, (void)fraction;
    report_count += strcmp(stage, "Building the BVH") == 0;
}

static void threads_change_neither_the_leaves_nor_where_progress_is_reported(void **state)
{
    (void)state;
    uint64_t seed = 3;
    model m = model_of_mesh(shape_soup(&seed, 20000));
    scb_scene *alone = model_build(&m, &(scb_build_options){.thread_count = 1});
    scb_scene *shared =
        model_build(&m, &(scb_build_options){.thread_count = 5, .progress = count_report});
    assert_int_equal(report_count, 3);
    uint64_t count;
    const void *leaves = scb_get_table(alone, SCB_TABLE_BVH_LEAVES, &count);
    assert_memory_equal(leaves, scb_get_table(shared, SCB_TABLE_BVH_LEAVES, NULL),
                        count * scb_table_stride(SCB_TABLE_BVH_LEAVES));
    scb_close(alone);
    scb_close(shared);
    model_free(&m);
}

/* Each split can part only one cluster from the rest, which makes the deepest trees. */
static void sizes_that_double_sixty_times_fit_the_stack(void **state)
{
    enum { STEPS = 61, TRIANGLES = 12 * 3 * 3 };
    for (uint32_t quality = 0; quality < 3; quality++) {
        shape mesh = shape_allocate(0, 0);
        scb_ray rays[STEPS];
        for (int step = 0; step < STEPS; step++) {
            double size = ldexp(1, step - 30);
            mesh = shape_join(mesh, moved(shape_cube(3), size, (double[]){4 * size, 0, 0}));
            rays[step] = ray_between((double[]){4.1 * size, 0.2 * size, 0.1 * size},
                                     (double[]){4.1 * size, size, 0.1 * size});
        }
        trial t =
            trial_begin(*state, model_of_mesh(mesh), &(scb_build_options){.quality = quality});
        scb_hit hits[STEPS];
        uint8_t occluded[STEPS];
        rig_trace(t.rig, t.loaded[ROUTE_BATCH], ROUTE_BATCH, rays, STEPS, SCB_MASK_ALL, hits,
                  occluded);
        for (uint32_t step = 0; step < STEPS; step++) {
            assert_int_equal(hits[step].triangle / TRIANGLES, step);
            assert_true(fabsf(hits[step].t - 1) < 1e-5F);
        }
        trial_end(&t);
    }
}

/* The room's walls are cut into fragments as small as the dust, while the rounding of their
 * distant corners stays large. The rays aim at the edge between two walls. */
static void a_huge_room_is_tight_beside_tiny_detail(void **state)
{
    enum { COUNT = 20000 };
    const double room = 1e4, dust = 1e-2;
    uint64_t seed = 5;
    shape mesh = shape_join(moved(shape_cube(1), room, (double[]){room, room, 0.3 * room}),
                            moved(shape_soup(&seed, 2000), dust, ZERO));
    trial t =
        trial_begin(*state, model_of_mesh(mesh), &(scb_build_options){.quality = SCB_QUALITY_BEST});
    scb_ray *rays = allocate_for_test(COUNT, sizeof *rays);
    scb_hit *hits = allocate_for_test(COUNT, sizeof *hits);
    uint8_t *occluded = allocate_for_test(COUNT, sizeof *occluded);
    for (uint32_t i = 0; i < COUNT; i++) {
        double from[3], to[3];
        for (int axis = 0; axis < 3; axis++) {
            from[axis] = draw_between(&seed, 2 * dust, 4 * dust);
            to[axis] = draw_between(&seed, -dust, dust) * (axis == 2 ? 1 : 0.1);
        }
        rays[i] = ray_between(from, to);
    }
    for (route way = 0; way < ROUTE_COUNT; way++) {
        rig_trace(t.rig, t.loaded[way], way, rays, COUNT, SCB_MASK_ALL, hits, occluded);
        for (uint32_t i = 0; i < COUNT; i++)
            if (hits[i].triangle == SCB_NONE || !occluded[i])
                fail_on_ray(route_names[way], "a leak", &rays[i], &hits[i]);
    }
    free(rays);
    free(hits);
    free(occluded);
    trial_end(&t);
}

static void geometry_out_of_reach_is_refused(void **state)
{
    (void)state;
    const float corners[3][3] = {{0, 0, 0}, {1, 0, 0}, {0, 2e18F, 0}};
    const scb_mesh_input mesh = {.vertex_count = 3, .triangle_count = 1, .positions = {corners, 0}};
    scb_builder *builder;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    scb_scene *scene;
    assert_int_equal(finish_with_one_mesh(builder, &scene), SCB_ERR_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_halves_of_squares_share_a_leaf),
        cmocka_unit_test(a_mesh_is_baked_if_placed_once_and_instanced_if_placed_often),
        cmocka_unit_test(statistics_count_each_kind_of_leaf),
        cmocka_unit_test(statistics_take_no_sphere_for_a_triangle),
        cmocka_unit_test(threads_change_neither_the_leaves_nor_where_progress_is_reported),
        cmocka_unit_test(sizes_that_double_sixty_times_fit_the_stack),
        cmocka_unit_test(a_huge_room_is_tight_beside_tiny_detail),
        cmocka_unit_test(geometry_out_of_reach_is_refused),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
