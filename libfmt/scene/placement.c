#include "scene/placement.h"

#include "base/error.h"
#include "base/file.h"
#include "container/residuals.h"
#include "scene/state.h"

#include <string.h>

static void extend_placement(scb_placement_info *info, uint32_t index, const scb_instance *instance,
                             const scb_affine *step)
{
    scb_affine to_world;
    memcpy(to_world.rows, info->to_world, sizeof to_world.rows);
    to_world = scb_chain_affine(&to_world, step);
    memcpy(info->to_world, to_world.rows, sizeof to_world.rows);
    info->mesh = instance->target;
    info->instance = index;
    info->mask &= instance->mask;
    info->user_id = SCB_INHERIT_USER_ID(info->user_id, *instance);
    info->material = SCB_INHERIT_MATERIAL(info->material, *instance);
    info->depth++;
}

scb_status scb_follow_path(scb_placement_path path, scb_placement_info *out, uint32_t *instances,
                           uint32_t capacity, scb_error *err)
{
    *out = (scb_placement_info){.mask = SCB_MASK_ALL,
                                .user_id = SCB_NONE,
                                .material = SCB_NONE,
                                .to_world = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    for (uint32_t index = path.first_instance;; index = scb_descend(path.tables, &path.rest)) {
        scb_instance instance;
        scb_affine step;
        SCB_TRY(path.read(path.user, index, &instance, &step, err));
        if (instances && out->depth < capacity)
            instances[out->depth] = index;
        extend_placement(out, index, &instance, &step);
        if (!path.rest.is_list)
            break;
    }
    for (int axis = 0; axis < 3; axis++)
        out->to_world[axis][3] += path.tables->lists.items[path.root_list].origin[axis];
    return SCB_OK;
}

static scb_status read_stored_instance(void *user, uint32_t index, scb_instance *instance,
                                       scb_affine *transform, scb_error *err)
{
    (void)err;
    const scb_tables *tables = user;
    *instance = tables->instances.items[index];
    *transform = scb_exact_transform(tables, index);
    return SCB_OK;
}

scb_status scb_get_placement(const scb_scene *scene, uint32_t scene_index, uint32_t placement,
                             scb_placement_info *out, uint32_t *path, uint32_t path_capacity,
                             scb_error *err)
{
    const scb_tables *tables = &scene->tables;
    if (scene_index >= tables->scenes.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no scene %u", scene_index);
    uint32_t root_id = tables->scenes.items[scene_index].list;
    const scb_list *root = &tables->lists.items[root_id];
    if (placement >= root->placement_count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "scene %u has %u placements, and no number %u",
                        scene_index, root->placement_count, placement);
    scb_status status = scb_prepare(scene, SCB_TABLE_TRANSFORMS, err);
    if (status == SCB_OK)
        status = scb_prepare(scene, SCB_TABLE_TRANSFORM_RESIDUALS, err);
    SCB_TRY(scb_blame_file(scene->container.path, status, err));

    scb_descent rest = {root_id, placement, true};
    uint32_t first_instance = scb_descend(tables, &rest);
    scb_placement_path found = {tables,        root_id, first_instance, rest, read_stored_instance,
                                (void *)tables};
    return scb_follow_path(found, out, path, path_capacity, err);
}
