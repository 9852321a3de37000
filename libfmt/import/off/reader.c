/* Geomview's OFF, in text: a header, a line for each vertex, and a line for each face. */
#include "import/round.h"
#include "import/text/cut_index.h"
#include "import/text/scan_numbers.h"

/* A homogeneous position, a normal, a colour and a UV. */
enum { MAX_LINE_NUMBERS = 13 };

typedef struct off {
    import_context *context;
    const import_file *file;
    workspace space;
    text_span text; /* What is left. */
    bool has_uvs;
    bool has_colours;
    bool has_normals;
    bool has_weights;
    bool needs_double;
    uint32_t vertex_count;
    uint32_t face_count;
    double (*positions)[3];
    float (*normals)[3];
    float (*uvs)[2];
    float (*colours)[4]; /* Of the vertices if `has_colours`, else of the faces, or NULL. */
    float brightest;
    SCB_ARRAY(uint32_t) corners;
    uint32_t *starts;
    bool has_polygons;
    bool has_unnamed_values; /* The keyword does not say what they are. */
} off;

/* Steps over space and comments. */
SCAN_INLINE const char *next_word(const off *o)
{
    const char *at = next_line(o->text.at, o->text.end);
    while (at < o->text.end && *at == '#')
        at = skip_space(find_line_end(at, o->text.end), o->text.end);
    return at;
}

static scb_status reject(off *o, const char *at, const char *expected)
{
    if (at == o->text.end)
        return import_fail(o->context, o->file,
                           "the file ends early (truncated), where %s should be", expected);
    return scan_reject(o->context, o->file, (text_span){at, o->text.end}, expected);
}

SCAN_INLINE scb_status read_integer(off *o, uint64_t limit, const char *expected, uint32_t *out)
{
    const char *word = next_word(o);
    int64_t value = 0;
    const char *at = scan_integer(word, o->text.end, &value);
    if (!at || (uint64_t)value >= limit || (at < o->text.end && !is_space(*at) && *at != '#'))
        return reject(o, word, expected);
    o->text.at = at;
    *out = (uint32_t)value;
    return SCB_OK;
}

/* Appends the numbers on the rest of the line. */
SCAN_INLINE scb_status read_line(off *o, double *numbers, size_t *count, bool *needs_double)
{
    const char *end = o->text.end;
    for (const char *at = skip_blanks(o->text.at, end); at < end && !is_line_end(*at) && *at != '#';
         at = skip_blanks(o->text.at, end)) {
        if (*count == MAX_LINE_NUMBERS)
            return reject(o, at, "the line's end");
        bool is_wide = false;
        o->text.at = scan_coordinate(at, end, &numbers[*count], &is_wide);
        if (!o->text.at)
            return reject(o, at, "a number");
        *needs_double |= is_wide && *count < 3;
        ++*count;
    }
    return SCB_OK;
}

static bool take_prefix(text_span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found =
        scan_length(*text) >= length && scan_is((text_span){text->at, text->at + length}, prefix);
    text->at += found ? length : 0;
    return found;
}

/* The keyword is optional, and ModelNet's files join the first count to it. */
static scb_status read_keyword(off *o)
{
    text_span word = {next_word(o), o->text.end};
    off found = *o;
    found.has_uvs = take_prefix(&word, "ST");
    found.has_colours = take_prefix(&word, "C");
    bool has_dimension = scan_length(word) > 1 && memcmp(word.at, "nO", 2) == 0;
    found.has_normals = !has_dimension && take_prefix(&word, "N");
    found.has_colours |= take_prefix(&word, "C");
    found.has_weights = take_prefix(&word, "4");
    has_dimension = take_prefix(&word, "n");
    if (!take_prefix(&word, "OFF"))
        return SCB_OK;
    *o = found;
    o->text = word;
    word.at = next_word(o);
    uint32_t dimension = 3;
    bool is_binary = take_prefix(&word, "BINARY");
    if (has_dimension && !is_binary)
        SCB_TRY(read_integer(o, UINT32_MAX, "the dimension", &dimension));
    if (is_binary || dimension != 3)
        return import_fail_as(o->context, SCB_ERR_UNSUPPORTED, o->file,
                              "only OFF in text and in three dimensions is read");
    return SCB_OK;
}

