/* Finding instances, their origins, and what the device now has of them. */
#include "opencl/update/state.h"
#include "scene/placement.h"

#include <string.h>

scb_status scb_refuse_fixed(const scb_scene *scene, uint32_t instance, scb_error *err)
{
    const scb_instance *instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL);
    return scb_fail(err, SCB_ERR_ARGUMENT,
                    "instance %u (\"%s\") is not movable: build it with SCB_INSTANCE_MOVABLE, or "
                    "name it to convert --movable",
                    instance, scb_get_name(scene, instances[instance].name));
}

scb_status scb_find_movable(const scb_scene *scene, const char *name, uint32_t first_instance,
                            uint32_t *out, scb_error *err)
{
    const scb_instance *instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL);
    uint32_t first = scb_find_by_name(scene, SCB_TABLE_INSTANCES, name, first_instance);
    for (*out = first; *out != SCB_NONE;
         *out = scb_find_by_name(scene, SCB_TABLE_INSTANCES, name, *out + 1))
        if (instances[*out].flags & SCB_INSTANCE_MOVABLE)
            return SCB_OK;
    if (first != SCB_NONE)
        return scb_refuse_fixed(scene, first, err);
    return scb_fail(err, SCB_ERR_ARGUMENT, "no instance is named \"%s\"", name ? name : "");
}

void scb_shift_by_origins(const scb_cl_scene *gpu, uint32_t id, const scb_instance *instance,
                          double sign, scb_affine *map)
{
    const scb_tables *tables = gpu->tables;
    /* An added instance is in the root list, and an added mesh has no origin. */
    uint32_t list = id < tables->instances.count ? scb_list_of(tables, id) : gpu->root_list;
    scb_instance known = *instance;
    if (SCB_TARGET_KIND(known) == SCB_TARGET_MESH && known.target >= tables->meshes.count)
        known.target = SCB_NONE;
    scb_shift_between_origins(tables, list, &known, sign, map);
}

static scb_status read_instance(void *user, uint32_t row, scb_instance *instance, scb_affine *map,
                                scb_error *err)
{
    scb_cl_scene *gpu = user;
    const scb_cl_motion *m = gpu->motion;
    SCB_TRY(scb_cl_check_whole(gpu, err));
    bool is_in_use =
        m && m->started && row < m->layout.instance_count && scb_motion_instance(m, row)->flags;
    if (row >= gpu->tables->instances.count && !is_in_use)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no instance %u", row);
    const uint64_t *address = gpu->directory.table_address;
    scb_transform transform, residual = {0};
    if (gpu->directory.table_rows[SCB_TABLE_TRANSFORM_RESIDUALS])
        SCB_TRY(scb_cl_read(gpu, address[SCB_TABLE_TRANSFORM_RESIDUALS] + row * sizeof residual,
                            &residual, sizeof residual, err));
    SCB_TRY(scb_cl_read(gpu, address[SCB_TABLE_INSTANCES] + row * sizeof *instance, instance,
                        sizeof *instance, err));
    SCB_TRY(scb_cl_read(gpu, address[SCB_TABLE_TRANSFORMS] + row * sizeof transform, &transform,
                        sizeof transform, err));
    instance->reserved = 0;
    *map = scb_join_transform(&transform, &residual);
    return SCB_OK;
}

scb_status scb_cl_get_instance(scb_cl_scene *gpu, uint32_t instance, scb_instance *out,
                               double *transform, scb_error *err)
{
    scb_affine map = SCB_IDENTITY;
    pthread_mutex_lock(&gpu->lock);
    scb_status status = read_instance(gpu, instance, out, &map, err);
    pthread_mutex_unlock(&gpu->lock);
    if (status != SCB_OK || !transform)
        return status;
    scb_shift_by_origins(gpu, instance, out, -1, &map);
    memcpy(transform, map.rows, sizeof map.rows);
    return SCB_OK;
}

/* Moves from the root through the added instance that holds the placement, or gives SCB_NONE. */
static uint32_t descend_added(const scb_cl_motion *m, scb_descent *descent)
{
    for (uint32_t low = 0, high = m ? m->added_count : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const scb_added_instance *added = &m->added[middle];
        if (descent->placement < added->first_placement) {
            high = middle;
        } else if (descent->placement - added->first_placement >= added->placement_count) {
            low = middle + 1;
        } else {
            const scb_instance *instance = scb_motion_instance(m, added->instance);
            *descent = (scb_descent){instance->target, descent->placement - added->first_placement,
                                     SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST};
            return added->instance;
        }
    }
    return SCB_NONE;
}

scb_status scb_cl_get_placement(scb_cl_scene *gpu, uint32_t placement, scb_placement_info *out,
                                uint32_t *path, uint32_t path_capacity, scb_error *err)
{
    scb_descent rest = {gpu->root_list, placement, true};
    bool is_in_file = placement < gpu->tables->lists.items[gpu->root_list].placement_count;
    pthread_mutex_lock(&gpu->lock);
    uint32_t first =
        is_in_file ? scb_descend(gpu->tables, &rest) : descend_added(gpu->motion, &rest);
    scb_placement_path way = {gpu->tables, gpu->root_list, first, rest, read_instance, gpu};
    scb_status status = first == SCB_NONE
                            ? scb_fail(err, SCB_ERR_ARGUMENT, "there is no placement %u", placement)
                            : scb_follow_path(way, out, path, path_capacity, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}
