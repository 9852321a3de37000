/* A ray against a quad's two triangles, after Woop, Benthin and Wald (2013): vertices are sheared
 * so that the ray runs along z through (0, 0), the same way whichever triangle they belong to.
 *
 * On those rounded vertices the side of each edge is exact. Rounding is monotonic, so two products
 * that differ when rounded order as they should, and fused multiply-adds decide the rest. The
 * decisions are comparisons, which fast-math can neither fuse nor reorder. A ray exactly on an
 * edge counts as moved a little towards +x, and far less towards +y, so that exactly one triangle
 * owns a shared edge or vertex. */
#ifndef SCB_PRIMITIVES_TRIANGLE_TEST_CL
#define SCB_PRIMITIVES_TRIANGLE_TEST_CL

#include "primitives/triangle.cl"

typedef struct scb_shear {
    uint axis; /* Of the direction's largest component; it becomes z. */
    float x;
    float y;
} scb_shear;

/* The axes in the order of scb_permute: (axis + 1) % 3, (axis + 2) % 3 and axis. The constants are
 * tables with two bits for each value of `axis`, which cost less than the remainders. */
SCB_INLINE uint3 scb_permuted_axes(uint axis)
{
    const uint next = 1 | 2 << 2 | 0 << 4, after_next = 2 | 0 << 2 | 1 << 4;
    return (uint3)((next >> 2 * axis) & 3, (after_next >> 2 * axis) & 3, axis);
}

SCB_INLINE scb_shear scb_prepare_shear(float3 d)
{
    float3 size = fabs(d);
    uint axis = max(size.x, size.y) > size.z ? (size.y >= size.x ? 1 : 0) : 2;
    d = scb_permute(d, axis);
    float inverse = scb_reciprocal(d.z);
    return (scb_shear){axis, d.x * inverse, d.y * inverse};
}

/* `rows` are the x, y and z of the corners, already in the order of scb_permuted_axes. */
SCB_INLINE scb_quad scb_shear_quad(const float4 *rows, float3 origin, const scb_shear *shear)
{
    origin = scb_permute(origin, shear->axis);
    float4 z = rows[2] - origin.z;
    return (scb_quad){fma((float4)-shear->x, z, rows[0] - origin.x),
                      fma((float4)-shear->y, z, rows[1] - origin.y), z};
}

/* Whether the ray may be inside either triangle; if so, `possible` gets a bit for each.
 * Each edge function is p - m, a product that counts plus and one that counts minus. */
SCB_INLINE bool scb_may_hit_quad(const scb_quad *q, uint *possible)
{
    float4 p = q->x * q->y.yzwx;
    float4 m = q->y * q->x.yzwx;
    float diagonal_p = q->x.z * q->y.x;
    float diagonal_m = q->y.z * q->x.x;
    bool left = diagonal_p >= diagonal_m;
    bool right = diagonal_p <= diagonal_m;
#ifdef SCB_HAS_VECTOR_UNIT
    /* The same as below: bits 0 to 3 say p >= m for each edge, and bits 4 to 7 say p <= m. */
    uint sides = scb_vector_mask((int8)(p >= m, p <= m));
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
 * the triangle's corners in the quad's order, and exactly which way they turn around z. */
SCB_INLINE bool scb_intersect_triangle(const scb_quad *q, uint which, float *depth, float3 *weights,
                                       bool *is_clockwise)
{
    float3 x = SCB_QUAD_TRIANGLE(q->x, which);
    float3 y = SCB_QUAD_TRIANGLE(q->y, which);
    float3 z = SCB_QUAD_TRIANGLE(q->z, which);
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
