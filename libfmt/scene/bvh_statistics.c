#include "base/error.h"
#include "bvh/layout/statistics.h"
#include "scene/image.h"

scb_status scb_get_bvh_statistics(const scb_scene *scene, uint32_t scene_index,
                                  scb_bvh_statistics *out, scb_error *err)
{
    *out = (scb_bvh_statistics){0};
    scb_tables sound = *scb_scene_tables(scene);
    if (scene_index >= sound.scenes.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no scene %u", scene_index);
    bool is_damaged = false;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        if (scb_table_is(table, SCB_BVH) && sound.of[table].count &&
            !scb_get_table(scene, table, NULL)) {
            sound.of[table].count = 0;
            is_damaged = true;
        }
    }
    *out = scb_measure_bvh(&sound, scene_index);
    return is_damaged ? scb_check(scene, err) : SCB_OK;
}
