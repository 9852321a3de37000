/* STL, binary and ASCII. The format repeats each vertex about six times; a small cache joins the
 * repeats that lie near each other in the file, which more than halves the mesh. */
#include "import/mesh.h"
#include "import/text/scan_numbers.h"

enum {
    HEADER_BYTES = 84,
    FACET_BYTES = 50,
    FACETS_PER_CHUNK = 65536,
    TEXT_CHUNK_BYTES = 8 << 20,
    CACHE_BITS = 16,
    BINARY_WORDS = 2, /* Three floats and a colour. */
    TEXT_WORDS = 3,   /* Three doubles. */
    HAS_COLOUR = 0x8000
};

/* The facets of one solid within one chunk. */
typedef struct piece {
    SCB_ARRAY(uint64_t) vertices; /* Of BINARY_WORDS or TEXT_WORDS each. */
    SCB_ARRAY(uint32_t) corners;
    text_span name; /* Set if a solid starts here. */
    size_t first_vertex;
    size_t first_corner;
    uint32_t vertex_count;
    bool needs_double;
    bool coloured;
} piece;

typedef struct chunk {
    SCB_ARRAY(piece) pieces;
    uint32_t *cache;
    scan_problem problem;
    bool closed; /* The last keyword ends a solid. */
} chunk;

typedef struct stl {
    import_context *context;
    const import_file *file;
    chunk *chunks;
    size_t chunk_count;
    SCB_ARRAY(piece *) pieces;
    SCB_ARRAY(scb_instance_input) solids;
    size_t words;
    const unsigned char *default_colour; /* RGBA; only Materialise Magics writes it. */
} stl;

/* The piece must have room for the vertex and the corner. */
SCAN_INLINE void add_corner(piece *p, uint32_t *cache, const uint64_t *vertex, size_t words)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < words; i++)
        hash = (hash ^ hash >> 29 ^ vertex[i]) * 0x9e3779b97f4a7c15;
    uint32_t *slot = &cache[hash >> (64 - CACHE_BITS)];
    if (*slot >= p->vertex_count ||
        memcmp(p->vertices.items + *slot * words, vertex, words * sizeof *vertex) != 0) {
        memcpy(p->vertices.items + p->vertices.count, vertex, words * sizeof *vertex);
        p->vertices.count += words;
        *slot = p->vertex_count++;
    }
    p->corners.items[p->corners.count++] = *slot;
}

/* Gives HAS_COLOUR and 5 bits a channel with red highest, as VisCAM writes it, or 0. */
static uint64_t facet_colour(const stl *s, const char *facet)
{
    uint16_t bits = 0;
    memcpy(&bits, facet + 48, sizeof bits);
    if (!s->default_colour)
        return bits & HAS_COLOUR ? bits : 0;
    return bits & HAS_COLOUR ? 0 : HAS_COLOUR | (bits & 31U) << 10 | (bits & 0x3e0U) | bits >> 10;
}

static bool read_binary_chunk(const stl *s, chunk *c, const char *facet, size_t count)
{
    piece p = {0};
    bool done = SCB_RESERVE(&p.corners, 3 * count);
    for (; count > 0 && done && (done = SCB_RESERVE(&p.vertices, (size_t)3 * BINARY_WORDS));
         count--, facet += FACET_BYTES) {
        uint64_t colour = facet_colour(s, facet);
        p.coloured |= colour != 0;
        for (size_t corner = 1; corner <= 3; corner++) {
            uint64_t xy = 0;
            uint32_t z = 0;
            memcpy(&xy, facet + 12 * corner, sizeof xy);
            memcpy(&z, facet + 12 * corner + 8, sizeof z);
            add_corner(&p, c->cache, (uint64_t[]){xy, z | colour << 32}, BINARY_WORDS);
        }
    }
    c->pieces.items[0] = p;
    return done;
}

