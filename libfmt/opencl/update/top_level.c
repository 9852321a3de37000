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
static uint32_t choose_level_count(const scb_cl_motion *m)
{
    if (m->layout.item_count <= SCB_BVH_WIDTH)
        return 1;
    uint32_t wanted = 2 * scb_fewest_levels(m->layout.item_count);
    uint32_t allowed = SCB_BVH_MAX_STACK - SCB_BVH_INSTANCE_STACK - m->stack_size;
    return wanted < allowed ? wanted : allowed;
}

scb_status scb_build_top_level(scb_steps *steps, scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    scb_cl_motion *m = gpu->motion;
    scb_motion_layout *layout = &m->layout;
    const scb_cl_argument *only_layout = SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout));
    layout->level_count = choose_level_count(m);
    SCB_TRY(scb_clear_counters(steps, err));
    SCB_TRY(scb_motion_step(steps, "scb_bound_paths", layout->item_count, only_layout, err));
    SCB_TRY(scb_build_tree(steps, layout, err));
    SCB_TRY(
        scb_motion_step(steps, "scb_make_instance_leaves", layout->item_count, only_layout, err));
    SCB_TRY(scb_finish_steps(steps, SCB_OK, err));

    scb_directory *directory = &gpu->directory;
    uint32_t root = (uint32_t)directory->table_rows[SCB_TABLE_BVH_NODES];
    uint64_t residuals_address = m->is_far ? layout->residuals : 0;
    if (directory->movable_root == root && directory->added_count == m->added_count &&
        directory->motion_residuals_address == residuals_address)
        return SCB_OK;
    directory->movable_root = root;
    directory->motion_residuals_address = residuals_address;
    directory->added_count = m->added_count;
    return scb_cl_write_directory(gpu, err);
}

scb_status scb_rebuild(scb_cl_scene *gpu, double *seconds, scb_error *err)
{
    scb_steps steps = {.chain.gpu = gpu};
    steps.seconds = seconds;
    return scb_finish_steps(&steps, scb_build_top_level(&steps, err), err);
}
