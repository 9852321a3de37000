/* Editing a loaded scene, and taking snapshots of it. */
#include "opencl/memory/regions.h"
#include "support/building.h"
#include "support/rig.h"

#include <sceneblob/editing.h>

#include <stdio.h>
#include <unistd.h>

static const uint8_t grey[4][4] = {
    {100, 100, 100, 255}, {100, 100, 100, 255}, {100, 100, 100, 255}, {100, 100, 100, 255}};

/* Two images with the same texels; a plain, a coated and a masked material; a light; a camera. */
static scb_scene *furnished(void)
{
    scb_builder *builder = new_builder(NULL);
    scb_image_input image = {
        .format = SCB_TEXELS_RGBA8_LINEAR, .width = 2, .height = 2, .texels = grey};
    for (int i = 0; i < 2; i++)
        assert_ok(scb_builder_add_image(builder, &image, NULL, &err));
    assert_ok(scb_builder_add_texture(builder, NULL, NULL, &err));
    const scb_parameter kinds[] = {
        {"metallic", 1, {0}}, {"clearcoat", 1, {1}}, {"alpha_mode", 1, {1}}};
    for (int i = 0; i < 3; i++)
        assert_ok(scb_builder_add_material_with(
            builder, "paint", NULL, &(scb_parameters){&kinds[i], .count = 1}, NULL, &err));
    scb_instance_input floor = {.target = add_square(builder, (double[]){0, 0, 0}, 1, 0)};
    uint32_t root = add_list(builder, &floor, 1);
    assert_ok(scb_builder_add_light(builder, root, "lamp", NULL, NULL, &err));
    assert_ok(scb_builder_add_camera(builder, root, "eye", NULL, NULL, &err));
    return finish_checked(builder, root);
}

static scb_cl_scene *load(const rig *r, const scb_scene *scene, uint32_t flags)
{
    scb_cl_scene *gpu;
    assert_ok(
        scb_cl_load(scene, r->session.queue, &(scb_cl_load_options){.flags = flags}, &gpu, &err));
    return gpu;
}

static scb_status set(scb_cl_scene *gpu, uint32_t table, uint32_t row, const char *name,
                      double value, scb_error *err)
{
    return scb_cl_set_parameters(
        gpu, table, row, &(scb_parameters){&(scb_parameter){name, 1, {value}}, .count = 1}, err);
}

/* The device has the host's rows, and a file of them passes its checksums. */
static void assert_consistent(scb_cl_scene *gpu)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        size_t size = gpu->tables->of[table].count * scb_table_stride(table);
        void *rows = allocate_for_test(size, 1);
        assert_ok(scb_cl_read(gpu, gpu->directory.table_address[table], rows, size, &err));
        assert_true(size == 0 || memcmp(rows, gpu->tables->of[table].items, size) == 0);
        free(rows);
    }
    char folder[] = "/tmp/sceneblob-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/edited.sblob", folder);
    scb_scene *saved;
    assert_ok(scb_save(gpu->scene, path, NULL, &err));
    assert_ok(scb_open(path, NULL, &saved, &err));
    assert_ok(scb_validate(saved, &err));
    scb_close(saved);
    assert_false(unlink(path) || rmdir(folder));
}

static void test_edits_reach_the_device_and_the_snapshot(void **state)
{
    scb_scene *scene = furnished(), *after;
    scb_cl_scene *gpu = load(*state, scene, SCB_CL_LOAD_EDITABLE);
    const scb_parameter glow[] = {{"emission", 3, {4, 2, 1}}, {"roughness", 1, {0.25}}};
    const scb_parameters changes = {.items = glow, .count = 2};
    assert_ok(scb_cl_set_parameters(gpu, SCB_TABLE_MATERIALS, 0, &changes, &err));
    assert_ok(set(gpu, SCB_TABLE_MATERIALS, 1, "clearcoat", 0.5, &err));
    assert_ok(set(gpu, SCB_TABLE_MATERIALS, 2, "alpha_mode", SCB_ALPHA_OPAQUE, &err));
    assert_ok(set(gpu, SCB_TABLE_MATERIALS, 2, "alpha_mode", SCB_ALPHA_MASK, &err));
    assert_ok(set(gpu, SCB_TABLE_TEXTURES, 0, "image", 1, &err));
    scb_light light = gpu->tables->lights.items[0];
    light.name = 0;
    light.to_scene.rows[2][3] = 7;
    assert_ok(scb_cl_set_light(gpu, 0, &light, &err));
    scb_camera camera = gpu->tables->cameras.items[0];
    camera.height = 0.5F;
    assert_ok(scb_cl_set_camera(gpu, 0, &camera, &err));
    assert_consistent(gpu);

    assert_ok(scb_cl_snapshot(gpu, NULL, &after, &err));
    scb_cl_unload(gpu);
    assert_ok(scb_validate(after, &err));
    const scb_material *materials = scb_get_table(after, SCB_TABLE_MATERIALS, NULL);
    assert_true(materials[0].emission[1] == 2 && materials[0].roughness == 0.25F);
    assert_int_equal(first_scene(after)->emitter_count, 2);
    scb_material_parameter coat;
    assert_ok(scb_get_material_parameter(after, 1, SCB_PARAMETER_CLEARCOAT, &coat, &err));
    assert_true(coat.value[0] == 0.5F);
    const scb_light *lights = scb_get_table(after, SCB_TABLE_LIGHTS, NULL);
    assert_true(lights[0].to_scene.rows[2][3] == 7);
    assert_string_equal(scb_get_name(after, lights[0].name), "lamp");
    assert_true(((const scb_camera *)scb_get_table(after, SCB_TABLE_CAMERAS, NULL))->height ==
                0.5F);
    assert_int_equal(((const scb_texture *)scb_get_table(after, SCB_TABLE_TEXTURES, NULL))->image,
                     1);
    assert_true(
        ((const scb_material *)scb_get_table(scene, SCB_TABLE_MATERIALS, NULL))->roughness == 1);
    scb_close(after);
    scb_close(scene);
}

