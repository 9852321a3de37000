/* The closest point of a sphere, or of the outer surface of a curve.
 *
 * From within a curve, the nearest point of a segment may be buried in another. The answer then
 * lies on a seam, and is the nearest point that is outside all segments of the run. Each is convex,
 * so a plane that touches it has only such points above it. Projecting the query point above one
 * plane for each segment, and touching them again next to the result, descends to a local minimum:
 * the convex-concave procedure of Yuille and Rangarajan (2003). */
#ifndef SCB_QUERIES_ROUND_CLOSEST_CL
#define SCB_QUERIES_ROUND_CLOSEST_CL

#include "primitives/round_distance.cl"
#include "traversal/distance.cl"

/* A round mesh as the query point sees it. An "offset" is from that point, along the axes of the
 * stretch and stretched. */
typedef struct scb_round_view {
    const scb_mesh *mesh;
    const scb_frame *frame;
    const scb_stretch *stretch;
} scb_round_view;

SCB_INLINE scb_round_query scb_query_round(scb_scene scene, const scb_round_view *view,
                                           uint primitive)
{
    const scb_frame *frame = view->frame;
    scb_round shape = scb_get_round(scene, view->mesh, primitive);
    float3 start = shape.start.rounded.xyz;
    if (SCB_IS_FAR)
        start =
            scb_precise_sum(scene, shape.start, scb_precise_point(-frame->centre, 0)).rounded.xyz;
#define SCB_OFFSET(i) SCB_FRAME_ROW(frame->rows[i], i, start.x, start.y, start.z) + frame->rows[i].w
    float3 offset = (float3)(SCB_OFFSET(0), SCB_OFFSET(1), SCB_OFFSET(2));
#undef SCB_OFFSET
    return (scb_round_query){scb_frame_of_round(scene, &shape), shape.radii,
                             scb_unstretch(view->stretch, -offset)};
}

/* The foot, in the mesh's space, of the point at `offset`. */
SCB_INLINE scb_foot scb_foot_at(const scb_stretch *stretch, scb_round_query query, float3 offset)
{
    query.point += SCB_COMBINE(stretch->axes, offset / stretch->factors);
    return scb_foot_by_formula(&query);
}

/* The segments that are one solid to the query point. */
typedef struct scb_run {
    uint first, last;
    float size; /* Of the largest. */
} scb_run;

/* False if the point is deeper in another segment of the run, which then answers for all. One loop
 * measures every segment, so that they agree on which that is. */
SCB_INLINE bool scb_find_run(scb_scene scene, const scb_round_view *view, uint segment,
                             scb_run *run)
{
    *run = (scb_run){segment, segment, 0};
    float own_distance = 0;
    scb_walk walk = SCB_NEW_WALK;
#pragma unroll 1
    do {
        uint next = segment + walk.offset;
        if (!scb_starts_segment(scene, view->mesh, next)) {
            scb_end_side(&walk);
            continue;
        }
        scb_round_query query = scb_query_round(scene, view, next);
        float distance = scb_foot_by_formula(&query).distance;
        float radius = max(query.radii.x, query.radii.y);
        if (walk.offset == 0)
            own_distance = min(distance, 0.0f);
        else if (distance < own_distance)
            return false;
        else if (!(distance <= (SCB_RUN_RADII - 1) * radius))
            scb_end_side(&walk);
        *run = (scb_run){min(run->first, next), max(run->last, next),
                         fmax(run->size, query.frame.length + radius)};
    } while (scb_walk_on(&walk));
    return true;
}

/* The offsets with dot(xyz, offset) >= w lie above it. The normal is a unit. */
typedef float4 scb_plane;

SCB_INLINE float scb_depth_below(scb_plane plane, float3 offset)
{
    return plane.w - dot(plane.xyz, offset);
}

/* How far below a plane rounding may leave a point that is on it. */
#define SCB_RUN_TOLERANCE(run) (0x1p-21f * (run)->size)

/* Of the planes that touch the run's segments next to `guess`, the one that `offset` is deepest
 * below, and its segment. */
