/* Copies trees from the scenes that were added whole to this one. */
#include "base/error.h"
#include "bvh/build/contents.h"
#include "bvh/layout/forest.h"
#include "bvh/layout/leaf.h"

#include <string.h>

/* Deeper trees are built anew, so that worlds made of worlds do not outgrow the stack. */
enum { MAX_REUSED_STACK = SCB_BVH_MAX_STACK / 2 };

/* The shifts are what to add to the donor's indices to get ours. */
typedef struct reuse {
    scb_tables *tables;
    const scb_bvh_donor *donor;
    scb_plan *plan;
    uint32_t vertex_shift;
    uint32_t baked_shift;
    uint32_t part_shift;
    uint32_t *trees; /* Ours for each of theirs. */
} reuse;

static bool append_copy(scb_rows *to, const scb_rows *from, uint64_t first, uint64_t count,
                        size_t row_size)
{
    void *added = scb_append(to, count, row_size);
    if (added && count)
        memcpy(added, (const char *)from->items + first * row_size, count * row_size);
    return added;
}

static bool shift_instance(const reuse *r, scb_bvh_leaf *leaf)
{
    const scb_tables *theirs = r->donor->tables;
    scb_tree_instance instance = scb_decode_instance_leaf(leaf);
    instance.tree = r->trees[instance.tree];
    if (instance.transform < theirs->transforms.count) {
        instance.transform += r->donor->first_instance;
    } else {
        scb_affine composed = scb_exact_leaf_transform(theirs, instance.transform);
        instance.transform = scb_add_composed_transform(r->plan, r->tables, &composed);
    }
    *leaf = scb_encode_instance_leaf(&instance);
    return instance.transform != SCB_NONE;
}

static void shift_triangles(const reuse *r, uint32_t tree_mesh, scb_bvh_leaf *leaf)
{
    scb_triangle_leaf triangles = scb_decode_triangle_leaf(leaf);
    for (uint32_t *vertex = triangles.vertices; vertex < triangles.vertices + 4; vertex++)
        *vertex += *vertex < r->donor->tables->positions.count ? r->vertex_shift : r->baked_shift;
    uint32_t mesh = tree_mesh;
    if (triangles.part) {
        triangles.part += r->part_shift;
        mesh = r->tables->bvh_parts.items[triangles.part].mesh;
    }
    triangles.is_cutout |= scb_shared_plan(r->plan, mesh)->all_cutout;
    *leaf = scb_encode_triangle_leaf(&triangles);
}

static void shift_round(const reuse *r, scb_bvh_leaf *leaf)
{
    scb_round_leaf round = scb_decode_round_leaf(leaf);
    round.mesh += r->donor->first_mesh;
    round.part += round.part ? r->part_shift : 0;
    round.is_cutout |= scb_shared_plan(r->plan, round.mesh)->all_cutout;
    *leaf = scb_encode_round_leaf(&round);
}

static scb_status copy_tree(const reuse *r, uint32_t index, scb_error *err)
{
    const scb_rows *theirs = r->donor->tables->of;
    const scb_bvh_tree *tree = &r->donor->tables->bvh_trees.items[index];
    bool is_mesh = tree->kind == SCB_TREE_MESH;
    uint32_t owner = tree->owner + (is_mesh ? r->donor->first_mesh : r->donor->first_list);
    scb_wide_tree wide = {.bounds = {scb_load3(tree->bounds_min), scb_load3(tree->bounds_max)}};
    bool ok = append_copy(&wide.nodes, &theirs[SCB_TABLE_BVH_NODES], tree->first_node,
                          tree->node_count, sizeof(scb_bvh_node)) &&
              append_copy(&wide.leaves, &theirs[SCB_TABLE_BVH_LEAVES], tree->first_leaf,
                          tree->leaf_count, sizeof(scb_bvh_leaf));
    scb_bvh_leaf *leaves = wide.leaves.items;
    for (uint32_t i = 0; ok && i < tree->leaf_count; i++) {
        if (scb_is_instance_leaf(&leaves[i]))
            ok = shift_instance(r, &leaves[i]);
        else if (scb_is_round_leaf(&leaves[i]))
            shift_round(r, &leaves[i]);
        else
            shift_triangles(r, owner, &leaves[i]);
    }
    scb_status status =
        ok ? scb_add_tree(r->tables, tree->kind, owner, &wide, &r->trees[index], err)
           : scb_fail_memory(err);
    scb_free_wide(&wide);
    SCB_TRY(status);
    if (is_mesh) {
        scb_shared_plan(r->plan, owner)->tree = r->trees[index];
        scb_shared_plan(r->plan, owner)->needs_tree = true;
    } else {
        r->plan->lists[owner].tree = r->trees[index];
    }
    return SCB_OK;
}

static bool fits(const scb_tables *ours, const scb_tables *theirs)
{
    for (size_t i = 0; i < theirs->bvh_trees.count; i++)
        if (theirs->bvh_trees.items[i].stack_size > MAX_REUSED_STACK)
            return false;
    return ours->positions.count + ours->bvh_positions.count + theirs->bvh_positions.count <
               SCB_NONE &&
           ours->bvh_parts.count + theirs->bvh_parts.count <= SCB_BVH_MAX_PARTS;
}

static scb_status copy_all(reuse *r, scb_error *err)
{
    scb_tables *ours = r->tables;
    const scb_tables *theirs = r->donor->tables;
    r->vertex_shift = ours->meshes.items[r->donor->first_mesh].first_vertex -
                      theirs->meshes.items[0].first_vertex;
    r->baked_shift =
        (uint32_t)(ours->positions.count + ours->bvh_positions.count - theirs->positions.count);
    if (!append_copy(&ours->of[SCB_TABLE_BVH_POSITIONS], &theirs->of[SCB_TABLE_BVH_POSITIONS], 0,
                     theirs->bvh_positions.count, sizeof(float[3])) ||
        (r->plan->is_far && !append_copy(&ours->of[SCB_TABLE_BVH_POSITION_RESIDUALS],
                                         &theirs->of[SCB_TABLE_BVH_POSITION_RESIDUALS], 0,
                                         theirs->bvh_positions.count, sizeof(float[3]))))
        return scb_fail_memory(err);
    /* Part 0 is the same everywhere. */
    r->part_shift = (uint32_t)ours->bvh_parts.count - 1;
    for (size_t i = 1; i < theirs->bvh_parts.count; i++) {
        scb_bvh_part part = theirs->bvh_parts.items[i];
        part.mesh += r->donor->first_mesh;
        if (!SCB_PUSH(&ours->bvh_parts, part))
            return scb_fail_memory(err);
    }
    for (uint32_t i = 0; i < theirs->bvh_trees.count; i++)
        if (theirs->bvh_trees.items[i].kind != SCB_TREE_MOVABLE)
            SCB_TRY(copy_tree(r, i, err));
    return SCB_OK;
}

scb_status scb_reuse_trees(scb_tables *tables, const scb_bvh_donor *donor, scb_plan *plan,
                           scb_error *err)
{
    uint64_t tree_count = donor->tables->bvh_trees.count;
    if (!tree_count || !fits(tables, donor->tables) ||
        (plan->is_far && scb_bvh_is_rounded(donor->tables)))
        return SCB_OK;
    reuse r = {tables, donor, plan, .trees = scb_allocate(tree_count, sizeof *r.trees)};
    scb_status status = r.trees ? copy_all(&r, err) : scb_fail_memory(err);
    free(r.trees);
    return status;
}
