#include "bvh/build/forest.h"

#include "base/error.h"
#include "bvh/build/parallel.h"
#include "bvh/layout/node.h"

#include <stdlib.h>
#include <string.h>

uint32_t scb_add_bvh_row(scb_tables *tables, uint32_t table, const void *row, size_t row_size)
{
    uint64_t index = tables->of[table].count;
    void *added = index < SCB_NONE ? scb_append(&tables->of[table], 1, row_size) : NULL;
    if (!added)
        return SCB_NONE;
    memcpy(added, row, row_size);
    return (uint32_t)index;
}

uint32_t scb_add_link_transform(scb_tables *tables, const scb_transform *transform)
{
    uint64_t index =
        tables->of[SCB_TABLE_TRANSFORMS].count +
        scb_add_bvh_row(tables, SCB_TABLE_BVH_TRANSFORMS, transform, sizeof *transform);
    return index < SCB_NONE ? (uint32_t)index : SCB_NONE;
}

/* The first tree's rows become the table, which spares most scenes a copy. */
static bool move_rows(scb_rows *from, scb_rows *table, size_t row_size)
{
    if (!table->items) {
        *table = *from;
        *from = (scb_rows){0};
        return true;
    }
    void *added = scb_append(table, from->count, row_size);
    if (added)
        memcpy(added, from->items, from->count * row_size);
    return added;
}

/* Numbers the tree's children as the tables do, adds its spans and counts its levels. */
static bool connect_nodes(scb_tables *tables, scb_bvh_tree *tree)
{
    scb_bvh_node *nodes = tables->of[SCB_TABLE_BVH_NODES].items;
    scb_bvh_span span = {tree->first_node, tree->first_node + 1, tree->first_leaf};
    uint32_t next_level = tree->first_node;
    for (; span.first_node - tree->first_node < tree->node_count; span.first_node++) {
        bool starts_level = span.first_node == next_level;
        if (starts_level) {
            next_level = span.next_child;
            tree->level_count++;
        }
        if ((starts_level || span.first_node % SCB_BVH_SPAN_NODES == 0) &&
            scb_add_bvh_row(tables, SCB_TABLE_BVH_SPANS, &span, sizeof span) == SCB_NONE)
            return false;
        scb_bvh_node *node = &nodes[span.first_node];
        if (tree->first_node)
            scb_set_children(node, span.next_child, span.next_leaf);
        span.next_child += scb_slot_count(scb_node_slots(node));
        span.next_leaf += scb_slot_count(scb_leaf_slots(node));
    }
    return true;
}

static uint32_t linked_stack_size(const scb_tables *tables, const scb_bvh_tree *tree)
{
    const scb_bvh_tree *trees = tables->of[SCB_TABLE_BVH_TREES].items;
    const scb_bvh_leaf *leaves = tables->of[SCB_TABLE_BVH_LEAVES].items;
    uint32_t most = 0;
    for (uint32_t i = 0; trees && tree->kind != SCB_TREE_MESH && i < tree->leaf_count; i++) {
        const scb_bvh_leaf *leaf = &leaves[tree->first_leaf + i];
        if (leaf->info != SCB_INSTANCE_LEAF)
            continue;
        uint32_t size =
            SCB_BVH_INSTANCE_STACK + trees[leaf->words[SCB_INSTANCE_LEAF_TREE]].stack_size;
        most = size > most ? size : most;
    }
    return most;
}

static scb_status add_filled_tree(scb_tables *tables, scb_bvh_tree *tree, scb_wide_tree *wide,
                                  uint32_t *out_tree, scb_error *err)
{
    scb_rows *nodes = &tables->of[SCB_TABLE_BVH_NODES];
    scb_rows *leaves = &tables->of[SCB_TABLE_BVH_LEAVES];
    if (nodes->count + wide->nodes.count > INT32_MAX ||
        leaves->count + wide->leaves.count > INT32_MAX)
        return scb_fail(err, SCB_ERR_LIMIT, "the BVH would have more than %d leaves", INT32_MAX);
    tree->first_node = (uint32_t)nodes->count;
    tree->node_count = (uint32_t)wide->nodes.count;
    tree->first_leaf = (uint32_t)leaves->count;
    tree->leaf_count = (uint32_t)wide->leaves.count;
    for (int axis = 0; axis < 3; axis++) {
        /* Adding zero drops the sign of a zero, which depends on the order of unions. */
        tree->bounds_min[axis] = wide->bounds.lo[axis] + 0.0F;
        tree->bounds_max[axis] = wide->bounds.hi[axis] + 0.0F;
    }
    if (!move_rows(&wide->nodes, nodes, sizeof(scb_bvh_node)) ||
        !move_rows(&wide->leaves, leaves, sizeof(scb_bvh_leaf)) || !connect_nodes(tables, tree))
        return scb_fail_memory(err);
    tree->stack_size = tree->level_count + linked_stack_size(tables, tree);
    if (tree->level_count > SCB_BVH_MAX_LEVELS || tree->stack_size > SCB_BVH_MAX_STACK)
        return scb_fail(
            err, SCB_ERR_LIMIT,
            "the BVH is too deep: %u levels need a stack of %u; the limits are %u and %u",
            tree->level_count, tree->stack_size, SCB_BVH_MAX_LEVELS, SCB_BVH_MAX_STACK);
    *out_tree = scb_add_bvh_row(tables, SCB_TABLE_BVH_TREES, tree, sizeof *tree);
    return *out_tree == SCB_NONE ? scb_fail_memory(err) : SCB_OK;
}

scb_status scb_add_tree(scb_tables *tables, uint32_t kind, uint32_t owner, scb_wide_tree *wide,
                        uint32_t *out_tree, scb_error *err)
{
    *out_tree = SCB_NONE;
    scb_bvh_tree tree = {.kind = kind, .owner = owner};
    scb_status status =
        wide->leaves.count ? add_filled_tree(tables, &tree, wide, out_tree, err) : SCB_OK;
    scb_free_wide(wide);
    return status;
}

static void cover_node(const scb_bvh_node *nodes, uint32_t index, scb_aabb limit, bool descends,
                       scb_cover *out)
{
    const scb_bvh_node *node = &nodes[index];
    uint32_t child = node->first;
    for (uint32_t left = scb_node_slots(node) | scb_leaf_slots(node); left; left &= left - 1) {
        uint32_t slot = (uint32_t)__builtin_ctz(left);
        scb_aabb box = scb_overlap(scb_decode_slot(node, slot), limit);
        if (descends && scb_node_slots(node) >> slot & 1)
            cover_node(nodes, child++, box, false, out);
        else
            out->boxes[out->count++] = box;
    }
}

void scb_get_cover(const scb_tables *tables, uint32_t tree, scb_cover *out)
{
    const scb_bvh_tree *record = (const scb_bvh_tree *)tables->of[SCB_TABLE_BVH_TREES].items + tree;
    scb_aabb bounds = {scb_load3(record->bounds_min), scb_load3(record->bounds_max)};
    out->count = 0;
    cover_node(tables->of[SCB_TABLE_BVH_NODES].items, record->first_node, bounds, true, out);
}
