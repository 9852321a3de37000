/* Programs are built once: the cache on disk, and leaving out kernels that a call does not need. */
#include "opencl/programs/disk_cache.h"
#include "opencl/programs/source.h"
#include "support/testing.h"
#include "support/trial.h"

#include <sceneblob/file.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int source_count; /* Of the programs that were made from source. */

__typeof__(clCreateProgramWithSource) __real_clCreateProgramWithSource;
cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                            const size_t *lengths, cl_int *code)
{
    source_count++;
    return __real_clCreateProgramWithSource(context, count, texts, lengths, code);
}

static char home[] = "/tmp/sceneblob-cache-XXXXXX";
static scb_disk_cache cache;

typedef struct listing {
    int count;
    char last[2 * SCB_OS_PATH_BYTES];
    bool removes;
} listing;

static void note_file(void *user, const char *name, uint64_t size_bytes, uint64_t modified)
{
    (void)size_bytes;
    (void)modified;
    listing *found = user;
    found->count++;
    snprintf(found->last, sizeof found->last, "%s/%s", cache.folder, name);
    if (found->removes)
        scb_os_remove(found->last);
}

static listing list_cache(bool removes)
{
    listing found = {.removes = removes};
    scb_os_list_files(cache.folder, note_file, &found);
    return found;
}

static int set_up(void **state)
{
    assert_non_null(mkdtemp(home));
    return rig_set_up(state);
}

static int empty_cache(void **state)
{
    (void)state;
    setenv("SCENEBLOB_CACHE", home, 1);
    assert_true(scb_open_disk_cache(false, &cache));
    list_cache(true);
    return 0;
}

static int tear_down(void **state)
{
    empty_cache(state);
    rmdir(cache.folder);
    rmdir(home);
    return rig_tear_down(state);
}

/* On a fresh load, as in a new process. Gives whether the source was compiled. */
static bool build_and_run(const rig *r, int value)
{
    static const char source[] = "#include <sceneblob/private/scene/access.cl>\n"
                                 "kernel void k(global int *out, SCB_SCENE_ARGS) { *out = VALUE; }";
    model m = model_of_mesh(shape_cube(1));
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_scene *gpu = rig_load(r, scene, ROUTE_BATCH);
    char options[32];
    snprintf(options, sizeof options, "-DVALUE=%d", value);
    cl_program programs[2];
    int before = source_count, found;
    for (int i = 0; i < 2; i++)
        assert_ok(scb_cl_build_program(
            gpu, source, &(scb_cl_build_options){.compiler_options = options}, &programs[i], &err));
    assert_ptr_equal(programs[0], programs[1]);
    clReleaseProgram(programs[1]);
    cl_mem out = rig_buffer(r, NULL, sizeof found);
    rig_run(r, gpu, programs[0], "k", &out, 1, 1);
    rig_take(r, out, &found, sizeof found);
    assert_int_equal(found, value);
    clReleaseProgram(programs[0]);
    scb_cl_unload(gpu);
    scb_close(scene);
    model_free(&m);
    return source_count > before;
}

static void a_program_is_compiled_once_unless_its_entry_is_damaged(void **state)
{
    assert_true(build_and_run(*state, 7));
    assert_false(build_and_run(*state, 7));
    listing found = list_cache(false);
    assert_int_equal(found.count, 1);
    int file = open(found.last, O_WRONLY);
    assert_int_equal(pwrite(file, "damage", 6, 100), 6);
    close(file);
    assert_true(build_and_run(*state, 7));
    assert_int_equal(truncate(found.last, 3), 0);
    assert_true(build_and_run(*state, 7));

    /* Whole, but nothing that the driver takes. */
    const char *name = strrchr(found.last, '/') + 1;
    char high[17] = {0};
    memcpy(high, name, 16);
    scb_cache_key key = {strtoull(name + 16, NULL, 16), strtoull(high, NULL, 16)};
    scb_write_cached(&cache, key, (uint64_t[8]){1, 2, 3, 4, 5, 6, 7, 56}, sizeof(uint64_t[8]));
    assert_true(build_and_run(*state, 7));
    assert_false(build_and_run(*state, 7));
    assert_true(build_and_run(*state, 8));
}

static void a_cache_that_is_off_unwritable_or_shared_is_not_used(void **state)
{
    assert_int_equal(chmod(cache.folder, 0777), 0);
    assert_true(build_and_run(*state, 7));
    assert_int_equal(chmod(cache.folder, 0700), 0);

    char path[sizeof home + 8];
    snprintf(path, sizeof path, "%s/file", home);
    assert_ok(scb_write_file(path, "", 0, &err));
    setenv("SCENEBLOB_CACHE", path, 1);
    assert_true(build_and_run(*state, 7));
    unlink(path);
    assert_int_equal(list_cache(false).count, 0);

    setenv("SCENEBLOB_CACHE", "off", 1);
    assert_false(scb_open_disk_cache(true, &(scb_disk_cache){0}));
}

