/* A triangle's scb_surface at a hit, with a bound on its rounding error. */
#ifndef SCB_PRIMITIVES_TRIANGLE_SURFACE_CL
#define SCB_PRIMITIVES_TRIANGLE_SURFACE_CL

#include "primitives/triangle.cl"

/* The relative error of one float32 operation. The bounds below count such roundings, to first
 * order, in the manner of Higham's "Accuracy and Stability of Numerical Algorithms". */
#define SCB_ROUNDING 0x1p-24f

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

/* A traversal either tests corners that were baked into an outer space, or moves the ray into
 * the mesh's. The bound holds for both. `corners` are in the mesh's space. */
SCB_INLINE void scb_bound_triangle_error(const scb_placement_info *placement,
                                         const float3 corners[3], const scb_hit *hit,
                                         scb_surface *surface)
{
    const scb_transform *to_scene = &placement->to_scene;
    scb_transform to_mesh = scb_linear_inverse(to_scene);
    float3 normal = fabs(surface->geometric_normal);
    /* What a step along each of the mesh's axes adds to the height above the triangle. */
    float3 height_per_axis = fabs(scb_transposed_vector(to_scene, surface->geometric_normal));
    float3 extent = max(fabs(corners[0]), max(fabs(corners[1]), fabs(corners[2])));
    float3 scene_extent = scb_transform_bound(to_scene, extent);

    /* Interpolating rounds twice, transforming 4 times, baking and stepping off once each. */
    float position =
        2 * dot(height_per_axis, extent) + 6 * dot(normal, scene_extent + placement->travel);
    /* Subtracting the translation rounds once, and the inverse and its use 3 times each. The
     * determinant's 7 roundings, magnified where its terms cancel, scale the whole mesh. */
    float cancellation = dot(fabs(scb_column(to_scene, 0)), fabs(vload3(0, to_mesh.rows[0])));
    float moved_ray = 7 * (dot(height_per_axis, scb_transform_bound(&to_mesh, scene_extent)) +
                           cancellation * dot(height_per_axis, extent));
    /* Each further instance on the path takes a product of transforms, or another such move. */
    float nesting = 4 * (float)(placement->depth - 1) *
                    (placement->stretch * scb_length(extent) + dot(normal, placement->travel));
    float test =
        max(scb_triangle_test_error(surface->edges[0], surface->edges[1], hit),
            scb_length(height_per_axis) *
                scb_triangle_test_error(corners[1] - corners[0], corners[2] - corners[0], hit));
    surface->error = SCB_ROUNDING * (position + moved_ray + nesting + test);
    /* From afar, the move's 14 roundings and the test's 16 are of the ray's length. */
    float magnification =
        scb_length(height_per_axis) * scb_length(scb_transform_bound(&to_mesh, 1));
    surface->error_slope = SCB_ROUNDING * 30 * (float)placement->depth * magnification;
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
    scb_precise_transform to_scene = {placement->to_scene, placement->to_scene_residual};
    float3 position = scb_to_anchor(scene, scb_precise_map(scene, &to_scene, point));
    bool is_rounded = scb_bvh_is_rounded(scene);
    float3 reach =
        placement->travel + scb_transform_bound(&to_scene.rounded, fabs(point.rounded.xyz));
    placement->travel = fabs(position) + reach * (is_rounded ? 1 : 0x1p-20f);
    placement->to_scene = scb_with_translation(&to_scene.rounded, position);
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
    scb_bound_triangle_error(&placement, corners, hit, surface);
}

SCB_INLINE void scb_triangle_attributes(scb_scene scene, const scb_hit *hit,
                                        const scb_hit_info *info, scb_surface *surface)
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
