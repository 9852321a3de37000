/* Makes a mesh of the columns that have a known meaning. */
#include "import/ply/ply.h"

enum { MAX_CHANNELS = 4 };

/* Alternative names for each channel. */
static const char *const position_names[] = {"x", "y", "z"};
static const char *const normal_names[] = {"nx normal_x", "ny normal_y", "nz normal_z"};
static const char *const uv_names[] = {"u s texture_u texture_s", "v t texture_v texture_t"};
static const char *const colour_names[] = {"red r diffuse_red", "green g diffuse_green",
                                           "blue b diffuse_blue", "alpha diffuse_alpha"};

typedef struct channels {
    ply_property *of[MAX_CHANNELS];
    size_t count; /* 0: absent. */
    size_t row_count;
} channels;

typedef struct mesh_maker {
    ply *p;
    workspace *space;
    ply_element *vertices;
    ply_element *faces;
    scb_mesh_input *mesh;
    polygon_list polygons;
    bool failed; /* Memory ran out. */
} mesh_maker;

static void *checked(mesh_maker *m, void *block)
{
    m->failed |= !block;
    return block;
}

static channels find_channels(const ply_element *element, const char *const *names, size_t least,
                              size_t most)
{
    channels found = {.row_count = element ? element->count : 0};
    for (; found.count < most; found.count++) {
        found.of[found.count] = ply_find_property(element, names[found.count]);
        if (!found.of[found.count] || found.of[found.count]->count_type)
            break;
    }
    found.count = found.count < least ? 0 : found.count;
    for (size_t i = 0; i < found.count; i++)
        found.of[i]->used = true;
    return found;
}

static bool lie_together(const channels *c, uint32_t type)
{
    for (size_t i = 0; i < c->count; i++)
        if (c->of[i]->type != type || c->of[i]->data != c->of[0]->data + i * c->of[0]->bytes)
            return false;
    return true;
}

/* Rows of `width` floats or doubles; NaN fills those beyond the channels. */
static void *pack_channels(mesh_maker *m, const channels *c, size_t width, uint32_t type)
{
    void *rows =
        checked(m, workspace_allocate(m->space, c->row_count, width * scb_type_bytes(type)));
    size_t row_count = rows ? c->row_count : 0;
#pragma omp parallel for num_threads(m->space->thread_count) if (row_count > MESH_PARALLEL_ROWS)
    for (size_t row = 0; row < row_count; row++)
        for (size_t i = 0; i < width; i++) {
            double value = i < c->count ? ply_value(ply_row(c->of[i], row), c->of[i]->type) : NAN;
            if (type == SCB_TYPE_F64)
                ((double *)rows)[row * width + i] = value;
            else
                ((float *)rows)[row * width + i] = (float)value;
        }
    return rows;
}

static scb_array view_or_pack(mesh_maker *m, const channels *c, uint32_t type)
{
    if (c->count == 0)
        return (scb_array){0};
    if (lie_together(c, type))
        return (scb_array){c->of[0]->data, c->of[0]->stride};
    return (scb_array){pack_channels(m, c, c->count, type), c->count * scb_type_bytes(type)};
}

static void read_positions(mesh_maker *m, const channels *c)
{
    bool wide = false;
    for (size_t i = 0; i < 3; i++)
        wide |= c->of[i]->bytes > 2 && c->of[i]->type != SCB_TYPE_F32;
    m->mesh->position_type = wide ? SCB_FLOAT64 : SCB_FLOAT32;
    m->mesh->positions = view_or_pack(m, c, wide ? SCB_TYPE_F64 : SCB_TYPE_F32);
}

static float (*read_colours(mesh_maker *m, const ply_element *element))[4]
{
    channels c = find_channels(element, colour_names, 3, 4);
    float(*colours)[4] = c.count ? pack_channels(m, &c, 4, SCB_TYPE_F32) : NULL;
    if (!colours)
        return NULL;
    bool exceeds_one = false;
    bool has_alpha = false;
    for (size_t i = 0; i < c.row_count; i++) {
        exceeds_one |= colours[i][0] >= 2 || colours[i][1] >= 2 || colours[i][2] >= 2;
        has_alpha |= colours[i][3] > 0;
    }
    /* Scanners that have no use for alpha leave it zero. */
    for (size_t i = 0; c.count == 4 && !has_alpha && i < c.row_count; i++)
        colours[i][3] = NAN;
    uint32_t type = c.of[0]->type;
    bool is_unit = (type == SCB_TYPE_F32 || type == SCB_TYPE_F64) && !exceeds_one;
    mesh_decode_colours(m->space, colours, c.row_count,
                        is_unit ? 1.0F : (type == SCB_TYPE_U16 ? 65535.0F : 255.0F));
    return colours;
}

