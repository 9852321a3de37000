/* The one traversal of a ray, as steps that a query or a batch kernel strings together. */
#ifndef SCB_TRAVERSAL_STEPS_CL
#define SCB_TRAVERSAL_STEPS_CL

#include "traversal/leaf_test.cl"

/* Makes the next group of nodes current, unless there is one or the tree is finished.
 * With SCB_AVOIDS_BRANCHES it reads the stack either way, and selects. */
SCB_INLINE void scb_pop_nodes(scb_traversal *state, const scb_siblings *stack)
{
    bool pops = !SCB_PENDING(state->nodes) & (state->depth != 0) & !scb_is_returning(state);
    if (!(SCB_AVOIDS_BRANCHES || pops))
        return;
    state->depth -= pops;
    scb_siblings top = stack[state->depth];
    state->nodes.first = scb_select(pops, top.first, state->nodes.first);
    state->nodes.slots = scb_select(pops, top.slots, state->nodes.slots);
    state->is_returning =
        SCB_HAS(LINKS) ? state->is_returning | (pops & (top.slots == SCB_RETURN_MARK)) : false;
}

/* Saves the siblings of the node that was just taken, if any are left. */
SCB_INLINE void scb_push_nodes(scb_traversal *state, scb_siblings *stack, scb_siblings nodes)
{
    if (SCB_AVOIDS_BRANCHES || SCB_PENDING(nodes)) {
        stack[state->depth] = nodes;
        state->depth += SCB_PENDING(nodes) != 0;
    }
}

/* The slots, empty or not, whose boxes the ray may touch. */
SCB_INLINE uint scb_test_node(scb_scene scene, scb_traversal *state, const scb_node *node)
{
#ifdef SCB_COUNT_STEPS
    state->step_count++;
#endif
    float3 corner = scb_from_origin(scene, state, scb_node_corner(node));
    return scb_test_boxes(node, corner, state->direction, &state->box_ray,
                          state->tmin * state->scale, state->hit.t * state->scale);
}

/* Tests the children of the next node. `prefetches` is for a ray that is not interleaved. */
SCB_INLINE void scb_node_step(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                              scb_goal goal, bool prefetches)
{
    scb_siblings nodes = state->nodes;
    scb_node node = scb_fetch_node(scene, scb_take_node(state, &nodes, goal));
    if (prefetches)
        scb_prefetch_children(scene, &node);
    scb_push_nodes(state, stack, nodes);
    scb_queue_children(state, &node, scb_test_node(scene, state, &node));
    scb_pop_nodes(state, stack);
}

enum { SCB_SAVED_RETURNING = 1, SCB_SAVED_MIRRORED = 2, SCB_SAVED_IN_INSTANCE = 4 };

/* Saves the ray and all that is left of its tree, before it enters an instance. */
SCB_INLINE void scb_push_ray(scb_traversal *state, scb_siblings *stack, float3 origin,
                             float3 direction)
{
    if (SCB_IS_FAR) {
        uint4 residual = as_uint4(scb_precise_origin(state).residual);
        stack[state->depth++] = (scb_siblings){residual.x, residual.y};
        stack[state->depth++] = (scb_siblings){residual.z, 0};
    }
    stack += state->depth;
    stack[0] = state->nodes;
    stack[1] = state->leaves;
    stack[2] = (scb_siblings){as_uint(origin.x), as_uint(direction.x)};
    stack[3] = (scb_siblings){as_uint(origin.y), as_uint(direction.y)};
    stack[4] = (scb_siblings){as_uint(origin.z), as_uint(direction.z)};
    uint flags = state->is_returning * SCB_SAVED_RETURNING +
                 state->is_mirrored * SCB_SAVED_MIRRORED +
                 state->is_in_instance * SCB_SAVED_IN_INSTANCE;
    stack[5] = (scb_siblings){state->placement, flags};
    stack[6] = (scb_siblings){state->mask, SCB_RETURN_MARK};
    state->depth += 7;
}

SCB_INLINE void scb_pop_ray(scb_traversal *state, const scb_siblings *stack, float3 *origin,
                            float3 *direction)
{
    state->mask = state->nodes.first; /* From the top entry, which was popped as a group. */
    state->depth -= 6;
    stack += state->depth;
    state->nodes = stack[0];
    state->leaves = stack[1];
    *origin = as_float3((uint3)(stack[2].first, stack[3].first, stack[4].first));
    *direction = as_float3((uint3)(stack[2].slots, stack[3].slots, stack[4].slots));
    state->placement = stack[5].first;
    state->is_returning = stack[5].slots & SCB_SAVED_RETURNING;
    state->is_in_instance = stack[5].slots & SCB_SAVED_IN_INSTANCE;
    state->is_mirrored = stack[5].slots & SCB_SAVED_MIRRORED;
    if (SCB_IS_FAR) {
        state->depth -= 2;
        uint3 residual = (uint3)(stack[-2].first, stack[-2].slots, stack[-1].first);
        scb_keep_residual(state, scb_precise_point(*origin, as_float3(residual)));
    }
}

