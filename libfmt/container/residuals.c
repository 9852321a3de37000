#include "container/residuals.h"

#include <string.h>

static bool is_far_point(const double point[3])
{
    return fabs(point[0]) >= SCB_FAR_DISTANCE || fabs(point[1]) >= SCB_FAR_DISTANCE ||
           fabs(point[2]) >= SCB_FAR_DISTANCE;
}

bool scb_has_far_origins(const scb_tables *tables)
{
    for (size_t i = 0; i < tables->scenes.count; i++)
        if (!scb_is_zero(tables->lists.items[tables->scenes.items[i].list].origin))
            return true;
    for (size_t i = 0; i < tables->lists.count; i++)
        if (is_far_point(tables->lists.items[i].origin))
            return true;
    for (size_t i = 0; i < tables->meshes.count; i++)
        if (is_far_point(tables->meshes.items[i].origin))
            return true;
    return false;
}

bool scb_reaches_far(const scb_tables *tables)
{
    for (size_t i = 0; i < tables->scenes.count; i++) {
        const scb_scene_record *scene = &tables->scenes.items[i];
        scb_box box;
        memcpy(box.min, scene->bounds_min, sizeof box.min);
        memcpy(box.max, scene->bounds_max, sizeof box.max);
        scb_shift_box(&box, tables->lists.items[scene->list].origin, -1);
        if (scb_box_distance(&box) >= SCB_FAR_DISTANCE)
            return true;
    }
    return false;
}

bool scb_pad_residuals(scb_tables *tables, uint32_t table, size_t count)
{
    scb_rows *rows = &tables->of[table];
    if (rows->count >= count)
        return true;
    size_t missing = count - rows->count;
    void *added = scb_append(rows, missing, scb_table_stride(table));
    if (added)
        memset(added, 0, missing * scb_table_stride(table));
    return added;
}
