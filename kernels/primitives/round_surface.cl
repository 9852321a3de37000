/* The scb_surface of a sphere or a segment at a hit, and random points on them. */
#ifndef SCB_PRIMITIVES_ROUND_SURFACE_CL
#define SCB_PRIMITIVES_ROUND_SURFACE_CL

#include "primitives/round.cl"
#include "primitives/surface_error.cl"

/* Of the start's cap, the side and the end's cap, in the mesh's space. A joint belongs to the
 * earlier of its segments. */
SCB_INLINE float3 scb_round_areas(scb_scene scene, const scb_mesh *mesh, uint primitive,
                                  const scb_round *shape, const scb_round_frame *frame)
{
    float2 radii = shape->radii, side = frame->side;
    float2 caps = 2 * radii * radii * (float2)(1 + side.y, 1 - side.y);
    return M_PI_F * (float3)(scb_starts_segment(scene, mesh, primitive - 1) ? 0 : caps.x,
                             (radii.x + radii.y) * frame->length * side.x * side.x, caps.y);
}

/* The u and v of a point that is uniform over the primitive, in the mesh's space. */
SCB_INLINE float2 scb_sample_round(scb_scene scene, const scb_mesh *mesh, uint primitive,
                                   float2 random)
{
    if (scb_holds_spheres(mesh))
        return (float2)(random.y, acospi(1 - 2 * random.x));
    scb_round shape = scb_get_round(scene, mesh, primitive);
    scb_round_frame frame = scb_frame_of_round(scene, &shape);
    float3 areas = scb_round_areas(scene, mesh, primitive, &shape, &frame);
    float area = random.x * (areas.x + areas.y + areas.z) - areas.x, sine = frame.side.y;
    float2 radii = shape.radii / max(max(shape.radii.x, shape.radii.y), FLT_MIN);
    if (area >= 0 && area < areas.y) {
        float part = area / areas.y;
        float radius = sqrt(mix(radii.x * radii.x, radii.y * radii.y, part));
        return (float2)(part * (radii.x + radii.y) / max(radii.x + radius, FLT_MIN), random.y);
    }
    float height = area < 0 ? (1 + sine) * area / areas.x
                            : (1 - sine) * (area - areas.y) / max(areas.z, FLT_MIN);
    float beyond = asinpi(clamp(sine + height, -1.0f, 1.0f)) - asinpi(sine);
    return (float2)(area < 0 ? beyond : 1 + beyond, random.y);
}

/* `area` is what the whole would have if the transform stretched it everywhere as it does here, so
 * its inverse is the density of scb_sample_round. */
SCB_INLINE void scb_round_geometry(scb_scene scene, const scb_hit *hit, const scb_hit_info *info,
                                   scb_surface *surface)
{
    scb_placement_info placement = info->placement;
    const scb_transform *to_scene = &placement.to_scene;
    scb_round shape = scb_get_round(scene, &info->mesh, hit->triangle);
    scb_round_frame frame = scb_frame_of_round(scene, &shape);
    scb_round_point point = scb_locate_on_round(&shape, &frame, hit);
    float size = frame.length + max(shape.radii.x, shape.radii.y);
    if (SCB_IS_FAR)
        scb_centre_placement(
            scene, scb_precise_sum(scene, shape.start, scb_precise_point(point.offset, 0)),
            &placement);
    surface->position = SCB_IS_FAR
                            ? scb_column(to_scene, 3)
                            : scb_transform_point(to_scene, shape.start.rounded.xyz + point.offset);

    float3 east = scb_transform_vector(to_scene, point.east),
           north = scb_transform_vector(to_scene, point.north);
    float handedness = scb_mirrors(to_scene) ? -1 : 1;
    float3 normal = cross(east, north) * handedness;
    surface->geometric_normal = scb_unit_or(normal, (float3)(0, 0, 1));
    surface->tangent = (float4)(scb_unit_or(shape.is_sphere ? east : north, 0), handedness);
    east *= 2 * M_PI_F * point.ring_radius;
    surface->edges[0] = shape.is_sphere ? east : north * frame.length * frame.side.x;
    surface->edges[1] = shape.is_sphere ? north * (-M_PI_F * point.radius) : east;
    float3 areas = scb_round_areas(scene, &info->mesh, hit->triangle, &shape, &frame);
    surface->area = (areas.x + areas.y + areas.z) * dot(normal, surface->geometric_normal);
    surface->curve_parameter = shape.is_sphere ? 0 : clamp(hit->u, 0.0f, 1.0f);

    /* The sines, the frame and the test each take about 8 roundings of the primitive's size. */
    float3 extent = size + (SCB_IS_FAR ? 0 : fabs(shape.start.rounded.xyz));
    scb_bound_error(&placement, extent, 0, 24 * size, surface);
}

#endif
