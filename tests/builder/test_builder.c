/* Meshes, lists, names, origins and limits. */
#include "base/os.h"
#include "support/building.h"

static const double zero[3] = {0};
static const double map_point[3] = {500000.113, 4500000.202, 120.303};

static scb_hit_info resolve(const scb_scene *scene, uint32_t placement, uint32_t triangle)
{
    scb_hit_info info;
    assert_ok(scb_resolve_hit(scene, 0, &(scb_hit){.triangle = triangle, .placement = placement},
                              &info, &err));
    return info;
}

static void strided_input_comes_back_bit_for_bit(void **state)
{
    (void)state;
    const struct __attribute__((packed)) {
        char tag;
        float position[3], uv[2];
    } vertices[] = {{0, {-0.0F, 1e-40F, 4500000.5F}, {1, 2}},
                    {0, {1, 0, 4500001}, {3, 4}},
                    {0, {0, 1, 4500000}, {5, 6}},
                    {0, {NAN, 0, 0}, {7, 8}},
                    {0, {9e9F, 0, 0}, {0, 0}}};
    const uint16_t triangles[][4] = {{0, 1, 2, 99}, {2, 1, 3, 99}};
    scb_builder *builder = new_builder(NULL);
    scb_mesh_input mesh = {.vertex_count = 5,
                           .triangle_count = 2,
                           .index_type = SCB_INDEX16,
                           .positions = {(const char *)vertices + 1, sizeof *vertices},
                           .uvs[1] = {(const char *)vertices + 13, sizeof *vertices},
                           .triangles = {triangles, sizeof *triangles},
                           .faces = (const uint32_t[]){7, 9},
                           .groups = (const scb_group[]){{0, 5}, {0, SCB_NONE}, {1, 0}, {2, 5}},
                           .group_count = 4};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    scb_material material;
    scb_default_material(&material);
    assert_ok(scb_builder_add_material(builder, "late", &material, NULL, &err));
    scb_scene *scene = finish_checked(builder, add_list(builder, &(scb_instance_input){0}, 1));

    const char *positions = scb_get_table(scene, SCB_TABLE_POSITIONS, NULL);
    const char *uvs = scb_get_table(scene, SCB_TABLE_UVS, NULL);
    for (size_t i = 0; i < 5; i++) {
        assert_memory_equal(positions + 12 * i, (const char *)&vertices[i] + 1, 12);
        assert_memory_equal(uvs + 8 * i, (const char *)&vertices[i] + 13, 8);
    }
    scb_hit_info info = resolve(scene, 0, 1);
    assert_memory_equal(info.vertices, ((uint32_t[]){2, 1, 3}), sizeof info.vertices);
    assert_true(info.face == 9 && info.material == 0 && resolve(scene, 0, 0).material == SCB_NONE);
    /* Neither the NaN corner nor the unused vertex counts. */
    assert_true(first_scene(scene)->bounds_max[0] == 1 &&
                first_scene(scene)->bounds_min[2] == 4500000);
    assert_near(scene_origin(scene)[2], 4500000.5, 0.5);
    scb_close(scene);
}

static void identical_meshes_are_stored_once(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    for (uint32_t i = 0; i < 6; i++)
        assert_int_equal(add_square(builder, zero, 1 + i % 2, SCB_NONE), i);
    scb_scene *scene =
        finish_checked(builder, add_list(builder, &(scb_instance_input){.target = 5}, 1));
    assert_int_equal(count_rows(scene, SCB_TABLE_MESHES), 6);
    assert_int_equal(count_rows(scene, SCB_TABLE_POSITIONS), 8);
    assert_int_equal(resolve(scene, 0, 0).placement.mesh, 5);
    assert_true(resolve(scene, 0, 0).corners[1][0] == 2);
    scb_close(scene);
}

static void names_are_utf8_and_can_be_found(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    const char *names[] = {"stra\xdf\x65", "材料", "\xed\xa0\x80", "straße"};
    scb_instance_input instances[4];
    for (int i = 0; i < 4; i++)
        instances[i] = (scb_instance_input){.name = names[i], .target = SCB_NONE};
    scb_scene *scene = finish_checked(builder, add_list(builder, instances, 4));
    assert_int_equal(scb_find_by_name(scene, SCB_TABLE_INSTANCES, "straße", 0), 0);
    assert_int_equal(scb_find_by_name(scene, SCB_TABLE_INSTANCES, "straße", 1), 3);
    assert_int_equal(scb_find_by_name(scene, SCB_TABLE_INSTANCES, "材料", 0), 1);
    assert_int_equal(scb_find_by_name(scene, SCB_TABLE_INSTANCES, "í\xc2\xa0\xc2\x80", 0), 2);
    assert_int_equal(scb_find_by_name(scene, SCB_TABLE_MESHES, "材料", 0), SCB_NONE);
    scb_close(scene);
}

