/* Makes a mesh of the columns that have a known meaning. */
#include "import/ply/ply.h"

#include "import/text/cut_index.h"

enum { MAX_CHANNELS = 4 };

/* One way to name an attribute's channels. Each list of them ends in an empty one. */
typedef const char *const spelling[MAX_CHANNELS];

static const spelling position_names[] = {{"x", "y", "z"}, {0}};
static const spelling normal_names[] = {
    {"nx", "ny", "nz"}, {"normal_x", "normal_y", "normal_z"}, {0}};
static const spelling uv_names[] = {
    {"u", "v"}, {"s", "t"}, {"texture_u", "texture_v"}, {"texture_s", "texture_t"}, {0}};
static const spelling colour_names[] = {
    {"red", "green", "blue", "alpha diffuse_alpha"},
    {"r", "g", "b", "alpha diffuse_alpha"},
    {"diffuse_red", "diffuse_green", "diffuse_blue", "alpha diffuse_alpha"},
    {0}};

typedef struct channels {
    ply_property *of[MAX_CHANNELS];
    size_t count; /* 0: absent. */
    size_t row_count;
} channels;

/* The spelling that comes first in the file, of those with at least `least` channels. Spellings are
 * not mixed, since a lone `r` or `t` is a radius or a time. */
static channels find_channels(const ply_element *element, const spelling *names, size_t least)
{
    channels best = {0};
    for (; element && (*names)[0]; names++) {
        channels found = {.row_count = element->count};
        for (; found.count < MAX_CHANNELS && (*names)[found.count]; found.count++) {
            found.of[found.count] = ply_find_property(element, (*names)[found.count]);
            if (!found.of[found.count] || found.of[found.count]->count_type)
                break;
        }
        if (found.count >= least && (best.count == 0 || found.of[0] < best.of[0]))
            best = found;
    }
    for (size_t i = 0; i < best.count; i++)
        best.of[i]->used = true;
    return best;
}

static bool lie_together(const channels *c, uint32_t type)
{
    for (size_t i = 0; i < c->count; i++)
        if (c->of[i]->type != type || c->of[i]->data != c->of[0]->data + i * c->of[0]->bytes)
            return false;
    return true;
}

/* Rows of `width` floats or doubles; NaN fills those beyond the channels. */
typedef struct packing {
    channels from;
    size_t width;
    uint32_t type;
    void *rows;
} packing;

static scb_status pack_rows(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const packing job = *(packing *)shared;
    for (size_t row = first; row < end; row++)
        for (size_t i = 0; i < job.width; i++) {
            double value = i < job.from.count ? ply_item(job.from.of[i], row, 0) : NAN;
            if (job.type == SCB_TYPE_F64)
                ((double *)job.rows)[row * job.width + i] = value;
            else
                ((float *)job.rows)[row * job.width + i] = (float)value;
        }
    return SCB_OK;
}

static scb_status pack(ply *p, packing *job)
{
    size_t row_count = job->from.row_count;
    SCB_TRY(WORKSPACE_NEW_SIZED(&p->space, job->rows, row_count,
                                job->width * scb_type_bytes(job->type)));
    return workspace_for(&p->space, pack_rows, job, row_count, WORKSPACE_ROWS_PER_BLOCK);
}

static scb_status view_or_pack(ply *p, channels c, uint32_t type, mesh_attribute *out)
{
    if (c.count == 0)
        return SCB_OK;
    out->rows = (scb_array){c.of[0]->data, c.of[0]->stride};
    if (lie_together(&c, type))
        return SCB_OK;
    packing job = {c, c.count, type, NULL};
    SCB_TRY(pack(p, &job));
    out->rows = (scb_array){job.rows, 0};
    return SCB_OK;
}

static scb_status read_positions(ply *p, const ply_element *vertices, polygon_mesh *out)
{
    channels c = find_channels(vertices, position_names, 3);
    if (c.row_count == 0)
        return import_fail(p->context, p->file, "there are faces, but no vertices with x, y and z");
    bool wide = false;
    for (size_t i = 0; i < c.count; i++)
        wide |= c.of[i]->bytes > 2 && c.of[i]->type != SCB_TYPE_F32;
    out->vertex_count = (uint32_t)c.row_count;
    out->position_type = wide ? SCB_FLOAT64 : SCB_FLOAT32;
    return view_or_pack(p, c, wide ? SCB_TYPE_F64 : SCB_TYPE_F32, &out->positions);
}

