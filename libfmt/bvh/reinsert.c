/* Parallel reinsertion, after Meister and Bittner (2018): each round, many nodes search the
 * unchanged tree for a better place, and the moves that do not collide are made, best first. */
#include "bvh/binary.h"

#include "base/memory.h"
#include "bvh/parallel.h"

#include <stdlib.h>
#include <string.h>

typedef struct move {
    float gain;
    uint32_t node;
    uint32_t target; /* The node's new sibling. */
} move;

typedef struct optimiser {
    scb_binary_tree *tree;
    uint32_t *parents;
    uint8_t *touched;
    move *moves;
    uint32_t move_count;
} optimiser;

static float area_of(const scb_binary_tree *tree, uint32_t node)
{
    return scb_area(scb_box_of(&tree->boxes[node]));
}

static uint32_t sibling_of(const optimiser *o, uint32_t node)
{
    uint32_t parent = o->parents[node];
    return scb_child(o->tree, parent, 0) ^ scb_child(o->tree, parent, 1) ^ node;
}

/* Looks under `start` for a sibling. `budget` is the area saved so far, and `room` the levels
 * that the search may still descend. */
static void search_down(const scb_binary_tree *tree, scb_box box, float area, uint32_t start,
                        float budget, uint32_t room, move *best)
{
    scb_box there = scb_box_of(&tree->boxes[start]);
    float gain = budget - scb_area(scb_union(there, box));
    if (gain > best->gain) {
        best->gain = gain;
        best->target = start;
    }
    budget = gain + scb_area(there);
    for (int side = 0; side < 2; side++)
        if (room && scb_is_inner(tree, start) && budget - area > best->gain)
            search_down(tree, box, area, scb_child(tree, start, side), budget, room - 1, best);
}

static void search(const optimiser *o, move *best)
{
    enum { MAX_DESCENT = 12 };
    const scb_binary_tree *tree = o->tree;
    scb_box box = scb_box_of(&tree->boxes[best->node]);
    float area = scb_area(box);
    float saved = area_of(tree, o->parents[best->node]);
    /* Ignoring tiny gains keeps rounding from moving nodes for nothing. */
    best->gain = saved * 0x1p-8F;
    scb_box remainder = scb_empty_box();
    for (uint32_t below = best->node; below != tree->root; below = o->parents[below]) {
        uint32_t sibling = sibling_of(o, below);
        search_down(tree, box, area, sibling, saved, MAX_DESCENT, best);
        remainder = scb_union(remainder, scb_box_of(&tree->boxes[sibling]));
        if (below != best->node)
            saved += area_of(tree, o->parents[below]) - scb_area(remainder);
    }
}

static void search_block(void *context, uint32_t block, uint32_t begin, uint32_t end)
{
    (void)block;
    const optimiser *o = context;
    for (uint32_t i = begin; i < end; i++)
        search(o, &o->moves[i]);
}

static void set_children(const optimiser *o, uint32_t node, uint32_t a, uint32_t b)
{
    scb_tagged_box *boxes = o->tree->boxes;
    boxes[node] = scb_tag(scb_union(scb_box_of(&boxes[a]), scb_box_of(&boxes[b])), a, b);
    o->parents[a] = o->parents[b] = node;
}

/* Puts `fresh` in the place of `old`, and refits the boxes above as far as they change. */
static void replace(const optimiser *o, uint32_t parent, uint32_t old, uint32_t fresh)
{
    scb_binary_tree *tree = o->tree;
    for (; parent != SCB_NONE; old = fresh = parent, parent = o->parents[parent]) {
        scb_box before = scb_box_of(&tree->boxes[parent]);
        set_children(o, parent, fresh,
                     scb_child(tree, parent, 0) ^ scb_child(tree, parent, 1) ^ old);
        scb_box after = scb_box_of(&tree->boxes[parent]);
        if (scb_all((before.lo == after.lo) & (before.hi == after.hi)))
            return;
    }
    tree->root = fresh;
    o->parents[fresh] = SCB_NONE;
}

static uint32_t height_of(const scb_binary_tree *tree, uint32_t node)
{
    if (!scb_is_inner(tree, node))
        return 0;
    uint32_t left = height_of(tree, scb_child(tree, node, 0));
    uint32_t right = height_of(tree, scb_child(tree, node, 1));
    return 1 + (left > right ? left : right);
}

static void apply(const optimiser *o, move m)
{
    if (m.node == o->tree->root)
        return;
    uint32_t parent = o->parents[m.node];
    uint32_t sibling = sibling_of(o, m.node);
    const uint32_t involved[] = {m.node, parent, sibling, m.target};
    for (int i = 0; i < 4; i++)
        if (o->touched[involved[i]])
            return;
    /* An earlier move may have put the target under the node. */
    for (uint32_t above = m.target; above != SCB_NONE; above = o->parents[above])
        if (above == m.node)
            return;
    for (int i = 0; i < 4; i++)
        o->touched[involved[i]] = 1;
    replace(o, o->parents[parent], parent, sibling);
    uint32_t new_grandparent = o->parents[m.target];
    set_children(o, parent, m.node, m.target);
    replace(o, new_grandparent, m.target, parent);
}

/* Lists the nodes whose parent's area is at least `min_area`, and records their parents. */
static void collect(optimiser *o, uint32_t node, float min_area)
{
    if (!scb_is_inner(o->tree, node))
        return;
    for (int side = 0; side < 2; side++) {
        uint32_t child = scb_child(o->tree, node, side);
        o->parents[child] = node;
        o->touched[child] = 0;
        if (area_of(o->tree, node) >= min_area)
            o->moves[o->move_count++] = (move){.node = child, .target = SCB_NONE};
        collect(o, child, min_area);
    }
}

static int by_falling_gain(const void *a, const void *b)
{
    const move *x = a;
    const move *y = b;
    if (x->gain != y->gain)
        return x->gain > y->gain ? -1 : 1;
    return (x->node > y->node) - (x->node < y->node);
}

static void run_round(optimiser *o)
{
    scb_binary_tree *tree = o->tree;
    o->move_count = 0;
    o->parents[tree->root] = SCB_NONE;
    o->touched[tree->root] = 0;
    collect(o, tree->root, 0);
    scb_for_blocks(o->move_count, 1024, search_block, o);
    uint32_t found = 0;
    for (uint32_t i = 0; i < o->move_count; i++)
        if (o->moves[i].target != SCB_NONE)
            o->moves[found++] = o->moves[i];
    qsort(o->moves, found, sizeof *o->moves, by_falling_gain);
    for (uint32_t i = 0; i < found; i++)
        apply(o, o->moves[i]);
}

bool scb_reinsert(scb_binary_tree *tree, uint32_t rounds)
{
    if (!rounds)
        return true;
    uint64_t node_count = 2 * (uint64_t)tree->capacity;
    optimiser o = {.tree = tree,
                   .parents = scb_allocate(node_count, sizeof *o.parents),
                   .touched = scb_allocate(node_count, sizeof *o.touched),
                   .moves = scb_allocate(node_count, sizeof *o.moves)};
    bool ok = o.parents && o.touched && o.moves;
    for (uint32_t i = 0; ok && i < rounds && height_of(tree, tree->root) < 64; i++)
        run_round(&o);
    free(o.parents);
    free(o.touched);
    free(o.moves);
    return ok;
}
