/* On NVIDIA, lanes that have no ray left to take steal subtrees or leaves from busy ones, for
 * SCB_GOAL_CLOSEST and SCB_GOAL_ANY. That leaves only a state's hit meaningful, and of any hit only
 * whether there is one. */
#ifndef SCB_TRAVERSAL_STEALING_CL
#define SCB_TRAVERSAL_STEALING_CL

#include "traversal/steps.cl"

/* A filter may ask which work-item it runs in. */
#if defined(SCB_HAS_TEAMS) && !SCB_IS_FAR && !defined(SCB_FILTER)
#define SCB_STEALS_WORK

enum { SCB_MIN_THIEVES = 12 }; /* Idle lanes that make stealing worth its cost. */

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
    SCB_COPY_3(SCB_COPY_WORD, state->box_ray.half_slopes);
    SCB_COPY_3(SCB_COPY_WORD, state->box_ray.near_bytes);
    SCB_COPY_WORD(state->shear.axis);
    SCB_COPY_FLOAT(state->shear.x);
    SCB_COPY_FLOAT(state->shear.y);
    SCB_COPY_FLOAT(state->tmin);
    SCB_COPY_FLOAT(state->hit.t);
}

/* Whether more than one node or leaf is waiting. */
SCB_INLINE bool scb_has_spare_work(const scb_traversal *state)
{
    /* Work within an instance means nothing without the stack below it. */
    if (SCB_HAS(LINKS) ? state->is_in_instance : false)
        return false;
    uint pending = SCB_PENDING(state->nodes) | SCB_PENDING(state->leaves) << 8 |
                   SCB_PENDING(state->later_leaves) << 16;
    return state->depth > 0 || (pending & (pending - 1));
}

/* Of two or more slots, some but not all: those in `near_half` if it can. */
SCB_INLINE uint scb_nearer_slots(uint slots, uint near_half)
{
    uint near = slots & near_half;
    return near && near != slots ? near : slots & -slots;
}

/* If it `gives`, a lane parts with the work that would come last: nodes if there are any, or else
 * leaves. A group is split only if it is all that is left. */
SCB_INLINE scb_siblings scb_give_up_work(scb_traversal *state, const scb_siblings *stack,
                                         scb_goal goal, bool gives)
{
    bool of_nodes = SCB_PENDING(state->nodes);
    bool of_later = !of_nodes & (SCB_PENDING(state->later_leaves) != 0);
    scb_siblings given = state->leaves;
    if (of_later)
        given = state->later_leaves;
    if (of_nodes)
        given = state->nodes;
    bool is_last = of_nodes ? !SCB_PENDING(state->leaves) : !of_later;
    uint near_half = goal == SCB_GOAL_ANY ? 0x0f : state->near_half;
    given.slots ^= is_last ? scb_nearer_slots(SCB_PENDING(given), near_half) : 0;
    uint gone = (gives & (state->depth == 0)) ? SCB_PENDING(given) : 0;
    state->nodes.slots ^= of_nodes ? gone : 0;
    state->later_leaves.slots ^= of_later ? gone : 0;
    state->leaves.slots ^= (of_nodes | of_later) ? 0 : gone;
    if (gives & (state->depth > 0))
        given = stack[--state->depth];
    return given;
}

/* Pairs idle lanes with victims, in order. `owner` is the lane whose ray a lane traverses. */
SCB_INLINE void scb_steal(uint team, scb_traversal *state, const scb_siblings *stack, scb_goal goal,
                          bool masks_differ, uint idle, uint victims, uint *owner)
{
    uint self = scb_native_lane();
    bool is_idle = idle >> self & 1, is_victim = victims >> self & 1;
    uint rank = popcount((is_idle ? idle : victims) & ((1U << self) - 1));
    uint pair = scb_native_match(team, (is_idle | is_victim) ? rank : SCB_NONE);
    bool steals = is_idle & ((pair & victims) != 0);
    uint lane = scb_highest_bit(steals ? pair & victims : 1U << self);
    bool steals_nodes = scb_native_ballot(team, SCB_PENDING(state->nodes)) >> lane & 1;
    scb_siblings stolen = scb_give_up_work(state, stack, goal, is_victim & ((pair & idle) != 0));
    SCB_COPY_WORD(stolen.first);
    SCB_COPY_WORD(stolen.slots);
    SCB_COPY_WORD(*owner);
    scb_copy_ray(team, state, lane);
    /* A thief's last traversal may have stopped within an instance. */
    if (SCB_HAS(LINKS) ? steals : false) {
        state->placement = 0;
        state->is_in_instance = false;
    }
    if (SCB_HAS(LINKS) ? true : masks_differ)
        SCB_COPY_WORD(state->mask);
    /* Any goal takes instance leaves in order, and a lane that never had a ray has none. */
    if (SCB_HAS(LINKS) ? true : goal != SCB_GOAL_ANY) {
        SCB_COPY_WORD(state->near_half);
        SCB_COPY_WORD(state->slot_order);
    }
    if (steals & steals_nodes)
        state->nodes = stolen;
    if (steals & !steals_nodes)
        state->leaves = stolen;
}

