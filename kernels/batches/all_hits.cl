/* All hits for buffers of rays. */
#ifndef SCB_ALL_HITS_BATCH_CL
#define SCB_ALL_HITS_BATCH_CL

#include "queries/all_hits.cl"
#include "sceneblob/query_records.h"

SCB_INLINE uint scb_row_mask(uint mask, global const uint *masks, uint row)
{
    return masks ? mask & masks[row] : mask;
}

/* Orders the hits and drops repeats; returns how many are left. Shell's sort does little on hits
 * that come nearly in order, and is not quadratic on those that do not. */
SCB_INLINE uint scb_sort_hits(global scb_hit *hits, uint count)
{
    uint gap = 1;
    while (gap < count / 9)
        gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3)
        for (uint i = gap; i < count; i++) {
            scb_hit hit = hits[i];
            uint place = i;
            for (; place >= gap && scb_precedes(hit, hits[place - gap]); place -= gap)
                hits[place] = hits[place - gap];
            hits[place] = hit;
        }
    uint kept = 0;
    for (uint i = 0; i < count; i++)
        if (kept == 0 || scb_precedes(hits[kept - 1], hits[i]))
            hits[kept++] = hits[i];
    return kept;
}

/* The first of `count` rows, or SCB_NONE. `used` is a 64-bit count, in two words. */
SCB_INLINE uint scb_claim_hits(volatile global uint *used, uint count, uint capacity)
{
    if (count == 0)
        return 0;
    uint first = atomic_add(used, count);
    if (first + count < first)
        atomic_inc(used + 1);
    return count <= capacity && first <= capacity - count && !used[1] ? first : SCB_NONE;
}

typedef struct scb_hit_batch {
    global const scb_ray *rays;
    global scb_hit_range *ranges;
    global const uint *masks;
    global scb_hit *hits;
    volatile global uint *used;
    volatile global uint *claimed; /* Counts the rows that were taken. NULL: one each. */
    uint end;
    uint mask;
    uint capacity;
} scb_hit_batch;

/* Private memory is cheap on a CPU, whereas a GPU sets it aside for all its lanes. */
#ifdef SCB_CPU
#define SCB_FEW_HITS 512
#else
#define SCB_FEW_HITS 64
#endif

/* Most rays are ordered in private memory and need one walk. For the others the first walk only
 * counts, and a second one writes straight to the room that they then claim. */
typedef struct scb_collector {
    scb_hit_range room; /* Empty during the first walk. */
    uint found;
    uint distinct;
    bool are_many;
} scb_collector;

SCB_INLINE void scb_collect(const scb_hit_batch *batch, scb_collector *c, scb_hit *few, scb_hit hit)
{
    if (c->found < c->room.count)
        batch->hits[c->room.first + c->found] = hit;
    else if (!c->are_many)
        c->are_many = scb_insert_hit(few, &c->distinct, SCB_FEW_HITS, hit);
    c->found += c->found != UINT_MAX;
}

/* Ends a walk. Gives the room for a second one, which is empty if the ray is done. */
SCB_INLINE scb_hit_range scb_end_walk(const scb_hit_batch *batch, uint row, const scb_collector *c,
                                      const scb_hit *few)
{
    scb_hit_range range = c->room;
    if (range.count) {
        range.count = scb_sort_hits(batch->hits + range.first, range.count);
    } else {
        range.count = c->are_many ? c->found : c->distinct;
        range.first = scb_claim_hits(batch->used, range.count, batch->capacity);
        if (range.first != SCB_NONE && c->are_many)
            return range;
        for (uint i = 0; range.first != SCB_NONE && i < range.count; i++)
            batch->hits[range.first + i] = few[i];
    }
    batch->ranges[row] = range;
    return (scb_hit_range){0, 0};
}

#ifdef SCB_CPU
#include "batches/turns.cl"

