/* Coherent rays as a packet on a CPU, after Wald, Slusallek, Benthin and Wagner (2001). The packet
 * only finds which rays may hit which leaves. Each of those rays then takes the test that it would
 * take alone, so the hits are the same. */
#ifndef SCB_BATCHES_VECTOR_PACKET_CL
#define SCB_BATCHES_VECTOR_PACKET_CL

#include "batches/vector_rays.cl"
#include "traversal/steps.cl"

enum { SCB_PACKET_STEP_COST = 4 }; /* In steps of a single ray. */

/* A node on the packet's path, or the way into a tree. Sets of rays have a bit for each lane. */
typedef struct scb_packet_level {
    scb_packet_boxes boxes;
    scb_siblings nodes;
    scb_siblings leaves;
    uint rays;   /* That came to the node, or have yet to go into the tree. */
    uint root;   /* Of that tree; SCB_NONE at a node. */
    uint guests; /* That are in the tree's instance, and must return from it. */
} scb_packet_level;

typedef struct scb_packet_traversal {
    scb_vector_packet *packet;
    scb_traversal *states; /* Each ray keeps its hit here, and its outer spaces on its stack. */
    scb_siblings (*stacks)[SCB_STACK_SIZE];
    scb_packet_level *levels;
    uint depth;
    uint live; /* The rays that have not finished. */
    int gain;  /* The steps of single rays that were saved, or lost. */
} scb_packet_traversal;

SCB_INLINE void scb_push_tree(scb_packet_traversal *t, uint root, uint rays, uint guests)
{
    scb_packet_level *level = &t->levels[t->depth++];
    level->root = root;
    level->rays = rays;
    level->guests = guests;
}

SCB_INLINE void scb_packet_node_step(scb_scene scene, scb_packet_traversal *t, uint rays,
                                     uint index)
{
    const scb_node node = scb_fetch_node(scene, index);
    scb_prefetch_children(scene, &node);
    scb_packet_level *level = &t->levels[t->depth];
    uint3 near_side = t->states[scb_lowest_bit(rays)].box_ray.near_side;
    scb_traversal queued;
    scb_queue_children(&queued, &node,
                       scb_test_packet_boxes(t->packet, rays, near_side, &node, &level->boxes));
    level->nodes = queued.nodes;
    level->leaves = queued.leaves;
    level->rays = rays;
    level->root = SCB_NONE;
    t->depth += (SCB_PENDING(queued.nodes) | SCB_PENDING(queued.leaves)) != 0;
    t->gain += (int)scb_bit_count(rays) - SCB_PACKET_STEP_COST;
    while (SCB_PENDING(queued.leaves))
        scb_prefetch_leaf(scene, scb_take_any(&queued.leaves), true);
}

/* The leaf step of a single ray that enters an instance or returns from one. */
SCB_KERNEL_BODY void scb_change_space(scb_scene scene, scb_vector_packet *packet, uint lane,
                                      scb_traversal *state, scb_siblings *stack)
{
    scb_candidates unused;
    scb_leaf_step(scene, state, stack, SCB_GOAL_LEAVES, &unused);
    scb_fill_lane(packet, lane, state);
}

SCB_INLINE void scb_packet_enter(scb_scene scene, scb_packet_traversal *t, uint rays, uint index,
                                 const scb_leaf *leaf)
{
    uint guests = 0, valid = 0;
    SCB_FOR_BITS (i, rays) {
        scb_traversal *state = &t->states[i];
        if (!(leaf->mask & state->mask))
            continue;
        state->leaves = scb_root_group(index);
        scb_change_space(scene, t->packet, i, state, t->stacks[i]);
        guests |= 1U << i;
        valid |= SCB_PENDING(state->nodes) ? 1U << i : 0;
        /* The tree is the packet's work, so to the ray itself it is finished. */
        state->nodes.slots = 0;
        scb_pop_nodes(state, t->stacks[i]);
    }
    scb_push_tree(t, leaf->index, valid, guests);
}

