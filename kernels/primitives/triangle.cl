/* A mesh's triangles. `triangle` must be below the mesh's triangle_count, which
 * scb_resolve_hit makes sure of. */
#ifndef SCB_PRIMITIVES_TRIANGLE_CL
#define SCB_PRIMITIVES_TRIANGLE_CL

#include "primitives/round.cl"

/* The corners' vertices, counted from the mesh's first. A sphere has (i, i, i) and a segment
 * (i, i + 1, i), so that the values at their vertices interpolate as a triangle's do. */
SCB_INLINE uint3 scb_triangle_vertices(scb_scene scene, const scb_mesh *mesh, uint triangle)
{
    if (scb_is_round(mesh))
        return (uint3)(triangle, triangle + scb_starts_segment(scene, mesh, triangle), triangle);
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

/* The same with their residuals. */
SCB_INLINE void scb_precise_corners(scb_scene scene, const scb_mesh *mesh, uint triangle,
                                    scb_precise corners[3])
{
    uint3 rows = mesh->first_vertex + scb_triangle_vertices(scene, mesh, triangle);
#pragma unroll
    for (uint i = 0; i < 3; i++) {
        uint row = SCB_PICK(i, rows.x, rows.y, rows.z);
        corners[i] = scb_precise_point(scb_read_float3(scene, SCB_TABLE_POSITIONS, row),
                                       scb_read_residual(scene, SCB_TABLE_POSITION_RESIDUALS, row));
    }
}

/* The corners' texture coordinates in UV set 0 or 1; zero if the mesh lacks the set. A
 * round mesh then has the hit's own u and v. */
SCB_INLINE void scb_triangle_uvs(scb_scene scene, const scb_mesh *mesh, uint triangle, uint set,
                                 float2 uvs[3])
{
    ulong first = set == 0 ? mesh->first_uv[0] : mesh->first_uv[1];
    uvs[0] = uvs[1] = uvs[2] = 0;
    if (first == SCB_NONE && scb_is_round(mesh))
        uvs[1].x = uvs[2].y = 1;
    if (first == SCB_NONE)
        return;
    uint3 vertices = scb_triangle_vertices(scene, mesh, triangle);
    SCB_READ_ROW(scene, SCB_TABLE_UVS, first + vertices.x, &uvs[0]);
    SCB_READ_ROW(scene, SCB_TABLE_UVS, first + vertices.y, &uvs[1]);
    SCB_READ_ROW(scene, SCB_TABLE_UVS, first + vertices.z, &uvs[2]);
}

/* On the caps of a segment, u leaves its range. */
#define SCB_CLAMPED_U(hit) (SCB_HAS(SEGMENTS) ? clamp((hit)->u, 0.0f, 1.0f) : (hit)->u)

/* The value at a hit, from the values at the corners. */
#define SCB_INTERPOLATE(corners, hit)                                                              \
    ((corners)[0] + (((corners)[1] - (corners)[0]) * SCB_CLAMPED_U(hit) +                          \
                     ((corners)[2] - (corners)[0]) * (hit)->v))

/* A hit's point relative to the scene's origin, with its residual. Needs SCB_IS_FAR. */
SCB_INLINE scb_precise scb_precise_position(scb_scene scene, const scb_hit *hit,
                                            const scb_hit_info *info)
{
    scb_precise_transform to_scene = {info->placement.to_scene, info->placement.to_scene_residual};
    if (scb_is_round(&info->mesh))
        return scb_precise_map(scene, &to_scene, scb_round_position(scene, &info->mesh, hit));
    scb_precise corners[3];
    scb_precise_corners(scene, &info->mesh, hit->triangle, corners);
    return scb_precise_map(scene, &to_scene,
                           scb_precise_interpolate(scene, corners, hit->u, hit->v));
}

/* Two triangles that share an edge, (a, b, c) and (a, c, d), as the coordinates of a, b, c, d. */
typedef struct scb_quad {
    float4 x;
    float4 y;
    float4 z;
} scb_quad;

/* One coordinate of the corners of a quad's triangle 0 or 1. */
#define SCB_QUAD_TRIANGLE(coordinate, which) ((which) ? (coordinate).xzw : (coordinate).xyz)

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
        ulong row = first + SCB_PICK(i, vertices.x, vertices.y, vertices.z);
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

#endif