static void test_texels_change_one_image_and_its_levels(void **state)
{
    scb_scene *scene = furnished();
    scb_cl_scene *gpu = load(*state, scene, SCB_CL_LOAD_EDITABLE_TEXELS);
    scb_cl_texels dot = {.image = 1,
                         .format = SCB_TEXELS_RGBA8_LINEAR,
                         .x = 1,
                         .width = 1,
                         .height = 1,
                         .texels = (uint8_t[]){200, 0, 100, 255}};
    assert_ok(scb_cl_set_texels(gpu, &dot, &err));
    dot.x = 2;
    assert_fails(scb_cl_set_texels(gpu, &dot, &err), SCB_ERR_ARGUMENT, "overrun");
    dot.format = SCB_TEXELS_RGBA32F;
    assert_fails(scb_cl_set_texels(gpu, &dot, &err), SCB_ERR_ARGUMENT, "format");
    const uint32_t *texels = gpu->tables->texels.items;
    const scb_image *images = gpu->tables->images.items;
    const uint8_t wanted[5][4] = {{100, 100, 100, 255},
                                  {200, 0, 100, 255},
                                  {100, 100, 100, 255},
                                  {100, 100, 100, 255},
                                  {125, 75, 100, 255}};
    assert_memory_equal(texels + images[0].first_word, grey, sizeof grey);
    assert_memory_equal(texels + images[1].first_word, wanted, sizeof wanted);
    assert_consistent(gpu);
    scb_cl_unload(gpu);
    scb_close(scene);
}

static void test_refusals_change_nothing(void **state)
{
    static const struct {
        uint32_t table, row;
        const char *name;
        double value;
        const char *words;
    } cases[] = {{SCB_TABLE_MATERIALS, 0, "alpha_mode", SCB_ALPHA_MASK, "alpha mask"},
                 {SCB_TABLE_MATERIALS, 0, "clearcoat", 1, "other than the default"},
                 {SCB_TABLE_MATERIALS, 0, "roughness", NAN, "not finite"},
                 {SCB_TABLE_MATERIALS, 0, "textures", 1, "textures"},
                 {SCB_TABLE_MATERIALS, 3, "roughness", 0, "no material 3"},
                 {SCB_TABLE_TEXTURES, 0, "image", 2, "image"},
                 {SCB_TABLE_LIGHTS, 0, "image", 0, "only an environment"},
                 {SCB_TABLE_CAMERAS, 0, "focus_distance", 2, "the lens"},
                 {SCB_TABLE_MESHES, 0, "vertex_count", 9, "only materials"}};
    scb_scene *scene = furnished();
    scb_cl_scene *gpu = load(*state, scene, 0);
    assert_fails(set(gpu, SCB_TABLE_MATERIALS, 0, "ior", 2, &err), SCB_ERR_ARGUMENT,
                 "SCB_CL_LOAD_EDITABLE");
    scb_cl_unload(gpu);
    gpu = load(*state, scene, SCB_CL_LOAD_EDITABLE);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(set(gpu, cases[i].table, cases[i].row, cases[i].name, cases[i].value, &err),
                     SCB_ERR_ARGUMENT, cases[i].words);
    assert_fails(scb_cl_set_texels(gpu, &(scb_cl_texels){0}, &err), SCB_ERR_ARGUMENT,
                 "EDITABLE_TEXELS");
    assert_same_tables(scene, gpu->scene, SCB_TABLE_COUNT);
    assert_consistent(gpu);
    scb_cl_unload(gpu);
    scb_close(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_edits_reach_the_device_and_the_snapshot),
        cmocka_unit_test(test_texels_change_one_image_and_its_levels),
        cmocka_unit_test(test_refusals_change_nothing)};
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
