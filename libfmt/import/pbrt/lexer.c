#include "import/pbrt/lexer.h"

#include "import/pbrt/includes.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *source_end(const pbrt_source *source)
{
    return source->file.data + source->file.size;
}

static void rewind_source(pbrt_source *source)
{
    bool marked = source->file.size >= 3 && memcmp(source->file.data, "\xef\xbb\xbf", 3) == 0;
    source->at = source->file.data + (marked ? 3 : 0);
}

void pbrt_lexer_start(pbrt_lexer *lexer, import_context *context, const import_file *file)
{
    *lexer = (pbrt_lexer){.context = context, .root = {.file = *file, .closed_off = true}};
    lexer->source = &lexer->root;
    rewind_source(lexer->source);
}

void pbrt_leave_file(pbrt_lexer *lexer)
{
    pbrt_source *source = lexer->source;
    lexer->source = source->next;
    source->next = lexer->finished;
    lexer->finished = source;
    lexer->depth--;
}

static void close_finished(pbrt_lexer *lexer)
{
    while (lexer->finished) {
        pbrt_source *source = lexer->finished;
        lexer->finished = source->next;
        import_close(&source->file);
        free(source);
    }
}

void pbrt_lexer_free(pbrt_lexer *lexer)
{
    while (lexer->source != &lexer->root)
        pbrt_leave_file(lexer);
    close_finished(lexer);
    scb_dict_free(&lexer->included);
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool ends_word(char c)
{
    return is_space(c) || c == ']' || c == '[' || c == '"' || c == '#';
}

int pbrt_peek(pbrt_lexer *lexer)
{
    for (;;) {
        pbrt_source *source = lexer->source;
        const char *at = source->at;
        const char *end = source_end(source);
        for (bool in_comment = false; at < end; at++) {
            in_comment = *at == '#' || (in_comment && *at != '\n' && *at != '\r');
            if (!in_comment && !is_space(*at))
                break;
        }
        source->at = at;
        if (at < end)
            return (unsigned char)*at;
        if (source->closed_off)
            return EOF;
        pbrt_leave_file(lexer);
    }
}

static scb_status scan_string(pbrt_lexer *lexer, pbrt_token *token)
{
    const char *end = source_end(lexer->source);
    const char *at = ++token->text;
    for (; at < end && *at != '"' && *at != '\n'; at++)
        if (*at == '\\' && at + 1 < end)
            at++;
    if (at == end || *at != '"')
        return import_fail_at(lexer->context, token->file, token->text - 1,
                              "a string has no closing quote");
    token->kind = PBRT_STRING;
    token->length = (size_t)(at - token->text);
    lexer->source->at = at + 1;
    return SCB_OK;
}

scb_status pbrt_next(pbrt_lexer *lexer, pbrt_token *out)
{
    int first = pbrt_peek(lexer);
    pbrt_source *source = lexer->source;
    *out = (pbrt_token){PBRT_END, &source->file, source->at, 0};
    if (first == EOF)
        return SCB_OK;
    if (first == '"')
        return scan_string(lexer, out);
    out->kind = PBRT_WORD;
    if (first == '[' || first == ']')
        out->kind = first == '[' ? PBRT_OPEN_BRACKET : PBRT_CLOSE_BRACKET;
    source->at++;
    while (out->kind == PBRT_WORD && source->at < source_end(source) && !ends_word(*source->at))
        source->at++;
    out->length = (size_t)(source->at - out->text);
    return SCB_OK;
}

scb_status pbrt_next_directive(pbrt_lexer *lexer, pbrt_token *out)
{
    close_finished(lexer);
    return pbrt_next(lexer, out);
}

bool pbrt_is_word(const pbrt_token *token, const char *word)
{
    return token->kind == PBRT_WORD && strlen(word) == token->length &&
           strncasecmp(token->text, word, token->length) == 0;
}

scb_status pbrt_fail_expected(pbrt_lexer *lexer, const pbrt_token *found, const char *what)
{
    if (found->kind == PBRT_END)
        import_fail_at(lexer->context, found->file, found->text,
                       "the file ends early (truncated): expected %s", what);
    else
        import_fail_at(lexer->context, found->file, found->text, "expected %s, found %s'%.*s'",
                       what, found->kind == PBRT_STRING ? "the string " : "",
                       found->length < 40 ? (int)found->length : 40, found->text);
    return SCB_ERR_INVALID;
}

scb_status pbrt_read_number(pbrt_lexer *lexer, double *out)
{
    pbrt_peek(lexer);
    pbrt_source *source = lexer->source;
    const char *end = source_end(source);
    const char *after = parse_double(source->at, end, out);
    /* pbrt lets "1, 2" pass. In "1,2" the comma could be a decimal one, which is refused. */
    if (after && after < end && *after == ',')
        after++;
    if (after && (after == end || ends_word(*after))) {
        source->at = after;
        return SCB_OK;
    }
    pbrt_token token;
    SCB_TRY(pbrt_next(lexer, &token));
    return pbrt_fail_expected(lexer, &token, "a number");
}

static scb_status resolve_escapes(pbrt_lexer *lexer, const pbrt_token *token, char *text)
{
    static const char escapes[] = "bfnrt\\'\"";
    static const char meanings[] = "\b\f\n\r\t\\'\"";
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '\\') {
            *to++ = *from;
            continue;
        }
        const char *escape = memchr(escapes, *++from, sizeof escapes - 1);
        if (!escape)
            return import_fail_at(lexer->context, token->file, token->text,
                                  "unknown backslash escape '\\%.1s' in a string; write paths "
                                  "with forward slashes",
                                  from);
        *to++ = meanings[escape - escapes];
    }
    *to = '\0';
    return SCB_OK;
}

