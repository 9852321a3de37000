/* Puts the embedded files in place of their #include lines, with #line directives that keep the
 * compiler's messages right. One flat source works with every driver and with its cache. */
#include "opencl/programs/source.h"

#include "opencl/core/call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct source_file {
    const char *name; /* Such as "sceneblob/types.h". */
    const char *text;
} source_file;

static const source_file files[] = {
#include "kernel_files.inc"
};
enum { FILE_COUNT = sizeof files / sizeof *files };

const char scb_cl_stamp_prefix[] = "scb_stamp_" SCB_KERNEL_HASH "_";

/* Text is made in two passes: one with no `text` to learn its length, and one to write it. */
typedef struct expansion {
    char *text;
    size_t length;
    bool includes_others;
    /* Being expanded, or expanded where no #if could skip it: its guard would drop a repeat. */
    bool present[FILE_COUNT];
} expansion;

static void put(expansion *out, const char *text, size_t length)
{
    if (out->text)
        memcpy(out->text + out->length, text, length);
    out->length += length;
}

static void put_position(expansion *out, const char *name, size_t line)
{
    char directive[40];
    put(out, directive, (size_t)snprintf(directive, sizeof directive, "\n#line %zu \"", line));
    for (; *name; name++) {
        if (*name == '"' || (unsigned char)*name < ' ')
            put(out, "_", 1);
        else
            put(out, *name == '\\' ? "/" : name, 1);
    }
    put(out, "\"\n", 2);
}