/* The nearest hit so far of a lane's own ray lies at the end of the stack, which saves five
 * registers. */
enum { SCB_OWN_HIT = SCB_STACK_SIZE - SCB_HIT_ENTRIES };

SCB_INLINE scb_hit scb_load_own_hit(const scb_siblings *stack)
{
    const scb_siblings *own = stack + SCB_OWN_HIT;
    return (scb_hit){as_float(own[2].first), as_float(own[0].first), as_float(own[0].slots),
                     own[1].first, own[1].slots};
}

SCB_INLINE void scb_store_own_hit(scb_siblings *stack, const scb_hit *hit)
{
    scb_siblings *own = stack + SCB_OWN_HIT;
    own[0] = (scb_siblings){as_uint(hit->u), as_uint(hit->v)};
    own[1] = (scb_siblings){hit->triangle, hit->placement};
    own[2].first = as_uint(hit->t);
}

/* Passes new hits to the owners of their rays, and the owners' t back to all who work for them. */
SCB_INLINE void scb_deliver_hits(uint team, scb_traversal *state, scb_siblings *stack, uint owner)
{
    uint self = scb_native_lane();
    bool has_hit = state->hit.triangle != SCB_NONE;
    if (!scb_native_ballot(team, has_hit))
        return;
    scb_hit own = scb_load_own_hit(stack);
    if (has_hit & (owner == self) & scb_precedes(state->hit, own))
        own = state->hit;
    SCB_FOR_BITS (lane, scb_native_ballot(team, has_hit & (owner != self))) {
        scb_hit hit = state->hit;
        SCB_COPY_FLOAT(hit.t);
        SCB_COPY_FLOAT(hit.u);
        SCB_COPY_FLOAT(hit.v);
        SCB_COPY_WORD(hit.triangle);
        SCB_COPY_WORD(hit.placement);
        if ((scb_native_shuffle(team, owner, lane) == self) & scb_precedes(hit, own))
            own = hit;
    }
    scb_store_own_hit(stack, &own);
    float t = as_float(scb_native_shuffle(team, as_uint(own.t), owner));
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

/* What a lane knows once its team has begun to steal. Until then, each hit is its finder's own. */
typedef struct scb_sharing {
    bool has_begun;
    uint owner;    /* The lane whose ray this one traverses. */
    uint occluded; /* For SCB_GOAL_ANY: a bit for each owner. */
} scb_sharing;

SCB_INLINE void scb_begin_sharing(uint team, scb_traversal *state, scb_siblings *stack,
                                  scb_goal goal, scb_sharing *sharing)
{
    sharing->has_begun = true;
    sharing->owner = scb_native_lane();
    if (goal == SCB_GOAL_ANY)
        sharing->occluded = scb_native_ballot(team, state->hit.triangle != SCB_NONE);
    else
        scb_store_own_hit(stack, &state->hit);
    state->hit = (scb_hit){state->hit.t, 0, 0, SCB_NONE, SCB_NONE};
}

SCB_INLINE void scb_deliver(uint team, scb_traversal *state, scb_siblings *stack, scb_goal goal,
                            scb_sharing *sharing)
{
    if (goal == SCB_GOAL_ANY)
        scb_deliver_occlusion(team, state, sharing->owner, &sharing->occluded);
    else
        scb_deliver_hits(team, state, stack, sharing->owner);
}

/* To follow a turn; false once all lanes have finished. Without `masks_differ` all must have the
 * same mask, which then takes no register. */
SCB_INLINE bool scb_share_work(uint team, scb_traversal *state, scb_siblings *stack, scb_goal goal,
                               bool masks_differ, scb_sharing *sharing)
{
    if (sharing->has_begun)
        scb_deliver(team, state, stack, goal, sharing);
    uint idle = scb_native_ballot(team, !scb_is_traversing(state) & !scb_holds_leaf(state));
    uint victims =
        popcount(idle) < SCB_MIN_THIEVES ? 0 : scb_native_ballot(team, scb_has_spare_work(state));
    if (victims) {
        if (!sharing->has_begun)
            scb_begin_sharing(team, state, stack, goal, sharing);
        scb_steal(team, state, stack, goal, masks_differ, idle, victims, &sharing->owner);
    }
    return idle != team;
}

/* Gives each lane the hit of its own ray. */
SCB_INLINE void scb_end_sharing(uint team, scb_traversal *state, scb_siblings *stack, scb_goal goal,
                                scb_sharing *sharing)
{
    if (!sharing->has_begun)
        return;
    if (goal == SCB_GOAL_ANY)
        state->hit.triangle = sharing->occluded >> scb_native_lane() & 1 ? 0 : SCB_NONE;
    else
        state->hit = scb_load_own_hit(stack);
}

#undef SCB_COPY_WORD
#undef SCB_COPY_FLOAT
#undef SCB_COPY_3

#endif
#endif
