/* Gathers polylines, and splits cubic curves into them. */
#include "import/round.h"

enum { MAX_SEGMENTS = 64 };

const double curve_bspline_basis[4][4] = {{1 / 6.0, 4 / 6.0, 1 / 6.0, 0},
                                          {0, 4 / 6.0, 2 / 6.0, 0},
                                          {0, 2 / 6.0, 4 / 6.0, 0},
                                          {0, 1 / 6.0, 4 / 6.0, 1 / 6.0}};
const double curve_catmull_rom_basis[4][4] = {
    {0, 1, 0, 0}, {-1 / 6.0, 1, 1 / 6.0, 0}, {0, 1 / 6.0, 1, -1 / 6.0}, {0, 0, 1, 0}};

bool curves_begin(curve_set *curves)
{
    return SCB_PUSH(&curves->sizes, 0);
}

bool curves_add_vertex(curve_set *curves, const curve_vertex *vertex)
{
    if (curves->vertices.count >= SCB_NONE - 1 || !SCB_PUSH(&curves->vertices, *vertex))
        return false;
    curves->sizes.items[curves->sizes.count - 1]++;
    return true;
}

static curve_vertex blend(const curve_vertex control[4], const double weights[4])
{
    curve_vertex out = {0};
    for (int i = 0; i < 4; i++) {
        float weight = (float)weights[i];
        for (int k = 0; k < 3; k++)
            out.position[k] += weights[i] * control[i].position[k];
        out.radius += weight * control[i].radius;
        for (int k = 0; k < 2; k++)
            out.uv[k] += weight * control[i].uv[k];
        for (int k = 0; k < 4; k++)
            out.colour[k] += weight * control[i].colour[k];
    }
    return out;
}

static double length_of_sum(const curve_vertex *from, const double weights[3])
{
    double sum[3];
    for (int k = 0; k < 3; k++)
        sum[k] = weights[0] * from[0].position[k] + weights[1] * from[1].position[k] +
                 weights[2] * from[2].position[k];
    return sqrt(scb_dot(sum, sum));
}

/* Wang's bound: n equal steps stray by at most 3/4 of the largest second difference, over n^2. */
static uint32_t count_segments(const curve_set *curves, const curve_vertex control[4])
{
    double bend = 0, radius = 0;
    for (int i = 0; i < 2; i++) {
        const curve_vertex *c = control + i;
        double swell = fabs((double)c[0].radius - 2.0 * c[1].radius + c[2].radius);
        bend = scb_greater(length_of_sum(c, (const double[]){1, -2, 1}) + swell, bend);
    }
    for (int i = 0; i < 4; i++)
        radius = scb_greater(control[i].radius, radius);
    double length = length_of_sum(control, (const double[]){-1, 1, 0}) +
                    length_of_sum(control, (const double[]){0, -1, 1}) +
                    length_of_sum(control + 1, (const double[]){0, -1, 1});
    double tolerance = curves->has_radii && radius > 0 ? radius / 10 : length / 1000;
    double count = ceil(sqrt(0.75 * bend / tolerance));
    return count > MAX_SEGMENTS ? MAX_SEGMENTS : count > 1 ? (uint32_t)count : 1;
}

bool curves_add_bezier(curve_set *curves, const curve_vertex control[4])
{
    uint32_t count = count_segments(curves, control);
    for (uint32_t i = curves->sizes.items[curves->sizes.count - 1] > 0; i <= count; i++) {
        double t = (double)i / count, s = 1 - t;
        curve_vertex vertex =
            blend(control, (const double[]){s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t});
        /* A spline may overshoot. */
        vertex.radius = fmaxf(vertex.radius, 0);
        if (!curves_add_vertex(curves, &vertex))
            return false;
    }
    return true;
}

bool curves_add_span(curve_set *curves, const curve_vertex control[4], const double to_bezier[4][4])
{
    curve_vertex bezier[4];
    for (int i = 0; i < 4; i++)
        bezier[i] = blend(control, to_bezier[i]);
    return curves_add_bezier(curves, bezier);
}

scb_round_input curves_as_mesh(const curve_set *curves)
{
    const curve_vertex *v = curves->vertices.items;
    if (!curves->vertices.count)
        return (scb_round_input){.kind = SCB_MESH_SEGMENTS};
    return (scb_round_input){
        .mesh = {.vertex_count = (uint32_t)curves->vertices.count,
                 .position_type = SCB_FLOAT64,
                 .positions = {v->position, sizeof *v},
                 .uvs = {{curves->has_uvs ? v->uv : NULL, sizeof *v}},
                 .colours = {curves->has_colours ? v->colour : NULL, sizeof *v}},
        .kind = SCB_MESH_SEGMENTS,
        .radii = {curves->has_radii ? &v->radius : NULL, sizeof *v},
        .curve_count = (uint32_t)curves->sizes.count,
        .curve_sizes = curves->sizes.items};
}

void curves_free(curve_set *curves)
{
    free(curves->vertices.items);
    free(curves->sizes.items);
    *curves = (curve_set){0};
}
