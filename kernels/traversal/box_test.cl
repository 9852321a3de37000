/* A ray against a node's eight boxes. scb_test_boxes gives a bit for each slot, empty or not, whose
 * box the ray may touch between `near` and `far`; bits above the eighth are arbitrary. Its `corner`
 * is the node's, relative to the ray's origin.
 *
 * The triangle test sees each vertex moved by up to 9 * 2^-24 of its distance from the ray's
 * origin. Boxes are widened by more than that plus their own rounding, so a box is never missed
 * by a ray that the triangle test would let hit something inside it.
 *
 * Distances here are in steps of a direction whose largest component lies between 1 and 2. */
#ifndef SCB_TRAVERSAL_BOX_TEST_CL
#define SCB_TRAVERSAL_BOX_TEST_CL

#include "traversal/node.cl"

#ifdef SCB_TESTS_BOXES_AS_VECTORS

#define SCB_BOX_MARGIN 0x1p-19f /* Of the distance to the farthest corner of the node. */

typedef struct scb_box_ray {
    float8 slopes;   /* 1 over the direction, as xyzz; then the same, negated. */
    uint3 near_side; /* SCB_LOW_PLANES or SCB_HIGH_PLANES. */
} scb_box_ray;

SCB_INLINE scb_box_ray scb_prepare_box_ray(float3 d)
{
    /* A finite slope keeps 0 * infinity out; it bends the ray by far less than the margin. */
    float4 slope = 1 / copysign(max(fabs(d.xyzz), 0x1p-40f), d.xyzz);
    return (scb_box_ray){(float8)(slope, -slope), (as_uint3(d) >> 31) * SCB_HIGH_PLANES};
}

/* One instruction each, whereas max and min must take care of NaN. With one, these give b. */
#define SCB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SCB_MIN(a, b) ((a) < (b) ? (a) : (b))

/* Where the ray enters each slot's slab on one axis, and then, negated, where it leaves. */
SCB_INLINE float16 scb_slab_ends(const scb_node *node, int axis, uint near_side, float2 step,
                                 float2 offset)
{
    float16 planes = (float16)(scb_planes(node, axis, near_side),
                               scb_planes(node, axis, near_side ^ SCB_HIGH_PLANES));
    return planes * step.s0000000011111111 + offset.s0000000011111111;
}

SCB_INLINE uint scb_test_boxes(const scb_node *node, float3 corner, float3 d,
                               const scb_box_ray *ray, float near, float far)
{
    float8 cell = scb_cell_size(node), twice = (float8)(corner.xyzz, corner.xyzz);
    float8 size = fabs(twice);
    float8 extent = (size + size.s12005644) + (size.s20116455 + 256 * cell);
    float8 offset = twice * ray->slopes - extent * (fabs(ray->slopes) * SCB_BOX_MARGIN);
    float8 step = cell * ray->slopes;
    float16 x = scb_slab_ends(node, 0, ray->near_side.x, step.s04, offset.s04);
    float16 y = scb_slab_ends(node, 1, ray->near_side.y, step.s15, offset.s15);
    float16 z = scb_slab_ends(node, 2, ray->near_side.z, step.s26, offset.s26);
    /* In this order, a slab that overflowed to NaN does not narrow the interval. */
    float16 ends = (float16)((float8)near, (float8)-far);
    x = SCB_MAX(x, y);
    ends = SCB_MAX(z, ends);
    ends = SCB_MAX(x, ends);
    return scb_vector_mask(ends.lo <= -ends.hi);
}

#else

/* On a GPU the ray is first moved to just before the node, and is then measured in the node's
 * cells. Few digits will do after that, and no distance that matters is negative. */
typedef struct scb_box_ray {
    float3 slope;         /* 1 over the direction, up to SCB_MAX_BOX_SLOPE. */
    float inverse_square; /* Of the direction's length. */
    float lead_cells;     /* From a node's low corner back to a plane before all of the node. */
#ifdef SCB_HAS_HALF_PAIRS
    uint3 half_slopes;    /* A lower and an upper bound of the slope, for a plane's byte. */
    uint3 near_bytes;     /* Its low half selects two near planes from a word. */
#endif
} scb_box_ray;

