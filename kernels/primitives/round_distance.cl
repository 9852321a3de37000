/* A point against a sphere or a segment, under any linear map.
 *
 * The signed distance to a convex solid is the greatest height of the point above a plane that
 * touches the solid. Under a uniform scale that plane has a closed form. Under any other, the
 * candidates are the nearest points of the two ellipsoids, and a search around the side. */
#ifndef SCB_PRIMITIVES_ROUND_DISTANCE_CL
#define SCB_PRIMITIVES_ROUND_DISTANCE_CL

#include "primitives/round.cl"

/* A linear map as stretches along three perpendicular axes of the mesh, over the largest. */
typedef struct scb_stretch {
    float3 axes[3];
    float3 images[3]; /* Of the axes. */
    float3 factors;
    float largest;
    bool is_uniform;
} scb_stretch;

/* Jacobi's rotation, which makes two images perpendicular. */
SCB_INLINE void scb_square_up(scb_stretch *s, int i, int k)
{
    float3 a = s->images[i], b = s->images[k], x = s->axes[i], y = s->axes[k];
    float both = 2 * dot(a, b), gap = dot(b, b) - dot(a, a);
    float tangent =
        (gap < 0 ? -both : both) / max(fabs(gap) + sqrt(gap * gap + both * both), FLT_MIN);
    float cosine = rsqrt(1 + tangent * tangent), sine = cosine * tangent;
    s->images[i] = cosine * a - sine * b;
    s->images[k] = sine * a + cosine * b;
    s->axes[i] = cosine * x - sine * y;
    s->axes[k] = sine * x + cosine * y;
}

/* From the rows of an upper triangular matrix. */
SCB_INLINE scb_stretch scb_find_stretch(float3 x, float3 y, float3 z)
{
    scb_stretch s = {{(float3)(1, 0, 0), (float3)(0, 1, 0), (float3)(0, 0, 1)},
                     {(float3)(1, 0, 0), (float3)(0, 1, 0), (float3)(0, 0, 1)},
                     (float3)1,
                     1,
                     true};
    if (!SCB_HAS(LINKS))
        return s;
    s.largest = scb_largest(max(fabs(x), max(fabs(y), fabs(z))));
    s.images[0] = (float3)(x.x, 0, 0) / s.largest;
    s.images[1] = (float3)(x.y, y.y, 0) / s.largest;
    s.images[2] = (float3)(x.z, y.z, z.z) / s.largest;
    float3 diagonal = fabs((float3)(s.images[0].x, s.images[1].y, s.images[2].z));
    float3 shear = fabs((float3)(s.images[1].x, s.images[2].xy));
    s.is_uniform = scb_largest(max(1 - diagonal, shear)) < 0x1p-20f;
#pragma unroll 1
    for (int sweep = 0; sweep < 5 && !s.is_uniform; sweep++) {
        scb_square_up(&s, 0, 1);
        scb_square_up(&s, 0, 2);
        scb_square_up(&s, 1, 2);
    }
    s.factors =
        max((float3)(length(s.images[0]), length(s.images[1]), length(s.images[2])), 0x1p-30f);
    return s;
}

#define SCB_ALONG(basis, v) (float3)(dot((basis)[0], v), dot((basis)[1], v), dot((basis)[2], v))
#define SCB_COMBINE(basis, v) ((basis)[0] * (v).x + (basis)[1] * (v).y + (basis)[2] * (v).z)

/* The vector of the mesh that has this image. */
SCB_INLINE float3 scb_unstretch(const scb_stretch *s, float3 image)
{
    float3 amounts = SCB_ALONG(s->images, image) / (s->factors * s->factors * s->largest);
    return SCB_COMBINE(s->axes, amounts);
}

/* The gradient, along the stretched axes, of the height above a plane of the mesh. */
SCB_INLINE float3 scb_stretched_slope(const scb_stretch *s, float3 normal)
{
    return SCB_ALONG(s->axes, normal) / s->factors;
}

/* A point of a primitive's surface, and the query point's signed distance from it. */
typedef struct scb_foot {
    float3 normal; /* In the mesh. */
    float share;
    float distance;
} scb_foot;

/* A primitive and a query point, in the mesh and relative to the primitive's start. */
typedef struct scb_round_query {
    scb_round_frame frame;
    float2 radii;
    float3 point;
} scb_round_query;

SCB_INLINE scb_foot scb_foot_by_formula(const scb_round_query *q)
{
    const scb_round_frame *f = &q->frame;
    float along = dot(q->point, f->axis), ring = scb_length(q->point - along * f->axis);
    float share = f->side.y < 0 ? 1 : 0;
    if (f->side.x > 0)
        share = clamp((along - ring * f->side.y / f->side.x) / f->length, 0.0f, 1.0f);
    float3 normal = q->point - f->axis * (share * f->length);
    return (scb_foot){normal, share, scb_length(normal) - mix(q->radii.x, q->radii.y, share)};
}

