/* The one traversal, as steps that a per-ray call or a batch kernel strings together.
 * Siblings travel as a group with one stack entry, after Ylitie, Karras and Laine (2017). */
#ifndef SCB_WALK_CL
#define SCB_WALK_CL

#include "primitives/triangle_test.cl"
#include "traversal/box_test.cl"
#include "traversal/cut_out.cl"

/* Cannot overflow: a level pushes at most one entry and a link SCB_BVH_INSTANCE_STACK, and the
 * loader checks each tree's sum. The movable tree's root takes one more, and a spare one is written
 * and read in vain where that saves a branch. */
#define SCB_STACK_SIZE ((SCB_HAS(LINKS) ? SCB_BVH_MAX_STACK : SCB_BVH_MAX_LEVELS) + 2)

#ifdef SCB_FILTER
bool SCB_FILTER(scb_scene scene, const scb_hit *candidate);
#endif

/* Siblings of one kind, nodes or leaves. Also an entry of the stack. */
typedef struct __attribute__((aligned(8))) scb_siblings {
    uint first;
    uint slots; /* A byte of those still to visit, then a byte of all of their kind. */
} scb_siblings;
#define SCB_PENDING(siblings) ((siblings).slots & 255)

/* SCB_GOAL_SIDES is SCB_GOAL_EACH for solids: nothing is filtered out, and a candidate's u is 1
 * if the ray goes the way of the triangle's normal as placed in the scene, else -1. */
typedef enum scb_goal { SCB_GOAL_CLOSEST, SCB_GOAL_ANY, SCB_GOAL_EACH, SCB_GOAL_SIDES } scb_goal;

/* The stack is kept apart, since an indexed member would hold all of this in memory. */
typedef struct scb_walk {
    float3 origin;    /* In the current tree's space. */
    float3 direction; /* Divided by `scale`. */
    float scale;      /* A power of two. */
    scb_box_ray box_ray;
    scb_shear shear;
    uint near_half;  /* The four slots that come first. */
    uint slot_order; /* A byte for each rank within a half, highest first. */
    float tmin;
    scb_hit hit; /* Its t is the end of the interval. */
    uint mask;
    uint placement; /* Sum of the links that were followed. */
    scb_siblings nodes;
    scb_siblings leaves;
    uint depth;
    bool is_returning; /* The linked tree is finished, and its ray is next on the stack. */
    bool is_mirrored;  /* By the links that were followed; only for SCB_GOAL_SIDES. */
#ifdef SCB_COUNT_STEPS
    uint node_steps;
    uint leaf_steps;
#endif
} scb_walk;

/* What one step finds for SCB_GOAL_EACH. */
typedef struct scb_candidates {
    scb_hit hits[2];
    uint count;
} scb_candidates;

/* Ranks the slots front to back, first by the axis along which the ray mostly runs. */
SCB_INLINE void scb_order_slots(scb_walk *w)
{
    /* On each axis, the slots on the side that the ray comes from, in all four bytes. */
    uint3 near =
        (uint3)(0x55555555U, 0x33333333U, 0x0f0f0f0fU) ^ as_uint3(as_int3(w->direction) >> 31);
    near = as_uint3(scb_turned(as_float3(near), w->shear.axis));
    w->near_half = near.z & 255;
    w->slot_order = (near.x ^ 0x0000ffffU) & (near.y ^ 0x00ff00ffU);
}

/* False for a ray that can hit nothing. Looks at bits, since fast-math assumes away NaN. */
SCB_INLINE bool scb_aim(scb_walk *w, float3 origin, float3 direction)
{
    uint3 sizes = as_uint3(direction) & 0x7f800000U;
    uint size = max(sizes.x, max(sizes.y, sizes.z));
    uint3 places = as_uint3(origin) & 0x7f800000U;
    w->origin = origin;
    w->scale = as_float(min(size, 0x7e800000U));
    w->direction = direction * as_float(0x7f000000U - as_uint(w->scale));
    w->box_ray = scb_prepare_box_ray(w->direction);
    w->shear = scb_prepare_shear(w->direction);
    scb_order_slots(w);
    return size != 0 && max(size, max(places.x, max(places.y, places.z))) != 0x7f800000U;
}

