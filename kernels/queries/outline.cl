/* Counting a ray that lies exactly on the outline of an open surface.
 *
 * The triangle test's tie rule gives an edge to the triangle on one side, and on an outline there
 * may be none. Then the lowest-numbered triangle that the ray touches there stands in for it. Where
 * the ray grazes a closed surface none may, or its crossings would no longer come in pairs. A scene
 * stores no adjacency, so a short traversal finds the triangles around the point. */
#ifndef SCB_QUERIES_OUTLINE_CL
#define SCB_QUERIES_OUTLINE_CL

#include "traversal/steps.cl"

enum { SCB_MAX_FAN = 32 }; /* Beyond this many, a triangle that the BVH split may count twice. */

/* The triangles whose edges pass through a point of the ray. */
typedef struct scb_fan {
    uint unpaired; /* The exclusive or of those edges' hashes. */
    uint count;
    ulong members[SCB_MAX_FAN];
} scb_fan;

SCB_INLINE uint3 scb_mix_coordinate(uint3 hashes, float3 coordinates)
{
    uint3 bits = as_uint3(coordinates);
    hashes = (hashes ^ (bits == SCB_SIGN_BIT ? (uint3)0 : bits)) * 0x9e3779b1U;
    hashes = (hashes ^ hashes >> 16) * 0x85ebca6bU;
    return hashes ^ hashes >> 13;
}

/* Which edges of a quad's first triangle meet the ray within `error` of `depth`. Unlike the
 * triangle test, this serves a triangle that is seen edge on. */
SCB_INLINE int3 scb_edges_at_depth(const scb_quad *q, float depth, float error)
{
    float3 x = q->x.xyz, y = q->y.xyz, z = q->z.xyz;
    int3 meets_ray = (scb_edge_functions(x, y) == 0) & (x.yzx * x.zxy + y.yzx * y.zxy <= 0);
    float3 offsets = fabs(x) + fabs(y), lengths = offsets.yzx + offsets.zxy;
    float3 shares = lengths > 0 ? offsets.yzx / max(lengths, FLT_MIN) : (float3)0.5f;
    float3 rises = z.zxy - z.yzx;
    /* An edge that runs along the ray meets it all the way. */
    float3 reach = lengths > 0 ? (float3)0 : fabs(rises) / 2;
    return meets_ray & (fabs(z.yzx + shares * rises - depth) <= reach + error);
}

SCB_INLINE void scb_add_to_fan(scb_fan *fan, const scb_quad *q, int3 edges, ulong id)
{
    for (uint i = 0; i < fan->count; i++)
        if (fan->members[i] == id)
            return;
    if (fan->count < SCB_MAX_FAN)
        fan->members[fan->count++] = id;
    uint3 corners = scb_mix_coordinate((uint3)1, q->x.xyz);
    corners = scb_mix_coordinate(scb_mix_coordinate(corners, q->y.xyz), q->z.xyz);
    uint3 hashes = (corners.yzx + corners.zxy) & as_uint3(edges);
    fan->unpaired ^= hashes.x ^ hashes.y ^ hashes.z;
}

/* Adds those triangles of leaf `index` that pass through the hit. False if one of them reports the
 * crossing in the hit's place. */
SCB_INLINE bool scb_extend_fan(scb_scene scene, const scb_traversal *state, uint index,
                               const scb_hit *hit, float t_error, scb_fan *fan)
{
    scb_leaf leaf = scb_fetch_leaf(scene, index, scb_permuted_axes(state->shear.axis));
    scb_quad quad = scb_sheared_leaf(scene, state, index, &leaf);
    float depth_per_t = scb_depth_per_t(state);
    uint second = SCB_SECOND_TRIANGLE(leaf);
#pragma unroll 1
    for (uint which = 0; which < (second ? 2 : 1); which++) {
        scb_bring_to_front(&quad, which);
        float error = t_error * fabs(depth_per_t) + scb_depth_error(&quad);
        int3 edges = scb_edges_at_depth(&quad, hit->t * depth_per_t, error);
        if (!any(edges))
            continue;
        ulong id = upsample(state->placement + leaf.placement, leaf.index + which * second);
        scb_crossing crossing;
        scb_contact contact = scb_intersect_triangle(&quad, &crossing);
        if (contact == SCB_CONTACT_OWNED_EDGE ||
            (contact == SCB_CONTACT_OTHER_EDGE && id < upsample(hit->placement, hit->triangle)))
            return false;
        scb_add_to_fan(fan, &quad, edges, id);
    }
    return true;
}

/* Whether a hit that is SCB_IS_UNOWNED counts. Takes away that mark, and uses up `state`, a
 * traversal of the hit's ray that has just been started. */
SCB_INLINE bool scb_stands_for_outline(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                       scb_hit *hit)
{
    scb_mark_unowned(hit, false);
    float t_error = 0x1p-18f * fabs(hit->t);
    state->tmin = hit->t - t_error;
    state->hit.t = hit->t + t_error;
    scb_fan fan;
    fan.unpaired = fan.count = 0;
    while (scb_is_traversing(state)) {
        scb_candidates found = {.count = 0};
        scb_step(scene, state, stack, SCB_GOAL_LEAVES, &found);
        if (found.count && !scb_extend_fan(scene, state, found.leaf, hit, t_error, &fan))
            return false;
    }
    return fan.unpaired != 0;
}

#endif
