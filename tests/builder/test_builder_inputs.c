/* No field of an input is ignored: each has its effect, or is an error. */
#include "support/building.h"

static const double zero[3] = {0};

static scb_builder *with_square(const scb_build_options *options)
{
    scb_builder *builder = new_builder(options);
    add_square(builder, zero, 1, SCB_NONE);
    return builder;
}

static void fields_count_without_their_flags(void **state)
{
    (void)state;
    scb_builder *builder = with_square(&(scb_build_options){.origin = {0, 0, 4}});
    scb_instance_input inputs[] = {
        {.transform = {{2, 0, 0, 5}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        {.transform[1][3] = -3, .mask = 6, .user_id = SCB_NONE, .material = SCB_NONE},
        {.flags = SCB_INPUT_MASK}};
    scb_scene *scene = finish_checked(builder, add_list(builder, inputs, 3));
    const scb_instance *instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL);
    assert_true(instances[0].mask == SCB_MASK_ALL && instances[1].mask == 6 &&
                instances[2].mask == 0);
    assert_memory_equal(first_scene(scene)->bounds_min, ((double[]){0, -3, 0}), sizeof zero);
    assert_memory_equal(first_scene(scene)->bounds_max, ((double[]){7, 1, 0}), sizeof zero);
    assert_true(scene_origin(scene)[2] == 4);
    scb_close(scene);
}

static void fields_that_would_be_lost_are_refused(void **state)
{
    (void)state;
    scb_builder *builder = with_square(NULL);
    const struct {
        scb_instance_input input;
        const char *words;
    } cases[] = {{{.user_id = 3}, "SCB_INPUT_USER_ID"},
                 {{.material = 1}, "SCB_INPUT_MATERIAL"},
                 {{.flags = 64}, "unknown flags"},
                 {{.reserved = 1}, "reserved"},
                 {{.transform[0][0] = NAN}, "not finite"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_builder_add_list(builder, NULL, &cases[i].input, 1, NULL, &err),
                     SCB_ERR_ARGUMENT, cases[i].words);
    uint32_t list = add_list(builder, NULL, 0);
    const double shift[12] = {1, 0, 0, 9, 0, 1, 0, 0, 0, 0, 1, 0};
    assert_fails(scb_builder_add_camera(builder, list, NULL, &(scb_camera){.name = 5}, NULL, &err),
                 SCB_ERR_ARGUMENT, "as text");
    assert_fails(scb_builder_add_camera(builder, list, NULL,
                                        &(scb_camera){.to_scene.rows[0][0] = 1}, shift, &err),
                 SCB_ERR_ARGUMENT, "give only one");
    assert_ok(scb_builder_add_image(
        builder, &(scb_image_input){.width = 1, .height = 1, .texels = zero}, NULL, &err));
    assert_ok(scb_builder_add_image(
        builder, &(scb_image_input){.width = 1, .height = 1, .texels = zero}, NULL, &err));
    assert_fails(scb_builder_add_light(builder, list, NULL, &(scb_light){.image = 1}, NULL, &err),
                 SCB_ERR_ARGUMENT, "only an environment");
    assert_fails(scb_builder_add_texture(builder, &(scb_texture){.reserved = 1}, NULL, &err),
                 SCB_ERR_ARGUMENT, "reserved");
    scb_table_input table = {.name = "t",
                             .fields = &(scb_field){.type = SCB_TYPE_F32},
                             .field_count = 1,
                             .run_count = 1};
    assert_fails(scb_builder_add_table(builder, &table, NULL, &err), SCB_ERR_ARGUMENT,
                 "not ragged");
    table.run_count = 0;
    table.first_owner = 1;
    assert_fails(scb_builder_add_table(builder, &table, NULL, &err), SCB_ERR_ARGUMENT,
                 "first owner");
    scb_builder_destroy(builder);
}

#define assert_too_new(call) assert_fails(call, SCB_ERR_UNSUPPORTED, "newer library")

static void later_fields_are_refused(void **state)
{
    (void)state;
    scb_builder *builder = with_square(NULL);
    assert_too_new(
        scb_builder_add_round_mesh(builder, &(scb_round_input){.spare = {1}}, NULL, &err));
    scb_image_input image = {.width = 1, .height = 1, .texels = zero};
    assert_too_new(scb_builder_add_image_with(builder, &image, &(scb_image_options){.spare[7] = 1},
                                              NULL, &err));
    assert_too_new(scb_builder_add_material_with(builder, NULL, NULL,
                                                 &(scb_parameters){.spare = {1}}, NULL, &err));
    scb_builder_destroy(builder);
}

#define ONLY(...) (&(scb_parameters){.items = &(scb_parameter){__VA_ARGS__}, .count = 1})

static void parameters_override_the_defaults(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    uint32_t list = add_list(builder, NULL, 0);
    const scb_parameter red[] = {{"base_colour", 3, {1, 0, 0}},
                                 {"alpha_mode", 1, {SCB_ALPHA_MASK}}};
    assert_ok(scb_builder_add_material_with(builder, NULL, NULL, &(scb_parameters){0}, NULL, &err));
    assert_ok(scb_builder_add_material_with(
        builder, NULL, NULL, &(scb_parameters){.items = red, .count = 2}, NULL, &err));
    assert_fails(
        scb_builder_add_material_with(builder, "m", NULL, ONLY("glitter", 1, {1}), NULL, &err),
        SCB_ERR_UNSUPPORTED, "`glitter`");
    assert_fails(
        scb_builder_add_material_with(builder, "m", NULL, ONLY("ior", 2, {1, 2}), NULL, &err),
        SCB_ERR_ARGUMENT, "too many");
    assert_fails(
        scb_builder_add_material_with(builder, "m", NULL, ONLY("flags", 1, {0.5}), NULL, &err),
        SCB_ERR_ARGUMENT, "whole");
    assert_fails(
        scb_builder_add_light_with(builder, list, "l", NULL, ONLY("kind", 1, {9}), NULL, &err),
        SCB_ERR_ARGUMENT, "unknown value");
    assert_fails(scb_builder_add_texture_with(builder, NULL, NULL, NULL, &err), SCB_ERR_ARGUMENT,
                 "`image` has not been added");
    assert_ok(
        scb_builder_add_light_with(builder, list, NULL, NULL, ONLY("range", 1, {7}), NULL, &err));
    scb_camera camera = {.to_scene = {{{1, 0, 0, 9}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};
    assert_ok(scb_builder_add_camera_with(builder, list, NULL, &camera, ONLY("height", 1, {2}),
                                          NULL, &err));
    scb_scene *scene = finish_checked(builder, list);

    const scb_material *materials = scb_get_table(scene, SCB_TABLE_MATERIALS, NULL);
    scb_material wanted;
    scb_default_material(&wanted);
    assert_memory_equal(&materials[0], &wanted, sizeof wanted);
    wanted.base_colour[1] = wanted.base_colour[2] = 0;
    wanted.alpha_mode = SCB_ALPHA_MASK;
    assert_memory_equal(&materials[1], &wanted, sizeof wanted);
    const scb_light *light = scb_get_table(scene, SCB_TABLE_LIGHTS, NULL);
    assert_true(light->range == 7 && light->intensity == 1 && light->image == SCB_NONE);
    camera.height = 2;
    assert_memory_equal(scb_get_table(scene, SCB_TABLE_CAMERAS, NULL), &camera, sizeof camera);
    scb_close(scene);
}

static void assert_triangles(scb_scene *scene, uint64_t count)
{
    assert_int_equal(first_scene(scene)->triangle_count, count);
    scb_close(scene);
}

static void a_missing_scene_is_made_where_its_root_is_plain(void **state)
{
    (void)state;
    assert_triangles(finish_checked(new_builder(NULL), SCB_NONE), 0);
    assert_triangles(finish_checked(with_square(NULL), SCB_NONE), 2);

    scb_builder *builder = with_square(NULL);
    scb_instance_input squares[2] = {{0}}, lists[2];
    for (uint32_t i = 0; i < 2; i++)
        lists[i] = moved(add_list(builder, squares, i + 1), SCB_INSTANCE_OF_LIST, 0, 0, 0);
    scb_scene *scene;
    assert_fails(scb_builder_finish(builder, &scene, &err), SCB_ERR_ARGUMENT, "2 lists could be");
    add_list(builder, lists, 2);
    assert_triangles(finish_checked(builder, SCB_NONE), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_count_without_their_flags),
        cmocka_unit_test(fields_that_would_be_lost_are_refused),
        cmocka_unit_test(later_fields_are_refused),
        cmocka_unit_test(parameters_override_the_defaults),
        cmocka_unit_test(a_missing_scene_is_made_where_its_root_is_plain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
