/* Loading and unloading: decides what a scene needs on a device, and puts it there. */
#include "container/image.h"
#include "opencl/loaded.h"

#include <CL/cl_ext.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static scb_status check_options(const scb_scene *scene, const scb_cl_load_options *options,
                                scb_error *err)
{
    uint64_t scene_count = scb_table_rows(scene, SCB_TABLE_SCENES);
    if ((options->flags & SCB_CL_LOAD_SCENE_INDEX) && options->scene_index >= scene_count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no scene %u: the file's last is %u",
                        options->scene_index, (uint32_t)scene_count - 1);
    if (!(options->flags & SCB_CL_LOAD_SCENE_INDEX) && options->scene_index != 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "scene_index needs SCB_CL_LOAD_SCENE_INDEX");
    if (options->leaf_cache > SCB_LEAF_CACHE_OFF)
        return scb_fail(err, SCB_ERR_ARGUMENT, "leaf_cache must be an SCB_LEAF_CACHE_* value");
    if (options->extra_features & ~SCB_FEATURE_ALL)
        return scb_fail(err, SCB_ERR_ARGUMENT, "extra_features has a bit that is no SCB_FEATURE_*");
    return SCB_OK;
}

static scb_status adopt_queue(scb_cl_scene *gpu, cl_command_queue queue,
                              const scb_cl_load_options *options, scb_error *err)
{
    cl_device_id id = NULL;
    cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    if (code == CL_SUCCESS)
        code =
            clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &gpu->context, NULL);
    if (code == CL_SUCCESS)
        code = clRetainCommandQueue(queue);
    SCB_TRY(scb_cl_check(code, "use the queue", err));
    gpu->queue = queue;

    scb_cl_device *device = &gpu->device;
    SCB_TRY(scb_cl_describe_device(id, device, err));
    if (options->max_buffer_bytes && options->max_buffer_bytes < device->max_buffer_bytes)
        device->max_buffer_bytes = options->max_buffer_bytes;
    if (options->max_device_bytes && options->max_device_bytes < device->memory_bytes)
        device->memory_bytes = options->max_device_bytes;
    gpu->in_place = device->shares_host_memory && !(options->flags & SCB_CL_LOAD_STREAM);
    return SCB_OK;
}

/* From the small tables alone, since the others may not have been read yet. */
static uint32_t needed_features(const scb_tables *tables)
{
    uint32_t features = 0;
    const scb_bvh_tree *trees = tables->of[SCB_TABLE_BVH_TREES].items;
    for (uint64_t i = 0; i < tables->of[SCB_TABLE_BVH_TREES].count; i++)
        if (trees[i].stack_size > trees[i].level_count || trees[i].kind == SCB_TREE_MOVABLE)
            features |= SCB_FEATURE_LINKS;
    const scb_material *materials = tables->of[SCB_TABLE_MATERIALS].items;
    for (uint64_t i = 0; i < tables->of[SCB_TABLE_MATERIALS].count; i++)
        if (materials[i].alpha_mode == SCB_ALPHA_MASK)
            features |= SCB_FEATURE_CUTOUTS;
    return features;
}

static uint32_t root_node(const scb_tables *tables, uint32_t tree)
{
    const scb_bvh_tree *trees = tables->of[SCB_TABLE_BVH_TREES].items;
    return tree == SCB_NONE ? SCB_NONE : trees[tree].first_node;
}

static void describe_scene(scb_cl_scene *gpu, const scb_cl_load_options *options)
{
    const scb_tables *tables = scb_scene_tables(gpu->scene);
    scb_directory *directory = &gpu->directory;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        directory->table_address[table] = scb_table_address(gpu->scene, table);
        directory->table_rows[table] = scb_table_rows(gpu->scene, table);
    }
    uint32_t index = options->flags & SCB_CL_LOAD_SCENE_INDEX ? options->scene_index
                                                              : scb_default_scene(gpu->scene);
    const scb_bvh_roots *roots = tables->of[SCB_TABLE_BVH_ROOTS].items;
    directory->scene = index;
    directory->fixed_root = root_node(tables, roots[index].fixed_tree);
    directory->movable_root = root_node(tables, roots[index].movable_tree);

    const scb_scene_record *scenes = tables->of[SCB_TABLE_SCENES].items;
    const scb_list *lists = tables->of[SCB_TABLE_LISTS].items;
    memcpy(gpu->origin, lists[scenes[index].list].origin, sizeof gpu->origin);
    gpu->image_bytes = scb_image_size(gpu->scene);
    gpu->features = needed_features(tables) | options->extra_features;
    if (gpu->features & SCB_FEATURE_MOTION)
        gpu->features |= SCB_FEATURE_LINKS;
}

/* The cache must leave room for the caller's own buffers, and is not worth paging for. */
static bool leaf_cache_pays(const scb_cl_scene *gpu, uint64_t cache_bytes)
{
    const scb_cl_device *device = &gpu->device;
    uint64_t work_bytes = gpu->work_bytes + cache_bytes;
    return (device->type & CL_DEVICE_TYPE_GPU) && !device->shares_host_memory &&
           gpu->image_bytes + work_bytes <= device->memory_bytes / 2 &&
           work_bytes <= device->max_buffer_bytes;
}

