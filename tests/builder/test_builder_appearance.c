/* Mip levels, cameras, lights and the emitter table. */
#include "support/building.h"

#include "base/colour.h"

static const double zero[3] = {0};

static uint32_t add_image(scb_builder *builder, uint32_t format, uint32_t width, uint32_t height,
                          const void *texels)
{
    uint32_t id;
    assert_ok(scb_builder_add_image(
        builder,
        &(scb_image_input){
            .name = NULL, .format = format, .width = width, .height = height, .texels = texels},
        &id, &err));
    return id;
}

static const void *texel_at(const scb_scene *scene, uint32_t image, uint64_t word)
{
    const scb_image *images = scb_get_table(scene, SCB_TABLE_IMAGES, NULL);
    return (const uint32_t *)scb_get_table(scene, SCB_TABLE_TEXELS, NULL) +
           images[image].first_word + word;
}

static void levels_are_filtered_in_linear_light(void **state)
{
    (void)state;
    const uint8_t black_and_white[] = {0, 0, 0, 0, 255, 255, 255, 254};
    scb_builder *builder = new_builder(NULL);
    add_image(builder, SCB_TEXELS_RGBA8_SRGB, 2, 1, black_and_white);
    add_image(builder, SCB_TEXELS_RGBA8_LINEAR, 1, 2, black_and_white);
    add_image(builder, SCB_TEXELS_RGBA8_SRGB, 2, 1, black_and_white);
    for (int code = 0; code < 256; code++) {
        uint8_t flat[3 * 3 * 4];
        add_image(builder, SCB_TEXELS_RGBA8_SRGB, 3, 3, memset(flat, code, sizeof flat));
    }
    scb_scene *scene = finish_checked(builder, SCB_NONE);
    assert_memory_equal(texel_at(scene, 0, 2), ((uint8_t[]){188, 188, 188, 127}), 4);
    assert_memory_equal(texel_at(scene, 1, 2), ((uint8_t[]){128, 128, 128, 127}), 4);
    assert_ptr_equal(texel_at(scene, 2, 0), texel_at(scene, 0, 0));
    for (uint32_t code = 0; code < 256; code++)
        assert_int_equal(*(const uint32_t *)texel_at(scene, 3 + code, 9), code * 0x01010101);
    scb_close(scene);
}

/* Widths that are multiples of 8 have code of their own. */
static void wide_levels_are_means_of_squares(void **state)
{
    (void)state;
    enum { WIDTH = 16, HEIGHT = 4 };
    uint8_t texels[HEIGHT][WIDTH][4];
    for (size_t i = 0; i < sizeof texels; i++)
        ((uint8_t *)texels)[i] = (uint8_t)(i * i * 37 / 5);
    scb_builder *builder = new_builder(NULL);
    add_image(builder, SCB_TEXELS_RGBA8_SRGB, WIDTH, HEIGHT, texels);
    add_image(builder, SCB_TEXELS_RGBA8_LINEAR, WIDTH, HEIGHT, texels);
    scb_scene *scene = finish_checked(builder, SCB_NONE);
    for (uint32_t image = 0; image < 2; image++) {
        const uint8_t *found = texel_at(scene, image, (uint64_t)WIDTH * HEIGHT);
        for (size_t i = 0; i < sizeof texels / 4; i++) {
            size_t k = i % 4, x = i / 4 % (WIDTH / 2), y = i / 4 / (WIDTH / 2);
            bool is_srgb = image == 0 && k < 3;
            double mean = 0;
            for (size_t corner = 0; corner < 4; corner++) {
                const uint8_t *texel = texels[2 * y + corner / 2][2 * x + corner % 2];
                double value = texel[k] / 255.0;
                mean += (is_srgb ? scb_srgb_to_linear(value) : value) / 4;
            }
            assert_float_equal(found[i], (float)(255 * (is_srgb ? scb_linear_to_srgb(mean) : mean)),
                               0.55F);
        }
    }
    scb_close(scene);
}