SCB_INLINE scb_plane scb_deepest_plane(scb_scene scene, const scb_round_view *view,
                                       const scb_run *run, float3 guess, float3 offset,
                                       uint *segment)
{
    const scb_stretch *stretch = view->stretch;
    scb_plane deepest = (scb_plane)(0, 0, 0, -FLT_MAX);
#pragma unroll 1
    for (uint next = run->first; next <= run->last; next++) {
        scb_round_query query = scb_query_round(scene, view, next);
        scb_foot foot = scb_foot_at(stretch, query, guess);
        float3 slope = scb_stretched_slope(stretch, scb_unit_normal(&query.frame, foot.normal));
        scb_plane plane =
            (scb_plane)(slope, dot(slope, guess) - foot.distance) * rsqrt(dot(slope, slope));
        if (scb_depth_below(plane, offset) > scb_depth_below(deepest, offset)) {
            deepest = plane;
            *segment = next;
        }
    }
    return deepest;
}

/* Moves `offset` along a direction until it is on the plane. */
SCB_INLINE float3 scb_slide_onto(scb_plane plane, float3 offset, float3 direction)
{
    float rate = dot(plane.xyz, direction);
    return fabs(rate) < 0x1p-30f ? offset
                                 : offset + direction * (scb_depth_below(plane, offset) / rate);
}

/* The shortest offset that is on `added` and above the three planes (Seidel 1991). `added` then
 * takes the place of the one that matters least. */
SCB_INLINE float3 scb_add_plane(scb_plane *planes, scb_plane added, float tolerance)
{
    float3 nearest = added.xyz * added.w, offset = nearest;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        if (scb_depth_below(planes[i], offset) <= tolerance)
            continue;
        float3 crease = cross(added.xyz, planes[i].xyz);
        offset = scb_slide_onto(planes[i], nearest, cross(crease, added.xyz));
#pragma unroll
        for (int k = 0; k < i; k++)
            if (scb_depth_below(planes[k], offset) > tolerance)
                offset = scb_slide_onto(planes[k], offset, crease);
    }
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (scb_depth_below(planes[i], offset) < scb_depth_below(added, offset)) {
            scb_plane dropped = planes[i];
            planes[i] = added;
            added = dropped;
        }
    return offset;
}

/* The shortest offset above all the planes that touch the run next to `guess`, if one is found. */
SCB_INLINE bool scb_project_out(scb_scene scene, const scb_round_view *view, const scb_run *run,
                                float3 guess, float3 *offset)
{
    enum { MAX_PLANES = 16 };
    const scb_plane none = (scb_plane)(0, 0, 0, -FLT_MAX);
    scb_plane planes[3] = {none, none, none};
    *offset = 0;
#pragma unroll 1
    for (int i = 0; i < MAX_PLANES && scb_largest(fabs(*offset)) < 0x1p12f * run->size; i++) {
        uint segment;
        scb_plane plane = scb_deepest_plane(scene, view, run, guess, *offset, &segment);
        if (scb_depth_below(plane, *offset) <= SCB_RUN_TOLERANCE(run))
            return true;
        *offset = scb_add_plane(planes, plane, SCB_RUN_TOLERANCE(run));
    }
    return false;
}

/* Descends from `guess`, with Nesterov's momentum, since a seam can be nearly as far everywhere.
 * `best` is the shortest offset so far, with its length in w. */
SCB_INLINE float4 scb_descend(scb_scene scene, const scb_round_view *view, const scb_run *run,
                              float3 guess, float4 best)
{
    enum { MAX_STEPS = 64, HOPELESS_STEPS = 16 };
    float4 last = (float4)(guess, FLT_MAX);
    float3 offset;
#pragma unroll 1
    for (int i = 0, streak = 0; i < MAX_STEPS && scb_project_out(scene, view, run, guess, &offset);
         i++) {
        float distance = length(offset), gain = last.w - distance;
        if (gain < 0 && streak > 1) {
            guess = last.xyz;
            streak = 0;
            continue;
        }
        bool repeats_best = length(offset - best.xyz) < best.w / 16;
        if (distance < best.w)
            best = (float4)(offset, distance);
        else if (repeats_best || gain < (distance - best.w) / HOPELESS_STEPS)
            break;
        if (gain <= 0)
            break;
        guess = offset + (offset - last.xyz) * (streak / (streak + 3.0f));
        last = (float4)(offset, distance);
        streak++;
    }
    return best;
}

