/* scb_finish_traversal, for SCB_GOAL_CLOSEST and SCB_GOAL_ANY where a lane has one ray and no other
 * to take when that ends. It leaves only the state's hit meaningful, and of any hit only whether
 * there is one. On NVIDIA, a lane that is done steals subtrees from a busy one. */
#ifndef SCB_TRAVERSAL_STEALING_CL
#define SCB_TRAVERSAL_STEALING_CL

#include "traversal/steps.cl"

/* A stack entry within an instance means nothing without those below it, and a filter may ask
 * which work-item it runs in. */
#if defined(SCB_HAS_TEAMS) && !SCB_HAS(LINKS) && !SCB_IS_FAR && !defined(SCB_FILTER)

enum { SCB_MIN_THIEVES = 8 }; /* Idle lanes that make stealing worth its cost. */

/* The position of the set bit that has `rank` others below it. */
SCB_INLINE uint scb_ranked_bit(uint bits, uint rank)
{
    uint position = 0;
#pragma unroll
    for (uint width = 16; width > 0; width /= 2)
        position += popcount(bits & ((1U << (position + width)) - 1)) <= rank ? width : 0;
    return position;
}

#define SCB_COPY_WORD(field) field = scb_native_shuffle(team, field, lane)
#define SCB_COPY_FLOAT(field) field = as_float(scb_native_shuffle(team, as_uint(field), lane))
#define SCB_COPY_3(copy, field) (copy((field).x), copy((field).y), copy((field).z))

SCB_INLINE void scb_copy_ray(uint team, scb_traversal *state, uint lane)
{
    SCB_COPY_3(SCB_COPY_FLOAT, state->origin);
    SCB_COPY_3(SCB_COPY_FLOAT, state->direction);
    SCB_COPY_FLOAT(state->scale);
    SCB_COPY_3(SCB_COPY_FLOAT, state->box_ray.slope);
    SCB_COPY_FLOAT(state->box_ray.inverse_square);
    SCB_COPY_FLOAT(state->box_ray.lead_cells);
    SCB_COPY_3(SCB_COPY_WORD, state->box_ray.half_slope);
    SCB_COPY_3(SCB_COPY_WORD, state->box_ray.near_bytes);
    SCB_COPY_WORD(state->shear.axis);
    SCB_COPY_FLOAT(state->shear.x);
    SCB_COPY_FLOAT(state->shear.y);
    SCB_COPY_FLOAT(state->tmin);
    SCB_COPY_FLOAT(state->hit.t);
    SCB_COPY_WORD(state->mask);
}

SCB_INLINE bool scb_has_spare_nodes(const scb_traversal *state)
{
    uint pending = SCB_PENDING(state->nodes);
    return state->depth > 0 || (pending & (pending - 1));
}

/* Gives up the top of the stack or, if that is empty, the farther of the current nodes. */
SCB_INLINE scb_siblings scb_give_up_nodes(scb_traversal *state, const scb_siblings *stack)
{
    if (state->depth > 0)
        return stack[--state->depth];
    uint pending = SCB_PENDING(state->nodes), near = pending & state->near_half;
    uint kept = near && near != pending ? near : pending & -pending;
    scb_siblings given = {state->nodes.first, state->nodes.slots ^ kept};
    state->nodes.slots ^= pending ^ kept;
    return given;
}

/* Pairs idle lanes with victims, in order. `owner` is the lane whose ray a lane traverses. */
SCB_INLINE void scb_steal(uint team, scb_traversal *state, const scb_siblings *stack, scb_goal goal,
                          uint idle, uint victims, uint *owner)
{
    uint self = scb_native_lane(), below = (1U << self) - 1;
    uint rank = popcount(idle & below);
    bool steals = (idle >> self & 1) && rank < popcount(victims);
    uint lane = steals ? scb_ranked_bit(victims, rank) : self;
    scb_siblings stolen = {0, 0};
    if ((victims >> self & 1) && popcount(victims & below) < popcount(idle))
        stolen = scb_give_up_nodes(state, stack);
    SCB_COPY_WORD(stolen.first);
    SCB_COPY_WORD(stolen.slots);
    SCB_COPY_WORD(*owner);
    scb_copy_ray(team, state, lane);
    if (goal != SCB_GOAL_ANY) {
        SCB_COPY_WORD(state->near_half);
        SCB_COPY_WORD(state->slot_order);
    }
    if (steals)
        state->nodes = stolen;
}

/* The nearest hit so far of a lane's own ray. All but its t lies in the two entries at the end of
 * the stack, which no tree without instance leaves reaches; that saves four registers. */
typedef struct scb_own_hit {
    float t;
    scb_siblings *rest;
} scb_own_hit;