static void odd_sizes_keep_their_mean_and_shrink_to_the_limit(void **state)
{
    (void)state;
    float texels[23 * 7][4];
    double sum = 0;
    for (int i = 0; i < 23 * 7; i++)
        sum += texels[i][0] = texels[i][1] = texels[i][2] = texels[i][3] = (float)(i * i % 31);
    scb_builder *builder = new_builder(&(scb_build_options){.max_texture_size = 11});
    add_image(builder, SCB_TEXELS_RGBA32F, 23, 7, texels);
    scb_scene *scene = finish_checked(builder, SCB_NONE);
    const scb_image *image = scb_get_table(scene, SCB_TABLE_IMAGES, NULL);
    assert_true(image->width == 11 && image->height == 3 && image->level_count == 4);
    assert_near(*(const float *)texel_at(scene, 0, 4 * (33 + 5 + 2)), sum / (23 * 7), 1e-4);
    scb_close(scene);
}

static void lights_appear_wherever_their_list_is_placed(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    uint32_t lamp = add_list(
        builder, &(scb_instance_input){.target = add_square(builder, zero, 1, SCB_NONE)}, 1);
    const double raised[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 5};
    assert_ok(
        scb_builder_add_light(builder, lamp, "bulb", &(scb_light){.intensity = 3}, raised, &err));
    scb_instance_input street[] = {moved(lamp, SCB_INSTANCE_OF_LIST, 4500000.125, 0, 0),
                                   moved(lamp, SCB_INSTANCE_OF_LIST, 4500010.001, 0, 0)};
    uint32_t root = add_list(builder, street, 2);
    const double far[12] = {1, 0, 0, 4500003.003, 0, 1, 0, 0, 0, 0, 1, 0};
    assert_ok(scb_builder_add_camera(builder, root, "eye", &(scb_camera){.height = 1}, far, &err));
    scb_scene *scene = finish_checked(builder, root);
    const scb_light *lights = scb_get_table(scene, SCB_TABLE_LIGHTS, NULL);
    const scb_camera *camera = scb_get_table(scene, SCB_TABLE_CAMERAS, NULL);
    assert_true(first_scene(scene)->light_count == 2 && first_scene(scene)->camera_count == 1);
    assert_near(lights[1].to_scene.rows[0][3] + scene_origin(scene)[0], 4500010.001, 1e-5);
    assert_near(lights[1].to_scene.rows[2][3] + scene_origin(scene)[2], 5, 1e-5);
    assert_near(camera->to_scene.rows[0][3] + scene_origin(scene)[0], 4500003.003, 1e-5);
    assert_string_equal(scb_get_name(scene, lights[1].name), "bulb");
    scb_close(scene);
}

static uint32_t add_glow(scb_builder *builder, float strength, uint32_t texture)
{
    scb_material material;
    scb_default_material(&material);
    material.emission[0] = material.emission[1] = material.emission[2] = 1;
    material.emission_strength = strength;
    material.textures[SCB_MAP_EMISSION] = texture;
    uint32_t id;
    assert_ok(scb_builder_add_material(builder, NULL, &material, &id, &err));
    return id;
}

static void assert_picks_by_power(const scb_scene *scene, const double *placement_powers,
                                  uint32_t count)
{
    const scb_emitter *emitters = scb_get_table(scene, SCB_TABLE_EMITTERS, NULL);
    uint32_t emitter_count = first_scene(scene)->emitter_count, lit = 0;
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += placement_powers[i];
        lit += placement_powers[i] > 0;
    }
    assert_int_equal(emitter_count, 2 * lit);
    for (uint32_t i = 0; i < emitter_count; i++) {
        double picked = emitters[i].threshold;
        for (uint32_t slot = 0; slot < emitter_count; slot++)
            picked += emitters[slot].alias == i ? 1 - emitters[slot].threshold : 0;
        double wanted = placement_powers[emitters[i].placement] / 2 / total;
        assert_near(emitters[i].probability, wanted, 1e-6);
        assert_near(picked / emitter_count, wanted, 1e-6);
    }
}

