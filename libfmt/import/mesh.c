#include "import/mesh.h"

#include "base/sizes.h"

enum {
    FACES_PER_BLOCK = 8192,
    ATTRIBUTE_COUNT = 6,
    /* A spare copy of a vertex is harmless; searching all the copies of a cone's tip is slow. */
    MAX_COPIES_SEARCHED = 24
};

typedef struct attribute {
    mesh_attribute *given;
    scb_array *made;
    size_t row_bytes;
} attribute;

/* What two corners must have in common to share a vertex: an attribute's index, or else its row. */
typedef struct corner_key {
    const char *data;
    size_t stride_bytes;
    size_t size_bytes;
    const uint32_t *rows; /* The row of `data` for each corner; NULL: its own. */
} corner_key;

typedef struct vertex_split {
    corner_key keys[ATTRIBUTE_COUNT];
    size_t key_count;
    bool has_only_indices; /* The keys are one or two arrays of indices, as in an OBJ. */
    uint32_t
        *sources; /* The source's vertex for each of the mesh's. NULL if there are no copies. */
    uint32_t *corners; /* A corner that uses the vertex, or SCB_NONE. */
    uint32_t count;
} vertex_split;

static bool same_rows(const vertex_split *split, size_t a, size_t b)
{
    for (const corner_key *key = split->keys; key < split->keys + split->key_count; key++) {
        const char *first = key->data + (key->rows ? key->rows[a] : a) * key->stride_bytes;
        const char *second = key->data + (key->rows ? key->rows[b] : b) * key->stride_bytes;
        size_t at = 0;
        do {
            if (memcmp(first + at, second + at, sizeof(uint32_t)) != 0)
                return false;
        } while ((at += sizeof(uint32_t)) < key->size_bytes);
    }
    return true;
}

static inline bool same_keys(const vertex_split *split, size_t a, size_t b)
{
    if (!split->has_only_indices)
        return same_rows(split, a, b);
    const uint32_t *first = (const uint32_t *)split->keys[0].data;
    const uint32_t *last = (const uint32_t *)split->keys[split->key_count - 1].data;
    return first[a] == first[b] && last[a] == last[b];
}

/* `next` leads from a vertex through its copies, newest first. */
static inline uint32_t find_or_copy(vertex_split *split, uint32_t *next, uint32_t vertex,
                                    uint32_t corner)
{
    uint32_t copy = next[vertex];
    for (int tries = 0; copy != SCB_NONE && tries < MAX_COPIES_SEARCHED; tries++) {
        if (same_keys(split, split->corners[copy], corner))
            return copy;
        copy = next[copy];
    }
    copy = split->count++;
    split->sources[copy] = vertex;
    split->corners[copy] = corner;
    next[copy] = next[vertex];
    next[vertex] = copy;
    return copy;
}

/* Copies the vertices whose corners differ in a key, and renumbers the corners. */
static scb_status split_vertices(workspace *space, const polygon_list *polygons,
                                 vertex_split *split)
{
    uint32_t vertex_count = split->count;
    uint32_t corner_count = polygon_corner_count(polygons);
    size_t most = (size_t)vertex_count + corner_count;
    uint32_t *next = NULL;
    SCB_TRY(WORKSPACE_NEW(space, next, most));
    SCB_TRY(WORKSPACE_NEW(space, split->sources, most));
    SCB_TRY(WORKSPACE_NEW(space, split->corners, most));
    memset(next, 0xff, vertex_count * sizeof *next);
    memset(split->corners, 0xff, vertex_count * sizeof *split->corners);
    /* A local copy stays in registers, since no store to the arrays can alias it. */
    vertex_split local = *split;
    uint32_t *vertices = polygons->corners;
    for (uint32_t corner = 0; corner < corner_count; corner++) {
        uint32_t vertex = vertices[corner];
        if (local.corners[vertex] == SCB_NONE)
            local.corners[vertex] = corner;
        else if (!same_keys(&local, local.corners[vertex], corner))
            vertices[corner] = find_or_copy(&local, next, vertex, corner);
    }
    split->count = local.count;
    workspace_release(space, next);
    if (split->count == vertex_count) {
        workspace_release(space, split->sources);
        split->sources = NULL;
    }
    for (uint32_t vertex = 0; split->sources && vertex < vertex_count; vertex++)
        split->sources[vertex] = vertex;
    return SCB_OK;
}

/* Makes an attribute of faces one of corners, whose indices are their faces. */
static scb_status spread_over_corners(workspace *space, const polygon_list *polygons,
                                      const attribute *a)
{
    mesh_attribute *given = a->given;
    if (given->indices)
        SCB_TRY(workspace_gather(space, &given->rows, a->row_bytes, given->indices,
                                 polygons->face_count, 0));
    uint32_t *faces = NULL;
    SCB_TRY(WORKSPACE_NEW(space, faces, polygon_corner_count(polygons)));
    for (uint32_t face = 0, corner = 0; face < polygons->face_count; face++)
        for (uint32_t end = polygon_start(polygons, face + 1); corner < end; corner++)
            faces[corner] = face;
    *given = (mesh_attribute){given->rows, MESH_PER_CORNER, faces};
    return SCB_OK;
}

