#include "import/text/scan.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum {
    MAX_QUOTED_BYTES = 40,
    MIN_PARALLEL_BYTES = 256 << 10,
    MAX_CHUNKS = 512,
    MAX_COMMA_NUMBER_BYTES = 400
};

const char *scan_fail(const scan_log *log, const char *at, const char *format, ...)
{
    char message[sizeof log->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    import_fail_at(&(import_context){.err = log->err}, log->file, at, "%s", message);
    return NULL;
}

const char *scan_fail_memory(const scan_log *log)
{
    scb_fail_memory(log->err);
    return NULL;
}

const char *scan_fail_word(const scan_log *log, const char *at, const char *end,
                           const char *expected)
{
    size_t length = (size_t)(find_word_end(at, end) - at);
    int shown = length < MAX_QUOTED_BYTES ? (int)length : MAX_QUOTED_BYTES;
    if (length == 0)
        return scan_fail(log, at, "the line ends where %s should be", expected);
    return scan_fail(log, at, "'%.*s' stands where %s should be", shown, at, expected);
}

scb_status scan_reject(import_context *context, const import_file *file, text_span word,
                       const char *expected)
{
    scan_fail_word(&(scan_log){file, context->err}, word.at, word.end, expected);
    return SCB_ERR_INVALID;
}

text_span scan_text(const import_file *file)
{
    bool marked = file->size >= 3 && memcmp(file->data, "\xef\xbb\xbf", 3) == 0;
    return (text_span){file->data + (marked ? 3 : 0), file->data + file->size};
}

text_span scan_trim(text_span text)
{
    text.at = skip_space(text.at, text.end);
    while (text.end > text.at && is_space(text.end[-1]))
        text.end--;
    return text;
}

text_span scan_unquote(text_span text)
{
    bool quoted = scan_length(text) >= 2 && text.at[0] == '"' && text.end[-1] == '"';
    return (text_span){text.at + quoted, text.end - quoted};
}

bool scan_word(text_span *text, text_span *word)
{
    word->at = skip_space(text->at, text->end);
    text->at = word->end = find_word_end(word->at, text->end);
    return word->at < word->end;
}

bool scan_line(text_span *text, text_span *line)
{
    const char *start = skip_space(text->at, text->end);
    text->at = find_line_end(start, text->end);
    *line = scan_trim((text_span){start, text->at});
    return line->at < line->end;
}

bool scan_is(text_span word, const char *keyword)
{
    return scan_length(word) == strlen(keyword) &&
           strncasecmp(word.at, keyword, strlen(keyword)) == 0;
}

bool scan_is_one_of(text_span word, const char *keywords)
{
    text_span keyword;
    for (text_span rest = {keywords, strchr(keywords, 0)}; scan_word(&rest, &keyword);)
        if (scan_length(keyword) == scan_length(word) &&
            strncasecmp(keyword.at, word.at, scan_length(word)) == 0)
            return true;
    return false;
}

bool scan_split(text_span text, size_t chunk_bytes, bool (*may_end)(text_span line),
                text_spans *chunks)
{
    while (text.at < text.end) {
        text_span rest = {text.end, text.end};
        if (scan_length(text) > chunk_bytes)
            rest.at = find_line_end(text.at + chunk_bytes, text.end);
        text_span line;
        while (may_end && scan_line(&rest, &line) && !may_end(line))
            continue;
        if (!SCB_PUSH(chunks, (text_span){text.at, rest.at}))
            return false;
        text.at = rest.at;
    }
    return true;
}

size_t scan_chunk_bytes(text_span text)
{
    return scan_length(text) / MAX_CHUNKS + 200;
}

size_t scan_chunks_per_block(text_span text)
{
    return scan_length(text) < MIN_PARALLEL_BYTES ? 2 * MAX_CHUNKS : 4;
}

static bool ends_number(const char *at, const char *end)
{
    return at == end || is_space(*at) || *at == '#' || *at == '\\';
}

/* The word's first comma is taken for its point, so one with two, or with a point too, fails. */
static const char *read_with_comma(const char *at, const char *end, double *out, bool *needs_double)
{
    char copy[MAX_COMMA_NUMBER_BYTES];
    size_t length = 0;
    for (; length < sizeof copy && !ends_number(at + length, end); length++)
        copy[length] = at[length];
    char *comma = length > 0 ? memchr(copy, ',', length - 1) : NULL;
    if (!comma || !isdigit((unsigned char)comma[1]) || length == sizeof copy)
        return NULL;
    *comma = '.';
    const char *after = parse_coordinate(copy, copy + length, out, needs_double);
    return after == copy + length ? at + length : NULL;
}

const char *scan_any_coordinate(const char *at, const char *end, double *out, bool *needs_double)
{
    bool is_wide = false;
    const char *after = parse_coordinate(at, end, out, &is_wide);
    if (!after || !ends_number(after, end))
        return read_with_comma(at, end, out, needs_double);
    *needs_double |= is_wide;
    return after;
}

text_span scan_open_line(const import_file *file)
{
    text_span text = scan_text(file);
    const char *start = text.end;
    while (start > text.at && !is_line_end(start[-1]))
        start--;
    return scan_trim((text_span){start, text.end});
}

void scan_warn_of_open_line(import_context *context, const import_file *file)
{
    text_span line = scan_open_line(file);
    if (line.at < line.end && file->size >= SCAN_MIN_CUT_BYTES && *line.at != '#')
        import_warn(context, file, "the last line has no end; the file may be truncated");
}
