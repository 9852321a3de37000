/* The distance to the scene's surfaces, negative inside a solid. */
#ifndef SCB_QUERIES_SIGNED_DISTANCE_CL
#define SCB_QUERIES_SIGNED_DISTANCE_CL

#include "queries/closest.cl"
#include "queries/inside.cl"

/* On bits, since the distance may be infinite and fast-math assumes that it is not. */
SCB_INLINE float scb_distance_with_sign(scb_scene scene, float3 point, float max_distance,
                                        uint mask, bool is_inside)
{
    scb_closest closest;
    scb_closest_point(scene, point, max_distance, mask, &closest);
    return as_float(as_uint(closest.hit.t) | (is_inside ? SCB_SIGN_BIT : 0));
}

/* Beyond `max_distance` it is infinite, and still has its sign. */
SCB_INLINE float scb_signed_distance(scb_scene scene, float3 point, float max_distance, uint mask)
{
    return scb_distance_with_sign(scene, point, max_distance, mask,
                                  scb_is_inside(scene, point, mask));
}

#endif
