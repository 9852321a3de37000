/* Encodes a binary tree as wide nodes and leaves, level by level. */
#include "bvh/build/collapse.h"
#include "bvh/build/parallel.h"
#include "bvh/layout/forest.h"
#include "bvh/layout/leaf.h"
#include "bvh/layout/node.h"

/* Neighbours in a level lie far apart in the binary tree and the mesh, so they are prefetched. */
enum { BLOCK_NODES = 1024, NODES_AHEAD = 4 };

/* By slot: a child's binary node, or the tags of its reference. */
typedef struct pending_children {
    uint32_t indices[SCB_BVH_WIDTH];
    uint32_t labels[SCB_BVH_WIDTH];
} pending_children;

/* Where a block of a level puts its children; at first, how many it has. */
typedef struct cursor {
    uint32_t node;
    uint32_t leaf;
} cursor;

/* The nodes at one depth. Their binary nodes wait in `first` until their children are known. */
typedef struct level {
    const scb_primitives *primitives;
    uint32_t first_part;
    const scb_binary_tree *binary;
    const uint32_t *decisions;
    scb_wide_tree *wide;
    uint32_t first_node;
    pending_children *children;
    cursor *cursors;
} level;

/* Most wide nodes are at the bottom, where a subtree's slots follow its root's. */
static void prefetch_subtree(const level *l, uint32_t node)
{
    const scb_binary_tree *binary = l->binary;
    if (!scb_is_inner(binary, node) || 2 * binary->capacity - node <= SCB_BVH_WIDTH)
        return;
    __builtin_prefetch(&l->decisions[node - binary->capacity]);
    for (uint32_t i = 0; i <= SCB_BVH_WIDTH; i += 2) {
        __builtin_prefetch(&binary->boxes[node + i]);
        __builtin_prefetch(&binary->boxes[node - binary->capacity - 1 + i]);
    }
}

static void encode_block(void *context, uint32_t begin, uint32_t end)
{
    const level *l = context;
    scb_bvh_node *nodes = (scb_bvh_node *)l->wide->nodes.items + l->first_node;
    cursor counts = {0, 0};
    for (uint32_t i = begin; i < end; i++) {
        if (i + NODES_AHEAD < end)
            prefetch_subtree(l, nodes[i + NODES_AHEAD].first);
        scb_wide_children children;
        scb_choose_children(l->binary, l->decisions, nodes[i].first, &children);
        scb_aabb boxes[SCB_BVH_WIDTH];
        for (uint32_t left = children.node_slots | children.leaf_slots; left; left &= left - 1) {
            int slot = __builtin_ctz(left);
            const scb_tagged_box *child = &l->binary->boxes[children.by_slot[slot]];
            boxes[slot] = scb_box_of(child);
            l->children[i].indices[slot] =
                children.leaf_slots >> slot & 1 ? scb_first_tag(child) : children.by_slot[slot];
            l->children[i].labels[slot] = scb_second_tag(child);
        }
        scb_encode_node(boxes, children.node_slots, children.leaf_slots, &nodes[i]);
        counts.node += scb_slot_count(children.node_slots);
        counts.leaf += scb_slot_count(children.leaf_slots);
    }
    l->cursors[begin / BLOCK_NODES] = counts;
}

static void prefetch_leaves(const level *l, const scb_bvh_node *node,
                            const pending_children *children)
{
    for (uint32_t left = scb_leaf_slots(node); left; left &= left - 1)
        scb_prefetch_leaf(l->primitives, children->indices[__builtin_ctz(left)],
                          children->labels[__builtin_ctz(left)]);
}

static void connect_block(void *context, uint32_t begin, uint32_t end)
{
    const level *l = context;
    scb_bvh_node *nodes = l->wide->nodes.items;
    scb_bvh_leaf *leaves = l->wide->leaves.items;
    cursor next = l->cursors[begin / BLOCK_NODES];
    for (uint32_t i = begin; i < end; i++) {
        scb_bvh_node *node = &nodes[l->first_node + i];
        const pending_children *children = &l->children[i];
        if (i + NODES_AHEAD < end)
            prefetch_leaves(l, node + NODES_AHEAD, children + NODES_AHEAD);
        scb_set_children(node, next.node, next.leaf);
        for (uint32_t left = scb_node_slots(node); left; left &= left - 1)
            nodes[next.node++].first = children->indices[__builtin_ctz(left)];
        for (uint32_t left = scb_leaf_slots(node); left; left &= left - 1)
            leaves[next.leaf++] =
                scb_make_leaf(l->primitives, l->first_part, children->indices[__builtin_ctz(left)],
                              children->labels[__builtin_ctz(left)]);
    }
}

/* Finishes the nodes from l->first_node on, and adds their children. False without memory. */
static bool emit_level(level *l)
{
    scb_wide_tree *wide = l->wide;
    uint32_t count = (uint32_t)wide->nodes.count - l->first_node;
    uint32_t block_count = (uint32_t)scb_block_count(count, BLOCK_NODES);
    l->children = scb_allocate(count, sizeof *l->children);
    l->cursors = scb_allocate(block_count, sizeof *l->cursors);
    bool ok = l->children && l->cursors;
    if (ok) {
        scb_for_blocks(count, BLOCK_NODES, encode_block, l);
        for (uint32_t i = 0; i < block_count; i++) {
            cursor counts = l->cursors[i];
            l->cursors[i] = (cursor){(uint32_t)wide->nodes.count, (uint32_t)wide->leaves.count};
            wide->nodes.count += counts.node;
            wide->leaves.count += counts.leaf;
        }
        scb_for_blocks(count, BLOCK_NODES, connect_block, l);
    }
    free(l->children);
    free(l->cursors);
    l->first_node += count;
    return ok;
}

bool scb_encode_tree(const scb_primitives *primitives, uint32_t first_part,
                     const scb_binary_tree *binary, scb_wide_tree *out)
{
    /* Room for the worst case; the pages that stay untouched cost nothing. */
    out->nodes =
        (scb_rows){scb_allocate(binary->capacity, sizeof(scb_bvh_node)), 1, binary->capacity};
    out->leaves =
        (scb_rows){scb_allocate(binary->capacity, sizeof(scb_bvh_leaf)), 0, binary->capacity};
    out->bounds = scb_box_of(&binary->boxes[binary->root]);
    uint32_t *decisions = scb_plan_collapse(binary);
    bool ok = out->nodes.items && out->leaves.items && decisions;
    if (ok)
        ((scb_bvh_node *)out->nodes.items)->first = binary->root;
    level l = {primitives, first_part, binary, decisions, .wide = out};
    while (ok && l.first_node < out->nodes.count)
        ok = emit_level(&l);
    free(decisions);
    return ok;
}

void scb_free_wide(scb_wide_tree *tree)
{
    free(tree->nodes.items);
    free(tree->leaves.items);
    *tree = (scb_wide_tree){0};
}
