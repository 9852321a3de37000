/* The first pass: counts a chunk's vertices, faces and corners. */
#include "import/obj/chunk.h"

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

scb_status obj_count_chunk(obj_chunk *c)
{
    size_t counts[COUNTER_COUNT] = {0};
    size_t face_count = 0;
    size_t corner_count = 0;
    const char *end = c->text.end;
    for (const char *at = c->text.at; (at = next_line(at, end)) < end;) {
        const char *line = at;
        int kind = take_kind(&at, end);
        if (kind == KIND_OTHER) {
            at = obj_skip_other(at, end);
            continue;
        }
        size_t words = 0;
        at = count_words(at, end, &words);
        if (kind != KIND_FACE)
            counts[kind]++;
        face_count += kind == KIND_FACE;
        corner_count += kind == KIND_FACE ? words : 0;
        if (kind == KIND_FACE && words != 3)
            c->has_polygons = true;
        if (kind == OBJ_POSITION && words >= 6)
            c->has_colours = true;
        if (kind == KIND_FACE && words > POLYGON_MAX_CORNERS) {
            scan_fail(&c->log, line, "a face has %zu corners; the limit is %u", words,
                      POLYGON_MAX_CORNERS);
            c->log.err->status = SCB_ERR_LIMIT;
            return SCB_ERR_LIMIT;
        }
    }
    counts[KIND_FACE] = face_count;
    counts[CORNERS] = corner_count;
    memcpy(c->counts, counts, sizeof counts);
    return SCB_OK;
}