static const char *read_vertex(chunk *c, piece *p, const char *at, const char *end)
{
    double point[3];
    const char *plain =
        scan_plain_coordinates(skip_space(at, end), end, 3, point, &p->needs_double);
    for (int axis = 0; axis < 3 && !plain; axis++) {
        const char *number = skip_space(at, end);
        at = scan_coordinate(number, end, &point[axis], &p->needs_double);
        if (!at)
            return scan_fail_word(&c->problem, number, end, "a number");
    }
    uint64_t vertex[TEXT_WORDS];
    memcpy(vertex, point, sizeof vertex);
    if (!SCB_RESERVE(&p->vertices, TEXT_WORDS) || !SCB_RESERVE(&p->corners, 1))
        return scan_fail_memory(&c->problem);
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
    if (((seen | 0x2020202020202020) ^ wanted) << (64 - 8 * length) != 0 ||
        (word + length < end && !is_space(word[length])))
        return false;
    *at = word + length;
    return true;
}

static const char *fail_keyword(chunk *c, const char *at, const char *end, const char *expected)
{
    const char *word = skip_space(at, end);
    if (find_word_end(word, end) == end)
        return scan_fail(&c->problem, at, "the file ends early (truncated), within a facet");
    return scan_fail_word(&c->problem, word, end, expected);
}

/* The normal is not kept: the corners' order gives it. */
static const char *read_facet(chunk *c, const char *at, const char *end)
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

static void read_text_chunk(chunk *c, text_span text)
{
    const char *end = text.end;
    for (const char *at = text.at; at && (at = skip_space(at, end)) < end;) {
        c->closed = false;
        if (take(&at, end, "facet")) {
            at = read_facet(c, at, end);
        } else if (take(&at, end, "solid")) {
            text_span name = {at, find_name_end(at, end)};
            bool added = SCB_PUSH(&c->pieces, (piece){.name = scan_trim(name)});
            at = added ? name.end : scan_fail_memory(&c->problem);
        } else if (take(&at, end, "endsolid") || take(&at, end, "end")) {
            c->closed = true;
            at = find_name_end(at, end);
        } else if (take(&at, end, "color")) {
            at = find_line_end(at, end);
        } else {
            at = scan_fail_word(&c->problem, at, end, "'solid', 'facet' or 'endsolid'");
        }
    }
}

static bool ends_facet(text_span line)
{
    return scan_is(line, "endfacet");
}

/* Reads the text's chunks or, without them, `facet_count` binary facets. */
static scb_status read_chunks(stl *s, const text_span *texts, size_t count, size_t facet_count)
{
    s->chunks = calloc(count + 1, sizeof *s->chunks);
    if (!s->chunks)
        return import_fail_memory(s->context);
    s->chunk_count = count;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(s->context->options.thread_count) if (count > 1)
    for (size_t i = 0; i < count; i++) {
        chunk *c = &s->chunks[i];
        size_t first = i * FACETS_PER_CHUNK;
        c->cache = calloc((size_t)1 << CACHE_BITS, sizeof *c->cache);
        bool ready = c->cache && SCB_PUSH(&c->pieces, (piece){0});
        if (ready && texts)
            read_text_chunk(c, texts[i]);
        else if (!ready ||
                 !read_binary_chunk(s, c, s->file->data + HEADER_BYTES + first * FACET_BYTES,
                                    i + 1 < count ? FACETS_PER_CHUNK : facet_count - first))
            scan_fail_memory(&c->problem);
        free(c->cache);
    }
    for (size_t i = 0; i < count; i++) {
        SCB_TRY(scan_report(s->context, s->file, &s->chunks[i].problem));
        for (size_t p = 0; p < s->chunks[i].pieces.count; p++)
            if (!SCB_PUSH(&s->pieces, &s->chunks[i].pieces.items[p]))
                return import_fail_memory(s->context);
    }
    return SCB_OK;
}

