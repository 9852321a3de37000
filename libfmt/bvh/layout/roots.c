#include "bvh/layout/roots.h"

#include "bvh/build/plan.h"
#include "records/bvh.h"

static uint32_t root_node(const scb_tables *tables, uint32_t tree)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    return tree == SCB_NONE ? SCB_NONE : trees[tree].first_node;
}

uint32_t scb_fixed_root_node(const scb_tables *tables, uint32_t scene_index)
{
    const scb_bvh_roots *roots = tables->bvh_roots.items;
    return root_node(tables, roots[scene_index].fixed_tree);
}

uint32_t scb_movable_root_node(const scb_tables *tables, uint32_t scene_index)
{
    const scb_bvh_roots *roots = tables->bvh_roots.items;
    return root_node(tables, roots[scene_index].movable_tree);
}

bool scb_has_instance_leaves(const scb_tables *tables)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    for (uint64_t i = 0; i < tables->bvh_trees.count; i++)
        if (trees[i].stack_size > trees[i].level_count || trees[i].kind == SCB_TREE_MOVABLE)
            return true;
    return false;
}

bool scb_fixed_tree_has_instance_leaves(const scb_tables *tables, uint32_t scene_index)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    uint32_t tree = tables->bvh_roots.items[scene_index].fixed_tree;
    return tree != SCB_NONE && trees[tree].stack_size > trees[tree].level_count;
}

static scb_target_tree describe(const scb_tables *tables, uint32_t tree, bool needs_tree,
                                bool allows_cutouts)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    if (tree == SCB_NONE)
        return (scb_target_tree){SCB_NONE, 0, needs_tree, allows_cutouts};
    return (scb_target_tree){trees[tree].first_node, trees[tree].stack_size, true, allows_cutouts};
}

static void describe_targets(const scb_tables *tables, scb_plan *plan, scb_target_tree *out)
{
    const scb_bvh_tree *trees = tables->bvh_trees.items;
    for (uint32_t i = 0; i < tables->bvh_trees.count; i++)
        if (trees[i].kind == SCB_TREE_MESH)
            scb_shared_plan(plan, trees[i].owner)->tree = i;
        else if (trees[i].kind == SCB_TREE_LIST)
            plan->lists[trees[i].owner].tree = i;
    for (uint32_t i = 0; i < tables->meshes.count; i++) {
        const scb_mesh_plan *mesh = scb_shared_plan(plan, i);
        *out++ = describe(tables, mesh->tree, mesh->needs_tree, mesh->all_cutout);
    }
    for (uint32_t i = 0; i < tables->lists.count; i++) {
        const scb_list_plan *list = &plan->lists[i];
        *out++ = describe(tables, list->tree, list->needs_tree, list->cutout_override);
    }
}

scb_target_tree *scb_find_target_trees(const scb_tables *tables)
{
    scb_plan plan;
    scb_target_tree *targets = NULL;
    if (scb_start_plan(tables, &plan, NULL) == SCB_OK)
        targets = scb_allocate(tables->meshes.count + tables->lists.count, sizeof *targets);
    if (targets)
        describe_targets(tables, &plan, targets);
    scb_free_plan(&plan);
    return targets;
}
