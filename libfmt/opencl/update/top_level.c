/* The tree over the paths to movable instances, which every change builds afresh. */
#include "opencl/update/state.h"

scb_status scb_check_depth(uint32_t path_count, uint32_t bottom_stack_size, scb_error *err)
{
    uint32_t needed = scb_fewest_levels(path_count) + SCB_BVH_INSTANCE_STACK + bottom_stack_size;
    if (needed <= SCB_BVH_MAX_STACK)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_LIMIT,
                    "%u movable paths over such deeply nested lists need a stack of %u; the limit "
                    "is %u",
                    path_count, needed, SCB_BVH_MAX_STACK);
}

/* Twice the fewest leaves room for unevenly spread instances, and each level costs a launch. */
static uint32_t choose_level_count(const scb_path_summary *paths)
{
    if (paths->count <= SCB_BVH_WIDTH)
        return 1;
    uint32_t wanted = 2 * scb_fewest_levels(paths->count);
    uint32_t allowed = SCB_BVH_MAX_STACK - SCB_BVH_INSTANCE_STACK - paths->stack_size;
    return wanted < allowed ? wanted : allowed;
}

static scb_status enqueue_build(scb_steps *steps, scb_motion_layout *layout, scb_error *err)
{
    enum { MOST_PATHS_FOR_ONE_GROUP = 64 };
    const scb_cl_argument *only_layout = SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout));
    if (layout->item_count <= MOST_PATHS_FOR_ONE_GROUP)
        return scb_motion_step(steps, "scb_build_small_top_level", 1, only_layout, err);
    SCB_TRY(scb_clear_counters(steps, err));
    SCB_TRY(scb_motion_step(steps, "scb_bound_paths", layout->item_count, only_layout, err));
    SCB_TRY(scb_build_tree(steps, layout, err));
    return scb_motion_step(steps, "scb_make_instance_leaves", layout->item_count, only_layout, err);
}

static scb_status use_top_level(scb_cl_scene *gpu, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    scb_directory *directory = &gpu->directory;
    uint32_t root = (uint32_t)directory->table_rows[SCB_TABLE_BVH_NODES];
    uint64_t residuals_address = m->is_far ? m->layout.residuals : 0;
    if (directory->movable_root == root && directory->added_count == m->added_count &&
        directory->motion_residuals_address == residuals_address)
        return SCB_OK;
    directory->movable_root = root;
    directory->motion_residuals_address = residuals_address;
    directory->added_count = m->added_count;
    return scb_cl_write_directory(gpu, err);
}

scb_status scb_build_top_level(scb_steps *steps, uint32_t cost_count, scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    const scb_cl_motion *m = gpu->motion;
    const scb_path_summary *paths = &m->all_paths;
    scb_motion_layout layout = m->layout;
    layout.item_count = paths->count;
    layout.level_count = choose_level_count(paths);
    /* Such a tree and its grafts have at most 8 + 1 + 20 levels, which any traversal allows. */
    layout.may_graft = !paths->has_stored_tree && paths->count <= SCB_MAX_GRAFTS && !m->is_far;
    SCB_TRY(enqueue_build(steps, &layout, err));
    SCB_TRY(scb_read_results(steps, cost_count, err));
    gpu->skips_links = layout.may_graft && m->results->counters[SCB_COUNTER_LEAVES] == 0 &&
                       !scb_fixed_tree_has_instance_leaves(gpu->tables, gpu->directory.scene);
    return use_top_level(gpu, err);
}