/* Packs the attribute's rows for `count` vertices or corners; NULL `chosen` means all, in order. */
static scb_status gather_attribute(workspace *space, const attribute *a, const uint32_t *chosen,
                                   uint32_t count)
{
    *a->made = a->given->rows;
    const uint32_t *indices = a->given->indices;
    if (!a->made->data || (!chosen && !indices))
        return SCB_OK;
    if (!chosen || !indices)
        return workspace_gather(space, a->made, a->row_bytes, chosen ? chosen : indices, count, 0);
    scb_array rows = {indices, 0};
    SCB_TRY(workspace_gather(space, &rows, sizeof *indices, chosen, count, 0xff));
    SCB_TRY(workspace_gather(space, a->made, a->row_bytes, rows.data, count, 0));
    workspace_release(space, rows.data);
    return SCB_OK;
}

static scb_status find_keys(workspace *space, const polygon_list *polygons,
                            const attribute *attributes, vertex_split *split)
{
    size_t index_count = 0;
    for (const attribute *a = attributes; a < attributes + ATTRIBUTE_COUNT; a++) {
        mesh_attribute *given = a->given;
        if (!given->rows.data)
            continue;
        if (!given->rows.stride_bytes)
            given->rows.stride_bytes = a->row_bytes;
        if (given->domain == MESH_PER_VERTEX)
            continue;
        /* Two faces never share an index, so their rows are compared. */
        bool by_index = given->domain == MESH_PER_CORNER && given->indices;
        if (given->domain == MESH_PER_FACE)
            SCB_TRY(spread_over_corners(space, polygons, a));
        split->keys[split->key_count++] =
            by_index ? (corner_key){(const char *)given->indices, sizeof(uint32_t),
                                    sizeof(uint32_t), NULL}
                     : (corner_key){given->rows.data, given->rows.stride_bytes, a->row_bytes,
                                    given->indices};
        index_count += by_index;
    }
    split->has_only_indices = index_count == split->key_count && index_count <= 2;
    return SCB_OK;
}

static scb_status make_vertices(workspace *space, polygon_mesh *source, scb_mesh_input *mesh)
{
    const attribute attributes[ATTRIBUTE_COUNT] = {
        {&source->positions, &mesh->positions, mesh_position_bytes(source->position_type)},
        {&source->normals, &mesh->normals, 3 * sizeof(float)},
        {&source->tangents, &mesh->tangents, 4 * sizeof(float)},
        {&source->uvs[0], &mesh->uvs[0], 2 * sizeof(float)},
        {&source->uvs[1], &mesh->uvs[1], 2 * sizeof(float)},
        {&source->colours, &mesh->colours, 4 * sizeof(float)}};
    const attribute *end = attributes + ATTRIBUTE_COUNT;
    vertex_split split = {.count = source->vertex_count};
    SCB_TRY(find_keys(space, &source->polygons, attributes, &split));
    if (split.key_count > 0)
        SCB_TRY(split_vertices(space, &source->polygons, &split));
    mesh->vertex_count = split.count;
    mesh->position_type = source->position_type;
    source->vertex_sources = split.sources;

    /* The corners' arrays are the largest, so they are freed before more is allocated. */
    for (const attribute *a = attributes; a < end; a++)
        if (a->given->domain == MESH_PER_CORNER)
            SCB_TRY(gather_attribute(space, a, split.corners, split.count));
    for (const attribute *a = attributes; a < end; a++)
        if (a->given->domain == MESH_PER_CORNER) {
            workspace_release(space, a->given->rows.data);
            workspace_release(space, a->given->indices);
        }
    workspace_release(space, split.corners);
    for (const attribute *a = attributes; a < end; a++)
        if (a->given->domain == MESH_PER_VERTEX)
            SCB_TRY(gather_attribute(space, a, split.sources, split.count));
    return SCB_OK;
}

static uint32_t count_triangles(const polygon_list *polygons, uint32_t first, uint32_t end)
{
    if (!polygons->starts)
        return end - first;
    uint32_t count = 0;
    for (uint32_t face = first; face < end; face++) {
        uint32_t size = polygons->starts[face + 1] - polygons->starts[face];
        count += size > 2 ? size - 2 : 0;
    }
    return count;
}

typedef struct triangulation {
    const polygon_list *polygons;
    const scb_mesh_input *mesh;
    uint32_t first_face;
    uint32_t *first_triangles; /* Of each block of faces. */
    uint32_t *triangles;
    uint32_t *faces;
} triangulation;

static inline bool is_plain_quad(scb_array positions, uint32_t type, const uint32_t *corners)
{
    double points[4][3];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        mesh_read_vector(positions, type, corners[i], points[i]);
    return polygon_halves_agree(points[0], points[1], points[2], points[3]);
}