/* The value of full intensity. Some programs write bytes as reals. */
static float white_of(const ply_property *channel, bool exceeds_one)
{
    if (channel->type == SCB_TYPE_F32 || channel->type == SCB_TYPE_F64)
        return exceeds_one ? 255 : 1;
    return channel->type == SCB_TYPE_U16 ? 65535 : 255;
}

static scb_status read_colours(ply *p, const ply_element *element, mesh_domain domain,
                               mesh_attribute *out)
{
    packing job = {find_channels(element, colour_names, 3), 4, SCB_TYPE_F32, NULL};
    const channels *c = &job.from;
    if (c->count == 0)
        return SCB_OK;
    SCB_TRY(pack(p, &job));
    float(*colours)[4] = job.rows;
    bool exceeds_one = false;
    float most_alpha = 0;
    for (size_t i = 0; i < c->row_count; i++) {
        exceeds_one |= colours[i][0] >= 2 || colours[i][1] >= 2 || colours[i][2] >= 2;
        most_alpha = colours[i][3] > most_alpha ? colours[i][3] : most_alpha;
    }
    /* Alpha may have another type than the colours. Scanners that do not use it leave it zero. */
    float white = white_of(c->of[0], exceeds_one);
    float opaque = c->count == 4 ? white_of(c->of[3], most_alpha >= 2) : white;
    for (size_t i = 0; c->count == 4 && (most_alpha == 0 || opaque != white) && i < c->row_count;
         i++)
        colours[i][3] = most_alpha == 0 ? white : colours[i][3] * white / opaque;
    mesh_decode_colours(&p->space, colours, c->row_count, white);
    *out = (mesh_attribute){{colours, 0}, domain, NULL};
    return SCB_OK;
}

static mesh_attribute flipped_uvs(float *uvs, size_t count, mesh_domain domain)
{
    for (size_t i = 0; i < count; i++)
        uvs[2 * i + 1] = 1 - uvs[2 * i + 1];
    return (mesh_attribute){{uvs, 0}, domain, NULL};
}

static scb_status read_vertices(ply *p, const ply_element *vertices, polygon_mesh *out)
{
    SCB_TRY(read_positions(p, vertices, out));
    SCB_TRY(view_or_pack(p, find_channels(vertices, normal_names, 3), SCB_TYPE_F32, &out->normals));
    packing uvs = {find_channels(vertices, uv_names, 2), 2, SCB_TYPE_F32, NULL};
    if (uvs.from.count > 0) {
        SCB_TRY(pack(p, &uvs));
        out->uvs[0] = flipped_uvs(uvs.rows, uvs.from.row_count, MESH_PER_VERTEX);
    }
    return read_colours(p, vertices, MESH_PER_VERTEX, &out->colours);
}

typedef struct corner_uvs {
    ply_property list;
    polygon_list polygons;
    float *uvs;
} corner_uvs;

/* A face whose list is too short gets zeros. */
static scb_status read_corner_uvs(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const corner_uvs job = *(corner_uvs *)shared;
    for (uint32_t face = (uint32_t)first; face < end; face++) {
        size_t start = 2 * (size_t)polygon_start(&job.polygons, face);
        size_t count = 2 * (size_t)polygon_start(&job.polygons, face + 1) - start;
        size_t given = ply_row_length(&job.list, face);
        for (size_t i = 0; i < count; i++)
            job.uvs[start + i] = i < given ? (float)ply_item(&job.list, face, i) : 0;
    }
    return SCB_OK;
}

static scb_status read_faces(ply *p, const ply_element *faces, const ply_property *list,
                             polygon_mesh *out)
{
    if (!out->colours.rows.data)
        SCB_TRY(read_colours(p, faces, MESH_PER_FACE, &out->colours));
    ply_property *texcoords = ply_find_property(faces, "texcoord");
    bool has_uvs = texcoords && texcoords->count_type;
    bool may_be_cut =
        p->encoding == PLY_ASCII && faces == &p->elements.items[p->elements.count - 1] &&
        list == &faces->properties.items[faces->properties.count - 1] && !is_space(p->body.end[-1]);
    bool may_view = !has_uvs && out->colours.domain != MESH_PER_FACE && !may_be_cut;
    SCB_TRY(ply_read_faces(p, list, faces->count, out->vertex_count, may_view, &out->polygons));
    if (may_be_cut)
        SCB_TRY(check_last_index(p->context, p->file, &out->polygons, out->vertex_count, 0));
    if (!has_uvs)
        return SCB_OK;
    texcoords->used = true;
    size_t corner_count = polygon_corner_count(&out->polygons);
    corner_uvs job = {*texcoords, out->polygons, NULL};
    SCB_TRY(WORKSPACE_NEW(&p->space, job.uvs, 2 * corner_count));
    workspace_for(&p->space, read_corner_uvs, &job, faces->count, WORKSPACE_ROWS_PER_BLOCK);
    out->uvs[0] = flipped_uvs(job.uvs, corner_count, MESH_PER_CORNER);
    return SCB_OK;
}