SCB_INLINE scb_siblings scb_root_group(uint root)
{
    return (scb_siblings){root, 0x0101};
}

SCB_INLINE bool scb_is_nan(float x)
{
    return (as_uint(x) & 0x7fffffffU) > 0x7f800000U;
}

SCB_INLINE void scb_stop_walk(scb_walk *w)
{
    w->nodes.slots = w->leaves.slots = w->depth = 0;
    w->is_returning = false;
}

/* Infinities become the largest floats, on their bits again. */
SCB_INLINE float scb_finite(float x)
{
    return as_float((as_uint(x) & 0x80000000U) | min(as_uint(x) & 0x7fffffffU, 0x7f7fffffU));
}

SCB_INLINE void scb_start_walk(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_ray ray,
                               uint mask)
{
    scb_stop_walk(w);
    w->tmin = scb_finite(ray.tmin);
    w->hit = (scb_hit){scb_finite(ray.tmax), 0, 0, SCB_NONE, SCB_NONE};
    w->mask = mask;
    w->placement = 0;
    w->is_mirrored = false;
#ifdef SCB_COUNT_STEPS
    w->node_steps = w->leaf_steps = 0;
#endif
    if (!scb_aim(w, (float3)(ray.origin[0], ray.origin[1], ray.origin[2]),
                 (float3)(ray.direction[0], ray.direction[1], ray.direction[2])) ||
        scb_is_nan(ray.tmin) || scb_is_nan(ray.tmax))
        return;
    uint root = scene->directory->fixed_root;
    uint other_root = SCB_HAS(LINKS) ? scene->directory->movable_root : SCB_NONE;
    if (root == SCB_NONE)
        root = other_root;
    else if (other_root != SCB_NONE)
        stack[w->depth++] = scb_root_group(other_root);
    if (root != SCB_NONE)
        w->nodes = scb_root_group(root);
}

SCB_INLINE bool scb_is_returning(const scb_walk *w)
{
    return SCB_HAS(LINKS) ? w->is_returning : false;
}

SCB_INLINE bool scb_wants_leaf_step(const scb_walk *w)
{
    return SCB_PENDING(w->leaves) || scb_is_returning(w);
}

SCB_INLINE bool scb_wants_node_step(const scb_walk *w)
{
    return SCB_PENDING(w->nodes) && !SCB_PENDING(w->leaves);
}

SCB_INLINE bool scb_is_walking(const scb_walk *w)
{
    return (((w->nodes.slots | w->leaves.slots) & 255) != 0) | scb_is_returning(w);
}

/* Takes a slot out of a group, and gives its child's index. */
SCB_INLINE uint scb_take_slot(scb_siblings *group, uint slot)
{
    uint bit = 1U << slot;
    group->slots ^= bit;
    return group->first + scb_bit_count(group->slots & (bit * 256 - 256));
}

SCB_INLINE uint scb_take_any(scb_siblings *group)
{
    return scb_take_slot(group, scb_highest_bit(SCB_PENDING(*group)));
}

SCB_INLINE uint scb_take_nearest(const scb_walk *w, scb_siblings *group)
{
    uint near = group->slots & w->near_half;
    uint slots = near ? near : SCB_PENDING(*group);
    return scb_take_slot(group, scb_highest_bit(slots * 0x01010101U & w->slot_order) & 7);
}

/* Any hit will do wherever it lies, so that goal spares the cost of an order. */
SCB_INLINE uint scb_take_node(const scb_walk *w, scb_siblings *nodes, scb_goal goal)
{
    return goal == SCB_GOAL_ANY ? scb_take_any(nodes) : scb_take_nearest(w, nodes);
}

/* Order matters for links, but hardly for triangles. */
SCB_INLINE uint scb_take_leaf(const scb_walk *w, scb_siblings *leaves)
{
    return SCB_HAS(LINKS) ? scb_take_nearest(w, leaves) : scb_take_any(leaves);
}

