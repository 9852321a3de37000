#include "bvh/layout/reuse.h"

#include "base/error.h"
#include "bvh/build/forest.h"

#include <stdlib.h>
#include <string.h>

/* Deeper trees are built anew, so that worlds made of worlds do not outgrow the stack. */
enum { MAX_REUSED_STACK = SCB_BVH_MAX_STACK / 2 };

/* What to add to their indices to get ours. */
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

static bool shift_link(const reuse *r, scb_bvh_leaf *link)
{
    link->words[SCB_INSTANCE_LEAF_TREE] = r->trees[link->words[SCB_INSTANCE_LEAF_TREE]];
    if (link->words[SCB_INSTANCE_LEAF_TRANSFORM] <
        r->donor->tables->of[SCB_TABLE_TRANSFORMS].count) {
        link->words[SCB_INSTANCE_LEAF_TRANSFORM] += r->donor->first_instance;
        return true;
    }
    const scb_transform *transform =
        scb_link_transform(r->donor->tables, link->words[SCB_INSTANCE_LEAF_TRANSFORM]);
    link->words[SCB_INSTANCE_LEAF_TRANSFORM] = scb_add_link_transform(r->tables, transform);
    return link->words[SCB_INSTANCE_LEAF_TRANSFORM] != SCB_NONE;
}

static void shift_triangles(const reuse *r, uint32_t tree_mesh, scb_bvh_leaf *leaf)
{
    uint64_t authored_count = r->donor->tables->of[SCB_TABLE_POSITIONS].count;
    for (int corner = 0; corner < 4; corner++)
        leaf->words[corner] +=
            leaf->words[corner] < authored_count ? r->vertex_shift : r->baked_shift;
    uint32_t mesh = tree_mesh;
    if (SCB_LEAF_PART(leaf->info)) {
        leaf->info += SCB_LEAF_INFO(0U, 0U, 0U, r->part_shift);
        const scb_bvh_part *parts = r->tables->of[SCB_TABLE_BVH_PARTS].items;
        mesh = parts[SCB_LEAF_PART(leaf->info)].mesh;
    }
    if (scb_shared_plan(r->plan, mesh)->all_cutout)
        leaf->info |= SCB_LEAF_CUTOUT;
}

static scb_status copy_tree(const reuse *r, uint32_t index, scb_error *err)
{
    const scb_rows *theirs = r->donor->tables->of;
    const scb_bvh_tree *tree = (const scb_bvh_tree *)theirs[SCB_TABLE_BVH_TREES].items + index;
    bool is_mesh = tree->kind == SCB_TREE_MESH;
    uint32_t owner = tree->owner + (is_mesh ? r->donor->first_mesh : r->donor->first_list);
    scb_wide_tree wide = {.bounds = {scb_load3(tree->bounds_min), scb_load3(tree->bounds_max)}};
    bool ok = append_copy(&wide.nodes, &theirs[SCB_TABLE_BVH_NODES], tree->first_node,
                          tree->node_count, sizeof(scb_bvh_node)) &&
              append_copy(&wide.leaves, &theirs[SCB_TABLE_BVH_LEAVES], tree->first_leaf,
                          tree->leaf_count, sizeof(scb_bvh_leaf));
    scb_bvh_leaf *leaves = wide.leaves.items;
    for (uint32_t i = 0; ok && i < tree->leaf_count; i++) {
        if (leaves[i].info == SCB_INSTANCE_LEAF)
            ok = shift_link(r, &leaves[i]);
        else
            shift_triangles(r, owner, &leaves[i]);
    }
    if (!ok) {
        scb_free_wide(&wide);
        return scb_fail_memory(err);
    }
    SCB_TRY(scb_add_tree(r->tables, tree->kind, owner, &wide, &r->trees[index], err));
    if (is_mesh) {
        scb_shared_plan(r->plan, owner)->tree = r->trees[index];
        scb_shared_plan(r->plan, owner)->needs_tree = true;
    } else {
        r->plan->lists[owner].tree = r->trees[index];
    }
    return SCB_OK;
}

static bool fits(const scb_rows *ours, const scb_rows *theirs)
{
    const scb_bvh_tree *trees = theirs[SCB_TABLE_BVH_TREES].items;
    for (uint64_t i = 0; i < theirs[SCB_TABLE_BVH_TREES].count; i++)
        if (trees[i].stack_size > MAX_REUSED_STACK)
            return false;
    uint64_t vertex_count = ours[SCB_TABLE_POSITIONS].count + ours[SCB_TABLE_BVH_POSITIONS].count +
                            theirs[SCB_TABLE_BVH_POSITIONS].count;
    return vertex_count < SCB_NONE &&
           ours[SCB_TABLE_BVH_PARTS].count + theirs[SCB_TABLE_BVH_PARTS].count <= SCB_BVH_MAX_PARTS;
}

static scb_status copy_all(reuse *r, scb_error *err)
{
    scb_rows *ours = r->tables->of;
    const scb_rows *theirs = r->donor->tables->of;
    const scb_mesh *our_meshes = ours[SCB_TABLE_MESHES].items;
    const scb_mesh *their_meshes = theirs[SCB_TABLE_MESHES].items;
    r->vertex_shift = our_meshes[r->donor->first_mesh].first_vertex - their_meshes->first_vertex;
    r->baked_shift =
        (uint32_t)(ours[SCB_TABLE_POSITIONS].count + ours[SCB_TABLE_BVH_POSITIONS].count -
                   theirs[SCB_TABLE_POSITIONS].count);
    /* Part 0 is the same everywhere. */
    r->part_shift = (uint32_t)ours[SCB_TABLE_BVH_PARTS].count - 1;
    if (!append_copy(&ours[SCB_TABLE_BVH_POSITIONS], &theirs[SCB_TABLE_BVH_POSITIONS], 0,
                     theirs[SCB_TABLE_BVH_POSITIONS].count, sizeof(float[3])) ||
        !append_copy(&ours[SCB_TABLE_BVH_PARTS], &theirs[SCB_TABLE_BVH_PARTS], 1,
                     theirs[SCB_TABLE_BVH_PARTS].count - 1, sizeof(scb_bvh_part)))
        return scb_fail_memory(err);
    for (uint64_t i = r->part_shift + 1; i < ours[SCB_TABLE_BVH_PARTS].count; i++)
        ((scb_bvh_part *)ours[SCB_TABLE_BVH_PARTS].items)[i].mesh += r->donor->first_mesh;
    const scb_bvh_tree *trees = theirs[SCB_TABLE_BVH_TREES].items;
    for (uint32_t i = 0; i < theirs[SCB_TABLE_BVH_TREES].count; i++)
        if (trees[i].kind != SCB_TREE_MOVABLE)
            SCB_TRY(copy_tree(r, i, err));
    return SCB_OK;
}

scb_status scb_reuse_trees(scb_tables *tables, const scb_bvh_donor *donor, scb_plan *plan,
                           scb_error *err)
{
    uint64_t tree_count = donor->tables->of[SCB_TABLE_BVH_TREES].count;
    if (!tree_count || !fits(tables->of, donor->tables->of))
        return SCB_OK;
    reuse r = {tables, donor, plan, .trees = scb_allocate(tree_count, sizeof *r.trees)};
    scb_status status = r.trees ? copy_all(&r, err) : scb_fail_memory(err);
    free(r.trees);
    return status;
}