static void flip_uvs(float *uvs, size_t count)
{
    for (size_t i = 0; uvs && i < count; i++)
        uvs[2 * i + 1] = 1 - uvs[2 * i + 1];
}

static void read_vertex_attributes(mesh_maker *m)
{
    channels normals = find_channels(m->vertices, normal_names, 3, 3);
    m->mesh->normals = view_or_pack(m, &normals, SCB_TYPE_F32);
    channels uv = find_channels(m->vertices, uv_names, 2, 2);
    float *uvs = uv.count ? pack_channels(m, &uv, 2, SCB_TYPE_F32) : NULL;
    flip_uvs(uvs, uv.row_count);
    m->mesh->uvs[0].data = uvs;
    m->mesh->colours.data = read_colours(m, m->vertices);
}

static size_t row_length(const ply_property *list, size_t row)
{
    return ply_row_start(list, row + 1) - ply_row_start(list, row);
}

/* Returns the position in the row of an index that is out of range, or the row's length. */
static size_t find_bad_index(const ply_property *list, size_t row, uint32_t vertex_count)
{
    const char *at = ply_row(list, row);
    size_t length = row_length(list, row);
    size_t i = 0;
    for (; i < length; i++) {
        double index = ply_value(at + i * list->bytes, list->type);
        if (!(index >= 0 && index < vertex_count && index == floor(index)))
            break;
    }
    return i;
}

/* As the builder takes them. */
static bool is_triangle_array(const ply_property *list)
{
    return !list->starts && list->length == 3 &&
           (list->type == SCB_TYPE_I32 || list->type == SCB_TYPE_U32);
}

static uint32_t highest_index(const mesh_maker *m, const ply_property *triangles)
{
    size_t count = m->faces->count;
    uint32_t highest = 0;
#pragma omp parallel for reduction(max                                                             \
                                   : highest)                                                      \
    num_threads(m->space->thread_count) if (count > MESH_PARALLEL_ROWS)
    for (size_t row = 0; row < count; row++) {
        uint32_t corners[3];
        memcpy(corners, triangles->data + row * triangles->stride, sizeof corners);
        uint32_t higher = corners[0] > corners[1] ? corners[0] : corners[1];
        higher = higher > corners[2] ? higher : corners[2];
        highest = highest > higher ? highest : higher;
    }
    return highest;
}

static scb_status check_faces(const mesh_maker *m, const ply_property *list)
{
    size_t count = m->faces->count;
    uint32_t vertex_count = m->mesh->vertex_count;
    if (is_triangle_array(list) && highest_index(m, list) < vertex_count)
        return SCB_OK;
    size_t bad = count;
#pragma omp parallel for reduction(min                                                             \
                                   : bad)                                                          \
    num_threads(m->space->thread_count) if (count > MESH_PARALLEL_ROWS)
    for (size_t row = 0; row < count; row++)
        if (row < bad && (row_length(list, row) > POLYGON_MAX_CORNERS ||
                          find_bad_index(list, row, vertex_count) < row_length(list, row)))
            bad = row;
    if (bad >= count)
        return SCB_OK;
    if (row_length(list, bad) > POLYGON_MAX_CORNERS)
        return import_fail_as(m->p->context, SCB_ERR_LIMIT, m->p->file,
                              "face %zu has %zu corners; the limit is %u", bad,
                              row_length(list, bad), POLYGON_MAX_CORNERS);
    const char *index = ply_row(list, bad) + find_bad_index(list, bad, vertex_count) * list->bytes;
    return import_fail(m->p->context, m->p->file,
                       "face %zu: vertex index %.15g is out of range: there are %u vertices", bad,
                       ply_value(index, list->type), vertex_count);
}

