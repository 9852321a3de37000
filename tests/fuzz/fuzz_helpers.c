/* Fuzzes our code in and behind the helper programs. The first byte chooses it:
 *
 *     \n     a 3MF package's parts, each after "\n#FILE name\n", and then the reader of its prims
 *     <      a MaterialX document
 *     other  a transcript of prims
 *
 * This file stands in for the helper's process and for libzip. helpers.py makes the seeds. */
#include "import/modules/3mf/package.h"
#include "import/modules/usd/shim.h"
#include "import/usd/usd.h"

#include <sanitizer/lsan_interface.h>
#include <setjmp.h>
#include <stdio.h>

struct zip_file {
    helper_part rest;
};

static helper_part input;
static FILE *transcript;
static jmp_buf ended;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
scb_status __wrap_import_open_named(import_context *context, const import_file *parent,
                                    const char *name, import_use use, import_file *out);

scb_status __wrap_import_open_named(import_context *context, const import_file *parent,
                                    const char *name, import_use use, import_file *out)
{
    (void)use;
    *out = (import_file){0};
    return import_fail_as(context, SCB_ERR_IO, parent, "file %s is missing", name);
}

zip_file_t *zip_fopen(zip_t *archive, const char *name, zip_flags_t flags)
{
    (void)archive, (void)flags;
    char marker[128];
    size_t length = (size_t)snprintf(marker, sizeof marker, "\n#FILE %.100s\n", name);
    const char *start = memmem(input.data, input.size_bytes, marker, length);
    if (!start)
        return NULL;
    start += length;
    size_t left = input.size_bytes - (size_t)(start - (const char *)input.data);
    const char *end = memmem(start, left, marker, strlen("\n#FILE "));
    zip_file_t *file = helper_allocate(1, sizeof *file);
    file->rest = (helper_part){start, end ? (size_t)(end - start) : left};
    return file;
}

zip_int64_t zip_fread(zip_file_t *file, void *out, zip_uint64_t size_bytes)
{
    size_t taken = size_bytes < file->rest.size_bytes ? size_bytes : file->rest.size_bytes;
    memcpy(out, file->rest.data, taken);
    file->rest =
        (helper_part){(const char *)file->rest.data + taken, file->rest.size_bytes - taken};
    return (zip_int64_t)taken;
}

int zip_fclose(zip_file_t *file)
{
    free(file);
    return 0;
}

FILE *helper_stream(void)
{
    return transcript;
}

void helper_exit(helper_outcome outcome)
{
    (void)outcome;
    longjmp(ended, 1);
}

void helper_raise_limits(uint64_t size_bytes)
{
    (void)size_bytes;
}

/* A helper leaves its memory to the end of its process. */
static void run_helper(void)
{
    static const char empty_archive[22] = "PK\5\6";
    __lsan_disable();
    if (setjmp(ended) == 0)
        helper_describe(&(import_file){.data = empty_archive, .size = sizeof empty_archive});
    __lsan_enable();
}

static void replay(helper_transcript written)
{
    scb_error err;
    import_context context = {.options.thread_count = 1, .err = &err};
    if (scb_builder_create(&(scb_build_options){.thread_count = 1}, &context.builder, &err) !=
        SCB_OK)
        abort();
    written.context = &context;
    written.file = &(import_file){.path = "fuzz", .stem = "fuzz"};
    written.warning = "";
    usd_replay(&written, &(helper_program){.library = "fuzz"});
    scb_builder_destroy(context.builder);
    import_context_free(&context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    helper_transcript written = {0};
    input = (helper_part){data, size};
    transcript = size > 0 ? open_memstream(&written.data, &written.size_bytes) : NULL;
    if (!transcript)
        return 0;
    if (data[0] == '\n')
        run_helper();
    else if (data[0] == '<')
        free((void *)translate_materialx("fuzz.mtlx", input).data);
    else
        fwrite(data, 1, size, transcript);
    fclose(transcript);
    replay(written);
    free(written.data);
    return 0;
}
