/* Building a user's source against the embedded library, and binding scenes to its kernels. */
#include "opencl/programs/source.h"
#include "support/testing.h"
#include "support/trial.h"

#include <sceneblob/file.h>

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACCESS "#include <sceneblob/private/scene/access.cl>\n"
#define COUNT_KERNEL                                                                               \
    "kernel void count(global ulong *out, SCB_SCENE_ARGS)\n"                                       \
    "{ *out = scb_row_count(SCB_SCENE, SCB_TABLE_TRIANGLES); }\n"

static scb_cl_scene *load_cube(const rig *r, uint32_t cells, uint32_t extra_features)
{
    model m = model_of_mesh(shape_cube(cells));
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_load_options options = {.leaf_cache = SCB_LEAF_CACHE_OFF,
                                   .extra_features = extra_features};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(scene, r->session.queue, &options, &gpu, &err));
    scb_close(scene);
    model_free(&m);
    return gpu;
}

static uint64_t run_count(const rig *r, scb_cl_scene *gpu, cl_program program)
{
    uint64_t count;
    cl_mem out = rig_buffer(r, NULL, sizeof count);
    rig_run(r, gpu, program, "count", &out, 1, 1);
    rig_take(r, out, &count, sizeof count);
    return count;
}

static void errors_name_the_users_own_line(void **state)
{
    static const char source[] = "\xef\xbb\xbf/* Not here:\r\n"
                                 "#include \"sceneblob.cl\" */\r\n"
                                 "// nor here \\\r\n"
                                 "#include \"sceneblob.cl\"\r\n"
                                 "#define TEXT \"/*\"\r\n"
                                 "\t#  include \"sceneblob.cl\" /* but\r\n"
                                 "here */\r\n"
                                 "#if 0\r\n"
                                 "#include \"sceneblob/private/batches/rays.cl\"\r\n"
                                 "#endif\r\n"
                                 "#include \"sceneblob.cl\"\r\n"
                                 "kernel void k(void) { scb_hit hit = not_declared; }";
    scb_cl_scene *gpu = load_cube(*state, 1, 0);
    cl_program program;
    char *log;
    scb_cl_build_options options = {.source_name = "mine.cl", .log = &log};
    assert_fails(scb_cl_build_program(gpu, source, &options, &program, &err), SCB_ERR_OPENCL,
                 "mine.cl:12:");
    assert_null(program);
    assert_non_null(strstr(log, "not_declared"));
    assert_null(strstr(log, "sceneblob/")); /* The library itself draws no warning. */
    scb_cl_free_text(log);
    scb_cl_unload(gpu);
}

static void lines_of_the_flat_source_are_traced_back(void **state)
{
    (void)state;
    char *expanded, raw[64];
    assert_ok(scb_cl_expand_source("\n" ACCESS "\nwrong\n", "mine.cl", &expanded, &err));
    int line = 1;
    for (const char *at = expanded, *end = strstr(expanded, "\nwrong\n"); at <= end; at++)
        line += *at == '\n';
    snprintf(raw, sizeof raw, "<kernel>:%d:1: error\n<kernel>:3:1: note", line);
    char *log = scb_cl_locate_messages(raw, expanded);
    assert_string_equal(log, "mine.cl:4:1: error\nmine.cl:1:1: note");
    scb_cl_free_text(log);
    scb_cl_free_text(expanded);
}

static void an_include_that_may_be_skipped_does_not_hide_a_later_one(void **state)
{
    static const char source[] = "#ifdef ABSENT\n" ACCESS "#endif\n" ACCESS COUNT_KERNEL;
    scb_cl_scene *gpu = load_cube(*state, 1, 0);
    cl_program program;
    assert_ok(scb_cl_build_program(gpu, source, NULL, &program, &err));
    assert_int_equal(run_count(*state, gpu, program), 12);
    clReleaseProgram(program);
    scb_cl_unload(gpu);
}

