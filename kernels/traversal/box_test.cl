/* A ray against a node's eight boxes.
 *
 * The triangle test sees each vertex moved by up to 9 * 2^-24 of its distance from the ray's
 * origin. Boxes are widened by more than that plus their own rounding, so a box is never missed
 * by a ray that the triangle test would let hit something inside it.
 *
 * Distances here are in steps of a direction whose largest component lies between 1 and 2. */
#ifndef SCB_TRAVERSAL_BOX_TEST_CL
#define SCB_TRAVERSAL_BOX_TEST_CL

#include "traversal/node.cl"

#ifdef SCB_HAS_HALF_PAIRS

/* Two boxes per instruction, in half precision. That is enough because the ray is first moved,
 * in float, to just before the node, and is then measured in the node's cells. A plane's byte,
 * read as a denormal half, needs no conversion. Half-precision distances count 2^-20 per cell.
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

SCB_INLINE scb_box_ray scb_prepare_box_ray(float3 d)
{
    float3 size = fmax(fabs(d), 1 / 4000.0f);
    float3 inverse = copysign(
        (float3)(scb_reciprocal(size.x), scb_reciprocal(size.y), scb_reciprocal(size.z)), d);
    float3 wide = 16 * inverse;
    float3 back = fmin(d, 0.0f);
    float inverse_square = scb_reciprocal(d.x * d.x + d.y * d.y + d.z * d.z);
    /* A digit selects a byte for each byte of the result, and 4 gives zero. */
    enum { LOW_BYTES = 0x4240, TO_HIGH_BYTES = 0x0101 };
    uint3 is_negative = as_uint3(d) >> 31;
    return (scb_box_ray){inverse, inverse_square,
                         255 * (back.x + back.y + back.z) * inverse_square - 1,
                         (uint3)(scb_pack_halves(wide.x, wide.x), scb_pack_halves(wide.y, wide.y),
                                 scb_pack_halves(wide.z, wide.z)),
                         LOW_BYTES + is_negative * TO_HIGH_BYTES};
}

/* A bit for each slot, empty or not, whose box the ray may touch between `near` and `far`.
 * Bits above the eighth are arbitrary. `corner` is the node's, relative to the ray's origin. */
SCB_INLINE uint scb_test_boxes(const scb_node *node, float3 corner, float3 d,
                               const scb_box_ray *ray, float near, float far)
{
    float cell = scb_cell_size(node);
    float per_cell = fabs(as_float(SCB_POWER_BITS(107) - (node->head.x << 23))); /* 2^-20 / cell */
    float along = fma(corner.z, d.z, fma(corner.y, d.y, corner.x * d.x));
    float start = fmax(fma(along, ray->inverse_square, cell * ray->lead_cells), near);
    float margin = fma(fabs(start) * per_cell, 0x1p-19f, SCB_BOX_MARGIN_CELLS * 0x1p-20f);
    float3 offset = fma(-start, d, corner) * per_cell * ray->slope;
    float3 near_offset = fma(-margin, fabs(ray->slope), offset);
    float3 far_offset = fma(margin, fabs(ray->slope), offset);
    uint3 offsets = (uint3)(scb_pack_halves(near_offset.x, far_offset.x),
                            scb_pack_halves(near_offset.y, far_offset.y),
                            scb_pack_halves(near_offset.z, far_offset.z));
    float length = (far - start) * per_cell;
    uint limit = scb_pack_halves(length, length);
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
    return sum + (sum >> 16); /* Even slots are in the low half, odd ones in the high. */
}

#else

typedef struct scb_box_ray {
    float3 slope;    /* 1 over the direction. */
    uint3 near_side; /* SCB_LOW_PLANES or SCB_HIGH_PLANES. */
} scb_box_ray;

SCB_INLINE scb_box_ray scb_prepare_box_ray(float3 d)
{
    /* A finite slope keeps 0 * infinity out; it bends the ray by far less than the margin. */
    float3 slope = 1 / copysign(max(fabs(d), 0x1p-40f), d);
    return (scb_box_ray){slope, (as_uint3(d) >> 31) * SCB_HIGH_PLANES};
}

/* One instruction each, whereas max and min must take care of NaN. */
#define SCB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SCB_MIN(a, b) ((a) < (b) ? (a) : (b))

SCB_INLINE uint scb_test_boxes(const scb_node *node, float3 corner, float3 d,
                               const scb_box_ray *ray, float near, float far)
{
    float cell = scb_cell_size(node);
    float3 extent = fabs(corner);
    extent += extent.yzx + (extent.zxy + 256 * cell);
    float3 margin = extent * (fabs(ray->slope) * 0x1p-19f);
    float3 near_offset = corner * ray->slope - margin;
    float3 far_offset = corner * ray->slope + margin;
    float3 step = cell * ray->slope;
    float8 x0 = scb_planes(node, 0, ray->near_side.x) * step.x + near_offset.x;
    float8 y0 = scb_planes(node, 1, ray->near_side.y) * step.y + near_offset.y;
    float8 z0 = scb_planes(node, 2, ray->near_side.z) * step.z + near_offset.z;
    float8 x1 = scb_planes(node, 0, ray->near_side.x ^ SCB_HIGH_PLANES) * step.x + far_offset.x;
    float8 y1 = scb_planes(node, 1, ray->near_side.y ^ SCB_HIGH_PLANES) * step.y + far_offset.y;
    float8 z1 = scb_planes(node, 2, ray->near_side.z ^ SCB_HIGH_PLANES) * step.z + far_offset.z;
    x0 = SCB_MAX(x0, y0);
    z0 = SCB_MAX(z0, (float8)near);
    x1 = SCB_MIN(x1, y1);
    z1 = SCB_MIN(z1, (float8)far);
    return scb_vector_mask(SCB_MAX(x0, z0) <= SCB_MIN(x1, z1));
}

#endif
#endif
