/* A bound on the rounding error of a surface of any kind. */
#ifndef SCB_PRIMITIVES_SURFACE_ERROR_CL
#define SCB_PRIMITIVES_SURFACE_ERROR_CL

#include "primitives/hit.cl"

/* The relative error of one float32 operation. The bounds below count such roundings, to first
 * order, in the manner of Higham's "Accuracy and Stability of Numerical Algorithms". */
#define SCB_ROUNDING 0x1p-24f

/* A traversal either tests corners that were baked into an outer space, or moves the ray into
 * the mesh's. The bound holds for both. `extent` bounds the primitive's coordinates in the mesh.
 * The next two count the roundings of its test, as lengths in the scene's space and in the mesh's.
 */
SCB_INLINE void scb_bound_error(const scb_placement_info *placement, float3 extent,
                                float test_in_scene, float test_in_mesh, scb_surface *surface)
{
    const scb_transform *to_scene = &placement->to_scene;
    scb_transform to_mesh = scb_linear_inverse(to_scene);
    float3 normal = fabs(surface->geometric_normal);
    /* What a step along each of the mesh's axes adds to the height above the surface. */
    float3 height_per_axis = fabs(scb_transposed_vector(to_scene, surface->geometric_normal));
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
    float test = max(test_in_scene, scb_length(height_per_axis) * test_in_mesh);
    surface->error = SCB_ROUNDING * (position + moved_ray + nesting + test);
    /* From afar, the move's 14 roundings and the test's 16 are of the ray's length. */
    float magnification =
        scb_length(height_per_axis) * scb_length(scb_transform_bound(&to_mesh, 1));
    surface->error_slope = SCB_ROUNDING * 30 * (float)placement->depth * magnification;
}

/* Makes the placement put a point of the mesh at the mesh's origin, relative to the anchor. */
SCB_INLINE void scb_centre_placement(scb_scene scene, scb_precise point,
                                     scb_placement_info *placement)
{
    scb_precise_transform to_scene = {placement->to_scene, placement->to_scene_residual};
    float3 position = scb_to_anchor(scene, scb_precise_map(scene, &to_scene, point));
    bool is_rounded = scb_bvh_is_rounded(scene);
    float3 reach =
        placement->travel + scb_transform_bound(&to_scene.rounded, fabs(point.rounded.xyz));
    placement->travel = fabs(position) + reach * (is_rounded ? 1 : 0x1p-20f);
    placement->to_scene = scb_with_translation(&to_scene.rounded, position);
}

#endif
