/* A reader's results and messages. */
#include "import/context.h"

#include "base/units.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_WARNINGS = 40, MAX_OMISSION_KINDS = 24 };

/* A name such as "Wheel [2]" may be given as it stands. */
static bool matches(const char *glob, const char *name)
{
    return fnmatch(glob, name, 0) == 0 || strcmp(glob, name) == 0;
}

typedef struct name_search {
    const char *glob;
    bool has_matched;
} name_search;

static int test_name(void *user, const char *name)
{
    name_search *search = user;
    bool is_match = matches(search->glob, name);
    search->has_matched |= is_match;
    return is_match;
}

scb_status context_mark_deformable(import_context *context, uint32_t first_mesh, const char *glob)
{
    name_search search = {.glob = glob};
    SCB_TRY(scb_builder_set_deformable_by_name(context->builder, first_mesh, test_name, &search,
                                               context->err));
    if (!search.has_matched)
        import_warn(context, NULL,
                    "--deformable '%s' matches no mesh; 'dump --tree' lists their names", glob);
    return SCB_OK;
}

bool context_is_movable(import_context *context, const char *name)
{
    bool movable = false;
    name = name ? name : ""; /* So that '*' takes in the unnamed too. */
    for (uint32_t i = 0; i < context->options.movable_count; i++)
        if (matches(context->options.movable[i], name)) {
            context->options.movable_matched[i] = true;
            movable = true;
        }
    return movable;
}

scb_status import_add_list(import_context *context, const char *name, scb_instance_input *instances,
                           uint32_t count, uint32_t *out_list)
{
    for (uint32_t i = 0; i < count; i++)
        if (context_is_movable(context, instances[i].name))
            instances[i].flags |= SCB_INSTANCE_MOVABLE;
    return scb_builder_add_list(context->builder, name, instances, count, out_list, context->err);
}

void import_set_units(import_context *context, double metres_per_unit, uint32_t up_axis)
{
    context->units =
        scb_known_units((scb_units){.metres_per_unit = metres_per_unit, .up_axis = up_axis});
}

scb_status import_add_scene(import_context *context, const char *name, uint32_t list,
                            bool is_default)
{
    char *copy = scb_to_utf8(name, name ? strlen(name) : 0);
    if (!copy || !SCB_PUSH(&context->scenes, (import_scene){copy, list, context->units})) {
        free(copy);
        return import_fail_memory(context);
    }
    if (is_default)
        context->default_scene = (uint32_t)context->scenes.count - 1;
    return SCB_OK;
}

void context_note_file(const import_context *context, const char *path)
{
    if (context->options.file_read)
        context->options.file_read(context->options.file_read_user, path);
}

void context_note_missing_file(const import_context *context, const char *path)
{
    if (context->options.file_missing)
        context->options.file_missing(context->options.file_read_user, path);
}

/* A line ends in LF, CRLF or a lone CR. */
static size_t line_number(const import_file *file, const char *at)
{
    const char *end = file->data + file->size;
    size_t line = 1;
    for (const char *c = file->data; c < at && c < end; c++)
        line += *c == '\n' || (*c == '\r' && (c + 1 == end || c[1] != '\n'));
    return line;
}

/* Goes through a copy, because an argument may be the context's previous message. */
static scb_error describe(scb_status status, const import_file *file, const char *at,
                          const char *format, va_list arguments)
{
    scb_error error = {.status = status, .offset = SCB_NO_OFFSET};
    int length = 0;
    if (file && at)
        length = snprintf(error.message, sizeof error.message, "%.600s: line %zu: ", file->path,
                          line_number(file, at));
    else if (file)
        length = snprintf(error.message, sizeof error.message, "%.600s: ", file->path);
    vsnprintf(error.message + length, sizeof error.message - (size_t)length, format, arguments);
    return error;
}

scb_status import_fail_at(import_context *context, const import_file *file, const char *at,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *context->err = describe(SCB_ERR_INVALID, file, at, format, arguments);
    va_end(arguments);
    return SCB_ERR_INVALID;
}

scb_status import_fail_as(import_context *context, scb_status status, const import_file *file,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *context->err = describe(status, file, NULL, format, arguments);
    va_end(arguments);
    return status;
}

void import_warn(import_context *context, const import_file *file, const char *format, ...)
{
    bool is_shown = ++context->warning_count <= MAX_WARNINGS;
    if (!is_shown && context->first_warning.status != SCB_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    scb_error warning = describe(SCB_ERR_INVALID, file, NULL, format, arguments);
    va_end(arguments);
    if (context->first_warning.status == SCB_OK)
        context->first_warning = warning;
    if (is_shown && context->options.warning)
        context->options.warning(context->options.user, warning.message);
}

void import_note(import_context *context, const import_file *file, const char *format, ...)
{
    if (++context->warning_count > MAX_WARNINGS || !context->options.warning)
        return;
    va_list arguments;
    va_start(arguments, format);
    scb_error note = describe(SCB_ERR_INVALID, file, NULL, format, arguments);
    va_end(arguments);
    context->options.warning(context->options.user, note.message);
}

void import_leave_out(import_context *context, const char *what, uint64_t count)
{
    import_omission added = {.count = count};
    snprintf(added.what, sizeof added.what, "%s",
             context->omissions.count < MAX_OMISSION_KINDS ? what : "other item");
    for (size_t i = 0; i < context->omissions.count; i++) {
        import_omission *known = &context->omissions.items[i];
        if (strncmp(known->what, what, sizeof known->what - 1) == 0 ||
            strcmp(known->what, added.what) == 0) {
            known->count += count;
            return;
        }
    }
    if (count > 0 && !SCB_PUSH(&context->omissions, added))
        import_warn(context, NULL, "left out: %s", what);
}

static const char *plural_ending(const import_omission *omission)
{
    if (omission->count == 1)
        return "";
    return scb_ends_with(omission->what, "sh") || scb_ends_with(omission->what, "ch") ? "es" : "s";
}

void context_report(import_context *context, const import_file *file)
{
    uint64_t warning_count = context->warning_count;
    context->warning_count = 0;
    if (warning_count > MAX_WARNINGS)
        import_note(context, file, "%" PRIu64 " more warnings", warning_count - MAX_WARNINGS);
    char line[sizeof context->err->message] = "";
    size_t length = 0;
    for (size_t i = 0; i < context->omissions.count && length < sizeof line; i++) {
        const import_omission *omission = &context->omissions.items[i];
        length += (size_t)snprintf(line + length, sizeof line - length, "%s%" PRIu64 " %s%s",
                                   i ? ", " : "", omission->count, omission->what,
                                   plural_ending(omission));
    }
    if (length > 0)
        import_warn(context, file, "left out: %s", line);
}

void context_reset(import_context *context)
{
    for (size_t i = 0; i < context->scenes.count; i++)
        free(context->scenes.items[i].name);
    context->scenes.count = 0;
    context->default_scene = 0;
    context->units = (scb_units){0};
    context->omissions.count = 0;
    context->warning_count = 0;
    scb_dict_free(&context->stand_ins);
    context->stand_ins = (scb_dict){0};
}

void import_context_free(import_context *context)
{
    context_reset(context);
    free(context->scenes.items);
    free(context->omissions.items);
    folders_free(&context->folders);
}