/* Makes the next group of nodes current, unless there is one or the tree is finished. */
SCB_INLINE void scb_pop_nodes(scb_walk *w, const scb_siblings *stack)
{
    bool pops = !SCB_PENDING(w->nodes) & (w->depth != 0) & !scb_is_returning(w);
    if (!(SCB_AVOIDS_BRANCHES || pops))
        return;
    w->depth -= pops;
    scb_siblings top = stack[w->depth];
    w->nodes.first = scb_choose(pops, top.first, w->nodes.first);
    w->nodes.slots = scb_choose(pops, top.slots, w->nodes.slots);
    w->is_returning = SCB_HAS(LINKS) ? w->is_returning | (pops & !top.slots) : false;
}

/* A walk that `is_alone` has no other to hide its waits for memory. */
SCB_INLINE void scb_node_step(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_goal goal,
                              bool is_alone)
{
#ifdef SCB_COUNT_STEPS
    w->node_steps++;
#endif
    scb_node node = scb_fetch_node(scene, scb_take_node(w, &w->nodes, goal));
    if (is_alone)
        scb_prefetch_children(scene, &node);
    if (SCB_AVOIDS_BRANCHES || SCB_PENDING(w->nodes)) {
        stack[w->depth] = w->nodes;
        w->depth += SCB_PENDING(w->nodes) != 0;
    }
    uint hits = scb_test_boxes(&node, w->origin, w->direction, &w->box_ray, w->tmin * w->scale,
                               w->hit.t * w->scale);
    w->nodes = (scb_siblings){node.head.w, node.head.y * 256 + (hits & scb_node_slots(&node))};
    w->leaves =
        (scb_siblings){scb_first_leaf(&node), node.head.z * 256 + (hits & scb_leaf_slots(&node))};
    scb_pop_nodes(w, stack);
}

SCB_INLINE bool scb_accepts(scb_scene scene, const scb_leaf *leaf, const scb_hit *hit)
{
    if (SCB_HAS(CUTOUTS) && leaf->info & SCB_LEAF_CUTOUT && scb_is_cut_out(scene, hit))
        return false;
#ifdef SCB_FILTER
    return SCB_FILTER(scene, hit);
#else
    return true;
#endif
}

SCB_INLINE void scb_test_triangles(scb_scene scene, scb_walk *w, const scb_leaf *leaf,
                                   scb_goal goal, scb_candidates *found)
{
    scb_quad quad = scb_shear_leaf(leaf, w->origin, &w->shear);
    uint possible;
    if (!scb_may_cross(&quad, &possible) || !(leaf->mask & w->mask))
        return;
    uint delta = SCB_LEAF_DELTA(leaf->info);
    possible &= delta ? 3 : 1;
#pragma unroll 1
    for (; possible; possible &= possible - 1) {
        uint which = ~possible & 1;
        float depth;
        float3 weights;
        bool is_clockwise;
        if (!scb_cross_triangle(&quad, which, &depth, &weights, &is_clockwise))
            continue;
        float speed = scb_turned(w->direction, w->shear.axis).z * w->scale;
        float t = depth * scb_reciprocal(speed);
        if (!(t >= w->tmin && t <= w->hit.t))
            continue;
        float2 uv = scb_source_uv(leaf, which, weights);
        scb_hit hit = {t, uv.x, uv.y, leaf->index + which * delta, w->placement + leaf->placement};
        if (goal == SCB_GOAL_SIDES)
            hit.u = is_clockwise ^ (speed < 0) ^ w->is_mirrored ? -1 : 1;
        else if (!scb_accepts(scene, leaf, &hit))
            continue;
        if (goal >= SCB_GOAL_EACH) {
            found->hits[1] = found->hits[0];
            found->hits[0] = hit;
            found->count++;
        } else {
            w->hit = hit;
        }
        if (goal == SCB_GOAL_ANY) {
            scb_stop_walk(w);
            break;
        }
    }
}

