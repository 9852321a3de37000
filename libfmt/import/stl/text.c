/* ASCII STL. */
#include "import/stl/stl.h"
#include "import/text/scan_numbers.h"

enum { TEXT_CHUNK_BYTES = 8 << 20 };

static const char *read_vertex(stl_chunk *c, stl_piece *p, const char *at, const char *end)
{
    double point[3];
    const char *plain =
        scan_plain_coordinates(skip_space(at, end), end, 3, point, &p->needs_double);
    for (int axis = 0; axis < 3 && !plain; axis++) {
        const char *number = skip_space(at, end);
        at = scan_coordinate(number, end, &point[axis], &p->needs_double);
        if (!at)
            return scan_fail_word(&c->log, number, end, "a number");
    }
    uint64_t vertex[TEXT_WORDS];
    memcpy(vertex, point, sizeof vertex);
    if (!SCB_RESERVE(&p->vertices, TEXT_WORDS) || !SCB_RESERVE(&p->corners, 1))
        return scan_fail_memory(&c->log);
    add_corner(p, c->cache, vertex, TEXT_WORDS);
    return plain ? plain : at;
}

/* If the next word is the keyword, in any letter case, steps over it. */
SCAN_INLINE bool take(const char **at, const char *end, const char *keyword)
{
    const char *word = skip_space(*at, end);
    size_t length = strlen(keyword);
    uint64_t seen = 0;
    uint64_t wanted = 0;
    if ((size_t)(end - word) >= sizeof seen)
        memcpy(&seen, word, sizeof seen);
    else
        memcpy(&seen, word, (size_t)(end - word));
    memcpy(&wanted, keyword, length);
    uint64_t lower_case = seen | 0x2020202020202020;
    bool differs = (lower_case ^ wanted) << (64 - 8 * length) != 0; /* In `length` bytes. */
    if (differs || (word + length < end && !is_space(word[length])))
        return false;
    *at = word + length;
    return true;
}

/* The same for a keyword to which some writers join a name. */
static bool take_start(const char **at, const char *end, const char *keyword)
{
    size_t length = strlen(keyword);
    if ((size_t)(end - *at) < length || !scan_is((text_span){*at, *at + length}, keyword))
        return false;
    *at += length;
    return true;
}

static const char *fail_keyword(stl_chunk *c, const char *at, const char *end, const char *expected)
{
    const char *word = skip_space(at, end);
    if (find_word_end(word, end) == end)
        return scan_fail(&c->log, at, "the file ends early (truncated), within a facet");
    return scan_fail_word(&c->log, word, end, expected);
}

/* The normal is not kept: the corners' order gives it. */
static const char *read_facet(stl_chunk *c, const char *at, const char *end)
{
    if (take(&at, end, "normal"))
        for (int i = 0; i < 3 && (at = skip_blanks(at, end)) < end && !is_line_end(*at); i++)
            at = find_word_end(at, end);
    if (!take(&at, end, "outer") || !take(&at, end, "loop"))
        return fail_keyword(c, at, end, "'outer loop'");
    for (int corner = 0; corner < 3 && at; corner++) {
        if (!take(&at, end, "vertex"))
            return fail_keyword(c, at, end, "'vertex'");
        at = read_vertex(c, &c->pieces.items[c->pieces.count - 1], at, end);
    }
    if (at && !take(&at, end, "endloop") && !(take(&at, end, "end") && take(&at, end, "loop")))
        return fail_keyword(c, at, end, "'endloop', after three vertices,");
    if (at && !take(&at, end, "endfacet") && !(take(&at, end, "end") && take(&at, end, "facet")))
        return fail_keyword(c, at, end, "'endfacet'");
    return at;
}

/* A name fills its line, unless the whole file is one line. */
static const char *find_name_end(const char *at, const char *end)
{
    for (;; at = find_word_end(at, end)) {
        const char *next = at = skip_blanks(at, end);
        if (at == end || is_line_end(*at) ||
            (take(&next, end, "facet") && take(&next, end, "normal")))
            return at;
    }
}

scb_status stl_read_text(stl_chunk *c, text_span text)
{
    const char *end = text.end;
    const char *at = text.at;
    while (at && (at = skip_space(at, end)) < end) {
        c->closed = false;
        if (take(&at, end, "facet")) {
            at = read_facet(c, at, end);
        } else if (take_start(&at, end, "solid")) {
            text_span name = {at, find_name_end(at, end)};
            bool added = SCB_PUSH(&c->pieces, (stl_piece){.name = scan_trim(name)});
            at = added ? name.end : scan_fail_memory(&c->log);
        } else if (take_start(&at, end, "endsolid") || take(&at, end, "end")) {
            c->closed = true;
            at = find_name_end(at, end);
        } else if (take(&at, end, "color")) {
            at = find_line_end(at, end);
        } else {
            at = scan_fail_word(&c->log, at, end, "'solid', 'facet' or 'endsolid'");
        }
    }
    return at ? SCB_OK : c->log.err->status;
}

static bool ends_facet(text_span line)
{
    return scan_is(line, "endfacet");
}

scb_status stl_split_text(stl *s)
{
    text_span text = scan_trim(scan_text(s->file));
    if (text.at == text.end)
        return import_fail(s->context, s->file, "the file is empty");
    bool done = scan_split(text, TEXT_CHUNK_BYTES, ends_facet, &s->spans);
    return done ? SCB_OK : import_fail_memory(s->context);
}
