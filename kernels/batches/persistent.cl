/* Persistent warps, which take new rays as their lanes finish, after Aila and Laine (2009). That
 * keeps lanes busy on incoherent rays, but makes a camera's rays diverge. So a warp traces packets
 * for as long as its rays form them and they pay. */
#ifndef SCB_BATCHES_PERSISTENT_CL
#define SCB_BATCHES_PERSISTENT_CL

#include "batches/batch.cl"
#include "batches/packet.cl"
#include "traversal/stealing.cl"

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

/* Gives idle lanes the next rays, and writes the results of their last. False if it can go on no
 * longer: the batch has ended or, after `pause` claims, the rays look coherent. */
SCB_INLINE bool scb_refill(scb_scene scene, scb_warp *warp, const scb_batch *batch,
                           scb_supply *supply, scb_traversal *state, scb_siblings *stack,
                           scb_goal goal, scb_lanes busy, uint *row, int *pause)
{
    uint wanted = SCB_WARP_SIZE - (uint)popcount(busy);
    uint rank = (uint)popcount(~busy & scb_lanes_below(SCB_LANE)), index = SCB_NONE;
    uint taken = scb_take_rays(supply, wanted, rank, &index);
    bool goes_on = true;
    if (taken < wanted) {
        goes_on =
            supply->next < supply->count && (--*pause >= 0 || !scb_is_coherent(warp, state, true));
        if (goes_on) {
            scb_resupply(warp, supply);
            scb_take_rays(supply, wanted - taken, rank - taken, &index);
        }
    }
    if (!scb_is_traversing(state)) {
        if (*row != SCB_NONE)
            scb_finish_row(batch, *row, state, goal);
        *row = index < supply->count ? scb_batch_row(batch, index) : SCB_NONE;
        if (index < supply->count)
            scb_start_row(scene, batch, *row, state, stack);
    }
    /* Without this, NVIDIA's compiler lets the lanes with new rays go on apart from the others. */
    scb_warp_barrier();
    return goes_on;
}

/* Goes on until enough lanes are idle. Those that hold a leaf count as idle, and then test their
 * leaves together. Gives the lanes that have not finished. */
SCB_INLINE scb_lanes scb_take_turns(scb_scene scene, scb_warp *warp, scb_traversal *state,
                                    scb_siblings *stack, scb_goal goal)
{
    scb_lanes busy;
    do {
        scb_take_turn(scene, state, stack, goal);
        busy = scb_ballot(warp, scb_can_step(state));
    } while (popcount(busy) > SCB_WARP_SIZE * (32 - SCB_IDLE_LANES) / 32);
    if (!SCB_HOLDS_LEAVES)
        return busy;
    scb_test_held_leaf(scene, state, goal, 0);
    return scb_ballot(warp, scb_is_traversing(state));
}

/* Refills idle lanes for as long as scb_refill can. Then it finishes the rays that it has claimed,
 * with the help of the idle lanes if they can steal. */
SCB_INLINE void scb_trace_scattered(scb_scene scene, scb_warp *warp, const scb_batch *batch,
                                    scb_supply *supply, scb_siblings *stack, scb_goal goal,
                                    int pause)
{
    scb_traversal state = {.held_leaf = SCB_NONE};
    uint row = SCB_NONE;
    scb_lanes busy = 0;
#ifdef SCB_STEALS_WORK
    scb_sharing sharing = {false, 0, 0};
#endif
    for (bool refills = true;; busy = scb_take_turns(scene, warp, &state, stack, goal)) {
        if (refills)
            refills =
                scb_refill(scene, warp, batch, supply, &state, stack, goal, busy, &row, &pause);
#ifdef SCB_STEALS_WORK
        else if (!scb_share_work(UINT_MAX, &state, stack, goal, true, &sharing))
#else
        else if (!busy)
#endif
            break;
    }
#ifdef SCB_STEALS_WORK
    scb_end_sharing(UINT_MAX, &state, stack, goal, &sharing);
#endif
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
