/* The second pass: reads a chunk's vertices and faces into their final places. */
#include "base/sizes.h"
#include "import/obj/runs.h"
#include "import/text/scan_numbers.h"

#include <inttypes.h>

enum { MAX_VERTEX_NUMBERS = 7 };
/* To start a run costs as much as to read a few lines, so one that is short is followed by a pause.
 */
enum { SHORT_RUN_LINES = 8, LONGEST_PAUSE_LINES = 256 };

typedef struct run_state {
    face_layouts faces;
    size_t pause;      /* In lines. */
    size_t lines_left; /* Of the pause. */
} run_state;

/* Reads on until the statement ends, with `least` numbers or more. Keeps MAX_VERTEX_NUMBERS. */
static const char *read_numbers(obj_chunk *c, const char *at, size_t least, double *numbers,
                                size_t *count, bool *needs_double)
{
    const char *end = c->text.end;
    size_t found = *count;
    for (; next_word(&at, end); found++) {
        const char *word = at;
        bool wide = false;
        at = scan_coordinate(
            word, end, &numbers[found < MAX_VERTEX_NUMBERS ? found : MAX_VERTEX_NUMBERS], &wide);
        if (!at)
            return scan_fail_word(&c->log, word, end, "a number");
        *needs_double |= wide && found < 3;
    }
    *count = found;
    return found >= least ? at : scan_fail_word(&c->log, at, at, "a number");
}

static void set_colour(obj_chunk *c, const double *numbers, size_t count, float *colour)
{
    for (size_t i = 0; i < 4; i++) {
        colour[i] = count >= 6 && 3 + i < count ? (float)numbers[3 + i] : NAN;
        if (i < 3 && colour[i] > c->brightest && isfinite(colour[i]))
            c->brightest = colour[i];
    }
}

SCAN_INLINE const char *read_vertex(const obj_parser *p, obj_chunk *c, const char *at, int kind,
                                    size_t row)
{
    double numbers[MAX_VERTEX_NUMBERS + 1];
    numbers[0] = numbers[1] = numbers[2] = 0;
    int usual = kind == OBJ_UV ? 2 : 3;
    size_t count = (size_t)usual;
    bool needs_double = false;
    const char *plain = scan_plain_coordinates(skip_blanks(at, c->text.end), c->text.end, usual,
                                               numbers, &needs_double);
    if (!plain) {
        count = 0;
        plain = at;
    }
    at = count && is_line_end(*plain)
             ? plain
             : read_numbers(c, plain, kind == OBJ_UV ? 1 : 3, numbers, &count, &needs_double);
    if (!at)
        return NULL;
    if (kind == OBJ_UV) {
        obj_set_uv(p->data->uvs[row], numbers[0], numbers[1]);
        return at;
    }
    float *narrow = kind == OBJ_NORMAL ? p->data->normals[row] : (float *)p->positions + 3 * row;
    if (kind == OBJ_POSITION && p->all.needs & NEEDS_DOUBLES)
        memcpy((double *)p->positions + 3 * row, numbers, 3 * sizeof *numbers);
    else
        memcpy(narrow, (float[]){(float)numbers[0], (float)numbers[1], (float)numbers[2]},
               3 * sizeof *narrow);
    if (kind == OBJ_POSITION && needs_double)
        c->needs |= NEEDS_DOUBLES;
    if (kind == OBJ_POSITION && count >= 6)
        c->needs |= NEEDS_COLOURS;
    if (kind == OBJ_POSITION && p->data->colours)
        set_colour(c, numbers, count, p->data->colours[row]);
    return at;
}

/* For an index that is not simply 1 to the count. False if it is wrong. */
static bool resolve_index(const obj_parser *p, obj_chunk *c, const char *at, int kind,
                          int64_t index, size_t seen, uint32_t *out)
{
    size_t total = p->all.counts[kind];
    *out = SCB_NONE;
    if (index < 0 && (uint64_t)-index <= seen) {
        *out = (uint32_t)((int64_t)seen + index);
    } else if (kind != OBJ_POSITION) {
        c->lost_attribute_count += index != 0;
    } else {
        scan_fail(&c->log, at, "vertex index %" PRId64 " is out of range: %s %zu", index,
                  index < 0 ? "the lines before it have" : "they run from 1 to",
                  index < 0 ? seen : total);
        return false;
    }
    return true;
}