static scb_status read_header(off *o)
{
    if (next_word(o) == o->text.end)
        return import_fail(o->context, o->file, "the file is empty");
    SCB_TRY(read_keyword(o));
    SCB_TRY(read_integer(o, MESH_MAX_COUNT, "the number of vertices", &o->vertex_count));
    SCB_TRY(read_integer(o, MESH_MAX_COUNT, "the number of faces", &o->face_count));
    o->text.at = find_line_end(o->text.at, o->text.end); /* Nothing uses the number of edges. */
    if (6 * (uint64_t)o->vertex_count + 2 * (uint64_t)o->face_count > scan_length(o->text))
        return import_fail(o->context, o->file,
                           "the file ends early (truncated): it cannot hold %u vertices and %u "
                           "faces",
                           o->vertex_count, o->face_count);
    return SCB_OK;
}

/* What is absent becomes NaN, which stands for white and opaque. */
static void set_colour(off *o, size_t row, const double *numbers, size_t count)
{
    for (size_t i = 0; i < 4; i++) {
        o->colours[row][i] = count >= 3 && i < count ? (float)numbers[i] : NAN;
        o->brightest = fmaxf(o->brightest, o->colours[row][i]);
    }
}

static scb_status read_vertex(off *o, size_t row)
{
    double numbers[MAX_LINE_NUMBERS] = {0};
    const char *line = next_word(o);
    const char *plain = scan_plain_coordinates(line, o->text.end, 3, numbers, &o->needs_double);
    size_t count = plain ? 3 : 0;
    o->text.at = plain ? plain : line;
    SCB_TRY(read_line(o, numbers, &count, &o->needs_double));
    size_t first_normal = 3 + (size_t)o->has_weights;
    size_t first_colour = first_normal + (o->has_normals ? 3 : 0);
    size_t least = first_colour + (o->has_uvs ? 2 : 0);
    if (count < least)
        return reject(o, skip_blanks(o->text.at, o->text.end), "a vertex's number");
    for (size_t axis = 0; axis < 3; axis++) {
        o->positions[row][axis] = o->has_weights ? numbers[axis] / numbers[3] : numbers[axis];
        if (o->has_normals)
            o->normals[row][axis] = (float)numbers[first_normal + axis];
    }
    o->has_unnamed_values |= count > least && !o->has_colours;
    if (o->has_colours)
        set_colour(o, row, numbers + first_colour, count - least);
    if (o->has_uvs) {
        o->uvs[row][0] = (float)numbers[count - 2];
        o->uvs[row][1] = (float)(1 - numbers[count - 1]);
    }
    return SCB_OK;
}

static scb_status read_face_colour(off *o, size_t face)
{
    double numbers[MAX_LINE_NUMBERS];
    size_t count = 0;
    SCB_TRY(read_line(o, numbers, &count, &(bool){false}));
    if (count == 0 || o->has_colours)
        return SCB_OK;
    if (count < 3) {
        import_leave_out(o->context, "indexed face colour", 1);
        return SCB_OK;
    }
    if (!o->colours) {
        SCB_TRY(WORKSPACE_NEW(&o->space, o->colours, o->face_count));
        for (size_t row = 0; row < o->face_count; row++)
            set_colour(o, row, numbers, 0);
    }
    set_colour(o, face, numbers, count);
    return SCB_OK;
}

static scb_status read_face(off *o, size_t face)
{
    uint32_t size = 0;
    SCB_TRY(read_integer(o, POLYGON_MAX_CORNERS + 1, "a number of corners up to 100000", &size));
    if (o->corners.count + size > MESH_MAX_COUNT)
        return import_fail_as(o->context, SCB_ERR_LIMIT, o->file, "more than %u corners",
                              MESH_MAX_COUNT);
    if (!SCB_RESERVE(&o->corners, (size_t)size + 1))
        return import_fail_memory(o->context);
    for (uint32_t i = 0; i < size; i++)
        SCB_TRY(read_integer(o, o->vertex_count, "the index of one of the vertices",
                             &o->corners.items[o->corners.count++]));
    o->starts[face + 1] = (uint32_t)o->corners.count;
    o->has_polygons |= size != 3;
    return read_face_colour(o, face);
}

