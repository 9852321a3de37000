/* A ray's line against spheres and round segments. Each is convex, so the line meets it in one
 * span.
 *
 * A centre is first taken to the point of the line that is nearest to it, with no rounding of the
 * long way there. All that follows is of the primitive's own size, however far away it lies. */
#ifndef SCB_PRIMITIVES_ROUND_TEST_CL
#define SCB_PRIMITIVES_ROUND_TEST_CL

#include "primitives/round.cl"

typedef struct scb_line {
    scb_precise origin;
    float3 direction; /* Near length 1. */
    float t_per_step; /* A step is one `direction`. */
} scb_line;

/* A point as the line sees it. */
typedef struct scb_passing {
    float3 offset; /* From the line's nearest point. */
    float steps;   /* To there, with `more_steps`. */
    float more_steps;
} scb_passing;

SCB_INLINE scb_passing scb_pass_by(scb_scene scene, const scb_line *line, scb_precise point)
{
    float3 d = line->direction;
    float inverse = scb_reciprocal(dot(d, d));
    scb_precise way = scb_two_sum(scene, point.rounded, -line->origin.rounded);
    if (SCB_IS_FAR)
        way = scb_two_sum(scene, way.rounded,
                          way.residual + scb_opaque(scene, point.residual - line->origin.residual));
    float steps = dot(way.rounded.xyz, d) * inverse;
    float3 rest = scb_opaque(scene, (float4)(fma(-d, (float3)steps, way.rounded.xyz), 0)).xyz +
                  way.residual.xyz;
    float more_steps = dot(rest, d) * inverse;
    return (scb_passing){fma(-d, (float3)more_steps, rest), steps, more_steps};
}

SCB_INLINE float scb_inverse_length(const scb_line *line)
{
    return rsqrt(dot(line->direction, line->direction));
}

/* Where the line enters a solid (x), and where it leaves (y). Empty unless t.x <= t.y. */
typedef struct scb_span {
    float2 t;
    float2 share; /* Of the way along a segment. */
    float2 rise;  /* How far the line has then come past that point of the axis. */
} scb_span;

#define SCB_EMPTY_SPAN ((scb_span){(float2)(FLT_MAX, -FLT_MAX), (float2)0, (float2)0})
#define SCB_IS_EMPTY_SPAN(span) (!((span).t.x <= (span).t.y))

/* Adds two points of a solid's surface, which lie `depth` + `rise` past `near`. */
SCB_INLINE void scb_widen_span(scb_span *span, const scb_line *line, const scb_passing *near,
                               float2 depth, float2 share, float2 rise, int2 exists)
{
    float2 t = (near->steps +
                fma(depth + rise, (float2)scb_inverse_length(line), (float2)near->more_steps)) *
               line->t_per_step;
    int2 widens = exists & (int2)(-(t.x < span->t.x), -(t.y > span->t.y));
    *span =
        (scb_span){widens ? t : span->t, widens ? share : span->share, widens ? rise : span->rise};
}

SCB_INLINE void scb_add_sphere(scb_span *span, const scb_line *line, const scb_passing *centre,
                               float radius, float share)
{
    float3 p = centre->offset;
    float square = fma(radius, radius, -fma(p.x, p.x, fma(p.y, p.y, p.z * p.z)));
    if (square >= 0 && radius > 0)
        scb_widen_span(span, line, centre, 0, share, (float2)(-1, 1) * sqrt(square), -1);
}

/* The part of `edge` that lies across the line, and in w the part along it. */
SCB_INLINE float4 scb_split_edge(const scb_line *line, float3 edge)
{
    float3 unit = line->direction * scb_inverse_length(line);
    float along = dot(edge, unit);
    return (float4)(fma(-unit, (float3)along, edge), along);
}

/* The sphere at share s has the half chord g, with g^2 = c + 2 b s - q s^2, and the line meets the
 * side where the depth of a chord's end is stationary in s. Both such chords are equally long. */
