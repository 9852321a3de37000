/* One world from many files. */
#include "records/bvh.h"
#include "support/building.h"
#include "support/draw.h"

#include "device.h"

static const scb_field number_field = {.type = SCB_TYPE_U32};

static void add_numbers(scb_builder *builder, const char *name, uint32_t kind, const uint32_t *rows,
                        uint64_t count)
{
    scb_table_input table = {.name = name,
                             .kind = kind,
                             .fields = &number_field,
                             .field_count = 1,
                             .rows = {rows, 0},
                             .row_count = count};
    assert_ok(scb_builder_add_table(builder, &table, NULL, &err));
}

/* A textured square with a light and tables, all marked with `tag`. */
static scb_scene *make_part(const double corner[3], double side, uint32_t tag)
{
    scb_builder *builder = new_builder(NULL);
    assert_ok(scb_builder_add_image(
        builder,
        &(scb_image_input){.name = "image", .format = 0, .width = 1, .height = 1, .texels = &tag},
        NULL, &err));
    scb_texture texture;
    scb_default_texture(0, &texture);
    assert_ok(scb_builder_add_texture(builder, &texture, NULL, &err));
    scb_material material;
    scb_default_material(&material);
    material.textures[SCB_MAP_BASE_COLOUR] = 0;
    material.emission[0] = 1;
    assert_ok(scb_builder_add_material(builder, "paint", &material, NULL, &err));
    scb_instance_input instance = {.name = "part",
                                   .target = add_square(builder, corner, side, 0),
                                   .flags = SCB_INPUT_USER_ID,
                                   .user_id = tag};
    uint32_t root = add_list(builder, &instance, 1);
    scb_instance_input above = moved(0, 0, corner[0], corner[1], corner[2] + 1);
    assert_ok(scb_builder_add_light(builder, root, "sky",
                                    &(scb_light){.kind = SCB_LIGHT_ENVIRONMENT},
                                    (const double *)above.transform, &err));
    add_numbers(builder, "heat", SCB_ROWS_PER_TRIANGLE, (uint32_t[]){10 * tag, 10 * tag + 1}, 2);
    add_numbers(builder, "price", SCB_ROWS_PER_MATERIAL, &tag, 1);
    add_numbers(builder, "notes", SCB_ROWS_FREE, &tag, 1);
    return finish_checked(builder, root);
}

static scb_instance_input take(scb_builder *builder, scb_scene *part, double x, double y, double z)
{
    uint32_t list;
    assert_ok(scb_builder_add_open_scene(builder, part, 0, &list, &err));
    return moved(list, SCB_INSTANCE_OF_LIST, x, y, z);
}

/* Two tiles in map coordinates, and a car that was modelled at zero, placed twice. The first car
 * stands on its side, so that horizontal errors show in its ranges. */
static scb_scene *make_world(void)
{
    scb_scene *parts[] = {make_part((double[]){500000.113, 4500000.202, 120.303}, 1000, 1),
                          make_part((double[]){501000.113, 4500000.202, 121.707}, 1000, 2),
                          make_part((double[]){0, 0, 1.5}, 2, 3)};
    scb_builder *builder = new_builder(NULL);
    scb_instance_input instances[4] = {take(builder, parts[0], 0, 0, 0)};
    instances[1] = take(builder, parts[1], 0, 0, 0);
    instances[2] = take(builder, parts[2], 500990.377, 4500500.419, 120.303);
    instances[3] = take(builder, parts[2], 501500.001, 4500700.002, 121.707);
    instances[2].transform[1][1] = instances[2].transform[2][2] = 0;
    instances[2].transform[1][2] = -1;
    instances[2].transform[2][1] = 1;
    for (int i = 0; i < 3; i++)
        scb_close(parts[i]);
    return finish_checked(builder, add_list(builder, instances, 4));
}

static uint32_t number_at(const scb_scene *scene, const char *name, const scb_hit_info *hit)
{
    scb_table_view view;
    assert_ok(scb_get_user_table(scene, scb_find_user_table(scene, name), &view, &err));
    return ((const uint32_t *)view.rows)[hit ? scb_find_user_row(&view, hit, 0) : 0];
}

static void a_mesh_that_was_added_after_loading_has_no_row(void **state)
{
    (void)state;
    const scb_hit_info hit = {.placement.mesh = 1};
    const scb_table_view per_mesh = {.kind = SCB_ROWS_PER_MESH, .row_count = 1};
    const scb_table_view per_triangle = {
        .kind = SCB_ROWS_PER_TRIANGLE, .runs = &(scb_user_run){0, 1}, .run_count = 1};
    assert_true(scb_find_user_row(&per_mesh, &hit, 0) == SCB_NO_ROW);
    assert_true(scb_find_user_row(&per_triangle, &hit, 0) == SCB_NO_ROW);
}