scb_status pbrt_read_string(pbrt_lexer *lexer, char **out)
{
    pbrt_token token;
    SCB_TRY(pbrt_next(lexer, &token));
    if (token.kind != PBRT_STRING)
        return pbrt_fail_expected(lexer, &token, "a quoted string");
    *out = scb_to_utf8(token.text, token.length);
    if (!*out)
        return import_fail_memory(lexer->context);
    scb_status status = resolve_escapes(lexer, &token, *out);
    if (status != SCB_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

/* Only a file that is entered twice can form a cycle or multiply the text, so most scenes never
 * need the check. */
static scb_status note_entry(pbrt_lexer *lexer, const import_file *file)
{
    if (lexer->expansion_checked)
        return SCB_OK;
    pbrt_file_key identity = pbrt_file_identity(file);
    if (scb_dict_get(&lexer->included, &identity, sizeof identity) == SCB_NONE &&
        lexer->depth <= PBRT_MAX_INCLUDE_DEPTH)
        return scb_dict_set(&lexer->included, &identity, sizeof identity, 0)
                   ? SCB_OK
                   : import_fail_memory(lexer->context);
    lexer->expansion_checked = true;
    return pbrt_check_includes(lexer->context, &lexer->root.file);
}

scb_status pbrt_enter_file(pbrt_lexer *lexer, bool closed_off)
{
    char *name = NULL;
    SCB_TRY(pbrt_read_string(lexer, &name));
    pbrt_source *source = calloc(1, sizeof *source);
    /* Every name is relative to the main file, however deep the file that holds it. */
    scb_status status = source ? import_open_named(lexer->context, &lexer->root.file, name,
                                                   IMPORT_PARSED, &source->file)
                               : import_fail_memory(lexer->context);
    free(name);
    if (status != SCB_OK) {
        free(source);
        return status;
    }
    rewind_source(source);
    source->closed_off = closed_off;
    source->next = lexer->source;
    lexer->source = source;
    lexer->depth++;
    return note_entry(lexer, &source->file);
}
