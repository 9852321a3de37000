/* Loading and unloading: decides what a scene needs on a device, and puts it there. */
#include "opencl/load.h"

#include "bvh/layout/roots.h"
#include "container/residuals.h"
#include "opencl/batches/pace.h"
#include "opencl/host/lanes.h"
#include "opencl/memory/regions.h"
#include "opencl/memory/user_tables.h"
#include "opencl/programs/programs.h"
#include "opencl/update/update.h"
#include "opencl/verdicts.h"
#include "records/texels.h"
#include "scene/image.h"

#include <string.h>

enum { EDITABLE_FLAGS = SCB_CL_LOAD_EDITABLE | SCB_CL_LOAD_EDITABLE_TEXELS };

static const scb_cl_room no_room;

static scb_status check_options(const scb_scene *scene, const scb_cl_load_options *options,
                                const scb_cl_room *room, scb_error *err)
{
    const uint32_t known = SCB_CL_LOAD_SCENE_INDEX | SCB_CL_LOAD_STREAM | SCB_CL_LOAD_NO_MOTION |
                           SCB_CL_LOAD_NO_BAKING | EDITABLE_FLAGS;
    SCB_TRY(SCB_CHECK_SPARE(room, "scb_cl_room", err));
    if (options->flags & ~known)
        return scb_fail(err, SCB_ERR_ARGUMENT, "flags has a bit that is no SCB_CL_LOAD_*");
    uint64_t scene_count = scb_scene_tables(scene)->scenes.count;
    if ((options->flags & SCB_CL_LOAD_SCENE_INDEX) && options->scene_index >= scene_count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no scene %u: the file's last is %u",
                        options->scene_index, (uint32_t)scene_count - 1);
    if (!(options->flags & SCB_CL_LOAD_SCENE_INDEX) && options->scene_index != 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "scene_index needs SCB_CL_LOAD_SCENE_INDEX");
    if (options->leaf_cache > SCB_LEAF_CACHE_OFF)
        return scb_fail(err, SCB_ERR_ARGUMENT, "leaf_cache must be an SCB_LEAF_CACHE_* value");
    if (options->extra_features & ~SCB_FEATURE_ALL)
        return scb_fail(err, SCB_ERR_ARGUMENT, "extra_features has a bit that is no SCB_FEATURE_*");
    if (options->leaf_cache == SCB_LEAF_CACHE_OFF &&
        (options->extra_features & SCB_FEATURE_LEAF_CACHE))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "extra_features asks for the leaf cache, which is off");
    if (options->spare_instances && (options->flags & SCB_CL_LOAD_NO_MOTION))
        return scb_fail(err, SCB_ERR_ARGUMENT, "SCB_CL_LOAD_NO_MOTION leaves no spare_instances");
    if ((room->spare_vertices || room->spare_triangles || room->spare_meshes) &&
        (options->flags & SCB_CL_LOAD_NO_MOTION))
        return scb_fail(err, SCB_ERR_ARGUMENT, "SCB_CL_LOAD_NO_MOTION leaves no room for meshes");
    return SCB_OK;
}

/* From the small tables alone, since the others may not have been read yet. */
static uint32_t needed_features(const scb_tables *tables)
{
    uint32_t features = scb_has_instance_leaves(tables) ? SCB_FEATURE_LINKS : 0;
    if (scb_has_residuals(tables))
        features |= SCB_FEATURE_FAR;
    for (uint64_t i = 0; tables->radii.count && i < tables->meshes.count; i++) {
        if (tables->meshes.items[i].flags & SCB_MESH_SPHERES)
            features |= SCB_FEATURE_SPHERES;
        if (tables->meshes.items[i].flags & SCB_MESH_SEGMENTS)
            features |= SCB_FEATURE_SEGMENTS;
    }
    if (tables->material_parameters.count > 0)
        features |= SCB_FEATURE_LAYERS;
    for (uint64_t i = 0; i < tables->images.count; i++) {
        uint32_t format = tables->images.items[i].format;
        if (!scb_is_plain_format(format))
            features |=
                scb_is_block_format(format) ? SCB_FEATURE_BLOCK_TEXELS : SCB_FEATURE_COMPACT_TEXELS;
        if (scb_is_block_format(format) && !scb_is_simple_block_format(format))
            features |= SCB_FEATURE_OTHER_BLOCKS;
    }
    for (uint64_t i = 0; i < tables->materials.count; i++) {
        if (tables->materials.items[i].alpha_mode == SCB_ALPHA_MASK)
            features |= SCB_FEATURE_CUTOUTS;
        if (tables->materials.items[i].flags & SCB_MATERIAL_UNLIT)
            features |= SCB_FEATURE_LAYERS;
    }
    return features;
}

