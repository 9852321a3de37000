/* The skin and blend shapes of a mesh, by the file's vertices. */
#ifndef SCB_IMPORT_FBX_DEFORM_H
#define SCB_IMPORT_FBX_DEFORM_H

#include "import/fbx/fbx.h"

/* The arrays are the mesh's workspace's. */
scb_status fbx_read_skin(fbx_reader *r, fbx_mesh *mesh, fbx_skin *out);
scb_status fbx_apply_skin(fbx_reader *r, fbx_mesh *mesh, const fbx_skin *skin);

scb_status fbx_apply_shapes(fbx_reader *r, fbx_mesh *mesh);
/* A target's weight when its channel is at `percent`. */
double fbx_target_weight(const fbx_reader *r, const fbx_target *target, double percent);
/* Its offsets from the bind pose, as float[3] for each vertex. */
scb_status fbx_spread_target(fbx_reader *r, fbx_mesh *mesh, const fbx_target *target,
                             scb_array *positions, scb_array *normals);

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
