/* The ASCII form: `Name: value, value { children }`, with comments from ';' to the line's end.
 * An array is `Name: *count { a: numbers }`, or before version 7 just its numbers. */
#include "import/fbx/document.h"
#include "import/text/base64.h"
#include "import/text/scan_numbers.h"

typedef struct parser {
    fbx_document *d;
    const char *at;
    const char *end;
} parser;

static inline const char *skip_comments(const char *at, const char *end)
{
    for (at = skip_space(at, end); at < end && *at == ';';)
        at = skip_space(find_line_end(at, end), end);
    return at;
}

/* The next character that matters, or 0 at the end. */
static inline char peek(parser *p)
{
    p->at = skip_comments(p->at, p->end);
    if (p->at == p->end)
        return 0;
    return *p->at;
}

static inline bool take(parser *p, char wanted)
{
    bool found = peek(p) == wanted;
    p->at += found;
    return found;
}

static inline bool ends_word(char c)
{
    return is_space(c) || c == ',' || c == ':' || c == ';' || c == '{' || c == '}' || c == '"';
}

static inline text_span word_at(const char *at, const char *end)
{
    text_span word = {at, at};
    while (word.end < end && !ends_word(*word.end))
        word.end++;
    return word;
}

static scb_status reject(const parser *p, const char *expected)
{
    const fbx_document *d = p->d;
    if (p->at == p->end)
        return import_fail_at(d->context, d->file, p->at,
                              "the file ends (truncated) where %s should be", expected);
    return scan_reject(d->context, d->file, (text_span){p->at, find_word_end(p->at, p->end)},
                       expected);
}

static inline const char *find_mark(const char *at, const char *end)
{
#ifdef __SSE2__
    while (end - at >= 16 && !(match_either(at, ':', ';') | match_either(at, '{', '}')))
        at += 16;
#endif
    while (at < end && *at != ':' && *at != ';' && *at != '{' && *at != '}')
        at++;
    return at;
}

/* Passes numbers, up to a brace or the next record's name. */
static text_span take_numbers(parser *p)
{
    const char *start = p->at, *at = find_mark(start, p->end);
    while (at < p->end && *at == ';')
        at = find_mark(find_line_end(at, p->end), p->end);
    if (at < p->end && *at == ':')
        while (at > start && !ends_word(at[-1]))
            at--;
    p->at = at;
    return (text_span){start, at};
}

static scb_status parse_counted_array(parser *p, fbx_type type)
{
    int64_t count = 0;
    const char *after = parse_integer(p->at, p->end, &count);
    if (!after || count < 0)
        return reject(p, "an array's size");
    p->at = after;
    if (!take(p, '{'))
        return reject(p, "'{'");
    if (take(p, 'a') && !take(p, ':'))
        return reject(p, "':'");
    fbx_array array = {.source = take_numbers(p), .encoding = FBX_TEXT, .type = type};
    array.has_count = true;
    array.count = (size_t)count;
    if (!take(p, '}'))
        return reject(p, "'}'");
    return type && type != FBX_BYTES ? fbx_add_array(p->d, array) : SCB_OK;
}

static fbx_value value_of_word(text_span word)
{
    fbx_value value = {0};
    if (parse_integer(word.at, word.end, &value.integer) == word.end) {
        value.number = (double)value.integer;
        if (value.integer != INT64_MAX && value.integer != INT64_MIN)
            return value;
        /* Some writers print ids without a sign. */
        uint64_t bits = 0;
        for (const char *digit = word.at + (*word.at < '0'); digit < word.end; digit++)
            bits = bits * 10 + (uint64_t)(*digit - '0');
        value.integer = (int64_t)(*word.at == '-' ? 0 - bits : bits);
    }
    if (parse_double(word.at, word.end, &value.number) != word.end)
        value = (fbx_value){.text = word};
    return value;
}

/* A value may be missing before a comma. */
static scb_status parse_values(parser *p)
{
    do {
        if (take(p, '"')) {
            const char *quote = memchr(p->at, '"', (size_t)(p->end - p->at));
            if (!quote)
                return import_fail_at(p->d->context, p->d->file, p->at,
                                      "text has no closing quote (truncated)");
            SCB_TRY(fbx_add_value(p->d, (fbx_value){.text = {p->at, quote}}));
            p->at = quote + 1;
            continue;
        }
        text_span word = word_at(p->at, p->end);
        if (word.end < p->end && *word.end == ':')
            break;
        if (word.at < word.end)
            SCB_TRY(fbx_add_value(p->d, value_of_word(word)));
        p->at = word.end;
    } while (take(p, ','));
    return SCB_OK;
}

