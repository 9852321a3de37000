#include "import/mesh.h"

#include <math.h>
#include <string.h>

enum {
    FACES_PER_BLOCK = 8192,
    /* A spare copy of a vertex is harmless; searching all the copies of a cone's tip is slow. */
    MAX_COPIES_SEARCHED = 24
};

void *workspace_allocate(workspace *space, size_t count, size_t item_size)
{
    void *block = scb_allocate(count, item_size);
    if (block && SCB_PUSH(&space->blocks, block))
        return block;
    free(block);
    return NULL;
}

void workspace_release(workspace *space, const void *block)
{
    for (size_t i = 0; i < space->blocks.count; i++)
        if (space->blocks.items[i] == block) {
            free(space->blocks.items[i]);
            space->blocks.items[i] = space->blocks.items[--space->blocks.count];
            return;
        }
}

void workspace_free(workspace *space)
{
    for (size_t i = 0; i < space->blocks.count; i++)
        free(space->blocks.items[i]);
    free((void *)space->blocks.items);
    *space = (workspace){.thread_count = space->thread_count};
}

/* Copies of a known size need no call. */
static inline void copy_row(void *to, const void *from, size_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 12)
        memcpy(to, from, 12);
    else
        memcpy(to, from, bytes);
}

void *mesh_gather(workspace *space, scb_array rows, size_t row_bytes, const uint32_t *indices,
                  size_t count, int fill)
{
    char *packed = workspace_allocate(space, count, row_bytes);
    if (!packed)
        return NULL;
    size_t stride = rows.stride_bytes ? rows.stride_bytes : row_bytes;
#pragma omp parallel for num_threads(space->thread_count) if (count > MESH_PARALLEL_ROWS)
    for (size_t i = 0; i < count; i++) {
        size_t row = indices ? indices[i] : i;
        if (row == SCB_NONE)
            memset(packed + i * row_bytes, fill, row_bytes);
        else
            copy_row(packed + i * row_bytes, (const char *)rows.data + row * stride, row_bytes);
    }
    return packed;
}

float srgb_to_linear(float encoded)
{
    return encoded <= 0.04045F ? encoded / 12.92F : powf((encoded + 0.055F) / 1.055F, 2.4F);
}

static float to_unit(float channel, float white)
{
    return channel < white ? (channel > 0 ? channel / white : 0) : 1;
}

void mesh_decode_colours(const workspace *space, float (*colours)[4], size_t count, float white)
{
    float from_byte[256];
    for (int byte = 0; byte < 256; byte++)
        from_byte[byte] = srgb_to_linear((float)byte / 255);
#pragma omp parallel for num_threads(space->thread_count) if (count > MESH_PARALLEL_ROWS)
    for (size_t i = 0; i < count; i++) {
        for (int channel = 0; channel < 3; channel++) {
            float unit = to_unit(colours[i][channel], white);
            int byte = (int)(unit * 255 + 0.25F);
            /* Most colours were bytes once, and were printed with six digits or more. */
            bool is_byte = fabsf(unit * 255 - (float)byte) < 2e-4F;
            colours[i][channel] = is_byte ? from_byte[byte] : srgb_to_linear(unit);
        }
        colours[i][3] = to_unit(colours[i][3], white);
    }
}

static inline bool same_keys(const corner_key keys[2], size_t a, size_t b)
{
    for (int k = 0; k < 2; k++)
        for (size_t word = 0; keys[k].words && word < keys[k].width; word++)
            if (keys[k].words[a * keys[k].width + word] != keys[k].words[b * keys[k].width + word])
                return false;
    return true;
}

