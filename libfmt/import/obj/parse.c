/* Reads an OBJ's vertices and faces in two parallel passes. The first counts them in each chunk,
 * so that the second writes to their final places and can check every index where it stands. */
#include "import/obj/obj.h"

#include "import/text/scan_numbers.h"

#include <assert.h>
#include <inttypes.h>
#include <stdatomic.h>

enum { KIND_FACE = OBJ_INDEX_COUNT, KIND_OTHER, CORNERS = KIND_OTHER, COUNTER_COUNT };
enum { MAX_VERTEX_NUMBERS = 7 };

typedef struct chunk {
    text_span text;
    size_t counts[COUNTER_COUNT]; /* The chunk's own; then those of all before it. */
    SCB_ARRAY(obj_statement) statements;
    scan_problem problem;
    float brightest;
    bool has_polygons;
    bool has_colours;
    bool needs_double;
    bool lacks_attributes;
} chunk;

typedef struct parser {
    obj_data *data;
    void *positions; /* Triples of floats, or of doubles if `all` needs them. */
    uint32_t *starts;
    uint32_t *indices[OBJ_INDEX_COUNT];
    chunk all;
} parser;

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
static const char *skip_long_gap(const char *at, const char *end)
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
    if (end - p >= 2 && p[0] == ' ' && (unsigned)(p[1] - '+') <= '9' - '+') {
        *at = p + 1;
        return true;
    }
    if (p == end || is_line_end(*p))
        return false;
    p = skip_long_gap(p, end);
    *at = p < end && *p == '#' ? find_line_end(p, end) : p;
    return *at < end && !is_line_end(**at);
}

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
        uint64_t within = (ends - 1) & ~ends & 0xffffffff;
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
static const char *skip_other(const char *at, const char *end)
{
    text_span keyword = {at, find_word_end(at, end)};
    if (*at == '#' || scan_is(keyword, "o") || scan_is(keyword, "g") || scan_is(keyword, "usemtl"))
        return find_line_end(at, end);
    size_t words = 0;
    return count_words_slowly(at, end, &words);
}

static void count_chunk(chunk *c)
{
    size_t counts[COUNTER_COUNT] = {0};
    size_t face_count = 0;
    size_t corner_count = 0;
    const char *end = c->text.end;
    for (const char *at = c->text.at; (at = next_line(at, end)) < end;) {
        const char *line = at;
        int kind = take_kind(&at, end);
        if (kind == KIND_OTHER) {
            at = skip_other(at, end);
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
            scan_fail(&c->problem, line, "a face has %zu corners; the limit is %u", words,
                      POLYGON_MAX_CORNERS);
            c->problem.status = SCB_ERR_LIMIT;
            return;
        }
    }
    counts[KIND_FACE] = face_count;
    counts[CORNERS] = corner_count;
    memcpy(c->counts, counts, sizeof counts);
}

/* Reads on until the statement ends, with `least` numbers or more. Keeps MAX_VERTEX_NUMBERS. */
static const char *read_numbers(chunk *c, const char *at, size_t least, double *numbers,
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
            return scan_fail_word(&c->problem, word, end, "a number");
        *needs_double |= wide & (found < 3);
    }
    *count = found;
    return found >= least ? at : scan_fail_word(&c->problem, at, at, "a number");
}

static void set_colour(chunk *c, const double *numbers, size_t count, float *colour)
{
    for (size_t i = 0; i < 4; i++) {
        colour[i] = count >= 6 && 3 + i < count ? (float)numbers[3 + i] : NAN;
        if (i < 3 && colour[i] > c->brightest && isfinite(colour[i]))
            c->brightest = colour[i];
    }
}

SCAN_INLINE const char *read_vertex(const parser *p, chunk *c, const char *at, int kind, size_t row)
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
        p->data->uvs[row][0] = (float)numbers[0];
        p->data->uvs[row][1] = (float)(1 - numbers[1]);
        return at;
    }
    float *narrow = kind == OBJ_NORMAL ? p->data->normals[row] : (float *)p->positions + 3 * row;
    if (kind == OBJ_POSITION && p->all.needs_double)
        memcpy((double *)p->positions + 3 * row, numbers, 3 * sizeof *numbers);
    else
        memcpy(narrow, (float[]){(float)numbers[0], (float)numbers[1], (float)numbers[2]},
               3 * sizeof *narrow);
    if (kind == OBJ_POSITION && needs_double)
        c->needs_double = true;
    if (kind == OBJ_POSITION && p->data->colours)
        set_colour(c, numbers, count, p->data->colours[row]);
    return at;
}

/* For an index that is not simply 1 to the count. False if it is wrong. */
static bool resolve_index(const parser *p, chunk *c, const char *at, int kind, int64_t index,
                          size_t seen, uint32_t *out)
{
    static const char *const names[] = {"vertex", "texture coordinate", "normal"};
    size_t total = p->all.counts[kind];
    *out = SCB_NONE;
    if (index < 0 && (uint64_t)-index <= seen) {
        *out = (uint32_t)((int64_t)seen + index);
    } else if (kind != OBJ_POSITION && (index == 0 || total == 0)) {
        c->lacks_attributes |= index != 0;
    } else {
        scan_fail(&c->problem, at, "%s index %" PRId64 " is out of range: %s %zu", names[kind],
                  index, index < 0 ? "the lines before it have" : "they run from 1 to",
                  index < 0 ? seen : total);
        return false;
    }
    return true;
}