static void read_polygons(mesh_maker *m, const ply_property *list)
{
    size_t count = m->faces->count;
    m->polygons = (polygon_list){.starts = list->starts, .face_count = (uint32_t)count};
    if (!list->starts && list->length != 3) {
        uint32_t *starts = checked(m, workspace_allocate(m->space, count + 1, sizeof *starts));
        for (size_t row = 0; starts && row <= count; row++)
            starts[row] = (uint32_t)ply_row_start(list, row);
        m->polygons.starts = starts;
    }
    uint32_t *corners =
        checked(m, workspace_allocate(m->space, ply_row_start(list, count), sizeof *corners));
    m->polygons.corners = corners;
#pragma omp parallel for num_threads(m->space->thread_count) if (count > MESH_PARALLEL_ROWS)
    for (size_t row = 0; row < (corners ? count : 0); row++)
        for (size_t i = 0; i < row_length(list, row); i++)
            corners[ply_row_start(list, row) + i] =
                (uint32_t)ply_value(ply_row(list, row) + i * list->bytes, list->type);
}

/* An index of -1 ends a strip. */
static scb_status read_strips(mesh_maker *m, const ply_element *strips, const ply_property *list)
{
    size_t most = ply_row_start(list, strips->count);
    if (most > MESH_MAX_COUNT / 3)
        return import_fail_as(m->p->context, SCB_ERR_LIMIT, m->p->file,
                              "the strips have more than %u triangles", MESH_MAX_COUNT / 3);
    uint32_t *corners = checked(m, workspace_allocate(m->space, most, 3 * sizeof *corners));
    m->polygons.corners = corners;
    for (size_t row = 0; corners && row < strips->count; row++) {
        uint32_t recent[2] = {0};
        for (size_t i = 0, run = 0; i < row_length(list, row); i++) {
            double index = ply_value(ply_row(list, row) + i * list->bytes, list->type);
            if (!(index >= -1 && index < m->mesh->vertex_count))
                return import_fail(m->p->context, m->p->file,
                                   "strip %zu: vertex index %.15g is out of range", row, index);
            run = index < 0 ? 0 : run + 1;
            uint32_t vertex = index < 0 ? 0 : (uint32_t)index;
            if (run >= 3)
                memcpy(corners + 3 * (size_t)m->polygons.face_count++,
                       (uint32_t[]){recent[1], recent[0], vertex}, 3 * sizeof *corners);
            /* Replacing the two in turn keeps every triangle's winding. */
            recent[run % 2] = vertex;
        }
    }
    return SCB_OK;
}

/* A face whose list is too short gets zeros. */
static float *read_corner_uvs(mesh_maker *m, ply_property *list)
{
    const polygon_list *polygons = &m->polygons;
    size_t corner_count = polygon_start(polygons, polygons->face_count);
    float *uvs = checked(m, workspace_allocate(m->space, corner_count, 2 * sizeof *uvs));
    list->used = true;
#pragma omp parallel for num_threads(m->space->thread_count) if (corner_count > MESH_PARALLEL_ROWS)
    for (uint32_t face = 0; face < (uvs ? polygons->face_count : 0); face++) {
        size_t first = 2 * (size_t)polygon_start(polygons, face);
        for (size_t i = 0; first + i < 2 * (size_t)polygon_start(polygons, face + 1); i++)
            uvs[first + i] =
                i < row_length(list, face)
                    ? (float)ply_value(ply_row(list, face) + i * list->bytes, list->type)
                    : 0;
    }
    flip_uvs(uvs, corner_count);
    return uvs;
}

static void *read_corner_colours(mesh_maker *m)
{
    float(*of_faces)[4] = read_colours(m, m->faces);
    const polygon_list *polygons = &m->polygons;
    float(*colours)[4] =
        of_faces
            ? checked(m, workspace_allocate(m->space, polygon_start(polygons, polygons->face_count),
                                            sizeof *colours))
            : NULL;
    for (uint32_t face = 0; colours && face < polygons->face_count; face++)
        for (size_t i = polygon_start(polygons, face); i < polygon_start(polygons, face + 1); i++)
            memcpy(colours[i], of_faces[face], sizeof *colours);
    workspace_release(m->space, of_faces);
    return colours;
}

static void gather(mesh_maker *m, scb_array *array, size_t row_bytes, const uint32_t *indices)
{
    if (array->data && indices)
        *array = (scb_array){
            checked(m, mesh_gather(m->space, *array, row_bytes, indices, m->mesh->vertex_count, 0)),
            row_bytes};
}