static scb_status read_text(stl *s)
{
    s->words = TEXT_WORDS;
    text_span text = scan_trim(scan_text(s->file));
    if (text.at == text.end)
        return import_fail(s->context, s->file, "the file is empty");
    text_spans texts = {0};
    scb_status status = scan_split(text, TEXT_CHUNK_BYTES, ends_facet, &texts)
                            ? read_chunks(s, texts.items, texts.count, 0)
                            : import_fail_memory(s->context);
    free(texts.items);
    if (status == SCB_OK && !s->chunks[s->chunk_count - 1].closed)
        import_warn(s->context, s->file, "'endsolid' is missing; the file may be truncated");
    return status;
}

static uint32_t stated_count(const import_file *file)
{
    uint32_t count = 0;
    memcpy(&count, file->data + HEADER_BYTES - sizeof count, sizeof count);
    return count;
}

static scb_status read_binary(stl *s)
{
    const import_file *file = s->file;
    if (file->size < HEADER_BYTES)
        return import_fail(s->context, file, "the file ends early (truncated), within its header");
    size_t count = stated_count(file);
    size_t room = (file->size - HEADER_BYTES) / FACET_BYTES;
    if (count > room)
        return import_fail(s->context, file,
                           "the file ends early (truncated): it holds %zu of its %zu triangles",
                           room, count);
    /* Writers that stream cannot go back to fill in the count. */
    if (count == 0 && (file->size - HEADER_BYTES) % FACET_BYTES == 0)
        count = room;
    if (count < room)
        import_warn(s->context, file, "%zu bytes follow the %zu triangles that the header counts",
                    file->size - HEADER_BYTES - count * FACET_BYTES, count);
    const unsigned char *colour = memmem(file->data, HEADER_BYTES - 8, "COLOR=", 6);
    s->default_colour = colour ? colour + 6 : NULL;
    s->words = BINARY_WORDS;
    return read_chunks(s, NULL, (count + FACETS_PER_CHUNK - 1) / FACETS_PER_CHUNK, count);
}

/* Many binary files start with "solid" too, so that word decides nothing. */
static bool is_text(const import_file *file)
{
    if (file->size >= HEADER_BYTES &&
        file->size - HEADER_BYTES == (uint64_t)stated_count(file) * FACET_BYTES)
        return false;
    for (size_t i = 0; i < file->size && i < HEADER_BYTES + 4 * FACET_BYTES; i++)
        if ((unsigned char)file->data[i] < '\t')
            return false;
    return true;
}

static void unpack_colour(const stl *s, uint64_t bits, float out[4])
{
    for (int channel = 0; channel < 4; channel++) {
        if (bits && channel < 3)
            out[channel] = (float)(bits >> (10 - 5 * channel) & 31) * 255 / 31;
        else
            out[channel] =
                s->default_colour && channel < 3 ? (float)s->default_colour[channel] : 255;
    }
}

static void free_piece(piece *p)
{
    free(p->vertices.items);
    free(p->corners.items);
    p->vertices.items = NULL;
    p->corners.items = NULL;
}

static void move_piece(const stl *s, piece *p, bool needs_double, void *positions,
                       float (*colours)[4], uint32_t *corners)
{
    for (size_t i = 0; i < p->corners.count; i++)
        corners[p->first_corner + i] = (uint32_t)p->first_vertex + p->corners.items[i];
    for (size_t i = 0; i < p->vertex_count; i++) {
        const uint64_t *vertex = p->vertices.items + i * s->words;
        size_t row = p->first_vertex + i;
        if (s->words == BINARY_WORDS) {
            memcpy((float *)positions + 3 * row, vertex, 3 * sizeof(float));
        } else if (needs_double) {
            memcpy((double *)positions + 3 * row, vertex, 3 * sizeof(double));
        } else {
            double wide[3];
            memcpy(wide, vertex, sizeof wide);
            for (size_t axis = 0; axis < 3; axis++)
                ((float *)positions)[3 * row + axis] = (float)wide[axis];
        }
        if (colours)
            unpack_colour(s, vertex[1] >> 32, colours[row]);
    }
    free_piece(p);
}

