/* scb_export's options, warnings and failures. */
#include "support/building.h"
#include "support/specimen.h"

#include <sceneblob/io.h>

#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static char folder[] = "/tmp/sceneblob-export-XXXXXX";
/* The allocation that brings this from 1 to 0 fails. */
static atomic_long countdown;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size)
{
    return --countdown == 0 ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return --countdown == 0 ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    return --countdown == 0 ? NULL : __real_realloc(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void wrong_calls_are_refused(void **state)
{
    const scb_export_options wrong[] = {{.flags = 2},
                                        {.reserved = 1},
                                        {.scene_index = 1},
                                        {SCB_EXPORT_SCENE_INDEX, .scene_index = 9}};
    const char *const words[] = {"flags", "reserved", "SCB_EXPORT_SCENE_INDEX", "no scene 9"};
    for (size_t i = 0; i < 4; i++)
        assert_fails(scb_export(*state, "a.glb", &wrong[i], &err), SCB_ERR_ARGUMENT, words[i]);
    assert_fails(scb_export(*state, "a.glb", &(scb_export_options){.spare[15] = 1}, &err),
                 SCB_ERR_UNSUPPORTED, "newer");
    assert_fails(scb_export(*state, "a.fbx", NULL, &err), SCB_ERR_UNSUPPORTED, "a.fbx");
    assert_int_equal(scb_export(NULL, "a.glb", NULL, NULL), SCB_ERR_ARGUMENT);
    assert_int_not_equal(access("a.glb", F_OK), 0);
    assert_true(scb_can_export("A.GLB") && !scb_can_export("glb"));
}

static void keep_warning(void *user, const char *message)
{
    snprintf(user, 200, "%s", message);
}

static void a_warning_is_one_line(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    const float positions[9] = {0, 0, 0, 1, 0, 0, NAN, 1, 0};
    scb_mesh_input mesh = {"two\nlines", 3, 1, .positions.data = positions};
    uint32_t id;
    assert_ok(scb_builder_add_mesh(builder, &mesh, &id, &err));
    scb_scene *scene = finish_checked(builder, add_list(builder, &(scb_instance_input){0}, 1));
    char heard[200] = "";
    scb_export_options options = {.warning = keep_warning, .user = heard};
    assert_ok(scb_export(scene, "warned.glb", &options, &err));
    assert_non_null(strstr(heard, "\"two?lines\""));
    scb_close(scene);
}

static void damage_that_opening_put_off_is_found(void **state)
{
    size_t size_bytes;
    uint8_t *bytes = specimen_copy_image(*state, &size_bytes);
    const void *positions = scb_get_table(*state, SCB_TABLE_POSITIONS, NULL);
    uint8_t *found = memmem(bytes, size_bytes, positions, 48);
    assert_non_null(found);
    found[1] ^= 1;
    scb_scene *scene;
    scb_open_options options = {.flags = SCB_OPEN_CHECK_ON_USE};
    assert_ok(scb_open_memory(bytes, size_bytes, &options, &scene, &err));
    assert_int_equal(scb_export(scene, "damaged.obj", NULL, NULL), SCB_ERR_INVALID);
    scb_close(scene);
    free(bytes);
}

static void fail_each_allocation(const scb_scene *scene, const char *path)
{
    scb_mapped_file good, again;
    assert_ok(scb_export(scene, path, NULL, &err));
    assert_ok(scb_map_file(path, &good, &err));
    long failure_count = 0;
    for (long nth = 1, left = 0; left <= 0; nth++) {
        countdown = nth;
        scb_status status = scb_export(scene, path, NULL, NULL);
        left = atomic_exchange(&countdown, 0);
        assert_true(status == SCB_OK || status == SCB_ERR_MEMORY);
        failure_count += status != SCB_OK;
        assert_ok(scb_map_file(path, &again, &err));
        assert_int_equal(again.size_bytes, good.size_bytes);
        assert_memory_equal(again.bytes, good.bytes, good.size_bytes);
        scb_unmap_file(&again);
    }
    assert_true(failure_count > 5);
    scb_unmap_file(&good);
}

static void lack_of_memory_never_leaves_a_wrong_file(void **state)
{
    fail_each_allocation(*state, "scene.glb");
    fail_each_allocation(*state, "scene.obj");
}

static int set_up(void **state)
{
    return !mkdtemp(folder) || chdir(folder) ||
           specimen_build(SPECIMEN_TINY, (scb_scene **)state, NULL);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    scb_close(*state);
    return nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(wrong_calls_are_refused),
                                       cmocka_unit_test(a_warning_is_one_line),
                                       cmocka_unit_test(damage_that_opening_put_off_is_found),
                                       cmocka_unit_test(lack_of_memory_never_leaves_a_wrong_file)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
