/* A triangle's scb_surface at a hit, with a bound on its rounding error. */
#ifndef SCB_PRIMITIVES_TRIANGLE_SURFACE_CL
#define SCB_PRIMITIVES_TRIANGLE_SURFACE_CL

#include "primitives/surface_error.cl"
#include "primitives/triangle.cl"

/* How far the triangle test may misplace a triangle, in roundings, for a ray that starts at
 * barycentrics (u, v) of it. Moving the corners to the ray's origin, shearing them and
 * interpolating t take 12 roundings of the largest distance to a corner, and the edge functions
 * add 4. A refined t needs no more. */
SCB_INLINE float scb_triangle_test_error(float3 edge1, float3 edge2, const scb_hit *hit)
{
    float size = max(scb_largest(max(fabs(edge1), fabs(edge2))), FLT_MIN);
    edge1 *= 1 / size;
    edge2 *= 1 / size;
    float3 a = edge1 * hit->u + edge2 * hit->v;
    float3 b = a - edge1;
    float3 c = a - edge2;
    return 16 * size * sqrt(max(dot(a, a), max(dot(b, b), dot(c, c))));
}

/* Restates a placed triangle around the hit, from its residuals: its corners become relative to the
 * hit, and the placement puts the hit relative to the anchor. Float32 is then enough. */
SCB_INLINE void scb_centre_on_hit(scb_scene scene, const scb_hit *hit, const scb_mesh *mesh,
                                  scb_placement_info *placement, float3 corners[3])
{
    scb_precise precise[3];
    scb_precise_corners(scene, mesh, hit->triangle, precise);
    scb_precise point = scb_precise_interpolate(scene, precise, hit->u, hit->v);
#pragma unroll
    for (uint i = 0; i < 3; i++)
        corners[i] = scb_precise_sum(scene, precise[i], scb_negate(point)).rounded.xyz;
    scb_centre_placement(scene, point, placement);
}

SCB_INLINE void scb_triangle_geometry(scb_scene scene, const scb_hit *hit, const scb_hit_info *info,
                                      scb_surface *surface)
{
    scb_placement_info placement = info->placement;
    const scb_transform *to_scene = &placement.to_scene;
    float3 corners[3];
    if (SCB_IS_FAR)
        scb_centre_on_hit(scene, hit, &info->mesh, &placement, corners);
    else
        scb_triangle_corners(scene, &info->mesh, hit->triangle, corners);
    surface->position = SCB_IS_FAR ? scb_column(to_scene, 3)
                                   : scb_transform_point(to_scene, SCB_INTERPOLATE(corners, hit));
    surface->edges[0] = scb_transform_vector(to_scene, corners[1] - corners[0]);
    surface->edges[1] = scb_transform_vector(to_scene, corners[2] - corners[0]);
    float3 normal = cross(surface->edges[0], surface->edges[1]);
    if (scb_mirrors(to_scene))
        normal = -normal;
    surface->geometric_normal = scb_unit_or(normal, (float3)(0, 0, 1));
    surface->area = 0.5f * dot(normal, surface->geometric_normal);
    surface->curve_parameter = 0;
    scb_bound_error(&placement, max(fabs(corners[0]), max(fabs(corners[1]), fabs(corners[2]))),
                    scb_triangle_test_error(surface->edges[0], surface->edges[1], hit),
                    scb_triangle_test_error(corners[1] - corners[0], corners[2] - corners[0], hit),
                    surface);
}

/* Follows the geometry, for a primitive of any kind. */
SCB_INLINE void scb_vertex_attributes(scb_scene scene, const scb_hit *hit, const scb_hit_info *info,
                                      scb_surface *surface)
{
    const scb_mesh *mesh = &info->mesh;
    const scb_transform *to_scene = &info->placement.to_scene;
    scb_transform to_mesh = scb_linear_inverse(to_scene);
    float4 normal =
        scb_interpolate_attribute(scene, mesh, hit, SCB_TABLE_NORMALS, mesh->first_normal, 0);
    surface->shading_normal =
        scb_unit_or(scb_transposed_vector(&to_mesh, normal.xyz), surface->geometric_normal);

    float4 tangent =
        scb_interpolate_attribute(scene, mesh, hit, SCB_TABLE_TANGENTS, mesh->first_tangent, 0);
    float3 along = scb_unit_or(scb_transform_vector(to_scene, tangent.xyz), 0);
    float sign = (tangent.w < 0) != scb_mirrors(to_scene) ? -1 : 1;
    if (!scb_is_round(mesh))
        surface->tangent = (float4)(along, dot(along, along) > 0 ? sign : 0);

    surface->colour = scb_vertex_colour(scene, mesh, hit);
#pragma unroll
    for (uint set = 0; set < 2; set++) {
        float2 uvs[3];
        scb_triangle_uvs(scene, mesh, hit->triangle, set, uvs);
        surface->uv[set] = SCB_INTERPOLATE(uvs, hit);
        surface->uv_edges[set][0] = uvs[1] - uvs[0];
        surface->uv_edges[set][1] = uvs[2] - uvs[0];
    }
}

#endif
