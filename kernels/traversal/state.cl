/* The state of a ray's traversal, and the order in which it visits children.
 * Siblings travel as a group with one stack entry, after Ylitie, Karras and Laine (2017). */
#ifndef SCB_TRAVERSAL_STATE_CL
#define SCB_TRAVERSAL_STATE_CL

#include "primitives/triangle_test.cl"
#include "scene/precise.cl"
#include "traversal/box_test.cl"

/* Siblings of one kind, nodes or leaves. Also an entry of the stack. */
typedef struct __attribute__((aligned(8))) scb_siblings {
    uint first;
    uint slots; /* A byte of those still to visit, then a byte of all of their kind. */
} scb_siblings;
#define SCB_PENDING(siblings) ((siblings).slots & 255)
#define SCB_RETURN_MARK 0U /* The `slots` of the entry that tops a saved ray. */

typedef enum scb_goal {
    SCB_GOAL_CLOSEST,
    SCB_GOAL_ANY,
    SCB_GOAL_ALL,
    SCB_GOAL_LEAVES, /* Each visible leaf of triangles whose box the ray may touch, untested. */
    SCB_GOAL_SIDES   /* All hits, unfiltered, each with the side that was hit: see SCB_IS_ENTRY. */
} scb_goal;

/* A sphere or a segment takes long to measure, and few of a GPU's lanes have one at a time. So a
 * leaf step there only holds such a leaf, and scb_test_held_leaf must come before the next. */
#define SCB_HOLDS_LEAVES (SCB_AVOIDS_BRANCHES ? false : SCB_HAS_ROUND)

/* The stack is kept apart, since an indexed member would hold all of this in memory.
 * scb_copy_ray lists the fields that describe the ray. */
typedef struct scb_traversal {
    float3 origin; /* In the current tree's space. */
#if SCB_IS_FAR
    float3 origin_residual;
#endif
    float3 direction; /* Divided by `scale`. */
    float scale;      /* A power of two. */
    scb_box_ray box_ray;
    scb_shear shear;
    uint near_half;  /* The four slots that come first. */
    uint slot_order; /* A byte for each rank within a half, highest first. */
    float tmin;
    scb_hit hit; /* Its t is the end of the interval. */
    uint mask;
    uint placement; /* The first of the current tree. */
    scb_siblings nodes;
    scb_siblings leaves;
    scb_siblings later_leaves; /* Found by scb_step_ahead while `leaves` were waiting. */
    uint held_leaf;            /* Or SCB_NONE. */
    uint depth;
    bool is_returning; /* An instance's tree is finished; the outer ray tops the stack. */
    bool is_in_instance;
    bool is_mirrored; /* By the instances that were entered; only for SCB_GOAL_SIDES. */
#ifdef SCB_COUNT_STEPS
    uint step_count;
#endif
} scb_traversal;

SCB_INLINE scb_precise scb_precise_origin(const scb_traversal *state)
{
#if SCB_IS_FAR
    return scb_precise_point(state->origin, state->origin_residual);
#else
    return scb_precise_point(state->origin, 0);
#endif
}

SCB_INLINE float scb_depth_per_t(const scb_traversal *state)
{
    return scb_permute(state->direction, state->shear.axis).z * state->scale;
}

/* Keeps the residual of the ray's next origin, and gives the rest, for scb_set_ray. */
SCB_INLINE float3 scb_keep_residual(scb_traversal *state, scb_precise origin)
{
#if SCB_IS_FAR
    state->origin_residual = origin.residual.xyz;
#endif
    return origin.rounded.xyz;
}

/* A point of the current tree, relative to the ray's origin. */
SCB_INLINE float3 scb_from_origin(scb_scene scene, const scb_traversal *state, float3 point)
{
    if (!SCB_IS_FAR)
        return point - state->origin;
    float4 offset = scb_term(scene, (float4)(point - state->origin, 0));
    return (offset - scb_precise_origin(state).residual).xyz;
}

/* Ranks the slots front to back, first by the axis along which the ray mostly runs. */
SCB_INLINE void scb_order_slots(scb_traversal *state)
{
    /* On each axis, the slots on the side that the ray comes from, in all four bytes. */
    const uint3 low_slots = (uint3)(0x55555555U, 0x33333333U, 0x0f0f0f0fU);
    uint3 near = low_slots ^ as_uint3(as_int3(state->direction) >> 31);
    near = as_uint3(scb_permute(as_float3(near), state->shear.axis));
    state->near_half = near.z & 255;
    /* From the top byte: near on both other axes, on the first, on the second, on neither. */
    state->slot_order = (near.x ^ 0x0000ffffU) & (near.y ^ 0x00ff00ffU);
}

SCB_INLINE void scb_prepare_direction(scb_traversal *state)
{
    state->box_ray = scb_prepare_box_ray(state->direction);
    state->shear = scb_prepare_shear(state->direction);
    scb_order_slots(state);
}

/* False for a ray that can hit nothing: its direction is zero, or a number is not finite. */
SCB_INLINE bool scb_set_ray(scb_traversal *state, float3 origin, float3 direction)
{
    uint exponent = scb_largest_exponent(direction);
    uint origin_exponent = scb_largest_exponent(origin);
    state->origin = origin;
    state->scale = as_float(min(exponent, SCB_POWER_BITS(126)));
    state->direction = direction * scb_inverse_power(as_uint(state->scale));
    scb_prepare_direction(state);
    return (exponent != 0) & (max(exponent, origin_exponent) != SCB_EXPONENT_BITS);
}

