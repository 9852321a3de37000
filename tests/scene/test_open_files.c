/* Files that are rewritten while they are open, forked children, and threads that do not start. */
#include "support/testing.h"

#include <sceneblob/io.h>
#include <sceneblob/sceneblob.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIDE = 150, TRIANGLE_COUNT = 2 * (SIDE - 1) * (SIDE - 1), NOBODY = 65534 };

static char folder[] = "/tmp/sceneblob-XXXXXX";
static scb_scene *original;
static bool refuses_threads;

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return refuses_threads ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

static scb_status import_grid(scb_scene **out)
{
    return scb_import("grid.obj", &(scb_import_options){.build.thread_count = 4}, out, NULL);
}

static int set_up(void **state)
{
    (void)state;
    FILE *grid =
        !mkdtemp(folder) || chmod(folder, 0755) || chdir(folder) ? NULL : fopen("grid.obj", "w");
    if (!grid)
        return 1;
    for (int i = 0; i < SIDE * SIDE; i++)
        fprintf(grid, "v %d %d 0\n", i % SIDE, i / SIDE);
    for (int i = 1; i < SIDE * (SIDE - 1); i++)
        if (i % SIDE != 0)
            fprintf(grid, "f %d %d %d %d\n", i, i + 1, i + SIDE + 1, i + SIDE);
    return fclose(grid) || import_grid(&original);
}

static int tear_down(void **state)
{
    (void)state;
    scb_close(original);
    return unlink("grid.obj") || unlink("scene") || chdir("/") || rmdir(folder);
}

static bool is_original(const scb_scene *scene)
{
    uint64_t count;
    const void *rows = scb_get_table(scene, SCB_TABLE_TRIANGLES, &count);
    return count == TRIANGLE_COUNT &&
           memcmp(rows, scb_get_table(original, SCB_TABLE_TRIANGLES, NULL),
                  count * scb_table_stride(SCB_TABLE_TRIANGLES)) == 0 &&
           scb_validate(scene, NULL) == SCB_OK;
}

static scb_scene *open_scene(uint32_t flags)
{
    scb_scene *scene = NULL;
    scb_open("scene", &(scb_open_options){.flags = flags, .thread_count = 4}, &scene, NULL);
    return scene;
}

static void save_scene(void)
{
    assert_ok(scb_save(original, "scene", NULL, &err));
}

/* As cp does. */
static void overwrite(void)
{
    int file = open("scene", O_WRONLY | O_TRUNC);
    assert_int_equal(write(file, "other", 5), 5);
    close(file);
}

static bool is_mapped(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    bool found = false;
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        found = found || strstr(line, folder);
    return maps && fclose(maps) == 0 && found;
}

static void assert_succeeds(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void an_open_scene_keeps_its_bytes(void **state)
{
    (void)state;
    const uint32_t flags[] = {0, SCB_OPEN_TRUSTED, SCB_OPEN_CHECK_ON_USE};
    for (size_t i = 0; i < 2 * sizeof flags / sizeof *flags; i++) {
        save_scene();
        scb_scene *scene = open_scene(flags[i / 2]);
        scb_mapped_file file;
        assert_ok(scb_map_file("scene", &file, &err));
        /* Without leases, a scene that is checked on use may fail instead. */
        bool may_fail = flags[i / 2] == SCB_OPEN_CHECK_ON_USE && !is_mapped();
        if (i % 2)
            overwrite();
        else
            assert_int_equal(truncate("scene", 0), 0);
        assert_false(is_mapped());
        scb_scene *twin;
        assert_ok(scb_open_memory(file.bytes, file.size_bytes, NULL, &twin, &err));
        assert_true(is_original(twin));
        assert_true(is_original(scene) || (may_fail && scb_check(scene, NULL) != SCB_OK));
        scb_close(twin);
        scb_close(scene);
        scb_unmap_file(&file);
    }
}

static void no_signal_reaches_the_program(void **state)
{
    (void)state;
    sigset_t all, before, pending;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    save_scene();
    scb_scene *scene = open_scene(0);
    overwrite();
    sigpending(&pending);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    assert_true(sigisemptyset(&pending) && is_original(scene));
    scb_close(scene);
}

static void a_file_with_a_writer_is_copied(void **state)
{
    (void)state;
    save_scene();
    int writer = open("scene", O_WRONLY);
    scb_scene *scene = open_scene(0);
    scb_scene *lazy = open_scene(SCB_OPEN_CHECK_ON_USE | SCB_OPEN_TRUSTED);
    assert_false(is_mapped());
    scb_scene *mapped = open_scene(SCB_OPEN_MAP);
    assert_true(is_mapped());
    scb_close(mapped);
    assert_int_equal(ftruncate(writer, 0), 0);
    close(writer);
    assert_true(is_original(scene));
    assert_fails(scb_check(lazy, &err), SCB_ERR_IO, "changed while it was open");
    scb_close(scene);
    scb_close(lazy);
}

/* The child opens the scene, or inherits it, and checks it once the parent has overwritten it. */
static void overwrite_under_child(bool inherits, uid_t user)
{
    save_scene();
    assert_int_equal(chmod("scene", 0644), 0);
    scb_scene *scene = inherits ? open_scene(0) : NULL;
    int ready[2] = {0}, done[2] = {0};
    assert_true(pipe(ready) == 0 && pipe(done) == 0);
    char byte;
    pid_t child = fork();
    if (child == 0) {
        scene = inherits || setuid(user) != 0 ? scene : open_scene(0);
        _exit(write(ready[1], "", 1) != 1 || read(done[0], &byte, 1) != 1 || !scene ||
              !is_original(scene));
    }
    scb_close(scene);
    if (!inherits)
        assert_int_equal(read(ready[0], &byte, 1), 1);
    overwrite();
    assert_int_equal(write(done[1], "", 1), 1);
    assert_succeeds(child);
    for (int i = 0; i < 2; i++)
        assert_true(close(ready[i]) == 0 && close(done[i]) == 0);
}

static void a_forked_child_keeps_the_bytes(void **state)
{
    (void)state;
    overwrite_under_child(true, 0);
    refuses_threads = true;
    overwrite_under_child(true, 0);
    refuses_threads = false;
    overwrite_under_child(false, geteuid() == 0 ? NOBODY : geteuid());
}

static void a_forked_child_imports_builds_and_opens_with_or_without_threads(void **state)
{
    (void)state;
    for (int without = 0; without < 2; without++) {
        save_scene();
        scb_close(open_scene(0));
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            refuses_threads = without;
            scb_scene *imported, *opened = open_scene(0);
            _exit(import_grid(&imported) || !is_original(imported) || !opened ||
                  !is_original(opened));
        }
        assert_succeeds(child);
    }
}

static void a_replaced_file_keeps_its_group(void **state)
{
    (void)state;
    save_scene();
    if (chown("scene", (uid_t)-1, NOBODY) != 0)
        skip();
    assert_int_equal(chmod("scene", 0640), 0);
    save_scene();
    struct stat status;
    assert_int_equal(stat("scene", &status), 0);
    assert_int_equal(status.st_gid, NOBODY);
    assert_int_equal(status.st_mode & 0777, 0640);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_open_scene_keeps_its_bytes),
        cmocka_unit_test(no_signal_reaches_the_program),
        cmocka_unit_test(a_file_with_a_writer_is_copied),
        cmocka_unit_test(a_forked_child_keeps_the_bytes),
        cmocka_unit_test(a_forked_child_imports_builds_and_opens_with_or_without_threads),
        cmocka_unit_test(a_replaced_file_keeps_its_group)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
