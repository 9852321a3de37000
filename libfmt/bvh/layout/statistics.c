#include "bvh/layout/statistics.h"

#include "bvh/layout/leaf.h"
#include "bvh/layout/node.h"

/* Half the surface area of a box, with no side counted as longer than that of `bounds`. */
static double area_within(const scb_box *box, const scb_box *bounds)
{
    double sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] =
            scb_lesser(box->max[axis] - box->min[axis], bounds->max[axis] - bounds->min[axis]);
    return sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0];
}

static void estimate_steps(const scb_tables *tables, const scb_bvh_tree *tree,
                           scb_bvh_statistics *out)
{
    scb_box bounds = scb_tree_bounds(tree);
    double whole = area_within(&bounds, &bounds);
    out->expected_nodes = 1;
    for (uint32_t i = 0; whole > 0 && i < tree->node_count; i++) {
        scb_bvh_child children[SCB_BVH_WIDTH];
        uint32_t count = scb_decode_node(&tables->bvh_nodes.items[tree->first_node + i],
                                         &SCB_NO_LIMIT, children);
        for (uint32_t k = 0; k < count; k++) {
            double chance = area_within(&children[k].box, &bounds) / whole;
            if (children[k].is_leaf)
                out->expected_leaves += chance;
            else
                out->expected_nodes += chance;
        }
    }
}

scb_bvh_statistics scb_measure_bvh(const scb_tables *tables, uint32_t scene_index)
{
    scb_bvh_statistics found = {.tree_count = tables->bvh_trees.count,
                                .node_count = tables->bvh_nodes.count,
                                .leaf_count = tables->bvh_leaves.count,
                                .part_count = tables->bvh_parts.count,
                                .baked_vertex_count = tables->bvh_positions.count};
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (scb_table_is(table, SCB_BVH))
            found.size_bytes += tables->of[table].count * scb_table_stride(table);
    for (size_t i = 0; i < found.tree_count; i++) {
        const scb_bvh_tree *tree = &tables->bvh_trees.items[i];
        if (tree->level_count > found.level_count)
            found.level_count = tree->level_count;
        if (tree->stack_size > found.stack_size)
            found.stack_size = tree->stack_size;
    }
    for (size_t i = 0; i < found.leaf_count; i++) {
        const scb_bvh_leaf *leaf = &tables->bvh_leaves.items[i];
        if (scb_is_instance_leaf(leaf))
            found.instance_leaf_count++;
        else if (scb_is_round_leaf(leaf))
            continue;
        else if (scb_decode_triangle_leaf(leaf).pairing.delta)
            found.pair_leaf_count++;
        else
            found.single_leaf_count++;
    }
    if (!found.node_count)
        return found;
    found.children_per_node =
        (double)(found.node_count + found.leaf_count - found.tree_count) / (double)found.node_count;
    uint32_t tree = tables->bvh_roots.items[scene_index].fixed_tree;
    if (tree != SCB_NONE)
        estimate_steps(tables, &tables->bvh_trees.items[tree], &found);
    return found;
}
