/* Building programs against the embedded library. */
#include "opencl/programs/binaries.h"
#include "opencl/programs/source.h"
#include "opencl/programs/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NULL if the driver gives none. */
static char *read_log(cl_program program, cl_device_id device, const char *expanded)
{
    size_t size_bytes = 0;
    if (!program ||
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size_bytes))
        return NULL;
    char *raw = calloc(size_bytes + 1, 1), *log = NULL;
    if (raw && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size_bytes, raw, NULL))
        log = scb_cl_locate_messages(raw, expanded);
    free(raw);
    return log;
}

/* The log from its first error on, as one line. */
static scb_status fail_with_log(const char *log, scb_error *err)
{
    const char *start = strstr(log, "error");
    start = start ? start : log;
    while (start > log && start[-1] != '\n')
        start--;
    char summary[900];
    size_t length = 0;
    for (const char *at = start; *at && length + 4 < sizeof summary; at++) {
        if (*at == '\n' && at[1]) {
            length += (size_t)snprintf(summary + length, sizeof summary - length, " | ");
        } else if ((unsigned char)*at >= ' ') {
            summary[length++] = *at;
        }
    }
    return scb_fail(err, SCB_ERR_OPENCL, "the program does not build: %.*s", (int)length, summary);
}

static cl_program make_header(const scb_cl_scene *gpu, const char *name, cl_int *code)
{
    char source[128], *text;
    snprintf(source, sizeof source, "#include \"%s\"", name);
    scb_cl_expand_source(source, name, &text, NULL);
    *code = CL_OUT_OF_HOST_MEMORY;
    cl_program header =
        text ? clCreateProgramWithSource(gpu->context, 1, (const char **)&text, NULL, code) : NULL;
    free(text);
    return header;
}

/* The caller's own headers may include the library's, where only the compiler can find them. */
static cl_int compile_with_headers(scb_cl_scene *gpu, cl_program program, const char *options)
{
    enum { MAX_PUBLIC_FILES = 32 };
    const char *names[MAX_PUBLIC_FILES];
    cl_program headers[MAX_PUBLIC_FILES];
    uint32_t made = 0;
    cl_int code = CL_SUCCESS;
    while (made < MAX_PUBLIC_FILES && (names[made] = scb_cl_public_file(made)) &&
           (headers[made] = make_header(gpu, names[made], &code)))
        made++;
    if (code == CL_SUCCESS)
        code = clCompileProgram(program, 1, &gpu->device.id, options, made, headers, names, NULL,
                                NULL);
    while (made > 0)
        clReleaseProgram(headers[--made]);
    return code;
}

/* Leaves in *program the one whose log tells the outcome. */
static cl_int build(scb_cl_scene *gpu, const char *source, bool includes_others,
                    const char *options, cl_program *program)
{
    cl_int code;
    *program = clCreateProgramWithSource(gpu->context, 1, &source, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    if (!includes_others)
        return clBuildProgram(*program, 1, &gpu->device.id, options, NULL, NULL);
    code = compile_with_headers(gpu, *program, options);
    if (code != CL_SUCCESS)
        return code;
    cl_program linked =
        clLinkProgram(gpu->context, 1, &gpu->device.id, "", 1, program, NULL, NULL, &code);
    if (linked) {
        clReleaseProgram(*program);
        *program = linked;
    }
    return code;
}

static char *join_options(const char *first, const char *second)
{
    size_t size_bytes = strlen(first) + strlen(second) + 2;
    char *joined = malloc(size_bytes);
    if (joined)
        snprintf(joined, size_bytes, "%s %s", first, second);
    return joined;
}

/* `log` may be NULL. */
static scb_status find_or_build(scb_cl_scene *gpu, const char *source, bool includes_others,
                                const char *options, char **log, cl_program *out, scb_error *err)
{
    scb_cache_key key;
    bool has_key = !includes_others && scb_cl_program_key(&gpu->device, source, options, &key);
    if (has_key && (*out = scb_cl_find_program(gpu, key, options, log)))
        return SCB_OK;
    cl_program program = NULL;
    cl_int code = build(gpu, source, includes_others, options, &program);
    char *text = read_log(program, gpu->device.id, source);
    scb_status status = code != CL_SUCCESS && text && text[strspn(text, " \n")]
                            ? fail_with_log(text, err)
                            : scb_cl_check(code, "build the program", err);
    if (status == SCB_OK && has_key)
        scb_cl_keep_program(gpu, key, program, text);
    if (log)
        *log = text;
    else
        free(text);
    if (status == SCB_OK)
        *out = program;
    else if (program)
        clReleaseProgram(program);
    return status;
}

scb_status scb_cl_build_expanded(scb_cl_scene *gpu, const char *expanded, const char *options,
                                 cl_program *out, scb_error *err)
{
    char *all_options = join_options(scb_cl_compiler_options(gpu), options ? options : "");
    scb_status status = all_options
                            ? find_or_build(gpu, expanded, false, all_options, NULL, out, err)
                            : scb_fail_memory(err);
    free(all_options);
    return status;
}

scb_status scb_cl_build_program(scb_cl_scene *gpu, const char *source,
                                const scb_cl_build_options *options, cl_program *out,
                                scb_error *err)
{
    scb_cl_build_options chosen = options ? *options : (scb_cl_build_options){0};
    *out = NULL;
    if (chosen.log)
        *chosen.log = NULL;
    char *expanded;
    bool includes_others;
    SCB_TRY(scb_cl_expand(source, chosen.source_name, &expanded, &includes_others, err));
    char *all_options = join_options(scb_cl_compiler_options(gpu),
                                     chosen.compiler_options ? chosen.compiler_options : "");
    scb_status status = all_options ? find_or_build(gpu, expanded, includes_others, all_options,
                                                    chosen.log, out, err)
                                    : scb_fail_memory(err);
    free(all_options);
    free(expanded);
    return status;
}
