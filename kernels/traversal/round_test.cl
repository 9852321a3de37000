/* A ray against a leaf of spheres, or of a segment. A quick test of the leaf alone rules out nearly
 * all misses, and the rest are measured from the mesh. */
#ifndef SCB_TRAVERSAL_ROUND_TEST_CL
#define SCB_TRAVERSAL_ROUND_TEST_CL

#include "primitives/round_test.cl"
#include "traversal/report.cl"

SCB_INLINE uint scb_four_bits(int4 conditions)
{
    return scb_vector_mask((int8)(conditions, (int4)0));
}

/* A leaf's points as the ray sees them. The cross product of one and the direction (shear.x,
 * shear.y, 1) has quad.x, quad.y and w as its components, but for their order and signs. */
typedef struct scb_sheared_round {
    scb_quad quad;
    float4 w;
    float square; /* Of that direction's length. */
    float radius; /* The leaf's, times that length. */
    float margin; /* For rounding, but for that which grows with the depth. */
} scb_sheared_round;

SCB_INLINE scb_sheared_round scb_shear_round(const scb_traversal *state, const scb_leaf *leaf)
{
    const scb_shear *shear = &state->shear;
    scb_quad q = scb_shear_quad(leaf->rows, state->origin, shear);
    float square = 1 + shear->x * shear->x + shear->y * shear->y;
    float radius = as_float(leaf->index) * sqrt(square), margin = radius * 1e-4f;
    if (SCB_IS_FAR)
        margin += 0x1p-20f * scb_largest(fabs(state->origin));
    return (scb_sheared_round){q, shear->x * q.y - shear->y * q.x, square, radius, margin};
}

SCB_INLINE bool scb_may_hit_segment(const scb_traversal *state, const scb_leaf *leaf)
{
    const scb_sheared_round r = scb_shear_round(state, leaf);
    float3 start = (float3)(r.quad.x.x, r.quad.y.x, r.w.x);
    float3 edge = (float3)(r.quad.x.y, r.quad.y.y, r.w.y) - start;
    float size = max(fabs(r.quad.z.x), fabs(r.quad.z.y)) + scb_largest(fabs(edge));
    float reach = fma(size, 0x1p-19f, r.radius + r.margin);
    return scb_square_gap(start, edge) <= reach * reach;
}

/* For each sphere, no more than the t at which the ray's line enters it. Gives a bit for each that
 * it may touch. */
SCB_INLINE uint scb_bound_entries(const scb_traversal *state, const scb_leaf *leaf, float4 *entries)
{
    const scb_sheared_round r = scb_shear_round(state, leaf);
    const scb_quad *q = &r.quad;
    float4 margin = fma(fabs(q->z), (float4)0x1p-19f, (float4)r.margin), reach = r.radius + margin;
    float4 room = reach * reach - (q->x * q->x + q->y * q->y + r.w * r.w);
    float inverse = scb_reciprocal(r.square), t_per_depth = scb_reciprocal(scb_depth_per_t(state));
    float4 depth = q->z + (state->shear.x * q->x + state->shear.y * q->y) * inverse;
    *entries = depth * t_per_depth - (sqrt(fabs(room)) * inverse + margin) * fabs(t_per_depth);
    return scb_four_bits(!(room < 0)) & SCB_ROUND_COLUMNS(*leaf);
}

/* The quick test. */
SCB_INLINE bool scb_may_hit_round(const scb_traversal *state, const scb_leaf *leaf)
{
    if (!SCB_IS_SPHERE_LEAF(*leaf))
        return scb_may_hit_segment(state, leaf);
    float4 entries;
    uint touched = scb_bound_entries(state, leaf, &entries);
    return touched & ~scb_four_bits(entries > state->hit.t);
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
#ifdef SCB_HAS_VECTOR_UNIT
#define SCB_IN_COLUMN(row) ((const float *)&(row))[column]
#else
#define SCB_IN_COLUMN(row)                                                                         \
    (column < 2 ? (column ? (row).y : (row).x) : column == 2 ? (row).z : (row).w)
#endif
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

/* Nearest first, since a scan's spheres overlap and one hit rules out most of the others. */
SCB_INLINE void scb_test_spheres(scb_scene scene, scb_traversal *state, uint index,
                                 const scb_leaf *leaf, scb_goal goal, scb_candidates *found)
{
    float4 entries;
    uint left = scb_bound_entries(state, leaf, &entries);
#pragma unroll 1
    while (left &= ~scb_four_bits(entries > state->hit.t)) {
        float4 keys = ((int4)left & (int4)(1, 2, 4, 8)) != 0 ? entries : FLT_MAX;
        uint nearest = left & scb_four_bits(keys == SCB_SMALLEST_OF_4(keys));
        uint column = scb_highest_bit(nearest ? nearest : left);
        left ^= 1U << column;
        if (scb_test_sphere(scene, state, index, leaf, column, goal, found))
            return;
    }
}

SCB_INLINE void scb_measure_round_leaf(scb_scene scene, scb_traversal *state, uint index,
                                       const scb_leaf *leaf, scb_goal goal, scb_candidates *found)
{
    if (SCB_IS_SPHERE_LEAF(*leaf))
        scb_test_spheres(scene, state, index, leaf, goal, found);
    else
        scb_test_segment(scene, state, index, leaf, goal, found);
}

SCB_INLINE void scb_test_round_leaf(scb_scene scene, scb_traversal *state, uint index,
                                    const scb_leaf *leaf, scb_goal goal, scb_candidates *found)
{
    if (!scb_may_hit_round(state, leaf) || !(leaf->mask & state->mask))
        return;
    if (SCB_HOLDS_LEAVES)
        state->held_leaf = index;
    else
        scb_measure_round_leaf(scene, state, index, leaf, goal, found);
}

/* Finishes the test of the leaf that is held, if there is one. That takes as many registers as the
 * traversal, so what follows from the direction is given up meanwhile, and computed again. */
SCB_INLINE void scb_test_held_leaf(scb_scene scene, scb_traversal *state, scb_goal goal,
                                   scb_candidates *found)
{
    if (SCB_HOLDS_LEAVES ? !scb_holds_leaf(state) : true)
        return;
    uint index = state->held_leaf;
    state->held_leaf = SCB_NONE;
    scb_leaf leaf = scb_fetch_leaf(scene, index, scb_permuted_axes(state->shear.axis));
    state->direction = scb_vector_afresh(state->direction);
    scb_measure_round_leaf(scene, state, index, &leaf, goal, found);
    state->direction = scb_vector_afresh(state->direction);
    scb_prepare_direction(state);
}

#endif
