/* A ray against a node's eight boxes.
 *
 * The triangle test sees each vertex moved by up to 9 * 2^-24 of its distance from the ray's
 * origin. Boxes are widened by more than that plus their own rounding, so a box is never missed
 * by a ray that the triangle test would let hit something inside it.
 *
 * Distances here are in steps of a direction whose largest component lies between 1 and 2. */
#ifndef SCB_BOX_TEST_CL
#define SCB_BOX_TEST_CL

#include "traversal/bvh.cl"

#if SCB_PTX >= 80

/* Two boxes to an instruction, in half precision. That is enough because the ray is first moved,
 * in float, to just before the node, and is then measured in the node's cells. A plane's byte,
 * read as a denormal half, needs no conversion. Half-precision distances count 2^-20 a cell.
 *
 * The errors, in cells across the ray: 0.125 from the slope's rounding over 255 cells, 0.22 from
 * the offset's over at most 435, and 0.09 from limiting the slope to 4000 over 350. Rounding the
 * result is monotonic, so it cannot reverse a comparison. */
#define SCB_BOX_MARGIN_CELLS 0.5f

typedef struct scb_box_ray {
    float3 slope;         /* 1 over the direction. */
    float inverse_square; /* Of the direction's length. */
    float lead_cells;     /* From a node's low corner back to a plane before all of the node. */
    uint3 half_slope;     /* 16 over the direction, twice. */
    uint3 near_bytes;     /* Selects two near planes from a word. */
} scb_box_ray;

