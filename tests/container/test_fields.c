/* The description of tables and fields, and what is derived from it. */
#include "container/fields.h"
#include "container/layout.h"
#include "scene/assemble.h"
#include "scene/image.h"
#include "support/specimen.h"
#include "support/tamper.h"
#include "support/testing.h"

#include <unistd.h>

static void fields_tile_their_rows(void **state)
{
    (void)state;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        uint32_t end = 0;
        const scb_field_info *field;
        for (uint32_t i = 0; (field = scb_table_field(table, i)); i++) {
            assert_int_equal(field->offset, end);
            end += field->size_bytes;
            for (uint32_t k = 1; field->role == SCB_FIELD_ENUM && k < field->value_count; k++)
                assert_true(field->values[k].value > field->values[k - 1].value);
            /* All that scb_check_fields can check. */
            if (field->rule)
                assert_true(field->type == SCB_TYPE_U32 && field->role != SCB_FIELD_VALUE &&
                            field->role != SCB_FIELD_TARGET && field->count_offset != SCB_NONE &&
                            !scb_table_is(field->table, SCB_WIDE) &&
                            !scb_table_is(table, SCB_BULK));
        }
        assert_int_equal(end, scb_table_stride(table));
    }
    assert_null(scb_table_field(SCB_TABLE_COUNT, 0));
    const scb_field_info *to_scene = scb_table_field(SCB_TABLE_CAMERAS, 6);
    assert_string_equal(to_scene->name, "to_scene");
    assert_true(to_scene->type == SCB_TYPE_F32 && to_scene->column_count == 4);
}

static uint32_t double_name(const void *context, uint32_t name)
{
    (void)context;
    return 2 * name;
}

static void shifting_moves_references_and_nothing_else(void **state)
{
    (void)state;
    const uint32_t first[SCB_TABLE_COUNT] = {[SCB_TABLE_LISTS] = 100,
                                             [SCB_TABLE_MESHES] = 200,
                                             [SCB_TABLE_MATERIALS] = 300,
                                             [SCB_TABLE_IMAGES] = SCB_NONE};
    const scb_id_map map = {first, double_name, NULL};
    scb_instance rows[] = {{3, 1, 0, 7, 8, 2, 9, 0},
                           {0, 1, SCB_INSTANCE_OF_LIST, 7, 8, SCB_NONE, 9, 0},
                           {0, SCB_NONE, 0, 7, 8, 0, 9, 0}};
    const scb_instance expected[] = {{6, 201, 0, 7, 8, 302, 9, 0},
                                     {0, 101, SCB_INSTANCE_OF_LIST, 7, 8, SCB_NONE, 9, 0},
                                     {0, SCB_NONE, 0, 7, 8, 300, 9, 0}};
    scb_shift_ids(SCB_TABLE_INSTANCES, rows, 3, &map);
    assert_memory_equal(rows, expected, sizeof rows);
    scb_light light = {.image = 4};
    scb_shift_ids(SCB_TABLE_LIGHTS, &light, 1, &map);
    assert_int_equal(light.image, SCB_NONE);
}

static void only_a_new_value_in_use_raises_the_version(void **state)
{
    (void)state;
#define RECORD scb_texture
    const scb_field_info wrap = {SCB_MEMBER(wrap), .rule = "TEX-2",
                                 SCB_IS_ENUM({"old", 0, 0}, {"new", 1, 3})};
    const scb_field_info hints = {SCB_MEMBER(reserved), SCB_IS_FLAGS({"new", 4, 2})};
    scb_texture textures[2] = {0};
    const scb_rows rows = {.items = textures, .count = 2};
    scb_file_header header = {0};
    scb_note_values(&header, &wrap, &rows, sizeof *textures);
    scb_note_values(&header, &hints, &rows, sizeof *textures);
    assert_true(header.minor == 0 && header.flags == 0);
    textures[0].reserved = 5;
    scb_note_values(&header, &hints, &rows, sizeof *textures);
    assert_true(header.minor == 2 && header.flags == 0);
    textures[1].wrap[1] = 1;
    scb_note_values(&header, &wrap, &rows, sizeof *textures);
    assert_true(header.minor == 3 && header.flags == SCB_FILE_NEW_VALUES);
}