/* A cell is this long there: short enough that the steepest slope fits a half. */
enum { SCB_CELL_EXPONENT = -19 };
#define SCB_CELL_LENGTH as_float(SCB_POWER_BITS(SCB_CELL_EXPONENT))

#ifdef SCB_HAS_HALF_PAIRS

/* Two boxes per instruction, in half precision. A plane's byte, read as a denormal half, needs no
 * conversion.
 *
 * Near planes get a slope that is too low, and far planes one that is too high. An offset is
 * rounded by 2^-11 of itself or, if it is denormal, by 1/32 cell across the ray. A limited slope
 * bends the ray by up to 0.175 cell over the 350 of a node. Rounding the result is monotonic, so it
 * cannot reverse a comparison. */
#define SCB_MAX_BOX_SLOPE 2000.0f
#define SCB_HALF_ERROR 0x1.01p-11f
#define SCB_STRAIGHT_MARGIN_CELLS 0.04f
#define SCB_BENT_MARGIN_CELLS 0.22f

SCB_INLINE void scb_prepare_slabs(scb_box_ray *ray)
{
    float3 slope = ray->slope * (SCB_CELL_LENGTH * 0x1p24f); /* A byte's unit is 2^-24. */
    float3 low = fma(fabs(slope), -SCB_HALF_ERROR, slope);
    float3 high = fma(fabs(slope), SCB_HALF_ERROR, slope);
    ray->half_slopes = (uint3)(scb_pack_halves(low.x, high.x), scb_pack_halves(low.y, high.y),
                               scb_pack_halves(low.z, high.z));
    /* A digit selects a byte for each byte of the result, and 4 gives zero. */
    enum { LOW_BYTES = 0x4240, TO_HIGH_BYTES = 0x0101 };
    bool is_bent = scb_largest(fabs(ray->slope)) > SCB_MAX_BOX_SLOPE - 1;
    float margin = (is_bent ? SCB_BENT_MARGIN_CELLS : SCB_STRAIGHT_MARGIN_CELLS) * SCB_CELL_LENGTH;
    uint3 positive = (uint3)(LOW_BYTES | (as_uint(margin) & 0xffff0000U), LOW_BYTES, LOW_BYTES);
    ray->near_bytes = positive | (as_uint3(as_int3(ray->slope) >> 31) & TO_HIGH_BYTES);
}

/* The part of the margin that is the same for all nodes. It saves a register by lying in the high
 * half of a selector, which makes it up to 1% smaller. */
SCB_INLINE float scb_box_margin(const scb_box_ray *ray)
{
    return as_float(ray->near_bytes.x);
}

/* `corner` is the node's, from the moved ray. */
SCB_INLINE uint scb_test_slabs(const scb_node *node, const scb_box_ray *ray, float3 corner,
                               float margin, float length)
{
    float3 margins = fma(fabs(corner), SCB_HALF_ERROR, margin);
    float3 near = fma(-margins, fabs(ray->slope), corner * ray->slope);
    float3 far = fma(margins, fabs(ray->slope), corner * ray->slope);
    uint3 offsets = (uint3)(scb_pack_halves(near.x, far.x), scb_pack_halves(near.y, far.y),
                            scb_pack_halves(near.z, far.z));
    uint limit = scb_pack_halves(length, length);
    uint sum = 0;
#define SCB_SLABS(axis, lane, pair)                                                                \
    scb_slab_pair(node->planes[axis].pair, ray->near_bytes.lane, ray->half_slopes.lane,            \
                  offsets.lane)
#define SCB_TEST_PAIR(pair, bits)                                                                  \
    sum = scb_add_hit_pair(SCB_SLABS(0, x, pair), SCB_SLABS(1, y, pair), SCB_SLABS(2, z, pair),    \
                           limit, bits, sum)
    SCB_TEST_PAIR(x, 0x00020001);
    SCB_TEST_PAIR(y, 0x00080004);
    SCB_TEST_PAIR(z, 0x00200010);
    SCB_TEST_PAIR(w, 0x00800040);
#undef SCB_TEST_PAIR
#undef SCB_SLABS
    return sum + (sum >> 16); /* Even slots are in the low half, odd ones in the high. */
}