SCB_INLINE uint scb_halves(float low, float high)
{
    uint result;
    __asm__("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(result) : "f"(high), "f"(low));
    return result;
}

SCB_INLINE scb_box_ray scb_prepare_box_ray(float3 d)
{
    float3 size = fmax(fabs(d), 1 / 4000.0f);
    float3 inverse = copysign(
        (float3)(scb_reciprocal(size.x), scb_reciprocal(size.y), scb_reciprocal(size.z)), d);
    float3 wide = 16 * inverse;
    float3 back = fmin(d, 0.0f);
    float inverse_square = scb_reciprocal(d.x * d.x + d.y * d.y + d.z * d.z);
    return (scb_box_ray){
        inverse, inverse_square, 255 * (back.x + back.y + back.z) * inverse_square - 1,
        (uint3)(scb_halves(wide.x, wide.x), scb_halves(wide.y, wide.y), scb_halves(wide.z, wide.z)),
        0x4240 + (as_uint3(d) >> 31) * 0x0101};
}

/* Near and far distances to two boxes on one axis. `offsets` holds the near one, then the far. */
SCB_INLINE uint2 scb_slab_pair(uint planes, uint near_bytes, uint half_slope, uint offsets)
{
    uint near, far;
    __asm__("{.reg .b16 n, f; .reg .b32 nn, ff, a, b;"
            " mov.b32 {n, f}, %6; mov.b32 nn, {n, n}; mov.b32 ff, {f, f};"
            " prmt.b32 a, %2, 0, %3; prmt.b32 b, %2, 0, %4;"
            " fma.rn.f16x2 %0, a, %5, nn; fma.rn.f16x2 %1, b, %5, ff;}"
            : "=r"(near), "=r"(far)
            : "r"(planes), "r"(near_bytes), "r"(near_bytes ^ 0x0101), "r"(half_slope),
              "r"(offsets));
    return (uint2)(near, far);
}

/* Adds to each half of `sum` its half of `bits` if that box is hit; both are denormals. */
SCB_INLINE uint scb_add_hit_pair(uint2 x, uint2 y, uint2 z, uint limit, uint bits, uint sum)
{
    uint near, far;
#if SCB_PTX >= 90
    /* Integer comparisons take three operands at once. They misorder only negative values,
     * which count as zero when near and as a miss when far. */
    __asm__("{.reg .b32 t; max.s16x2.relu t, %1, %2; max.s16x2.relu %0, t, %3;}"
            : "=r"(near)
            : "r"(x.x), "r"(y.x), "r"(z.x));
    __asm__("{.reg .b32 t; min.s16x2 t, %1, %2; min.s16x2 t, t, %3; min.s16x2 %0, t, %4;}"
            : "=r"(far)
            : "r"(x.y), "r"(y.y), "r"(z.y), "r"(limit));
#else
    __asm__("{.reg .b32 t; max.f16x2 t, %1, %2; max.f16x2 t, t, %3; max.f16x2 %0, t, %4;}"
            : "=r"(near)
            : "r"(x.x), "r"(y.x), "r"(z.x), "r"(0));
    __asm__("{.reg .b32 t; min.f16x2 t, %1, %2; min.f16x2 t, t, %3; min.f16x2 %0, t, %4;}"
            : "=r"(far)
            : "r"(x.y), "r"(y.y), "r"(z.y), "r"(limit));
#endif
    __asm__("{.reg .b32 t; set.le.f16x2.f16x2 t, %1, %2; fma.rn.f16x2 %0, t, %3, %0;}"
            : "+r"(sum)
            : "r"(near), "r"(far), "r"(bits));
    return sum;
}

/* A bit for each slot, empty or not, whose box the ray may touch between `near` and `far`.
 * Bits above the eighth are arbitrary. */
SCB_INLINE uint scb_test_boxes(const scb_node *node, float3 origin, float3 d,
                               const scb_box_ray *ray, float near, float far)
{
    float cell = scb_cell_size(node);
    float per_cell = fabs(as_float(0x75000000U - (node->head.x << 23))); /* 2^-20 over it. */
    float3 corner = as_float3(node->head.xyz) - origin;
    float along = fma(corner.z, d.z, fma(corner.y, d.y, corner.x * d.x));
    float start = fmax(fma(along, ray->inverse_square, cell * ray->lead_cells), near);
    float margin = fma(fabs(start) * per_cell, 0x1p-19f, SCB_BOX_MARGIN_CELLS * 0x1p-20f);
    float3 offset = fma(-start, d, corner) * per_cell * ray->slope;
    float3 early = fma(-margin, fabs(ray->slope), offset);
    float3 late = fma(margin, fabs(ray->slope), offset);
    uint3 offsets = (uint3)(scb_halves(early.x, late.x), scb_halves(early.y, late.y),
                            scb_halves(early.z, late.z));
    float length = (far - start) * per_cell;
    uint limit = scb_halves(length, length);
    uint sum = 0;
#define SCB_SLABS(axis, lane, pair)                                                                \
    scb_slab_pair(node->planes[axis].pair, ray->near_bytes.lane, ray->half_slope.lane, offsets.lane)
#define SCB_TEST_PAIR(pair, bits)                                                                  \
    sum = scb_add_hit_pair(SCB_SLABS(0, x, pair), SCB_SLABS(1, y, pair), SCB_SLABS(2, z, pair),    \
                           limit, bits, sum)
    SCB_TEST_PAIR(x, 0x00020001);
    SCB_TEST_PAIR(y, 0x00080004);
    SCB_TEST_PAIR(z, 0x00200010);
    SCB_TEST_PAIR(w, 0x00800040);
#undef SCB_TEST_PAIR
#undef SCB_SLABS
    return sum + (sum >> 16);
}

#else

typedef struct scb_box_ray {
    float3 slope;     /* 1 over the direction. */
    uint3 near_shift; /* For scb_planes. */
} scb_box_ray;

SCB_INLINE scb_box_ray scb_prepare_box_ray(float3 d)
{
    /* A finite slope keeps 0 * infinity out; it bends the ray by far less than the margin. */
    return (scb_box_ray){1 / copysign(max(fabs(d), 0x1p-40f), d), as_uint3(d) >> 31 << 3};
}

#define SCB_LATER(a, b) ((a) > (b) ? (a) : (b))
#define SCB_EARLIER(a, b) ((a) < (b) ? (a) : (b))

SCB_INLINE uint scb_test_boxes(const scb_node *node, float3 origin, float3 d,
                               const scb_box_ray *ray, float near, float far)
{
    float cell = scb_cell_size(node);
    float3 corner = as_float3(node->head.xyz) - origin;
    float3 reach = fabs(corner);
    reach += reach.yzx + (reach.zxy + 256 * cell);
    float3 margin = reach * (fabs(ray->slope) * 0x1p-19f);
    float3 early = corner * ray->slope - margin;
    float3 late = corner * ray->slope + margin;
    float3 step = cell * ray->slope;
    float8 x0 = scb_planes(node, 0, ray->near_shift.x) * step.x + early.x;
    float8 y0 = scb_planes(node, 1, ray->near_shift.y) * step.y + early.y;
    float8 z0 = scb_planes(node, 2, ray->near_shift.z) * step.z + early.z;
    float8 x1 = scb_planes(node, 0, ray->near_shift.x ^ 8) * step.x + late.x;
    float8 y1 = scb_planes(node, 1, ray->near_shift.y ^ 8) * step.y + late.y;
    float8 z1 = scb_planes(node, 2, ray->near_shift.z ^ 8) * step.z + late.z;
    x0 = SCB_LATER(x0, y0);
    z0 = SCB_LATER(z0, (float8)near);
    x1 = SCB_EARLIER(x1, y1);
    z1 = SCB_EARLIER(z1, (float8)far);
    return scb_lane_bits(SCB_LATER(x0, z0) <= SCB_EARLIER(x1, z1));
}

#endif
#endif
