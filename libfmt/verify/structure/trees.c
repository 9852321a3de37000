/* Trees, spans, parts and roots: the BVH's small tables (spec/bvh.md). */
#include "bvh/layout/node.h"
#include "verify/structure/rules.h"

static scb_status check_tree(const scb_row_ref *at, const void *row)
{
    const scb_bvh_tree *tree = row;
    SCB_TRY(scb_check_choice(at, "TRE-1", "kind", tree->kind, SCB_TREE_MOVABLE));
    SCB_TRY(scb_check_reference(at, "TRE-1", "owner", tree->owner,
                                tree->kind == SCB_TREE_MESH ? SCB_TABLE_MESHES : SCB_TABLE_LISTS));
    SCB_TRY(scb_check_range(at, "TRE-2", tree->first_node, tree->node_count, SCB_TABLE_BVH_NODES));
    SCB_TRY(scb_check_range(at, "TRE-2", tree->first_leaf, tree->leaf_count, SCB_TABLE_BVH_LEAVES));
    if (tree->node_count == 0 || tree->leaf_count == 0 ||
        tree->first_node != (at->row ? tree[-1].first_node + tree[-1].node_count : 0) ||
        tree->first_leaf != (at->row ? tree[-1].first_leaf + tree[-1].leaf_count : 0))
        return scb_fail_row(at, "TRE-2", "it is empty, or does not start where the last one ends");
    if (tree->level_count > SCB_BVH_MAX_LEVELS || tree->stack_size < tree->level_count ||
        tree->stack_size > SCB_BVH_MAX_STACK)
        return scb_fail_row(at, "TRE-3", "%u levels and a stack of %u are not within %u and %u",
                            tree->level_count, tree->stack_size, SCB_BVH_MAX_LEVELS,
                            SCB_BVH_MAX_STACK);
    return SCB_OK;
}

static scb_status check_all_owned(const scb_tables *tables, scb_error *err)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    uint32_t count = (uint32_t)tables->bvh_trees.count;
    scb_bvh_tree last = count ? trees[count - 1] : (scb_bvh_tree){0};
    if (last.first_node + last.node_count != tables->bvh_nodes.count ||
        last.first_leaf + last.leaf_count != tables->bvh_leaves.count)
        return scb_fail_rule(err, "TRE-2", tables->address[SCB_TABLE_BVH_TREES],
                             "some nodes or leaves belong to no tree");
    return SCB_OK;
}

static scb_status check_span_extent(const scb_row_ref *at, const void *row)
{
    const scb_bvh_span *span = row;
    uint32_t node_count = (uint32_t)at->tables->bvh_nodes.count;
    bool is_last = at->row + 1 == at->tables->bvh_spans.count;
    uint32_t end = is_last ? node_count : span[1].first_node;
    if (end <= span->first_node || (at->row == 0 && span->first_node != 0) ||
        span->first_node / SCB_BVH_SPAN_NODES != (end - 1) / SCB_BVH_SPAN_NODES)
        return scb_fail_row(at, "SPN-1", "nodes %u up to %u cannot be a span", span->first_node,
                            end);
    return SCB_OK;
}

/* The children of one level are the next, so the span that starts a level names the next one.
 * `at` is the tree's first span, and afterwards the next tree's. */
static scb_status check_levels(scb_row_ref *at, uint32_t tree_index)
{
    const scb_bvh_tree *tree = &at->tables->bvh_trees.items[tree_index];
    const scb_bvh_span *spans = at->tables->bvh_spans.items;
    uint32_t span_count = (uint32_t)at->tables->bvh_spans.count;
    uint32_t end = tree->first_node + tree->node_count;
    if (at->row == span_count || spans[at->row].first_node != tree->first_node ||
        spans[at->row].next_child != tree->first_node + 1 ||
        spans[at->row].next_leaf != tree->first_leaf)
        return scb_fail_row(at, "SPN-2", "tree %u does not start here", tree_index);
    uint32_t level_count = 0;
    uint32_t next_level = tree->first_node;
    for (; at->row < span_count && spans[at->row].first_node < end; at->row++) {
        const scb_bvh_span *span = &spans[at->row];
        if (span->first_node == next_level) {
            next_level = span->next_child;
            level_count++;
        }
        if (span->first_node >= next_level)
            return scb_fail_row(at, "SPN-3", "no level can start at node %u", next_level);
    }
    if (next_level != end || level_count != tree->level_count)
        return scb_fail_row(&(scb_row_ref){at->tables, SCB_TABLE_BVH_TREES, tree_index, at->err},
                            "SPN-3", "its spans make %u levels up to node %u, not %u up to %u",
                            level_count, next_level, tree->level_count, end);
    return SCB_OK;
}

static scb_status check_part(const scb_row_ref *at, const void *row)
{
    const scb_bvh_part *part = row;
    if (at->row > 0)
        return scb_check_reference(at, "PRT-2", "mesh", part->mesh, SCB_TABLE_MESHES);
    if (part->placement != 0 || part->mask != SCB_MASK_ALL || part->mesh != SCB_NONE)
        return scb_fail_row(at, "PRT-1", "it is not the part of a mesh's own tree");
    return SCB_OK;
}

static scb_status check_roots(const scb_row_ref *at, const void *row)
{
    const scb_bvh_roots *roots = row;
    const scb_bvh_tree *trees = at->tables->bvh_trees.items;
    const scb_scene_record *scenes = at->tables->scenes.items;
    uint32_t list = scenes[at->row].list;
    uint32_t fixed = roots->fixed_tree;
    uint32_t movable = roots->movable_tree;
    SCB_TRY(scb_check_optional(at, "ROT-2", "fixed_tree", fixed, SCB_TABLE_BVH_TREES));
    SCB_TRY(scb_check_optional(at, "ROT-2", "movable_tree", movable, SCB_TABLE_BVH_TREES));
    if ((fixed != SCB_NONE && (trees[fixed].kind != SCB_TREE_LIST || trees[fixed].owner != list)) ||
        (movable != SCB_NONE &&
         (trees[movable].kind != SCB_TREE_MOVABLE || trees[movable].owner != list)))
        return scb_fail_row(at, "ROT-2", "these are not the trees of list %u", list);
    return SCB_OK;
}

scb_status scb_check_trees(const scb_tables *tables, scb_error *err)
{
    uint32_t tree_count = (uint32_t)tables->bvh_trees.count;
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_BVH_TREES, check_tree, err));
    SCB_TRY(check_all_owned(tables, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_BVH_SPANS, check_span_extent, err));
    scb_row_ref span = {tables, SCB_TABLE_BVH_SPANS, 0, err};
    for (uint32_t tree = 0; tree < tree_count; tree++)
        SCB_TRY(check_levels(&span, tree));

    uint32_t part_count = (uint32_t)tables->bvh_parts.count;
    if ((tree_count && !part_count) || part_count > SCB_BVH_MAX_PARTS)
        return scb_fail_rule(err, "PRT-1", tables->address[SCB_TABLE_BVH_PARTS],
                             "there are %u parts, not 1 to %u", part_count, SCB_BVH_MAX_PARTS);
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_BVH_PARTS, check_part, err));

    uint32_t root_count = (uint32_t)tables->bvh_roots.count;
    if (root_count != tables->scenes.count)
        return scb_fail_rule(err, "ROT-1", tables->address[SCB_TABLE_BVH_ROOTS],
                             "%u rows of bvh_roots are not one for each scene", root_count);
    return scb_check_each_row(tables, SCB_TABLE_BVH_ROOTS, check_roots, err);
}
