/* The calls of <sceneblob/import.h>, as a guest in a threaded program. */
#include "import/module.h"
#include "support/testing.h"

#include <sceneblob/io.h>

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREAD_COUNT = 8, ROUND_COUNT = 4 };

static const char obj_path[] = "tests/cases/obj/tabs.obj";
static char raw_path[] = "/tmp/sceneblob-XXXXXX.raw";

static int write_raw(void **state)
{
    (void)state;
    static const char text[] = "0 0 0 1 0 0 0 1 0\n";
    close(mkstemps(raw_path, 4));
    return scb_write_file(raw_path, text, strlen(text), NULL);
}

static int remove_raw(void **state)
{
    (void)state;
    return unlink(raw_path);
}

static bool has_assimp(void)
{
    char path[PATH_MAX];
    return module_find("assimp-helper", "", path, NULL) == SCB_OK;
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static bool have_equal_tables(const scb_scene *a, const scb_scene *b)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        uint64_t count = 0, other_count = 0;
        const void *rows = scb_get_table(a, table, &count);
        const void *other = scb_get_table(b, table, &other_count);
        if (count != other_count ||
            (count && memcmp(rows, other, count * scb_table_stride(table)) != 0))
            return false;
    }
    return true;
}

typedef struct importer {
    const char *path;
    scb_scene *expected;
    pthread_barrier_t *start;
    int match_count;
} importer;

static void *import_repeatedly(void *argument)
{
    importer *self = argument;
    for (int round = 0; round < ROUND_COUNT; round++) {
        pthread_barrier_wait(self->start);
        scb_scene *scene = NULL;
        if (scb_import(self->path, NULL, &scene, NULL) == SCB_OK)
            self->match_count += have_equal_tables(scene, self->expected);
        scb_close(scene);
    }
    return NULL;
}

static void test_eight_threads_import_at_once(void **state)
{
    (void)state;
    const char *other = has_assimp() ? raw_path : obj_path;
    const char *paths[THREAD_COUNT] = {"tests/fuzz/seeds/appearance.glb",
                                       "tests/fuzz/seeds/geometry.gltf",
                                       "tests/cases/pbrt/v3-spellings.pbrt",
                                       "tests/cases/obj/backslash-texture.obj",
                                       "tests/cases/ply/gzipped.ply.gz",
                                       "tests/cases/stl/two-solids.stl",
                                       other,
                                       other};
    int descriptor_count = count_descriptors();
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREAD_COUNT);
    importer importers[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        importers[i] = (importer){.path = paths[i], .start = &start};
        assert_ok(scb_import(paths[i], NULL, &importers[i].expected, &err));
        assert_int_equal(pthread_create(&threads[i], NULL, import_repeatedly, &importers[i]), 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(importers[i].match_count, ROUND_COUNT);
        scb_close(importers[i].expected);
    }
    pthread_barrier_destroy(&start);
    assert_int_equal(count_descriptors(), descriptor_count);
}

static void reap_children(int number)
{
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

static void test_assimp_leaves_sigchld_to_the_caller(void **state)
{
    (void)state;
    if (!has_assimp())
        skip();
    void (*const handlers[])(int) = {SIG_IGN, reap_children, SIG_DFL};
    for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++) {
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handlers[i]}, NULL);
        scb_scene *scene = NULL;
        uint64_t count = 0;
        assert_ok(scb_import(raw_path, NULL, &scene, &err));
        scb_get_table(scene, SCB_TABLE_TRIANGLES, &count);
        assert_int_equal(count, 1);
        scb_close(scene);
        struct sigaction after;
        sigaction(SIGCHLD, NULL, &after);
        assert_true(after.sa_handler == handlers[i]);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    }
}

static void test_a_file_becomes_a_list_to_place(void **state)
{
    (void)state;
    scb_scene *alone = NULL, *placed = NULL;
    assert_ok(scb_import(obj_path, NULL, &alone, &err));
    scb_builder *builder = NULL;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    uint32_t list = 0;
    assert_ok(scb_import_list(builder, obj_path, &(scb_import_options){.scale = 2}, &list, &err));
    scb_instance_input copies[] = {{.target = list, .flags = SCB_INSTANCE_OF_LIST},
                                   {.target = list,
                                    .flags = SCB_INSTANCE_OF_LIST | SCB_INPUT_TRANSFORM,
                                    .transform = {{1, 0, 0, 64}, {0, 1, 0, 0}, {0, 0, 1, 0}}}};
    assert_ok(scb_builder_add_list(builder, NULL, copies, 2, &list, &err));
    assert_ok(scb_builder_add_scene(builder, NULL, list, 0, NULL, &err));
    assert_ok(scb_builder_finish(builder, &placed, &err));
    uint64_t count = 0;
    const scb_scene_record *one = scb_get_table(alone, SCB_TABLE_SCENES, NULL);
    const scb_scene_record *two = scb_get_table(placed, SCB_TABLE_SCENES, &count);
    assert_int_equal(count, 1);
    assert_true(fabs(two->bounds_max[0] - (2 * one->bounds_max[0] + 64)) < 1e-3);
    scb_builder_destroy(builder);
    scb_close(alone);
    scb_close(placed);
}

static void test_wrong_calls(void **state)
{
    (void)state;
    const struct {
        scb_import_options options;
        scb_status status;
        const char *words;
    } cases[] = {{{.spare[1] = 1}, SCB_ERR_UNSUPPORTED, "scb_import_options"},
                 {{.deformable_count = 1}, SCB_ERR_ARGUMENT, "deformable"},
                 {{.scale = -1}, SCB_ERR_ARGUMENT, "scale"},
                 {{.scale = NAN}, SCB_ERR_ARGUMENT, "scale"},
                 {{.up = SCB_UP_X + 1}, SCB_ERR_ARGUMENT, "up axis"},
                 {{.movable_count = 1}, SCB_ERR_ARGUMENT, "movable[0]"},
                 {{.allowed_folders = (const char *[]){"."}}, SCB_ERR_ARGUMENT, "count is 0"}};
    scb_scene *scene = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_import(obj_path, &cases[i].options, &scene, &err), cases[i].status,
                     cases[i].words);
    assert_fails(scb_import(NULL, NULL, &scene, &err), SCB_ERR_ARGUMENT, "NULL");
    assert_fails(scb_import_files(NULL, 0, NULL, &scene, &err), SCB_ERR_ARGUMENT, "no file");
    assert_fails(scb_import("absent.obj", NULL, &scene, &err), SCB_ERR_IO, "absent.obj");
    assert_int_equal(scb_import("tests/cases/broken/bad-face.obj", NULL, &scene, NULL),
                     SCB_ERR_INVALID);
    assert_null(scene);

    scb_builder *builder = NULL;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    scb_import_options options = {.build.quality = SCB_QUALITY_BEST};
    assert_fails(scb_import_into(builder, (const char *[]){obj_path}, 1, &options, &err),
                 SCB_ERR_ARGUMENT, "scb_builder_create");
    scb_builder_destroy(builder);
    assert_string_equal(scb_import_format("a.OBJ.gz"), "obj");
    assert_null(scb_import_format("a.dae"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_eight_threads_import_at_once),
                                       cmocka_unit_test(test_assimp_leaves_sigchld_to_the_caller),
                                       cmocka_unit_test(test_a_file_becomes_a_list_to_place),
                                       cmocka_unit_test(test_wrong_calls)};
    return cmocka_run_group_tests(tests, write_raw, remove_raw);
}
