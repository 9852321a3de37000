/* Lists and instances (spec/scene.md). */
#include "base/parallel.h"
#include "container/layout.h"
#include "verify/structure/rules.h"

#include <inttypes.h>

enum { INSTANCES_PER_BLOCK = 1 << 13 };

static scb_status check_list(const scb_row_ref *at, const void *row)
{
    const scb_list *list = row;
    uint64_t end = (uint64_t)list->first_instance + list->instance_count;
    uint64_t instance_count = at->tables->instances.count;
    bool is_last = at->row + 1 == at->tables->lists.count;
    if (end != (is_last ? instance_count : list[1].first_instance) || end > instance_count ||
        (at->row == 0 && list->first_instance != 0))
        return scb_fail_row(at, "LST-1", "its %u instances from %u do not tile the table",
                            list->instance_count, list->first_instance);
    if (list->instance_count ? at->tables->instances.items[list->first_instance].first_placement
                             : list->placement_count)
        return scb_fail_row(at, "LST-2", "its placements are not numbered from 0");
    return SCB_OK;
}

/* Checks the targets and placements of instances `first` to `end` - 1, all of list `owner`. */
static scb_status check_targets(const scb_tables *tables, uint32_t owner, uint32_t first,
                                uint32_t end, scb_error *err)
{
    const scb_list *lists = tables->lists.items;
    uint32_t last = lists[owner].first_instance + lists[owner].instance_count - 1;
    for (uint32_t row = first; row < end; row++) {
        const scb_instance *instance = &tables->instances.items[row];
        uint32_t kind = SCB_TARGET_KIND(*instance);
        uint64_t placement_end = instance->first_placement;
        if (kind == SCB_TARGET_LIST) {
            if (instance->target >= owner)
                return scb_fail_row(
                    &(scb_row_ref){tables, SCB_TABLE_INSTANCES, row, err}, "INS-3",
                    "list %u does not come before list %u, which holds the instance",
                    instance->target, owner);
            placement_end += lists[instance->target].placement_count;
        } else if (kind == SCB_TARGET_MESH) {
            if (instance->target >= tables->meshes.count)
                return scb_check_reference(&(scb_row_ref){tables, SCB_TABLE_INSTANCES, row, err},
                                           "INS-3", "target", instance->target, SCB_TABLE_MESHES);
            placement_end++;
        }
        uint32_t next = row == last ? lists[owner].placement_count : instance[1].first_placement;
        if (placement_end != next)
            return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_INSTANCES, row, err}, "LST-2",
                                "its placements end at %" PRIu64 ", not at %u", placement_end,
                                next);
    }
    return SCB_OK;
}

static scb_status check_instances(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const scb_tables *tables = context;
    SCB_TRY(scb_check_fields(tables, SCB_TABLE_INSTANCES, first, end, err));
    const scb_list *lists = tables->lists.items;
    uint32_t row = (uint32_t)first;
    uint32_t owner = scb_count_at_most(&lists->first_instance, sizeof *lists,
                                       (uint32_t)tables->lists.count, row) -
                     1;
    for (; row < end; owner++) {
        uint32_t stop =
            (uint32_t)scb_smaller(lists[owner].first_instance + lists[owner].instance_count, end);
        SCB_TRY(check_targets(tables, owner, row, stop, err));
        row = stop;
    }
    return SCB_OK;
}

static scb_status check_depth(const scb_tables *tables, scb_error *err)
{
    if (tables->lists.count <= SCB_MAX_HIERARCHY_DEPTH)
        return SCB_OK;
    uint16_t *depths = scb_allocate(tables->lists.count, sizeof *depths);
    if (!depths)
        return scb_fail_memory(err);
    scb_status status = SCB_OK;
    for (uint32_t i = 0; status == SCB_OK && i < tables->lists.count; i++) {
        const scb_list *list = &tables->lists.items[i];
        uint16_t below = 0;
        for (uint32_t k = 0; k < list->instance_count; k++) {
            const scb_instance *instance = &tables->instances.items[list->first_instance + k];
            if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST && depths[instance->target] > below)
                below = depths[instance->target];
        }
        depths[i] = (uint16_t)(below + 1);
        if (depths[i] > SCB_MAX_HIERARCHY_DEPTH)
            status = scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_LISTS, i, err}, "LST-3",
                                  "lists nest more than %u deep", SCB_MAX_HIERARCHY_DEPTH);
    }
    free(depths);
    return status;
}

scb_status scb_check_hierarchy(const scb_tables *tables, uint32_t thread_count, scb_error *err)
{
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_LISTS, check_list, err));
    if (tables->transforms.count != tables->instances.count)
        return scb_fail_rule(err, "INS-1", tables->address[SCB_TABLE_TRANSFORMS],
                             "%zu instances have %zu transforms", tables->instances.count,
                             tables->transforms.count);
    SCB_TRY(scb_parallel_for(
        check_instances, (void *)tables, tables->instances.count, INSTANCES_PER_BLOCK,
        scb_threads_for_bytes(thread_count, tables->instances.count * sizeof(scb_instance)), err));
    return check_depth(tables, err);
}
