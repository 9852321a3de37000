/* Finding instances, their origins, and what the device now has of them. */
#include "base/affine.h"
#include "container/image.h"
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

uint32_t scb_list_of(const scb_tables *tables, uint32_t instance, uint32_t root_list)
{
    if (instance >= tables->of[SCB_TABLE_INSTANCES].count)
        return root_list;
    const scb_list *lists = tables->of[SCB_TABLE_LISTS].items;
    uint32_t low = 0, high = (uint32_t)tables->of[SCB_TABLE_LISTS].count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(lists[middle].first_instance <= instance ? &low : &high) = middle;
    }
    return low;
}

/* What a stored translation has more than the source's, on the axis whose row is `row`. */
static double origin_shift(const scb_tables *tables, uint32_t list, const scb_instance *instance,
                           const double row[3], int axis)
{
    const scb_list *lists = tables->of[SCB_TABLE_LISTS].items;
    const scb_mesh *meshes = tables->of[SCB_TABLE_MESHES].items;
    if (instance->target == SCB_NONE)
        return -lists[list].origin[axis];
    const double *target_origin = instance->flags & SCB_INSTANCE_OF_LIST
                                      ? lists[instance->target].origin
                                      : meshes[instance->target].origin;
    return scb_dot(row, target_origin) - lists[list].origin[axis];
}

scb_transform scb_stored_transform(const scb_tables *tables, uint32_t list,
                                   const scb_instance *instance, const double source[12])
{
    scb_affine map;
    memcpy(map.rows, source, sizeof map.rows);
    for (int axis = 0; instance && axis < 3; axis++)
        map.rows[axis][3] += origin_shift(tables, list, instance, map.rows[axis], axis);
    return scb_round_affine(&map);
}

static uint32_t root_list(const scb_cl_scene *gpu)
{
    const scb_scene_record *scenes = scb_get_table(gpu->scene, SCB_TABLE_SCENES, NULL);
    return scenes[gpu->directory.scene].list;
}

static scb_status read_instance(scb_cl_scene *gpu, uint32_t row, scb_instance *instance,
                                scb_affine *map, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    if (row >= scb_table_rows(gpu->scene, SCB_TABLE_INSTANCES) &&
        !(m && m->started && row < m->layout.instance_count && scb_motion_instance(m, row)->flags))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no instance %u", row);
    const uint64_t *address = gpu->directory.table_address;
    scb_transform transform;
    SCB_TRY(scb_cl_read(gpu, address[SCB_TABLE_INSTANCES] + row * sizeof *instance, instance,
                        sizeof *instance, err));
    SCB_TRY(scb_cl_read(gpu, address[SCB_TABLE_TRANSFORMS] + row * sizeof transform, &transform,
                        sizeof transform, err));
    instance->reserved = 0;
    *map = scb_widen_transform(&transform);
    return SCB_OK;
}

scb_status scb_cl_get_instance(scb_cl_scene *gpu, uint32_t instance, scb_instance *out,
                               double *transform, scb_error *err)
{
    scb_affine map;
    pthread_mutex_lock(&gpu->lock);
    scb_status status = read_instance(gpu, instance, out, &map, err);
    pthread_mutex_unlock(&gpu->lock);
    if (status != SCB_OK || !transform)
        return status;
    const scb_tables *tables = scb_scene_tables(gpu->scene);
    uint32_t list = scb_list_of(tables, instance, root_list(gpu));
    for (int axis = 0; axis < 3; axis++)
        map.rows[axis][3] -= origin_shift(tables, list, out, map.rows[axis], axis);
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
                                     instance->flags & SCB_INSTANCE_OF_LIST};
            return added->instance;
        }
    }
    return SCB_NONE;
}

static scb_status get_placement(scb_cl_scene *gpu, uint32_t placement, scb_placement_info *out,
                                uint32_t *path, uint32_t path_capacity, scb_error *err)
{
    const scb_tables *tables = scb_scene_tables(gpu->scene);
    const scb_list *lists = tables->of[SCB_TABLE_LISTS].items;
    scb_descent descent = {root_list(gpu), placement, true};
    uint32_t row = placement < lists[descent.target].placement_count
                       ? scb_descend(tables, &descent)
                       : descend_added(gpu->motion, &descent);
    if (row == SCB_NONE)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no placement %u", placement);
    scb_start_placement(out);
    for (;; row = scb_descend(tables, &descent)) {
        scb_instance instance;
        scb_affine step;
        SCB_TRY(read_instance(gpu, row, &instance, &step, err));
        if (path && out->depth < path_capacity)
            path[out->depth] = row;
        scb_extend_placement(out, row, &instance, &step);
        if (!descent.is_list)
            break;
    }
    for (int axis = 0; axis < 3; axis++)
        out->to_world[axis][3] += gpu->origin[axis];
    return SCB_OK;
}

scb_status scb_cl_get_placement(scb_cl_scene *gpu, uint32_t placement, scb_placement_info *out,
                                uint32_t *path, uint32_t path_capacity, scb_error *err)
{
    pthread_mutex_lock(&gpu->lock);
    scb_status status = get_placement(gpu, placement, out, path, path_capacity, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}
