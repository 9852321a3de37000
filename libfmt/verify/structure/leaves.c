/* BVH leaves (spec/bvh.md). A quick test passes nearly all; the rest get the full rules. */
#include "bvh/layout/leaf.h"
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

static inline uint32_t highest_vertex(const scb_triangle_leaf *leaf)
{
    const uint32_t *vertices = leaf->vertices;
    uint32_t front = vertices[0] > vertices[1] ? vertices[0] : vertices[1];
    uint32_t back = vertices[2] > vertices[3] ? vertices[2] : vertices[3];
    return front > back ? front : back;
}

static inline uint64_t last_triangle(const scb_triangle_leaf *leaf)
{
    return (uint64_t)leaf->triangle + leaf->pairing.delta;
}

static uint32_t triangles_in(const scb_mesh *mesh)
{
    return SCB_MESH_IS_ROUND(*mesh) ? 0 : mesh->triangle_count;
}

static bool same_geometry(const scb_tables *tables, uint32_t mesh, uint32_t other)
{
    const scb_mesh *meshes = tables->meshes.items;
    return scb_meshes_are_alike(&meshes[mesh], &meshes[other]);
}

/* Whether hits in `instanced`, with `placement` added, rightly name what lies in `tree`'s list. */
static bool lies_at(const scb_tables *tables, const scb_bvh_tree *tree, uint32_t placement,
                    const scb_bvh_tree *instanced)
{
    const scb_list *lists = tables->lists.items;
    if (tree->kind == SCB_TREE_MESH || placement >= lists[tree->owner].placement_count)
        return false;
    scb_descent descent = {tree->owner, placement, true};
    for (scb_descend(tables, &descent); descent.is_list; scb_descend(tables, &descent))
        if (instanced->kind == SCB_TREE_LIST && descent.target == instanced->owner)
            return descent.placement == 0;
    return instanced->kind == SCB_TREE_MESH &&
           same_geometry(tables, descent.target, instanced->owner);
}

static scb_status check_instance_leaf(const scb_row_ref *at, const leaf_limits *limits,
                                      const scb_bvh_leaf *leaf)
{
    const scb_bvh_tree *tree = limits->tree;
    scb_tree_instance instance = scb_decode_instance_leaf(leaf);
    uint32_t index = instance.tree;
    if (instance.transform >= limits->transform_count || scb_unused_word(leaf) != 0)
        return scb_fail_row(at, "LNK-1",
                            "an instance leaf cannot have transform %u and triangle %u",
                            instance.transform, scb_unused_word(leaf));
    if (index >= limits->tree_index)
        return scb_fail_row(at, "LNK-2", "tree %u does not come before tree %u, its own", index,
                            limits->tree_index);
    const scb_bvh_tree *instanced = tree - (limits->tree_index - index);
    if (tree->stack_size < tree->level_count + SCB_BVH_INSTANCE_STACK + instanced->stack_size)
        return scb_fail_row(at, "LNK-3", "a stack of %u is too small to enter tree %u",
                            tree->stack_size, index);
    if (!lies_at(limits->tables, tree, instance.placement, instanced))
        return scb_fail_row(at, "LNK-4", "tree %u is not what lies at placement %u", index,
                            instance.placement);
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
    const scb_bvh_part *parts = limits->tables->bvh_parts.items;
    uint32_t mesh = scb_placed_mesh(limits->tables, tree->owner, parts[index].placement);
    return mesh != SCB_NONE && same_geometry(limits->tables, mesh, parts[index].mesh) ? mesh
                                                                                      : SCB_NONE;
}

/* A proof lets the quick test pass later leaves of the part. */
static void note_proof(const leaf_limits *limits, uint32_t part, uint32_t triangle_count)
{
    if (part)
        atomic_store_explicit(&limits->part_proofs[part],
                              (limits->tree->owner + (uint64_t)1) << 32 | triangle_count,
                              memory_order_relaxed);
}

static bool is_proven(const leaf_limits *limits, uint32_t part)
{
    return limits->tree->kind == SCB_TREE_LIST && part < limits->part_count &&
           atomic_load_explicit(&limits->part_proofs[part], memory_order_relaxed) >> 32 ==
               limits->tree->owner + 1;
}

static scb_status check_round_leaf(const scb_row_ref *at, const leaf_limits *limits,
                                   scb_round_leaf leaf)
{
    const scb_tables *tables = limits->tables;
    bool was_proven = is_proven(limits, leaf.part);
    uint32_t placed =
        was_proven ? tables->bvh_parts.items[leaf.part].mesh : mesh_of_part(limits, leaf.part);
    if (placed == SCB_NONE)
        return scb_fail_row(at, "LEF-3", "part %u does not belong in tree %u", leaf.part,
                            limits->tree_index);
    const scb_mesh *mesh = &tables->meshes.items[placed];
    if (!leaf.mesh_kind || leaf.mesh_kind != SCB_MESH_KIND(*mesh) ||
        leaf.mesh >= tables->meshes.count || !same_geometry(tables, leaf.mesh, placed))
        return scb_fail_row(at, "LEF-5", "it is not of the kind of mesh %u, or names another",
                            placed);
    for (int i = 0; i < SCB_SPHERES_PER_LEAF; i++)
        if ((uint64_t)leaf.primitives[i] + (leaf.mesh_kind == SCB_MESH_SEGMENTS) >=
            mesh->vertex_count)
            return scb_fail_row(at, "LEF-4", "mesh %u has no primitive %u", placed,
                                leaf.primitives[i]);
    if (!was_proven)
        note_proof(limits, leaf.part, 0);
    return SCB_OK;
}

