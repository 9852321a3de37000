/* Scenes, lists and instances (spec/scene.md). */
#include "base/parallel.h"
#include "verify/structure/rules.h"

#include <inttypes.h>
#include <stdlib.h>

enum { INSTANCES_PER_BLOCK = 1 << 15 };

#define KNOWN_INSTANCE_FLAGS (SCB_INSTANCE_OF_LIST | SCB_INSTANCE_MOVABLE)

static scb_status check_scene(const scb_row_ref *at, const void *row)
{
    const scb_scene_record *scene = row;
    SCB_TRY(scb_check_name(at, scene->name));
    SCB_TRY(scb_check_reference(at, "SCN-1", "list", scene->list, SCB_TABLE_LISTS));
    SCB_TRY(
        scb_check_range(at, "SCN-2", scene->first_camera, scene->camera_count, SCB_TABLE_CAMERAS));
    SCB_TRY(scb_check_range(at, "SCN-2", scene->first_light, scene->light_count, SCB_TABLE_LIGHTS));
    return scb_check_range(at, "SCN-2", scene->first_emitter, scene->emitter_count,
                           SCB_TABLE_EMITTERS);
}

static scb_status check_list(const scb_row_ref *at, const void *row)
{
    const scb_list *list = row;
    SCB_TRY(scb_check_name(at, list->name));
    uint64_t end = (uint64_t)list->first_instance + list->instance_count;
    uint32_t instance_count = scb_count_of(at->tables, SCB_TABLE_INSTANCES);
    bool is_last = at->row + 1 == scb_count_of(at->tables, SCB_TABLE_LISTS);
    if (end != (is_last ? instance_count : list[1].first_instance) || end > instance_count ||
        (at->row == 0 && list->first_instance != 0))
        return scb_fail_row(at, "LST-1", "its %u instances from %u do not tile the table",
                            list->instance_count, list->first_instance);
    const scb_instance *instances = scb_rows_of(at->tables, SCB_TABLE_INSTANCES);
    if (list->instance_count ? instances[list->first_instance].first_placement
                             : list->placement_count)
        return scb_fail_row(at, "LST-2", "its placements are not numbered from 0");
    return SCB_OK;
}

/* What instances are checked against, gathered so that their loop makes no calls. */
typedef struct instance_limits {
    const scb_tables *tables;
    const scb_list *lists;
    const scb_instance *instances;
    uint32_t list_count;
    uint32_t instance_count;
    uint32_t mesh_count;
    uint32_t material_count;
    uint32_t string_bytes;
} instance_limits;

static scb_status check_instance(const instance_limits *limits, uint32_t owner, uint32_t row,
                                 scb_error *err)
{
    const scb_list *list = &limits->lists[owner];
    const scb_instance *instance = &limits->instances[row];
    const scb_row_ref at = {limits->tables, SCB_TABLE_INSTANCES, row, err};
    if (instance->name >= limits->string_bytes)
        return scb_check_name(&at, instance->name);
    if (instance->flags & ~KNOWN_INSTANCE_FLAGS)
        return scb_fail_row(&at, "INS-2", "flags 0x%x are not defined", instance->flags);
    if (instance->material != SCB_NONE && instance->material >= limits->material_count)
        return scb_check_reference(&at, "INS-4", "material", instance->material,
                                   SCB_TABLE_MATERIALS);
    uint64_t end = instance->first_placement;
    if (instance->flags & SCB_INSTANCE_OF_LIST) {
        if (instance->target >= owner)
            return scb_fail_row(&at, "INS-3", "list %u does not come before list %u, its own",
                                instance->target, owner);
        end += limits->lists[instance->target].placement_count;
    } else if (instance->target != SCB_NONE) {
        if (instance->target >= limits->mesh_count)
            return scb_check_reference(&at, "INS-3", "target", instance->target, SCB_TABLE_MESHES);
        end++;
    }
    bool is_last = row + 1 == list->first_instance + list->instance_count;
    uint32_t next = is_last ? list->placement_count : instance[1].first_placement;
    if (end != next)
        return scb_fail_row(&at, "LST-2", "its placements end at %" PRIu64 ", not at %u", end,
                            next);
    return SCB_OK;
}

static scb_status check_instances(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const instance_limits limits = *(const instance_limits *)context;
    const scb_list *lists = limits.lists;
    uint32_t owner = scb_count_at_most(&lists->first_instance, sizeof *lists, limits.list_count,
                                       (uint32_t)first) -
                     1;
    for (uint32_t row = (uint32_t)first; row < end; row++) {
        while (row - lists[owner].first_instance >= lists[owner].instance_count)
            owner++;
        SCB_TRY(check_instance(&limits, owner, row, err));
    }
    return SCB_OK;
}

static scb_status check_depth(const instance_limits *limits, scb_error *err)
{
    if (limits->list_count <= SCB_MAX_HIERARCHY_DEPTH)
        return SCB_OK;
    uint16_t *depths = scb_allocate(limits->list_count, sizeof *depths);
    if (!depths)
        return scb_fail_memory(err);
    scb_status status = SCB_OK;
    for (uint32_t i = 0; status == SCB_OK && i < limits->list_count; i++) {
        const scb_list *list = &limits->lists[i];
        uint16_t below = 0;
        for (uint32_t k = 0; k < list->instance_count; k++) {
            const scb_instance *instance = &limits->instances[list->first_instance + k];
            if (instance->flags & SCB_INSTANCE_OF_LIST && depths[instance->target] > below)
                below = depths[instance->target];
        }
        depths[i] = (uint16_t)(below + 1);
        if (depths[i] > SCB_MAX_HIERARCHY_DEPTH)
            status = scb_fail_row(&(scb_row_ref){limits->tables, SCB_TABLE_LISTS, i, err}, "LST-3",
                                  "lists nest more than %u deep", SCB_MAX_HIERARCHY_DEPTH);
    }
    free(depths);
    return status;
}

scb_status scb_check_hierarchy(const scb_tables *tables, uint32_t thread_count, scb_error *err)
{
    instance_limits limits = {tables,
                              scb_rows_of(tables, SCB_TABLE_LISTS),
                              scb_rows_of(tables, SCB_TABLE_INSTANCES),
                              scb_count_of(tables, SCB_TABLE_LISTS),
                              scb_count_of(tables, SCB_TABLE_INSTANCES),
                              scb_count_of(tables, SCB_TABLE_MESHES),
                              scb_count_of(tables, SCB_TABLE_MATERIALS),
                              scb_count_of(tables, SCB_TABLE_STRINGS)};
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_SCENES, check_scene, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_LISTS, check_list, err));
    uint32_t transform_count = scb_count_of(tables, SCB_TABLE_TRANSFORMS);
    if (transform_count != limits.instance_count)
        return scb_fail_rule(err, "INS-1", tables->address[SCB_TABLE_TRANSFORMS],
                             "%u instances have %u transforms", limits.instance_count,
                             transform_count);
    SCB_TRY(scb_parallel_for(check_instances, &limits, limits.instance_count, INSTANCES_PER_BLOCK,
                             thread_count, err));
    return check_depth(&limits, err);
}
