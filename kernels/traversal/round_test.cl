/* A ray against a leaf of spheres, or of a segment. A quick test of the leaf alone rules out nearly
 * all misses, and the rest are measured from the mesh. */
#ifndef SCB_TRAVERSAL_ROUND_TEST_CL
#define SCB_TRAVERSAL_ROUND_TEST_CL

#include "primitives/round_test.cl"
#include "traversal/report.cl"

/* A bit for each of the leaf's primitives that the ray's line may touch. */
SCB_INLINE uint scb_may_hit_round(const scb_traversal *state, const scb_leaf *leaf)
{
    /* The cross product of a point and the direction (shear.x, shear.y, 1) has x, y and w as its
     * components, but for their order and signs. */
    const scb_shear *shear = &state->shear;
    scb_quad q = scb_shear_quad(leaf->rows, state->origin, shear);
    float4 w = shear->x * q.y - shear->y * q.x;
    float reach =
        as_float(leaf->index) * 1.0001f * sqrt(1 + shear->x * shear->x + shear->y * shear->y);
    if (SCB_IS_FAR)
        reach += 0x1p-20f * scb_largest(fabs(state->origin));
    if (SCB_IS_SPHERE_LEAF(*leaf)) {
        float4 limit = fma(fabs(q.z), (float4)0x1p-19f, (float4)reach);
        int4 bits = (q.x * q.x + q.y * q.y + w * w <= limit * limit) & (int4)(1, 2, 4, 8);
        return (bits.x | bits.y | bits.z | bits.w) & SCB_ROUND_COLUMNS(*leaf);
    }
    float3 start = (float3)(q.x.x, q.y.x, w.x), edge = (float3)(q.x.y, q.y.y, w.y) - start;
    float size = max(fabs(q.z.x), fabs(q.z.y)) + scb_largest(fabs(edge));
    reach = fma(size, 0x1p-19f, reach);
    return scb_square_gap(start, edge) <= reach * reach;
}

SCB_INLINE float3 scb_vector_afresh(float3 v)
{
    return as_float3(
        (uint3)(scb_afresh(as_uint(v.x)), scb_afresh(as_uint(v.y)), scb_afresh(as_uint(v.z))));
}

SCB_INLINE scb_line scb_line_of(const scb_traversal *state)
{
    return (scb_line){scb_precise_origin(state), state->direction,
                      scb_inverse_power(as_uint(state->scale))};
}

/* Whether a hit needs its u and v. */
SCB_INLINE bool scb_wants_uv(const scb_leaf *leaf, scb_goal goal)
{
#ifdef SCB_FILTER
    return goal != SCB_GOAL_SIDES;
#else
    return goal == SCB_GOAL_ANY ? (SCB_HAS(CUTOUTS) ? leaf->info & SCB_LEAF_CUTOUT : false)
                                : goal != SCB_GOAL_SIDES;
#endif
}

/* Whether the first end of a span is all that matters, which saves registers for the second. */
SCB_INLINE bool scb_first_end_decides(scb_goal goal)
{
#ifdef SCB_FILTER
    return false;
#else
    return SCB_HAS(CUTOUTS) ? false : goal == SCB_GOAL_CLOSEST;
#endif
}

/* A centre, from the leaf where that is exact. */
SCB_INLINE scb_precise scb_leaf_centre(const scb_traversal *state, const scb_leaf *leaf,
                                       uint column)
{
#define SCB_IN_COLUMN(row)                                                                         \
    (column < 2 ? (column ? (row).y : (row).x) : column == 2 ? (row).z : (row).w)
    float3 permuted = (float3)(SCB_IN_COLUMN(leaf->rows[0]), SCB_IN_COLUMN(leaf->rows[1]),
                               SCB_IN_COLUMN(leaf->rows[2]));
#undef SCB_IN_COLUMN
    uint axis = state->shear.axis;
    return scb_precise_point(scb_permute(permuted, axis == 2 ? 2 : 1 - axis), 0);
}