static scb_status parse_contents(parser *p, text_span name)
{
    fbx_document *d = p->d;
    fbx_type type = fbx_array_type(d, name);
    if (take(p, '*'))
        return parse_counted_array(p, type);
    fbx_array array = {.source = {p->at, p->at}, .encoding = FBX_TEXT, .type = type};
    if (type && type != FBX_BYTES && peek(p) != '"') {
        array.source = take_numbers(p);
        return fbx_add_array(d, array);
    }
    SCB_TRY(parse_values(p));
    array.source.end = p->at;
    if (fbx_is(name, "FBXVersion"))
        d->version = (uint32_t)fbx_value_at(d, &d->records.items[d->records.count - 1], 0).integer;
    return type == FBX_BYTES ? fbx_add_array(d, array) : SCB_OK;
}

static scb_status parse_records(parser *p, int depth)
{
    if (depth > FBX_MAX_RECORD_DEPTH)
        return import_fail_at(p->d->context, p->d->file, p->at, "records nest too deeply");
    while (depth > 0 ? !take(p, '}') : peek(p) != 0) {
        text_span name = word_at(p->at, p->end);
        if (name.at == name.end || name.end == p->end || *name.end != ':')
            return reject(p, depth > 0 ? "an FBX record or '}'" : "an FBX record");
        p->at = name.end + 1;
        size_t index = p->d->records.count;
        SCB_TRY(fbx_open_record(p->d, name));
        SCB_TRY(parse_contents(p, name));
        if (take(p, '{'))
            SCB_TRY(parse_records(p, depth + 1));
        fbx_close_record(p->d, index);
    }
    return SCB_OK;
}

scb_status fbx_parse_ascii(fbx_document *d)
{
    text_span text = scan_text(d->file);
    return parse_records(&(parser){d, text.at, text.end}, 0);
}

/* Each quoted piece is base64 of its own. */
static scb_status decode_pieces(const scan_log *log, fbx_array *array)
{
    const char *at = array->source.at, *end = array->source.end;
    uint8_t *out = array->items;
    for (at = skip_comments(at, end); at < end; at = skip_comments(at + 1, end)) {
        const char *quote = *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
        if (!quote)
            continue;
        out = base64_decode((const uint8_t *)at + 1, (size_t)(quote - at - 1), out);
        if (!out) {
            scan_fail(log, at, "an embedded file is not valid base64");
            return SCB_ERR_INVALID;
        }
        at = quote;
    }
    array->count = (size_t)(out - (uint8_t *)array->items);
    return SCB_OK;
}

/* The keys of version 6 have letters among their numbers. */
static const char *read_any_number(const char *at, const char *end, double *out)
{
    text_span word = word_at(at, end);
    if (parse_double(word.at, word.end, out) == word.end)
        return word.end;
    *out = *at;
    return scan_length(word) == 1 && *at >= 'A' ? word.end : NULL;
}

SCAN_INLINE const char *read_number(fbx_type type, const char *at, const char *end, double *out)
{
    const char *after = NULL;
    if (type == FBX_INTEGERS) {
        bool is_negative = *at == '-';
        int64_t size = 0;
        after = scan_integer(at + is_negative, end, &size);
        *out = (double)size * (is_negative ? -1 : 1);
    } else {
        after = parse_double(at, end, out);
    }
    return after && after < end && *after == ',' ? after : read_any_number(at, end, out);
}

SCAN_INLINE scb_status decode_numbers(const scan_log *log, fbx_array *array, fbx_type type,
                                      size_t room)
{
    const char *at = array->source.at, *end = array->source.end;
    size_t count = 0;
    at = skip_comments(at, end);
    at += at < end && *at == ',';
    for (; (at = skip_comments(at, end)) < end; count++) {
        double number = 0;
        const char *after = read_number(type, at, end, &number);
        if (after && after < end && *after != ',')
            after = skip_comments(after, end);
        if (!after || (after < end && *after != ',')) {
            scan_fail_word(log, after ? after : at, end, after ? "a comma" : "a number");
            return SCB_ERR_INVALID;
        }
        if (count < room)
            fbx_store(type, array->items, count, number);
        at = after + (after < end);
    }
    if (array->has_count && count != array->count) {
        scan_fail(log, array->source.at, "an array of %zu numbers has %zu", array->count, count);
        return SCB_ERR_INVALID;
    }
    array->count = count;
    return SCB_OK;
}

scb_status fbx_decode_ascii(const fbx_document *d, fbx_array *array, scb_error *err)
{
    const scan_log log = {d->file, err};
    size_t room = scan_length(array->source) / (array->type == FBX_BYTES ? 1 : 2) + 1;
    if (array->has_count && array->count < room)
        room = array->count;
    array->items = scb_allocate(room, fbx_item_bytes(array->type));
    if (!array->items)
        return scb_fail_memory(err);
    if (array->type == FBX_BYTES)
        return decode_pieces(&log, array);
    return array->type == FBX_INTEGERS ? decode_numbers(&log, array, FBX_INTEGERS, room)
                                       : decode_numbers(&log, array, array->type, room);
}