/* Takes a copy, since a mapped leaf could change between being tested and being used. */
static scb_status check_leaf(const scb_row_ref *at, const leaf_limits *limits, scb_bvh_leaf copy)
{
    if (scb_is_instance_leaf(&copy))
        return check_instance_leaf(at, limits, &copy);
    if (scb_is_round_leaf(&copy))
        return check_round_leaf(at, limits, scb_decode_round_leaf(&copy));
    scb_triangle_leaf leaf = scb_decode_triangle_leaf(&copy);
    if (scb_has_bad_turn(&copy))
        return scb_fail_row(at, "LEF-1", "a triangle has a turn of 3");
    if (highest_vertex(&leaf) >= limits->position_count)
        return scb_fail_row(at, "LEF-2", "there is no position %u", highest_vertex(&leaf));
    uint32_t part = leaf.part;
    uint32_t mesh = mesh_of_part(limits, part);
    if (mesh == SCB_NONE)
        return scb_fail_row(at, "LEF-3", "part %u does not belong in tree %u", part,
                            limits->tree_index);
    const scb_mesh *meshes = limits->tables->meshes.items;
    uint32_t triangle_count = triangles_in(&meshes[mesh]);
    if (last_triangle(&leaf) >= triangle_count)
        return scb_fail_row(at, "LEF-4", "triangle %u + %u is past the %u of mesh %u",
                            leaf.triangle, leaf.pairing.delta, triangle_count, mesh);
    note_proof(limits, part, triangle_count);
    return SCB_OK;
}

static inline bool is_plain(const scb_bvh_leaf *leaf, uint64_t position_count,
                            uint32_t triangle_count)
{
    scb_triangle_leaf triangles = scb_decode_triangle_leaf(leaf);
    return !scb_has_bad_turn(leaf) && highest_vertex(&triangles) < position_count &&
           last_triangle(&triangles) < triangle_count;
}

/* How many leaves pass the quick test before one needs the full rules. */
static uint32_t count_plain(const leaf_limits *limits, const scb_bvh_leaf *leaves, uint32_t count)
{
    const scb_bvh_tree *tree = limits->tree;
    uint64_t position_count = limits->position_count;
    uint32_t i = 0;
    if (tree->kind == SCB_TREE_MESH) {
        const scb_mesh *meshes = limits->tables->meshes.items;
        uint32_t triangle_count = triangles_in(&meshes[tree->owner]);
        while (i < count && scb_decode_triangle_leaf(&leaves[i]).part == 0 &&
               is_plain(&leaves[i], position_count, triangle_count))
            i++;
    } else if (tree->kind == SCB_TREE_LIST) {
        _Atomic uint64_t *proofs = limits->part_proofs;
        uint32_t part_count = limits->part_count;
        uint32_t proven_list = tree->owner + 1;
        for (; i < count; i++) {
            uint32_t part = scb_decode_triangle_leaf(&leaves[i]).part;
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
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    const scb_instance *instances = tables->instances.items;
    const scb_bvh_leaf *leaves = batch->rows;
    uint32_t first = (uint32_t)batch->first_row;
    leaf_limits limits = {
        .tables = tables,
        .tree_index = scb_count_at_most(&trees->first_leaf, sizeof *trees,
                                        (uint32_t)tables->bvh_trees.count, first) -
                      1,
        .part_count = (uint32_t)tables->bvh_parts.count,
        .position_count = tables->positions.count + tables->bvh_positions.count,
        .transform_count = tables->transforms.count + tables->bvh_transforms.count,
        .part_proofs = index->part_proofs};

    for (uint32_t i = 0; i < batch->count; limits.tree_index++) {
        limits.tree = &trees[limits.tree_index];
        uint32_t end = limits.tree->first_leaf + limits.tree->leaf_count - first;
        end = end < batch->count ? end : batch->count;
        while ((i += count_plain(&limits, &leaves[i], end - i)) < end) {
            /* An instance leaf's transform usually names the instance that its check will read,
             * somewhere in a table too large for the cache. */
            uint32_t ahead = end - i > PREFETCH_LEAVES
                                 ? scb_decode_instance_leaf(&leaves[i + PREFETCH_LEAVES]).transform
                                 : SCB_NONE;
            if (ahead < tables->instances.count) {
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
