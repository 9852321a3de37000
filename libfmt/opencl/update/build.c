/* Runs the device's builder (kernels/building/), for instances and triangles alike. */
#include "base/sizes.h"
#include "opencl/update/state.h"

static const char MESH_FILE[] = "building/meshes.cl";
static const char *const mesh_kernels[] = {
    "scb_store_vertices",   "scb_check_triangles",  "scb_store_triangles",
    "scb_pair_triangles",   "scb_bound_mesh_items", "scb_order_mesh_leaves",
    "scb_fill_mesh_leaves", "scb_refit_levels",     NULL};
static const char *const motion_kernels[] = {"scb_clear_counters",
                                             "scb_check_changes",
                                             "scb_store_changes",
                                             "scb_bound_paths",
                                             "scb_make_keys",
                                             "scb_merge_keys",
                                             "scb_build_pyramid_level",
                                             "scb_build_level",
                                             "scb_make_instance_leaves",
                                             "scb_build_small_top_level",
                                             NULL};

static const char *motion_file(const scb_cl_motion *m)
{
    return m->is_far ? "building/far_motion.cl" : "building/motion.cl";
}

static scb_status prepare_kernels(scb_cl_scene *gpu, const char *file, const char *const *kernels,
                                  const char **prepared_file, scb_error *err)
{
    for (; *prepared_file != file && *kernels; kernels++)
        SCB_TRY(
            scb_cl_prepare_kernel(gpu, &(scb_cl_launch){.file = file, .kernel = *kernels}, err));
    *prepared_file = file;
    return SCB_OK;
}

scb_status scb_start_steps(scb_cl_scene *gpu, bool changes_meshes, double *seconds, scb_steps *out,
                           scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    *out = (scb_steps){.chain.gpu = gpu, .seconds = seconds};
    if (seconds && !(m->queue_properties & CL_QUEUE_PROFILING_ENABLE))
        return scb_fail(err, SCB_ERR_OPENCL,
                        "device_seconds needs a queue with CL_QUEUE_PROFILING_ENABLE");
    if (seconds)
        *seconds = 0;
    SCB_TRY(prepare_kernels(gpu, motion_file(m), motion_kernels, &m->prepared_files[0], err));
    return changes_meshes
               ? prepare_kernels(gpu, MESH_FILE, mesh_kernels, &m->prepared_files[1], err)
               : SCB_OK;
}

static bool is_in_order(const scb_cl_scene *gpu)
{
    return !(gpu->motion->queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

scb_status scb_finish_steps(scb_steps *steps, scb_status status, scb_error *err)
{
    scb_cl_chain *chain = &steps->chain;
    status = scb_cl_finish_events(chain->events, chain->count, status, steps->seconds, err);
    chain->count = chain->next.wait_count = 0;
    if (steps->has_loose_kernels) {
        cl_int code = clFinish(chain->gpu->queue);
        status = status == SCB_OK ? scb_cl_check(code, "finish a device's work", err) : status;
    }
    steps->has_loose_kernels = false;
    return status;
}

static scb_status add_step(scb_steps *steps, const char *file, const char *kernel,
                           size_t item_count, const scb_cl_argument *arguments, scb_error *err)
{
    /* On NVIDIA, an event takes as long as a small kernel. */
    if (is_in_order(steps->chain.gpu) && !steps->seconds && item_count > 0) {
        scb_cl_launch launch = {
            .file = file, .kernel = kernel, .arguments = arguments, .item_count = item_count};
        steps->has_loose_kernels = true;
        return scb_cl_enqueue(steps->chain.gpu, &launch, NULL, err);
    }
    if (steps->chain.count == SCB_CL_MAX_CHAINED)
        SCB_TRY(scb_finish_steps(steps, SCB_OK, err));
    steps->chain.next.file = file;
    return scb_cl_extend_chain(&steps->chain, kernel, item_count, arguments, err);
}

scb_status scb_motion_step(scb_steps *steps, const char *kernel, size_t item_count,
                           const scb_cl_argument *arguments, scb_error *err)
{
    return add_step(steps, motion_file(steps->chain.gpu->motion), kernel, item_count, arguments,
                    err);
}

scb_status scb_mesh_step(scb_steps *steps, const char *kernel, size_t item_count,
                         const scb_cl_argument *arguments, scb_error *err)
{
    return add_step(steps, MESH_FILE, kernel, item_count, arguments, err);
}

scb_status scb_clear_counters(scb_steps *steps, scb_error *err)
{
    return scb_motion_step(steps, "scb_clear_counters", SCB_COUNTER_COUNT,
                           SCB_CL_ARGUMENTS(SCB_CL_VALUE(steps->chain.gpu->motion->layout)), err);
}

scb_status scb_read_results(scb_steps *steps, uint32_t cost_count, scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    /* In order, the read itself is the wait, and the thread sleeps only once. */
    if (!is_in_order(gpu))
        SCB_TRY(scb_finish_steps(steps, SCB_OK, err));
    SCB_TRY(scb_cl_read(gpu, gpu->motion->layout.counters, gpu->motion->results,
                        sizeof(scb_results) + cost_count * sizeof(float), err));
    steps->has_loose_kernels = false;
    return scb_finish_steps(steps, SCB_OK, err);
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
    for (uint32_t level = 0; level < layout->level_count + layout->may_graft; level++) {
        SCB_TRY(scb_motion_step(steps, "scb_build_level", item_count,
                                SCB_CL_ARGUMENTS(SCB_CL_VALUE(*layout), SCB_CL_VALUE(level)), err));
        item_count = scb_smaller(item_count * SCB_BVH_WIDTH, most_items);
    }
    return SCB_OK;
}
