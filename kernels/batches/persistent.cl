/* Batch kernels for NVIDIA, whose warps stay and take new rays as lanes finish, after Aila and
 * Laine (2009). That keeps lanes busy on scattered rays, but puts a camera's rays out of step, so
 * a warp goes in step for as long as its lanes finish at about the same time.
 * A part of batch.cl. */

enum {
    SCB_LANES = 32,
    SCB_CLAIMED_ROWS = 64,  /* By one atomic addition. */
    SCB_IDLE_LANES = 8,     /* That make new rays worth fetching. */
    SCB_NODE_STEPS = 2,     /* Between two counts of the lanes. */
    SCB_LEAF_LANES = 8,     /* In 32 busy ones, that make a leaf step worth taking. */
    SCB_EVEN_LANES = 20,    /* Busy on average, for going in step to pay. */
    SCB_MAX_CREDIT = 512,   /* Lane steps that a warp may lose before it gives that up. */
    SCB_PAUSE_REFILLS = 128 /* Before it tries again. */
};

/* All lanes must call these together. */
SCB_INLINE uint scb_ballot(bool vote)
{
    uint result;
    __asm__ volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1;}"
                     : "=r"(result)
                     : "r"((uint)vote));
    return result;
}

SCB_INLINE uint scb_from_lane(uint value, uint lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

SCB_INLINE uint scb_lane(void)
{
    return (uint)get_local_id(0) % SCB_LANES;
}

/* Hands rows to the idle lanes. `next` is the warp's next row, counted from the batch's first. */
SCB_INLINE uint scb_take_row(global uint *claimed, uint count, uint idle, uint *next)
{
    uint left = -*next % SCB_CLAIMED_ROWS;
    uint rank = popcount(idle & ((1U << scb_lane()) - 1));
    uint row = *next + rank;
    if (popcount(idle) > left && *next < count) {
        *next = scb_from_lane(scb_lane() ? 0 : atomic_add(claimed, SCB_CLAIMED_ROWS), 0) - left;
        row = rank < left ? row : *next + rank;
    }
    *next += popcount(idle);
    return row;
}

/* Finishes all lanes' rays. Returns the lane steps gained, or lost, against refilling. */
SCB_INLINE int scb_go_in_step(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_goal goal)
{
    uint sum = 0;
    for (; scb_is_walking(w); sum++)
        scb_step_walk(scene, w, stack, goal, 0);
    uint most = sum;
#pragma unroll
    for (uint distance = 1; distance < SCB_LANES; distance *= 2) {
        sum += scb_from_lane(sum, scb_lane() ^ distance);
        most = max(most, scb_from_lane(most, scb_lane() ^ distance));
    }
    return (int)(sum - SCB_EVEN_LANES * most);
}

/* Walks until only `least_busy` lanes still do. Lanes wait with a leaf until enough have one. */
SCB_INLINE void scb_go_freely(scb_scene scene, scb_walk *w, scb_siblings *stack, scb_goal goal,
                              uint least_busy)
{
    uint busy;
    do {
#pragma unroll
        for (int i = 0; i < SCB_NODE_STEPS; i++)
            if (scb_wants_node_step(w))
                scb_node_step(scene, w, stack, goal, false);
        uint waiting = popcount(scb_ballot(scb_wants_leaf_step(w)));
        busy = popcount(scb_ballot(scb_is_walking(w)));
        if (waiting * SCB_LANES >= busy * SCB_LEAF_LANES && scb_wants_leaf_step(w))
            scb_leaf_step(scene, w, stack, goal, 0);
    } while (busy > least_busy);
}

SCB_INLINE void scb_trace_rows(scb_scene scene, const scb_batch *batch, global uint *claimed,
                               scb_goal goal)
{
    uint first = (uint)get_global_offset(0);
    uint count = batch->end - first;
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_stop_walk(&w);
    w.slot_order = 0;
    uint row = SCB_NONE;
    uint next = 0;
    int credit = -1; /* For going in step; below 0, it counts refills until the next try. */
    for (;;) {
        bool is_idle = !scb_is_walking(&w);
        uint idle = scb_ballot(is_idle);
        uint taken = scb_take_row(claimed, count, idle, &next);
        if (is_idle) {
            if (row < count)
                scb_finish_row(batch, first + row, &w, goal);
            row = taken;
            if (row < count)
                scb_start_row(scene, batch, first + row, &w, stack);
        }
        if (!scb_ballot(row < count))
            return;
        if (credit < -1)
            credit++;
        else if (credit < 0 && !scb_ballot(w.slot_order != scb_from_lane(w.slot_order, 0)))
            credit = SCB_MAX_CREDIT / 4;
        if (credit >= 0 && !~idle) {
            credit = min(credit + scb_go_in_step(scene, &w, stack, goal), (int)SCB_MAX_CREDIT);
            credit = credit < 0 ? -SCB_PAUSE_REFILLS : credit;
        } else {
            bool refills = next < count && credit < 0;
            scb_go_freely(scene, &w, stack, goal, refills ? SCB_LANES - SCB_IDLE_LANES : 0);
        }
    }
}

#define SCB_REFILL_KERNEL                                                                          \
    kernel __attribute__((reqd_work_group_size(SCB_REFILL_GROUP_SIZE(SCB_FEATURES), 1, 1)))

/* `claimed` starts at 0. */
SCB_REFILL_KERNEL void scb_refill_intersect(global const scb_ray *rays, global scb_hit *hits,
                                            uint end, uint mask, global const uint *masks,
                                            global uint *claimed, SCB_SCENE_ARGS)
{
    const scb_batch batch = {rays, hits, masks, end, mask};
    scb_trace_rows(SCB_SCENE, &batch, claimed, SCB_GOAL_CLOSEST);
}

SCB_REFILL_KERNEL void scb_refill_occluded(global const scb_ray *rays, global uchar *occluded,
                                           uint end, uint mask, global const uint *masks,
                                           global uint *claimed, SCB_SCENE_ARGS)
{
    const scb_batch batch = {rays, occluded, masks, end, mask};
    scb_trace_rows(SCB_SCENE, &batch, claimed, SCB_GOAL_ANY);
}
