/* Whether a box holds a linked tree. Most of that tree's boxes fit as they are, so the search goes
 * down only where one sticks out, if need be to the vertices. */
#include "bvh/layout/slots.h"
#include "verify/geometry/proof.h"

typedef struct search {
    const scb_tables *tables;
    const scb_bvh_node *nodes;
    scb_box box; /* With the tolerance added. */
} search;

const float *scb_leaf_corner(const scb_tables *tables, const scb_bvh_leaf *leaf, uint32_t corner)
{
    uint64_t index = leaf->words[corner];
    uint64_t authored_count = tables->of[SCB_TABLE_POSITIONS].count;
    return index < authored_count ? (const float *)tables->of[SCB_TABLE_POSITIONS].items + 3 * index
                                  : (const float *)tables->of[SCB_TABLE_BVH_POSITIONS].items +
                                        3 * (index - authored_count);
}

static inline bool holds_mapped_box(const search *s, const scb_affine *map, const scb_box *box)
{
    bool holds = true;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        double low = map->rows[i][3];
        double high = low;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            double one = map->rows[i][k] * box->min[k];
            double other = map->rows[i][k] * box->max[k];
            low += scb_lesser(one, other);
            high += scb_greater(one, other);
        }
        holds &= (low >= s->box.min[i]) & (high <= s->box.max[i]);
    }
    return holds;
}

static bool holds_node(const search *s, const scb_affine *map, uint32_t index,
                       const scb_box *limit);

static bool holds_leaf(const search *s, const scb_affine *map, const scb_bvh_leaf *leaf)
{
    if (leaf->info == SCB_INSTANCE_LEAF) {
        const scb_bvh_tree *trees = scb_rows_of(s->tables, SCB_TABLE_BVH_TREES);
        const scb_bvh_tree *tree = &trees[leaf->words[SCB_INSTANCE_LEAF_TREE]];
        scb_affine step = scb_widen_transform(scb_transform_of_link(s->tables, leaf));
        scb_affine chained = scb_chain_affine(map, &step);
        scb_box bounds = scb_tree_bounds(tree);
        return holds_mapped_box(s, &chained, &bounds) ||
               holds_node(s, &chained, tree->first_node, &bounds);
    }
    for (uint32_t corner = 0; corner < 4; corner++) {
        double point[3];
        scb_map_corner(map, scb_leaf_corner(s->tables, leaf, corner), point);
        if (!scb_box_holds(&s->box, point, 0))
            return false;
    }
    return true;
}

static bool holds_node(const search *s, const scb_affine *map, uint32_t index, const scb_box *limit)
{
    const scb_bvh_node *node = &s->nodes[index];
    uint32_t child = node->first;
    uint32_t leaf = scb_first_leaf(node);
    for (uint32_t left = scb_node_slots(node) | scb_leaf_slots(node); left; left &= left - 1) {
        uint32_t slot = (uint32_t)__builtin_ctz(left);
        bool is_node = scb_node_slots(node) >> slot & 1;
        uint32_t row = is_node ? child++ : leaf++;
        scb_box box = scb_slot_box(node, slot, limit);
        if (holds_mapped_box(s, map, &box))
            continue;
        const scb_bvh_leaf *leaves = scb_rows_of(s->tables, SCB_TABLE_BVH_LEAVES);
        if (!(is_node ? holds_node(s, map, row, &box) : holds_leaf(s, map, &leaves[row])))
            return false;
    }
    return true;
}

bool scb_box_holds_link(const scb_tables *tables, const scb_box *box, const scb_bvh_leaf *link)
{
    search s = {tables, scb_rows_of(tables, SCB_TABLE_BVH_NODES), *box};
    double tolerance = SCB_PROOF_TOLERANCE * scb_box_distance(box);
    for (int i = 0; i < 3; i++) {
        s.box.min[i] -= tolerance;
        s.box.max[i] += tolerance;
    }
    return holds_leaf(&s, &SCB_IDENTITY, link);
}
