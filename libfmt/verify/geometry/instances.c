/* Whether a box holds an instanced tree. Most of that tree's boxes fit as they are, so the search
 * goes down only where one sticks out, if need be to the vertices. */
#include "verify/geometry/proof.h"

typedef struct search {
    const scb_tables *tables;
    scb_box box; /* With the tolerance added. */
} search;

static inline bool holds_mapped_box(const search *s, const scb_affine *map, const scb_box *box)
{
    scb_box mapped = scb_map_box(map, box);
    bool holds = true;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        holds &= (mapped.min[i] >= s->box.min[i]) & (mapped.max[i] <= s->box.max[i]);
    return holds;
}

static bool holds_node(const search *s, const scb_affine *map, uint32_t row, const scb_box *limit);

static bool holds_round_leaf(const search *s, const scb_affine *map, scb_round_leaf leaf)
{
    for (int i = 0; i < SCB_SPHERES_PER_LEAF; i++) {
        scb_round shape;
        scb_get_round(s->tables, &s->tables->meshes.items[leaf.mesh], leaf.primitives[i], &shape);
        if (!scb_box_holds_round(&s->box, map, &shape))
            return false;
    }
    return true;
}

static bool holds_leaf(const search *s, const scb_affine *map, const scb_bvh_leaf *leaf)
{
    if (scb_is_instance_leaf(leaf)) {
        scb_tree_instance instance = scb_decode_instance_leaf(leaf);
        const scb_bvh_tree *tree = &s->tables->bvh_trees.items[instance.tree];
        scb_affine step = scb_exact_leaf_transform(s->tables, instance.transform);
        scb_affine chained = scb_chain_affine(map, &step);
        scb_box bounds = scb_tree_bounds(tree);
        return holds_mapped_box(s, &chained, &bounds) ||
               holds_node(s, &chained, tree->first_node, &bounds);
    }
    if (scb_is_round_leaf(leaf))
        return holds_round_leaf(s, map, scb_decode_round_leaf(leaf));
    scb_triangle_leaf triangles = scb_decode_triangle_leaf(leaf);
    for (uint32_t corner = 0; corner < 4; corner++) {
        double point[3];
        scb_exact_leaf_position(s->tables, triangles.vertices[corner], point);
        scb_map_point(map, point, point);
        if (!scb_box_holds(&s->box, point, 0))
            return false;
    }
    return true;
}

static bool holds_node(const search *s, const scb_affine *map, uint32_t row, const scb_box *limit)
{
    scb_bvh_child children[SCB_BVH_WIDTH];
    uint32_t count = scb_decode_node(&s->tables->bvh_nodes.items[row], limit, children);
    for (const scb_bvh_child *child = children; child < children + count; child++) {
        if (holds_mapped_box(s, map, &child->box))
            continue;
        if (child->is_leaf ? !holds_leaf(s, map, &s->tables->bvh_leaves.items[child->row])
                           : !holds_node(s, map, child->row, &child->box))
            return false;
    }
    return true;
}

bool scb_box_holds_instance(const scb_tables *tables, const scb_box *box, const scb_bvh_leaf *leaf)
{
    search s = {tables, *box};
    double tolerance = SCB_PROOF_TOLERANCE * scb_box_distance(box);
    for (int i = 0; i < 3; i++) {
        s.box.min[i] -= tolerance;
        s.box.max[i] += tolerance;
    }
    return holds_leaf(&s, &SCB_IDENTITY, leaf);
}