SCAN_INLINE const char *read_index(const parser *p, chunk *c, const char *word, const char *at,
                                   int kind, const size_t *counts, uint32_t *out)
{
    int64_t index = 0;
    at = scan_integer(at, c->text.end, &index);
    if (!at)
        return scan_fail_word(&c->problem, word, c->text.end, "a face's corner");
    *out = (uint32_t)index - 1;
    if ((uint64_t)index - 1 < p->all.counts[kind])
        return at;
    return resolve_index(p, c, word, kind, index, counts[kind], out) ? at : NULL;
}

SCAN_INLINE bool ends_word(const char *at, const char *end)
{
    return at == end || is_space(*at) || *at == '#' || *at == '\\';
}

SCAN_INLINE void add_corner(const parser *p, const uint32_t indices[OBJ_INDEX_COUNT],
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
SCAN_INLINE const char *read_corner(const parser *p, chunk *c, const char *word, size_t *counts)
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
        return scan_fail_word(&c->problem, word, end, "a face's corner");
    add_corner(p, indices, counts);
    return at;
}

/* The shortcuts take what is usual in a file with these kinds of vertex data, or give NULL. */
SCAN_INLINE const char *read_plain_corner(const parser *p, const char *word, const char *end,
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

SCAN_INLINE const char *read_plain_triangle(const parser *p, const char *at, const char *end,
                                            size_t *counts)
{
    uint32_t numbers[3] = {0};
    if (p->indices[OBJ_UV] || p->indices[OBJ_NORMAL] || *at != ' ')
        return NULL;
    at = scan_plain_integers(at + 1, end, ' ', 3, numbers);
    size_t total = p->all.counts[OBJ_POSITION];
    if (!at || numbers[0] - 1 >= total || numbers[1] - 1 >= total || numbers[2] - 1 >= total)
        return NULL;
    uint32_t *corners = p->indices[OBJ_POSITION] + counts[CORNERS];
    corners[0] = numbers[0] - 1;
    corners[1] = numbers[1] - 1;
    corners[2] = numbers[2] - 1;
    counts[CORNERS] += 3;
    return at;
}

SCAN_INLINE const char *read_face(const parser *p, chunk *c, const char *at, const char *end,
                                  size_t *counts)
{
    if (p->starts)
        p->starts[counts[KIND_FACE]] = (uint32_t)counts[CORNERS];
    counts[KIND_FACE]++;
    const char *plain = read_plain_triangle(p, at, end, counts);
    for (at = plain ? plain : at; at && next_word(&at, end);) {
        plain = read_plain_corner(p, at, end, counts);
        at = plain ? plain : read_corner(p, c, at, counts);
    }
    return at;
}

static const char *keep_statement(chunk *c, const char *at, size_t face)
{
    obj_statement statement = {{at, skip_other(at, c->text.end)}, (uint32_t)face};
    bool is_comment =
        *at == '#' && (scan_length(statement.line) < 5 || memcmp(at, "#MRGB", 5) != 0);
    if (!is_comment && !SCB_PUSH(&c->statements, statement))
        return scan_fail_memory(&c->problem);
    return statement.line.end;
}

static void read_chunk(const parser *shared, chunk *c)
{
    /* Local copies, which no store to the arrays can be thought to change. */
    const parser local = *shared;
    const parser *p = &local;
    size_t counts[COUNTER_COUNT];
    memcpy(counts, c->counts, sizeof counts);
    c->statements.count = 0;
    const char *end = c->text.end;
    for (const char *at = c->text.at; at && (at = next_line(at, end)) < end;) {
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
            at = keep_statement(c, at, counts[KIND_FACE]);
    }
    assert(c->problem.status != SCB_OK || memcmp(counts, c[1].counts, sizeof counts) == 0);
}

static void *allocate_if(workspace *space, bool wanted, size_t count, size_t size, bool *failed)
{
    void *block = wanted ? workspace_allocate(space, count, size) : NULL;
    *failed |= wanted && !block;
    return block;
}

static bool allocate_arrays(parser *p)
{
    obj_data *data = p->data;
    workspace *space = &data->space;
    const size_t *counts = p->all.counts;
    bool failed = false;
    p->positions = allocate_if(space, true, counts[OBJ_POSITION], 3 * sizeof(float), &failed);
    data->colours = allocate_if(space, p->all.has_colours, counts[OBJ_POSITION],
                                sizeof *data->colours, &failed);
    data->uvs = allocate_if(space, counts[OBJ_UV], counts[OBJ_UV], sizeof *data->uvs, &failed);
    data->normals =
        allocate_if(space, counts[OBJ_NORMAL], counts[OBJ_NORMAL], sizeof *data->normals, &failed);
    p->starts =
        allocate_if(space, p->all.has_polygons, counts[KIND_FACE] + 1, sizeof *p->starts, &failed);
    if (p->starts)
        p->starts[counts[KIND_FACE]] = (uint32_t)counts[CORNERS];
    for (int kind = 0; kind < OBJ_INDEX_COUNT; kind++)
        p->indices[kind] = allocate_if(space, kind == OBJ_POSITION || counts[kind], counts[CORNERS],
                                       sizeof(uint32_t), &failed);
    data->vertex_count = (uint32_t)counts[OBJ_POSITION];
    data->polygons =
        (polygon_list){p->indices[OBJ_POSITION], p->starts, (uint32_t)counts[KIND_FACE]};
    data->corner_uvs = p->indices[OBJ_UV];
    data->corner_normals = p->indices[OBJ_NORMAL];
    return !failed;
}

/* `chunks` has a spare, empty one at its end, which receives the totals. */
static scb_status sum_counts(import_context *context, const import_file *file, parser *p,
                             chunk *chunks, size_t count)
{
    for (chunk *c = chunks; c <= chunks + count; c++) {
        SCB_TRY(scan_report(context, file, &c->problem));
        p->all.has_polygons |= c->has_polygons;
        p->all.has_colours |= c->has_colours;
        for (int counter = 0; counter < COUNTER_COUNT; counter++) {
            size_t own = c->counts[counter];
            c->counts[counter] = p->all.counts[counter];
            p->all.counts[counter] += own;
            if (p->all.counts[counter] > MESH_MAX_COUNT)
                return import_fail_as(context, SCB_ERR_LIMIT, file,
                                      "more than %u vertices or corners", MESH_MAX_COUNT);
        }
    }
    return allocate_arrays(p) ? SCB_OK : import_fail_memory(context);
}

static scb_status join_results(import_context *context, const import_file *file, parser *p,
                               const chunk *chunks, size_t count)
{
    obj_data *data = p->data;
    for (const chunk *c = chunks; c < chunks + count; c++) {
        SCB_TRY(scan_report(context, file, &c->problem));
        p->all.lacks_attributes |= c->lacks_attributes;
        p->all.brightest = fmaxf(p->all.brightest, c->brightest);
        for (size_t i = 0; i < c->statements.count; i++)
            if (!SCB_PUSH(&data->statements, c->statements.items[i]))
                return import_fail_memory(context);
    }
    if (p->all.lacks_attributes)
        import_warn(context, file, "faces name texture coordinates or normals, but there are none");
    /* Some scanners write bytes; others overshoot 1 a little. */
    if (data->colours)
        mesh_decode_colours(&data->space, data->colours, data->vertex_count,
                            p->all.brightest >= 2 ? 255 : 1);
    data->positions = (scb_array){p->positions, p->all.needs_double ? 24 : 12};
    data->position_type = p->all.needs_double ? SCB_FLOAT64 : SCB_FLOAT32;
    return SCB_OK;
}

/* Gives up, with false, as soon as floats turn out to be too narrow. */
static bool read_all(const parser *p, chunk *chunks, size_t count, uint32_t thread_count)
{
    atomic_bool too_narrow = false;
#pragma omp parallel for schedule(dynamic, 4) num_threads(thread_count)
    for (size_t i = 0; i < count; i++) {
        if (!too_narrow)
            read_chunk(p, &chunks[i]);
        if (chunks[i].needs_double && !p->all.needs_double)
            too_narrow = true;
    }
    return !too_narrow;
}

static scb_status read_chunks(import_context *context, const import_file *file, obj_data *data,
                              chunk *chunks, size_t count)
{
    parser p = {.data = data};
    uint32_t thread_count = file->size > SCAN_PARALLEL_BYTES ? context->options.thread_count : 1;
#pragma omp parallel for schedule(dynamic, 4) num_threads(thread_count)
    for (size_t i = 0; i < count; i++)
        count_chunk(&chunks[i]);
    SCB_TRY(sum_counts(context, file, &p, chunks, count));
    if (!read_all(&p, chunks, count, thread_count)) {
        workspace_release(&data->space, p.positions);
        p.all.needs_double = true;
        p.positions = workspace_allocate(&data->space, data->vertex_count, 3 * sizeof(double));
        if (!p.positions)
            return import_fail_memory(context);
        read_all(&p, chunks, count, thread_count);
    }
    return join_results(context, file, &p, chunks, count);
}

static bool is_complete(text_span line)
{
    return line.end[-1] != '\\';
}

scb_status obj_parse(import_context *context, const import_file *file, obj_data *data)
{
    text_span text = scan_text(file);
    text_spans texts = {0};
    chunk *chunks = scan_split(text, scan_chunk_bytes(text), is_complete, &texts)
                        ? calloc(texts.count + 1, sizeof *chunks)
                        : NULL;
    for (size_t i = 0; chunks && i < texts.count; i++)
        chunks[i].text = texts.items[i];
    scb_status status = chunks ? read_chunks(context, file, data, chunks, texts.count)
                               : import_fail_memory(context);
    for (size_t i = 0; chunks && i < texts.count; i++)
        free(chunks[i].statements.items);
    free(chunks);
    free(texts.items);
    return status;
}
