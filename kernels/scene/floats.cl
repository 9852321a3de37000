/* Floats and vectors. Tests for NaN and infinity look at bits, because fast-math lets the compiler
 * assume that there are none, and fold isnan and isfinite away. */
#ifndef SCB_SCENE_FLOATS_CL
#define SCB_SCENE_FLOATS_CL

#include "scene/access.cl"

#define SCB_SIGN_BIT 0x80000000U
#define SCB_EXPONENT_BITS 0x7f800000U                             /* Also the bits of infinity. */
#define SCB_POWER_BITS(exponent) ((uint)(127 + (exponent)) << 23) /* The bits of 2 ^ exponent. */

SCB_INLINE bool scb_is_nan(float x)
{
    return (as_uint(x) & ~SCB_SIGN_BIT) > SCB_EXPONENT_BITS;
}

SCB_INLINE float scb_clamp_to_finite(float x)
{
    return scb_limit_size(x, FLT_MAX);
}

/* The bits of the largest power of two that a component reaches: 0 if all are zero or denormal,
 * SCB_EXPONENT_BITS if one is not finite. */
SCB_INLINE uint scb_largest_exponent(float3 v)
{
    uint3 exponents = as_uint3(v) & SCB_EXPONENT_BITS;
    return max(exponents.x, max(exponents.y, exponents.z));
}

/* 1 over the power of two that has these bits. */
SCB_INLINE float scb_inverse_power(uint bits)
{
    return as_float(SCB_POWER_BITS(127) - bits);
}

#define SCB_PICK(i, first, second, third) ((i) == 0 ? (first) : (i) == 1 ? (second) : (third))
#define SCB_SMALLEST_OF_4(v) min(min((v).x, (v).y), min((v).z, (v).w))

SCB_INLINE float scb_largest(float3 v)
{
    return max(v.x, max(v.y, v.z));
}

/* `v` at length 1, or `fallback` if it has no direction. Works where the square of the length
 * would overflow or underflow. */
SCB_INLINE float3 scb_unit_or(float3 v, float3 fallback)
{
    uint exponent = scb_largest_exponent(v);
    if (exponent == 0 || exponent >= SCB_POWER_BITS(127))
        return fallback;
    v *= scb_inverse_power(exponent);
    return v * rsqrt(dot(v, v));
}

SCB_INLINE float scb_length(float3 v)
{
    return dot(v, scb_unit_or(v, (float3)0));
}

SCB_INLINE scb_ray scb_make_ray(float3 origin, float3 direction, float tmin, float tmax)
{
    return (scb_ray){
        {origin.x, origin.y, origin.z}, tmin, {direction.x, direction.y, direction.z}, tmax};
}

#endif