static void describe_scene(scb_cl_scene *gpu, const scb_cl_load_options *options)
{
    const scb_tables *tables = gpu->tables = scb_scene_tables(gpu->scene);
    scb_directory *directory = &gpu->directory;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        directory->table_address[table] = tables->address[table];
        directory->table_rows[table] = tables->of[table].count;
    }
    directory->stored_meshes_address = tables->address[SCB_TABLE_MESHES];
    directory->scene = options->flags & SCB_CL_LOAD_SCENE_INDEX ? options->scene_index
                                                                : scb_default_scene(gpu->scene);
    directory->fixed_root = scb_fixed_root_node(tables, directory->scene);
    directory->movable_root = scb_movable_root_node(tables, directory->scene);
    gpu->root_list = tables->scenes.items[directory->scene].list;
    memcpy(gpu->origin, tables->lists.items[gpu->root_list].origin, sizeof gpu->origin);
    gpu->image_bytes = scb_image_size(gpu->scene);
    gpu->in_place = gpu->device.shares_host_memory && !(options->flags & SCB_CL_LOAD_STREAM);
    /* Edits and poses write to the device's image, so it must not be the host's. */
    gpu->in_place &= !gpu->editable && tables->attachments.count == 0;
    gpu->features = needed_features(tables) | options->extra_features;
    gpu->far_distance = scb_far_distance(tables);
    gpu->is_far = scb_is_far(tables);
    if (gpu->features & SCB_FEATURE_MOTION)
        gpu->features |= SCB_FEATURE_LINKS;
}

static scb_cl_arch arch_of_device(const scb_cl_scene *gpu)
{
    if (gpu->compute_capability)
        return SCB_CL_NVIDIA;
    return gpu->device.type == CL_DEVICE_TYPE_CPU ? SCB_CL_CPU : SCB_CL_PORTABLE;
}

static scb_status load(scb_cl_scene *gpu, cl_command_queue queue,
                       const scb_cl_load_options *options, const scb_cl_room *room, scb_error *err)
{
    SCB_TRY(scb_cl_adopt_queue(gpu, queue, options, err));
    if (options->flags & EDITABLE_FLAGS)
        SCB_TRY(scb_cl_make_editable(gpu, options->flags, err));
    describe_scene(gpu, options);

    SCB_TRY(scb_cl_start_lanes(gpu, err));
    SCB_TRY(scb_cl_reserve_user_tables(gpu, options, err));
    SCB_TRY(scb_cl_reserve_motion(gpu, options, room, err));
    SCB_TRY(scb_cl_reserve_baked(gpu, options, err));
    SCB_TRY(scb_cl_start_programs(gpu, options, err));
    SCB_TRY(scb_cl_create_regions(gpu, err));

    if (!gpu->in_place)
        SCB_TRY(scb_cl_upload(gpu, options, err));
    SCB_TRY(scb_cl_fill_user_tables(gpu, err));
    scb_cl_place_motion(gpu);
    SCB_TRY(scb_cl_send_baked(gpu, err));
    scb_cl_set_arch(gpu, arch_of_device(gpu));
    return scb_cl_write_directory(gpu, err);
}

static scb_status create(const scb_scene *scene, cl_command_queue queue,
                         const scb_cl_load_options *options, const scb_cl_room *room,
                         scb_cl_scene **out, scb_error *err)
{
    scb_cl_scene *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return scb_fail_memory(err);
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&gpu->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    gpu->scene = scb_retain(scene);
    scb_status status = load(gpu, queue, options, room, err);
    if (status == SCB_OK)
        *out = gpu;
    else
        scb_cl_unload(gpu);
    return status;
}

scb_status scb_cl_load_unchecked(const scb_scene *scene, cl_command_queue queue, scb_cl_scene **out,
                                 scb_error *err)
{
    return create(scene, queue, &(scb_cl_load_options){0}, &no_room, out, err);
}

scb_status scb_cl_load_with(const scb_scene *scene, cl_command_queue queue,
                            const scb_cl_load_options *options, const scb_cl_room *room,
                            scb_cl_scene **out, scb_error *err)
{
    scb_cl_load_options chosen = options ? *options : (scb_cl_load_options){0};
    room = room ? room : &no_room;
    *out = NULL;
    if (!scene || !queue)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the scene or the queue is NULL");
    SCB_TRY(check_options(scene, &chosen, room, err));
    cl_device_id id = NULL;
    cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    SCB_TRY(scb_cl_check(code, "use the queue", err));
    SCB_TRY(scb_cl_admit_device(id, err));
    return create(scene, queue, &chosen, room, out, err);
}

scb_status scb_cl_load(const scb_scene *scene, cl_command_queue queue,
                       const scb_cl_load_options *options, scb_cl_scene **out, scb_error *err)
{
    return scb_cl_load_with(scene, queue, options, NULL, out, err);
}

void scb_cl_unload(scb_cl_scene *gpu)
{
    if (!gpu)
        return;
    scb_cl_release_lanes(gpu);
    scb_cl_release_paces(gpu);
    scb_cl_release_programs(gpu);
    scb_cl_release_pose(gpu);
    scb_cl_release_motion(gpu);
    scb_cl_release_baked(gpu);
    free(gpu->placers);
    free(gpu->editable);
    free(gpu->user_tables);
    scb_cl_release_regions(gpu);
    if (gpu->queue)
        clReleaseCommandQueue(gpu->queue);
    if (gpu->context)
        clReleaseContext(gpu->context);
    scb_close(gpu->scene);
    pthread_mutex_destroy(&gpu->lock);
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
                         .leaf_cache_seconds = gpu->leaf_cache_seconds};
    pthread_mutex_unlock(&gpu->lock);
}

const scb_scene *scb_cl_get_scene(const scb_cl_scene *gpu)
{
    return gpu->scene;
}

cl_command_queue scb_cl_get_queue(const scb_cl_scene *gpu)
{
    return gpu->queue;
}

const scb_cl_device *scb_cl_get_device(const scb_cl_scene *gpu)
{
    return &gpu->device;
}
