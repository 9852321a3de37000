/* From polygons, with attributes at their vertices, corners or faces, to a mesh for the builder:
 *
 *     polygon_mesh source = {.polygons = {corners, starts, face_count},
 *                            .vertex_count = vertex_count,
 *                            .positions.rows.data = points,
 *                            .uvs[0] = {{uvs, 0}, MESH_PER_CORNER, uv_indices}};
 *     scb_mesh_input mesh = {.name = name};
 *     SCB_TRY(mesh_from_polygons(&space, &source, &mesh));
 */
#ifndef SCB_IMPORT_MESH_H
#define SCB_IMPORT_MESH_H

#include "import/workspace.h"

/* Vertices, and likewise corners, in one file. Their sum still fits 32 bits. */
#define MESH_MAX_COUNT 0x7fffffffU

typedef struct polygon_list {
    uint32_t *corners;      /* The vertex of each. */
    const uint32_t *starts; /* face_count + 1 positions in `corners`. NULL: all are triangles. */
    uint32_t face_count;
} polygon_list;

static inline uint32_t polygon_start(const polygon_list *polygons, uint32_t face)
{
    return polygons->starts ? polygons->starts[face] : 3 * face;
}

static inline uint32_t polygon_corner_count(const polygon_list *polygons)
{
    return polygon_start(polygons, polygons->face_count);
}

typedef enum mesh_domain { MESH_PER_VERTEX, MESH_PER_CORNER, MESH_PER_FACE } mesh_domain;

/* Zeroed: absent. */
typedef struct mesh_attribute {
    scb_array rows; /* Of the type that scb_mesh_input gives the attribute. */
    mesh_domain domain;
    /* The row for each vertex, corner or face; SCB_NONE gives zeros. NULL: rows are in order. */
    const uint32_t *indices;
} mesh_attribute;

/* The reader checks every index, and that no face is past POLYGON_MAX_CORNERS. */
typedef struct polygon_mesh {
    polygon_list polygons;
    uint32_t vertex_count;
    uint32_t position_type;
    mesh_attribute positions; /* Per vertex. */
    mesh_attribute normals;
    mesh_attribute tangents;
    mesh_attribute uvs[2];
    mesh_attribute colours;
    scb_group *groups; /* `first_triangle` is a face. Neighbours may have the same material. */
    size_t group_count;
    uint32_t first_face;            /* The number that the file gives to face 0. */
    const uint32_t *vertex_sources; /* A result: each new vertex's old number; NULL: the same. */
} polygon_mesh;

/* Fills all of `mesh` but its name, with arrays of the workspace or the source, and sets the stride
 * of each attribute. Vertices keep their numbers; one whose corners disagree is copied, and the
 * copies follow. A face of under three corners gives no triangle. It overwrites the source's
 * corners and groups, and releases the rows and indices of per-corner and per-face attributes if
 * they belong to the workspace. */
scb_status mesh_from_polygons(workspace *space, polygon_mesh *source, scb_mesh_input *mesh);

/* Row `row` of three floats or doubles. The array's stride must be set. */
static inline void mesh_read_vector(scb_array rows, uint32_t type, size_t row, double out[3])
{
    const char *bytes = (const char *)rows.data + row * rows.stride_bytes;
    if (type == SCB_FLOAT64) {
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

static inline size_t mesh_position_bytes(uint32_t position_type)
{
    return 3 * (position_type == SCB_FLOAT64 ? sizeof(double) : sizeof(float));
}

/* Turns sRGB colours, whose channels run up to `white`, into linear ones. NaN becomes white. */
void mesh_decode_colours(const workspace *space, float (*colours)[4], size_t count, float white);

void mesh_report_short_faces(import_context *context, const polygon_list *polygons);

/* Makes the instances the input's one scene, and warns if there are none. */
scb_status mesh_add_scene(import_context *context, const import_file *file,
                          scb_instance_input *instances, size_t count);

#endif