SCB_INLINE void scb_packet_leaf_step(scb_scene scene, scb_packet_traversal *t, uint rays,
                                     uint index, scb_goal goal)
{
    const uint3 axes = scb_permuted_axes(t->states[scb_lowest_bit(rays)].shear.axis);
    const scb_leaf leaf = scb_fetch_leaf(scene, index, axes);
    if (SCB_IS_INSTANCE_LEAF(leaf)) {
        scb_packet_enter(scene, t, rays, index, &leaf);
        return;
    }
    /* The packet's own test knows only triangles without residuals. */
    if (SCB_IS_FAR ? false : !SCB_IS_ROUND_LEAF(leaf))
        rays &= scb_packet_may_hit_quad(t->packet, axes, leaf.rows);
    SCB_FOR_BITS (i, rays) {
        scb_traversal *state = &t->states[i];
        scb_test_primitives(scene, state, index, &leaf, goal, 0);
        t->packet->far[i] = state->hit.t * state->scale;
        if (goal == SCB_GOAL_ANY && state->hit.triangle != SCB_NONE)
            t->live &= ~(1U << i);
    }
}

/* Takes the nearest child out of a `group` of the top level. Gives the rays that still need it. */
SCB_INLINE uint scb_take_child(scb_packet_traversal *t, scb_packet_level *level,
                               scb_siblings *group, uint *index)
{
    uint before = group->slots;
    *index = scb_take_nearest(&t->states[scb_lowest_bit(level->rays)], group);
    uint slot = scb_lowest_bit(before ^ group->slots);
    t->depth -= !(SCB_PENDING(level->nodes) | SCB_PENDING(level->leaves));
    int16 is_in_reach = level->boxes.entry[slot] <= SCB_LANES(t->packet->far);
    return t->live & level->boxes.lanes[slot] & scb_wide_mask(is_in_reach);
}

SCB_INLINE void scb_packet_step(scb_scene scene, scb_packet_traversal *t, scb_goal goal)
{
    scb_packet_level *level = &t->levels[t->depth - 1];
    uint index = level->root, rays = 0;
    level->rays &= t->live;
    if (!level->rays) {
        t->depth--;
        if (SCB_HAS(LINKS) ? index != SCB_NONE : false)
            SCB_FOR_BITS (i, level->guests & t->live)
                scb_change_space(scene, t->packet, i, &t->states[i], t->stacks[i]);
    } else if (index != SCB_NONE) {
        rays = scb_like_lanes(t->packet, level->rays);
        level->rays &= ~rays;
    } else if (SCB_PENDING(level->leaves)) {
        uint at_leaf = scb_take_child(t, level, &level->leaves, &index);
        if (at_leaf)
            scb_packet_leaf_step(scene, t, at_leaf, index, goal);
    } else {
        rays = scb_take_child(t, level, &level->nodes, &index);
    }
    if (rays)
        scb_packet_node_step(scene, t, rays, index);
}

/* Finishes the traversals of `rays`, which have just been started and fill `packet`. Returns the
 * steps of single rays that this saved, or lost. */
SCB_INLINE int scb_trace_vector_packet(scb_scene scene, scb_vector_packet *packet,
                                       scb_traversal *states,
                                       scb_siblings (*stacks)[SCB_STACK_SIZE], scb_goal goal,
                                       uint rays)
{
    /* As for a single ray, but both roots of the scene stay, and a node is written in any case. */
    scb_packet_level levels[SCB_STACK_SIZE + 1];
    scb_packet_traversal t = {packet, states, stacks, levels, .live = rays};
    const uint roots[2] = {scene->directory->movable_root, scene->directory->fixed_root};
    for (int i = SCB_HAS_MOVABLE_ROOT ? 0 : 1; i < 2; i++)
        if (roots[i] != SCB_NONE)
            scb_push_tree(&t, roots[i], rays, 0);
    SCB_FOR_BITS (i, rays)
        scb_stop_traversal(&states[i]);
    while (t.depth)
        scb_packet_step(scene, &t, goal);
    return t.gain;
}

#endif