/* A run of faces for each change of texture. */
static scb_status read_groups(ply *p, const ply_element *faces, polygon_mesh *out)
{
    static const spelling number_names[] = {{"texnumber"}, {0}};
    if (p->textures.count == 0)
        return SCB_OK;
    channels numbers = find_channels(faces, number_names, 1);
    size_t row_count = numbers.count ? numbers.row_count : 1;
    SCB_TRY(WORKSPACE_NEW(&p->space, out->groups, row_count));
    for (size_t row = 0; row < row_count; row++) {
        double number = numbers.count ? ply_item(numbers.of[0], row, 0) : 0;
        uint32_t material = number >= 0 && number < (double)p->textures.count
                                ? p->first_material + (uint32_t)number
                                : SCB_NONE;
        if (row == 0 || out->groups[out->group_count - 1].material != material)
            out->groups[out->group_count++] = (scb_group){(uint32_t)row, material};
    }
    return SCB_OK;
}

scb_status ply_make_mesh(ply *p, scb_mesh_input *mesh)
{
    const ply_element *faces = ply_find_element(p, "face");
    faces = faces && faces->count > 0 ? faces : NULL;
    const ply_element *element = faces ? faces : ply_find_element(p, "tristrips");
    if (!element || element->count == 0)
        return SCB_OK;
    ply_property *list = ply_find_property(element, "vertex_indices vertex_index");
    if (!list || !list->count_type)
        return import_fail(p->context, p->file, "the faces have no list named vertex_indices");
    list->used = true;
    polygon_mesh source = {0};
    SCB_TRY(read_vertices(p, ply_find_element(p, "vertex"), &source));
    if (faces)
        SCB_TRY(read_faces(p, faces, list, &source));
    else
        SCB_TRY(ply_read_strips(p, list, element->count, source.vertex_count, &source.polygons));
    SCB_TRY(read_groups(p, faces, &source));
    SCB_TRY(mesh_from_polygons(&p->space, &source, mesh));
    p->vertex_sources = source.vertex_sources;
    if (!source.polygons.corners)
        mesh->triangles = (scb_array){list->data, list->stride};
    mesh_report_short_faces(p->context, &source.polygons);
    return SCB_OK;
}

scb_status ply_make_points(ply *p, scb_round_input *round)
{
    static const spelling radius_names[] = {{"radius"}, {0}};
    const ply_element *vertices = ply_find_element(p, "vertex");
    if (find_channels(vertices, position_names, 3).row_count == 0)
        return SCB_OK;
    polygon_mesh source = {0};
    mesh_attribute radii = {0};
    SCB_TRY(read_vertices(p, vertices, &source));
    SCB_TRY(view_or_pack(p, find_channels(vertices, radius_names, 1), SCB_TYPE_F32, &radii));
    *round = (scb_round_input){.mesh = {.vertex_count = source.vertex_count,
                                        .position_type = source.position_type,
                                        .positions = source.positions.rows,
                                        .normals = source.normals.rows,
                                        .uvs = {source.uvs[0].rows},
                                        .colours = source.colours.rows},
                               .kind = SCB_MESH_SPHERES,
                               .radii = radii.rows};
    return SCB_OK;
}

scb_status ply_make_lines(ply *p, scb_round_input *round)
{
    static const spelling end_names[] = {{"vertex1", "vertex2"}, {0}};
    channels ends = find_channels(ply_find_element(p, "edge"), end_names, 2);
    if (ends.row_count == 0)
        return SCB_OK;
    SCB_TRY(ply_make_points(p, round));
    scb_mesh_input *mesh = &round->mesh;
    p->lines.kind = SCB_MESH_SEGMENTS;
    for (size_t row = 0; row < ends.row_count; row++) {
        double from = ply_item(ends.of[0], row, 0), to = ply_item(ends.of[1], row, 0);
        if (!(from >= 0 && from < mesh->vertex_count && to >= 0 && to < mesh->vertex_count))
            return import_fail(p->context, p->file,
                               "edge %zu has an index that is out of range for %u vertices", row,
                               mesh->vertex_count);
        if (!indexed_add_line(&p->lines, (uint32_t)from, (uint32_t)to))
            return import_fail_memory(p->context);
    }
    mesh->normals.data = NULL;
    return indexed_make_mesh(&p->lines, &p->space, round);
}