static void make_bad_calls(scb_builder *builder)
{
    const float positions[9] = {0};
    scb_mesh_input mesh = {
        .name = "bad", .vertex_count = 3, .triangle_count = 2, .positions = {positions, 0}};
    assert_fails(scb_builder_add_mesh(builder, &mesh, NULL, &err), SCB_ERR_ARGUMENT,
                 "without indices");
    mesh.triangles.data = (const uint32_t[]){0, 1, 2, 0, 3, 1};
    assert_fails(scb_builder_add_mesh(builder, &mesh, NULL, &err), SCB_ERR_ARGUMENT,
                 "mesh \"bad\": triangle 1 uses vertex 3");
    mesh.groups = &(scb_group){1, SCB_NONE};
    mesh.group_count = 1;
    assert_fails(scb_builder_add_mesh(builder, &mesh, NULL, &err), SCB_ERR_ARGUMENT, "start at 0");
    scb_instance_input instances[] = {{.name = "good"}, moved(0, 0, NAN, 0, 0)};
    assert_fails(scb_builder_add_list(builder, "l", instances, 2, NULL, &err), SCB_ERR_ARGUMENT,
                 "not finite");
    instances[1] = moved(0, SCB_INSTANCE_OF_LIST, 0, 0, 0);
    assert_fails(scb_builder_add_list(builder, "l", instances, 2, NULL, &err), SCB_ERR_ARGUMENT,
                 "has not been added");
    assert_fails(scb_builder_add_scene(builder, "s", 0, 0, NULL, &err), SCB_ERR_ARGUMENT,
                 "no list 0");
    assert_fails(scb_builder_add_material(builder, "m", &(scb_material){0}, NULL, &err),
                 SCB_ERR_ARGUMENT, "scb_default_material");
    assert_fails(scb_builder_set_movable(builder, 0, &err), SCB_ERR_ARGUMENT, "no instance 0");
}

static void a_failed_call_changes_nothing(void **state)
{
    (void)state;
    scb_scene *scenes[2];
    for (int i = 0; i < 2; i++) {
        scb_builder *builder = new_builder(NULL);
        add_square(builder, zero, 1, SCB_NONE);
        if (i == 1)
            make_bad_calls(builder);
        add_square(builder, zero, 2, SCB_NONE);
        scenes[i] = finish_checked(
            builder, add_list(builder, &(scb_instance_input){.name = "good", .target = 1}, 1));
    }
    assert_same_tables(scenes[0], scenes[1], SCB_TABLE_COUNT);
    scb_close(scenes[0]);
    scb_close(scenes[1]);
}

static void limits_are_refused(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    scb_instance_input twice[2] = {{.target = add_square(builder, zero, 1, 3)}};
    for (int doubling = 1; doubling < 32; doubling++)
        twice[0] = twice[1] = moved(add_list(builder, twice, 2), SCB_INSTANCE_OF_LIST, 0, 0, 0);
    assert_fails(scb_builder_add_list(builder, NULL, twice, 2, NULL, &err), SCB_ERR_LIMIT,
                 "places meshes more than");
    for (uint32_t depth = 32; depth <= SCB_MAX_HIERARCHY_DEPTH; depth++)
        twice[0].target = add_list(builder, twice, 1);
    assert_fails(scb_builder_add_list(builder, NULL, twice, 1, NULL, &err), SCB_ERR_LIMIT,
                 "nest more than 1024");
    scb_scene *scene;
    assert_fails(scb_builder_finish(builder, &scene, &err), SCB_ERR_ARGUMENT, "uses material 3");
    assert_fails(scb_builder_add_list(builder, NULL, NULL, 0, NULL, &err), SCB_ERR_ARGUMENT,
                 "has finished");
    scb_builder_destroy(builder);
}

