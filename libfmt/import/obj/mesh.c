/* Cuts one mesh out of an OBJ's shared vertices, and gives each vertex one UV and normal. */
#include "import/obj/obj.h"

typedef struct part {
    workspace space;
    polygon_list polygons;
    uint32_t *corner_uvs;
    uint32_t *corner_normals;
    uint32_t *vertices; /* The file's number for each; NULL if they are all the file's. */
    uint32_t vertex_count;
} part;

static uint32_t *copy_corners(const obj_data *data, const uint32_t *source, const obj_run *runs,
                              size_t run_count, part *p)
{
    uint32_t *copy = workspace_allocate(
        &p->space, polygon_start(&p->polygons, p->polygons.face_count), sizeof *copy);
    uint32_t *next = copy;
    for (const obj_run *run = runs; copy && run < runs + run_count; run++) {
        uint32_t first = polygon_start(&data->polygons, run->first_face);
        uint32_t count = polygon_start(&data->polygons, run->first_face + run->face_count) - first;
        memcpy(next, source + first, count * sizeof *next);
        next += count;
    }
    return copy;
}

static bool copy_starts(const obj_data *data, const obj_run *runs, size_t run_count, part *p)
{
    const uint32_t *source = data->polygons.starts;
    if (!source)
        return true;
    uint32_t *starts = workspace_allocate(&p->space, p->polygons.face_count + 1, sizeof *starts);
    if (!starts)
        return false;
    bool all_triangles = true;
    uint32_t *next = starts;
    *next = 0;
    for (const obj_run *run = runs; run < runs + run_count; run++)
        for (uint32_t face = run->first_face; face < run->first_face + run->face_count; face++) {
            uint32_t size = source[face + 1] - source[face];
            all_triangles &= size == 3;
            next[1] = next[0] + size;
            next++;
        }
    p->polygons.starts = all_triangles ? NULL : starts;
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Keeps the vertices that the part uses, in the file's order. */
static bool renumber_vertices(obj_data *data, part *p)
{
    if (!data->mesh_vertices) {
        data->mesh_vertices =
            workspace_allocate(&data->space, data->vertex_count, sizeof(uint32_t));
        if (!data->mesh_vertices)
            return false;
        memset(data->mesh_vertices, 0xff, data->vertex_count * sizeof(uint32_t));
    }
    uint32_t *numbers = data->mesh_vertices;
    uint32_t *corners = p->polygons.corners;
    uint32_t corner_count = polygon_start(&p->polygons, p->polygons.face_count);
    uint32_t *used = p->vertices = workspace_allocate(&p->space, corner_count, sizeof *used);
    if (!used)
        return false;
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
    p->vertex_count = count;
    return true;
}

static bool cut_out(obj_data *data, const obj_run *runs, size_t run_count, part *p)
{
    if (p->polygons.face_count == data->polygons.face_count) {
        p->polygons = data->polygons;
        p->corner_uvs = data->corner_uvs;
        p->corner_normals = data->corner_normals;
        p->vertex_count = data->vertex_count;
        return true;
    }
    if (!copy_starts(data, runs, run_count, p))
        return false;
    p->polygons.corners = copy_corners(data, data->polygons.corners, runs, run_count, p);
    if (data->corner_uvs)
        p->corner_uvs = copy_corners(data, data->corner_uvs, runs, run_count, p);
    if (data->corner_normals)
        p->corner_normals = copy_corners(data, data->corner_normals, runs, run_count, p);
    return p->polygons.corners && !p->corner_uvs == !data->corner_uvs &&
           !p->corner_normals == !data->corner_normals && renumber_vertices(data, p);
}

/* Gives NULL if no corner has the attribute. */
static const uint32_t *if_used(const part *p, const uint32_t *indices)
{
    uint32_t corner_count = polygon_start(&p->polygons, p->polygons.face_count);
    for (uint32_t i = 0; indices && i < corner_count; i++)
        if (indices[i] != SCB_NONE)
            return indices;
    return NULL;
}

static bool gather_attribute(part *p, const vertex_split *split, const uint32_t *indices,
                             const void *rows, size_t row_bytes, scb_array *out)
{
    if (!indices)
        return true;
    const uint32_t *chosen = mesh_gather(&p->space, (scb_array){indices, 0}, sizeof *indices,
                                         split->corners, split->count, 0xff);
    if (chosen)
        out->data =
            mesh_gather(&p->space, (scb_array){rows, 0}, row_bytes, chosen, split->count, 0);
    workspace_release(&p->space, chosen);
    return out->data;
}

static bool gather_vertices(obj_data *data, part *p, scb_mesh_input *mesh)
{
    const corner_key keys[2] = {{if_used(p, p->corner_uvs), 1}, {if_used(p, p->corner_normals), 1}};
    vertex_split split;
    if (!mesh_split_vertices(&p->space, &p->polygons, p->vertex_count, keys, &split) ||
        !gather_attribute(p, &split, keys[0].words, data->uvs, sizeof *data->uvs, &mesh->uvs[0]) ||
        !gather_attribute(p, &split, keys[1].words, data->normals, sizeof *data->normals,
                          &mesh->normals))
        return false;
    mesh->vertex_count = split.count;
    mesh->position_type = data->position_type;
    mesh->positions = data->positions;
    mesh->colours.data = data->colours;
    if (!p->vertices) {
        const void *spent[] = {data->corner_uvs, data->corner_normals, data->uvs, data->normals};
        for (size_t i = 0; i < sizeof spent / sizeof *spent; i++)
            workspace_release(&data->space, spent[i]);
    }
    for (uint32_t i = 0; p->vertices && split.sources && i < split.count; i++)
        split.sources[i] = p->vertices[split.sources[i]];
    const uint32_t *sources = split.sources ? split.sources : p->vertices;
    if (!sources)
        return true;
    mesh->positions.data = mesh_gather(&p->space, data->positions, data->positions.stride_bytes,
                                       sources, split.count, 0);
    if (data->colours)
        mesh->colours.data =
            mesh_gather(&p->space, mesh->colours, sizeof *data->colours, sources, split.count, 0);
    return mesh->positions.data && !mesh->colours.data == !data->colours;
}

scb_status obj_add_mesh(import_context *context, obj_data *data, const char *name,
                        const obj_run *runs, size_t run_count, uint32_t *out_id)
{
    part p = {.space.thread_count = data->space.thread_count};
    scb_group *groups = workspace_allocate(&p.space, run_count, sizeof *groups);
    for (size_t i = 0; groups && i < run_count; i++) {
        groups[i] = (scb_group){p.polygons.face_count, runs[i].material};
        p.polygons.face_count += runs[i].face_count;
    }
    scb_mesh_input mesh = {.name = name};
    bool ready = groups && cut_out(data, runs, run_count, &p) && gather_vertices(data, &p, &mesh) &&
                 mesh_triangulate(&p.space, &p.polygons, groups, run_count, &mesh);
    scb_status status = ready ? scb_builder_add_mesh(context->builder, &mesh, out_id, context->err)
                              : import_fail_memory(context);
    workspace_free(&p.space);
    return status;
}