/* The tiny specimen, with a last section of `note` that no library knows. */
static uint8_t *make_newer_image(const char note[8], uint32_t bvh_layout, size_t *size_bytes)
{
    scb_scene *scene;
    assert_ok(specimen_build(SPECIMEN_TINY, &scene, &err));
    scb_tables tables = {0};
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        const scb_rows *rows = &scb_scene_tables(scene)->of[table];
        void *copy = scb_append(&tables.of[table], rows->count, scb_table_stride(table));
        if (copy && rows->count)
            memcpy(copy, rows->items, rows->count * scb_table_stride(table));
    }
    scb_close(scene);
    scb_unknown_section unknown = {
        {.type = 1000, .size_bytes = 8, .row_count = 8, .stride_bytes = 1}, note};
    assert_true(SCB_PUSH(&tables.unknown, unknown));
    assert_ok(scb_assemble(&tables, 0, 1, &scene, &err));
    scb_free_tables(&tables);
    uint8_t *image = specimen_copy_image(scene, size_bytes);
    scb_close(scene);
    scb_file_header *header = (scb_file_header *)image;
    header->minor = 9;
    header->reserved = 42;
    header->bvh_layout = bvh_layout;
    tamper_reseal(image, *size_bytes);
    return image;
}

static void saving_keeps_what_is_unknown_even_after_a_rebuild(void **state)
{
    (void)state;
    const uint32_t layouts[] = {SCB_BVH_LAYOUT, 77};
    char path[] = "/tmp/sceneblob-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    for (int i = 0; i < 2; i++) {
        size_t size_bytes;
        uint8_t *image = make_newer_image("unknown", layouts[i], &size_bytes);
        scb_scene *scene;
        assert_ok(scb_open_memory(image, size_bytes, NULL, &scene, &err));
        assert_int_equal(scb_ignored_bvh_layout(scene), i ? 77 : 0);
        assert_ok(scb_save(scene, path, &(scb_save_options){.flags = SCB_SAVE_COMPRESS}, &err));
        scb_close(scene);
        free(image);

        assert_ok(scb_open(path, NULL, &scene, &err));
        const scb_file_header *header = scb_image_bytes(scene);
        const scb_section *last = &scb_head_sections(header)[header->section_count - 1];
        assert_true(header->minor == 9 && header->reserved == 42 && last->type == 1000);
        assert_string_equal((const char *)header + last->offset, "unknown");
        scb_close(scene);
    }
    assert_int_equal(unlink(path), 0);
}

static void a_trusted_file_with_newer_values_is_not_misread(void **state)
{
    (void)state;
    size_t size_bytes;
    uint8_t *image = make_newer_image("unknown", SCB_BVH_LAYOUT, &size_bytes);
    scb_file_header *header = (scb_file_header *)image;
    header->flags = SCB_FILE_NEW_VALUES;
    tamper_reseal(image, size_bytes);
    const scb_open_options trusted = {.flags = SCB_OPEN_TRUSTED};
    scb_scene *scene;
    assert_ok(scb_open_memory(image, size_bytes, &trusted, &scene, &err));
    scb_camera *camera = (scb_camera *)(image + scb_table_address(scene, SCB_TABLE_CAMERAS));
    scb_close(scene);
    camera->kind = 64;
    tamper_reseal(image, size_bytes);
    assert_fails(scb_open_memory(image, size_bytes, &trusted, &scene, &err), SCB_ERR_UNSUPPORTED,
                 "needs a newer library");
    free(image);
}

static void unknown_flags_are_refused(void **state)
{
    (void)state;
    scb_scene *scene;
    assert_fails(scb_open_memory("", 0, &(scb_open_options){.flags = 1U << 31}, &scene, &err),
                 SCB_ERR_ARGUMENT, "flags");
    assert_ok(specimen_build(SPECIMEN_TINY, &scene, &err));
    assert_fails(scb_save(scene, "", &(scb_save_options){.flags = 2}, &err), SCB_ERR_ARGUMENT,
                 "flags");
    scb_close(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_tile_their_rows),
        cmocka_unit_test(shifting_moves_references_and_nothing_else),
        cmocka_unit_test(only_a_new_value_in_use_raises_the_version),
        cmocka_unit_test(saving_keeps_what_is_unknown_even_after_a_rebuild),
        cmocka_unit_test(a_trusted_file_with_newer_values_is_not_misread),
        cmocka_unit_test(unknown_flags_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
