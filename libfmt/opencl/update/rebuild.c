/* Runs the kernels that build the movable tree (kernels/motion/). */
#include "opencl/update/state.h"

void scb_start_chain(scb_cl_scene *gpu, scb_chain *chain, scb_error *err)
{
    static const uint32_t zeros[SCB_COUNTER_COUNT];
    *chain = (scb_chain){.gpu = gpu, .err = err};
    chain->status = scb_cl_write(gpu, gpu->motion->layout.counters, zeros, sizeof zeros, err);
}

void scb_chain_kernel(scb_chain *chain, const char *kernel, uint32_t item_count,
                      const scb_cl_argument *arguments)
{
    enum { MAX_ARGUMENTS = 8 };
    if (chain->status != SCB_OK || item_count == 0)
        return;
    scb_cl_argument all[MAX_ARGUMENTS] = {SCB_CL_VALUE(chain->gpu->motion->layout)};
    scb_cl_launch launch = {.file = "building/motion.cl",
                            .kernel = kernel,
                            .arguments = all,
                            .argument_count = 1,
                            .item_count = item_count,
                            .wait_list = chain->count ? &chain->events[chain->count - 1] : NULL,
                            .wait_count = chain->count > 0};
    while (arguments && arguments->size_bytes)
        all[launch.argument_count++] = *arguments++;
    chain->status = scb_cl_enqueue(chain->gpu, &launch, &chain->events[chain->count], chain->err);
    chain->count += chain->status == SCB_OK;
}

scb_status scb_finish_chain(scb_chain *chain, double *seconds)
{
    /* From the last, so that the thread sleeps only once. */
    while (chain->count > 0) {
        bool is_well = chain->status == SCB_OK;
        scb_status status = scb_cl_finish_event(chain->events[--chain->count], seconds,
                                                is_well ? chain->err : NULL);
        chain->status = is_well ? status : chain->status;
    }
    return chain->status;
}

static uint32_t fewest_levels(uint32_t path_count)
{
    uint32_t levels = 1;
    for (uint64_t held = SCB_BVH_WIDTH; held < path_count; held *= SCB_BVH_WIDTH)
        levels++;
    return levels;
}

scb_status scb_check_depth(uint32_t path_count, uint32_t linked_stack_size, scb_error *err)
{
    uint32_t needed = fewest_levels(path_count) + SCB_BVH_INSTANCE_STACK + linked_stack_size;
    if (needed <= SCB_BVH_MAX_STACK)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_LIMIT,
                    "%u movable paths over such deeply nested lists need a stack of %u; the limit "
                    "is %u",
                    path_count, needed, SCB_BVH_MAX_STACK);
}

/* Twice the fewest leaves room for uneven crowds, and each level costs a launch. */
static uint32_t choose_level_count(const scb_cl_motion *m)
{
    uint32_t wanted = 2 * fewest_levels(m->layout.path_count);
    uint32_t allowed = SCB_BVH_MAX_STACK - SCB_BVH_INSTANCE_STACK - m->stack_size;
    return wanted < allowed ? wanted : allowed;
}

static void sort_paths(scb_chain *chain, bool on_gpu)
{
    scb_motion_layout *layout = &chain->gpu->motion->layout;
    uint32_t count = layout->path_count;
    /* A GPU wants many short merges, and a CPU few searches. */
    uint32_t most_share = on_gpu ? (count > 1 << 17 ? 4 : 1) : 256;
    scb_chain_kernel(chain, "scb_make_keys", count, NULL);
    for (uint32_t run = 1; run < count; run *= 2) {
        uint32_t share = run < most_share / 2 ? 2 * run : most_share;
        scb_chain_kernel(chain, "scb_merge_keys", (count + share - 1) / share,
                         SCB_ARGUMENTS(SCB_CL_VALUE(run), SCB_CL_VALUE(share)));
        uint64_t merged = layout->merged_keys;
        layout->merged_keys = layout->keys;
        layout->keys = merged;
    }
}

static void stack_boxes(scb_chain *chain)
{
    uint32_t below = 0, first = 0;
    for (uint32_t count = chain->gpu->motion->layout.path_count; count > 0;
         count /= SCB_PYRAMID_WIDTH) {
        scb_chain_kernel(
            chain, "scb_stack_boxes", count,
            SCB_ARGUMENTS(SCB_CL_VALUE(below), SCB_CL_VALUE(first), SCB_CL_VALUE(count)));
        below = first;
        first += count;
    }
}

static void build_levels(scb_chain *chain, bool on_gpu)
{
    const scb_motion_layout *layout = &chain->gpu->motion->layout;
    uint32_t most_items = layout->path_count / (on_gpu ? 4 : 64) + 1;
    uint32_t item_count = 1;
    for (uint32_t level = 0; level < layout->level_count; level++) {
        scb_chain_kernel(chain, "scb_build_level", item_count, SCB_ARGUMENTS(SCB_CL_VALUE(level)));
        item_count =
            item_count * SCB_BVH_WIDTH < most_items ? item_count * SCB_BVH_WIDTH : most_items;
    }
}

scb_status scb_rebuild(scb_cl_scene *gpu, double *seconds, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    bool on_gpu = gpu->device.type & CL_DEVICE_TYPE_GPU;
    m->layout.level_count = choose_level_count(m);
    scb_chain chain;
    scb_start_chain(gpu, &chain, err);
    scb_chain_kernel(&chain, "scb_bound_paths", m->layout.path_count, NULL);
    sort_paths(&chain, on_gpu);
    stack_boxes(&chain);
    build_levels(&chain, on_gpu);
    scb_chain_kernel(&chain, "scb_make_links", m->layout.path_count, NULL);
    SCB_TRY(scb_finish_chain(&chain, seconds));
    gpu->directory.movable_root = (uint32_t)gpu->directory.table_rows[SCB_TABLE_BVH_NODES];
    gpu->directory.added_count = m->added_count;
    return scb_cl_write_directory(gpu, err);
}
