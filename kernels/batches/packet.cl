/* A warp's rays as one packet, after Wald, Boulos and Shirley (2007). Interval arithmetic bounds
 * them all, so each lane can test another box: eight lanes take a node, and a warp takes several
 * nodes a step. Leaves, and nodes that are small beside the packet, are handed over to the single
 * rays, which go on in lockstep. */
#ifndef SCB_BATCHES_PACKET_CL
#define SCB_BATCHES_PACKET_CL

#include "arch/warp.cl"
#include "traversal/steps.cl"

enum {
    SCB_PACKET_STACK = 109,   /* Nodes. When it is full, single rays take the rest. */
    SCB_HAND_OVER_WIDTHS = 4, /* The size of a small node, in widths of the packet. */
    SCB_LOCKSTEP_LANES = 23,  /* Of 32 lanes, those that must be busy for lockstep to pay. */
    SCB_HELD_LEAF_STEPS = 16, /* What testing a held leaf counts as. */
    SCB_PACKET_STEP_GAIN = 16 /* Lane steps that a step of the packet saves. */
};

/* Its distances are depths: they count along the axis that all its rays mostly follow. */
typedef struct scb_packet {
    float4 origin;     /* w: the least depth of a ray's start. */
    float4 radius;     /* Of the box around `origin` that holds all origins. w: its width. */
    float4 low_slope;  /* Depth for a unit of each axis, to bound that at a box's low planes. */
    float4 high_slope; /* The same for the high planes. w: the width gained with a unit of depth. */
} scb_packet;

/* A warp's local memory. */
typedef struct scb_warp_memory {
    scb_packet packet;
    uint words[SCB_WARP_WORDS];
    uint stack[SCB_PACKET_STACK];
} scb_warp_memory;

/* A lane's share of a step: one slot of a node. */
typedef struct scb_packet_slot {
    uint child;  /* If it is a node. */
    float depth; /* At which the packet enters the box. */
    bool is_hit;
    bool is_for_packet;
} scb_packet_slot;

SCB_INLINE float scb_depth_at(const scb_traversal *state, float t)
{
    return t * fabs(scb_depth_per_t(state));
}

/* Whether all lanes are `fit`, and their rays share an octant and their main axis. */
SCB_INLINE bool scb_is_coherent(scb_warp *warp, const scb_traversal *state, bool fit)
{
    uint order = state->slot_order ^ state->near_half;
    return !scb_ballot(warp, (order != scb_broadcast(warp, order, 0)) | !fit);
}

/* For traversals that have just been started. */
SCB_INLINE bool scb_forms_packet(scb_warp *warp, const scb_traversal *state)
{
    return scb_is_coherent(warp, state, scb_is_traversing(state) & (state->tmin >= 0));
}

SCB_INLINE float scb_middle_lane(scb_warp *warp, float value)
{
    return as_float(scb_broadcast(warp, as_uint(value), SCB_WARP_SIZE / 2));
}

SCB_INLINE float3 scb_warp_largest3(scb_warp *warp, float3 v)
{
    float x = scb_warp_largest(warp, v.x), y = scb_warp_largest(warp, v.y);
    return (float3)(x, y, scb_warp_largest(warp, v.z));
}

SCB_INLINE float3 scb_warp_smallest3(scb_warp *warp, float3 v)
{
    float x = scb_warp_smallest(warp, v.x), y = scb_warp_smallest(warp, v.y);
    return (float3)(x, y, scb_warp_smallest(warp, v.z));
}

/* The depth beyond which no ray looks. */
SCB_INLINE float scb_packet_far(scb_warp *warp, const scb_traversal *state, scb_goal goal)
{
    bool is_done = goal == SCB_GOAL_ANY && state->hit.triangle != SCB_NONE;
    return scb_warp_largest(warp, is_done ? 0 : fabs(scb_depth_at(state, state->hit.t)));
}

SCB_INLINE float3 scb_origin_distances(const scb_traversal *state, float3 point)
{
    float3 distances = fabs(state->origin - point);
    return SCB_IS_FAR ? distances + fabs(scb_precise_origin(state).residual.xyz) : distances;
}

SCB_INLINE scb_packet scb_make_packet(scb_warp *warp, const scb_traversal *state)
{
    float3 origin;
    origin.x = scb_middle_lane(warp, state->origin.x);
    origin.y = scb_middle_lane(warp, state->origin.y);
    origin.z = scb_middle_lane(warp, state->origin.z);
    float3 radius = scb_warp_largest3(warp, scb_origin_distances(state, origin));
    float3 size = fabs(state->direction);
    /* A finite slope keeps 0 * infinity out; it bends a ray by far less than the margin. */
    float3 per_depth = fmax(size * scb_reciprocal(scb_largest(size)), 0x1p-40f);
    float3 most = scb_warp_largest3(warp, per_depth), least = scb_warp_smallest3(warp, per_depth);
    int3 is_negative = as_int3(state->direction);
    float near = scb_warp_smallest(warp, fabs(scb_depth_at(state, state->tmin)));
    return (scb_packet){
        (float4)(origin, near), (float4)(radius, 2 * scb_largest(radius)),
        (float4)(scb_reciprocals(select(most, -least, is_negative)), 0),
        (float4)(scb_reciprocals(select(least, -most, is_negative)), scb_largest(most - least))};
}

