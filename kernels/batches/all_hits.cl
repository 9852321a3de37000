/* All hits for buffers of rays. */
#ifndef SCB_BATCHES_ALL_HITS_CL
#define SCB_BATCHES_ALL_HITS_CL

#include "batches/batch.cl"
#include "queries/all_hits.cl"
#include "sceneblob/query_records.h"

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

/* Adds to a 64-bit count, and gives what it was; once it passes 2^31, perhaps more. All rays meet
 * at this one address, so each access to it shows in the batch's time. */
#if defined(cl_khr_int64_base_atomics) && !defined(SCB_PORTABLE)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
SCB_INLINE ulong scb_add_to_total(volatile global uint *words, uint count)
{
    return atom_add((volatile global ulong *)words, (ulong)count);
}
#else
/* Between a wrap of the low word and its carry, others would see a small count. So from 2^31 on,
 * the carry is added first and taken back if there was none. */
SCB_INLINE ulong scb_add_to_total(volatile global uint *words, uint count)
{
    uint early_carry = add_sat(words[0], count) > 1U << 31;
    if (early_carry) {
        atomic_inc(words + 1);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    uint low = atomic_add(words, count), carry = low + count < low;
    if (carry != early_carry)
        atomic_add(words + 1, carry - early_carry);
    return upsample(words[1], low);
}
#endif

/* The first of `count` rows, or SCB_NONE. No capacity exceeds 2^31. */
SCB_INLINE uint scb_claim_hits(volatile global uint *used, uint count, uint capacity)
{
    if (count == 0)
        return 0;
    ulong first = scb_add_to_total(used, count);
    return first + count <= capacity ? (uint)first : SCB_NONE;
}

typedef struct scb_hit_batch {
    scb_batch rows; /* Its results are a scb_hit_range per ray. */
    global scb_hit *hits;
    volatile global uint *used;
    volatile global uint *claimed; /* Counts the rows that were taken. NULL: one each. */
    uint capacity;
} scb_hit_batch;

/* Private memory is cheap on a CPU, whereas a GPU sets it aside for all its lanes. */
#ifdef SCB_INTERLEAVES_RAYS
#define SCB_PRIVATE_HITS 512
#else
#define SCB_PRIVATE_HITS 64
#endif

/* Most rays' hits are sorted in private memory, in one pass. For the others the first pass only
 * counts, and a second one writes straight to the range that they then claim. */
typedef struct scb_collector {
    scb_hit_range reserved; /* Empty during the first pass. */
    uint found;             /* With repeats. */
    uint distinct;          /* In private memory. */
    bool overflows;
} scb_collector;

SCB_INLINE void scb_collect(const scb_hit_batch *batch, scb_collector *collector, scb_hit *sorted,
                            scb_hit hit)
{
    if (collector->found < collector->reserved.count)
        batch->hits[collector->reserved.first + collector->found] = hit;
    else if (!collector->overflows)
        collector->overflows = scb_insert_hit(sorted, &collector->distinct, SCB_PRIVATE_HITS, hit);
    collector->found += collector->found == UINT_MAX ? 0 : 1;
}

/* For a hit that is SCB_IS_UNOWNED. */
SCB_KERNEL_BODY bool scb_row_hit_counts(scb_scene scene, const scb_hit_batch *batch, uint row,
                                        scb_hit *hit)
{
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_start_row(scene, &batch->rows, row, &state, stack);
    return scb_stands_for_outline(scene, &state, stack, hit);
}

/* Writes the hits that count, from `sorted` or from their own range. Gives their number. */
SCB_INLINE uint scb_write_hits(scb_scene scene, const scb_hit_batch *batch, uint row,
                               const scb_hit *sorted, bool is_in_place, scb_hit_range range)
{
    global scb_hit *hits = batch->hits + range.first;
    uint kept = 0;
    for (uint i = 0; i < range.count; i++) {
        scb_hit hit = is_in_place ? hits[i] : sorted[i];
        if (!SCB_IS_UNOWNED(hit) || scb_row_hit_counts(scene, batch, row, &hit))
            hits[kept++] = hit;
    }
    return kept;
}

/* Ends a pass. Gives the range for a second one, which is empty if the ray is done. */
SCB_INLINE scb_hit_range scb_end_pass(scb_scene scene, const scb_hit_batch *batch, uint row,
                                      const scb_collector *collector, const scb_hit *sorted)
{
    scb_hit_range range = collector->reserved;
    if (range.count) {
        range.count = scb_sort_hits(batch->hits + range.first, range.count);
    } else {
        range.count = collector->overflows ? collector->found : collector->distinct;
        range.first = scb_claim_hits(batch->used, range.count, batch->capacity);
        if (range.first != SCB_NONE && collector->overflows)
            return range;
    }
    if (range.first != SCB_NONE)
        range.count =
            scb_write_hits(scene, batch, row, sorted, collector->reserved.count != 0, range);
    ((global scb_hit_range *)batch->rows.results)[row] = range;
    return (scb_hit_range){0, 0};
}

#ifdef SCB_INTERLEAVES_RAYS
#include "batches/interleaved.cl"

SCB_KERNEL_BODY void scb_collect_rows(scb_scene scene, scb_hit_batch batch)
{
    const uint2 share = scb_interleaved_rows(batch.rows.end);
    uint next = share.x, end = share.y;
    scb_traversal states[SCB_INTERLEAVED_RAYS];
    scb_siblings stacks[SCB_INTERLEAVED_RAYS][SCB_STACK_SIZE];
    scb_hit sorted[SCB_INTERLEAVED_RAYS][SCB_PRIVATE_HITS];
    scb_candidates found[SCB_INTERLEAVED_RAYS];
    scb_collector collectors[SCB_INTERLEAVED_RAYS];
    uint rows[SCB_INTERLEAVED_RAYS];
    uint in_use = 0;
    scb_next_steps needs = {0, 0};
    do {
        uint idle = ~(needs.node | needs.leaf);
        SCB_FOR_BITS (i, next < end ? idle : idle & in_use) {
            scb_hit_range reserved = {0, 0};
            if (in_use >> i & 1)
                reserved = scb_end_pass(scene, &batch, rows[i], &collectors[i], sorted[i]);
            in_use &= ~(1U << i);
            if (!reserved.count && next >= end)
                continue;
            in_use |= 1U << i;
            rows[i] = reserved.count ? rows[i] : next++;
            collectors[i] = (scb_collector){reserved};
            found[i].count = 0;
            scb_start_row(scene, &batch.rows, rows[i], &states[i], stacks[i]);
            scb_note_next_step(&needs, states, i);
        }
        uint at_leaves = needs.leaf;
        needs = scb_step_interleaved(scene, states, stacks, needs, SCB_GOAL_ALL, found);
        SCB_FOR_BITS (i, at_leaves)
            for (scb_hit hit; scb_take_candidate(&found[i], &hit);)
                scb_collect(&batch, &collectors[i], sorted[i], hit);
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
 * for its neighbours. Lanes refill only after this many steps, so that several do so together. */
enum { SCB_STEPS_PER_REFILL = 24 };

SCB_KERNEL_BODY void scb_collect_rows(scb_scene scene, scb_hit_batch batch)
{
    scb_traversal state;
    scb_siblings stack[SCB_STACK_SIZE];
    scb_hit sorted[SCB_PRIVATE_HITS];
    scb_collector collector = {{0, 0}};
    scb_stop_traversal(&state);
    for (uint row = (uint)get_global_id(0); row < batch.rows.end;) {
        if (!scb_is_traversing(&state))
            scb_start_row(scene, &batch.rows, row, &state, stack);
        for (uint step = 0; step < SCB_STEPS_PER_REFILL && scb_is_traversing(&state); step++) {
            scb_candidates found = {.count = 0};
            scb_step(scene, &state, stack, SCB_GOAL_ALL, &found);
            for (scb_hit hit; scb_take_candidate(&found, &hit);)
                scb_collect(&batch, &collector, sorted, hit);
        }
        if (!scb_is_traversing(&state)) {
            collector = (scb_collector){scb_end_pass(scene, &batch, row, &collector, sorted)};
            /* Shows the compiler that ending a pass may take its registers. */
            state = (scb_traversal){0};
            row = collector.reserved.count ? row : scb_next_row(&batch);
        }
    }
}

#endif

kernel void scb_batch_all_hits(SCB_BATCH_ARGS, global scb_hit *hits, uint capacity,
                               volatile global uint *used, volatile global uint *claimed,
                               SCB_SCENE_ARGS)
{
    scb_collect_rows(SCB_SCENE, (scb_hit_batch){*SCB_BATCH, hits, used, claimed, capacity});
}

/* Copies the hits of the rays from `first` on, each ray's to its place in `starts`. */
kernel void scb_order_hits(global const scb_hit *hits, global const scb_hit_range *ranges,
                           global const uint *starts, global scb_hit *ordered, uint first,
                           uint count, SCB_SCENE_ARGS)
{
    uint ray = (uint)get_global_id(0);
    if (ray >= count)
        return;
    scb_hit_range range = ranges[first + ray];
    ordered += starts[ray];
    for (uint i = 0; i < range.count; i++)
        ordered[i] = hits[range.first + i];
}

#endif
