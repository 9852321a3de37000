/* Fuzzes the reader that SCB_FUZZ_FORMAT names: obj, mtl, ply, stl, off, xyz, dxf, fbx, gltf, glb
 * or pbrt. Some of what it accepts must then build into a valid scene. readers.py makes the seeds
 * and runs it.
 *
 * An input is the scene file, then the files that it may name, each after "\n#FILE name\n". The
 * linker sends import_open_named here, so that no input reaches the file system. */
#include "import/import.h"

#include <stdio.h>

#define MARKER "\n#FILE "

enum { MAX_BUILT_ROWS = 2000 };

static const char *input;
static const char *input_end;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
scb_status __wrap_import_open_named(import_context *context, const import_file *parent,
                                    const char *name, import_use use, import_file *out);

static const char *find_marker(const char *from)
{
    const char *marker = memmem(from, (size_t)(input_end - from), MARKER, strlen(MARKER));
    return marker ? marker : input_end;
}

/* A copy of exactly the right size, so that the sanitizer sees any read past its end. */
static import_file make_file(const char *path, const char *start, const char *end)
{
    size_t size = (size_t)(end - start);
    char *copy = memcpy(scb_allocate(size, 1), start, size);
    return (import_file){
        .data = copy, .size = size, .path = strdup(path), .stem = strdup("part"), .buffer = copy};
}

scb_status __wrap_import_open_named(import_context *context, const import_file *parent,
                                    const char *name, import_use use, import_file *out)
{
    (void)use;
    *out = (import_file){0};
    size_t length = strlen(name);
    for (const char *at = find_marker(input); at < input_end; at = find_marker(at)) {
        at += strlen(MARKER);
        if ((size_t)(input_end - at) > length && memcmp(at, name, length) == 0 &&
            at[length] == '\n') {
            *out = make_file(name, at + length + 1, find_marker(at + length + 1));
            return SCB_OK;
        }
    }
    return import_fail_as(context, SCB_ERR_IO, parent, "file %s is missing", name);
}

static void check_result(import_context *context)
{
    for (size_t i = 0; i < context->scenes.count; i++)
        if (scb_builder_add_scene(context->builder, context->scenes.items[i].name,
                                  context->scenes.items[i].list, 0, NULL, context->err) != SCB_OK)
            return;
    scb_scene *scene = NULL;
    if (scb_builder_count(context->builder, SCB_TABLE_TRIANGLES) > MAX_BUILT_ROWS ||
        scb_builder_count(context->builder, SCB_TABLE_INSTANCES) > MAX_BUILT_ROWS ||
        scb_builder_finish(context->builder, &scene, context->err) != SCB_OK)
        return;
    if (scb_validate(scene, context->err) != SCB_OK) {
        fprintf(stderr, "%s: %s\n", context->err->rule, context->err->message);
        abort();
    }
    scb_close(scene);
}

static import_file make_main_file(const char *format)
{
    static const char user[] = "mtllib fuzz.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl paint\nf 1 2 3";
    if (strcmp(format, "mtl") == 0)
        return make_file("fuzz.obj", user, user + strlen(user));
    char path[32];
    snprintf(path, sizeof path, "fuzz.%s", format);
    return make_file(path, input, find_marker(input));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *format = getenv("SCB_FUZZ_FORMAT");
    input = (const char *)data;
    input_end = input + size;
    scb_error err;
    import_context context = {.options.thread_count = 1, .err = &err};
    scb_build_options options = {.quality = SCB_QUALITY_FAST, .thread_count = 1};
    if (scb_builder_create(&options, &context.builder, &err) != SCB_OK)
        abort();
    import_file file = make_main_file(format ? format : "obj");
    scb_status status = import_read_file(&context, &file);
    import_close(&file);
    /* Building takes far longer than reading. */
    if (status == SCB_OK && size % 8 == 0)
        check_result(&context);
    scb_builder_destroy(context.builder);
    import_context_free(&context);
    return 0;
}