/* A square at `corner`, moved by `shift` two lists down. It must come back where it was put. */
static bool gets_origin(const double corner[3], double side, const double shift[3],
                        const scb_build_options *options)
{
    scb_builder *builder = new_builder(options);
    scb_instance_input inner =
        moved(add_square(builder, corner, side, SCB_NONE), 0, shift[0], shift[1], shift[2]);
    scb_instance_input outer = moved(add_list(builder, &inner, 1), SCB_INSTANCE_OF_LIST, 0, 0, 0);
    assert_ok(scb_builder_add_scene(builder, NULL, add_list(builder, &outer, 1), 0, NULL, &err));
    scb_scene *scene = finish_checked(builder, outer.target);
    const double *origin = scene_origin(scene);
    bool has_origin = origin[0] != 0 || origin[1] != 0 || origin[2] != 0;
    for (int k = 0; k < 3; k++) {
        double wanted = corner[k] + shift[k],
               tolerance = has_origin ? 1e-5 * side : 1e-7 * (fabs(wanted) + side);
        assert_near(resolve(scene, 0, 0).corners[0][k], wanted, tolerance);
        assert_near(first_scene(scene)->bounds_min[k], wanted, tolerance);
        if (shift == zero)
            assert_near(first_scene(scene)->bounds_max[k], resolve(scene, 0, 0).corners[2][k],
                        0x1p-47 * fabs(wanted));
        if (options)
            assert_true(origin[k] == options->origin[k]);
    }
    scb_close(scene);
    return has_origin;
}

static void only_far_detail_gets_an_origin(void **state)
{
    (void)state;
    assert_false(gets_origin((double[]){0.1, -0.2, 0.3}, 1, zero, NULL));
    assert_false(gets_origin((double[]){1000.1, 2000.2, 30.3}, 1, zero, NULL));
    assert_false(gets_origin((double[]){-1e6 + 0.1, -1e6, 0}, 3e6, zero, NULL));
    assert_false(gets_origin(zero, 1, (double[]){1000.1, 500, 0}, NULL));
    assert_true(gets_origin((double[]){12000, 25000, -18000}, 0.5, zero, NULL));
    assert_true(gets_origin(map_point, 0.012, zero, NULL));
    assert_true(gets_origin(map_point, 1000, zero, NULL));
    assert_true(gets_origin((double[]){500000, 4500000, 120}, 100, zero, NULL));
    assert_true(gets_origin((double[]){13.404954, 52.520008, 0}, 1e-4, zero, NULL));
    assert_true(gets_origin(zero, 4, map_point, NULL));
    assert_true(gets_origin(zero, 4, (double[]){500000, 4500000, 0}, NULL));
    assert_false(gets_origin(map_point, 4, (double[]){-500000, -4500000, 0}, NULL));
}

static void a_pinned_origin_moves_nothing(void **state)
{
    (void)state;
    scb_build_options options = {.flags = SCB_BUILD_PIN_ORIGIN,
                                 .origin = {500010.5, 4500020.25, 100}};
    assert_true(gets_origin(map_point, 4, zero, &options));
    assert_true(gets_origin(zero, 4, map_point, &options));
}

/* A triangle whose corners are float32 map coordinates, moved along x. */
static scb_scene *build_float32_map(const scb_build_options *options, double x)
{
    const float corners[] = {500000, 4500000, 0, 500010, 4500000, 0, 500000, 4500010, 0};
    scb_builder *builder = new_builder(options);
    scb_mesh_input mesh = {.vertex_count = 3, .triangle_count = 1, .positions = {corners, 0}};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    scb_instance_input instance = moved(0, 0, x, 0, 0);
    scb_scene *scene = finish_checked(builder, add_list(builder, &instance, 1));
    assert_memory_equal(scb_get_table(scene, SCB_TABLE_POSITIONS, NULL), corners, sizeof corners);
    assert_near(resolve(scene, 0, 0).corners[0][0], 500000 + x, 1e-7);
    return scene;
}

static void float32_map_coordinates_get_an_origin(void **state)
{
    (void)state;
    scb_scene *chosen = build_float32_map(NULL, 0);
    scb_scene *far = build_float32_map(&(scb_build_options){.flags = SCB_BUILD_PIN_ORIGIN}, 0);
    assert_memory_equal(scene_origin(chosen), ((double[]){500005, 4500005, 0}), sizeof zero);
    assert_memory_equal(scene_origin(far), zero, sizeof zero);
    assert_int_equal(count_rows(far, SCB_TABLE_POSITION_RESIDUALS), 0);
    scb_close(chosen);
    scb_close(far);
    scb_close(build_float32_map(NULL, 0.1));
}

static void a_local_scene_has_no_residuals_even_with_a_speck(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    add_square(builder, (double[]){0.1, 0.2, 0.3}, 1000, SCB_NONE);
    add_square(builder, (double[]){0.1, 0.2, 0.3}, 1e-7, SCB_NONE);
    scb_scene *scene = finish_checked(builder, SCB_NONE);
    const scb_mesh *meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL);
    assert_true(meshes[1].origin[0] != 0);
    for (uint32_t table = SCB_TABLE_POSITION_RESIDUALS; table <= SCB_TABLE_BVH_TRANSFORM_RESIDUALS;
         table++)
        assert_int_equal(count_rows(scene, table), 0);
    scb_close(scene);
}

