/* Runs the kernels that build the movable tree (kernels/building/). */
#include "base/sizes.h"
#include "opencl/update/state.h"

scb_status scb_start_building(scb_cl_scene *gpu, scb_cl_chain *chain, scb_error *err)
{
    static const uint32_t zeros[SCB_COUNTER_COUNT];
    const char *file = gpu->motion->is_far ? "building/far_motion.cl" : "building/motion.cl";
    *chain = (scb_cl_chain){.gpu = gpu, .next.file = file};
    return scb_cl_write(gpu, gpu->motion->layout.counters, zeros, sizeof zeros, err);
}

static uint32_t fewest_levels(uint32_t path_count)
{
    uint32_t levels = 1;
    for (uint64_t held = SCB_BVH_WIDTH; held < path_count; held *= SCB_BVH_WIDTH)
        levels++;
    return levels;
}

scb_status scb_check_depth(uint32_t path_count, uint32_t bottom_stack_size, scb_error *err)
{
    uint32_t needed = fewest_levels(path_count) + SCB_BVH_INSTANCE_STACK + bottom_stack_size;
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
    uint32_t wanted = 2 * fewest_levels(m->layout.path_count);
    uint32_t allowed = SCB_BVH_MAX_STACK - SCB_BVH_INSTANCE_STACK - m->stack_size;
    return wanted < allowed ? wanted : allowed;
}

static scb_status sort_paths(scb_cl_chain *chain, scb_motion_layout *layout, bool on_gpu,
                             scb_error *err)
{
    uint32_t count = layout->path_count;
    /* Keys per work-item: a GPU wants many short merges, and a CPU few searches. */
    uint32_t most_share = 256;
    if (on_gpu)
        most_share = count > 1 << 17 ? 4 : 1;
    SCB_TRY(scb_cl_extend_chain(chain, "scb_make_keys", count,
                                SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout)), err));
    for (uint32_t run = 1; run < count; run *= 2) {
        uint32_t share = run < most_share / 2 ? 2 * run : most_share;
        SCB_TRY(scb_cl_extend_chain(
            chain, "scb_merge_keys", (count + share - 1) / share,
            SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(run), SCB_CL_VALUE(share)), err));
        uint64_t merged = layout->merged_keys;
        layout->merged_keys = layout->keys;
        layout->keys = merged;
    }
    return SCB_OK;
}

static scb_status build_pyramid(scb_cl_chain *chain, const scb_motion_layout *layout,
                                scb_error *err)
{
    uint32_t below = 0, first = 0, count;
    const scb_cl_argument *arguments = SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(below),
                                                        SCB_CL_VALUE(first), SCB_CL_VALUE(count));
    for (count = layout->path_count; count > 0; count /= SCB_PYRAMID_WIDTH) {
        SCB_TRY(scb_cl_extend_chain(chain, "scb_build_pyramid_level", count, arguments, err));
        below = first;
        first += count;
    }
    return SCB_OK;
}

static scb_status build_tree(scb_cl_chain *chain, scb_motion_layout *layout, scb_error *err)
{
    bool on_gpu = chain->gpu->device.type & CL_DEVICE_TYPE_GPU;
    const scb_cl_argument *only_layout = SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout));
    SCB_TRY(scb_cl_extend_chain(chain, "scb_bound_paths", layout->path_count, only_layout, err));
    SCB_TRY(sort_paths(chain, layout, on_gpu, err));
    SCB_TRY(build_pyramid(chain, layout, err));
    uint64_t item_count = 1, most_items = layout->path_count / (on_gpu ? 4 : 64) + 1;
    for (uint32_t level = 0; level < layout->level_count; level++) {
        SCB_TRY(scb_cl_extend_chain(chain, "scb_build_level", item_count,
                                    SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(level)),
                                    err));
        item_count = scb_smaller(item_count * SCB_BVH_WIDTH, most_items);
    }
    return scb_cl_extend_chain(chain, "scb_make_instance_leaves", layout->path_count, only_layout,
                               err);
}

scb_status scb_rebuild(scb_cl_scene *gpu, double *seconds, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    m->layout.level_count = choose_level_count(m);
    scb_cl_chain chain;
    SCB_TRY(scb_start_building(gpu, &chain, err));
    scb_status status = build_tree(&chain, &m->layout, err);
    SCB_TRY(scb_cl_finish_events(chain.events, chain.count, status, seconds, err));
    gpu->directory.movable_root = (uint32_t)gpu->directory.table_rows[SCB_TABLE_BVH_NODES];
    gpu->directory.motion_residuals_address = m->is_far ? m->layout.residuals : 0;
    gpu->directory.added_count = m->added_count;
    return scb_cl_write_directory(gpu, err);
}
