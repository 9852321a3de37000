/* Storing new transforms and masks: all of a call's, or none. */
#ifndef SCB_BUILDING_CHANGES_CL
#define SCB_BUILDING_CHANGES_CL

#include "building/work.cl"

SCB_INLINE global scb_instance *scb_changing_instance(scb_scene scene, uint instance)
{
    return &SCB_WORK(scb_instance, scene->directory->table_address[SCB_TABLE_INSTANCES], instance);
}

/* An instance's spare word keeps the stamp of the last update that named it, which detects one
 * that is named twice: two writers would tear its transform. */
kernel void scb_check_changes(scb_motion_layout layout, global const uint *ids, uint first,
                              uint count, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row >= count)
        return;
    uint id = ids ? ids[row] : add_sat(first, row);
    bool is_valid = id < layout.instance_count;
    if (is_valid) {
        global scb_instance *instance = scb_changing_instance(scene, id);
        is_valid = instance->flags & SCB_INSTANCE_MOVABLE &&
                   (!ids || atomic_xchg(&instance->reserved, layout.stamp) != layout.stamp);
    }
    if (!is_valid)
        atomic_max(&SCB_COUNTER(SCB_COUNTER_BAD_ROW), ~row);
}

kernel void scb_store_changes(scb_motion_layout layout, global const uint *ids, uint first,
                              uint count, global const scb_transform *transforms,
                              global const scb_transform *residuals, global const uint *masks,
                              uint removes, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row >= count || SCB_WORK(uint, layout.counters, SCB_COUNTER_BAD_ROW))
        return;
    uint id = ids ? ids[row] : first + row;
    if (transforms) {
        scb_transform transform = transforms[row];
        scb_store_transform(scene, scene->directory->table_address[SCB_TABLE_TRANSFORMS], id,
                            &transform);
    }
    if (transforms && SCB_MOVES_FAR) {
        scb_transform residual = residuals ? residuals[row] : (scb_transform){{{0}}};
        scb_store_transform(scene, scene->directory->table_address[SCB_TABLE_TRANSFORM_RESIDUALS],
                            id, &residual);
    }
    if (masks || removes)
        scb_changing_instance(scene, id)->mask = removes ? 0 : masks[row];
    if (removes)
        scb_changing_instance(scene, id)->flags &= ~SCB_INSTANCE_MOVABLE;
}

#endif