/* Saves the ray and all that is left of its tree, under an entry with no slots. */
SCB_INLINE void scb_push_link(scb_walk *w, scb_siblings *stack, float3 origin, float3 direction)
{
    stack += w->depth;
    stack[0] = w->nodes;
    stack[1] = w->leaves;
    stack[2] = (scb_siblings){as_uint(origin.x), as_uint(direction.x)};
    stack[3] = (scb_siblings){as_uint(origin.y), as_uint(direction.y)};
    stack[4] = (scb_siblings){as_uint(origin.z), as_uint(direction.z)};
    stack[5] = (scb_siblings){w->placement, w->is_returning + 2 * w->is_mirrored};
    stack[6] = (scb_siblings){w->mask, 0};
    w->depth += 7;
}

SCB_INLINE void scb_pop_link(scb_walk *w, const scb_siblings *stack, float3 *origin,
                             float3 *direction)
{
    w->mask = w->nodes.first; /* From the top entry, which was popped as a group. */
    w->depth -= 6;
    stack += w->depth;
    w->nodes = stack[0];
    w->leaves = stack[1];
    *origin = as_float3((uint3)(stack[2].first, stack[3].first, stack[4].first));
    *direction = as_float3((uint3)(stack[2].slots, stack[3].slots, stack[4].slots));
    w->placement = stack[5].first;
    w->is_returning = stack[5].slots & 1;
    w->is_mirrored = stack[5].slots & 2;
}

SCB_INLINE float3 scb_into_link(const scb_leaf *link, float3 v)
{
#define SCB_ROW(i) fma(link->rows[i].z, v.z, fma(link->rows[i].y, v.y, link->rows[i].x *v.x))
    return (float3)(SCB_ROW(0), SCB_ROW(1), SCB_ROW(2));
#undef SCB_ROW
}

SCB_INLINE bool scb_link_mirrors(const scb_leaf *link)
{
    /* Transposed, so that each column has one scale, as in the transform that it undoes. */
    const float4 *r = link->rows;
    const scb_transform transposed = {
        {{r[0].x, r[1].x, r[2].x}, {r[0].y, r[1].y, r[2].y}, {r[0].z, r[1].z, r[2].z}}};
    return scb_mirrors(&transposed);
}

/* Tests one leaf, follows one link, or returns from one. */
SCB_INLINE void scb_leaf_step(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_goal goal,
                              scb_candidates *found)
{
    float3 origin, direction;
    if (SCB_HAS(LINKS) && !SCB_PENDING(w->leaves)) {
        scb_pop_link(w, stack, &origin, &direction);
        w->is_mirrored &= goal == SCB_GOAL_SIDES; /* So that other goals keep no register. */
    } else {
#ifdef SCB_COUNT_STEPS
        w->leaf_steps++;
#endif
        uint index = scb_take_leaf(w, &w->leaves);
        scb_leaf leaf = scb_fetch_turned_leaf(scene, index, scb_turned_axes(w->shear.axis));
        if (!SCB_HAS(LINKS) || leaf.info != SCB_INSTANCE_LEAF) {
            scb_test_triangles(scene, w, &leaf, goal, found);
            return;
        }
        if (!(leaf.mask & w->mask))
            return;
        direction = w->direction * w->scale;
        scb_push_link(w, stack, w->origin, direction);
        origin = scb_into_link(&leaf, w->origin -
                                          (float3)(leaf.rows[0].w, leaf.rows[1].w, leaf.rows[2].w));
        direction = scb_into_link(&leaf, direction);
        w->placement += leaf.placement;
        w->mask &= leaf.mask;
        if (goal == SCB_GOAL_SIDES)
            w->is_mirrored ^= scb_link_mirrors(&leaf);
        w->nodes = scb_root_group(leaf.index);
        w->leaves.slots = 0;
        w->is_returning = false;
    }
    if (!scb_aim(w, origin, direction)) {
        w->nodes.slots = 0;
        scb_pop_nodes(w, stack);
    }
}

SCB_INLINE scb_hit scb_final_hit(const scb_walk *w)
{
    scb_hit hit = w->hit;
    hit.t = as_float(hit.triangle == SCB_NONE ? 0x7f800000U : as_uint(hit.t));
    return hit;
}

#endif