/* The cache comes last, and takes what room is left. */
static void reserve_leaf_cache(scb_cl_scene *gpu, const scb_cl_load_options *options)
{
    uint64_t size_bytes = gpu->directory.table_rows[SCB_TABLE_BVH_LEAVES] * sizeof(scb_ready_leaf);
    if (options->leaf_cache == SCB_LEAF_CACHE_ON ||
        (options->leaf_cache == SCB_LEAF_CACHE_AUTO && leaf_cache_pays(gpu, size_bytes)))
        gpu->features |= SCB_FEATURE_LEAF_CACHE;
    if (gpu->features & SCB_FEATURE_LEAF_CACHE)
        gpu->leaf_cache_offset = scb_cl_reserve(gpu, size_bytes);
}

static scb_status reserve_work(scb_cl_scene *gpu, const scb_cl_load_options *options,
                               scb_error *err)
{
    SCB_TRY(scb_cl_reserve_user_tables(gpu, options, err));
    SCB_TRY(scb_cl_reserve_motion(gpu, options, err));
    reserve_leaf_cache(gpu, options);
    return scb_cl_plan_regions(gpu, err);
}

static scb_status fill_work(scb_cl_scene *gpu, scb_error *err)
{
    gpu->directory.leaf_cache_address = scb_cl_work_address(gpu, gpu->leaf_cache_offset);
    scb_cl_place_motion(gpu);
    SCB_TRY(scb_cl_fill_user_tables(gpu, err));
    return scb_cl_write_directory(gpu, err);
}

/* 0 unless the device is NVIDIA's. */
static scb_status get_compute_capability(cl_device_id device, uint32_t *out, scb_error *err)
{
    enum { NVIDIA_VENDOR_ID = 0x10de };
    cl_uint vendor = 0, major = 0, minor = 0;
    cl_int code = clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    /* Other drivers for the same cards, which take no PTX, lack these two queries. */
    bool takes_ptx =
        code == CL_SUCCESS && vendor == NVIDIA_VENDOR_ID &&
        !clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major,
                         NULL) &&
        !clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor, NULL);
    *out = takes_ptx ? 10 * major + minor : 0;
    return scb_cl_check(code, "describe a device", err);
}

static scb_status choose_compiler_options(scb_cl_scene *gpu, scb_error *err)
{
    SCB_TRY(get_compute_capability(gpu->device.id, &gpu->compute_capability, err));
    char target[32] = "";
    if (gpu->compute_capability)
        snprintf(target, sizeof target, " -DSCB_PTX=%u", gpu->compute_capability);
    else if (gpu->device.type == CL_DEVICE_TYPE_CPU)
        snprintf(target, sizeof target, " -DSCB_CPU");
    snprintf(gpu->compiler_options, sizeof gpu->compiler_options, "-DSCB_FEATURES=%u%s",
             gpu->features, target);
    return SCB_OK;
}

static scb_status load(scb_cl_scene *gpu, cl_command_queue queue,
                       const scb_cl_load_options *options, scb_error *err)
{
    SCB_TRY(adopt_queue(gpu, queue, options, err));
    describe_scene(gpu, options);
    SCB_TRY(reserve_work(gpu, options, err));
    SCB_TRY(choose_compiler_options(gpu, err));
    if (gpu->in_place)
        SCB_TRY(scb_check(gpu->scene, err));
    SCB_TRY(scb_cl_create_regions(gpu, err));
    if (!gpu->in_place)
        SCB_TRY(scb_cl_upload(gpu, options, err));
    return fill_work(gpu, err);
}

scb_status scb_cl_load(const scb_scene *scene, cl_command_queue queue,
                       const scb_cl_load_options *options, scb_cl_scene **out, scb_error *err)
{
    scb_cl_load_options chosen = options ? *options : (scb_cl_load_options){0};
    *out = NULL;
    if (!scene || !queue)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the scene or the queue is NULL");
    SCB_TRY(check_options(scene, &chosen, err));
    scb_cl_scene *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return scb_fail_memory(err);
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&gpu->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    gpu->scene = scb_retain(scene);
    scb_status status = load(gpu, queue, &chosen, err);
    if (status == SCB_OK)
        *out = gpu;
    else
        scb_cl_unload(gpu);
    return status;
}

void scb_cl_unload(scb_cl_scene *gpu)
{
    if (!gpu)
        return;
    scb_cl_release_kernels(gpu);
    scb_cl_release_motion(gpu);
    for (uint32_t i = 0; i < gpu->buffer_count; i++)
        scb_cl_release_buffer(gpu->buffers[i]);
    scb_cl_release_buffer(gpu->directory_buffer);
    if (gpu->queue)
        clReleaseCommandQueue(gpu->queue);
    scb_close(gpu->scene);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu->user_tables);
    free(gpu);
}

void scb_cl_get_info(scb_cl_scene *gpu, scb_cl_info *out)
{
    pthread_mutex_lock(&gpu->lock);
    *out = (scb_cl_info){.origin = {gpu->origin[0], gpu->origin[1], gpu->origin[2]},
                         .device_bytes = gpu->image_bytes + gpu->work_bytes,
                         .features = gpu->features,
                         .scene_index = gpu->directory.scene,
                         .buffer_count = gpu->buffer_count,
                         .in_place = gpu->in_place,
                         .leaf_cache_seconds = gpu->leaf_cache_seconds,
                         .scene = gpu->scene,
                         .queue = gpu->queue,
                         .device = &gpu->device};
    pthread_mutex_unlock(&gpu->lock);
}