static scb_status read_body(off *o)
{
    SCB_TRY(WORKSPACE_NEW(&o->space, o->positions, o->vertex_count));
    SCB_TRY(WORKSPACE_NEW(&o->space, o->starts, (size_t)o->face_count + 1));
    if (o->has_normals)
        SCB_TRY(WORKSPACE_NEW(&o->space, o->normals, o->vertex_count));
    if (o->has_uvs)
        SCB_TRY(WORKSPACE_NEW(&o->space, o->uvs, o->vertex_count));
    if (o->has_colours)
        SCB_TRY(WORKSPACE_NEW(&o->space, o->colours, o->vertex_count));
    o->starts[0] = 0;
    for (size_t row = 0; row < o->vertex_count; row++)
        SCB_TRY(read_vertex(o, row));
    for (size_t face = 0; face < o->face_count; face++)
        SCB_TRY(read_face(o, face));
    if (next_word(o) < o->text.end)
        return import_fail_at(o->context, o->file, next_word(o),
                              "more follows the %u faces that the header counts", o->face_count);
    polygon_list polygons = {o->corners.items, o->starts, o->face_count};
    SCB_TRY(check_last_index(o->context, o->file, &polygons, o->vertex_count, 0));
    scan_warn_of_open_line(o->context, o->file);
    return SCB_OK;
}

static scb_status describe_mesh(off *o, polygon_mesh *out)
{
    *out = (polygon_mesh){
        .polygons = {o->corners.items, o->has_polygons ? o->starts : NULL, o->face_count},
        .vertex_count = o->vertex_count,
        .position_type = SCB_FLOAT64,
        .positions.rows.data = o->positions,
        .normals.rows.data = o->normals,
        .uvs[0].rows.data = o->uvs,
        .colours = {.rows.data = o->colours,
                    .domain = o->has_colours ? MESH_PER_VERTEX : MESH_PER_FACE}};
    if (o->colours)
        mesh_decode_colours(&o->space, o->colours, o->has_colours ? o->vertex_count : o->face_count,
                            o->brightest >= 2 ? 255 : 1);
    if (o->needs_double || o->has_weights || o->context->options.keeps_digits)
        return SCB_OK;
    float(*narrow)[3] = NULL;
    SCB_TRY(WORKSPACE_NEW(&o->space, narrow, o->vertex_count));
    for (size_t row = 0; row < o->vertex_count; row++)
        for (size_t axis = 0; axis < 3; axis++)
            narrow[row][axis] = (float)o->positions[row][axis];
    workspace_release(&o->space, o->positions);
    out->position_type = SCB_FLOAT32;
    out->positions.rows.data = narrow;
    return SCB_OK;
}

static scb_status add_points(off *o, scb_mesh_input mesh, uint32_t *out_mesh)
{
    mesh.triangles = (scb_array){0};
    return import_add_round_mesh(
        o->context, o->file, (scb_round_input){.mesh = mesh, .kind = SCB_MESH_SPHERES}, out_mesh);
}

static scb_status read_off(off *o)
{
    SCB_TRY(read_header(o));
    SCB_TRY(read_body(o));
    polygon_mesh source;
    SCB_TRY(describe_mesh(o, &source));
    mesh_report_short_faces(o->context, &source.polygons);
    scb_mesh_input mesh = {.name = o->file->stem};
    if (o->has_unnamed_values)
        import_warn(o->context, o->file,
                    "left out: numbers after the positions; if they are colours or normals, start "
                    "the file with COFF or NOFF");
    if (o->corners.count > 0 || o->face_count == 0)
        SCB_TRY(mesh_from_polygons(&o->space, &source, &mesh));
    scb_instance_input instance = {.name = mesh.name, .target = SCB_NONE};
    if (mesh.triangle_count > 0)
        SCB_TRY(
            scb_builder_add_mesh(o->context->builder, &mesh, &instance.target, o->context->err));
    else if (o->face_count == 0 && o->vertex_count > 0)
        SCB_TRY(add_points(o, mesh, &instance.target));
    else
        import_leave_out(o->context, "point", o->vertex_count);
    return mesh_add_scene(o->context, o->file, &instance, instance.target != SCB_NONE);
}

scb_status import_off(import_context *context, const import_file *file)
{
    off o = {.context = context, .file = file, .space.context = context, .text = scan_text(file)};
    scb_status status = read_off(&o);
    workspace_free(&o.space);
    free(o.corners.items);
    return status;
}