/* Enters one instance, or returns from one. Or it takes a leaf of primitives, and is true. */
SCB_INLINE bool scb_reach_primitives(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                     scb_goal goal, uint *index, scb_leaf *leaf)
{
    float3 origin, direction;
    if (SCB_HAS(LINKS) && !SCB_PENDING(state->leaves)) {
        scb_pop_ray(state, stack, &origin, &direction);
        state->is_mirrored &= goal == SCB_GOAL_SIDES; /* So that other goals keep no register. */
    } else {
#ifdef SCB_COUNT_STEPS
        state->step_count++;
#endif
        *index = scb_take_leaf(state, &state->leaves);
        *leaf = scb_fetch_leaf(scene, *index, scb_permuted_axes(scb_afresh(state->shear.axis)));
        if (!SCB_IS_INSTANCE_LEAF(*leaf))
            return true;
        if (!(leaf->mask & state->mask))
            return false;
        direction = state->direction * state->scale;
        scb_push_ray(state, stack, state->origin, direction);
        if (SCB_IS_FAR)
            origin = scb_keep_residual(
                state, scb_point_within(scene, *index, leaf, scb_precise_origin(state)));
        else
            origin = scb_to_instance_space(leaf, state->origin - scb_leaf_translation(leaf));
        direction = scb_to_instance_space(leaf, direction);
        state->placement += leaf->placement;
        state->mask &= leaf->mask;
        if (goal == SCB_GOAL_SIDES)
            state->is_mirrored ^= scb_leaf_mirrors(leaf);
        state->nodes = scb_root_group(leaf->index);
        state->leaves.slots = 0;
        state->is_returning = false;
        state->is_in_instance = true;
    }
    if (!scb_set_ray(state, origin, direction)) {
        state->nodes.slots = 0;
        scb_pop_nodes(state, stack);
    }
    return false;
}

/* Tests one leaf's primitives, enters one instance, or returns from one. */
SCB_INLINE void scb_leaf_step(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                              scb_goal goal, scb_candidates *found)
{
    /* Left undefined, these would hold a dozen of a GPU's registers throughout the traversal. */
    uint index = 0;
    scb_leaf leaf = {0};
    if (scb_reach_primitives(scene, state, stack, goal, &index, &leaf))
        scb_test_primitives(scene, state, index, &leaf, goal, found);
}

/* scb_step, but a leaf may be left held. */
SCB_INLINE void scb_step_or_hold(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                 scb_goal goal, scb_candidates *found)
{
    if (!scb_wants_leaf_step(state))
        scb_node_step(scene, state, stack, goal, true);
    if (scb_wants_leaf_step(state))
        scb_leaf_step(scene, state, stack, goal, found);
}

/* Advances an unfinished traversal by at most one node and one leaf. */
SCB_INLINE void scb_step(scb_scene scene, scb_traversal *state, scb_siblings *stack, scb_goal goal,
                         scb_candidates *found)
{
    scb_step_or_hold(scene, state, stack, goal, found);
    scb_test_held_leaf(scene, state, goal, found);
}

/* A node step that may run ahead of a waiting group of leaves, until it finds a second one: the
 * speculative traversal of Aila and Laine (2009). Instance leaves are never put off. */
SCB_INLINE void scb_step_ahead(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                               scb_goal goal)
{
    scb_siblings waiting = state->leaves;
    if (!SCB_PENDING(state->nodes) || SCB_PENDING(SCB_HAS(LINKS) ? waiting : state->later_leaves))
        return;
    scb_node_step(scene, state, stack, goal, false);
    if (SCB_HAS(LINKS) ? false : SCB_PENDING(waiting)) {
        state->later_leaves = state->leaves;
        state->leaves = waiting;
    }
}

/* The leaf step that goes with scb_step_ahead. */
SCB_INLINE void scb_catch_up(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                             scb_goal goal)
{
    if (!scb_wants_leaf_step(state))
        return;
    scb_leaf_step(scene, state, stack, goal, 0);
    if (SCB_HAS(LINKS) ? false : !SCB_PENDING(state->leaves)) {
        state->leaves = state->later_leaves;
        state->later_leaves.slots = 0;
    }
}

/* scb_step for the lanes of a GPU whose rays go separate ways. With two node steps to a leaf step,
 * more of them have a leaf when its turn comes. Not to be mixed with scb_step. The caller chooses
 * when to test a leaf that is held; until then the ray waits. */
SCB_INLINE void scb_take_turn(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                              scb_goal goal)
{
    if (scb_holds_leaf(state))
        return;
    scb_step_ahead(scene, state, stack, goal);
    scb_step_ahead(scene, state, stack, goal);
    scb_catch_up(scene, state, stack, goal);
}

/* Traverses to the end, or for SCB_GOAL_ALL until something is found. */
SCB_INLINE void scb_traverse(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                             scb_goal goal, scb_candidates *found)
{
    while (scb_is_traversing(state) && !(goal == SCB_GOAL_ALL && found->count))
        scb_step(scene, state, stack, goal, found);
}

#endif
