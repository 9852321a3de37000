/* Instances by their place in the hierarchy of the loaded scene: names, and poses in the world. */
#include "base/array.h"
#include "container/descent.h"
#include "opencl/core/loaded.h"

#include <sceneblob/motion.h>

#include <string.h>

/* In gpu->placers, for a list that no one instance places. The root list has SCB_NONE. */
#define UNPLACED (SCB_NONE - 1)
#define SEVERAL (SCB_NONE - 2)

static scb_status find_placers(scb_cl_scene *gpu, scb_error *err)
{
    const scb_tables *tables = gpu->tables;
    uint32_t *placers = gpu->placers = scb_allocate(tables->lists.count, sizeof *placers);
    if (!placers)
        return scb_fail_memory(err);
    for (size_t list = 0; list < tables->lists.count; list++)
        placers[list] = list == gpu->root_list ? SCB_NONE : UNPLACED;
    /* A list places only earlier ones. */
    for (uint32_t list = gpu->root_list + 1; list-- > 0;) {
        const scb_list *record = &tables->lists.items[list];
        for (uint32_t i = 0; placers[list] != UNPLACED && i < record->instance_count; i++) {
            uint32_t id = record->first_instance + i, target = tables->instances.items[id].target;
            if (SCB_TARGET_KIND(tables->instances.items[id]) == SCB_TARGET_LIST)
                placers[target] = placers[target] == UNPLACED ? id : SEVERAL;
        }
    }
    return SCB_OK;
}

/* Takes the scene's lock, which the caller gives up whatever this returns. */
static scb_status begin(scb_cl_scene *gpu, scb_error *err)
{
    pthread_mutex_lock(&gpu->lock);
    return gpu->placers ? SCB_OK : find_placers(gpu, err);
}

static uint32_t list_of(const scb_cl_scene *gpu, uint32_t instance)
{
    bool is_added = instance >= gpu->tables->instances.count;
    return is_added ? gpu->root_list : scb_list_of(gpu->tables, instance);
}

static uint32_t parent_of(const scb_cl_scene *gpu, uint32_t instance)
{
    return gpu->placers[list_of(gpu, instance)];
}

static bool lies_below_namesake(const scb_cl_scene *gpu, uint32_t instance, const char *name)
{
    while ((instance = parent_of(gpu, instance)) < SEVERAL)
        if (strcmp(scb_get_name(gpu->scene, gpu->tables->instances.items[instance].name), name) ==
            0)
            return true;
    return false;
}

static scb_status find_instance(const scb_cl_scene *gpu, const char *name, uint32_t *out,
                                scb_error *err)
{
    for (uint32_t id = 0;
         (id = scb_find_by_name(gpu->scene, SCB_TABLE_INSTANCES, name, id)) != SCB_NONE; id++) {
        if (parent_of(gpu, id) == UNPLACED || lies_below_namesake(gpu, id, name))
            continue;
        if (*out != SCB_NONE)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "several instances are named \"%s\": give an id, such as %u or %u",
                            name, *out, id);
        *out = id;
    }
    if (*out == SCB_NONE)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no instance is named \"%s\"", name ? name : "");
    return SCB_OK;
}

