/* Axis-aligned boxes on four-lane vectors. The fourth lane is never used. */
#ifndef SCB_BVH_BUILD_BOX_H
#define SCB_BVH_BUILD_BOX_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef float scb_vec __attribute__((vector_size(16)));
typedef int32_t scb_ivec __attribute__((vector_size(16)));

typedef struct scb_aabb {
    scb_vec lo;
    scb_vec hi;
} scb_aabb;

static inline scb_vec scb_splat(float x)
{
    return (scb_vec){x, x, x, x};
}

static inline scb_vec scb_load3(const float *xyz)
{
    return (scb_vec){xyz[0], xyz[1], xyz[2], 0};
}

static inline scb_vec scb_pick(scb_ivec mask, scb_vec if_set, scb_vec if_clear)
{
    return (scb_vec)((mask & (scb_ivec)if_set) | (~mask & (scb_ivec)if_clear));
}

/* Both give b for a NaN or a tie, on every processor. */
static inline scb_vec scb_min(scb_vec a, scb_vec b)
{
#ifdef __SSE2__
    return _mm_min_ps(a, b);
#else
    return scb_pick(a < b, a, b);
#endif
}

static inline scb_vec scb_max(scb_vec a, scb_vec b)
{
#ifdef __SSE2__
    return _mm_max_ps(a, b);
#else
    return scb_pick(a > b, a, b);
#endif
}

static inline scb_vec scb_abs(scb_vec a)
{
    return (scb_vec)((scb_ivec)a & INT32_MAX);
}

static inline float scb_largest(scb_vec a)
{
    float xy = a[0] > a[1] ? a[0] : a[1];
    return xy > a[2] ? xy : a[2];
}

static inline bool scb_all(scb_ivec mask)
{
#ifdef __SSE2__
    return (_mm_movemask_ps((scb_vec)mask) & 7) == 7;
#else
    return mask[0] & mask[1] & mask[2];
#endif
}

static inline scb_aabb scb_empty_box(void)
{
    return (scb_aabb){scb_splat(FLT_MAX), scb_splat(-FLT_MAX)};
}

static inline bool scb_is_empty(scb_aabb box)
{
    return !scb_all(box.lo <= box.hi);
}

static inline scb_aabb scb_union(scb_aabb a, scb_aabb b)
{
    return (scb_aabb){scb_min(a.lo, b.lo), scb_max(a.hi, b.hi)};
}

static inline scb_aabb scb_include(scb_aabb box, scb_vec point)
{
    return scb_union(box, (scb_aabb){point, point});
}

static inline scb_aabb scb_overlap(scb_aabb a, scb_aabb b)
{
    return (scb_aabb){scb_max(a.lo, b.lo), scb_min(a.hi, b.hi)};
}

static inline scb_vec scb_centre(scb_aabb box)
{
    return (box.lo + box.hi) * 0.5F;
}

/* Half the surface area, since only ratios matter. 0 if empty. */
static inline float scb_area(scb_aabb box)
{
    scb_vec size = scb_max(box.hi - box.lo, scb_splat(0));
    scb_vec faces = size * (scb_vec){size[1], size[2], size[0], size[3]};
    return faces[0] + faces[1] + faces[2];
}

/* The box of `box` under an affine transform, widened to cover the rounding both here and where
 * a kernel moves a ray the other way. */
static inline scb_aabb scb_transform_box(const float rows[3][4], scb_aabb box)
{
    scb_vec shift = {rows[0][3], rows[1][3], rows[2][3], 0};
    scb_aabb moved = {scb_splat(0), scb_splat(0)};
    scb_vec magnitude = scb_splat(0);
    for (int axis = 0; axis < 3; axis++) {
        scb_vec column = {rows[0][axis], rows[1][axis], rows[2][axis], 0};
        scb_vec from_lo = column * box.lo[axis];
        scb_vec from_hi = column * box.hi[axis];
        moved.lo += scb_min(from_lo, from_hi);
        moved.hi += scb_max(from_lo, from_hi);
        magnitude += scb_max(scb_abs(from_lo), scb_abs(from_hi));
    }
    /* The last term covers products that underflow. */
    scb_vec margin = magnitude * 0x1p-20F + scb_abs(shift) * 0x1p-23F + FLT_MIN;
    return (scb_aabb){moved.lo - margin + shift, moved.hi + margin + shift};
}

#endif
