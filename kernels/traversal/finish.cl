/* scb_finish_traversal, for SCB_GOAL_CLOSEST and SCB_GOAL_ANY where a lane has just started its one
 * ray, and has no other to take when that ends. It leaves only the state's hit meaningful, and of
 * any hit only whether there is one. `masks_differ` is that of scb_share_work. */
#ifndef SCB_TRAVERSAL_FINISH_CL
#define SCB_TRAVERSAL_FINISH_CL

#include "traversal/stealing.cl"

#ifdef SCB_STEALS_WORK

/* The lanes that may still lack a leaf when a leaf step begins. Coherent rays find theirs at about
 * the same time, and gain more from knowing their hits early. */
enum { SCB_SCATTERED_SEEKERS = 6, SCB_COHERENT_SEEKERS = 16 };

/* Whether a quarter of the lanes that have work hold a leaf. */
SCB_INLINE bool scb_enough_lanes_hold(uint team, const scb_traversal *state)
{
    return 3 * popcount(scb_native_ballot(team, scb_holds_leaf(state))) >=
           popcount(scb_native_ballot(team, scb_can_step(state)));
}

/* scb_take_turn, with as many node steps as it takes for most lanes to find a leaf. */
SCB_INLINE void scb_take_team_turn(scb_scene scene, uint team, scb_traversal *state,
                                   scb_siblings *stack, scb_goal goal, bool is_coherent)
{
    uint seekers;
    do {
        if (!scb_holds_leaf(state))
            scb_step_ahead(scene, state, stack, goal);
        seekers =
            popcount(scb_native_ballot(team, scb_can_step(state) & !scb_wants_leaf_step(state)));
    } while ((seekers > SCB_COHERENT_SEEKERS) | (!is_coherent & (seekers > SCB_SCATTERED_SEEKERS)));
    if (!scb_holds_leaf(state))
        scb_catch_up(scene, state, stack, goal);
    if (SCB_HOLDS_LEAVES ? scb_enough_lanes_hold(team, state) : false)
        scb_test_held_leaf(scene, state, goal, 0);
}

SCB_INLINE bool scb_share_order(uint team, const scb_traversal *state)
{
    uint other = scb_native_shuffle(team, state->slot_order, scb_highest_bit(team));
    return !scb_native_ballot(team, other != state->slot_order);
}

SCB_INLINE void scb_finish_traversal(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                     scb_goal goal, bool masks_differ)
{
    const uint team = scb_native_team();
    bool is_coherent = goal == SCB_GOAL_CLOSEST && scb_share_order(team, state);
    scb_sharing sharing = {false, 0, 0};
    /* The root needs no order, stack or vote, and saying so makes its step shorter. */
    if (SCB_HAS(LINKS) ? false : SCB_PENDING(state->nodes)) {
        state->nodes = scb_root_group(state->nodes.first);
        scb_node_step(scene, state, stack, goal, false);
    }
    do
        scb_take_team_turn(scene, team, state, stack, goal, is_coherent);
    while (scb_share_work(team, state, stack, goal, masks_differ, &sharing));
    scb_end_sharing(team, state, stack, goal, &sharing);
}

#else

SCB_INLINE void scb_finish_traversal(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                     scb_goal goal, bool masks_differ)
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
