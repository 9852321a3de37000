/* STL: reads chunks of facets in parallel, and joins their pieces into a mesh for each solid. */
#include "import/stl/stl.h"

typedef SCB_ARRAY(stl_piece *) piece_list;
typedef SCB_ARRAY(scb_instance_input) instance_list;

/* The arrays of a solid's mesh, which its pieces fill. */
typedef struct solid {
    const stl *file;
    stl_piece **pieces;
    uint32_t position_type;
    void *positions;
    float (*colours)[4];
    uint32_t *corners;
} solid;

static scb_status read_chunk(void *shared, uint64_t index, uint64_t end, scb_error *err)
{
    (void)end;
    const stl *s = shared;
    stl_chunk *c = &s->chunks[index];
    c->log = (scan_log){s->file, err};
    c->cache = calloc((size_t)1 << CACHE_BITS, sizeof *c->cache);
    scb_status status = SCB_OK;
    if (!c->cache || !SCB_PUSH(&c->pieces, (stl_piece){0}))
        status = scb_fail_memory(err);
    else if (s->is_text)
        status = stl_read_text(c, s->spans.items[index]);
    else
        status = stl_read_binary(s, c, s->spans.items[index]);
    free(c->cache);
    return status;
}

static void free_piece(stl_piece *p)
{
    free(p->vertices.items);
    free(p->corners.items);
    p->vertices.items = NULL;
    p->corners.items = NULL;
}

static scb_status move_piece(void *shared, uint64_t index, uint64_t end, scb_error *err)
{
    (void)end, (void)err;
    const solid to = *(solid *)shared;
    stl_piece *p = to.pieces[index];
    bool is_text = to.file->is_text;
    for (size_t i = 0; i < p->corners.count; i++)
        to.corners[p->first_corner + i] = (uint32_t)p->first_vertex + p->corners.items[i];
    for (size_t i = 0; i < p->vertex_count; i++) {
        const uint64_t *vertex = p->vertices.items + i * (is_text ? TEXT_WORDS : BINARY_WORDS);
        size_t row = p->first_vertex + i;
        if (!is_text) {
            memcpy((float *)to.positions + 3 * row, vertex, 3 * sizeof(float));
        } else if (to.position_type == SCB_FLOAT64) {
            memcpy((double *)to.positions + 3 * row, vertex, 3 * sizeof(double));
        } else {
            double wide[3];
            memcpy(wide, vertex, sizeof wide);
            for (size_t axis = 0; axis < 3; axis++)
                ((float *)to.positions)[3 * row + axis] = (float)wide[axis];
        }
        if (to.colours)
            stl_unpack_colour(to.file, vertex, to.colours[row]);
    }
    free_piece(p);
    return SCB_OK;
}

static scb_status add_solid(stl *s, workspace *space, stl_piece **pieces, size_t count,
                            instance_list *instances)
{
    solid to = {.file = s, .pieces = pieces, .position_type = SCB_FLOAT32};
    size_t vertex_count = 0;
    size_t corner_count = 0;
    bool coloured = s->default_colour && !s->is_from_meshlab; /* Its grey is no one's choice. */
    for (size_t i = 0; i < count; i++) {
        pieces[i]->first_vertex = vertex_count;
        pieces[i]->first_corner = corner_count;
        vertex_count += pieces[i]->vertex_count;
        corner_count += pieces[i]->corners.count;
        coloured |= pieces[i]->coloured;
        if (pieces[i]->needs_double || (s->is_text && s->context->options.keeps_digits))
            to.position_type = SCB_FLOAT64;
    }
    if (corner_count > MESH_MAX_COUNT)
        return import_fail_as(s->context, SCB_ERR_LIMIT, s->file,
                              "a solid has more than %u triangles", MESH_MAX_COUNT / 3);
    if (corner_count == 0)
        return SCB_OK;
    SCB_TRY(WORKSPACE_NEW_SIZED(space, to.positions, vertex_count,
                                mesh_position_bytes(to.position_type)));
    SCB_TRY(WORKSPACE_NEW(space, to.corners, corner_count));
    if (coloured)
        SCB_TRY(WORKSPACE_NEW(space, to.colours, vertex_count));
    workspace_for(space, move_piece, &to, count, 1);
    if (coloured)
        mesh_decode_colours(space, to.colours, vertex_count, 255);
    text_span given = pieces[0]->name;
    const char *name = given.at < given.end
                           ? workspace_text(&s->names, given.at, scan_length(given))
                           : s->file->stem;
    if (!name || !SCB_PUSH(instances, (scb_instance_input){.name = name}))
        return import_fail_memory(s->context);
    scb_mesh_input mesh = {.name = name,
                           .vertex_count = (uint32_t)vertex_count,
                           .triangle_count = (uint32_t)(corner_count / 3),
                           .position_type = to.position_type,
                           .positions = {to.positions, 0},
                           .triangles = {to.corners, 0},
                           .colours = {to.colours, 0}};
    return scb_builder_add_mesh(s->context->builder, &mesh,
                                &instances->items[instances->count - 1].target, s->context->err);
}

static scb_status read_stl(stl *s, piece_list *pieces, instance_list *instances)
{
    SCB_TRY(s->is_text ? stl_split_text(s) : stl_split_binary(s));
    size_t count = s->spans.count;
    s->chunks = calloc(count + 1, sizeof *s->chunks);
    if (!s->chunks)
        return import_fail_memory(s->context);
    workspace space = {.context = s->context};
    SCB_TRY(workspace_for(&space, read_chunk, s, count, 1));
    if (s->is_text && !s->chunks[count - 1].closed)
        return import_fail(
            s->context, s->file,
            "the file ends early (truncated); if it is whole, add the line 'endsolid'");
    for (stl_chunk *c = s->chunks; c < s->chunks + count; c++)
        for (size_t i = 0; i < c->pieces.count; i++)
            if (!SCB_PUSH(pieces, &c->pieces.items[i]))
                return import_fail_memory(s->context);
    for (size_t first = 0, end = 1; first < pieces->count; first = end++) {
        while (end < pieces->count && !pieces->items[end]->name.at)
            end++;
        scb_status status = add_solid(s, &space, pieces->items + first, end - first, instances);
        workspace_free(&space);
        SCB_TRY(status);
    }
    return mesh_add_scene(s->context, s->file, instances->items, instances->count);
}

scb_status import_stl(import_context *context, const import_file *file)
{
    stl s = {.context = context, .file = file, .is_text = stl_is_text(file)};
    piece_list pieces = {0};
    instance_list instances = {0};
    scb_status status = read_stl(&s, &pieces, &instances);
    for (size_t i = 0; s.chunks && i < s.spans.count; i++) {
        for (size_t p = 0; p < s.chunks[i].pieces.count; p++)
            free_piece(&s.chunks[i].pieces.items[p]);
        free(s.chunks[i].pieces.items);
    }
    workspace_free(&s.names);
    free(instances.items);
    free((void *)pieces.items);
    free(s.chunks);
    free(s.spans.items);
    return status;
}