/* Passes one character, or the whole comment, literal or line splice that starts with it. */
static const char *skip_token(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (at[0] == '\\' && at[1])
        return at + (at[1] == '\r' && at[2] == '\n' ? 3 : 2);
    bool is_comment = at[0] == '/' && at[1] == '/';
    if (!is_comment && *at != '"' && *at != '\'')
        return at + 1;
    const char *end = at + 1;
    while (*end && *end != '\n' && (is_comment || *end != *at))
        end = *end == '\\' ? skip_token(end) : end + 1;
    return *end == *at ? end + 1 : end;
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t' || (at[0] == '/' && at[1] == '*'))
        at = skip_token(at);
    return at;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_public(const char *name)
{
    return starts_with(name, "sceneblob/") || strcmp(name, "sceneblob.cl") == 0;
}

static int find_file(const char *folder, size_t folder_length, const char *name, size_t length)
{
    for (int i = 0; i < FILE_COUNT; i++)
        if (strlen(files[i].name) == folder_length + length &&
            memcmp(files[i].name, folder, folder_length) == 0 &&
            memcmp(files[i].name + folder_length, name, length) == 0)
            return i;
    return -1;
}

/* The embedded file that an #include names, or -1. The library's files see their neighbours;
 * for the user's source, `library_file` is empty. */
static int find_included(const char *operand, const char *library_file)
{
    if (*operand != '"' && *operand != '<')
        return -1;
    const char *name = operand + 1, *slash = strrchr(library_file, '/');
    bool is_private = starts_with(name, SCB_CL_PRIVATE_FOLDER);
    name += is_private ? strlen(SCB_CL_PRIVATE_FOLDER) : 0;
    size_t length = strcspn(name, "\">\n");
    int found =
        slash ? find_file(library_file, (size_t)(slash + 1 - library_file), name, length) : -1;
    if (found < 0)
        found = find_file("", 0, name, length);
    return found >= 0 && (*library_file || is_private || is_public(files[found].name)) ? found : -1;
}

/* Headers that are shared with C include these, for the host alone. */
static bool is_for_host(const char *operand)
{
    return starts_with(operand, "<stdbool.h>") || starts_with(operand, "<stddef.h>") ||
           starts_with(operand, "<stdint.h>");
}

/* `is_certain`: no #if can skip this file. */
static void expand(expansion *out, const source_file *file, bool is_library, bool is_certain)
{
    /* The #if of a library file's include guard always holds, so it is not counted. */
    int open_conditions = is_library ? -1 : 0;
    size_t line = 1;
    put_position(out, file->name, line);
    for (const char *start = file->text, *end; *start; start = end + (*end != '\0')) {
        for (end = start; *end && *end != '\n';)
            end = skip_token(end);
        for (const char *at = start; at <= end; at++)
            line += *at == '\n';
        const char *first = skip_blanks(start);
        const char *directive = *first == '#' ? skip_blanks(first + 1) : "";
        open_conditions += starts_with(directive, "if") - starts_with(directive, "endif");

        bool is_include = starts_with(directive, "include");
        const char *operand = is_include ? skip_blanks(directive + strlen("include")) : "";
        int included = find_included(operand, is_library ? file->name : "");
        if (included < 0) {
            out->includes_others |= is_include && !is_for_host(operand);
            put(out, start, (size_t)(end - start) + (*end != '\0'));
        } else if (!out->present[included]) {
            bool stays = is_certain && open_conditions <= 0;
            out->present[included] = true;
            expand(out, &files[included], true, stays);
            out->present[included] = stays;
        }
        /* A branch that is skipped hides the #line directives within it. */
        if (included >= 0 || starts_with(directive, "el") || starts_with(directive, "endif"))
            put_position(out, file->name, line);
    }
}

/* A call that this misses, as in a header of the user's, is as right and only slower. */
static void expand_source(expansion *out, const source_file *file)
{
    static const char marker[] = "\nkernel void " SCB_CL_INSIDE_MARKER "(int unused) {}";
    expand(out, file, false, true);
    if (strstr(file->text, "scb_is_inside") || strstr(file->text, "scb_winding_number") ||
        strstr(file->text, "scb_signed_distance"))
        put(out, marker, strlen(marker));
}

scb_status scb_cl_expand(const char *source, const char *source_name, char **out,
                         bool *includes_others, scb_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *out = NULL;
    if (!source)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the source is NULL");
    if (starts_with(source, byte_order_mark))
        source += strlen(byte_order_mark);
    source_file file = {source_name ? source_name : "source", source};
    expansion measured = {0};
    expand_source(&measured, &file);
    expansion result = {.text = calloc(measured.length + 2, 1)};
    if (!result.text)
        return scb_fail_memory(err);
    expand_source(&result, &file);
    put(&result, "\n", 1);
    *out = result.text;
    *includes_others = result.includes_others;
    return SCB_OK;
}

static bool lists_name(const char *list, const char *name, size_t length)
{
    for (; *list; list += strspn(list, " ")) {
        size_t listed = strcspn(list, " ");
        if (listed == length && memcmp(list, name, length) == 0)
            return true;
        list += listed;
    }
    return false;
}

/* The name, if the line starts "kernel void scb_" or, with a macro, "SCB_..._KERNEL void scb_". */
static const char *kernel_name(const char *line)
{
    const char *rest = line + strcspn(line, " \n");
    bool is_macro = starts_with(line, "SCB_") && (size_t)(rest - line) > strlen("_KERNEL") &&
                    starts_with(rest - strlen("_KERNEL"), "_KERNEL");
    if (!(is_macro || starts_with(line, "kernel ")) || !starts_with(rest, " void scb_"))
        return NULL;
    return rest + strlen(" void ");
}

void scb_cl_drop_kernels(char *expanded, const char *kept)
{
    for (char *at = expanded; (at = strchr(at, '\n'));) {
        const char *name = kernel_name(++at), *end = name ? strstr(name, "\n}\n") : NULL;
        size_t length = name ? strcspn(name, "(") : 0;
        if (!end || lists_name(kept, name, length) || lists_name(SCB_CL_FILL_KERNEL, name, length))
            continue;
        for (; at < end + 2; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

const char *scb_cl_public_file(uint32_t number)
{
    for (int i = 0; i < FILE_COUNT; i++)
        if (is_public(files[i].name) && number-- == 0)
            return files[i].name;
    return NULL;
}

/* Writes "NAME:LINE" for a line of an expanded source, going by the last put_position before it. */
static void put_origin(expansion *out, const char *expanded, unsigned long flat_line)
{
    const char *name = "";
    unsigned long line = 1;
    for (const char *at = expanded; flat_line > 1 && *at; flat_line--, line++) {
        if (starts_with(at, "#line ")) {
            char *end;
            line = strtoul(at + strlen("#line "), &end, 10) - 1;
            name = starts_with(end, " \"") ? end + 2 : name;
        }
        at += strcspn(at, "\n");
        at += *at != '\0';
    }
    char number[24];
    put(out, name, strcspn(name, "\"\n"));
    put(out, number, (size_t)snprintf(number, sizeof number, ":%lu", line));
}

static void put_located(expansion *out, const char *log, const char *expanded)
{
    static const char marker[] = "<kernel>:";
    for (const char *found; (found = strstr(log, marker));) {
        char *end;
        put(out, log, (size_t)(found - log));
        put_origin(out, expanded, strtoul(found + strlen(marker), &end, 10));
        log = end;
    }
    put(out, log, strlen(log) + 1);
}

char *scb_cl_locate_messages(const char *log, const char *expanded)
{
    expansion measured = {0};
    put_located(&measured, log, expanded);
    expansion result = {.text = malloc(measured.length)};
    put_located(&result, log, expanded);
    return result.text;
}

scb_status scb_cl_expand_source(const char *source, const char *source_name, char **out,
                                scb_error *err)
{
    bool includes_others;
    return scb_cl_expand(source, source_name, out, &includes_others, err);
}

void scb_cl_free_text(char *text)
{
    free(text);
}
