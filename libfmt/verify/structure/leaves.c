/* BVH leaves (spec/bvh.md). A quick test passes nearly all; the rest get the full rules. */
#include "container/descent.h"
#include "verify/structure/rules.h"

enum { PREFETCH_LEAVES = 16 };

/* What the leaves of one tree are checked against. */
typedef struct leaf_limits {
    const scb_tables *tables;
    const scb_bvh_tree *tree;
    uint32_t tree_index;
    uint32_t part_count;
    uint64_t position_count;
    uint64_t transform_count;
    _Atomic uint64_t *part_proofs;
} leaf_limits;

static inline bool has_bad_turn(uint32_t info)
{
    return info & info >> 1 & 5;
}

static inline uint32_t highest_corner(const scb_bvh_leaf *leaf)
{
    uint32_t front = leaf->words[0] > leaf->words[1] ? leaf->words[0] : leaf->words[1];
    uint32_t back = leaf->words[2] > leaf->words[3] ? leaf->words[2] : leaf->words[3];
    return front > back ? front : back;
}

static inline uint64_t last_triangle(const scb_bvh_leaf *leaf)
{
    return (uint64_t)leaf->triangle + SCB_LEAF_DELTA(leaf->info);
}

static bool same_geometry(const scb_tables *tables, uint32_t mesh, uint32_t other)
{
    const scb_mesh *meshes = tables->of[SCB_TABLE_MESHES].items;
    return meshes[mesh].first_vertex == meshes[other].first_vertex &&
           meshes[mesh].first_triangle == meshes[other].first_triangle &&
           meshes[mesh].triangle_count == meshes[other].triangle_count;
}

/* Whether hits in `linked`, with `placement` added, name rightly what lies in `tree`'s list. */
static bool lies_at(const scb_tables *tables, const scb_bvh_tree *tree, uint32_t placement,
                    const scb_bvh_tree *linked)
{
    const scb_list *lists = tables->of[SCB_TABLE_LISTS].items;
    if (tree->kind == SCB_TREE_MESH || placement >= lists[tree->owner].placement_count)
        return false;
    scb_descent descent = {tree->owner, placement, true};
    for (scb_descend(tables, &descent); descent.is_list; scb_descend(tables, &descent))
        if (linked->kind == SCB_TREE_LIST && descent.target == linked->owner)
            return descent.placement == 0;
    return linked->kind == SCB_TREE_MESH && same_geometry(tables, descent.target, linked->owner);
}

static scb_status check_link(const scb_row_ref *at, const leaf_limits *limits,
                             const scb_bvh_leaf *leaf)
{
    const scb_bvh_tree *tree = limits->tree;
    uint32_t index = leaf->words[SCB_INSTANCE_LEAF_TREE];
    uint32_t placement = leaf->words[SCB_INSTANCE_LEAF_PLACEMENT];
    if (leaf->words[SCB_INSTANCE_LEAF_TRANSFORM] >= limits->transform_count || leaf->triangle != 0)
        return scb_fail_row(at, "LNK-1", "a link cannot have transform %u and triangle %u",
                            leaf->words[SCB_INSTANCE_LEAF_TRANSFORM], leaf->triangle);
    if (index >= limits->tree_index)
        return scb_fail_row(at, "LNK-2", "tree %u does not come before tree %u, its own", index,
                            limits->tree_index);
    const scb_bvh_tree *linked = tree - (limits->tree_index - index);
    if (tree->stack_size < tree->level_count + SCB_BVH_INSTANCE_STACK + linked->stack_size)
        return scb_fail_row(at, "LNK-3", "a stack of %u is too small to enter tree %u",
                            tree->stack_size, index);
    if (!lies_at(limits->tables, tree, placement, linked))
        return scb_fail_row(at, "LNK-4", "tree %u is not what lies at placement %u", index,
                            placement);
    return SCB_OK;
}

/* The mesh whose triangles a leaf of this part holds, or SCB_NONE if the tree cannot use it. */
static uint32_t mesh_of_part(const leaf_limits *limits, uint32_t index)
{
    const scb_bvh_tree *tree = limits->tree;
    if (tree->kind == SCB_TREE_MESH)
        return index == 0 ? tree->owner : SCB_NONE;
    if (tree->kind != SCB_TREE_LIST || index == 0 || index >= limits->part_count)
        return SCB_NONE;
    const scb_bvh_part *parts = limits->tables->of[SCB_TABLE_BVH_PARTS].items;
    uint32_t mesh = scb_placed_mesh(limits->tables, tree->owner, parts[index].placement);
    return mesh != SCB_NONE && same_geometry(limits->tables, mesh, parts[index].mesh) ? mesh
                                                                                      : SCB_NONE;
}

