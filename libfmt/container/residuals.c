#include "container/residuals.h"

#include "base/units.h"

#include <string.h>

double scb_far_distance(const scb_tables *tables)
{
    if (tables->scenes.count == 0 || tables->units.count < tables->scenes.count)
        return SCB_FAR_DISTANCE;
    double longest_unit = 0;
    for (size_t i = 0; i < tables->scenes.count; i++) {
        double unit = scb_known_units(tables->units.items[i]).metres_per_unit;
        longest_unit = scb_greater(unit > 0 ? unit : 1, longest_unit);
    }
    return SCB_FAR_DISTANCE / scb_lesser(longest_unit, 1);
}

static bool reaches(const double point[3], double distance)
{
    return fabs(point[0]) >= distance || fabs(point[1]) >= distance || fabs(point[2]) >= distance;
}

bool scb_has_far_origins(const scb_tables *tables)
{
    const double far_distance = scb_far_distance(tables);
    for (size_t i = 0; i < tables->scenes.count; i++)
        if (!scb_is_zero(tables->lists.items[tables->scenes.items[i].list].origin))
            return true;
    for (size_t i = 0; i < tables->lists.count; i++)
        if (reaches(tables->lists.items[i].origin, far_distance))
            return true;
    for (size_t i = 0; i < tables->meshes.count; i++)
        if (reaches(tables->meshes.items[i].origin, far_distance))
            return true;
    return false;
}

bool scb_reaches_far(const scb_tables *tables)
{
    const double far_distance = scb_far_distance(tables);
    for (size_t i = 0; i < tables->scenes.count; i++) {
        const scb_scene_record *scene = &tables->scenes.items[i];
        scb_box box;
        memcpy(box.min, scene->bounds_min, sizeof box.min);
        memcpy(box.max, scene->bounds_max, sizeof box.max);
        scb_shift_box(&box, tables->lists.items[scene->list].origin, -1);
        if (scb_box_distance(&box) >= far_distance)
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