SCB_INLINE void scb_add_side(scb_span *span, const scb_line *line, const scb_passing *start,
                             float3 edge, float2 radii)
{
    float size = max(scb_largest(fabs(edge)), FLT_MIN), shrink = scb_reciprocal(size);
    float4 e = scb_split_edge(line, edge * shrink);
    float3 p = start->offset * shrink;
    float radius = radii.x * shrink, growth = (radii.y - radii.x) * shrink;
    float q = dot(e.xyz, e.xyz) - growth * growth, slant = fma(e.w, e.w, q);
    /* This is b^2 + q c, in a form that does not cancel for a long, thin segment. */
    float3 wide = radius * e.xyz - growth * p, apart = cross(p, e.xyz);
    float discriminant = dot(wide, wide) - dot(apart, apart);
    if (!(slant > 0 && discriminant > 0))
        return;
    float b = radius * growth - dot(p, e.xyz), c = radius * radius - dot(p, p);
    float2 rise = (float2)(-1, 1) * sqrt(discriminant / slant), w = rise * e.w;
    /* Of the two forms of each root, the one without a small difference. */
    int2 cancels = b * w < 0;
    float2 above = cancels ? (float2)(b * b - e.w * e.w * c) : b + w;
    float2 below = cancels ? slant * (b - w) : (float2)q;
    int2 is_between = (fabs(above) < fabs(below)) & ((above > 0) == (below > 0));
    float2 share = above / (is_between ? below : (float2)1);
    scb_widen_span(span, line, start, share * e.w * size, share, rise * size, is_between);
}

/* The two ends of a span always differ, so that no list of hits takes them for one. */
SCB_INLINE scb_span scb_finish_span(scb_span span)
{
    bool is_half_found = (span.t.x < FLT_MAX) != (span.t.y > -FLT_MAX);
    if (is_half_found)
        return SCB_EMPTY_SPAN;
    if (span.t.x < FLT_MAX)
        span.t.y = max(span.t.y, span.t.x + max(fabs(span.t.x) * 0x1p-23f, FLT_MIN));
    return span;
}

SCB_INLINE scb_span scb_meet_sphere(const scb_line *line, const scb_passing *centre, float radius)
{
    scb_span span = SCB_EMPTY_SPAN;
    scb_add_sphere(&span, line, centre, radius, 0);
    return scb_finish_span(span);
}

/* The squared distance from zero to the segment from `start` to `start` + `edge`. */
SCB_INLINE float scb_square_gap(float3 start, float3 edge)
{
    float share =
        clamp(-dot(start, edge) * scb_reciprocal(max(dot(edge, edge), FLT_MIN)), 0.0f, 1.0f);
    float3 nearest = start + share * edge;
    return dot(nearest, nearest);
}

/* No more than the distance from the line to a segment's axis, at a fraction of a span's cost. */
SCB_INLINE float scb_gap_to_axis(const scb_line *line, const scb_round *shape)
{
    float3 unit = line->direction * scb_inverse_length(line), origin = line->origin.rounded.xyz;
    float3 start = shape->start.rounded.xyz - origin,
           edge = (shape->end.rounded - shape->start.rounded).xyz;
    float size = scb_largest(fabs(start) + fabs(edge) + (SCB_IS_FAR ? fabs(origin) : 0));
    return fma(sqrt(scb_square_gap(cross(start, unit), cross(edge, unit))), 0.9999f,
               -0x1p-19f * size);
}

/* It holds the spans of both end spheres, so nothing slips through a joint. */
SCB_INLINE scb_span scb_meet_segment(scb_scene scene, const scb_line *line, const scb_round *shape)
{
    scb_span span = SCB_EMPTY_SPAN;
    float3 edge = scb_round_edge(scene, shape);
    scb_passing start = scb_pass_by(scene, line, shape->start);
    float3 near_end = start.offset + scb_split_edge(line, edge).xyz;
    float reach = fma(shape->radii.y, 1.001f, 0x1p-18f * scb_largest(fabs(edge)));
    if (dot(near_end, near_end) <= reach * reach) {
        scb_passing end = scb_pass_by(scene, line, shape->end);
        scb_add_sphere(&span, line, &end, shape->radii.y, 1);
    }
    scb_add_sphere(&span, line, &start, shape->radii.x, 0);
    scb_add_side(&span, line, &start, edge, shape->radii);
    return scb_finish_span(span);
}

