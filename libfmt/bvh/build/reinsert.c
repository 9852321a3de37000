/* Reinsertion, after Bittner, Hapala and Havran (2013), with the search of Meister and Bittner
 * (2018). Only the largest nodes take part, since rays spend their time there. In each round all
 * search the unchanged tree in parallel, and those that found a better place then move in turn. */
#include "bvh/build/binary.h"

#include "base/array.h"
#include "bvh/build/parallel.h"

#include <stdlib.h>

/* Keeps the recursions over a tree shallow. */
enum { MAX_DEPTH = 64 };

typedef struct move {
    float gain;
    uint32_t node;
    uint32_t target; /* The node's new sibling. */
} move;

/* A compact copy of the top of the tree. Its leaves are whole subtrees. */
typedef struct top_node {
    scb_aabb box;
    float area;
    uint32_t parent;
    uint32_t children[2]; /* SCB_NONE in a leaf. */
    uint32_t original;
} top_node;

typedef struct optimiser {
    top_node *nodes;
    move *moves;
    uint32_t count;
    uint32_t root;
} optimiser;

static uint32_t other_child(const top_node *parent, uint32_t child)
{
    return parent->children[0] ^ parent->children[1] ^ child;
}

/* Looks under `start` for a sibling. `budget` is the area saved so far, and `room` the levels
 * that the search may still descend. */
static void search_down(const top_node *nodes, uint32_t start, float budget, int room, move *best)
{
    const top_node *moving = &nodes[best->node];
    const top_node *there = &nodes[start];
    float gain = budget - scb_area(scb_union(there->box, moving->box));
    if (gain > best->gain) {
        best->gain = gain;
        best->target = start;
    }
    budget = gain + there->area;
    for (int side = 0; side < 2; side++)
        if (budget - moving->area > best->gain && there->children[0] != SCB_NONE && room > 0)
            search_down(nodes, there->children[side], budget, room - 1, best);
}

static move search(const optimiser *o, uint32_t node)
{
    enum { MAX_DESCENT = 16 };
    const top_node *nodes = o->nodes;
    move best = {.node = node, .target = SCB_NONE};
    if (node == o->root)
        return best;
    float saved = nodes[nodes[node].parent].area;
    /* Ignoring tiny gains keeps rounding from moving nodes for nothing. */
    best.gain = saved * 0x1p-8F;
    scb_aabb remainder = scb_empty_box();
    for (uint32_t below = node; below != o->root; below = nodes[below].parent) {
        const top_node *parent = &nodes[nodes[below].parent];
        uint32_t sibling = other_child(parent, below);
        search_down(nodes, sibling, saved, MAX_DESCENT, &best);
        remainder = scb_union(remainder, nodes[sibling].box);
        if (below != node)
            saved += parent->area - scb_area(remainder);
    }
    return best;
}

static void search_block(void *context, uint32_t begin, uint32_t end)
{
    const optimiser *o = context;
    for (uint32_t i = begin; i < end; i++)
        o->moves[i] = search(o, i);
}

/* Returns whether the node's box changed. */
static bool set_children(top_node *nodes, uint32_t index, uint32_t a, uint32_t b)
{
    top_node *node = &nodes[index];
    scb_aabb before = node->box;
    node->box = scb_union(nodes[a].box, nodes[b].box);
    node->area = scb_area(node->box);
    node->children[0] = a;
    node->children[1] = b;
    nodes[a].parent = nodes[b].parent = index;
    return !scb_all((before.lo == node->box.lo) & (before.hi == node->box.hi));
}

/* Puts `fresh` in the place of `old` under `parent`, and refits the boxes above. */
static void replace(optimiser *o, uint32_t parent, uint32_t old, uint32_t fresh)
{
    for (; parent != SCB_NONE; old = fresh = parent, parent = o->nodes[parent].parent)
        if (!set_children(o->nodes, parent, fresh, other_child(&o->nodes[parent], old)))
            return;
    o->root = fresh;
    o->nodes[fresh].parent = SCB_NONE;
}

static void apply(optimiser *o, move m)
{
    top_node *nodes = o->nodes;
    uint32_t parent = nodes[m.node].parent;
    replace(o, nodes[parent].parent, parent, other_child(&nodes[parent], m.node));
    uint32_t above = nodes[m.target].parent;
    set_children(nodes, parent, m.node, m.target);
    replace(o, above, m.target, parent);
}

