/* BVH nodes (spec/bvh.md). Children are handed out in order from two cursors, which gives each
 * node and leaf exactly one parent without a table of who was visited. */
#include "bvh/layout/node.h"
#include "verify/structure/rules.h"

#include <inttypes.h>

typedef struct cursors {
    uint64_t child;
    uint64_t leaf;
} cursors;

static scb_status check_node(const scb_row_ref *at, const scb_bvh_node *node, cursors *next)
{
    uint32_t cell = scb_cell_exponent(node);
    uint32_t node_slots = scb_node_slots(node);
    uint32_t leaf_slots = scb_leaf_slots(node);
    if (cell - SCB_BVH_MIN_CELL > SCB_BVH_MAX_CELL - SCB_BVH_MIN_CELL)
        return scb_fail_row(at, "NOD-1", "the cell's exponent is %u, not %u to %u", cell,
                            SCB_BVH_MIN_CELL, SCB_BVH_MAX_CELL);
    uint32_t slots = node_slots | leaf_slots;
    /* & and | rather than && and ||, since the kinds of children are unpredictable. */
    bool is_mixed = (node_slots != 0) & (leaf_slots != 0);
    if ((node_slots & leaf_slots) | (slots == 0) | (is_mixed & slots >> SCB_BVH_MIXED_WIDTH))
        return scb_fail_row(at, "NOD-2",
                            "slots 0x%02x of nodes and 0x%02x of leaves are not allowed",
                            node_slots, leaf_slots);
    uint32_t first_leaf = scb_first_leaf(node);
    if (((node_slots != 0) & (scb_first_child_node(node) != next->child)) |
        ((leaf_slots != 0) & (first_leaf != next->leaf)))
        return scb_fail_row(at, "NOD-3",
                            "its children do not start at node %" PRIu64 " and leaf %" PRIu64,
                            next->child, next->leaf);
    next->child += scb_slot_count(node_slots);
    next->leaf += scb_slot_count(leaf_slots);
    return SCB_OK;
}

scb_status scb_check_nodes(const scb_tables *tables, const scb_row_batch *batch, scb_error *err)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    const scb_bvh_span *spans = tables->bvh_spans.items;
    uint32_t span_count = (uint32_t)tables->bvh_spans.count;
    uint32_t first = (uint32_t)batch->first_row;
    uint32_t tree_count = (uint32_t)tables->bvh_trees.count;
    const scb_bvh_tree *tree =
        trees + scb_count_at_most(&trees->first_node, sizeof *trees, tree_count, first) - 1;
    uint32_t span = scb_count_at_most(&spans->first_node, sizeof *spans, span_count, first) - 1;
    const scb_bvh_node *nodes = batch->rows;

    for (uint32_t row = first; row < first + batch->count; span++) {
        scb_bvh_span end = {tree->first_node + tree->node_count,
                            tree->first_node + tree->node_count,
                            tree->first_leaf + tree->leaf_count};
        if (span + 1 < span_count && spans[span + 1].first_node < end.first_node)
            end = spans[span + 1];
        else
            tree++;
        cursors next = {spans[span].next_child, spans[span].next_leaf};
        for (; row < end.first_node; row++)
            SCB_TRY(check_node(&(scb_row_ref){tables, SCB_TABLE_BVH_NODES, row, err},
                               &nodes[row - first], &next));
        if (next.child != end.next_child || next.leaf != end.next_leaf)
            return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_BVH_SPANS, span, err}, "SPN-4",
                                "its children end at node %" PRIu64 " and leaf %" PRIu64
                                ", not at %u and %u",
                                next.child, next.leaf, end.next_child, end.next_leaf);
    }
    return SCB_OK;
}