#else

#define SCB_MAX_BOX_SLOPE 0x1p20f

SCB_INLINE void scb_prepare_slabs(scb_box_ray *ray)
{
}

/* The offset is rounded twice at a size of 2^16 cells, which errs by less than 2^-6 of one. */
SCB_INLINE float scb_box_margin(const scb_box_ray *ray)
{
    return 0x1p-5f * SCB_CELL_LENGTH;
}

/* Converting an integer is slow on some GPUs. So a slot's two planes go into bits 7 to 22 of the
 * float 1, where masking leaves 1 + low * 2^-16 or 1 + high * 2^-8. */
SCB_INLINE int3 scb_plane_distances(uint3 planes, int3 takes_high, float3 slope, float3 offset)
{
    uint3 mask = select((uint3)(255 << 7), (uint3)(255 << 15), takes_high);
    float3 step = slope * (select((float3)0x1p16f, (float3)0x1p8f, takes_high) * SCB_CELL_LENGTH);
    return as_int3(fma(as_float3((planes & mask) | as_uint(1.0f)), step, offset - step));
}

/* Distances are compared as integers, which spares the care for NaN. That misorders only negative
 * values, which count as zero when near and as a miss when far. */
SCB_INLINE uint scb_test_slabs(const scb_node *node, const scb_box_ray *ray, float3 corner,
                               float margin, float length)
{
    float3 near_offset = fma(-margin, fabs(ray->slope), corner * ray->slope);
    float3 far_offset = fma(margin, fabs(ray->slope), corner * ray->slope);
    int3 is_negative = as_int3(ray->slope) >> 31;
    uint4 x = node->planes[0], y = node->planes[1], z = node->planes[2];
    uint hits = 0;
#pragma unroll
    for (int slot = SCB_BVH_WIDTH - 1; slot >= 0; slot--) {
        uint3 words = (uint3)(x.w, y.w, z.w);
        uint3 planes = slot % 2 ? words >> 9 : words << 7;
        int3 near = scb_plane_distances(planes, is_negative, ray->slope, near_offset);
        int3 far = scb_plane_distances(planes, ~is_negative, ray->slope, far_offset);
        int entry = max(max(max(near.x, near.y), near.z), 0);
        int exit = min(min(min(far.x, far.y), far.z), as_int(length));
        hits |= entry <= exit ? 1U << slot : 0;
        if (slot % 2 == 0) {
            x = x.xxyz;
            y = y.xxyz;
            z = z.xxyz;
        }
    }
    return hits;
}

#endif

SCB_INLINE scb_box_ray scb_prepare_box_ray(float3 d)
{
    float3 back = fmin(d, 0.0f);
    scb_box_ray ray;
    ray.slope = (float3)(scb_limited_reciprocal(d.x, SCB_MAX_BOX_SLOPE),
                         scb_limited_reciprocal(d.y, SCB_MAX_BOX_SLOPE),
                         scb_limited_reciprocal(d.z, SCB_MAX_BOX_SLOPE));
    ray.inverse_square = scb_reciprocal(d.x * d.x + d.y * d.y + d.z * d.z);
    ray.lead_cells = 255 * (back.x + back.y + back.z) * ray.inverse_square - 1;
    scb_prepare_slabs(&ray);
    return ray;
}

SCB_INLINE uint scb_test_boxes(const scb_node *node, float3 corner, float3 d,
                               const scb_box_ray *ray, float near, float far)
{
    float cell = scb_cell_size(node);
    /* SCB_CELL_LENGTH / cell */
    float per_cell = fabs(as_float(SCB_POWER_BITS(127 + SCB_CELL_EXPONENT) - (node->head.x << 23)));
    float along = fma(corner.z, d.z, fma(corner.y, d.y, corner.x * d.x));
    float start = fmax(fma(along, ray->inverse_square, cell * ray->lead_cells), near);
    float margin = fma(fabs(start) * per_cell, 0x1p-19f, scb_box_margin(ray));
    return scb_test_slabs(node, ray, fma(-start, d, corner) * per_cell, margin,
                          fma(far - start, per_cell, margin));
}

#endif
#endif
