/* Persistent warps, which take new rays as their lanes finish, after Aila and Laine (2009). That
 * keeps lanes busy on incoherent rays, but makes a camera's rays diverge. So a warp traces packets
 * for as long as its rays form them and they pay. */
#ifndef SCB_BATCHES_PERSISTENT_CL
#define SCB_BATCHES_PERSISTENT_CL

#include "batches/batch.cl"
#include "batches/packet.cl"

enum {
    SCB_CLAIMED_ROWS = 64, /* Rows that one atomic addition claims; a multiple of any warp. */
    SCB_TAIL_ROWS = 16,    /* For each lane: the end of the batch, where claims are smaller. */
    SCB_IDLE_LANES = 10,   /* Of 32 lanes, the idle ones that make new rays worth fetching. */
    SCB_MAX_CREDIT = 512,  /* Lane steps that a warp may lose before it gives up packets. */
    SCB_PAUSE_CLAIMS = 16  /* Claims before it tries them again. */
};

/* The rays that a warp has claimed and not started, counted from the batch's first. */
typedef struct scb_supply {
    global uint *claimed; /* By all warps. */
    uint count;           /* Of the batch. Claims may pass it. */
    uint next;
    uint left;
} scb_supply;

/* Near the batch's end a warp claims less, so that all finish together. */
SCB_INLINE void scb_resupply(scb_warp *warp, scb_supply *supply)
{
    bool is_near_end = supply->next + (uint)get_global_size(0) * SCB_TAIL_ROWS >= supply->count;
    supply->left = is_near_end ? SCB_WARP_SIZE : SCB_CLAIMED_ROWS;
    uint first = SCB_LANE == 0 ? atomic_add(supply->claimed, supply->left) : 0;
    supply->next = scb_broadcast(warp, first, 0);
}

/* Takes up to `wanted` rays, and returns how many. The lane of that `rank` among them receives its
 * ray's `index`. */
SCB_INLINE uint scb_take_rays(scb_supply *supply, uint wanted, uint rank, uint *index)
{
    uint taken = min(wanted, supply->left);
    if (rank < taken)
        *index = supply->next + rank;
    supply->next += taken;
    supply->left -= taken;
    return taken;
}

/* Goes on until at most `least_busy` lanes can. Those that hold a leaf count as idle, and then test
 * their leaves together. Gives the lanes that have not finished: none, if `least_busy` is 0. */
SCB_INLINE scb_lanes scb_take_turns(scb_scene scene, scb_warp *warp, scb_traversal *state,
                                    scb_siblings *stack, scb_goal goal, uint least_busy)
{
    scb_lanes busy;
    do {
        do {
            scb_take_turn(scene, state, stack, goal);
            busy = scb_ballot(warp, scb_can_step(state));
        } while (popcount(busy) > least_busy);
        if (!SCB_HOLDS_LEAVES)
            break;
        scb_test_held_leaf(scene, state, goal, 0);
        busy = scb_ballot(warp, scb_is_traversing(state));
    } while (busy && least_busy == 0);
    return busy;
}

/* Refills idle lanes until the batch ends or, after `pause` claims, the rays look coherent. Then
 * it finishes the rays that it has claimed. */
