/* The skin and blend shapes of a mesh, by the file's vertices. */
#ifndef SCB_IMPORT_FBX_DEFORM_H
#define SCB_IMPORT_FBX_DEFORM_H

#include "import/fbx/fbx.h"

typedef struct fbx_joint {
    uint32_t node;
    scb_affine inverse_bind; /* From the mesh's space to the node's. */
} fbx_joint;

typedef struct fbx_influence {
    uint32_t joint;
    double weight; /* Those of a vertex add up to 1. */
} fbx_influence;

/* A vertex with no influence stays with the mesh's node. */
typedef struct fbx_skin {
    fbx_joint *joints;
    uint32_t joint_count; /* 0: there is no skin. */
    size_t *starts;       /* For each vertex and one more, a place in `influences`. */
    fbx_influence *influences;
    double *dual_shares; /* How much of each vertex is by dual quaternions; NULL: none. */
} fbx_skin;

/* The arrays are the mesh's workspace's. */
scb_status fbx_read_skin(fbx_reader *r, fbx_mesh *mesh, fbx_skin *out);
scb_status fbx_apply_skin(fbx_reader *r, fbx_mesh *mesh, const fbx_skin *skin);
scb_status fbx_apply_shapes(fbx_reader *r, fbx_mesh *mesh);

static inline uint32_t fbx_source_vertex(const fbx_mesh *mesh, uint32_t vertex)
{
    return mesh->vertex_sources ? mesh->vertex_sources[vertex] : vertex;
}

/* The reader made the mesh's arrays, so it may change them. */
static inline void *fbx_row(scb_array rows, size_t row)
{
    return (char *)rows.data + row * rows.stride_bytes;
}

/* Leaves `out` alone if the vector has no direction. */
static inline void fbx_store_direction(const double vector[3], float *out)
{
    double length = sqrt(scb_dot(vector, vector));
    for (int i = 0; i < 3 && isnormal(length); i++)
        out[i] = (float)(vector[i] / length);
}

#endif