static void ids_and_tables_are_reconciled(void **state)
{
    (void)state;
    scb_scene *world = make_world();
    const scb_material *materials = scb_get_table(world, SCB_TABLE_MATERIALS, NULL);
    const scb_texture *textures = scb_get_table(world, SCB_TABLE_TEXTURES, NULL);
    const scb_image *images = scb_get_table(world, SCB_TABLE_IMAGES, NULL);
    const scb_light *lights = scb_get_table(world, SCB_TABLE_LIGHTS, NULL);
    const uint32_t *texels = scb_get_table(world, SCB_TABLE_TEXELS, NULL);
    assert_int_equal(count_rows(world, SCB_TABLE_MESHES), 3);
    assert_true(first_scene(world)->light_count == 4 && first_scene(world)->emitter_count == 8);
    for (uint32_t placement = 0; placement < 4; placement++) {
        uint32_t tag = placement < 3 ? placement + 1 : 3;
        scb_hit_info hit;
        assert_ok(scb_resolve_hit(world, 0, &(scb_hit){.triangle = 1, .placement = placement}, &hit,
                                  &err));
        uint32_t image = textures[materials[hit.material].textures[SCB_MAP_BASE_COLOUR]].image;
        assert_int_equal(hit.placement.user_id, tag);
        assert_int_equal(texels[images[image].first_word], tag);
        assert_int_equal(lights[placement].image, image);
        assert_int_equal(number_at(world, "heat", &hit), 10 * tag + 1);
        assert_int_equal(number_at(world, "price", &hit), tag);
    }
    assert_true(number_at(world, "notes", NULL) == 1 && number_at(world, "notes_3", NULL) == 3);
    assert_near(lights[1].to_scene.rows[0][3] + scene_origin(world)[0], 501000.113, 1e-4);
    scb_close(world);
}

static void ranges_are_right_to_a_millimetre(void **state)
{
    (void)state;
    const double rays[][6] = {{500123.456, 4500321.987, 150.001, 0.6, 0, -0.8},
                              {501900.456, 4500900.987, 150.001, 0, -0.6, -0.8},
                              {500991.001, 4500400.123, 121.001, 0, 1, 0},
                              {501501.001, 4500701.123, 130.009, 0, 0, -1},
                              {501000.112, 4500500.000, 130.000, 0, 0, -1},
                              {501000.114, 4500500.000, 130.000, 0, 0, -1}};
    const double ranges[] = {29.698 / 0.8, 28.294 / 0.8, 98.796, 6.802, 9.697, 8.293};
    const uint32_t placements[] = {0, 1, 2, 3, 0, 1};
    scb_scene *world = make_world();
    device_session session;
    scb_cl_scene *gpu;
    scb_hit hits[6];
    assert_ok(device_open(NULL, &session, &err));
    assert_ok(scb_cl_load(world, session.queue, NULL, &gpu, &err));
    scb_cl_host_rays batch = {
        .rays = rays, .count = 6, .type = SCB_FLOAT64, .flags = SCB_CL_NO_INTERVAL};
    assert_ok(scb_cl_intersect_host(gpu, &batch, hits, &err));
    for (int i = 0; i < 6; i++) {
        assert_int_equal(hits[i].placement, placements[i]);
        assert_near(hits[i].t, ranges[i], 1e-3);
    }
    scb_cl_unload(gpu);
    device_close(&session);
    scb_close(world);
}

static scb_scene *copy_of(scb_scene *scene, uint32_t flags)
{
    scb_builder *builder = new_builder(&(scb_build_options){.flags = flags});
    return finish_checked(builder, take(builder, scene, 0, 0, 0).target);
}

static void a_copy_loses_nothing(void **state)
{
    (void)state;
    scb_scene *world = make_world();
    for (uint32_t flags = 0; flags <= SCB_BUILD_FRESH_BVH; flags += SCB_BUILD_FRESH_BVH) {
        scb_scene *copy = copy_of(world, flags);
        assert_same_tables(world, copy, SCB_TABLE_BVH_ROOTS);
        scb_close(copy);
    }
    scb_close(world);
}

/* A fast build of this tangle differs from a balanced one, so equal nodes can only be reused. */
static void trees_are_reused_unless_stale(void **state)
{
    (void)state;
    float positions[9 * 600];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof positions / sizeof *positions; i++)
        positions[i] = (float)draw_between(&seed, 0, 1);
    scb_builder *builder = new_builder(&(scb_build_options){.quality = SCB_QUALITY_FAST});
    scb_mesh_input mesh = {
        .vertex_count = 1800, .triangle_count = 600, .positions = {positions, 0}};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    scb_scene *part = finish_checked(builder, add_list(builder, &(scb_instance_input){0}, 1));
    scb_scene *reused = copy_of(part, 0), *fresh = copy_of(part, SCB_BUILD_FRESH_BVH);
    assert_same_tables(part, reused, SCB_TABLE_COUNT);
    assert_memory_not_equal(scb_get_table(part, SCB_TABLE_BVH_NODES, NULL),
                            scb_get_table(fresh, SCB_TABLE_BVH_NODES, NULL),
                            8 * sizeof(scb_bvh_node));

    /* Validation proves that the trees follow a new origin and a new flag. */
    for (uint32_t flags = 0; flags <= SCB_BUILD_PIN_ORIGIN; flags++) {
        builder =
            new_builder(&(scb_build_options){.flags = flags, .origin = {7 * flags, 8 * flags}});
        uint32_t root = take(builder, part, 0, 0, 0).target;
        if (flags == 0)
            assert_ok(scb_builder_set_movable(builder, 0, &err));
        scb_close(finish_checked(builder, root));
    }
    scb_close(part);
    scb_close(reused);
    scb_close(fresh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_and_tables_are_reconciled),
        cmocka_unit_test(a_mesh_that_was_added_after_loading_has_no_row),
        cmocka_unit_test(ranges_are_right_to_a_millimetre), cmocka_unit_test(a_copy_loses_nothing),
        cmocka_unit_test(trees_are_reused_unless_stale)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