static void the_users_own_headers_may_include_the_library(void **state)
{
    static const char header[] = "#include \"sceneblob.cl\"\n#define MINE 1\n";
    char folder[] = P_tmpdir "/sceneblob-programs-XXXXXX", path[128], option[128];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/mine.h", folder);
    snprintf(option, sizeof option, "-I %s", folder);
    assert_ok(scb_write_file(path, header, strlen(header), &err));
    scb_cl_scene *gpu = load_cube(*state, 1, 0);
    cl_program program;
    scb_cl_build_options options = {.compiler_options = option};
    assert_ok(scb_cl_build_program(gpu, "#include \"mine.h\"\n#if MINE\n" COUNT_KERNEL "#endif\n",
                                   &options, &program, &err));
    assert_int_equal(run_count(*state, gpu, program), 12);
    clReleaseProgram(program);
    assert_fails(scb_cl_build_program(gpu, "#include \"absent.h\"\n", &options, &program, &err),
                 SCB_ERR_OPENCL, "absent.h");
    scb_cl_unload(gpu);
    assert_int_equal(remove(path) | rmdir(folder), 0);
}

/* Its name starts as those of C's own headers do, which a device never reads. */
static void a_changed_header_is_compiled_again(void **state)
{
    static const char source[] = "#include <stdmaths.h>\n" ACCESS;
    char folder[] = P_tmpdir "/sceneblob-programs-XXXXXX", path[128], option[128];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/stdmaths.h", folder);
    snprintf(option, sizeof option, "-I %s", folder);
    scb_cl_scene *gpu = load_cube(*state, 1, 0);
    cl_program program;
    scb_cl_build_options options = {.compiler_options = option};
    assert_ok(scb_write_file(path, "\n", 1, &err));
    assert_ok(scb_cl_build_program(gpu, source, &options, &program, &err));
    clReleaseProgram(program);
    static const char changed[] = "#error changed\n";
    assert_ok(scb_write_file(path, changed, strlen(changed), &err));
    assert_fails(scb_cl_build_program(gpu, source, &options, &program, &err), SCB_ERR_OPENCL,
                 "changed");
    scb_cl_unload(gpu);
    assert_int_equal(remove(path) | rmdir(folder), 0);
}

/* The library has a file of the same name. */
static void a_private_file_does_not_capture_the_users_own(void **state)
{
    static const char light[] = "#include \"sceneblob.cl\"\n" COUNT_KERNEL;
    static const char outer[] = "#include <shading/light.cl>\n";
    char folder[] = P_tmpdir "/sceneblob-programs-XXXXXX", paths[3][128], option[128];
    assert_non_null(mkdtemp(folder));
    snprintf(paths[0], sizeof *paths, "%s/shading/light.cl", folder);
    snprintf(paths[1], sizeof *paths, "%s/outer.h", folder);
    snprintf(paths[2], sizeof *paths, "%s/shading", folder);
    snprintf(option, sizeof option, "-I %s", folder);
    assert_int_equal(mkdir(paths[2], 0700), 0);
    assert_ok(scb_write_file(paths[0], light, strlen(light), &err));
    assert_ok(scb_write_file(paths[1], outer, strlen(outer), &err));
    scb_cl_scene *gpu = load_cube(*state, 1, 0);
    const char *sources[] = {"#include \"shading/light.cl\"\n", "#include \"outer.h\"\n"};
    for (int i = 0; i < 2; i++) {
        cl_program program;
        scb_cl_build_options options = {.compiler_options = option};
        assert_ok(scb_cl_build_program(gpu, sources[i], &options, &program, &err));
        assert_int_equal(run_count(*state, gpu, program), 12);
        clReleaseProgram(program);
    }
    scb_cl_unload(gpu);
    assert_int_equal(remove(paths[0]) | remove(paths[1]) | rmdir(paths[2]) | rmdir(folder), 0);
}

static cl_program build_by_hand(const rig *r, scb_cl_scene *gpu, const char *source)
{
    char *expanded;
    assert_ok(scb_cl_expand_source(source, NULL, &expanded, &err));
    cl_program program =
        clCreateProgramWithSource(r->session.context, 1, (const char **)&expanded, NULL, NULL);
    scb_cl_free_text(expanded);
    assert_int_equal(clBuildProgram(program, 0, NULL, scb_cl_compiler_options(gpu), NULL, NULL), 0);
    return program;
}