/* `next` leads from a vertex through its copies, newest first. */
static uint32_t find_or_copy(vertex_split *split, uint32_t *next, const corner_key keys[2],
                             uint32_t vertex, uint32_t corner)
{
    uint32_t copy = next[vertex];
    for (int tries = 0; copy != SCB_NONE && tries < MAX_COPIES_SEARCHED; tries++) {
        if (same_keys(keys, split->corners[copy], corner))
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

bool mesh_split_vertices(workspace *space, polygon_list *polygons, uint32_t vertex_count,
                         const corner_key keys[2], vertex_split *out)
{
    *out = (vertex_split){.count = vertex_count};
    if (!keys[0].words && !keys[1].words)
        return true;
    uint32_t corner_count = polygon_start(polygons, polygons->face_count);
    size_t most = (size_t)vertex_count + corner_count;
    uint32_t *next = workspace_allocate(space, most, sizeof *next);
    out->sources = workspace_allocate(space, most, sizeof *out->sources);
    out->corners = workspace_allocate(space, most, sizeof *out->corners);
    if (!next || !out->sources || !out->corners)
        return false;
    memset(next, 0xff, vertex_count * sizeof *next);
    memset(out->corners, 0xff, vertex_count * sizeof *out->corners);
    for (uint32_t corner = 0; corner < corner_count; corner++) {
        uint32_t vertex = polygons->corners[corner];
        if (out->corners[vertex] == SCB_NONE)
            out->corners[vertex] = corner;
        else if (!same_keys(keys, out->corners[vertex], corner))
            polygons->corners[corner] = find_or_copy(out, next, keys, vertex, corner);
    }
    workspace_release(space, next);
    if (out->count == vertex_count)
        out->sources = NULL;
    for (uint32_t vertex = 0; out->sources && vertex < vertex_count; vertex++)
        out->sources[vertex] = vertex;
    return true;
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

static void read_position(const scb_mesh_input *mesh, uint32_t vertex, double *out)
{
    const char *bytes = (const char *)mesh->positions.data + vertex * mesh->positions.stride_bytes;
    if (mesh->position_type == SCB_FLOAT64) {
        memcpy(out, bytes, 3 * sizeof *out);
        return;
    }
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        float narrow = 0;
        memcpy(&narrow, bytes + axis * sizeof narrow, sizeof narrow);
        out[axis] = narrow;
    }
}

static bool triangulate_faces(const polygon_list *polygons, const scb_mesh_input *mesh,
                              uint32_t first, uint32_t end, uint32_t *triangles, uint32_t *faces)
{
    SCB_ARRAY(double) points = {0};
    bool done = true;
    for (uint32_t face = first; face < end && done; face++) {
        const uint32_t *corners = polygons->corners + polygons->starts[face];
        uint32_t size = polygons->starts[face + 1] - polygons->starts[face];
        if (size == 3) {
            memcpy(triangles, corners, 3 * sizeof *corners);
        } else if (size > 3) {
            done = SCB_RESERVE(&points, 3 * (size_t)size);
            for (size_t i = 0; i < size && done; i++)
                read_position(mesh, corners[i], points.items + 3 * i);
            done = done && polygon_triangulate(points.items, size, triangles);
            for (uint32_t i = 0; i < 3 * (size - 2) && done; i++)
                triangles[i] = corners[triangles[i]];
        }
        for (; size > 2; size--, triangles += 3)
            *faces++ = face;
    }
    free(points.items);
    return done;
}

static uint32_t block_start(const polygon_list *polygons, size_t block)
{
    size_t face = block * FACES_PER_BLOCK;
    return face < polygons->face_count ? (uint32_t)face : polygons->face_count;
}

static bool triangulate_blocks(workspace *space, const polygon_list *polygons, scb_mesh_input *mesh)
{
    size_t block_count = polygons->face_count / FACES_PER_BLOCK + 1;
    uint32_t *firsts = workspace_allocate(space, block_count, sizeof *firsts);
    if (!firsts)
        return false;
    mesh->triangle_count = 0;
    for (size_t block = 0; block < block_count; block++) {
        firsts[block] = mesh->triangle_count;
        mesh->triangle_count += count_triangles(polygons, block_start(polygons, block),
                                                block_start(polygons, block + 1));
    }
    uint32_t *triangles = workspace_allocate(space, mesh->triangle_count, 3 * sizeof *triangles);
    uint32_t *faces = workspace_allocate(space, mesh->triangle_count, sizeof *faces);
    if (!triangles || !faces)
        return false;
    mesh->triangles = (scb_array){triangles, 0};
    mesh->faces = faces;
    bool done = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : done) num_threads(space->thread_count)   \
    if (block_count > 2)
    for (size_t block = 0; block < block_count; block++)
        done =
            done && triangulate_faces(polygons, mesh, block_start(polygons, block),
                                      block_start(polygons, block + 1),
                                      triangles + 3 * (size_t)firsts[block], faces + firsts[block]);
    return done;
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

bool mesh_triangulate(workspace *space, const polygon_list *polygons, scb_group *groups,
                      size_t group_count, scb_mesh_input *mesh)
{
    place_groups(polygons, groups, group_count, mesh);
    if (polygons->starts)
        return triangulate_blocks(space, polygons, mesh);
    mesh->triangles = (scb_array){polygons->corners, 0};
    mesh->triangle_count = polygons->face_count;
    return true;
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
