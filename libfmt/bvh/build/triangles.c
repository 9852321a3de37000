#include "bvh/build/triangles.h"

/* On each axis, for a point in the box. It is twice that, for the rounding in `widen`. */
static scb_vec largest_residual(scb_aabb box)
{
    return scb_max(scb_abs(box.lo), scb_abs(box.hi)) * 0x1p-23F;
}

static scb_aabb widen(scb_aabb box, scb_vec margin)
{
    return (scb_aabb){box.lo - margin, box.hi + margin};
}

static void get_shape(const scb_source *source, uint32_t triangle, uint32_t code, scb_shape *out)
{
    uint32_t vertices[4];
    scb_get_vertices(source, triangle, scb_pairing_of(code), vertices);
    scb_aabb bounds = scb_empty_box();
    for (int corner = 0; corner < 4; corner++) {
        out->points[corner] = scb_load3(source->positions[vertices[corner]]);
        bounds = scb_include(bounds, out->points[corner]);
    }
    out->has_residuals = source->residuals;
    out->bounds = out->has_residuals ? widen(bounds, largest_residual(bounds)) : bounds;
}

static inline void cut_rounded(const scb_shape *shape, int axis, float plane, scb_aabb sides[2])
{
    static const uint8_t edges[5][2] = {{0, 1}, {1, 2}, {2, 3}, {3, 0}, {0, 2}};
    scb_aabb left = scb_empty_box();
    scb_aabb right = scb_empty_box();
#pragma GCC unroll 5
    for (int i = 0; i < 5; i++) {
        scb_vec from = shape->points[edges[i][0]];
        scb_vec to = shape->points[edges[i][1]];
        float from_side = from[axis] - plane;
        float to_side = to[axis] - plane;
        if (from_side <= 0)
            left = scb_include(left, from);
        if (from_side >= 0)
            right = scb_include(right, from);
        if ((from_side < 0) == (to_side < 0))
            continue;
        scb_vec step = (to - from) * (from_side / (from_side - to_side));
        scb_vec point = from + step;
        /* Six roundings in the step and one in the sum. */
        scb_vec margin = scb_abs(step) * 0x1p-21F + scb_abs(point) * 0x1p-22F;
        scb_aabb crossing = {point - margin, point + margin};
        left = scb_union(left, crossing);
        right = scb_union(right, crossing);
    }
    sides[0] = left;
    sides[1] = right;
}

/* With its residual, a point may cross the plane, so each side takes what lies that near. */
static void cut(const scb_shape *shape, int axis, float plane, scb_aabb sides[2])
{
    if (!shape->has_residuals) {
        cut_rounded(shape, axis, plane, sides);
        return;
    }
    scb_vec margin = largest_residual(shape->bounds);
    for (int side = 0; side < 2; side++) {
        scb_aabb parts[2];
        cut_rounded(shape, axis, side ? plane - margin[axis] : plane + margin[axis], parts);
        sides[side] = scb_is_empty(parts[side]) ? parts[side] : widen(parts[side], margin);
    }
}

const scb_primitive_kind scb_triangle_kind = {
    .group = scb_pair_triangles, .decide = scb_close_seams, .get_shape = get_shape, .cut = cut};