/* The margin is that of box_test.cl, for the farthest of the origins. */
SCB_INLINE scb_packet_slot scb_test_slot(scb_scene scene, const scb_packet packet, uint index,
                                         uint slot)
{
    scb_node node = scb_fetch_node(scene, index);
    uint3 planes = scb_fetch_slot(scene, index, slot);
    float cell = scb_cell_size(&node);
    float3 corner = scb_node_corner(&node) - packet.origin.xyz;
    float extent =
        fabs(corner.x) + fabs(corner.y) + fabs(corner.z) + fma(256, cell, 2 * packet.radius.w);
    float3 margin = fma(extent, 0x1p-19f, packet.radius.xyz);
    float3 low_cells = convert_float3(planes & 255), high_cells = convert_float3(planes >> 8);
    float3 low = (fma(low_cells, cell, corner) - margin) * packet.low_slope.xyz;
    float3 high = (fma(high_cells, cell, corner) + margin) * packet.high_slope.xyz;
    float3 near = fmin(low, high), far = fmax(low, high);
    float depth = fmax(scb_largest(near), packet.origin.w);
    bool is_node = node.head.y >> slot & 1, is_leaf = node.head.z >> slot & 1;
    float width = fma(depth, packet.high_slope.w, packet.radius.w);
    bool is_small = scb_largest(high_cells - low_cells) * cell < SCB_HAND_OVER_WIDTHS * width;
    return (scb_packet_slot){
        .child = scb_first_node(&node) + scb_bit_count(node.head.y & ((1U << slot) - 1)),
        .depth = depth,
        .is_hit = (is_node | is_leaf) & (depth <= fmin(fmin(far.x, far.y), far.z)),
        .is_for_packet = is_node & !is_small};
}

/* The lanes whose boxes come after this lane's: later nodes, and farther slots of its own. */
SCB_INLINE scb_lanes scb_farther_lanes(const scb_traversal *state)
{
    uint slot = SCB_LANE % SCB_BVH_WIDTH;
    uint far_half = state->near_half ^ 255;
    bool is_near = state->near_half >> slot & 1;
    uint rank_byte = scb_highest_bit(state->slot_order & 0x01010101U << slot) & ~7U;
    uint later = state->slot_order & ((1U << rank_byte) - 1);
    later = (later | later >> 8 | later >> 16) & 255;
    later = is_near ? later | far_half : later & far_half;
    return ((scb_lanes)later | ~(scb_lanes)255) << (SCB_LANE - slot);
}

/* Traverses some `slots` of a node with a single ray, and returns its steps. */
SCB_INLINE uint scb_hand_over(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                              scb_goal goal, uint index, uint slots)
{
    scb_node node = scb_fetch_node(scene, index);
    bool is_done = goal == SCB_GOAL_ANY && state->hit.triangle != SCB_NONE;
    scb_queue_children(state, &node, is_done ? 0 : slots);
    uint steps = 0;
    do {
        for (; scb_can_step(state); steps++)
            scb_step_or_hold(scene, state, stack, goal, 0);
        steps += scb_holds_leaf(state) ? SCB_HELD_LEAF_STEPS : 0;
        scb_test_held_leaf(scene, state, goal, 0);
    } while (SCB_HOLDS_LEAVES ? scb_is_traversing(state) : false);
    return steps;
}

/* Moves the roots to the warp's stack, and returns their number. The movable tree's may be on each
 * ray's own stack. */
SCB_INLINE uint scb_start_packet(scb_warp *warp, local scb_warp_memory *memory,
                                 scb_traversal *state, const scb_siblings *stack)
{
    scb_packet packet = scb_make_packet(warp, state);
    uint count = 1 + (SCB_HAS_MOVABLE_ROOT ? scb_broadcast(warp, state->depth, 0) : 0);
    if (SCB_LANE == 0)
        memory->packet = packet;
    if (SCB_LANE < count)
        memory->stack[SCB_LANE] = SCB_LANE + 1 < count ? stack[0].first : state->nodes.first;
    scb_stop_traversal(state);
    return count;
}

/* Finishes traversals that form a packet. Returns the lane steps that this gained, or lost,
 * against refilling. */
SCB_INLINE int scb_trace_packet(scb_scene scene, scb_warp *warp, local scb_warp_memory *memory,
                                scb_traversal *state, scb_siblings *stack, scb_goal goal)
{
    const scb_lanes farther = scb_farther_lanes(state);
    float far = scb_packet_far(warp, state, goal);
    int gain = 0;
    for (uint top = scb_start_packet(warp, memory, state, stack); top > 0;) {
        scb_warp_barrier();
        uint slot = SCB_LANE % SCB_BVH_WIDTH, place = SCB_LANE / SCB_BVH_WIDTH;
        uint index = memory->stack[top - min(place + 1, top)];
        scb_packet_slot tested = scb_test_slot(scene, memory->packet, index, slot);
        bool is_hit = tested.is_hit & (place < top) & (tested.depth <= far);
        top -= min(top, SCB_WARP_SIZE / SCB_BVH_WIDTH);
        bool is_pushed = is_hit & tested.is_for_packet & (top + SCB_WARP_SIZE <= SCB_PACKET_STACK);
        scb_lanes pushed = scb_ballot(warp, is_pushed);
        scb_lanes left = scb_ballot(warp, is_hit & !is_pushed);
        scb_warp_barrier();
        if (is_pushed)
            memory->stack[top + popcount(pushed & farther)] = tested.child;
        top += (uint)popcount(pushed);
        gain += SCB_PACKET_STEP_GAIN;
        while (left) {
            uint lane = scb_lowest_lane(left) & -SCB_BVH_WIDTH;
            uint steps = scb_hand_over(scene, state, stack, goal, scb_broadcast(warp, index, lane),
                                       (uint)(left >> lane));
            gain += (int)(scb_warp_sum(warp, steps) * 32 / SCB_WARP_SIZE);
            gain -= (int)scb_warp_max(warp, steps) * SCB_LOCKSTEP_LANES;
            far = scb_packet_far(warp, state, goal);
            left &= ~((scb_lanes)255 << lane) & scb_ballot(warp, tested.depth <= far);
        }
    }
    return gain;
}

#endif
