/* Runs the device's builder (kernels/building/), for instances and triangles alike. */
#include "base/sizes.h"
#include "opencl/update/state.h"

scb_status scb_finish_steps(scb_steps *steps, scb_status status, scb_error *err)
{
    scb_cl_chain *chain = &steps->chain;
    status = scb_cl_finish_events(chain->events, chain->count, status, steps->seconds, err);
    chain->count = chain->next.wait_count = 0;
    return status;
}

static scb_status add_step(scb_steps *steps, const char *file, const char *kernel,
                           size_t item_count, const scb_cl_argument *arguments, scb_error *err)
{
    if (steps->chain.count == SCB_CL_MAX_CHAINED)
        SCB_TRY(scb_finish_steps(steps, SCB_OK, err));
    steps->chain.next.file = file;
    return scb_cl_extend_chain(&steps->chain, kernel, item_count, arguments, err);
}

scb_status scb_motion_step(scb_steps *steps, const char *kernel, size_t item_count,
                           const scb_cl_argument *arguments, scb_error *err)
{
    bool is_far = steps->chain.gpu->motion->is_far;
    return add_step(steps, is_far ? "building/far_motion.cl" : "building/motion.cl", kernel,
                    item_count, arguments, err);
}

scb_status scb_mesh_step(scb_steps *steps, const char *kernel, size_t item_count,
                         const scb_cl_argument *arguments, scb_error *err)
{
    return add_step(steps, "building/meshes.cl", kernel, item_count, arguments, err);
}

scb_status scb_clear_counters(scb_steps *steps, scb_error *err)
{
    return scb_motion_step(steps, "scb_clear_counters", SCB_COUNTER_COUNT,
                           SCB_CL_ARGUMENTS(SCB_CL_VALUE(steps->chain.gpu->motion->layout)), err);
}

scb_status scb_read_counters(scb_steps *steps, uint32_t counters[SCB_COUNTER_COUNT], scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    SCB_TRY(scb_finish_steps(steps, SCB_OK, err));
    return scb_cl_read(gpu, gpu->motion->layout.counters, counters,
                       SCB_COUNTER_COUNT * sizeof *counters, err);
}

uint32_t scb_fewest_levels(uint32_t item_count)
{
    uint32_t levels = 1;
    for (uint64_t held = SCB_BVH_WIDTH; held < item_count; held *= SCB_BVH_WIDTH)
        levels++;
    return levels;
}

static scb_status sort_items(scb_steps *steps, scb_motion_layout *layout, bool on_gpu,
                             scb_error *err)
{
    uint32_t count = layout->item_count;
    /* Keys per work-item: a GPU wants many short merges, and a CPU few searches. */
    uint32_t most_share = 256;
    if (on_gpu)
        most_share = count > 1 << 17 ? 4 : 1;
    SCB_TRY(scb_motion_step(steps, "scb_make_keys", count, SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout)),
                            err));
    for (uint32_t run = 1; run < count; run *= 2) {
        uint32_t share = run < most_share / 2 ? 2 * run : most_share;
        SCB_TRY(scb_motion_step(
            steps, "scb_merge_keys", (count + share - 1) / share,
            SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(run), SCB_CL_VALUE(share)), err));
        uint64_t merged = layout->merged_keys;
        layout->merged_keys = layout->keys;
        layout->keys = merged;
    }
    return SCB_OK;
}

static scb_status build_pyramid(scb_steps *steps, const scb_motion_layout *layout, scb_error *err)
{
    uint32_t below = 0, first = 0, count;
    const scb_cl_argument *arguments = SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(below),
                                                        SCB_CL_VALUE(first), SCB_CL_VALUE(count));
    for (count = layout->item_count; count > 0; count /= SCB_PYRAMID_WIDTH) {
        SCB_TRY(scb_motion_step(steps, "scb_build_pyramid_level", count, arguments, err));
        below = first;
        first += count;
    }
    return SCB_OK;
}

scb_status scb_build_tree(scb_steps *steps, scb_motion_layout *layout, scb_error *err)
{
    bool on_gpu = steps->chain.gpu->device.type & CL_DEVICE_TYPE_GPU;
    SCB_TRY(sort_items(steps, layout, on_gpu, err));
    SCB_TRY(build_pyramid(steps, layout, err));
    uint64_t item_count = 1, most_items = layout->item_count / (on_gpu ? 4 : 64) + 1;
    for (uint32_t level = 0; level < layout->level_count; level++) {
        SCB_TRY(scb_motion_step(steps, "scb_build_level", item_count,
                                SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(level)), err));
        item_count = scb_smaller(item_count * SCB_BVH_WIDTH, most_items);
    }
    return SCB_OK;
}
