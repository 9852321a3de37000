/* Leaves with their residuals, relative to a precise point. Only code for far scenes calls this. */
#ifndef SCB_TRAVERSAL_FAR_LEAF_CL
#define SCB_TRAVERSAL_FAR_LEAF_CL

#include "primitives/triangle.cl"
#include "traversal/leaf.cl"

SCB_INLINE scb_precise_transform scb_precise_leaf_transform(scb_scene scene, uint index)
{
    scb_precise_transform transform = {scb_leaf_transform(scene, index), {{{0}}}};
    uint stored_count = scene->hot.leaf_count;
    if (SCB_HAS(MOTION) && index >= stored_count) {
        ulong address = scene->directory->motion_residuals_address;
        if (address)
            SCB_READ(scene, address + (ulong)(index - stored_count) * sizeof transform.residual,
                     &transform.residual);
        return transform;
    }
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, index, &stored);
    uint row = stored.words[SCB_INSTANCE_LEAF_TRANSFORM];
    uint authored_count = (uint)scb_row_count(scene, SCB_TABLE_TRANSFORMS);
    bool is_authored = row < authored_count;
    SCB_READ_RESIDUAL(
        scene, is_authored ? SCB_TABLE_TRANSFORM_RESIDUALS : SCB_TABLE_BVH_TRANSFORM_RESIDUALS,
        is_authored ? row : row - authored_count, &transform.residual);
    return transform;
}

/* The point of an instance's tree that float32 puts at `point`. `shortfall` receives what its image
 * still lacks of `point`, in the outer space. */
SCB_INLINE float3 scb_guess_within(scb_scene scene, const scb_leaf *leaf,
                                   const scb_precise_transform *transform, scb_precise point,
                                   float3 *shortfall)
{
    point = scb_precise_sum(scene, point, scb_negate(scb_precise_column(transform, 3)));
    float3 guess = scb_to_instance_space(leaf, point.rounded.xyz);
    if (scb_largest_exponent(guess) == SCB_EXPONENT_BITS)
        guess = 0;
    *shortfall = scb_add_mapped(scene, point, transform, scb_precise_point(-guess, 0)).rounded.xyz;
    return guess;
}

/* Takes a point into the space of instance leaf `index`, by one step of iterative refinement. */
SCB_INLINE scb_precise scb_point_within(scb_scene scene, uint index, const scb_leaf *leaf,
                                        scb_precise point)
{
    scb_precise_transform transform = scb_precise_leaf_transform(scene, index);
    float3 shortfall;
    float3 guess = scb_guess_within(scene, leaf, &transform, point, &shortfall);
    return scb_two_sum(scene, (float4)(guess, 0),
                       (float4)(scb_to_instance_space(leaf, shortfall), 0));
}

/* The residuals of the corners of leaf `index`, as rows in the order of scb_permute. */
SCB_INLINE void scb_fetch_residuals(scb_scene scene, uint index, uint axis, float4 rows[3])
{
    rows[0] = rows[1] = rows[2] = 0;
    if (!scb_leaves_have_residuals(scene))
        return;
    if (SCB_HAS(MOTION) && index >= scene->hot.leaf_count)
        return; /* A changed mesh has none. */
    if (SCB_HAS(LEAF_CACHE)) {
        rows[0] = *scb_locate_cached_residuals(scene, index, SCB_PICK(axis, 1, 2, 0));
        rows[1] = *scb_locate_cached_residuals(scene, index, SCB_PICK(axis, 2, 0, 1));
        rows[2] = *scb_locate_cached_residuals(scene, index, axis);
        return;
    }
    scb_gather_residuals(scene, index, axis, rows);
}

/* The corners of leaf `index` minus `point`, as rows in the order of scb_permute, which is the
 * order that the leaf's must have. Each is the float nearest the exact difference, so a vertex
 * that tiles share gives the same bits from either, whatever their origins. */
SCB_INLINE void scb_corners_from(scb_scene scene, uint index, const scb_leaf *leaf, uint axis,
                                 scb_precise point, scb_precise rows[3])
{
    float4 residuals[3];
    scb_fetch_residuals(scene, index, axis, residuals);
    scb_precise back = scb_precise_point(-scb_permute(point.rounded.xyz, axis),
                                         -scb_permute(point.residual.xyz, axis));
#pragma unroll
    for (uint i = 0; i < 3; i++)
        rows[i] =
            scb_precise_sum(scene, (scb_precise){leaf->rows[i], residuals[i]}, scb_spread(back, i));
}

/* Replaces the leaf's corners with those offsets, rounded. */
SCB_INLINE void scb_centre_leaf(scb_scene scene, uint index, scb_leaf *leaf, uint axis,
                                scb_precise point)
{
    scb_precise rows[3];
    scb_corners_from(scene, index, leaf, axis, point, rows);
#pragma unroll
    for (uint i = 0; i < 3; i++)
        leaf->rows[i] = rows[i].rounded;
}

/* The point with these weights in triangle `which` of leaf `index`, minus `point`. */
SCB_INLINE float3 scb_leaf_point_from(scb_scene scene, uint index, uint which, float3 weights,
                                      scb_precise point)
{
    scb_leaf leaf = scb_fetch_leaf(scene, index, SCB_UNPERMUTED);
    scb_precise rows[3], corners[3];
    scb_corners_from(scene, index, &leaf, SCB_UNPERMUTED_AXIS, point, rows);
#define SCB_CORNER(part, i)                                                                        \
    (float3)(SCB_QUAD_TRIANGLE(rows[0].part, which).i, SCB_QUAD_TRIANGLE(rows[1].part, which).i,   \
             SCB_QUAD_TRIANGLE(rows[2].part, which).i)
    corners[0] = scb_precise_point(SCB_CORNER(rounded, x), SCB_CORNER(residual, x));
    corners[1] = scb_precise_point(SCB_CORNER(rounded, y), SCB_CORNER(residual, y));
    corners[2] = scb_precise_point(SCB_CORNER(rounded, z), SCB_CORNER(residual, z));
#undef SCB_CORNER
    return scb_precise_interpolate(scene, corners, weights.y, weights.z).rounded.xyz;
}

#endif