static scb_status add_solid(stl *s, workspace *space, piece **pieces, size_t count)
{
    piece all = {.coloured = s->default_colour != NULL};
    for (size_t i = 0; i < count; i++) {
        pieces[i]->first_vertex = all.first_vertex;
        pieces[i]->first_corner = all.first_corner;
        all.first_vertex += pieces[i]->vertex_count;
        all.first_corner += pieces[i]->corners.count;
        all.needs_double |= pieces[i]->needs_double;
        all.coloured |= pieces[i]->coloured;
    }
    size_t vertex_count = all.first_vertex;
    if (all.first_corner > MESH_MAX_COUNT)
        return import_fail_as(s->context, SCB_ERR_LIMIT, s->file,
                              "a solid has more than %u triangles", MESH_MAX_COUNT / 3);
    if (all.first_corner == 0)
        return SCB_OK;
    void *positions = workspace_allocate(space, vertex_count, all.needs_double ? 24 : 12);
    uint32_t *corners = workspace_allocate(space, all.first_corner, sizeof *corners);
    float(*colours)[4] =
        all.coloured ? workspace_allocate(space, vertex_count, sizeof *colours) : NULL;
    if (!positions || !corners || (all.coloured && !colours) || !SCB_RESERVE(&s->solids, 1))
        return import_fail_memory(s->context);
#pragma omp parallel for schedule(dynamic) num_threads(space->thread_count) if (count > 1)
    for (size_t i = 0; i < count; i++)
        move_piece(s, pieces[i], all.needs_double, positions, colours, corners);
    if (colours)
        mesh_decode_colours(space, colours, vertex_count, 255);
    text_span name = pieces[0]->name;
    scb_instance_input *solid = &s->solids.items[s->solids.count++];
    *solid =
        (scb_instance_input){.name = name.at < name.end ? scb_to_utf8(name.at, scan_length(name))
                                                        : strdup(s->file->stem)};
    if (!solid->name)
        return import_fail_memory(s->context);
    scb_mesh_input mesh = {.name = solid->name,
                           .vertex_count = (uint32_t)vertex_count,
                           .triangle_count = (uint32_t)(all.first_corner / 3),
                           .position_type = all.needs_double ? SCB_FLOAT64 : SCB_FLOAT32,
                           .positions = {positions, 0},
                           .triangles = {corners, 0},
                           .colours = {colours, 0}};
    return scb_builder_add_mesh(s->context->builder, &mesh, &solid->target, s->context->err);
}

static scb_status add_solids(stl *s)
{
    for (size_t first = 0, end = 1; first < s->pieces.count; first = end++) {
        while (end < s->pieces.count && !s->pieces.items[end]->name.at)
            end++;
        workspace space = {.thread_count = s->context->options.thread_count};
        scb_status status = add_solid(s, &space, s->pieces.items + first, end - first);
        workspace_free(&space);
        SCB_TRY(status);
    }
    return mesh_add_scene(s->context, s->file, s->solids.items, s->solids.count);
}

scb_status import_stl(import_context *context, const import_file *file)
{
    stl s = {.context = context, .file = file};
    scb_status status = is_text(file) ? read_text(&s) : read_binary(&s);
    if (status == SCB_OK)
        status = add_solids(&s);
    for (size_t i = 0; i < s.chunk_count; i++) {
        for (size_t p = 0; p < s.chunks[i].pieces.count; p++)
            free_piece(&s.chunks[i].pieces.items[p]);
        free(s.chunks[i].pieces.items);
    }
    for (size_t i = 0; i < s.solids.count; i++)
        free((char *)s.solids.items[i].name);
    free(s.chunks);
    free((void *)s.pieces.items);
    free(s.solids.items);
    return status;
}