/* Gives the vertices what the file gives to faces. */
static void apply_face_attributes(mesh_maker *m, ply_property *texcoords)
{
    scb_mesh_input *mesh = m->mesh;
    const void *uvs = texcoords ? read_corner_uvs(m, texcoords) : NULL;
    const void *colours = mesh->colours.data ? NULL : read_corner_colours(m);
    vertex_split split;
    m->failed = m->failed || !mesh_split_vertices(m->space, &m->polygons, mesh->vertex_count,
                                                  (corner_key[]){{uvs, 2}, {colours, 4}}, &split);
    if (m->failed)
        return;
    mesh->vertex_count = split.count;
    m->p->vertex_sources = split.sources;
    gather(m, &mesh->positions, mesh->position_type == SCB_FLOAT64 ? 24 : 12, split.sources);
    gather(m, &mesh->normals, 3 * sizeof(float), split.sources);
    if (uvs)
        mesh->uvs[0] = (scb_array){uvs, 0};
    gather(m, &mesh->uvs[0], 2 * sizeof(float), uvs ? split.corners : split.sources);
    if (colours)
        mesh->colours = (scb_array){colours, 0};
    gather(m, &mesh->colours, 4 * sizeof(float), colours ? split.corners : split.sources);
    workspace_release(m->space, uvs);
    workspace_release(m->space, colours);
}

/* A run of faces for each change of texture. */
static scb_group *read_groups(mesh_maker *m, size_t *count)
{
    size_t texture_count = m->p->textures.count;
    channels numbers = find_channels(m->faces, (const char *[]){"texnumber"}, 1, texture_count > 0);
    size_t row_count = numbers.count ? numbers.row_count : texture_count > 0;
    scb_group *groups = checked(m, workspace_allocate(m->space, row_count, sizeof *groups));
    *count = 0;
    for (size_t row = 0; groups && row < row_count; row++) {
        double number =
            numbers.count ? ply_value(ply_row(numbers.of[0], row), numbers.of[0]->type) : 0;
        uint32_t material = number >= 0 && number < (double)texture_count
                                ? m->p->first_material + (uint32_t)number
                                : SCB_NONE;
        if (*count == 0 || groups[*count - 1].material != material)
            groups[(*count)++] = (scb_group){(uint32_t)row, material};
    }
    return groups;
}

static scb_status read_faces(mesh_maker *m, const ply_property *list)
{
    SCB_TRY(check_faces(m, list));
    ply_property *texcoords = ply_find_property(m->faces, "texcoord");
    texcoords = texcoords && texcoords->count_type ? texcoords : NULL;
    bool has_attributes =
        texcoords || (!m->mesh->colours.data && find_channels(m->faces, colour_names, 3, 4).count);
    if (is_triangle_array(list) && !has_attributes) {
        m->polygons.face_count = (uint32_t)m->faces->count;
        return SCB_OK;
    }
    read_polygons(m, list);
    if (has_attributes && !m->failed)
        apply_face_attributes(m, texcoords);
    return SCB_OK;
}

scb_status ply_make_mesh(ply *p, scb_mesh_input *mesh)
{
    mesh_maker m = {.p = p,
                    .space = &p->space,
                    .vertices = ply_find_element(p, "vertex"),
                    .faces = ply_find_element(p, "face"),
                    .mesh = mesh};
    const ply_element *strips = ply_find_element(p, "tristrips");
    m.faces = m.faces && m.faces->count > 0 ? m.faces : NULL;
    const ply_element *source = m.faces ? m.faces : strips;
    if (!source || source->count == 0)
        return SCB_OK;
    ply_property *list = ply_find_property(source, "vertex_indices vertex_index");
    if (!list || !list->count_type)
        return import_fail(p->context, p->file, "the faces have no list named vertex_indices");
    list->used = true;
    channels positions = find_channels(m.vertices, position_names, 3, 3);
    if (!positions.count || !positions.row_count)
        return import_fail(p->context, p->file, "there are faces, but no vertices with x, y and z");
    mesh->vertex_count = (uint32_t)positions.row_count;
    read_positions(&m, &positions);
    read_vertex_attributes(&m);
    SCB_TRY(m.faces ? read_faces(&m, list) : read_strips(&m, strips, list));
    size_t group_count = 0;
    scb_group *groups = read_groups(&m, &group_count);
    if (m.failed || !mesh_triangulate(m.space, &m.polygons, groups, group_count, mesh))
        return import_fail_memory(p->context);
    if (!m.polygons.corners)
        mesh->triangles = (scb_array){list->data, list->stride};
    mesh_report_short_faces(p->context, &m.polygons);
    return SCB_OK;
}
