/* Affine transforms. */
#ifndef SCB_SCENE_TRANSFORM_CL
#define SCB_SCENE_TRANSFORM_CL

#include "scene/floats.cl"

SCB_INLINE scb_transform scb_identity(void)
{
    return (scb_transform){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
}

/* Columns 0 to 2 are the images of the axes, and column 3 is the translation. */
SCB_INLINE float3 scb_column(const scb_transform *m, uint column)
{
    return (float3)(m->rows[0][column], m->rows[1][column], m->rows[2][column]);
}

SCB_INLINE scb_transform scb_with_translation(const scb_transform *m, float3 translation)
{
    scb_transform moved = *m;
    moved.rows[0][3] = translation.x;
    moved.rows[1][3] = translation.y;
    moved.rows[2][3] = translation.z;
    return moved;
}

SCB_INLINE float3 scb_transform_vector(const scb_transform *m, float3 v)
{
    return scb_column(m, 0) * v.x + scb_column(m, 1) * v.y + scb_column(m, 2) * v.z;
}

SCB_INLINE float3 scb_transform_point(const scb_transform *m, float3 p)
{
    return scb_transform_vector(m, p) + scb_column(m, 3);
}

SCB_INLINE float3 scb_transposed_vector(const scb_transform *m, float3 v)
{
    return (float3)(dot(scb_column(m, 0), v), dot(scb_column(m, 1), v), dot(scb_column(m, 2), v));
}

/* Bounds each component of a transformed vector whose own components are at most `v`. */
SCB_INLINE float3 scb_transform_bound(const scb_transform *m, float3 v)
{
    return fabs(scb_column(m, 0)) * v.x + fabs(scb_column(m, 1)) * v.y +
           fabs(scb_column(m, 2)) * v.z;
}

/* No vector grows by more than this factor. It is exact for a scale followed by a rotation
 * (Gershgorin's bound on the largest eigenvalue of the transpose times the matrix). */
SCB_INLINE float scb_largest_stretch(const scb_transform *m)
{
    float3 sums = 0;
#pragma unroll
    for (uint column = 0; column < 3; column++)
        sums += fabs(scb_transposed_vector(m, scb_column(m, column)));
    return sqrt(scb_largest(sums));
}

/* Kahan's difference of products: each component is within two roundings, however much its products
 * cancel. With the plain product, the inverse of a transform that shears a thousandfold has hardly
 * a right digit. */
SCB_INLINE float3 scb_accurate_cross(float3 a, float3 b)
{
    float3 product = a.zxy * b.yzx;
    return fma(a.yzx, b.zxy, -product) + fma(-a.zxy, b.yzx, product);
}

/* This grows as the cube of a scale, so it leaves float's range early; see scb_equilibrate. */
SCB_INLINE float scb_determinant(const scb_transform *m)
{
    return dot(scb_column(m, 0), scb_accurate_cross(scb_column(m, 1), scb_column(m, 2)));
}

/* The linear part with each column brought near length 1, by the power of two in `factors`. That
 * is exact, and keeps the determinant in range at any scale. */
SCB_INLINE scb_transform scb_equilibrate(const scb_transform *m, float factors[4])
{
    uint4 exponents = 0;
#pragma unroll
    for (uint i = 0; i < 3; i++)
        exponents = max(exponents, as_uint4(vload4(0, m->rows[i])) & SCB_EXPONENT_BITS);
    float4 by_column = (float4)(as_float3(SCB_POWER_BITS(127) - exponents.xyz), 0);
    scb_transform balanced;
#pragma unroll
    for (uint i = 0; i < 3; i++)
        vstore4(vload4(0, m->rows[i]) * by_column, 0, balanced.rows[i]);
    vstore4(by_column, 0, factors);
    return balanced;
}

SCB_INLINE bool scb_mirrors(const scb_transform *m)
{
    float factors[4];
    scb_transform balanced = scb_equilibrate(m, factors);
    return scb_determinant(&balanced) < 0;
}

/* The inverse of the linear part, with each row times its factor. */
SCB_INLINE scb_transform scb_scaled_inverse(const scb_transform *m, const float factors[4])
{
    scb_transform inverse;
    float scale = 1 / scb_determinant(m);
#pragma unroll
    for (uint i = 0; i < 3; i++) {
        float3 row = scb_accurate_cross(scb_column(m, (i + 1) % 3), scb_column(m, (i + 2) % 3));
        vstore4((float4)(row * (scale * factors[i]), 0), 0, inverse.rows[i]);
    }
    return inverse;
}

/* Undoes the linear part; there is no translation. A traversal may do this at each instance
 * leaf, so it equilibrates only if the determinant is very small or large. */
SCB_INLINE scb_transform scb_linear_inverse(const scb_transform *m)
{
    float factors[4] = {1, 1, 1, 1};
    uint exponent = as_uint(scb_determinant(m)) & SCB_EXPONENT_BITS;
    if (exponent >= SCB_POWER_BITS(-63) && exponent < SCB_POWER_BITS(64))
        return scb_scaled_inverse(m, factors);
    scb_transform balanced = scb_equilibrate(m, factors);
    return scb_scaled_inverse(&balanced, factors);
}

/* The transform that applies `inner`, then `outer`. */
SCB_INLINE scb_transform scb_compose(const scb_transform *outer, const scb_transform *inner)
{
    scb_transform product;
#pragma unroll
    for (uint column = 0; column < 4; column++) {
        float3 image = column < 3 ? scb_transform_vector(outer, scb_column(inner, column))
                                  : scb_transform_point(outer, scb_column(inner, column));
        product.rows[0][column] = image.x;
        product.rows[1][column] = image.y;
        product.rows[2][column] = image.z;
    }
    return product;
}

#endif