static cl_program through_binary(const rig *r, cl_program program)
{
    size_t size_bytes = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size_bytes, &size_bytes, NULL);
    unsigned char *binary = allocate_for_test(size_bytes, 1);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    clReleaseProgram(program);
    program = clCreateProgramWithBinary(r->session.context, 1, &r->session.device.id, &size_bytes,
                                        (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), 0);
    return program;
}

static void a_program_serves_the_scenes_with_its_features(void **state)
{
    const rig *r = *state;
    scb_cl_scene *scenes[] = {load_cube(r, 1, SCB_FEATURE_LINKS),
                              load_cube(r, 2, SCB_FEATURE_LINKS),
                              load_cube(r, 2, SCB_FEATURE_CUTOUTS)};
    cl_program program = through_binary(r, build_by_hand(r, scenes[0], ACCESS COUNT_KERNEL));
    assert_int_equal(run_count(r, scenes[0], program), 12);
    assert_int_equal(run_count(r, scenes[1], program), 48);
    cl_kernel kernel = clCreateKernel(program, "count", NULL);
    assert_fails(scb_cl_set_scene_args(scenes[2], kernel, 1, &err), SCB_ERR_ARGUMENT,
                 "extra_features = 3");
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    for (int i = 0; i < 3; i++)
        scb_cl_unload(scenes[i]);
}

static void assert_not_bound(scb_cl_scene *gpu, cl_program program, const char *name,
                             uint32_t index, const char *words)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    assert_fails(scb_cl_set_scene_args(gpu, kernel, index, &err), SCB_ERR_ARGUMENT, words);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

static void kernels_that_do_not_fit_are_refused(void **state)
{
    const rig *r = *state;
    static const char bare[] = "kernel void bare(global int *out) {}\n";
    scb_cl_scene *gpu = load_cube(r, 1, 0);
    assert_not_bound(gpu, build_by_hand(r, gpu, ACCESS COUNT_KERNEL), "count", 0,
                     "argument 1, not 0");
    assert_not_bound(gpu, build_by_hand(r, gpu, bare), "bare", 1, "does not include");
    assert_not_bound(gpu, build_by_hand(r, gpu, ACCESS "kernel void bare(int x) {}"), "bare", 1,
                     "lack SCB_SCENE_ARGS");
    rig other = {0};
    assert_ok(device_open(NULL, &other.session, &err));
    assert_not_bound(gpu, build_by_hand(&other, gpu, ACCESS COUNT_KERNEL), "count", 1, "contexts");
    device_close(&other.session);
    scb_cl_unload(gpu);
}

static void a_binary_from_other_kernels_is_refused(void **state)
{
    const rig *r = *state;
    scb_cl_scene *gpu = load_cube(r, 1, 0);
    char *other;
    assert_ok(scb_cl_expand_source(ACCESS COUNT_KERNEL, NULL, &other, &err));
    char *hash = strstr(other, scb_cl_stamp_prefix) + strlen("scb_stamp_");
    assert_int_equal(strspn(hash, "0123456789abcdef"), 16);
    *hash = *hash == '0' ? '1' : '0';
    const char *from_1_0_0 = "kernel void scb_features_0(int x) {}\nkernel void count(int x) {}";
    for (int i = 0; i < 2; i++)
        assert_not_bound(gpu, through_binary(r, build_by_hand(r, gpu, i ? other : from_1_0_0)),
                         "count", 1, "another version");
    scb_cl_free_text(other);
    scb_cl_unload(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_name_the_users_own_line),
        cmocka_unit_test(lines_of_the_flat_source_are_traced_back),
        cmocka_unit_test(an_include_that_may_be_skipped_does_not_hide_a_later_one),
        cmocka_unit_test(the_users_own_headers_may_include_the_library),
        cmocka_unit_test(a_changed_header_is_compiled_again),
        cmocka_unit_test(a_program_serves_the_scenes_with_its_features),
        cmocka_unit_test(a_private_file_does_not_capture_the_users_own),
        cmocka_unit_test(a_binary_from_other_kernels_is_refused),
        cmocka_unit_test(kernels_that_do_not_fit_are_refused),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