scb_status scb_cl_find_instance(scb_cl_scene *gpu, const char *name, uint32_t *out, scb_error *err)
{
    *out = SCB_NONE;
    scb_status status = begin(gpu, err);
    if (status == SCB_OK)
        status = find_instance(gpu, name, out, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

/* The transforms from lists into the world that a call has found so far. Each costs a read from the
 * device. */
typedef struct frames {
    scb_cl_scene *gpu;
    uint32_t *numbers; /* For each list, 1 + its place in `known`, or 0. */
    SCB_ARRAY(scb_affine) known;
} frames;

static scb_status start_frames(frames *f, scb_error *err)
{
    SCB_TRY(begin(f->gpu, err));
    f->numbers = calloc(f->gpu->tables->lists.count, sizeof *f->numbers);
    return f->numbers ? SCB_OK : scb_fail_memory(err);
}

static scb_status end_frames(frames *f, scb_status status)
{
    pthread_mutex_unlock(&f->gpu->lock);
    free(f->numbers);
    free(f->known.items);
    return status;
}

static scb_status set_frame(frames *f, uint32_t list, const scb_affine *to_world, scb_error *err)
{
    if (!SCB_PUSH(&f->known, *to_world))
        return scb_fail_memory(err);
    f->numbers[list] = (uint32_t)f->known.count;
    return SCB_OK;
}

static scb_status find_pose(frames *f, uint32_t instance, scb_affine *out, scb_error *err);

/* Of the list that holds the instance. */
static scb_status find_frame(frames *f, uint32_t instance, scb_affine *out, scb_error *err)
{
    uint32_t list = list_of(f->gpu, instance), parent = f->gpu->placers[list];
    if (parent == UNPLACED)
        return scb_fail(err, SCB_ERR_ARGUMENT, "instance %u is not in the loaded scene", instance);
    if (parent == SEVERAL)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "instance %u appears in several places, so it has no one pose in the "
                        "world, only a local one",
                        instance);
    if (parent == SCB_NONE || f->numbers[list]) {
        *out = parent == SCB_NONE ? SCB_IDENTITY : f->known.items[f->numbers[list] - 1];
        return SCB_OK;
    }
    SCB_TRY(find_pose(f, parent, out, err));
    return set_frame(f, list, out, err);
}

static scb_status find_pose(frames *f, uint32_t instance, scb_affine *out, scb_error *err)
{
    scb_instance record;
    scb_affine local, frame = SCB_IDENTITY;
    SCB_TRY(scb_cl_get_instance(f->gpu, instance, &record, local.rows[0], err));
    SCB_TRY(find_frame(f, instance, &frame, err));
    *out = scb_chain_affine(&frame, &local);
    return SCB_OK;
}

scb_status scb_cl_get_world_transform(scb_cl_scene *gpu, uint32_t instance, double *transform,
                                      scb_error *err)
{
    frames f = {.gpu = gpu};
    scb_affine pose = SCB_IDENTITY;
    scb_status status = start_frames(&f, err);
    if (status == SCB_OK)
        status = find_pose(&f, instance, &pose, err);
    if (status == SCB_OK)
        memcpy(transform, pose.rows, sizeof pose.rows);
    return end_frames(&f, status);
}

static scb_status make_local(frames *f, const uint32_t *instances, uint32_t count,
                             const scb_affine *world, scb_affine *local, scb_error *err)
{
    const scb_tables *tables = f->gpu->tables;
    for (uint32_t i = 0; i < count; i++)
        if (instances[i] < tables->instances.count &&
            SCB_TARGET_KIND(tables->instances.items[instances[i]]) == SCB_TARGET_LIST)
            SCB_TRY(set_frame(f, tables->instances.items[instances[i]].target, &world[i], err));
    for (uint32_t i = 0; i < count; i++) {
        scb_affine frame = SCB_IDENTITY, inverse;
        if (parent_of(f->gpu, instances[i]) == SCB_NONE) {
            local[i] = world[i];
            continue;
        }
        SCB_TRY(find_frame(f, instances[i], &frame, err));
        if (!scb_invert_affine(&frame, &inverse))
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "instance %u lies below one whose transform is singular", instances[i]);
        local[i] = scb_chain_affine(&inverse, &world[i]);
    }
    return SCB_OK;
}

scb_status scb_cl_world_to_local(scb_cl_scene *gpu, const uint32_t *instances, uint32_t count,
                                 const double *world, double *local, scb_error *err)
{
    if (count && !(instances && world && local))
        return scb_fail(err, SCB_ERR_ARGUMENT, "the instances or their transforms are NULL");
    frames f = {.gpu = gpu};
    scb_status status = start_frames(&f, err);
    if (status == SCB_OK)
        status =
            make_local(&f, instances, count, (const scb_affine *)world, (scb_affine *)local, err);
    return end_frames(&f, status);
}
