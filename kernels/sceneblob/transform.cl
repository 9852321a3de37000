/* Affine transforms. */
#ifndef SCB_TRANSFORM_CL
#define SCB_TRANSFORM_CL

#include "access.cl"

SCB_INLINE scb_transform scb_identity(void)
{
    return (scb_transform){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
}

/* Columns 0 to 2 are the images of the axes, and column 3 is the translation. */
SCB_INLINE float3 scb_column(const scb_transform *m, uint column)
{
    return (float3)(m->rows[0][column], m->rows[1][column], m->rows[2][column]);
}

SCB_INLINE float3 scb_transform_vector(const scb_transform *m, float3 v)
{
    return scb_column(m, 0) * v.x + scb_column(m, 1) * v.y + scb_column(m, 2) * v.z;
}

SCB_INLINE float3 scb_transform_point(const scb_transform *m, float3 p)
{
    return scb_transform_vector(m, p) + scb_column(m, 3);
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