SCB_INLINE void scb_trace_scattered(scb_scene scene, scb_warp *warp, const scb_batch *batch,
                                    scb_supply *supply, scb_siblings *stack, scb_goal goal,
                                    int pause)
{
    scb_traversal state = {.held_leaf = SCB_NONE};
    uint row = SCB_NONE;
    scb_lanes busy = 0;
    for (bool refills = true; refills;) {
        uint wanted = SCB_WARP_SIZE - (uint)popcount(busy);
        uint rank = (uint)popcount(~busy & scb_lanes_below(SCB_LANE)), index = SCB_NONE;
        uint taken = scb_take_rays(supply, wanted, rank, &index);
        if (taken < wanted) {
            refills = supply->next < supply->count &&
                      (--pause >= 0 || !scb_is_coherent(warp, &state, true));
            if (refills) {
                scb_resupply(warp, supply);
                scb_take_rays(supply, wanted - taken, rank - taken, &index);
            }
        }
        if (!scb_is_traversing(&state)) {
            if (row != SCB_NONE)
                scb_finish_row(batch, row, &state, goal);
            row = index < supply->count ? scb_batch_row(batch, index) : SCB_NONE;
            if (index < supply->count)
                scb_start_row(scene, batch, row, &state, stack);
        }
        uint least_busy = refills ? SCB_WARP_SIZE * (32 - SCB_IDLE_LANES) / 32 : 0;
        busy = scb_take_turns(scene, warp, &state, stack, goal, least_busy);
    }
    if (row != SCB_NONE)
        scb_finish_row(batch, row, &state, goal);
}

/* Traces packets until the next rays form none. False if they stopped paying. */
SCB_INLINE bool scb_trace_coherent(scb_scene scene, scb_warp *warp, local scb_warp_memory *memory,
                                   const scb_batch *batch, scb_supply *supply, scb_siblings *stack,
                                   scb_goal goal)
{
    int credit = SCB_MAX_CREDIT / 4;
    while (credit >= 0) {
        if (supply->left == 0)
            scb_resupply(warp, supply);
        if (supply->next + SCB_WARP_SIZE > supply->count)
            break;
        uint row = scb_batch_row(batch, supply->next + SCB_LANE);
        scb_traversal state;
        scb_start_row(scene, batch, row, &state, stack);
        if (!scb_forms_packet(warp, &state))
            break;
        credit += scb_trace_packet(scene, warp, memory, &state, stack, goal);
        credit = min(credit, (int)SCB_MAX_CREDIT);
        scb_finish_row(batch, row, &state, goal);
        supply->next += SCB_WARP_SIZE;
        supply->left -= SCB_WARP_SIZE;
    }
    return credit >= 0;
}

SCB_INLINE void scb_trace_rows(scb_scene scene, const scb_batch *batch, global uint *claimed,
                               local scb_warp_memory *memory, scb_goal goal)
{
    memory += SCB_WARP_INDEX % SCB_MAX_WARPS;
    scb_warp warp = scb_start_warp(&memory->words[0]);
    scb_supply supply = {claimed, scb_batch_count(batch), 0, 0};
    scb_siblings stack[SCB_STACK_SIZE];
    const bool has_packets = SCB_WARP_SIZE % SCB_BVH_WIDTH == 0;
    do {
        int pause = INT_MAX;
        if (has_packets) {
            bool paid = scb_trace_coherent(scene, &warp, memory, batch, &supply, stack, goal);
            pause = paid ? 0 : SCB_PAUSE_CLAIMS;
        }
        scb_trace_scattered(scene, &warp, batch, &supply, stack, goal, pause);
    } while (supply.next < supply.count);
}

#define SCB_PERSISTENT_KERNEL                                                                      \
    kernel __attribute__((reqd_work_group_size(SCB_WARP_GROUP_SIZE, 1, 1)))

/* `claimed` starts at 0. */
SCB_PERSISTENT_KERNEL void scb_persistent_intersect(SCB_BATCH_ARGS, global uint *claimed,
                                                    SCB_SCENE_ARGS)
{
    local scb_warp_memory memory[SCB_MAX_WARPS];
    scb_trace_rows(SCB_SCENE, SCB_BATCH, claimed, memory, SCB_GOAL_CLOSEST);
}

SCB_PERSISTENT_KERNEL void scb_persistent_occluded(SCB_BATCH_ARGS, global uint *claimed,
                                                   SCB_SCENE_ARGS)
{
    local scb_warp_memory memory[SCB_MAX_WARPS];
    scb_trace_rows(SCB_SCENE, SCB_BATCH, claimed, memory, SCB_GOAL_ANY);
}

#endif
