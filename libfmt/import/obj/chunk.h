/* The two passes over a chunk of an OBJ's text, and the syntax that they share. */
#ifndef SCB_IMPORT_OBJ_CHUNK_H
#define SCB_IMPORT_OBJ_CHUNK_H

#include "import/obj/obj.h"

/* Kinds of line, after the three kinds of vertex; and what a chunk counts. */
enum { KIND_FACE = OBJ_INDEX_COUNT, KIND_OTHER, CORNERS = KIND_OTHER, COUNTER_COUNT };

/* Arrays that not every file needs. The first pass guesses from some of the lines. */
enum { NEEDS_STARTS = 1, NEEDS_COLOURS = 2, NEEDS_DOUBLES = 4 };

typedef struct obj_chunk {
    text_span text;
    scan_log log;
    size_t counts[COUNTER_COUNT]; /* The chunk's own; then those of all before it. */
    SCB_ARRAY(obj_statement) statements;
    float brightest;
    unsigned needs;
    size_t lost_attribute_count; /* Corners whose UV or normal does not exist. */
} obj_chunk;

/* Where the second pass writes. */
typedef struct obj_parser {
    obj_data *data;
    void *positions; /* Triples of floats, or of doubles if `all` needs them. */
    uint32_t *starts;
    uint32_t *indices[OBJ_INDEX_COUNT];
    obj_chunk all; /* The totals. */
} obj_parser;

scb_status obj_count_chunk(obj_chunk *c);
/* Another chunk must follow `c`, since its counts say where those of `c` end. */
scb_status obj_read_chunk(const obj_parser *shared, obj_chunk *c);
/* The end of a statement of KIND_OTHER. */
const char *obj_skip_other(const char *at, const char *end);

/* OBJ's v runs up, and ours down. */
static inline void obj_set_uv(float uv[2], double u, double v)
{
    uv[0] = (float)u;
    uv[1] = (float)(1 - v);
}

/* Steps over the keyword of a vertex or face. */
SCAN_INLINE int take_kind(const char **at, const char *end)
{
    const char *p = *at;
    int first = p[0] | 0x20;
    if ((first != 'v' && first != 'f') || end - p < 2)
        return KIND_OTHER;
    if (is_space(p[1])) {
        *at += 1;
        return first == 'v' ? OBJ_POSITION : KIND_FACE;
    }
    int second = p[1] | 0x20;
    if (first != 'v' || (second != 't' && second != 'n') || end - p < 3 || !is_space(p[2]))
        return KIND_OTHER;
    *at += 2;
    return second == 't' ? OBJ_UV : OBJ_NORMAL;
}

/* Blanks, and the line ends that a backslash hides. */
static inline const char *skip_long_gap(const char *at, const char *end)
{
    while ((at = skip_blanks(at, end)) < end && *at == '\\') {
        const char *next = skip_blanks(at + 1, end);
        if (next < end && !is_line_end(*next))
            break;
        at = next + (next < end) + (end - next >= 2 && next[0] == '\r' && next[1] == '\n');
    }
    return at;
}

/* Steps to the statement's next word; or returns false, at the statement's end. */
SCAN_INLINE bool next_word(const char **at, const char *end)
{
    const char *p = *at;
    if (end - p >= 2 && p[0] == ' ' && p[1] >= '+' && p[1] <= '9') {
        *at = p + 1;
        return true;
    }
    if (p == end || is_line_end(*p))
        return false;
    p = skip_long_gap(p, end);
    *at = p < end && *p == '#' ? find_line_end(p, end) : p;
    return *at < end && !is_line_end(**at);
}

#endif
