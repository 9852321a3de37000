#include "base/parallel.h"
#include "verify/geometry/geometry.h"
#include "verify/geometry/proof.h"

static scb_status allocate_marks(scb_proof *proof)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < proof->member_count; i++) {
        proof->members[i].first_mark = count;
        count += proof->members[i].mesh ? proof->members[i].mesh->triangle_count : 0;
    }
    proof->marks = count < SIZE_MAX ? calloc(count + 1, sizeof *proof->marks) : NULL;
    return proof->marks ? SCB_OK : scb_fail_memory(proof->at.err);
}

static scb_status find_missing_triangles(const scb_proof *proof)
{
    const scb_mesh *meshes = proof->tables->meshes.items;
    for (uint32_t i = 0; i < proof->member_count; i++) {
        const scb_member *member = &proof->members[i];
        for (uint32_t k = 0; member->mesh && k < member->mesh->triangle_count; k++)
            if (!atomic_load_explicit(&proof->marks[member->first_mark + k],
                                      memory_order_relaxed) &&
                scb_triangle_can_be_hit(proof->tables, member->mesh, k))
                return scb_fail_row(&proof->at, "VAL-5", "triangle %u of mesh %u is missing", k,
                                    (uint32_t)(member->mesh - meshes));
    }
    return SCB_OK;
}

static scb_status prove_tree(void *context, uint64_t row, uint64_t end, scb_error *err)
{
    (void)end;
    const scb_census *census = context;
    const scb_bvh_tree *trees = census->tables->bvh_trees.items;
    scb_proof proof = {.census = census,
                       .tables = census->tables,
                       .tree = &trees[row],
                       .at = {census->tables, SCB_TABLE_BVH_TREES, row, err}};
    scb_box bounds = scb_tree_bounds(proof.tree);
    for (int i = 0; i < 3; i++)
        if (!isfinite(bounds.max[i] - bounds.min[i]))
            return scb_fail_row(&proof.at, "VAL-8", "its bounds are not finite");
    scb_status status = scb_prove_members(&proof);
    if (status == SCB_OK)
        status = allocate_marks(&proof);
    if (status == SCB_OK)
        status = scb_prove_enclosure(&proof);
    if (status == SCB_OK)
        status = find_missing_triangles(&proof);
    free(proof.members);
    free(proof.marks);
    return status;
}

static scb_status prove_roots(const scb_census *census, scb_error *err)
{
    const scb_scene_record *scenes = census->tables->scenes.items;
    const scb_bvh_roots *roots = census->tables->bvh_roots.items;
    for (uint32_t i = 0; i < census->tables->scenes.count; i++) {
        const uint32_t *masks = census->list_masks[scenes[i].list];
        if ((masks[SCB_TREE_LIST] && roots[i].fixed_tree == SCB_NONE) ||
            (masks[SCB_TREE_MOVABLE] && roots[i].movable_tree == SCB_NONE))
            return scb_fail_row(&(scb_row_ref){census->tables, SCB_TABLE_BVH_ROOTS, i, err},
                                "VAL-1", "the scene has something to hit, but no tree for it");
    }
    return SCB_OK;
}

scb_status scb_verify_geometry(const scb_tables *tables, uint32_t thread_count, scb_error *err)
{
    enum { MIN_PARALLEL_LEAVES = 1 << 15 };
    scb_census census;
    scb_status status = scb_take_census(tables, &census, err);
    if (status == SCB_OK)
        status = prove_roots(&census, err);
    if (status == SCB_OK)
        status = scb_parallel_for(prove_tree, &census, tables->bvh_trees.count, 1,
                                  tables->bvh_leaves.count < MIN_PARALLEL_LEAVES ? 1 : thread_count,
                                  err);
    scb_free_census(&census);
    return status;
}
