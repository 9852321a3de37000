/* The boxes of spheres and segments. Each sphere counts as the cube around it, which keeps cuts
 * linear, and lets verify/geometry prove them exactly. */
#include "bvh/build/round.h"

#include "container/round.h"

#include <string.h>

static const scb_mesh *mesh_of(const scb_source *source)
{
    return &source->tables->meshes.items[source->mesh];
}

bool scb_prepare_spheres(scb_source *source)
{
    const float *radii = source->tables->radii.items + mesh_of(source)->first_triangle;
    source->has_one_radius =
        memcmp(radii, radii + 1, (source->primitive_count - 1) * sizeof *radii) == 0;
    source->order = scb_allocate(source->primitive_count, sizeof *source->order);
    return source->order;
}

static void give_codes(const scb_source *source, uint32_t first, uint32_t count,
                       const scb_effort *effort, uint16_t *codes)
{
    (void)effort;
    uint16_t code = source->order ? SCB_UNDECIDED : 1;
    scb_round shape;
    for (uint32_t i = 0; i < count; i++)
        codes[i] =
            scb_get_round(source->tables, mesh_of(source), first + i, &shape) ? code : SCB_NO_LEAF;
}

/* The centre, with the radius in the fourth lane. */
static scb_vec load_sphere(const scb_source *source, uint32_t vertex)
{
    scb_vec sphere = scb_load3(source->positions[vertex]);
    sphere[3] = (float)scb_radius_at(source->tables, mesh_of(source), vertex);
    return sphere;
}

/* `size` bounds the numbers that the sphere came from. The margin covers their residuals, the
 * rounding of an interpolation between them, and the rounding here. */
static scb_aabb cube_around(scb_vec sphere, scb_vec size)
{
    scb_vec reach = sphere[3] + (size + size[3]) * 0x1p-21F + FLT_MIN;
    scb_aabb cube = {sphere - reach, sphere + reach};
    cube.lo[3] = cube.hi[3] = 0;
    return cube;
}

static void get_spheres(const scb_source *source, uint32_t primitive, uint32_t code, scb_shape *out)
{
    uint32_t ids[SCB_SPHERES_PER_LEAF];
    scb_get_round_ids(source, primitive, code, ids);
    out->bounds = scb_empty_box();
    for (int i = 0; i < SCB_SPHERES_PER_LEAF; i++) {
        scb_vec sphere = out->points[i] = load_sphere(source, ids[i]);
        out->bounds = scb_union(out->bounds, cube_around(sphere, scb_abs(sphere)));
    }
}

static void cut_spheres(const scb_shape *shape, int axis, float plane, scb_aabb sides[2])
{
    sides[0] = sides[1] = scb_empty_box();
    for (int i = 0; i < SCB_SPHERES_PER_LEAF; i++) {
        scb_aabb cube = cube_around(shape->points[i], scb_abs(shape->points[i]));
        if (cube.lo[axis] <= plane)
            sides[0] = scb_union(sides[0], cube);
        if (cube.hi[axis] >= plane)
            sides[1] = scb_union(sides[1], cube);
    }
}

static void get_segment(const scb_source *source, uint32_t primitive, uint32_t code, scb_shape *out)
{
    (void)code;
    scb_vec a = out->points[0] = load_sphere(source, primitive);
    scb_vec b = out->points[1] = load_sphere(source, primitive + 1);
    out->bounds = scb_union(cube_around(a, scb_abs(a)), cube_around(b, scb_abs(b)));
}

/* Each side takes the cubes along the segment that reach it. */
static void cut_segment(const scb_shape *shape, int axis, float plane, scb_aabb sides[2])
{
    scb_vec a = shape->points[0], b = shape->points[1], size = scb_abs(a) + scb_abs(b);
    scb_aabb from = cube_around(a, size), to = cube_around(b, size);
    for (int side = 0; side < 2; side++) {
        float from_gap = side ? plane - from.hi[axis] : from.lo[axis] - plane;
        float to_gap = side ? plane - to.hi[axis] : to.lo[axis] - plane;
        scb_aabb box = from_gap <= 0 ? from : scb_empty_box();
        if (to_gap <= 0)
            box = scb_union(box, to);
        if ((from_gap <= 0) != (to_gap <= 0))
            box = scb_union(box,
                            cube_around(a + (b - a) * (from_gap / (from_gap - to_gap)), 2 * size));
        sides[side] = box;
    }
}

const scb_primitive_kind scb_sphere_kind = {.group = give_codes,
                                            .decide = scb_cluster_spheres,
                                            .get_shape = get_spheres,
                                            .cut = cut_spheres};
const scb_primitive_kind scb_segment_kind = {
    .group = give_codes, .get_shape = get_segment, .cut = cut_segment};