static int by_falling_gain(const void *a, const void *b)
{
    const move *x = a;
    const move *y = b;
    if (x->gain != y->gain)
        return x->gain > y->gain ? -1 : 1;
    return (x->node > y->node) - (x->node < y->node);
}

/* Returns whether anything moved. */
static bool run_round(optimiser *o)
{
    scb_for_blocks(o->count, 256, search_block, o);
    uint32_t found = 0;
    for (uint32_t i = 0; i < o->count; i++)
        if (o->moves[i].target != SCB_NONE)
            o->moves[found++] = o->moves[i];
    qsort(o->moves, found, sizeof *o->moves, by_falling_gain);
    for (uint32_t i = 0; i < found; i++) {
        /* Earlier moves have changed the tree, so the place is looked for again. */
        move m = search(o, o->moves[i].node);
        if (m.target != SCB_NONE)
            apply(o, m);
    }
    return found;
}

static bool opens(const scb_binary_tree *tree, uint32_t node, float min_area)
{
    return scb_is_inner(tree, node) && scb_area(scb_box_of(&tree->boxes[node])) > min_area;
}

/* Stops counting at `limit`. */
static uint32_t count_top(const scb_binary_tree *tree, uint32_t node, float min_area,
                          uint32_t limit)
{
    uint32_t count = 1;
    for (int side = 0; side < 2 && count < limit && opens(tree, node, min_area); side++)
        count += count_top(tree, scb_child(tree, node, side), min_area, limit - count);
    return count;
}

static uint32_t copy_top(optimiser *o, const scb_binary_tree *tree, uint32_t node, float min_area)
{
    uint32_t index = o->count++;
    scb_aabb box = scb_box_of(&tree->boxes[node]);
    o->nodes[index] = (top_node){box, scb_area(box), SCB_NONE, {SCB_NONE, SCB_NONE}, node};
    if (opens(tree, node, min_area)) {
        uint32_t left = copy_top(o, tree, scb_child(tree, node, 0), min_area);
        set_children(o->nodes, index, left, copy_top(o, tree, scb_child(tree, node, 1), min_area));
    }
    return index;
}

static bool is_shallow(const top_node *nodes, uint32_t index, int room)
{
    const uint32_t *children = nodes[index].children;
    return children[0] == SCB_NONE || (room > 0 && is_shallow(nodes, children[0], room - 1) &&
                                       is_shallow(nodes, children[1], room - 1));
}

static void write_back(const optimiser *o, scb_binary_tree *tree)
{
    for (const top_node *node = o->nodes; node < o->nodes + o->count; node++)
        if (node->children[0] != SCB_NONE)
            tree->boxes[node->original] = scb_tag(node->box, o->nodes[node->children[0]].original,
                                                  o->nodes[node->children[1]].original);
    tree->root = o->nodes[o->root].original;
}

bool scb_reinsert(scb_binary_tree *tree, const scb_effort *effort)
{
    uint32_t limit = effort->reinserted_count;
    if (!limit)
        return true;
    /* The smallest power of two, as a share of the root, that keeps the top within the limit. */
    float root_area = scb_area(scb_box_of(&tree->boxes[tree->root]));
    float min_area = root_area;
    for (uint32_t halvings = 32; halvings; halvings /= 2) {
        float lower = min_area / (float)((uint64_t)1 << halvings);
        if (count_top(tree, tree->root, lower, limit) < limit)
            min_area = lower;
    }
    uint32_t count = count_top(tree, tree->root, min_area, limit);
    optimiser o = {scb_allocate(count, sizeof *o.nodes), scb_allocate(count, sizeof *o.moves), 0,
                   0};
    bool ok = o.nodes && o.moves;
    if (ok)
        copy_top(&o, tree, tree->root, min_area);
    for (uint32_t i = 0; ok && i < effort->reinsertion_rounds; i++)
        if (!run_round(&o))
            break;
    if (ok && is_shallow(o.nodes, o.root, MAX_DEPTH))
        write_back(&o, tree);
    free(o.nodes);
    free(o.moves);
    return ok;
}
