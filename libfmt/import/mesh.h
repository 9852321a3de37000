/* From polygons with attributes at their corners to a mesh for the builder. */
#ifndef SCB_IMPORT_MESH_H
#define SCB_IMPORT_MESH_H

#include "import/import.h"

/* Vertices, and likewise corners, in one file. Their sum still fits 32 bits. */
#define MESH_MAX_COUNT 0x7fffffffU
/* Below this many rows, starting threads costs more than it saves. */
#define MESH_PARALLEL_ROWS 50000U

/* The arrays of one job, which are freed together, and the threads that fill them. */
typedef struct workspace {
    SCB_ARRAY(void *) blocks;
    uint32_t thread_count;
} workspace;

/* Uninitialised. These calls, and all below, give NULL or false if memory runs out. */
void *workspace_allocate(workspace *space, size_t count, size_t item_size);
/* Frees a block early, if it is one of the workspace's. */
void workspace_release(workspace *space, const void *block);
void workspace_free(workspace *space);

/* Packs the rows that `indices` select, or the first `count` if it is NULL. SCB_NONE selects a
 * row of `fill` bytes. */
void *mesh_gather(workspace *space, scb_array rows, size_t row_bytes, const uint32_t *indices,
                  size_t count, int fill);

float srgb_to_linear(float encoded);
/* Turns sRGB colours, whose channels run up to `white`, into linear ones. NaN becomes white. */
void mesh_decode_colours(const workspace *space, float (*colours)[4], size_t count, float white);

typedef struct polygon_list {
    uint32_t *corners;      /* The vertex of each. */
    const uint32_t *starts; /* face_count + 1 positions in `corners`. NULL: all are triangles. */
    uint32_t face_count;
} polygon_list;

static inline uint32_t polygon_start(const polygon_list *polygons, uint32_t face)
{
    return polygons->starts ? polygons->starts[face] : 3 * face;
}

/* `width` words for each corner; NULL words: unused. */
typedef struct corner_key {
    const uint32_t *words;
    size_t width;
} corner_key;

/* The source's vertices keep their numbers, and the copies follow them. */
typedef struct vertex_split {
    uint32_t *sources; /* NULL if there are no copies. */
    uint32_t *corners; /* One that uses the vertex, or SCB_NONE. */
    uint32_t count;
} vertex_split;

/* Copies the vertices whose corners differ in a key, and renumbers the corners. */
bool mesh_split_vertices(workspace *space, polygon_list *polygons, uint32_t vertex_count,
                         const corner_key keys[2], vertex_split *out);

/* Sets the triangles and faces of a mesh that has its positions, with their stride. A face of
 * under three corners gives no triangle. `groups` start at faces, and become the mesh's. */
bool mesh_triangulate(workspace *space, const polygon_list *polygons, scb_group *groups,
                      size_t group_count, scb_mesh_input *mesh);

void mesh_report_short_faces(import_context *context, const polygon_list *polygons);

/* Makes the instances the input's one scene, and warns if there are none. */
scb_status mesh_add_scene(import_context *context, const import_file *file,
                          scb_instance_input *instances, size_t count);

#endif