static void the_default_folder_is_private(void **state)
{
    (void)state;
    unsetenv("SCENEBLOB_CACHE");
    setenv("XDG_CACHE_HOME", home, 1);
    scb_disk_cache found;
    assert_false(scb_open_disk_cache(false, &found));
    assert_true(scb_open_disk_cache(true, &found));
    unsetenv("XDG_CACHE_HOME");
    assert_string_equal(found.folder + strlen(home), "/sceneblob/programs");
    struct stat folder;
    assert_true(stat(found.folder, &folder) == 0 && (folder.st_mode & 0777) == 0700);
    rmdir(found.folder);
    *strrchr(found.folder, '/') = '\0';
    rmdir(found.folder);
}

static bool is_cached(uint64_t key)
{
    size_t size_bytes;
    void *entry = scb_read_cached(&cache, (scb_cache_key){key, 0}, &size_bytes);
    bool is_found = entry != NULL;
    free(entry);
    return is_found;
}

static void the_entry_that_was_used_longest_ago_makes_room(void **state)
{
    (void)state;
    static const char bytes[1000];
    cache.max_bytes = 3500;
    for (unsigned key = 1; key <= 3; key++) {
        scb_write_cached(&cache, (scb_cache_key){key, 0}, bytes, sizeof bytes);
        char path[2 * SCB_OS_PATH_BYTES];
        snprintf(path, sizeof path, "%s/%032x", cache.folder, key);
        const struct timespec times[2] = {{.tv_sec = key}, {.tv_sec = key}};
        assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    }
    assert_true(is_cached(1));
    scb_write_cached(&cache, (scb_cache_key){4, 0}, bytes, sizeof bytes);
    assert_true(is_cached(1) && !is_cached(2) && is_cached(3) && is_cached(4));
}

/* Gives 0 unless an entry was seen half written. */
static int write_and_read(char fill)
{
    static char bytes[100000];
    memset(bytes, fill, sizeof bytes);
    for (int i = 0; i < 50; i++) {
        scb_write_cached(&cache, (scb_cache_key){1, 0}, bytes, sizeof bytes);
        size_t size_bytes;
        char *entry = scb_read_cached(&cache, (scb_cache_key){1, 0}, &size_bytes);
        bool is_torn = entry && (size_bytes != sizeof bytes || entry[0] != entry[size_bytes - 1]);
        free(entry);
        if (is_torn)
            return 1;
    }
    return 0;
}

static void processes_share_the_cache(void **state)
{
    (void)state;
    pid_t children[3];
    for (char i = 0; i < 3; i++)
        if ((children[(int)i] = fork()) == 0)
            _exit(write_and_read(i));
    for (int i = 0, status = -1; i < 3; i++)
        assert_true(waitpid(children[i], &status, 0) == children[i] && status == 0);
    assert_int_equal(list_cache(false).count, 1);
    assert_true(is_cached(1));
}

static void other_kernels_are_left_out(void **state)
{
    char *text, names[1000];
    assert_ok(scb_cl_expand_source("#include \"sceneblob/private/batches/rays.cl\"\n"
                                   "#include \"sceneblob/private/batches/all_hits.cl\"\n",
                                   NULL, &text, &err));
    scb_cl_drop_kernels(text, "scb_batch scb_order_hits");
    assert_null(strstr(text, "_KERNEL void scb_"));
    setenv("SCENEBLOB_CACHE", "off", 1);
    model m = model_of_mesh(shape_cube(1));
    trial t = trial_begin(*state, m, NULL);
    cl_program program;
    assert_ok(scb_cl_build_program(t.loaded[ROUTE_PAGED], text, NULL, &program, &err));
    size_t count = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL);
    assert_int_equal(count, 3);
    assert_true(strstr(names, "scb_order_hits") && strstr(names, SCB_CL_FILL_KERNEL) &&
                strstr(names, scb_cl_stamp_prefix));
    clReleaseProgram(program);
    scb_cl_free_text(text);
    trial_end(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_program_is_compiled_once_unless_its_entry_is_damaged, empty_cache),
        cmocka_unit_test_setup(a_cache_that_is_off_unwritable_or_shared_is_not_used, empty_cache),
        cmocka_unit_test_setup(the_default_folder_is_private, empty_cache),
        cmocka_unit_test_setup(the_entry_that_was_used_longest_ago_makes_room, empty_cache),
        cmocka_unit_test_setup(processes_share_the_cache, empty_cache),
        cmocka_unit_test(other_kernels_are_left_out),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
