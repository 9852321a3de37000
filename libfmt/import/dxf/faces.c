/* Entities as faces and inserts of the current block. */
#include "import/dxf/dxf.h"

#include <ctype.h>

enum { CACHE_BITS = 16 };
enum { CLOSED_M = 1, FITTED = 4, POLYGON_MESH = 16, CLOSED_N = 32, POLYFACE = 64 };
enum { VERTEX_IS_CONTROL = 16, VERTEX_HAS_POINT = 64, VERTEX_OF_POLYFACE = 128 };

/* Gives the part for a face that looks so, and the face's colour. */
static scb_status find_part(dxf *d, const dxf_look *look, dxf_part **out, uint32_t *colour)
{
    dxf_part_key key = {.block = d->block, .is_invisible = look->is_invisible};
    SCB_TRY(dxf_find_layer(d, look->layer, &key.layer));
    *colour = look->colour;
    if (*colour == DXF_BY_LAYER && (key.layer != DXF_LAYER_0 || d->block == DXF_MODEL_SPACE))
        *colour = d->layers.items[key.layer].colour;
    uint32_t transparency = look->transparency == DXF_BY_LAYER
                                ? d->layers.items[key.layer].colour >> 24
                                : look->transparency;
    if (*colour >= DXF_BY_BLOCK) {
        key.inherits = *colour;
        if (look->transparency < DXF_BY_BLOCK && transparency > 0)
            import_leave_out(d->context, "transparency setting", 1);
    } else {
        *colour = (*colour & 0xffffff) | (transparency == DXF_BY_BLOCK ? 0 : transparency << 24);
    }
    if (d->last_part == SCB_NONE ||
        memcmp(&d->parts.items[d->last_part].key, &key, sizeof key) != 0)
        d->last_part = scb_dict_get(&d->parts_by_key, &key, sizeof key);
    if (d->last_part == SCB_NONE) {
        d->last_part = (uint32_t)d->parts.count;
        if (!SCB_PUSH(&d->parts, (dxf_part){.key = key, .mesh = SCB_NONE}) ||
            !SCB_PUSH(&d->parts.items[d->last_part].starts, 0) ||
            !SCB_PUSH(&d->blocks.items[d->block].parts, d->last_part) ||
            !scb_dict_set(&d->parts_by_key, &key, sizeof key, d->last_part))
            return import_fail_memory(d->context);
    }
    *out = &d->parts.items[d->last_part];
    return SCB_OK;
}

/* The part must have room for the point. */
static uint32_t find_vertex(dxf *d, dxf_part *part, const double point[3])
{
    uint64_t words[3], known[3] = {0}, hash = 0;
    memcpy(words, point, sizeof words);
    for (size_t i = 0; i < 3; i++)
        hash = (hash ^ hash >> 29 ^ words[i] ^ words[i] >> 32) * 0x9e3779b97f4a7c15;
    uint32_t *slot = &d->vertex_cache[hash >> (64 - CACHE_BITS)];
    if (*slot < part->points.count)
        memcpy(known, part->points.items[*slot], sizeof known);
    if (*slot >= part->points.count || memcmp(known, words, sizeof words) != 0) {
        *slot = (uint32_t)part->points.count++;
        memcpy(part->points.items[*slot], point, sizeof words);
    }
    return *slot;
}

