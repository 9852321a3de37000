/* Persistent warps, which take new rays as their lanes finish, after Aila and Laine (2009). That
 * keeps lanes busy on incoherent rays, but makes a camera's rays diverge. So a warp runs in
 * lockstep for as long as its lanes finish at about the same time. */
#include "batches/batch.cl"

enum {
    SCB_CLAIMED_ROWS = 64,   /* Rows that one atomic addition claims. */
    SCB_IDLE_LANES = 8,      /* Idle lanes that make new rays worth fetching. */
    SCB_NODE_STEPS = 2,      /* Node steps between two ballots. */
    SCB_LEAF_LANES = 8,      /* Of every 32 busy lanes, those that must wait for a leaf step. */
    SCB_LOCKSTEP_LANES = 20, /* Lanes that must be busy on average for lockstep to pay. */
    SCB_MAX_CREDIT = 512,    /* Lane steps that a warp may lose before it leaves lockstep. */
    SCB_PAUSE_REFILLS = 128  /* Refills before it tries lockstep again. */
};

/* Hands rows to the idle lanes. `next` is the warp's next row, counted from the batch's first. */
SCB_INLINE uint scb_take_row(global uint *claimed, uint count, uint idle, uint *next)
{
    uint left = -*next % SCB_CLAIMED_ROWS; /* Rows up to the next multiple: claimed, not used. */
    uint rank = popcount(idle & ((1U << scb_lane()) - 1));
    uint row = *next + rank;
    if (popcount(idle) > left && *next < count) {
        uint new_rows = scb_lane() == 0 ? atomic_add(claimed, SCB_CLAIMED_ROWS) : 0;
        *next = scb_shuffle(new_rows, 0) - left;
        row = rank < left ? row : *next + rank;
    }
    *next += popcount(idle);
    return row;
}

/* Finishes all lanes' rays. Returns the lane steps gained, or lost, against refilling. */
SCB_INLINE int scb_lockstep_loop(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                 scb_goal goal)
{
    uint sum = 0;
    for (; scb_is_traversing(state); sum++)
        scb_step(scene, state, stack, goal, 0);
    uint most = sum;
#pragma unroll
    for (uint distance = 1; distance < SCB_WARP_SIZE; distance *= 2) {
        sum += scb_shuffle(sum, scb_lane() ^ distance);
        most = max(most, scb_shuffle(most, scb_lane() ^ distance));
    }
    return (int)(sum - SCB_LOCKSTEP_LANES * most);
}

/* Traverses until only `least_busy` lanes are busy. Leaf steps wait until enough lanes need one. */
SCB_INLINE void scb_persistent_loop(scb_scene scene, scb_traversal *state, scb_siblings *stack,
                                    scb_goal goal, uint least_busy)
{
    uint busy;
    do {
#pragma unroll
        for (int i = 0; i < SCB_NODE_STEPS; i++)
            if (scb_wants_node_step(state))
                scb_node_step(scene, state, stack, goal, false);
        uint waiting = popcount(scb_ballot(scb_wants_leaf_step(state)));
        busy = popcount(scb_ballot(scb_is_traversing(state)));
        if (waiting * SCB_WARP_SIZE >= busy * SCB_LEAF_LANES && scb_wants_leaf_step(state))
            scb_leaf_step(scene, state, stack, goal, 0);
    } while (busy > least_busy);
}

/* Whether all lanes' rays run roughly the same way. */
SCB_INLINE bool scb_is_coherent(const scb_traversal *state)
{
    return !scb_ballot(state->slot_order != scb_shuffle(state->slot_order, 0));
}

SCB_INLINE void scb_trace_rows(scb_scene scene, const scb_batch *batch, global uint *claimed,
                               scb_goal goal)
{
    uint first = (uint)get_global_offset(0);
    uint count = batch->end - first;
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_stop_traversal(&state);
    state.slot_order = 0;
    uint row = SCB_NONE;
    uint next = 0;
    /* From 0 up, the lane steps that lockstep has gained. Below -1, a pause that counts up. */
    int credit = -1;
    for (;;) {
        bool is_idle = !scb_is_traversing(&state);
        uint idle = scb_ballot(is_idle);
        uint taken = scb_take_row(claimed, count, idle, &next);
        if (is_idle) {
            if (row < count)
                scb_finish_row(batch, first + row, &state, goal);
            row = taken;
            if (row < count)
                scb_start_row(scene, batch, first + row, &state, stack);
        }
        if (!scb_ballot(row < count))
            return;
        if (credit < -1)
            credit++;
        else if (credit < 0 && scb_is_coherent(&state))
            credit = SCB_MAX_CREDIT / 4;
        if (credit >= 0 && idle == UINT_MAX) {
            credit =
                min(credit + scb_lockstep_loop(scene, &state, stack, goal), (int)SCB_MAX_CREDIT);
            credit = credit < 0 ? -SCB_PAUSE_REFILLS : credit;
        } else {
            bool refills = next < count && credit < 0;
            scb_persistent_loop(scene, &state, stack, goal,
                                refills ? SCB_WARP_SIZE - SCB_IDLE_LANES : 0);
        }
    }
}

#define SCB_PERSISTENT_KERNEL                                                                      \
    kernel __attribute__((reqd_work_group_size(SCB_PERSISTENT_GROUP_SIZE(SCB_FEATURES), 1, 1)))

/* `claimed` starts at 0. */
SCB_PERSISTENT_KERNEL void scb_persistent_intersect(SCB_BATCH_ARGS, global uint *claimed,
                                                    SCB_SCENE_ARGS)
{
    scb_trace_rows(SCB_SCENE, SCB_BATCH, claimed, SCB_GOAL_CLOSEST);
}

SCB_PERSISTENT_KERNEL void scb_persistent_occluded(SCB_BATCH_ARGS, global uint *claimed,
                                                   SCB_SCENE_ARGS)
{
    scb_trace_rows(SCB_SCENE, SCB_BATCH, claimed, SCB_GOAL_ANY);
}
