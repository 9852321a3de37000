#include "bvh/build/triangles.h"

static void get_shape(const scb_source *source, uint32_t triangle, uint32_t code, scb_shape *out)
{
    uint32_t vertices[4];
    scb_get_vertices(source, triangle, scb_pairing_of(code), vertices);
    scb_aabb bounds = scb_empty_box();
    for (int corner = 0; corner < 4; corner++) {
        out->points[corner] = scb_load3(source->positions[vertices[corner]]);
        bounds = scb_include(bounds, out->points[corner]);
    }
    out->bounds = bounds;
}

static void cut(const scb_shape *shape, int axis, float plane, scb_aabb sides[2])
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

const scb_primitive_kind scb_triangle_kind = {
    .group = scb_pair_triangles, .decide = scb_close_seams, .get_shape = get_shape, .cut = cut};
