#include "import/pbrt/includes.h"

#include "import/pbrt/lexer.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

/* What a file comes to with everything that it includes. */
typedef struct expansion {
    uint64_t size_bytes;
    uint64_t include_count;
    uint32_t depth;
    bool complete;
} expansion;

typedef struct survey {
    import_context *context;
    const import_file *root;
    SCB_ARRAY(expansion) files;
    scb_dict by_identity;
    scb_dict by_name;
    uint64_t distinct_bytes;
} survey;

pbrt_file_key pbrt_file_identity(const import_file *file)
{
    struct stat facts;
    if (stat(file->path, &facts) == 0)
        return (pbrt_file_key){{facts.st_dev, facts.st_ino}};
    return (pbrt_file_key){{UINT64_MAX, XXH3_64bits(file->path, strlen(file->path))}};
}

static scb_status measure_file(survey *s, const import_file *file, uint32_t depth, uint32_t *out);

static scb_status measure_named(survey *s, const char *name, uint32_t depth, uint32_t *out)
{
    *out = scb_dict_get_name(&s->by_name, name);
    if (*out != SCB_NONE)
        return SCB_OK;
    import_file file;
    SCB_TRY(import_open_named(s->context, s->root, name, IMPORT_PARSED, &file));
    scb_status status = measure_file(s, &file, depth, out);
    import_close(&file);
    if (status == SCB_OK && !scb_dict_set_name(&s->by_name, name, *out))
        return import_fail_memory(s->context);
    return status;
}

static scb_status fail_too_deep(survey *s)
{
    return import_fail_as(s->context, SCB_ERR_LIMIT, s->root, "includes nest more than %u deep",
                          PBRT_MAX_INCLUDE_DEPTH);
}

static scb_status add_include(survey *s, const pbrt_token *directive, const char *name,
                              uint32_t depth, expansion *total)
{
    uint32_t index = 0;
    if (depth == PBRT_MAX_INCLUDE_DEPTH)
        return fail_too_deep(s);
    SCB_TRY(measure_named(s, name, depth + 1, &index));
    const expansion *part = &s->files.items[index];
    if (!part->complete)
        return import_fail_at(s->context, directive->file, directive->text,
                              "Include cycle: %s includes itself", name);
    total->size_bytes += part->size_bytes;
    total->include_count += part->include_count + 1;
    if (total->depth <= part->depth)
        total->depth = part->depth + 1;
    if (total->depth > PBRT_MAX_INCLUDE_DEPTH)
        return fail_too_deep(s);
    if (total->include_count > PBRT_MAX_INCLUDES ||
        total->size_bytes > s->distinct_bytes + PBRT_MAX_REPEATED_BYTES)
        return import_fail_as(s->context, SCB_ERR_LIMIT, s->root,
                              "includes expand past the limit of %u files or %" PRIu64
                              " MiB of repeated text; use ObjectInstance",
                              PBRT_MAX_INCLUDES, PBRT_MAX_REPEATED_BYTES >> 20);
    return SCB_OK;
}

static scb_status add_includes(survey *s, pbrt_lexer *lexer, uint32_t depth, expansion *total)
{
    for (;;) {
        pbrt_token token;
        SCB_TRY(pbrt_next(lexer, &token));
        if (token.kind == PBRT_END)
            return SCB_OK;
        if (!pbrt_is_word(&token, "Include") && !pbrt_is_word(&token, "Import"))
            continue;
        char *name = NULL;
        SCB_TRY(pbrt_read_string(lexer, &name));
        scb_status status = add_include(s, &token, name, depth, total);
        free(name);
        SCB_TRY(status);
    }
}

static scb_status measure_file(survey *s, const import_file *file, uint32_t depth, uint32_t *out)
{
    pbrt_file_key identity = pbrt_file_identity(file);
    *out = scb_dict_get(&s->by_identity, &identity, sizeof identity);
    if (*out != SCB_NONE)
        return SCB_OK;
    *out = (uint32_t)s->files.count;
    expansion total = {.size_bytes = file->size};
    if (!SCB_PUSH(&s->files, total) ||
        !scb_dict_set(&s->by_identity, &identity, sizeof identity, *out))
        return import_fail_memory(s->context);
    s->distinct_bytes += file->size;

    pbrt_lexer lexer;
    pbrt_lexer_start(&lexer, s->context, file);
    scb_status status = add_includes(s, &lexer, depth, &total);
    pbrt_lexer_free(&lexer);
    total.complete = true;
    s->files.items[*out] = total;
    return status;
}

scb_status pbrt_check_includes(import_context *context, const import_file *root)
{
    survey s = {.context = context, .root = root};
    uint32_t index = 0;
    scb_status status = measure_file(&s, root, 0, &index);
    free(s.files.items);
    scb_dict_free(&s.by_identity);
    scb_dict_free(&s.by_name);
    return status;
}
