/* A ray against a leaf's two triangles, after Woop, Benthin and Wald (2013): vertices are sheared
 * so that the ray runs along z through (0, 0), the same way whichever triangle they belong to.
 *
 * On those rounded vertices the side of each edge is exact. Rounding is monotonic, so two products
 * that differ when rounded order as they should, and fused multiply-adds settle the rest. The
 * decisions are comparisons, which fast-math can neither fuse nor reorder. A ray exactly on an
 * edge counts as moved a little towards +x, and far less towards +y, so that exactly one triangle
 * owns a shared edge or vertex. */
#ifndef SCB_TRIANGLE_TEST_CL
#define SCB_TRIANGLE_TEST_CL

#include "traversal/bvh.cl"

typedef struct scb_shear {
    uint axis; /* Of the direction's largest component; it becomes z. */
    float x;
    float y;
} scb_shear;

SCB_INLINE uint3 scb_turned_axes(uint axis)
{
    return (uint3)(9 >> 2 * axis & 3, 18 >> 2 * axis & 3, axis);
}

SCB_INLINE scb_shear scb_prepare_shear(float3 d)
{
    float3 size = fabs(d);
    uint axis = max(size.x, size.y) > size.z ? size.y >= size.x : 2;
    d = scb_turned(d, axis);
    float inverse = scb_reciprocal(d.z);
    return (scb_shear){axis, d.x * inverse, d.y * inverse};
}

/* The corners a, b, c, d, sheared. */
typedef struct scb_quad {
    float4 x;
    float4 y;
    float4 z;
} scb_quad;

SCB_INLINE scb_quad scb_shear_leaf(const scb_leaf *leaf, float3 origin, const scb_shear *shear)
{
    origin = scb_turned(origin, shear->axis);
    float4 z = leaf->rows[2] - origin.z;
    return (scb_quad){fma((float4)-shear->x, z, leaf->rows[0] - origin.x),
                      fma((float4)-shear->y, z, leaf->rows[1] - origin.y), z};
}

/* Whether the ray may be inside either triangle; if so, `possible` gets a bit for each. */
SCB_INLINE bool scb_may_cross(const scb_quad *q, uint *possible)
{
    float4 p = q->x * q->y.yzwx;
    float4 m = q->y * q->x.yzwx;
    float diagonal_p = q->x.z * q->y.x;
    float diagonal_m = q->y.z * q->x.x;
    bool left = diagonal_p >= diagonal_m;
    bool right = diagonal_p <= diagonal_m;
#ifdef SCB_CPU
    uint sides = scb_lane_bits((int8)(p >= m, p <= m));
    uint first = (left & ((sides & 0x03) == 0x03)) | (right & ((sides & 0x30) == 0x30));
    uint second = (right & ((sides & 0x0c) == 0x0c)) | (left & ((sides & 0xc0) == 0xc0));
#else
    bool first = (left & (p.x >= m.x) & (p.y >= m.y)) | (right & (p.x <= m.x) & (p.y <= m.y));
    bool second = (right & (p.z >= m.z) & (p.w >= m.w)) | (left & (p.z <= m.z) & (p.w <= m.w));
#endif
    if (!(first | second))
        return false;
    *possible = (first ? 1 : 0) | (second ? 2 : 0);
    return true;
}

/* For edges whose products p and m tie when rounded: their exact areas, and sides that are zero
 * only for an edge of no length. */
SCB_INLINE float3 scb_break_ties(float3 x, float3 y, float3 p, float3 m, float3 *areas)
{
    float3 p_rest = fma(x.yzx, y.zxy, -m);
    float3 m_rest = fma(y.yzx, x.zxy, -p);
    *areas = p == m ? p_rest - m_rest : *areas;
    float3 nudged = y.yzx != y.zxy ? y.yzx - y.zxy : x.zxy - x.yzx;
    return p == m && p_rest == m_rest ? nudged : *areas;
}

/* Finishes the test of triangle `which`. Gives the sheared z of the crossing, the weights of
 * the triangle's corners in the leaf's order, and exactly which way they turn around z. */
SCB_INLINE bool scb_cross_triangle(const scb_quad *q, uint which, float *depth, float3 *weights,
                                   bool *is_clockwise)
{
    float3 x = which ? q->x.xzw : q->x.xyz;
    float3 y = which ? q->y.xzw : q->y.xyz;
    float3 z = which ? q->z.xzw : q->z.xyz;
    float3 p = x.yzx * y.zxy;
    float3 m = y.yzx * x.zxy;
    float3 areas = p - m;
    *is_clockwise = p.x < m.x;
    if ((p.x == m.x) | (p.y == m.y) | (p.z == m.z)) {
        float3 sides = scb_break_ties(x, y, p, m, &areas);
        if (!all(sides > 0) && !all(sides < 0))
            return false;
        *is_clockwise = sides.x < 0;
    }
    *weights = areas * scb_reciprocal(areas.x + areas.y + areas.z);
    *depth = fma(weights->z, z.z - z.x, fma(weights->y, z.y - z.x, z.x));
    return true;
}

#endif
