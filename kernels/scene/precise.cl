/* Numbers as a float plus a residual float, which far scenes need and which take no float64.
 * The sums are Knuth's TwoSum, used as in Ogita, Rump and Oishi (2005). */
#ifndef SCB_SCENE_PRECISE_CL
#define SCB_SCENE_PRECISE_CL

#include "scene/transform.cl"

/* A point, or one coordinate of four points. */
typedef struct scb_precise {
    float4 rounded;
    float4 residual;
} scb_precise;

typedef struct scb_precise_transform {
    scb_transform rounded;
    scb_transform residual;
} scb_precise_transform;

SCB_INLINE scb_precise scb_precise_point(float3 rounded, float3 residual)
{
    return (scb_precise){(float4)(rounded, 0), (float4)(residual, 0)};
}

SCB_INLINE scb_precise scb_negate(scb_precise a)
{
    return (scb_precise){-a.rounded, -a.residual};
}

/* `x`, in a form that fast-math cannot see through: by algebra, every residual here is zero.
 * A scene has fewer than 2^31 nodes, which no compiler can know. */
SCB_INLINE float4 scb_opaque(scb_scene scene, float4 x)
{
    return as_float4(as_uint4(x) | scene->hot.node_count >> 31);
}

/* scb_opaque for a term of a sum. A program that is never built with fast-math can do without. */
SCB_INLINE float4 scb_term(scb_scene scene, float4 x)
{
#ifdef SCB_STRICT_MATH
    return x;
#else
    return scb_opaque(scene, x);
#endif
}

/* Exact. */
SCB_INLINE scb_precise scb_two_sum(scb_scene scene, float4 a, float4 b)
{
    a = scb_term(scene, a);
    b = scb_term(scene, b);
    float4 sum = scb_term(scene, a + b);
    float4 b_share = scb_term(scene, sum - a);
    float4 a_share = scb_term(scene, sum - b_share);
    float4 error = scb_term(scene, a - a_share) + scb_term(scene, b - b_share);
    return (scb_precise){sum, scb_term(scene, error)};
}

/* `rounded` is the float nearest the sum, however the terms are split. */
SCB_INLINE scb_precise scb_precise_sum(scb_scene scene, scb_precise a, scb_precise b)
{
    scb_precise sum = scb_two_sum(scene, a.rounded, b.rounded);
    return scb_two_sum(scene, sum.rounded, sum.residual + scb_term(scene, a.residual + b.residual));
}

SCB_INLINE scb_precise scb_precise_column(const scb_precise_transform *m, uint column)
{
    return scb_precise_point(scb_column(&m->rounded, column), scb_column(&m->residual, column));
}

/* `start` + `a` * `b`. The residual may outgrow a step of float32. */
SCB_INLINE scb_precise scb_add_product(scb_scene scene, scb_precise start, scb_precise a,
                                       scb_precise b)
{
    float4 product = scb_opaque(scene, a.rounded * b.rounded);
    float4 lost = scb_opaque(scene, fma(a.rounded, b.rounded, -product));
    lost += a.residual * b.rounded + a.rounded * b.residual;
    scb_precise sum = scb_two_sum(scene, start.rounded, product);
    return (scb_precise){sum.rounded, start.residual + sum.residual + lost};
}

/* Component `i` in all four places. */
SCB_INLINE scb_precise scb_spread(scb_precise v, uint i)
{
    return (scb_precise){SCB_PICK(i, v.rounded.xxxx, v.rounded.yyyy, v.rounded.zzzz),
                         SCB_PICK(i, v.residual.xxxx, v.residual.yyyy, v.residual.zzzz)};
}

/* `start` plus the linear part of `m` times `v`. */
SCB_INLINE scb_precise scb_add_mapped(scb_scene scene, scb_precise start,
                                      const scb_precise_transform *m, scb_precise v)
{
#pragma unroll
    for (uint i = 0; i < 3; i++)
        start = scb_add_product(scene, start, scb_precise_column(m, i), scb_spread(v, i));
    return scb_two_sum(scene, start.rounded, start.residual);
}