/* The normal at an end of a span, at some length. `offset` is from the line to the axis. */
SCB_INLINE float3 scb_span_normal(const scb_line *line, float3 offset, float rise)
{
    return line->direction * (rise * scb_inverse_length(line)) - offset;
}

SCB_INLINE float2 scb_uv_of_span(scb_scene scene, const scb_line *line, const scb_round *shape,
                                 float share, float rise)
{
    float3 offset = scb_pass_by(scene, line, share < 1 ? shape->start : shape->end).offset;
    if (share < 1)
        offset = fma(scb_split_edge(line, scb_round_edge(scene, shape)).xyz, (float3)share, offset);
    scb_round_frame frame = scb_frame_of_round(scene, shape);
    return scb_segment_uv(&frame, share, scb_span_normal(line, offset, rise));
}

enum { SCB_ENTRY = 1, SCB_EXIT = 2 };

SCB_INLINE uint scb_ends_within(const scb_span *span, float tmin, float tmax)
{
    if (SCB_IS_EMPTY_SPAN(*span))
        return 0;
    return (span->t.x >= tmin && span->t.x <= tmax ? SCB_ENTRY : 0) |
           (span->t.y >= tmin && span->t.y <= tmax ? SCB_EXIT : 0);
}

/* Finds the next segment of the run that the line may meet. */
SCB_INLINE bool scb_next_neighbour(scb_scene scene, const scb_line *line, const scb_mesh *mesh,
                                   uint segment, scb_walk *walk, scb_round *shape)
{
#pragma unroll 1
    while (scb_walk_on(walk)) {
        uint next = segment + walk->offset;
        if (scb_starts_segment(scene, mesh, next)) {
            *shape = scb_get_ends(scene, mesh, next, next + 1);
            float gap = scb_gap_to_axis(line, shape), radius = max(shape->radii.x, shape->radii.y);
            if (gap <= radius)
                return true;
            if (gap <= SCB_RUN_RADII * radius)
                continue;
        }
        scb_end_side(walk);
    }
    return false;
}

/* The ends of `own` that lie within `other`. Of two equal ends, the lower segment's counts. */
SCB_INLINE uint scb_buried_ends(float2 own, float2 other, bool other_is_lower)
{
    bool enters_first = other_is_lower ? other.x <= own.x : other.x < own.x;
    bool leaves_last = other_is_lower ? other.y >= own.y : other.y > own.y;
    return (enters_first && own.x <= other.y ? SCB_ENTRY : 0) |
           (leaves_last && own.y >= other.x ? SCB_EXIT : 0);
}

/* Gives a segment's span, and those of its ends that lie within the interval and on the outer
 * surface of the curve. One loop measures the segment and its neighbours, so that all of a run
 * see the same bits. */
SCB_INLINE uint scb_meet_curve(scb_scene scene, const scb_line *line, const scb_mesh *mesh,
                               uint segment, float tmin, float tmax, scb_span *own)
{
    uint ends = 0;
    scb_walk walk = SCB_NEW_WALK;
    scb_round shape = scb_get_ends(scene, mesh, segment, segment + 1);
#pragma unroll 1
    do {
        scb_span span = scb_meet_segment(scene, line, &shape);
        if (walk.offset == 0) {
            *own = span;
            ends = scb_ends_within(&span, tmin, tmax);
        } else {
            ends &= ~scb_buried_ends(own->t, span.t, walk.offset < 0);
        }
    } while (ends && scb_next_neighbour(scene, line, mesh, segment, &walk, &shape));
    return ends;
}

#endif