static bool same_point(const double a[3], const double b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* Triangles are often written as quadrilaterals with a corner twice. */
static scb_status add_face(dxf *d, const dxf_look *look, const double (*points)[3],
                           const int32_t *indices, size_t count)
{
    dxf_part *part = NULL;
    uint32_t colour = 0;
    SCB_TRY(find_part(d, look, &part, &colour));
    if (part->corners.count + count > MESH_MAX_COUNT)
        return import_fail_as(d->context, SCB_ERR_LIMIT, d->groups.file,
                              "a layer has more than %u corners", MESH_MAX_COUNT);
    if (!d->vertex_cache)
        d->vertex_cache = calloc((size_t)1 << CACHE_BITS, sizeof *d->vertex_cache);
    bool is_new_colour =
        part->groups.count == 0 || part->groups.items[part->groups.count - 1].material != colour;
    scb_group group = {(uint32_t)part->starts.count - 1, colour};
    if (!d->vertex_cache || !SCB_RESERVE(&part->points, count + 1) ||
        !SCB_RESERVE(&part->corners, count + 1) || !SCB_RESERVE(&part->starts, 1) ||
        (is_new_colour && !SCB_PUSH(&part->groups, group)))
        return import_fail_memory(d->context);
    size_t first = part->corners.count;
    for (size_t i = 0; i < count; i++) {
        const double *point = points[indices[i]];
        bool repeats = i > 0 && (same_point(point, points[indices[i - 1]]) ||
                                 (i + 1 == count && same_point(point, points[indices[0]])));
        if (!repeats)
            part->corners.items[part->corners.count++] = find_vertex(d, part, point);
    }
    if (part->corners.count - first < 3)
        import_leave_out(d->context, "incomplete face", 1);
    part->starts.items[part->starts.count++] = (uint32_t)part->corners.count;
    return SCB_OK;
}

/* The entity's own coordinate system, by the reference's "arbitrary axis algorithm". */
static scb_affine object_frame(const double extrusion[3])
{
    double length = sqrt(scb_dot(extrusion, extrusion));
    if (!(length > 0))
        return SCB_IDENTITY;
    double z[3] = {extrusion[0] / length, extrusion[1] / length, extrusion[2] / length};
    bool is_upright = fabs(z[0]) < 1.0 / 64 && fabs(z[1]) < 1.0 / 64;
    double x[3], y[3];
    scb_cross((const double[]){0, is_upright, !is_upright}, z, x);
    scb_cross(z, x, y);
    length = sqrt(scb_dot(x, x));
    scb_affine frame = {0};
    for (int row = 0; row < 3; row++)
        memcpy(frame.rows[row], (double[]){x[row] / length, y[row] / length, z[row]}, sizeof z);
    return frame;
}

/* A SOLID is flat, and its corners zigzag. */
static scb_status add_solid(dxf *d, const dxf_record *solid)
{
    scb_affine frame = object_frame(solid->extrusion);
    double points[4][3];
    for (int i = 0; i < 4; i++)
        scb_map_point(&frame, solid->points[i < 3 || solid->has_fourth_point ? i : 2], points[i]);
    import_leave_out(d->context, "extrusion", DXF_REAL(solid, 39) != 0);
    return add_face(d, &solid->look, (const double(*)[3])points, (const int32_t[]){0, 1, 3, 2}, 4);
}

/* The indices are into the points of the current polyline or MESH, from 0. */
static scb_status add_indexed_face(dxf *d, const dxf_record *owner, const dxf_look *look,
                                   const int32_t *indices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if ((uint32_t)indices[i] >= d->points.count)
            return dxf_fail(&d->groups, owner->type.at,
                            "a face of this mesh names a vertex that it does not have");
    return add_face(d, look, (const double(*)[3])d->points.items, indices, count);
}

static scb_status add_mesh(dxf *d, const dxf_record *mesh)
{
    for (size_t at = 0; at < d->indices.count;) {
        size_t count = (uint32_t)d->indices.items[at++];
        if (count > d->indices.count - at || count > POLYGON_MAX_CORNERS)
            return dxf_fail(&d->groups, mesh->type.at, "a face of this mesh has too many corners");
        SCB_TRY(add_indexed_face(d, mesh, &mesh->look, d->indices.items + at, count));
        at += count;
    }
    return SCB_OK;
}

/* A negative index only hides an edge, and 0 ends the face. */
static scb_status add_polyfaces(dxf *d, const dxf_record *polyline)
{
    for (size_t i = 0; i < d->polyfaces.count; i++) {
        dxf_polyface *face = &d->polyfaces.items[i];
        size_t count = 0;
        for (; count < 4 && face->corners[count] != 0; count++)
            face->corners[count] = (int32_t)(llabs(face->corners[count]) - 1);
        SCB_TRY(add_indexed_face(d, polyline, &face->look, face->corners, count));
    }
    return SCB_OK;
}

/* M rows of N vertices. A smoothed mesh lists the vertices of its surface too, which are used. */
static scb_status add_grid(dxf *d, const dxf_record *polyline)
{
    int32_t flags = DXF_INTEGER(polyline, 70);
    int32_t rows = DXF_INTEGER(polyline, flags & FITTED ? 73 : 71);
    int32_t columns = DXF_INTEGER(polyline, flags & FITTED ? 74 : 72);
    if (rows < 1 || columns < 1 || (uint64_t)rows * (uint64_t)columns != d->points.count)
        return dxf_fail(&d->groups, polyline->type.at,
                        "this polygon mesh does not have M times N vertices");
    for (int32_t row = 0; row < rows - !(flags & CLOSED_M); row++)
        for (int32_t column = 0; column < columns - !(flags & CLOSED_N); column++) {
            int32_t here = row * columns, below = (row + 1) % rows * columns;
            int32_t next = (column + 1) % columns;
            const int32_t corners[] = {here + column, here + next, below + next, below + column};
            SCB_TRY(add_indexed_face(d, polyline, &polyline->look, corners, 4));
        }
    return SCB_OK;
}

static bool keep_vertex(dxf *d, const dxf_record *polyline, const dxf_record *vertex)
{
    int32_t flags = DXF_INTEGER(vertex, 70);
    bool is_face = DXF_INTEGER(vertex, 71) != 0 ||
                   (flags & (VERTEX_HAS_POINT | VERTEX_OF_POLYFACE)) == VERTEX_OF_POLYFACE;
    if (DXF_INTEGER(polyline, 70) & POLYFACE && is_face) {
        dxf_polyface face = {.look = polyline->look};
        memcpy(face.corners, &DXF_INTEGER(vertex, 71), sizeof face.corners);
        if (vertex->look.colour != DXF_BY_LAYER)
            face.look.colour = vertex->look.colour;
        if (vertex->look.layer.at && !scan_is(vertex->look.layer, "0"))
            face.look.layer = vertex->look.layer;
        return SCB_PUSH(&d->polyfaces, face);
    }
    if (DXF_INTEGER(polyline, 70) & FITTED && flags & VERTEX_IS_CONTROL)
        return true;
    if (d->points.count >= MESH_MAX_COUNT || !SCB_RESERVE(&d->points, 1))
        return false;
    memcpy(d->points.items[d->points.count++], vertex->points[0], sizeof *d->points.items);
    return true;
}

static scb_status add_polyline(dxf *d, const dxf_record *polyline)
{
    while (d->groups.code == 0 && scan_is(d->groups.value, "VERTEX")) {
        dxf_record vertex;
        SCB_TRY(dxf_read_record(d, &vertex));
        if (!keep_vertex(d, polyline, &vertex))
            return import_fail_memory(d->context);
    }
    if (d->groups.code == DXF_END_OF_FILE)
        return SCB_OK; /* The caller says that the file is cut off. */
    if (DXF_INTEGER(polyline, 70) & POLYFACE)
        return add_polyfaces(d, polyline);
    if (DXF_INTEGER(polyline, 70) & POLYGON_MESH)
        return add_grid(d, polyline);
    import_leave_out(d->context, "polyline", 1);
    return SCB_OK;
}

static scb_status add_insert(dxf *d, const dxf_record *record)
{
    dxf_insert insert = {.look = record->look};
    SCB_TRY(dxf_find_block(d, record->name, &insert.block));
    SCB_TRY(dxf_find_layer(d, record->look.layer, &insert.layer));
    import_leave_out(d->context, "transparency setting",
                     record->look.transparency > 0 && record->look.transparency < DXF_BY_BLOCK);
    memcpy(insert.scale, &DXF_REAL(record, 41), sizeof insert.scale);
    memcpy(insert.spacing, &DXF_REAL(record, 44), sizeof insert.spacing);
    for (int i = 0; i < 2; i++) {
        int32_t count = DXF_INTEGER(record, 70 + i);
        insert.cell_counts[i] = count > 1 && insert.spacing[i] != 0 ? (uint32_t)count : 1;
    }
    double angle = DXF_REAL(record, 50) * M_PI / 180;
    double cosine = cos(angle), sine = sin(angle);
    if (fmod(DXF_REAL(record, 50), 90) == 0) {
        cosine = round(cosine);
        sine = round(sine);
    }
    const double *at = record->points[0];
    scb_affine turned = {{{cosine, -sine, 0, at[0]}, {sine, cosine, 0, at[1]}, {0, 0, 1, at[2]}}};
    scb_affine frame = object_frame(record->extrusion);
    insert.frame = scb_chain_affine(&frame, &turned);
    return SCB_PUSH(&d->blocks.items[d->block].inserts, insert) ? SCB_OK
                                                                : import_fail_memory(d->context);
}

static void leave_out(dxf *d, text_span type)
{
    char name[32] = "";
    for (size_t i = 0; i < scan_length(type) && i + 1 < sizeof name; i++) {
        unsigned char letter = (unsigned char)type.at[i];
        name[i] = (char)(isalnum(letter) ? tolower(letter) : '_');
    }
    if (!scan_is_one_of(type, "SEQEND VERTEX VIEWPORT ATTDEF"))
        import_leave_out(d->context, name, 1);
}

scb_status dxf_add_entity(dxf *d, const dxf_record *entity)
{
    if (entity->is_on_paper && d->block == DXF_MODEL_SPACE) {
        import_leave_out(d->context, "paper-space object", entity->kind != DXF_VERTEX);
        return SCB_OK;
    }
    switch (entity->kind) {
    case DXF_3DFACE:
        return add_face(d, &entity->look, entity->points, (const int32_t[]){0, 1, 2, 3},
                        entity->has_fourth_point ? 4 : 3);
    case DXF_SOLID:
        return add_solid(d, entity);
    case DXF_POLYLINE:
        return add_polyline(d, entity);
    case DXF_MESH:
        return add_mesh(d, entity);
    case DXF_INSERT:
        return add_insert(d, entity);
    default:
        leave_out(d, entity->type);
        return SCB_OK;
    }
}
