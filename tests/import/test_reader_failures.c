/* Fails each allocation of a reader's run in turn. It must give an error, a warning or the whole
 * result; the sanitized build also catches leaks. The linker sends the calls here. */
#include "import/import.h"
#include "support/testing.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

static long calls_until_failure = -1;

#define FAILING(type, name, parameters, arguments)                                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return calls_until_failure-- == 0 ? NULL : __real_##name arguments;                        \
    }

FAILING(void *, malloc, (size_t size), (size))
FAILING(void *, calloc, (size_t count, size_t size), (count, size))
FAILING(void *, realloc, (void *block, size_t size), (block, size))
FAILING(char *, strdup, (const char *text), (text))
FAILING(char *, strndup, (const char *text, size_t size), (text, size))

typedef struct outcome {
    scb_status status;
    uint32_t counts[SCB_TABLE_COUNT];
    uint32_t warning_count;
} outcome;

static void count_warning(void *user, const char *message)
{
    (void)message;
    ((outcome *)user)->warning_count++;
}

/* False if the run made fewer calls than that. */
static bool read_failing_at(const char *path, long call, outcome *out)
{
    *out = (outcome){0};
    scb_error error = {0};
    import_context context = {.options = {.thread_count = 1, .warning = count_warning, .user = out},
                              .err = &error};
    assert_ok(scb_builder_create(&(scb_build_options){.thread_count = 1}, &context.builder, &err));
    calls_until_failure = call;
    out->status = import_read(&context, path);
    bool failed = calls_until_failure < 0;
    calls_until_failure = -1;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        out->counts[table] = scb_builder_count(context.builder, table);
    scb_builder_destroy(context.builder);
    import_context_free(&context);
    assert_true(out->status == SCB_OK || error.message[0]);
    return failed;
}

static void check_file(const char *path)
{
    outcome whole;
    read_failing_at(path, -1, &whole);
    assert_int_equal(whole.status, SCB_OK);
    outcome tried;
    long call = 0;
    for (; read_failing_at(path, call, &tried); call++)
        if (tried.status == SCB_OK && tried.warning_count == whole.warning_count &&
            memcmp(tried.counts, whole.counts, sizeof whole.counts) != 0)
            fail_now("%s: failing allocation %ld silently changes the result", path, call);
    assert_true(call > 0);
}

static void test_cases(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob("tests/cases/{obj/*.obj*,ply/*,stl/*,gltf/*.gl*,pbrt/*.pbrt}", GLOB_BRACE,
                          NULL, &found),
                     0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_file(found.gl_pathv[i]);
    globfree(&found);
}

static void check_text(const char *extension, const char *text)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/sceneblob-XXXXXX.%s", extension);
    close(mkstemps(path, 4));
    assert_ok(scb_write_file(path, text, strlen(text), &err));
    check_file(path);
    unlink(path);
}

static void test_attributes(void **state)
{
    (void)state;
    check_text("obj",
               "v 0 0 0 1 0 0\nv 4 0 0\nv 4 3 0\nv 2 1 0\nv 0 3 0\nvt 0 0\nvt 1 1\nvn 0 0 1\n"
               "o a\ng b\nf 3/1/1 2/1/1 1/1/1 5/2/1 4/2/1\ng c\nusemtl d\nf 1/1 1/2 2/1\n");
    check_text("ply", "ply\nformat ascii 1.0\ncomment TextureFile absent.png\nelement vertex 3\n"
                      "property float x\nproperty float y\nproperty float z\nproperty int label\n"
                      "element face 2\nproperty list uchar int vertex_indices\n"
                      "property list uchar float texcoord\nproperty list uchar int tags\n"
                      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
                      "4500000.202 0 0 1\n1 0 0 2\n0 1 0 3\n"
                      "3 0 1 2 6 0 0 1 0 0 1 1 7 1 2 3\n3 2 1 0 0 1 8 4 5 6\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_cases),
                                       cmocka_unit_test(test_attributes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