/* A work-item has SCB_INTERLEAVED_ROWS rays. */
SCB_KERNEL_BODY void scb_collect_rows(scb_scene scene, scb_hit_batch batch)
{
    uint first = (uint)get_global_offset(0);
    uint next = first + ((uint)get_global_id(0) - first) * SCB_INTERLEAVED_ROWS;
    uint end = min(next + SCB_INTERLEAVED_ROWS, batch.end);
    scb_walk walks[SCB_WALK_COUNT];
    scb_siblings stacks[SCB_WALK_COUNT][SCB_STACK_SIZE];
    scb_hit few[SCB_WALK_COUNT][SCB_FEW_HITS];
    scb_candidates found[SCB_WALK_COUNT];
    scb_collector collectors[SCB_WALK_COUNT];
    uint rows[SCB_WALK_COUNT];
    uint in_use = 0;
    scb_needs needs = {0, 0};
    do {
        SCB_FOR_BITS (i, ~(needs.node | needs.leaf) & (next < end ? ~0U : in_use)) {
            scb_hit_range room = {0, 0};
            if (in_use >> i & 1)
                room = scb_end_walk(&batch, rows[i], &collectors[i], few[i]);
            in_use &= ~(1U << i);
            if (!room.count && next >= end)
                continue;
            in_use |= 1U << i;
            rows[i] = room.count ? rows[i] : next++;
            collectors[i] = (scb_collector){room};
            found[i].count = 0;
            scb_start_walk(scene, &walks[i], stacks[i], batch.rays[rows[i]],
                           scb_row_mask(batch.mask, batch.masks, rows[i]));
            scb_note_needs(&needs, walks, i);
        }
        uint at_leaves = needs.leaf;
        needs = scb_take_turns(scene, walks, stacks, needs, SCB_GOAL_EACH, found);
        SCB_FOR_BITS (i, at_leaves)
            for (scb_hit hit; scb_take_candidate(&found[i], &hit);)
                scb_collect(&batch, &collectors[i], few[i], hit);
    } while (in_use);
}

#else

/* The first rows are the work-items' own, and the rest go to whichever is free. */
SCB_INLINE uint scb_next_row(const scb_hit_batch *batch)
{
    if (!batch->claimed)
        return SCB_NONE;
    return (uint)(get_global_offset(0) + get_global_size(0)) + atomic_inc(batch->claimed);
}

/* Rays differ widely in their number of hits, so a lane takes a new one rather than wait
 * for its neighbours. Lanes look up only after this many steps, so that several do so together. */
enum { SCB_STEPS_A_TURN = 24 };

SCB_KERNEL_BODY void scb_collect_rows(scb_scene scene, scb_hit_batch batch)
{
    scb_walk w;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_hit few[SCB_FEW_HITS];
    scb_collector c = {{0, 0}};
    scb_stop_walk(&w);
    for (uint row = (uint)get_global_id(0); row < batch.end;) {
        if (!scb_is_walking(&w))
            scb_start_walk(scene, &w, stack, batch.rays[row],
                           scb_row_mask(batch.mask, batch.masks, row));
        for (uint step = 0; step < SCB_STEPS_A_TURN && scb_is_walking(&w); step++) {
            scb_candidates found = {.count = 0};
            scb_step_walk(scene, &w, stack, SCB_GOAL_EACH, &found);
            for (scb_hit hit; scb_take_candidate(&found, &hit);)
                scb_collect(&batch, &c, few, hit);
        }
        if (!scb_is_walking(&w)) {
            c = (scb_collector){scb_end_walk(&batch, row, &c, few)};
            row = c.room.count ? row : scb_next_row(&batch);
        }
    }
}

#endif

kernel void scb_batch_all_hits(global const scb_ray *rays, global scb_hit_range *ranges, uint end,
                               uint mask, global const uint *masks, global scb_hit *hits,
                               uint capacity, volatile global uint *used,
                               volatile global uint *claimed, SCB_SCENE_ARGS)
{
    scb_collect_rows(
        SCB_SCENE, (scb_hit_batch){rays, ranges, masks, hits, used, claimed, end, mask, capacity});
}

#endif