SCB_INLINE scb_hit scb_load_own_hit(const scb_own_hit *own)
{
    const scb_siblings *rest = own->rest;
    return (scb_hit){own->t, as_float(rest[0].first), as_float(rest[0].slots), rest[1].first,
                     rest[1].slots};
}

SCB_INLINE void scb_store_own_hit(scb_own_hit *own, const scb_hit *hit)
{
    own->t = hit->t;
    own->rest[0] = (scb_siblings){as_uint(hit->u), as_uint(hit->v)};
    own->rest[1] = (scb_siblings){hit->triangle, hit->placement};
}

SCB_INLINE void scb_offer_hit(scb_own_hit *own, const scb_hit *hit)
{
    scb_hit old = scb_load_own_hit(own);
    if (scb_is_nearer(hit, &old))
        scb_store_own_hit(own, hit);
}

/* Passes new hits to the owners of their rays, and the owners' t back to all who work for them. */
SCB_INLINE void scb_deliver_hits(uint team, scb_traversal *state, uint owner, scb_own_hit *own)
{
    uint self = scb_native_lane();
    bool has_hit = state->hit.triangle != SCB_NONE;
    if (has_hit && owner == self)
        scb_offer_hit(own, &state->hit);
    SCB_FOR_BITS (lane, scb_native_ballot(team, has_hit && owner != self)) {
        scb_hit hit = state->hit;
        SCB_COPY_FLOAT(hit.t);
        SCB_COPY_FLOAT(hit.u);
        SCB_COPY_FLOAT(hit.v);
        SCB_COPY_WORD(hit.triangle);
        SCB_COPY_WORD(hit.placement);
        if (scb_native_shuffle(team, owner, lane) == self)
            scb_offer_hit(own, &hit);
    }
    float t = as_float(scb_native_shuffle(team, as_uint(own->t), owner));
    state->hit = (scb_hit){t, 0, 0, SCB_NONE, SCB_NONE};
}

/* The same for SCB_GOAL_ANY. `occluded` has a bit for each owner. */
SCB_INLINE void scb_deliver_occlusion(uint team, scb_traversal *state, uint owner, uint *occluded)
{
    *occluded |= scb_native_or(team, (uint)(state->hit.triangle != SCB_NONE) << owner);
    state->hit.triangle = SCB_NONE;
    if (*occluded >> owner & 1)
        scb_stop_traversal(state);
}

/* Whether a quarter of the lanes that have work hold a leaf. */
SCB_INLINE bool scb_enough_lanes_hold(uint team, const scb_traversal *state)
{
    return 3 * popcount(scb_native_ballot(team, scb_holds_leaf(state))) >=
           popcount(scb_native_ballot(team, scb_can_step(state)));
}

SCB_INLINE void scb_finish_traversal(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                     scb_goal goal)
{
    const uint team = scb_native_team();
    uint owner = scb_native_lane(), occluded = 0, busy;
    scb_own_hit own = {.rest = stack + SCB_STACK_SIZE - 2};
    if (goal == SCB_GOAL_CLOSEST)
        scb_store_own_hit(&own, &state->hit);
    do {
        scb_take_turn(scene, state, stack, goal);
        if (SCB_HOLDS_LEAVES ? scb_enough_lanes_hold(team, state) : false)
            scb_test_held_leaf(scene, state, goal, 0);
        if (goal == SCB_GOAL_CLOSEST)
            scb_deliver_hits(team, state, owner, &own);
        else
            scb_deliver_occlusion(team, state, owner, &occluded);
        busy = scb_native_ballot(team, scb_is_traversing(state) | scb_holds_leaf(state));
        uint victims = scb_native_ballot(team, scb_has_spare_nodes(state));
        if (victims && popcount(team & ~busy) >= SCB_MIN_THIEVES)
            scb_steal(team, state, stack, goal, team & ~busy, victims, &owner);
    } while (busy);
    if (goal == SCB_GOAL_CLOSEST)
        state->hit = scb_load_own_hit(&own);
    else
        state->hit.triangle = occluded >> scb_native_lane() & 1 ? 0 : SCB_NONE;
}

#undef SCB_COPY_WORD
#undef SCB_COPY_FLOAT
#undef SCB_COPY_3

#else

SCB_INLINE void scb_finish_traversal(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                     scb_goal goal)
{
    if (SCB_AVOIDS_BRANCHES) {
        scb_traverse(scene, state, stack, goal, 0);
        return;
    }
    do {
        while (scb_can_step(state))
            scb_take_turn(scene, state, stack, goal);
        scb_test_held_leaf(scene, state, goal, 0);
    } while (SCB_HOLDS_LEAVES ? scb_is_traversing(state) : false);
}

#endif
#endif
