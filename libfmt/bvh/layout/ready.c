#include "bvh/layout/ready.h"

#include "bvh/layout/leaf.h"
#include "bvh/layout/node.h"

static scb_ready_leaf make_ready(const scb_tables *tables, const scb_bvh_leaf *stored)
{
    scb_triangle_leaf triangles = scb_decode_triangle_leaf(stored);
    const scb_bvh_part *part = &tables->bvh_parts.items[triangles.part];
    scb_ready_leaf leaf = {.index = triangles.triangle,
                           .info = stored->info,
                           .placement = part->placement,
                           .mask = part->mask};
    for (int corner = 0; corner < 4; corner++) {
        const float *position = scb_leaf_position(tables, triangles.vertices[corner]);
        for (int axis = 0; axis < 3; axis++)
            leaf.rows[axis][corner] = position[axis];
    }
    return leaf;
}

void scb_make_tree_ready(const scb_tables *tables, uint32_t first_node, uint32_t first_leaf,
                         struct scb_bvh_node *nodes, scb_ready_leaf *leaves)
{
    for (size_t i = 0; i < tables->bvh_nodes.count; i++) {
        scb_bvh_node *node = &nodes[i];
        *node = tables->bvh_nodes.items[i];
        scb_set_children(node, first_node + scb_first_child_node(node),
                         first_leaf + scb_first_leaf(node));
    }
    for (size_t i = 0; i < tables->bvh_leaves.count; i++)
        leaves[i] = make_ready(tables, &tables->bvh_leaves.items[i]);
}