static scb_scene *build_large(uint32_t thread_count)
{
    enum { COUNT = 40000 };
    double(*positions)[3] = calloc(3 * (size_t)COUNT, sizeof *positions);
    scb_instance_input *instances = calloc(COUNT, sizeof *instances);
    assert_true(positions && instances);
    for (int i = 0; i < 3 * COUNT; i++)
        for (int k = 0; k < 3; k++)
            positions[i][k] = map_point[k] + (k ? sin(i * k) : i * 0.01);
    scb_builder *builder = new_builder(
        &(scb_build_options){.thread_count = thread_count, .quality = SCB_QUALITY_FAST});
    scb_mesh_input mesh = {.vertex_count = 3 * COUNT,
                           .triangle_count = COUNT,
                           .position_type = SCB_FLOAT64,
                           .positions = {positions, 0}};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    for (int i = 0; i < COUNT; i++)
        instances[i] = moved(0, 0, 0, i * 0.3, sin(i));
    scb_scene *scene = finish_checked(builder, add_list(builder, instances, COUNT));
    free(positions);
    free(instances);
    return scene;
}

static void threads_do_not_change_the_bytes(void **state)
{
    (void)state;
    scb_scene *one = build_large(1), *many = build_large(3);
    assert_same_tables(one, many, SCB_TABLE_COUNT);
    scb_close(one);
    scb_close(many);
}

static void a_vast_thread_count_is_lowered(void **state)
{
    (void)state;
    assert_int_equal(scb_os_thread_count(UINT32_MAX), 1024);
    assert_int_equal(scb_os_thread_count(3), 3);
}

/* Each list places the one before twice, so there are 2^100 paths, and none leads to a mesh. */
static void shared_empty_lists_are_not_expanded(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    uint32_t list = add_list(builder, NULL, 0);
    for (int level = 0; level < 100; level++) {
        scb_instance_input twice[] = {moved(list, SCB_INSTANCE_OF_LIST, 0, 0, 0),
                                      moved(list, SCB_INSTANCE_OF_LIST, 1, 0, 0)};
        list = add_list(builder, twice, 2);
    }
    scb_instance_input root[] = {moved(list, SCB_INSTANCE_OF_LIST, 0, 0, 0),
                                 {.target = add_square(builder, zero, 1, SCB_NONE)}};
    scb_scene *scene = finish_checked(builder, add_list(builder, root, 2));
    assert_int_equal(first_scene(scene)->triangle_count, 2);
    scb_close(scene);
}

/* As when the parts of a model all index one large array of vertices. */
static void unused_vertices_are_not_baked_for_each_instance(void **state)
{
    (void)state;
    enum { VERTEX_COUNT = 10000, INSTANCE_COUNT = 200 };
    static const float positions[VERTEX_COUNT][3] = {{1, 0, 0}, {0, 1, 0}};
    scb_builder *builder = new_builder(NULL);
    scb_mesh_input mesh = {
        .vertex_count = VERTEX_COUNT, .triangle_count = 1, .positions = {positions, 0}};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    scb_instance_input instances[INSTANCE_COUNT];
    for (int i = 0; i < INSTANCE_COUNT; i++)
        instances[i] = moved(0, 0, 0, 0, i);
    scb_scene *scene = finish_checked(builder, add_list(builder, instances, INSTANCE_COUNT));
    assert_in_range(count_rows(scene, SCB_TABLE_BVH_POSITIONS), 0, VERTEX_COUNT);
    scb_close(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strided_input_comes_back_bit_for_bit),
        cmocka_unit_test(identical_meshes_are_stored_once),
        cmocka_unit_test(names_are_utf8_and_can_be_found),
        cmocka_unit_test(a_failed_call_changes_nothing),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(only_far_detail_gets_an_origin),
        cmocka_unit_test(a_pinned_origin_moves_nothing),
        cmocka_unit_test(float32_map_coordinates_get_an_origin),
        cmocka_unit_test(a_local_scene_has_no_residuals_even_with_a_speck),
        cmocka_unit_test(threads_do_not_change_the_bytes),
        cmocka_unit_test(a_vast_thread_count_is_lowered),
        cmocka_unit_test(unused_vertices_are_not_baked_for_each_instance),
        cmocka_unit_test(shared_empty_lists_are_not_expanded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
