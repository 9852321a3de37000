#include "container/descent.h"

#include "container/residuals.h"

/* The last instance that starts at or before the placement. The search widens from where it would
 * be if all instances held equally many, so that it mostly touches one cache line. */
static uint32_t find_instance(const scb_instance *instances, const scb_list *list,
                              uint32_t placement)
{
    uint64_t count = list->instance_count;
    uint64_t low =
        count == list->placement_count ? placement : placement * count / list->placement_count;
    uint64_t high = low + 1;
    for (uint64_t step = 1; instances[low].first_placement > placement; step *= 2) {
        high = low;
        low = low > step ? low - step : 0;
    }
    for (uint64_t step = 1; high < count && instances[high].first_placement <= placement;
         step *= 2) {
        low = high;
        high = high + step < count ? high + step : count;
    }
    while (high - low > 1) {
        uint64_t middle = (low + high) / 2;
        if (instances[middle].first_placement <= placement)
            low = middle;
        else
            high = middle;
    }
    return (uint32_t)low;
}

uint32_t scb_descend(const scb_tables *tables, scb_descent *descent)
{
    const scb_list *list = &tables->lists.items[descent->target];
    const scb_instance *instances = tables->instances.items;
    uint32_t index = list->first_instance +
                     find_instance(instances + list->first_instance, list, descent->placement);
    descent->target = instances[index].target;
    descent->placement -= instances[index].first_placement;
    descent->is_list = SCB_TARGET_KIND(instances[index]) == SCB_TARGET_LIST;
    return index;
}

uint32_t scb_placed_mesh(const scb_tables *tables, uint32_t list, uint32_t placement)
{
    if (placement >= tables->lists.items[list].placement_count)
        return SCB_NONE;
    scb_descent descent = {list, placement, true};
    while (descent.is_list)
        scb_descend(tables, &descent);
    return descent.target;
}

uint32_t scb_list_of(const scb_tables *tables, uint32_t instance)
{
    uint32_t low = 0;
    for (uint32_t high = (uint32_t)tables->lists.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (tables->lists.items[middle].first_instance <= instance)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void scb_shift_between_origins(const scb_tables *tables, uint32_t list,
                               const scb_instance *instance, double sign, scb_affine *map)
{
    const double *inner = (const double[3]){0, 0, 0}, *outer = tables->lists.items[list].origin;
    if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
        inner = tables->lists.items[instance->target].origin;
    else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH)
        inner = tables->meshes.items[instance->target].origin;
    for (int k = 0; k < 3; k++)
        map->rows[k][3] += sign * (scb_dot(map->rows[k], inner) - outer[k]);
}

scb_affine scb_source_transform(const scb_tables *tables, uint32_t instance)
{
    scb_affine map = scb_exact_transform(tables, instance);
    scb_shift_between_origins(tables, scb_list_of(tables, instance),
                              &tables->instances.items[instance], -1, &map);
    return map;
}
