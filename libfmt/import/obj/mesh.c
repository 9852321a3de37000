/* Cuts one mesh out of an OBJ's shared vertices and faces. */
#include "import/obj/obj.h"

/* Some of the file's faces, and the arrays that are made for them. */
typedef struct part {
    obj_data *data;
    const obj_run *runs;
    const obj_run *runs_end;
    uint32_t first_corner;
    workspace *space;
    polygon_mesh source;
} part;

/* No other mesh has these faces, so their corners are used, and overwritten, in place. */
static scb_status slice_polygons(part *p)
{
    const polygon_list *all = &p->data->polygons;
    polygon_list *own = &p->source.polygons;
    own->corners = all->corners + p->first_corner;
    if (!all->starts)
        return SCB_OK;
    const uint32_t *from = all->starts + p->runs->first_face;
    uint32_t *starts = NULL;
    SCB_TRY(WORKSPACE_NEW(p->space, starts, own->face_count + 1));
    bool all_triangles = true;
    for (uint32_t face = 0; face <= own->face_count; face++) {
        starts[face] = from[face] - p->first_corner;
        all_triangles &= starts[face] == 3 * face;
    }
    own->starts = all_triangles ? NULL : starts;
    return SCB_OK;
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Keeps the vertices that the part uses, in the file's order. */
static scb_status renumber_vertices(part *p)
{
    obj_data *data = p->data;
    if (!data->mesh_vertices) {
        SCB_TRY(WORKSPACE_NEW(&data->space, data->mesh_vertices, data->vertex_count));
        memset(data->mesh_vertices, 0xff, data->vertex_count * sizeof(uint32_t));
    }
    uint32_t *numbers = data->mesh_vertices;
    uint32_t *corners = p->source.polygons.corners;
    uint32_t corner_count = polygon_corner_count(&p->source.polygons);
    uint32_t *used = NULL;
    SCB_TRY(WORKSPACE_NEW(p->space, used, corner_count));
    uint32_t count = 0;
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (uint32_t i = 0; i < corner_count; i++)
        if (numbers[corners[i]] == SCB_NONE) {
            numbers[corners[i]] = 0;
            used[count++] = corners[i];
            low = corners[i] < low ? corners[i] : low;
            high = corners[i] > high ? corners[i] : high;
        }
    /* Scanning the range is quicker than sorting, unless the vertices are far apart. */
    if (count > 0 && (high - low) / 64 < count) {
        for (uint32_t vertex = low, next = 0; vertex <= high; vertex++)
            if (numbers[vertex] == 0)
                used[next++] = vertex;
    } else {
        qsort(used, count, sizeof *used, compare_numbers);
    }
    for (uint32_t i = 0; i < count; i++)
        numbers[used[i]] = i;
    for (uint32_t i = 0; i < corner_count; i++)
        corners[i] = numbers[corners[i]];
    for (uint32_t i = 0; i < count; i++)
        numbers[used[i]] = SCB_NONE;
    p->source.vertex_count = count;
    p->source.positions.indices = p->source.colours.indices = used;
    return SCB_OK;
}

/* Absent if no corner has it. */
static mesh_attribute corner_attribute(const part *p, const void *rows, const uint32_t *indices)
{
    uint32_t corner_count = polygon_corner_count(&p->source.polygons);
    for (uint32_t i = 0; indices && i < corner_count; i++)
        if (indices[p->first_corner + i] != SCB_NONE)
            return (mesh_attribute){{rows, 0}, MESH_PER_CORNER, indices + p->first_corner};
    return (mesh_attribute){0};
}

static scb_status describe_part(part *p)
{
    obj_data *data = p->data;
    polygon_mesh *source = &p->source;
    SCB_TRY(WORKSPACE_NEW(p->space, source->groups, (size_t)(p->runs_end - p->runs)));
    for (const obj_run *run = p->runs; run < p->runs_end; run++) {
        source->groups[source->group_count++] =
            (scb_group){source->polygons.face_count, run->material};
        source->polygons.face_count += run->face_count;
    }
    p->first_corner = polygon_start(&data->polygons, p->runs->first_face);
    if (source->polygons.face_count == data->polygons.face_count) {
        source->polygons = data->polygons;
        source->vertex_count = data->vertex_count;
        p->space = &data->space; /* So that the file's arrays are freed as soon as they are used. */
    } else {
        SCB_TRY(slice_polygons(p));
        SCB_TRY(renumber_vertices(p));
    }
    source->first_face = p->runs->first_face;
    source->position_type = data->position_type;
    source->positions.rows.data = data->positions;
    source->colours.rows.data = data->colours;
    source->uvs[0] = corner_attribute(p, data->uvs, data->corner_uvs);
    source->normals = corner_attribute(p, data->normals, data->corner_normals);
    return SCB_OK;
}

scb_status obj_add_mesh(obj_data *data, const char *name, const obj_run *runs, size_t run_count,
                        uint32_t *out_id)
{
    import_context *context = data->space.context;
    workspace space = {.context = context};
    part p = {.data = data, .runs = runs, .runs_end = runs + run_count, .space = &space};
    scb_mesh_input mesh = {.name = name};
    scb_status status = describe_part(&p);
    if (status == SCB_OK)
        status = mesh_from_polygons(p.space, &p.source, &mesh);
    if (status == SCB_OK)
        status = scb_builder_add_mesh(context->builder, &mesh, out_id, context->err);
    workspace_free(&space);
    return status;
}
