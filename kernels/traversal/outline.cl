/* Counting a ray that lies exactly on the outline of an open surface.
 *
 * The triangle test's tie rule gives an edge to the triangle on one side, and on an outline there
 * may be none. Then the lowest-numbered triangle that the ray touches there stands in for it. Where
 * the ray grazes a closed surface none may, or its crossings would no longer come in pairs. A scene
 * stores no adjacency, so a short traversal finds the triangles around the point. */
#ifndef SCB_TRAVERSAL_OUTLINE_CL
#define SCB_TRAVERSAL_OUTLINE_CL

#include "traversal/steps.cl"

enum { SCB_MAX_FAN = 32 }; /* Beyond this many, a triangle that the BVH split may count twice. */

/* The triangles around the edge or vertex that a ray touches. Points are sheared, and the
 * functions below look at the first triangle of a quad. */
typedef struct scb_fan {
    uint ends[2]; /* The hashes of the edge's ends, or twice that of the vertex. */
    float depth;
    float depth_error;
    ulong id;      /* The placement and triangle that ask. */
    uint unpaired; /* The exclusive or of the hashes of all edges that have both ends. */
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

SCB_INLINE uint3 scb_hash_corners(const scb_quad *q)
{
    uint3 hashes = scb_mix_coordinate((uint3)1, q->x.xyz);
    hashes = scb_mix_coordinate(hashes, q->y.xyz);
    return scb_mix_coordinate(hashes, q->z.xyz);
}

SCB_INLINE ulong scb_leaf_triangle_id(const scb_leaf *leaf, uint which)
{
    return upsample(leaf->placement, leaf->index + which * SCB_SECOND_TRIANGLE(*leaf));
}

SCB_INLINE void scb_start_fan(scb_fan *fan, const scb_quad *quad, ulong id)
{
    scb_crossing crossing = {0};
    scb_intersect_triangle(quad, &crossing);
    uint3 corners = scb_hash_corners(quad);
    float3 w = crossing.weights;
    fan->ends[0] = w.x != 0 ? corners.x : w.y != 0 ? corners.y : corners.z;
    fan->ends[1] = w.z != 0 ? corners.z : w.y != 0 ? corners.y : corners.x;
    fan->depth = crossing.depth;
    fan->depth_error = scb_depth_error(quad);
    fan->id = id;
    fan->unpaired = fan->count = 0;
}

SCB_INLINE void scb_add_to_fan(scb_fan *fan, const scb_quad *quad, ulong id)
{
    uint3 from = scb_hash_corners(quad), to = from.yzx;
    int3 has_ends =
        (from == fan->ends[0] | to == fan->ends[0]) & (from == fan->ends[1] | to == fan->ends[1]);
    if (!any(has_ends))
        return;
    for (uint i = 0; i < fan->count; i++)
        if (fan->members[i] == id)
            return;
    if (fan->count < SCB_MAX_FAN)
        fan->members[fan->count++] = id;
    uint3 edges = (from + to) & as_uint3(has_ends);
    fan->unpaired ^= edges.x ^ edges.y ^ edges.z;
}

/* Whether another triangle reports the crossing. Depths are compared, not corners, for the sake of
 * T-junctions. */
SCB_INLINE bool scb_takes_precedence(const scb_fan *fan, const scb_quad *quad, ulong id)
{
    scb_crossing crossing;
    scb_contact contact = scb_intersect_triangle(quad, &crossing);
    return (contact == SCB_CONTACT_OWNED_EDGE ||
            (contact == SCB_CONTACT_OTHER_EDGE && id < fan->id)) &&
           fabs(crossing.depth - fan->depth) <= fan->depth_error + scb_depth_error(quad);
}

SCB_INLINE scb_bvh_tree scb_get_tree(scb_scene scene, uint index)
{
    scb_bvh_tree tree;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_TREES, index, &tree);
    return tree;
}

/* Restarts the ray in the tree that holds leaf `index`, for the stretch around the fan. */
SCB_INLINE void scb_aim_at_fan(scb_scene scene, scb_traversal *state, uint index,
                               const scb_fan *fan)
{
    uint low = 0, high = (uint)scb_row_count(scene, SCB_TABLE_BVH_TREES) - 1;
    SCB_FIND_LAST(i, low, high, scb_get_tree(scene, i).first_leaf <= index);
    scb_stop_traversal(state);
    state->nodes = scb_root_group(scb_get_tree(scene, low).first_node);
    float t_per_depth = 1 / scb_depth_per_t(state);
    float t = fan->depth * t_per_depth, error = 2 * fan->depth_error * fabs(t_per_depth);
    state->tmin = t - error;
    state->hit.t = t + error;
}

/* For triangle `touched` of leaf `index`, which the ray touches without owning the place. */
SCB_INLINE bool scb_stands_for_outline(scb_scene scene, const scb_traversal *outer, uint index,
                                       uint touched)
{
    scb_traversal copy = *outer, *state = &copy;
    const uint3 axes = scb_permuted_axes(state->shear.axis);
    scb_leaf leaf = scb_fetch_leaf(scene, index, axes);
    scb_quad quad = scb_sheared_leaf(scene, state, index, &leaf);
    scb_bring_to_front(&quad, touched);
    scb_fan fan;
    scb_start_fan(&fan, &quad, scb_leaf_triangle_id(&leaf, touched));
    scb_siblings stack[SCB_BVH_MAX_LEVELS + 2];
    for (scb_aim_at_fan(scene, state, index, &fan); scb_is_traversing(state);) {
        if (!scb_wants_leaf_step(state)) {
            scb_node_step(scene, state, stack, SCB_GOAL_ANY, false);
            continue;
        }
        index = scb_take_any(&state->leaves);
        leaf = scb_fetch_leaf(scene, index, axes);
        if (SCB_IS_INSTANCE_LEAF(leaf) || !(leaf.mask & state->mask))
            continue;
        quad = scb_sheared_leaf(scene, state, index, &leaf);
#pragma unroll 1
        for (uint which = 0; which < (SCB_SECOND_TRIANGLE(leaf) ? 2 : 1); which++) {
            scb_bring_to_front(&quad, which);
            ulong id = scb_leaf_triangle_id(&leaf, which);
            if (scb_takes_precedence(&fan, &quad, id))
                return false;
            scb_add_to_fan(&fan, &quad, id);
        }
    }
    return fan.unpaired != 0;
}

#endif
