/* From a hit to the geometry there, and rays that leave it without hitting it again. */
#ifndef SCB_SHADING_SURFACE_CL
#define SCB_SHADING_SURFACE_CL

#include "primitives/round_surface.cl"
#include "primitives/triangle_surface.cl"

/* The part of a surface that needs no attribute of a vertex. */
SCB_INLINE void scb_hit_geometry(scb_scene scene, const scb_hit *hit, const scb_hit_info *info,
                                 scb_surface *surface)
{
    /* The constant spares the compiler from optimising a branch that it then drops. */
    if (SCB_HAS_ROUND ? scb_is_round(&info->mesh) : false)
        scb_round_geometry(scene, hit, info, surface);
    else
        scb_triangle_geometry(scene, hit, info, surface);
}

/* A hit at a uniform point of a primitive, from two random numbers in [0, 1). */
SCB_INLINE scb_hit scb_sample_primitive(scb_scene scene, uint placement, uint primitive,
                                        float2 random)
{
    float root = sqrt(random.x);
    scb_hit hit = {0, root * (1 - random.y), root * random.y, primitive, placement};
    scb_hit_info info;
    if (SCB_HAS_ROUND ? scb_resolve_hit(scene, &hit, &info) && scb_is_round(&info.mesh) : false) {
        float2 uv = scb_sample_round(scene, &info.mesh, primitive, random);
        hit.u = uv.x;
        hit.v = uv.y;
    }
    return hit;
}

/* False for a miss, and for ids that name no primitive. Unused fields cost nothing. */
SCB_INLINE bool scb_get_surface(scb_scene scene, const scb_hit *hit, scb_surface *surface)
{
    scb_hit_info info;
    if (!scb_resolve_hit(scene, hit, &info))
        return false;
    scb_hit_geometry(scene, hit, &info, surface);
    scb_vertex_attributes(scene, hit, &info, surface);
    surface->material = info.material;
    return true;
}

SCB_INLINE float3 scb_offset_position(const scb_surface *surface, float3 side, float height)
{
    float3 normal = surface->geometric_normal;
    return surface->position + normal * (dot(normal, side) < 0 ? -height : height);
}

/* A point just off the surface, from which a ray along `direction` cannot hit this triangle. */
SCB_INLINE float3 scb_safe_origin(const scb_surface *surface, float3 direction)
{
    return scb_offset_position(surface, direction, surface->error);
}

/* A point just off the surface, at which a ray from `origin` has not yet hit this triangle. */
SCB_INLINE float3 scb_safe_target(const scb_surface *surface, float3 origin)
{
    float3 back = origin - surface->position;
    return scb_offset_position(surface, back,
                               surface->error + surface->error_slope * scb_length(back));
}

/* The unbounded ray that leaves the surface along `direction`, to either side. */
SCB_INLINE scb_ray scb_next_ray(const scb_surface *surface, float3 direction)
{
    return scb_make_ray(scb_safe_origin(surface, direction), direction, 0, FLT_MAX);
}

#endif