/* True if the traversal has ended. */
SCB_INLINE bool scb_test_sphere(scb_scene scene, scb_traversal *state, uint index,
                                const scb_leaf *leaf, uint column, scb_goal goal,
                                scb_candidates *found)
{
    scb_line line = scb_line_of(state);
    scb_mesh mesh;
    uint sphere = scb_round_primitive(scene, index, leaf, column, &mesh);
    scb_passing centre = scb_pass_by(scene, &line,
                                     SCB_HAS(FAR) ? scb_round_centre(scene, &mesh, sphere)
                                                  : scb_leaf_centre(state, leaf, column));
    scb_span span =
        scb_meet_sphere(&line, &centre,
                        leaf->info & SCB_LEAF_ONE_RADIUS ? as_float(leaf->index)
                                                         : scb_vertex_radius(scene, &mesh, sphere));
#pragma unroll 1
    for (uint ends = SCB_ENTRY | SCB_EXIT;
         (ends &= scb_ends_within(&span, state->tmin, state->hit.t)); ends &= ends - 1) {
        bool is_entry = ends & SCB_ENTRY;
        float2 uv = 0;
        if (scb_wants_uv(leaf, goal))
            uv = scb_sphere_uv(
                scb_span_normal(&line, centre.offset, is_entry ? span.rise.x : span.rise.y));
        scb_hit hit = {is_entry ? span.t.x : span.t.y, uv.x, uv.y, sphere,
                       state->placement + leaf->placement};
        if (scb_report_hit(scene, state, leaf, hit, is_entry, false, goal, found))
            return true;
        if (scb_first_end_decides(goal))
            break;
    }
    return false;
}

SCB_INLINE void scb_test_segment(scb_scene scene, scb_traversal *state, uint index,
                                 const scb_leaf *leaf, scb_goal goal, scb_candidates *found)
{
    scb_line line = scb_line_of(state);
    scb_mesh mesh;
    uint segment = scb_round_primitive(scene, index, leaf, 0, &mesh);
    scb_span span = SCB_EMPTY_SPAN;
    uint ends = scb_meet_curve(scene, &line, &mesh, segment, state->tmin, state->hit.t, &span);
#pragma unroll 1
    for (; (ends &= scb_ends_within(&span, state->tmin, state->hit.t)); ends &= ends - 1) {
        bool is_entry = ends & SCB_ENTRY;
        float2 uv = 0;
        if (scb_wants_uv(leaf, goal)) {
            uint first = scb_afresh(segment); /* Or its ends would stay in registers. */
            scb_round shape = scb_get_ends(scene, &mesh, first, first + 1);
            uv = scb_uv_of_span(scene, &line, &shape, is_entry ? span.share.x : span.share.y,
                                is_entry ? span.rise.x : span.rise.y);
        }
        scb_hit hit = {is_entry ? span.t.x : span.t.y, uv.x, uv.y, segment,
                       state->placement + leaf->placement};
        if (scb_report_hit(scene, state, leaf, hit, is_entry, false, goal, found) ||
            scb_first_end_decides(goal))
            return;
    }
}

SCB_INLINE void scb_measure_round_leaf(scb_scene scene, scb_traversal *state, uint index,
                                       const scb_leaf *leaf, uint possible, scb_goal goal,
                                       scb_candidates *found)
{
    if (!SCB_IS_SPHERE_LEAF(*leaf)) {
        scb_test_segment(scene, state, index, leaf, goal, found);
        return;
    }
#pragma unroll 1
    while (possible) {
        uint column = scb_highest_bit(possible);
        possible ^= 1U << column;
        if (scb_test_sphere(scene, state, index, leaf, column, goal, found))
            return;
    }
}

SCB_INLINE void scb_test_round_leaf(scb_scene scene, scb_traversal *state, uint index,
                                    const scb_leaf *leaf, scb_goal goal, scb_candidates *found)
{
    uint possible = scb_may_hit_round(state, leaf);
    if (!possible || !(leaf->mask & state->mask))
        return;
    if (SCB_HOLDS_LEAVES)
        state->held_leaf = index;
    else
        scb_measure_round_leaf(scene, state, index, leaf, possible, goal, found);
}

/* Finishes the test of the leaf that is held, if there is one. That takes as many registers as the
 * traversal, so what follows from the direction is given up meanwhile, and computed again. */
SCB_INLINE void scb_test_held_leaf(scb_scene scene, scb_traversal *state, scb_goal goal,
                                   scb_candidates *found)
{
    if (!scb_holds_leaf(state))
        return;
    uint index = state->held_leaf;
    state->held_leaf = SCB_NONE;
    scb_leaf leaf = scb_fetch_leaf(scene, index, scb_permuted_axes(state->shear.axis));
    uint possible = SCB_IS_SPHERE_LEAF(leaf) ? scb_may_hit_round(state, &leaf) : 1;
    state->direction = scb_vector_afresh(state->direction);
    scb_measure_round_leaf(scene, state, index, &leaf, possible, goal, found);
    state->direction = scb_vector_afresh(state->direction);
    scb_prepare_direction(state);
}

#endif