/* The shortest offset that leads out of the run, with its length in w, or FLT_MAX. The first start
 * lies far along `outward`, where it cannot fail. The others are a Fibonacci lattice on the sphere
 * that a better offset would have to pierce, but for those too deep in `own` to be near that. */
SCB_INLINE float4 scb_find_seam(scb_scene scene, const scb_round_view *view, const scb_run *run,
                                const scb_round_query *own, float3 outward)
{
    enum { STARTS = 32 };
    const float spacing = 0.5f; /* No direction is farther from the lattice. */
    float least_factor = -scb_largest(-view->stretch->factors);
    float4 best = (float4)(0, 0, 0, FLT_MAX);
#pragma unroll 1
    for (int i = 0; i <= STARTS; i++) {
        float z = 1 - (2 * i - 1) * (1.0f / STARTS), longitude = i * 0.763932f;
        float2 around = (float2)(cospi(longitude), sinpi(longitude)) * sqrt(max(1 - z * z, 0.0f));
        float reach = min(best.w, 256 * run->size);
        float3 start = reach * (i == 0 ? outward : (float3)(around, z));
        if (-scb_foot_at(view->stretch, *own, start).distance * least_factor < spacing * reach)
            best = scb_descend(scene, view, run, start, best);
    }
    return best;
}

/* Moves a foot of a point within the run to the nearest seam, if it is buried. Under an uneven
 * stretch, the same search also chooses between two faces that are nearly equally far. */
SCB_INLINE void scb_unbury(scb_scene scene, const scb_round_view *view, const scb_run *run,
                           uint *segment, scb_round_query *query, scb_foot *foot)
{
    const scb_stretch *stretch = view->stretch;
    foot->normal = scb_unit_normal(&query->frame, foot->normal);
    float3 outward = normalize(scb_stretched_slope(stretch, foot->normal));
    float3 offset = outward * (-foot->distance / stretch->largest);
    uint other = *segment;
    if (stretch->is_uniform &&
        scb_depth_below(scb_deepest_plane(scene, view, run, offset, offset, &other), offset) <=
            SCB_RUN_TOLERANCE(run))
        return;
    float4 seam = scb_find_seam(scene, view, run, query, outward);
    if (seam.w == FLT_MAX)
        return;
    scb_deepest_plane(scene, view, run, seam.xyz, seam.xyz, segment);
    *query = scb_query_round(scene, view, *segment);
    *foot = scb_foot_at(stretch, *query, seam.xyz);
    foot->distance = -seam.w * stretch->largest;
}

/* The closest point that a primitive answers for, with t squared and no placement. False if there
 * is none, or it is found to be no nearer than the root of `limit`. */
SCB_INLINE bool scb_closest_on_round(scb_scene scene, const scb_round_view *view, uint primitive,
                                     float limit, scb_hit *hit)
{
    bool is_sphere = scb_holds_spheres(view->mesh);
    scb_round_query query = scb_query_round(scene, view, primitive);
    scb_foot foot = scb_find_foot(&query, view->stretch, is_sphere);
    if (!(foot.distance * foot.distance < limit))
        return false;
    if (!is_sphere) {
        scb_run run;
        if (!scb_find_run(scene, view, primitive, &run))
            return false;
        if (foot.distance < 0)
            scb_unbury(scene, view, &run, &primitive, &query, &foot);
    }
    float2 uv = is_sphere ? scb_sphere_uv(foot.normal)
                          : scb_segment_uv(&query.frame, foot.share, foot.normal);
    *hit = (scb_hit){foot.distance * foot.distance, uv.x, uv.y, primitive, SCB_NONE};
    return true;
}

#endif
