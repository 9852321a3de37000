/* Finds the triangles of no area that close a seam. A mesh with a vertex in the middle of an edge
 * is often mended with one, and rays would slip through without it: the vertex leaves the edge's
 * line when the triangle test rounds it. Only such a ray can hit the flat triangle. */
#include "bvh/build/parallel.h"
#include "bvh/build/triangles.h"

#include <stdatomic.h>

enum { WANTED = 1, FOUND = 2, SLOTS_PER_TRIANGLE = 8 };

/* The edges that flat triangles want a neighbour to have, as hashes with the state in the low
 * bits. A false match of the other 62 would only keep a triangle that no ray hits. */
typedef struct edge_set {
    const scb_source *source;
    _Atomic uint64_t *slots;
    uint64_t slot_count;
} edge_set;

static uint64_t hash_edge(const scb_source *source, uint32_t triangle, int from, int to)
{
    const uint32_t *corners = source->triangles[triangle];
    return (scb_hash_position(source->authored[corners[from % 3]]) +
            3 * scb_hash_position(source->authored[corners[to % 3]])) &
           ~(uint64_t)(WANTED | FOUND);
}

/* The edge's slot, or the empty one where it belongs. */
static _Atomic uint64_t *find_edge(const edge_set *set, uint64_t hash)
{
    for (uint64_t i = (hash >> 16) % set->slot_count;; i = i + 1 == set->slot_count ? 0 : i + 1) {
        uint64_t held = atomic_load_explicit(&set->slots[i], memory_order_relaxed);
        if (!held || (held | FOUND) == (hash | WANTED | FOUND))
            return &set->slots[i];
    }
}

static void mark_block(void *context, uint32_t begin, uint32_t end)
{
    const edge_set *set = context;
    for (uint32_t i = begin; i < end; i++) {
        for (int edge = 0; edge < 3; edge++) {
            _Atomic uint64_t *slot = find_edge(set, hash_edge(set->source, i, edge, edge + 1));
            uint64_t held = atomic_load_explicit(slot, memory_order_relaxed);
            if (held)
                atomic_store_explicit(slot, held | FOUND, memory_order_relaxed);
        }
    }
}

bool scb_close_seams(const scb_source *source, uint32_t flat_count, uint16_t *codes)
{
    edge_set set = {source, NULL, (uint64_t)flat_count * SLOTS_PER_TRIANGLE};
    set.slots = calloc(set.slot_count, sizeof *set.slots);
    if (!set.slots)
        return false;
    for (uint32_t i = 0; i < source->primitive_count; i++) {
        for (int edge = 0; edge < 3 && codes[i] == SCB_UNDECIDED; edge++) {
            uint64_t reversed = hash_edge(source, i, edge + 1, edge);
            atomic_store_explicit(find_edge(&set, reversed), reversed | WANTED,
                                  memory_order_relaxed);
        }
    }
    scb_for_blocks(source->primitive_count, 1 << 14, mark_block, &set);
    for (uint32_t i = 0; i < source->primitive_count; i++) {
        if (codes[i] != SCB_UNDECIDED)
            continue;
        codes[i] = SCB_SINGLE;
        for (int edge = 0; edge < 3; edge++)
            if (!(*find_edge(&set, hash_edge(source, i, edge + 1, edge)) & FOUND))
                codes[i] = SCB_NO_LEAF;
    }
    free((void *)set.slots);
    return true;
}