/* A root, as the only child of a parent that is not stored. */
SCB_INLINE scb_siblings scb_root_group(uint root)
{
    return (scb_siblings){root, 0x0101};
}

SCB_INLINE void scb_stop_traversal(scb_traversal *state)
{
    state->nodes.slots = state->leaves.slots = state->later_leaves.slots = state->depth = 0;
    state->held_leaf = SCB_NONE;
    state->is_returning = false;
}

SCB_INLINE void scb_start_traversal(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                    scb_ray ray, uint mask)
{
    scb_stop_traversal(state);
    state->tmin = scb_clamp_to_finite(ray.tmin);
    state->hit = (scb_hit){scb_clamp_to_finite(ray.tmax), 0, 0, SCB_NONE, SCB_NONE};
    state->mask = mask;
    state->placement = 0;
    state->is_in_instance = state->is_mirrored = false;
#ifdef SCB_COUNT_STEPS
    state->step_count = 0;
#endif
    float3 origin = (float3)(ray.origin[0], ray.origin[1], ray.origin[2]);
    if (SCB_IS_FAR)
        origin = scb_keep_residual(state, scb_from_anchor(scene, origin));
    float3 direction = (float3)(ray.direction[0], ray.direction[1], ray.direction[2]);
    bool can_hit = scb_set_ray(state, origin, direction);
    can_hit &= !scb_is_nan(ray.tmin) & !scb_is_nan(ray.tmax);
    uint root = scene->directory->fixed_root;
    uint other_root = SCB_HAS_MOVABLE_ROOT ? scene->directory->movable_root : SCB_NONE;
    if (root == SCB_NONE)
        root = other_root;
    else if (can_hit && other_root != SCB_NONE)
        stack[state->depth++] = scb_root_group(other_root);
    state->nodes = scb_root_group(root);
    state->nodes.slots = (can_hit & (root != SCB_NONE)) ? state->nodes.slots : 0;
}

SCB_INLINE bool scb_is_returning(const scb_traversal *state)
{
    return SCB_HAS(LINKS) ? state->is_returning : false;
}

SCB_INLINE bool scb_holds_leaf(const scb_traversal *state)
{
    return SCB_HOLDS_LEAVES ? state->held_leaf != SCB_NONE : false;
}

SCB_INLINE bool scb_wants_leaf_step(const scb_traversal *state)
{
    return SCB_PENDING(state->leaves) || scb_is_returning(state);
}

SCB_INLINE bool scb_is_traversing(const scb_traversal *state)
{
    return (((state->nodes.slots | state->leaves.slots) & 255) != 0) | scb_is_returning(state);
}

SCB_INLINE bool scb_can_step(const scb_traversal *state)
{
    return scb_is_traversing(state) & !scb_holds_leaf(state);
}

/* Makes the children in these `slots` pending, in place of any others. */
SCB_INLINE void scb_queue_children(scb_traversal *state, const scb_node *node, uint slots)
{
    /* A frame word's low byte is its slots, and the bits above the second byte are never read. */
    state->nodes =
        (scb_siblings){scb_first_node(node), node->head.y * 256 + (slots & scb_node_slots(node))};
    state->leaves =
        (scb_siblings){scb_first_leaf(node), node->head.z * 256 + (slots & scb_leaf_slots(node))};
}

/* Takes a slot out of a group, and gives its child's index. */
SCB_INLINE uint scb_take_slot(scb_siblings *group, uint slot)
{
    uint bit = 1U << slot;
    group->slots ^= bit;
    uint lower_siblings = group->slots & (bit * 256 - 256); /* In the second byte. */
    return group->first + scb_bit_count(lower_siblings);
}

SCB_INLINE uint scb_take_any(scb_siblings *group)
{
    return scb_take_slot(group, scb_highest_bit(SCB_PENDING(*group)));
}

SCB_INLINE uint scb_take_nearest(const scb_traversal *state, scb_siblings *group)
{
    uint near = group->slots & state->near_half;
    uint slots = near ? near : SCB_PENDING(*group);
    uint by_rank = (slots * 0x01010101U) & state->slot_order; /* A copy in each byte, masked. */
    return scb_take_slot(group, scb_highest_bit(by_rank) % 8);
}

/* Any hit will do wherever it lies, so that goal spares the cost of an order. */
SCB_INLINE uint scb_take_node(const scb_traversal *state, scb_siblings *nodes, scb_goal goal)
{
    return goal == SCB_GOAL_ANY ? scb_take_any(nodes) : scb_take_nearest(state, nodes);
}

/* Order matters for instances, but hardly for triangles. */
SCB_INLINE uint scb_take_leaf(const scb_traversal *state, scb_siblings *leaves)
{
    return SCB_HAS(LINKS) ? scb_take_nearest(state, leaves) : scb_take_any(leaves);
}

/* Of equally near hits the lowest ids win, so that the order of a traversal never shows. */
SCB_INLINE bool scb_precedes(scb_hit hit, scb_hit other)
{
    if (hit.t != other.t)
        return hit.t < other.t;
    return upsample(hit.placement, hit.triangle) < upsample(other.placement, other.triangle);
}

/* The hit, with an infinite t for a miss. */
SCB_INLINE scb_hit scb_final_hit(const scb_traversal *state)
{
    scb_hit hit = state->hit;
    hit.t = as_float(hit.triangle == SCB_NONE ? SCB_EXPONENT_BITS : as_uint(hit.t));
    return hit;
}

#endif