/* A foot's normal at length 1. From a point on the axis, any of the side's will do. */
SCB_INLINE float3 scb_unit_normal(const scb_round_frame *frame, float3 normal)
{
    return scb_unit_or(normal, frame->x * frame->side.x + frame->axis * frame->side.y);
}

/* The plane that touches the solid with this unit normal. */
SCB_INLINE scb_foot scb_touch(const scb_round_query *q, const scb_stretch *s, float3 normal)
{
    float2 heights = dot(normal, q->point) - q->radii;
    heights.y -= dot(normal, q->frame.axis) * q->frame.length;
    return (scb_foot){normal, heights.y < heights.x ? 1 : 0,
                      min(heights.x, heights.y) / length(scb_stretched_slope(s, normal))};
}

SCB_INLINE scb_foot scb_higher(scb_foot a, scb_foot b)
{
    return b.distance > a.distance ? b : a;
}

/* The nearest point of a stretched sphere, along the stretch's axes. Newton's method on the inverse
 * of the normal's length rises to the root (More and Sorensen 1983). */
SCB_INLINE float3 scb_ellipsoid_normal(const scb_stretch *s, float3 point, float radius)
{
    float3 squares = s->factors * s->factors;
    float3 pull = SCB_ALONG(s->axes, point) * squares;
    float3 gaps = radius * (squares + scb_largest(-squares));
    float size = max(scb_largest(max(fabs(pull), gaps)), FLT_MIN);
    pull = copysign(max(fabs(pull) / size, 0x1p-30f), pull);
    gaps /= size;
    float shift = scb_largest(fabs(pull) - gaps);
#pragma unroll 1
    for (int i = 0; i < 32; i++) {
        float3 normal = pull / (shift + gaps);
        float square = dot(normal, normal);
        if (square < 1 + 0x1p-21f)
            break;
        shift += (sqrt(square) - 1) * square / dot(normal, normal / (shift + gaps));
    }
    return normalize(pull / (shift + gaps));
}

SCB_INLINE scb_foot scb_touch_side(const scb_round_query *q, const scb_stretch *s, float turns)
{
    const scb_round_frame *f = &q->frame;
    float3 outward = f->x * cospi(2 * turns) + f->y * sinpi(2 * turns);
    return scb_touch(q, s, outward * f->side.x + f->axis * f->side.y);
}

/* Tries 32 longitudes, and then ever smaller steps to either side of the best. */
SCB_INLINE scb_foot scb_search_side(const scb_round_query *q, const scb_stretch *s)
{
    enum { COARSE = 32, FINE = 32 };
    scb_foot best = {.distance = -FLT_MAX};
    float best_turns = 0, step = 1.0f / COARSE;
#pragma unroll 1
    for (int i = 0; i < COARSE + FINE; i++) {
        step *= i < COARSE ? 1 : i % 2 ? -1 : 0.5f;
        float turns = i < COARSE ? i * step : best_turns + step;
        scb_foot foot = scb_touch_side(q, s, turns);
        best_turns = foot.distance > best.distance ? turns : best_turns;
        best = scb_higher(best, foot);
    }
    /* The plane touches along a line, and the foot is the nearest point of that. */
    float3 line = q->frame.axis * q->frame.length + best.normal * (q->radii.y - q->radii.x);
    float3 from = q->point - best.normal * q->radii.x;
    line = SCB_ALONG(s->axes, line) * s->factors;
    best.share =
        clamp(dot(SCB_ALONG(s->axes, from) * s->factors, line) / max(dot(line, line), FLT_MIN),
              0.0f, 1.0f);
    return best;
}

SCB_INLINE scb_foot scb_foot_by_search(const scb_round_query *q, const scb_stretch *s,
                                       bool is_sphere)
{
    scb_foot best = {.distance = -FLT_MAX};
    if (!is_sphere && q->frame.side.x > 0)
        best = scb_search_side(q, s);
#pragma unroll 1
    for (int end = 0; end < (is_sphere ? 1 : 2); end++) {
        float3 point = q->point - q->frame.axis * (end * q->frame.length);
        float3 normal = scb_ellipsoid_normal(s, point, end ? q->radii.y : q->radii.x);
        best = scb_higher(best, scb_touch(q, s, SCB_COMBINE(s->axes, normal)));
        /* From within, the nearer face of a flat ellipsoid may be the one that the side hides. */
        normal = s->factors == -scb_largest(-s->factors) ? -normal : normal;
        best = scb_higher(best, scb_touch(q, s, SCB_COMBINE(s->axes, normal)));
    }
    return best;
}

SCB_INLINE scb_foot scb_find_foot(const scb_round_query *q, const scb_stretch *s, bool is_sphere)
{
    scb_foot foot = s->is_uniform ? scb_foot_by_formula(q) : scb_foot_by_search(q, s, is_sphere);
    foot.distance *= s->largest;
    return foot;
}

#endif
