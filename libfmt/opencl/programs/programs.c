/* What a scene's programs are built with, and room for the leaf cache that they fill. */
#include "opencl/memory/regions.h"
#include "opencl/programs/state.h"

#include <stdio.h>
#include <string.h>

/* The cache must leave room for the caller's own buffers, and is not worth paging for. */
static bool leaf_cache_pays(const scb_cl_scene *gpu, uint64_t cache_bytes)
{
    const scb_cl_device *device = &gpu->device;
    return (device->type & CL_DEVICE_TYPE_GPU) && !device->shares_host_memory &&
           gpu->image_bytes + gpu->work_bytes + cache_bytes <= device->memory_bytes / 2 &&
           gpu->work_bytes + cache_bytes <= device->max_buffer_bytes;
}

scb_status scb_cl_start_programs(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                 scb_error *err)
{
    gpu->programs = calloc(1, sizeof *gpu->programs);
    if (!gpu->programs)
        return scb_fail_memory(err);
    pthread_mutex_init(&gpu->programs->recent_lock, NULL);
    const scb_tables *tables = gpu->tables;
    bool has_residuals = tables->position_residuals.count || tables->bvh_position_residuals.count;
    uint64_t cache_bytes = tables->bvh_leaves.count * SCB_CACHE_BYTES_PER_LEAF(has_residuals);
    if (options->leaf_cache == SCB_LEAF_CACHE_ON ||
        (options->leaf_cache == SCB_LEAF_CACHE_AUTO && leaf_cache_pays(gpu, cache_bytes)))
        gpu->features |= SCB_FEATURE_LEAF_CACHE;
    if (gpu->features & SCB_FEATURE_LEAF_CACHE)
        gpu->programs->leaf_cache_offset = scb_cl_reserve(gpu, cache_bytes);
    return SCB_OK;
}

void scb_cl_set_arch(scb_cl_scene *gpu, scb_cl_arch arch)
{
    scb_cl_programs *programs = gpu->programs;
    gpu->arch = arch;
    gpu->directory.leaf_cache_address = scb_cl_work_address(gpu, programs->leaf_cache_offset);
    char ptx[32];
    snprintf(ptx, sizeof ptx, " -DSCB_PTX=%u", gpu->compute_capability);
    const char *macros[] = {
        [SCB_CL_PORTABLE] = "", [SCB_CL_CPU] = " -DSCB_CPU", [SCB_CL_NVIDIA] = ptx};
    snprintf(programs->compiler_options, sizeof programs->compiler_options, "-DSCB_FEATURES=%u%s",
             gpu->features, macros[arch]);
}

const char *scb_cl_compiler_options(const scb_cl_scene *gpu)
{
    return gpu->programs->compiler_options;
}

bool scb_cl_compiles_on_launch(const scb_cl_scene *gpu)
{
    return strcmp(gpu->device.platform, "Portable Computing Language") == 0;
}

void scb_cl_release_programs(scb_cl_scene *gpu)
{
    if (!gpu->programs)
        return;
    for (size_t i = 0; i < gpu->programs->kernels.count; i++)
        clReleaseKernel(gpu->programs->kernels.items[i].kernel);
    for (int i = 0; i < SCB_CL_RECENT_PROGRAMS; i++)
        if (gpu->programs->recent[i].program)
            clReleaseProgram(gpu->programs->recent[i].program);
    pthread_mutex_destroy(&gpu->programs->recent_lock);
    free(gpu->programs->kernels.items);
    free(gpu->programs);
}