SCAN_INLINE const char *read_index(const obj_parser *p, obj_chunk *c, const char *word,
                                   const char *at, int kind, const size_t *counts, uint32_t *out)
{
    int64_t index = 0;
    at = scan_integer(at, c->text.end, &index);
    if (!at)
        return scan_fail_word(&c->log, word, c->text.end, "a face's corner");
    *out = (uint32_t)index - 1;
    if ((uint64_t)index - 1 < p->all.counts[kind])
        return at;
    return resolve_index(p, c, word, kind, index, counts[kind], out) ? at : NULL;
}

SCAN_INLINE bool ends_word(const char *at, const char *end)
{
    return at == end || is_space(*at) || *at == '#' || *at == '\\';
}

SCAN_INLINE void add_corner(const obj_parser *p, const uint32_t indices[OBJ_INDEX_COUNT],
                            size_t *counts)
{
    size_t corner = counts[CORNERS]++;
    p->indices[OBJ_POSITION][corner] = indices[OBJ_POSITION];
    if (p->indices[OBJ_UV])
        p->indices[OBJ_UV][corner] = indices[OBJ_UV];
    if (p->indices[OBJ_NORMAL])
        p->indices[OBJ_NORMAL][corner] = indices[OBJ_NORMAL];
}

/* v, v/vt, v//vn or v/vt/vn. */
SCAN_INLINE const char *read_corner(const obj_parser *p, obj_chunk *c, const char *word,
                                    size_t *counts)
{
    const char *end = c->text.end;
    uint32_t indices[OBJ_INDEX_COUNT] = {SCB_NONE, SCB_NONE, SCB_NONE};
    const char *at = read_index(p, c, word, word, OBJ_POSITION, counts, &indices[OBJ_POSITION]);
    if (at && at < end && *at == '/') {
        if (!ends_word(++at, end) && *at != '/')
            at = read_index(p, c, word, at, OBJ_UV, counts, &indices[OBJ_UV]);
        if (at && at < end && *at == '/' && !ends_word(++at, end))
            at = read_index(p, c, word, at, OBJ_NORMAL, counts, &indices[OBJ_NORMAL]);
    }
    if (!at)
        return NULL;
    if (!ends_word(at, end))
        return scan_fail_word(&c->log, word, end, "a face's corner");
    add_corner(p, indices, counts);
    return at;
}

/* The shortcuts take what is usual in a file with these kinds of vertex data, or give NULL. */
SCAN_INLINE const char *read_plain_corner(const obj_parser *p, const char *word, const char *end,
                                          size_t *counts)
{
    uint32_t numbers[OBJ_INDEX_COUNT] = {0};
    const char *at = p->indices[OBJ_NORMAL] ? scan_plain_integers(word, end, '/', 3, numbers)
                     : p->indices[OBJ_UV]   ? scan_plain_integers(word, end, '/', 2, numbers)
                                            : scan_plain_integers(word, end, '/', 1, numbers);
    if (!at || numbers[0] - 1 >= p->all.counts[0] || numbers[1] > p->all.counts[1] ||
        numbers[2] > p->all.counts[2])
        return NULL;
    add_corner(p, (uint32_t[]){numbers[0] - 1, numbers[1] - 1, numbers[2] - 1}, counts);
    return at;
}

/* The first `size` corners, 3 or 4, of a face that has only positions. */
SCAN_INLINE const char *read_plain_polygon(const obj_parser *p, const char *at, const char *end,
                                           int size, size_t *counts)
{
    uint32_t numbers[4] = {0};
    at = scan_plain_integers(at + 1, end, ' ', size, numbers);
    if (!at)
        return NULL;
#pragma GCC unroll 4
    for (int i = 0; i < size; i++)
        if (numbers[i] - 1 >= p->all.counts[OBJ_POSITION])
            return NULL;
    uint32_t *corners = p->indices[OBJ_POSITION] + counts[CORNERS];
#pragma GCC unroll 4
    for (int i = 0; i < size; i++)
        corners[i] = numbers[i] - 1;
    counts[CORNERS] += (size_t)size;
    return at;
}