static void emitters_are_picked_by_power(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    scb_texture quarter;
    scb_default_texture(add_image(builder, SCB_TEXELS_RGBA8_SRGB, 2, 2, (uint32_t[4]){0xffffffff}),
                        &quarter);
    assert_ok(scb_builder_add_texture(builder, &quarter, NULL, &err));
    uint32_t dark = add_glow(builder, 0, SCB_NONE), bright = add_glow(builder, 8, SCB_NONE);
    uint32_t plain = add_square(builder, zero, 1, SCB_NONE);
    uint32_t screen = add_square(builder, zero, 3, add_glow(builder, 2, 0));
    uint32_t pair =
        add_list(builder, (scb_instance_input[]){{.target = plain}, {.target = screen}}, 2);
    const uint32_t overriding = SCB_INSTANCE_OF_LIST | SCB_INPUT_MATERIAL;
    scb_instance_input instances[54] = {{.target = pair, .flags = SCB_INSTANCE_OF_LIST},
                                        {.target = pair, .flags = overriding, .material = dark},
                                        {.target = pair, .flags = overriding, .material = bright},
                                        {.target = screen, .flags = SCB_INPUT_MASK, .mask = 0}};
    double powers[57] = {0, 4.5, 0, 0, 8, 72, 0};
    for (int i = 0; i < 50; i++) {
        instances[4 + i] = moved(screen, 0, 0, 0, i);
        instances[4 + i].transform[0][0] = i * 7 % 11 - 3;
        powers[7 + i] = 4.5 * fabs(instances[4 + i].transform[0][0]);
    }
    scb_scene *scene = finish_checked(builder, add_list(builder, instances, 54));
    assert_picks_by_power(scene, powers, 57);
    scb_close(scene);
}

static void count_warning(void *user, const char *message)
{
    *(int *)user += strstr(message, "emissive") != NULL;
}

/* 16 ^ 6 placements. */
static uint32_t multiply(scb_builder *builder, uint32_t list)
{
    scb_instance_input row[16];
    for (int level = 0; level < 6; level++) {
        for (int i = 0; i < 16; i++)
            row[i] = moved(list, SCB_INSTANCE_OF_LIST, 0, 0, i * pow(16, level));
        list = add_list(builder, row, 16);
    }
    return list;
}

static void huge_scenes_are_not_expanded(void **state)
{
    (void)state;
    int warnings = 0;
    scb_builder *builder =
        new_builder(&(scb_build_options){.warning = count_warning, .user = &warnings});
    scb_instance_input lamp = {.target =
                                   add_square(builder, zero, 1, add_glow(builder, 1, SCB_NONE))};
    scb_scene *scene = finish_checked(builder, multiply(builder, add_list(builder, &lamp, 1)));
    assert_true(warnings == 1 && first_scene(scene)->emitter_count == 0);
    scb_close(scene);

    builder = new_builder(NULL);
    assert_ok(scb_builder_add_light(builder, add_list(builder, NULL, 0), NULL, &(scb_light){0},
                                    NULL, &err));
    assert_ok(scb_builder_add_scene(builder, NULL, multiply(builder, 0), 0, NULL, &err));
    assert_fails(scb_builder_finish(builder, &scene, &err), SCB_ERR_LIMIT, "cameras and lights");
    scb_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_are_filtered_in_linear_light),
        cmocka_unit_test(wide_levels_are_means_of_squares),
        cmocka_unit_test(odd_sizes_keep_their_mean_and_shrink_to_the_limit),
        cmocka_unit_test(lights_appear_wherever_their_list_is_placed),
        cmocka_unit_test(emitters_are_picked_by_power),
        cmocka_unit_test(huge_scenes_are_not_expanded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