static scb_status triangulate_faces(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    const triangulation *job = shared;
    const polygon_list *polygons = job->polygons;
    const scb_array positions = job->mesh->positions;
    const uint32_t type = job->mesh->position_type;
    size_t first_triangle = job->first_triangles[first / FACES_PER_BLOCK];
    uint32_t *triangles = job->triangles + 3 * first_triangle;
    uint32_t *faces = job->faces + first_triangle;
    SCB_ARRAY(double) points = {0};
    bool done = true;
    for (uint32_t face = (uint32_t)first; face < end && done; face++) {
        const uint32_t *corners = polygons->corners + polygons->starts[face];
        uint32_t size = polygons->starts[face + 1] - polygons->starts[face];
        if (size == 4 && is_plain_quad(positions, type, corners)) {
            memcpy(triangles, corners, 3 * sizeof *corners);
            triangles[3] = corners[0];
            memcpy(triangles + 4, corners + 2, 2 * sizeof *corners);
            faces[0] = faces[1] = job->first_face + face;
            triangles += 6;
            faces += 2;
            continue;
        }
        if (size == 3) {
            memcpy(triangles, corners, 3 * sizeof *corners);
        } else if (size > 3) {
            done = SCB_RESERVE(&points, 3 * (size_t)size);
            for (size_t i = 0; i < size && done; i++)
                mesh_read_vector(positions, type, corners[i], points.items + 3 * i);
            done = done && polygon_triangulate(points.items, size, triangles);
            for (uint32_t i = 0; i < 3 * (size - 2) && done; i++)
                triangles[i] = corners[triangles[i]];
        }
        for (; size > 2; size--, triangles += 3)
            *faces++ = job->first_face + face;
    }
    free(points.items);
    return done ? SCB_OK : scb_fail_memory(err);
}

static scb_status triangulate(workspace *space, const polygon_mesh *source, scb_mesh_input *mesh)
{
    const polygon_list *polygons = &source->polygons;
    triangulation job = {.polygons = polygons, .mesh = mesh, .first_face = source->first_face};
    uint32_t face_count = polygons->face_count;
    SCB_TRY(
        WORKSPACE_NEW(space, job.first_triangles, scb_block_count(face_count, FACES_PER_BLOCK)));
    mesh->triangle_count = 0;
    for (uint32_t first = 0; first < face_count; first += FACES_PER_BLOCK) {
        job.first_triangles[first / FACES_PER_BLOCK] = mesh->triangle_count;
        mesh->triangle_count += count_triangles(
            polygons, first, (uint32_t)scb_smaller(first + FACES_PER_BLOCK, face_count));
    }
    SCB_TRY(WORKSPACE_NEW(space, job.triangles, 3 * (size_t)mesh->triangle_count));
    SCB_TRY(WORKSPACE_NEW(space, job.faces, mesh->triangle_count));
    mesh->triangles = (scb_array){job.triangles, 0};
    mesh->faces = job.faces;
    return workspace_for(space, triangulate_faces, &job, face_count, FACES_PER_BLOCK);
}

static void place_groups(const polygon_list *polygons, scb_group *groups, size_t count,
                         scb_mesh_input *mesh)
{
    uint32_t kept = 0;
    uint32_t triangle = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t end = i + 1 < count ? groups[i + 1].first_triangle : polygons->face_count;
        uint32_t triangle_count = count_triangles(polygons, groups[i].first_triangle, end);
        if (triangle_count > 0 && (kept == 0 || groups[kept - 1].material != groups[i].material))
            groups[kept++] = (scb_group){triangle, groups[i].material};
        triangle += triangle_count;
    }
    mesh->groups = groups;
    mesh->group_count = kept == 1 && groups[0].material == SCB_NONE ? 0 : kept;
}

scb_status mesh_from_polygons(workspace *space, polygon_mesh *source, scb_mesh_input *mesh)
{
    const polygon_list *polygons = &source->polygons;
    SCB_TRY(make_vertices(space, source, mesh));
    place_groups(polygons, source->groups, source->group_count, mesh);
    if (polygons->starts)
        return triangulate(space, source, mesh);
    mesh->triangles = (scb_array){polygons->corners, 0};
    mesh->triangle_count = polygons->face_count;
    if (source->first_face == 0)
        return SCB_OK;
    uint32_t *faces = NULL;
    SCB_TRY(WORKSPACE_NEW(space, faces, polygons->face_count));
    for (uint32_t face = 0; face < polygons->face_count; face++)
        faces[face] = source->first_face + face;
    mesh->faces = faces;
    return SCB_OK;
}

void mesh_report_short_faces(import_context *context, const polygon_list *polygons)
{
    uint64_t count = 0;
    for (uint32_t face = 0; polygons->starts && face < polygons->face_count; face++)
        count += polygons->starts[face + 1] - polygons->starts[face] < 3;
    import_leave_out(context, "incomplete face", count);
}

scb_status mesh_add_scene(import_context *context, const import_file *file,
                          scb_instance_input *instances, size_t count)
{
    if (count == 0)
        import_warn(context, file, "the file holds no faces");
    uint32_t list = 0;
    SCB_TRY(import_add_list(context, NULL, instances, (uint32_t)count, &list));
    return import_add_scene(context, file->stem, list, true);
}