SCAN_INLINE const char *read_face(const obj_parser *p, obj_chunk *c, const char *at,
                                  const char *end, size_t *counts)
{
    size_t first_corner = counts[CORNERS];
    if (p->starts)
        p->starts[counts[KIND_FACE]] = (uint32_t)first_corner;
    counts[KIND_FACE]++;
    const char *plain = NULL;
    if (!p->indices[OBJ_UV] && !p->indices[OBJ_NORMAL] && *at == ' ') {
        plain = p->starts ? read_plain_polygon(p, at, end, 4, counts) : NULL;
        plain = plain ? plain : read_plain_polygon(p, at, end, 3, counts);
    }
    for (at = plain ? plain : at; at && next_word(&at, end);) {
        plain = read_plain_corner(p, at, end, counts);
        at = plain ? plain : read_corner(p, c, at, counts);
    }
    if (!p->starts && counts[CORNERS] - first_corner != 3)
        c->needs |= NEEDS_STARTS;
    return at;
}

static const char *keep_statement(obj_chunk *c, const char *at, const size_t *counts)
{
    obj_statement statement = {{at, obj_skip_other(at, c->text.end)},
                               (uint32_t)counts[KIND_FACE],
                               (uint32_t)counts[OBJ_POSITION]};
    bool is_comment =
        *at == '#' && (scan_length(statement.line) < 5 || memcmp(at, "#MRGB", 5) != 0);
    if (!is_comment && !SCB_PUSH(&c->statements, statement))
        return scan_fail_memory(&c->log);
    return statement.line.end;
}

/* Reads the lines that are like `line`, which has just been read. */
static const char *read_run(const obj_parser *p, const obj_chunk *c, run_state *runs, int kind,
                            text_span line, size_t *counts)
{
    const char *end = c->text.end, *at = skip_space(line.end, end);
    runs->lines_left = 0;
    if (at - c->text.at <= RUN_MAX_DIGITS || end - at < RUN_MAX_LINE_BYTES)
        return at;
    size_t first = counts[kind];
    at = kind == KIND_FACE
             ? obj_read_face_run(p, &runs->faces, (text_span){line.at, at}, end, counts)
             : obj_read_vertex_run(p, kind, at, end, counts);
    bool is_short = counts[kind] - first < SHORT_RUN_LINES;
    runs->pause = is_short ? scb_smaller(2 * runs->pause + 1, LONGEST_PAUSE_LINES) : 0;
    runs->lines_left = runs->pause;
    return at;
}

scb_status obj_read_chunk(const obj_parser *shared, obj_chunk *c)
{
    /* Local copies stay in registers, since no store to the arrays can alias them. */
    const obj_parser local = *shared;
    const obj_parser *p = &local;
    size_t counts[COUNTER_COUNT];
    memcpy(counts, c->counts, sizeof counts);
    c->statements.count = c->lost_attribute_count = 0;
    const char *end = c->text.end;
    const char *at = c->text.at;
    run_state runs = {0};
    while (at && (at = next_line(at, end)) < end) {
        const char *line = at;
        int kind = take_kind(&at, end);
        if (kind == KIND_FACE)
            at = read_face(p, c, at, end, counts);
        else if (kind == OBJ_POSITION)
            at = read_vertex(p, c, at, OBJ_POSITION, counts[OBJ_POSITION]++);
        else if (kind == OBJ_UV)
            at = read_vertex(p, c, at, OBJ_UV, counts[OBJ_UV]++);
        else if (kind == OBJ_NORMAL)
            at = read_vertex(p, c, at, OBJ_NORMAL, counts[OBJ_NORMAL]++);
        else
            at = keep_statement(c, at, counts);
        if (at && kind != KIND_OTHER && runs.lines_left-- == 0)
            at = read_run(shared, c, &runs, kind, (text_span){line, at}, counts);
    }
    if (at && memcmp(counts, c[1].counts, sizeof counts) != 0)
        at = scan_fail(&c->log, NULL, "the file changed while it was read");
    return at ? SCB_OK : c->log.err->status;
}