/* The point of a triangle's plane that has these barycentrics. */
SCB_INLINE scb_precise scb_precise_interpolate(scb_scene scene, const scb_precise corners[3],
                                               float u, float v)
{
    scb_precise point = corners[0];
#pragma unroll
    for (uint i = 1; i < 3; i++) {
        scb_precise edge = scb_precise_sum(scene, corners[i], scb_negate(corners[0]));
        point =
            scb_add_product(scene, point, edge, (scb_precise){(float4)(i == 1 ? u : v), (float4)0});
    }
    return scb_two_sum(scene, point.rounded, point.residual);
}

SCB_INLINE scb_precise scb_precise_map(scb_scene scene, const scb_precise_transform *m,
                                       scb_precise point)
{
    return scb_add_mapped(scene, scb_precise_column(m, 3), m, point);
}

/* The transform that applies `inner`, then `outer`. */
SCB_INLINE scb_precise_transform scb_precise_compose(scb_scene scene,
                                                     const scb_precise_transform *outer,
                                                     const scb_precise_transform *inner)
{
    scb_precise_transform product;
#pragma unroll
    for (uint column = 0; column < 4; column++) {
        scb_precise start = column < 3 ? scb_precise_point(0, 0) : scb_precise_column(outer, 3);
        scb_precise image = scb_add_mapped(scene, start, outer, scb_precise_column(inner, column));
#pragma unroll
        for (uint i = 0; i < 3; i++) {
            product.rounded.rows[i][column] =
                SCB_PICK(i, image.rounded.x, image.rounded.y, image.rounded.z);
            product.residual.rows[i][column] =
                SCB_PICK(i, image.residual.x, image.residual.y, image.residual.z);
        }
    }
    return product;
}

/* Reads a row of a table of residuals into *out, which stays as it is if the table is empty. */
#define SCB_READ_RESIDUAL(scene, table, row, out)                                                  \
    do {                                                                                           \
        if (scb_row_count(scene, table))                                                           \
            SCB_READ_ROW(scene, table, row, out);                                                  \
    } while (0)

SCB_INLINE scb_precise_transform scb_get_precise_transform(scb_scene scene, uint instance)
{
    scb_precise_transform transform = {.residual = {{{0}}}};
    SCB_READ_ROW(scene, SCB_TABLE_TRANSFORMS, instance, &transform.rounded);
    SCB_READ_RESIDUAL(scene, SCB_TABLE_TRANSFORM_RESIDUALS, instance, &transform.residual);
    return transform;
}

SCB_INLINE float3 scb_read_residual(scb_scene scene, uint table, ulong row)
{
    return row < scb_row_count(scene, table) ? scb_read_float3(scene, table, row) : 0;
}

/* Whether the BVH lacks the residuals of what it baked or composed, as that of a local scene does.
 */
SCB_INLINE bool scb_bvh_is_rounded(scb_scene scene)
{
    constant scb_u64 *rows = scene->directory->table_rows;
    uint root = scene->directory->movable_root;
    bool has_moved = SCB_HAS(MOTION) && root >= scene->hot.node_count && root != SCB_NONE;
    return rows[SCB_TABLE_BVH_POSITIONS] != rows[SCB_TABLE_BVH_POSITION_RESIDUALS] ||
           rows[SCB_TABLE_BVH_TRANSFORMS] != rows[SCB_TABLE_BVH_TRANSFORM_RESIDUALS] ||
           (has_moved && !scene->directory->motion_residuals_address);
}

/* A point that is given relative to the anchor, as one relative to the scene's origin. */
SCB_INLINE scb_precise scb_from_anchor(scb_scene scene, float3 point)
{
    return scb_two_sum(scene, (float4)(scb_anchor(scene), 0), (float4)(point, 0));
}

SCB_INLINE float3 scb_to_anchor(scb_scene scene, scb_precise point)
{
    return scb_precise_sum(scene, point, scb_precise_point(-scb_anchor(scene), 0)).rounded.xyz;
}

#endif
