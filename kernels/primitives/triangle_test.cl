/* A ray against a quad's two triangles, after Woop, Benthin and Wald (2013): vertices are sheared
 * so that the ray runs along z through (0, 0), the same way whichever triangle they belong to.
 *
 * On those rounded vertices the side of each edge is exact. Rounding is monotonic, so comparing
 * rounded products rules out only true misses, and Kahan's difference of products decides the
 * rest. A ray exactly on an edge meets every triangle that has the edge. To count crossings, it is
 * taken as moved a little towards +x, and far less towards +y, so that exactly one triangle owns a
 * shared edge or vertex. */
#ifndef SCB_PRIMITIVES_TRIANGLE_TEST_CL
#define SCB_PRIMITIVES_TRIANGLE_TEST_CL

#include "primitives/triangle.cl"

typedef struct scb_shear {
    uint axis; /* Of the direction's largest component; it becomes z. */
    float x;
    float y;
} scb_shear;

/* (axis + 1) % 3, in two instructions, which the compiler must not mix into an address. */
SCB_INLINE uint scb_next_axis(uint axis)
{
    return scb_afresh((1U << axis) & 3);
}

/* The axes in the order of scb_permute. */
SCB_INLINE uint3 scb_permuted_axes(uint axis)
{
    return (uint3)(scb_next_axis(axis), scb_next_axis(scb_next_axis(axis)), axis);
}

SCB_INLINE scb_shear scb_prepare_shear(float3 d)
{
    float3 size = fabs(d);
    uint axis = scb_select(max(size.x, size.y) > size.z, size.y >= size.x, 2);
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
#ifdef SCB_HAS_VECTOR_UNIT
    /* Four components for each triangle's edges, of which one comes twice. */
    float8 p = q->x.s01220233 * q->y.s12002300, m = q->y.s01220233 * q->x.s12002300;
    uint sides = scb_vector_mask(p >= m) | scb_vector_mask(p <= m) << 8;
    sides &= sides >> 2;
    sides &= sides >> 1; /* Bit 4 n says that all of bits 4 n to 4 n + 3 were set. */
    sides |= sides >> 8;
    *possible = (sides & 1) | (sides >> 3 & 2);
    return *possible;
#else
    float4 p = q->x * q->y.yzwx;
    float4 m = q->y * q->x.yzwx;
    float diagonal_p = q->x.z * q->y.x;
    float diagonal_m = q->y.z * q->x.x;
    bool left = diagonal_p >= diagonal_m;
    bool right = diagonal_p <= diagonal_m;
    bool first = (left & (p.x >= m.x) & (p.y >= m.y)) | (right & (p.x <= m.x) & (p.y <= m.y));
    bool second = (right & (p.z >= m.z) & (p.w >= m.w)) | (left & (p.z <= m.z) & (p.w <= m.w));
    if (!(first | second))
        return false;
    *possible = (first ? 1 : 0) | (second ? 2 : 0);
    return true;
#endif
}

/* Makes triangle `which` the first, at the cost of the one before it. */
SCB_INLINE void scb_bring_to_front(scb_quad *q, uint which)
{
    if (which)
        *q = (scb_quad){q->x.xzww, q->y.xzww, q->z.xzww};
}

typedef enum scb_contact {
    SCB_CONTACT_NONE,
    SCB_CONTACT_INTERIOR,
    SCB_CONTACT_OWNED_EDGE, /* On an edge or a vertex, and the moved ray is inside. */
    SCB_CONTACT_OTHER_EDGE  /* The same, but it is outside. */
} scb_contact;

typedef struct scb_crossing {
    float3 weights;    /* Of the triangle's corners, in the quad's order. */
    float depth;       /* The sheared z. */
    bool is_clockwise; /* Which way the corners turn around z. */
    bool cancels;      /* The depth is a small difference of large terms, and has lost digits. */
} scb_crossing;

/* For the edge opposite each corner, twice the area that it spans with the ray. */
SCB_INLINE float3 scb_edge_functions(float3 x, float3 y)
{
    float3 m = y.yzx * x.zxy;
    return fma(x.yzx, y.zxy, -m) - fma(y.yzx, x.zxy, -m);
}

/* For edge functions of which one is zero, and no two have opposite signs. */
SCB_INLINE scb_contact scb_break_tie(float3 x, float3 y, float3 areas)
{
    float3 moved = y.yzx != y.zxy ? y.yzx - y.zxy : x.zxy - x.yzx;
    float3 sides = areas == 0 ? moved : areas;
    return all(sides > 0) || all(sides < 0) ? SCB_CONTACT_OWNED_EDGE : SCB_CONTACT_OTHER_EDGE;
}

/* Finishes the test of the quad's first triangle. Each edge function is within two roundings
 * however much its products cancel, so the crossing lies on the triangle even for a ray in its
 * plane. A miss fills `crossing` too, or compilers keep registers for its last value. */
SCB_INLINE scb_contact scb_intersect_triangle(const scb_quad *q, scb_crossing *crossing)
{
    float3 x = q->x.xyz, y = q->y.xyz, z = q->z.xyz;
    float3 areas = scb_edge_functions(x, y);
    bool has_positive = (areas.x > 0) | (areas.y > 0) | (areas.z > 0);
    bool has_negative = (areas.x < 0) | (areas.y < 0) | (areas.z < 0);
    float sum = areas.x + areas.y + areas.z;
    float3 weights = areas * scb_reciprocal(sum);
    float partial = fma(weights.y, z.y - z.x, z.x);
    float depth = fma(weights.z, z.z - z.x, partial);
    bool cancels = fmax(fabs(z.x), fabs(partial)) > 8 * fabs(depth);
    *crossing = (scb_crossing){weights, depth, has_negative, cancels};
    if (has_positive == has_negative)
        return SCB_CONTACT_NONE;
    /* This is compiled away where any contact will do. */
    bool is_tie = (areas.x == 0) | (areas.y == 0) | (areas.z == 0);
    return is_tie ? scb_break_tie(x, y, areas) : SCB_CONTACT_INTERIOR;
}

/* The most that rounding moves a depth on the first triangle, unless the ray grazes it. */
SCB_INLINE float scb_depth_error(const scb_quad *q)
{
    return 0x1p-21f * scb_largest(fabs(q->z.xyz));
}

/* How the first triangle's depth falls along x and y; 0 for one that is seen edge on. */
SCB_INLINE float2 scb_depth_slope(const scb_quad *q)
{
    float3 x = q->x.xyz, y = q->y.xyz, z = q->z.xyz;
    float3 normal =
        cross((float3)(x.y - x.x, y.y - y.x, z.y - z.x), (float3)(x.z - x.x, y.z - y.x, z.z - z.x));
    return normal.xy * (fabs(normal.z) < FLT_MIN ? 0 : scb_reciprocal(normal.z));
}

/* Improves a depth that cancels. Shearing the far corners of a huge floor loses the ray's height
 * above it. `near` is the crossing, interpolated first and sheared then, which keeps it; from there
 * the triangle's slope leads to the ray. That says little for a ray along the plane, so the depth
 * moves by less than `error`. */
SCB_INLINE float scb_refine_depth(float3 near, float2 slope, float depth, float error)
{
    float refined = near.z + fma(slope.x, near.x, slope.y * near.y);
    return fabs(refined - depth) < error ? refined : depth;
}

#endif