/* Takes a copy, since a mapped leaf could change between being tested and being used. */
static scb_status check_leaf(const scb_row_ref *at, const leaf_limits *limits, scb_bvh_leaf leaf)
{
    if (leaf.info == SCB_INSTANCE_LEAF)
        return check_link(at, limits, &leaf);
    if (has_bad_turn(leaf.info))
        return scb_fail_row(at, "LEF-1", "info 0x%x has a turn of 3", leaf.info);
    if (highest_corner(&leaf) >= limits->position_count)
        return scb_fail_row(at, "LEF-2", "there is no position %u", highest_corner(&leaf));
    uint32_t part = SCB_LEAF_PART(leaf.info);
    uint32_t mesh = mesh_of_part(limits, part);
    if (mesh == SCB_NONE)
        return scb_fail_row(at, "LEF-3", "part %u does not belong in tree %u", part,
                            limits->tree_index);
    const scb_mesh *meshes = limits->tables->of[SCB_TABLE_MESHES].items;
    uint32_t triangle_count = meshes[mesh].triangle_count;
    if (last_triangle(&leaf) >= triangle_count)
        return scb_fail_row(at, "LEF-4", "triangle %u + %u is past the %u of mesh %u",
                            leaf.triangle, SCB_LEAF_DELTA(leaf.info), triangle_count, mesh);
    if (part)
        atomic_store_explicit(&limits->part_proofs[part],
                              (limits->tree->owner + (uint64_t)1) << 32 | triangle_count,
                              memory_order_relaxed);
    return SCB_OK;
}

static inline bool is_plain(const scb_bvh_leaf *leaf, uint64_t position_count,
                            uint32_t triangle_count)
{
    return !has_bad_turn(leaf->info) && highest_corner(leaf) < position_count &&
           last_triangle(leaf) < triangle_count;
}

/* How many leaves pass the quick test before one needs the full rules. */
static uint32_t count_plain(const leaf_limits *limits, const scb_bvh_leaf *leaves, uint32_t count)
{
    const scb_bvh_tree *tree = limits->tree;
    uint64_t position_count = limits->position_count;
    uint32_t i = 0;
    if (tree->kind == SCB_TREE_MESH) {
        const scb_mesh *meshes = limits->tables->of[SCB_TABLE_MESHES].items;
        uint32_t triangle_count = meshes[tree->owner].triangle_count;
        while (i < count && SCB_LEAF_PART(leaves[i].info) == 0 &&
               is_plain(&leaves[i], position_count, triangle_count))
            i++;
    } else if (tree->kind == SCB_TREE_LIST) {
        _Atomic uint64_t *proofs = limits->part_proofs;
        uint32_t part_count = limits->part_count;
        uint32_t proven_list = tree->owner + 1;
        for (; i < count; i++) {
            uint32_t part = SCB_LEAF_PART(leaves[i].info);
            uint64_t proof =
                part < part_count ? atomic_load_explicit(&proofs[part], memory_order_relaxed) : 0;
            if (proof >> 32 != proven_list ||
                !is_plain(&leaves[i], position_count, (uint32_t)proof))
                break;
        }
    }
    return i;
}

scb_status scb_check_leaves(const scb_tables *tables, const scb_check_index *index,
                            const scb_row_batch *batch, scb_error *err)
{
    const scb_bvh_tree *trees = scb_rows_of(tables, SCB_TABLE_BVH_TREES);
    const scb_instance *instances = scb_rows_of(tables, SCB_TABLE_INSTANCES);
    const scb_bvh_leaf *leaves = batch->rows;
    uint32_t first = (uint32_t)batch->first_row;
    leaf_limits limits = {
        .tables = tables,
        .tree_index = scb_count_at_most(&trees->first_leaf, sizeof *trees,
                                        scb_count_of(tables, SCB_TABLE_BVH_TREES), first) -
                      1,
        .part_count = scb_count_of(tables, SCB_TABLE_BVH_PARTS),
        .position_count =
            tables->of[SCB_TABLE_POSITIONS].count + tables->of[SCB_TABLE_BVH_POSITIONS].count,
        .transform_count =
            tables->of[SCB_TABLE_TRANSFORMS].count + tables->of[SCB_TABLE_BVH_TRANSFORMS].count,
        .part_proofs = index->part_proofs};

    for (uint32_t i = 0; i < batch->count; limits.tree_index++) {
        limits.tree = &trees[limits.tree_index];
        uint32_t end = limits.tree->first_leaf + limits.tree->leaf_count - first;
        end = end < batch->count ? end : batch->count;
        while ((i += count_plain(&limits, &leaves[i], end - i)) < end) {
            /* A link's transform is usually that of the instance which its check will look at,
             * somewhere in a table too large for the cache. */
            uint32_t ahead = end - i > PREFETCH_LEAVES
                                 ? leaves[i + PREFETCH_LEAVES].words[SCB_INSTANCE_LEAF_TRANSFORM]
                                 : SCB_NONE;
            if (ahead < tables->of[SCB_TABLE_INSTANCES].count) {
                __builtin_prefetch(&instances[ahead]);
                __builtin_prefetch(&instances[ahead + 1]);
            }
            SCB_TRY(check_leaf(&(scb_row_ref){tables, SCB_TABLE_BVH_LEAVES, first + i, err},
                               &limits, leaves[i]));
            i++;
        }
    }
    return SCB_OK;
}
