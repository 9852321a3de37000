/* The first pass: counts a chunk's vertices, faces and corners. */
#include "import/obj/chunk.h"

#include "base/sizes.h"
#include "import/text/vectors.h"

/* After so many lines of one kind, more are likely. */
enum { MIN_RUN_LINES = 5 };

static const char *count_words_slowly(const char *at, const char *end, size_t *count)
{
    for (*count = 0; next_word(&at, end); ++*count)
        do
            at++;
        while (at < end && !is_space(*at) && *at != '#' && *at != '\\');
    return at;
}

/* Starts just after the keyword, and returns the statement's end. */
SCAN_INLINE const char *count_words(const char *at, const char *end, size_t *count)
{
#ifdef __SSE2__
    size_t words = 0;
    uint64_t carry = 0;
    for (const char *p = at; end - p >= 32; p += 32) {
        uint64_t ends = match_either(p, '\n', '\r') | match_either(p + 16, '\n', '\r') << 16;
        uint64_t within = (ends - 1) & ~ends & 0xffffffff; /* The bytes before the line's end. */
        if ((match_either(p, '#', '\\') | match_either(p + 16, '#', '\\') << 16) & within)
            break;
        uint64_t spaces = match_space(p) | match_space(p + 16) << 16;
        for (uint64_t firsts = (spaces << 1 | carry) & ~spaces & within; firsts; words++)
            firsts &= firsts - 1;
        carry = spaces >> 31;
        if (ends) {
            *count = words;
            return p + __builtin_ctzll(ends);
        }
    }
#endif
    return count_words_slowly(at, end, count);
}

/* A backslash at the end of a comment or a name is part of it. */
const char *obj_skip_other(const char *at, const char *end)
{
    text_span keyword = {at, find_word_end(at, end)};
    if (*at == '#' || scan_is(keyword, "o") || scan_is(keyword, "g") || scan_is(keyword, "usemtl"))
        return find_line_end(at, end);
    size_t words = 0;
    return count_words_slowly(at, end, &words);
}

/* Counts the lines after the line feed at `at`, for as long as they start as `model` does and have
 * no comment or backslash. Returns the end of the last. Far too few are taken at once to hold a
 * face past the limit. */
SCAN_INLINE const char *count_like_lines(const char *at, const char *end, const char *model,
                                         int kind, size_t *counts)
{
    const byte_vector none = {0};
    bool is_long_keyword = kind == OBJ_UV || kind == OBJ_NORMAL;
    byte_vector lines = none, words = none; /* Each lane counts up to UINT8_MAX. */
    const char *p = at;
    for (size_t left = scb_smaller((size_t)(end - at) / 16, UINT8_MAX); left > 1; left--, p += 16) {
        byte_vector here = load_bytes(p), next = load_bytes(p + 1);
        byte_vector feeds = (byte_vector)(here == '\n');
        byte_vector alike =
            (byte_vector)((next == (uint8_t)model[0]) & (load_bytes(p + 2) == (uint8_t)model[1]));
        if (is_long_keyword)
            alike &= (byte_vector)(load_bytes(p + 3) == ' ');
        byte_vector odd = (byte_vector)((here == '\\') | ((here == '\r') & (next != '\n')));
        if (kind == KIND_FACE)
            odd |= (byte_vector)(here == '#');
        if (is_any_set(odd | (feeds & ~alike)))
            break;
        lines -= feeds;
        words -= (byte_vector)((here <= ' ') & (next > ' '));
    }
    if (p == at)
        return at;
    /* The last line may be unfinished. */
    size_t line_count = sum_bytes(lines) - 1, word_count = sum_bytes(words);
    do {
        p--;
        word_count -= is_space(p[0]) && !is_space(p[1]);
    } while (*p != '\n');
    counts[kind] += line_count;
    if (kind == KIND_FACE)
        counts[CORNERS] += word_count - line_count;
    return p;
}

static const char *count_run(const char *at, const char *end, const char *model, int kind,
                             size_t *counts)
{
    if (kind == KIND_FACE)
        return count_like_lines(at, end, model, KIND_FACE, counts);
    if (kind == OBJ_POSITION)
        return count_like_lines(at, end, model, OBJ_POSITION, counts);
    return count_like_lines(at, end, model, kind, counts);
}

scb_status obj_count_chunk(obj_chunk *c)
{
    size_t counts[COUNTER_COUNT] = {0};
    const char *end = c->text.end;
    int last_kind = KIND_OTHER, like_count = 0;
    for (const char *at = c->text.at; (at = next_line(at, end)) < end;) {
        const char *line = at;
        int kind = take_kind(&at, end);
        if (kind == KIND_OTHER) {
            at = obj_skip_other(at, end);
            like_count = 0;
            continue;
        }
        size_t words = 0;
        at = count_words(at, end, &words);
        counts[kind]++;
        counts[CORNERS] += kind == KIND_FACE ? words : 0;
        if (kind == KIND_FACE && words != 3)
            c->needs |= NEEDS_STARTS;
        if (kind == OBJ_POSITION && words >= 6)
            c->needs |= NEEDS_COLOURS;
        if (kind == KIND_FACE && words > POLYGON_MAX_CORNERS) {
            scan_fail(&c->log, line, "a face has %zu corners; the limit is %u", words,
                      POLYGON_MAX_CORNERS);
            c->log.err->status = SCB_ERR_LIMIT;
            return SCB_ERR_LIMIT;
        }
        like_count = kind == last_kind ? like_count + 1 : 1;
        last_kind = kind;
        if (like_count >= MIN_RUN_LINES) {
            like_count = 0;
            at += at < end && *at == '\r';
            if (at < end && *at == '\n')
                at = count_run(at, end, line, kind, counts);
        }
    }
    memcpy(c->counts, counts, sizeof counts);
    return SCB_OK;
}
