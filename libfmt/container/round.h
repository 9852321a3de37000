/* The primitives of meshes that hold spheres or round segments (spec/scene.md). */
#ifndef SCB_CONTAINER_ROUND_H
#define SCB_CONTAINER_ROUND_H

#include "container/residuals.h"

/* The hull of two spheres, which for a sphere are the same. */
typedef struct scb_round {
    double centres[2][3];
    double radii[2];
} scb_round;

static inline double scb_radius_at(const scb_tables *tables, const scb_mesh *mesh, size_t vertex)
{
    return fabsf(tables->radii.items[mesh->first_triangle + vertex]);
}

/* The second vertex of a primitive. It is the first for a sphere, and at the end of a curve. */
static inline uint32_t scb_round_end(const scb_tables *tables, const scb_mesh *mesh,
                                     uint32_t primitive)
{
    bool goes_on = mesh->flags & SCB_MESH_SEGMENTS && primitive + 1 < mesh->vertex_count &&
                   !signbit(tables->radii.items[(size_t)mesh->first_triangle + primitive]);
    return primitive + goes_on;
}

/* False if the primitive cannot be hit. */
static inline bool scb_get_round(const scb_tables *tables, const scb_mesh *mesh, uint32_t primitive,
                                 scb_round *out)
{
    const uint32_t vertices[2] = {primitive, scb_round_end(tables, mesh, primitive)};
    double sum = 0;
    for (int i = 0; i < 2; i++) {
        scb_exact_position(tables, (size_t)mesh->first_vertex + vertices[i], out->centres[i]);
        out->radii[i] = scb_radius_at(tables, mesh, vertices[i]);
        sum += out->centres[i][0] + out->centres[i][1] + out->centres[i][2] + out->radii[i];
    }
    return isfinite(sum) && out->radii[0] + out->radii[1] > 0 &&
           (mesh->flags & SCB_MESH_SPHERES || vertices[1] != primitive);
}

/* The vertices whose values a hit's u and v interpolate, in a mesh of any kind. */
static inline void scb_primitive_vertices(const scb_tables *tables, const scb_mesh *mesh,
                                          uint32_t primitive, uint32_t out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = !SCB_MESH_IS_ROUND(*mesh)
                     ? tables->triangles.items[(size_t)mesh->first_triangle + primitive][i]
                 : i == 1 ? scb_round_end(tables, mesh, primitive)
                          : primitive;
}

/* Whether two meshes have the same primitives, so that one may stand in for the other in a BVH. */
static inline bool scb_meshes_are_alike(const scb_mesh *a, const scb_mesh *b)
{
    return a->first_vertex == b->first_vertex && a->first_triangle == b->first_triangle &&
           a->triangle_count == b->triangle_count && SCB_MESH_KIND(*a) == SCB_MESH_KIND(*b);
}

#endif
