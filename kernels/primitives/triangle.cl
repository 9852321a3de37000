/* A mesh's triangles. `triangle` must be below the mesh's triangle_count, which
 * scb_resolve_hit makes sure of. */
#ifndef SCB_TRIANGLE_CL
#define SCB_TRIANGLE_CL

#include "scene/hierarchy.cl"

/* The corners' vertices, counted from the mesh's first. */
SCB_INLINE uint3 scb_triangle_vertices(scb_scene scene, const scb_mesh *mesh, uint triangle)
{
    uint vertices[3];
    SCB_READ_ROW(scene, SCB_TABLE_TRIANGLES, (ulong)mesh->first_triangle + triangle, &vertices);
    return (uint3)(vertices[0], vertices[1], vertices[2]);
}

/* The corners in the mesh's own space. */
SCB_INLINE void scb_triangle_corners(scb_scene scene, const scb_mesh *mesh, uint triangle,
                                     float3 corners[3])
{
    uint3 vertices = scb_triangle_vertices(scene, mesh, triangle);
    ulong first = mesh->first_vertex;
    corners[0] = scb_read_float3(scene, SCB_TABLE_POSITIONS, first + vertices.x);
    corners[1] = scb_read_float3(scene, SCB_TABLE_POSITIONS, first + vertices.y);
    corners[2] = scb_read_float3(scene, SCB_TABLE_POSITIONS, first + vertices.z);
}

/* The corners' texture coordinates in UV set 0 or 1; zero if the mesh lacks the set. */
SCB_INLINE void scb_triangle_uvs(scb_scene scene, const scb_mesh *mesh, uint triangle, uint set,
                                 float2 uvs[3])
{
    ulong first = set == 0 ? mesh->first_uv[0] : mesh->first_uv[1];
    uvs[0] = uvs[1] = uvs[2] = 0;
    if (first == SCB_NONE)
        return;
    uint3 vertices = scb_triangle_vertices(scene, mesh, triangle);
    SCB_READ_ROW(scene, SCB_TABLE_UVS, first + vertices.x, &uvs[0]);
    SCB_READ_ROW(scene, SCB_TABLE_UVS, first + vertices.y, &uvs[1]);
    SCB_READ_ROW(scene, SCB_TABLE_UVS, first + vertices.z, &uvs[2]);
}

/* The value at a hit, from the values at the corners. */
#define SCB_INTERPOLATE(corners, hit)                                                              \
    ((corners)[0] +                                                                                \
     (((corners)[1] - (corners)[0]) * (hit)->u + ((corners)[2] - (corners)[0]) * (hit)->v))

/* Interpolates the normals, tangents or colours that start at row `first`, unless SCB_NONE. */
SCB_INLINE float4 scb_interpolate_attribute(scb_scene scene, const scb_mesh *mesh,
                                            const scb_hit *hit, uint table, ulong first,
                                            float4 absent)
{
    if (first == SCB_NONE)
        return absent;
    uint3 vertices = scb_triangle_vertices(scene, mesh, hit->triangle);
    float4 corners[3];
#pragma unroll
    for (uint i = 0; i < 3; i++) {
        ulong row = first + (i == 0 ? vertices.x : i == 1 ? vertices.y : vertices.z);
        if (table == SCB_TABLE_NORMALS)
            corners[i] = (float4)(scb_read_float3(scene, table, row), 0);
        else
            SCB_READ_ROW(scene, table, row, &corners[i]);
    }
    return SCB_INTERPOLATE(corners, hit);
}

/* Linear RGBA; white if the mesh has no colours. */
SCB_INLINE float4 scb_vertex_colour(scb_scene scene, const scb_mesh *mesh, const scb_hit *hit)
{
    return scb_interpolate_attribute(scene, mesh, hit, SCB_TABLE_COLOURS, mesh->first_colour, 1);
}

/* The polygon of the source from which the triangle was cut. */
SCB_INLINE uint scb_triangle_face(scb_scene scene, const scb_mesh *mesh, uint triangle)
{
    uint face = triangle;
    if (mesh->first_face != SCB_NONE)
        SCB_READ_ROW(scene, SCB_TABLE_FACES, (ulong)mesh->first_face + triangle, &face);
    return face;
}

/* The mesh's own material for the triangle, or SCB_NONE. */
SCB_INLINE uint scb_triangle_material(scb_scene scene, const scb_mesh *mesh, uint triangle)
{
    if (mesh->group_count == 0)
        return SCB_NONE;
    uint low = 0;
    uint high = mesh->group_count - 1;
    while (low < high) {
        uint middle = high - (high - low) / 2;
        if (scb_get_group(scene, mesh->first_group + middle).first_triangle <= triangle)
            low = middle;
        else
            high = middle - 1;
    }
    return scb_get_group(scene, mesh->first_group + low).material;
}

/* The placed triangle that a hit names. */
typedef struct scb_hit_info {
    scb_placement_info placement;
    scb_mesh mesh;
    uint material; /* The override, else the mesh's own, else SCB_NONE. */
    uint face;
} scb_hit_info;

/* False for a miss, and for ids that name no triangle of the scene. */
SCB_INLINE bool scb_resolve_hit(scb_scene scene, const scb_hit *hit, scb_hit_info *info)
{
    if (!scb_get_placement(scene, hit->placement, &info->placement, 0, 0))
        return false;
    info->mesh = scb_get_mesh(scene, info->placement.mesh);
    if (hit->triangle >= info->mesh.triangle_count)
        return false;
    info->material = info->placement.material;
    if (info->material == SCB_NONE)
        info->material = scb_triangle_material(scene, &info->mesh, hit->triangle);
    info->face = scb_triangle_face(scene, &info->mesh, hit->triangle);
    return true;
}

#endif
