/* Copies a list of instances in, and carries its targets' origins up into its own. */
#include "builder/input.h"
#include "builder/reduce.h"

/* The parallel pass leaves one of these in each instance's `name`, so that the serial pass, which
 * adds the names, need not read most inputs again. */
enum { UNNAMED = 0, NAMED, NAMED_AS_LAST };

/* A list on its way into the tables. */
typedef struct list_copy {
    const scb_builder *builder;
    const char *name;
    const scb_instance_input *inputs;
    scb_list record;
    scb_instance *instances;
    scb_transform *transforms;
    scb_transform *residuals;
} list_copy;

/* Copies instance `i`, and gives its map from the target's stored coordinates to the list's source
 * coordinates. */
static scb_status copy_instance(const list_copy *list, uint32_t i, scb_affine *map, scb_error *err)
{
    const scb_tables *tables = &list->builder->tables;
    const scb_instance_input *input = &list->inputs[i];
    scb_instance *instance = &list->instances[i];
    SCB_TRY(scb_read_instance_input(input, i, instance, map, err));
    if (input->name)
        instance->name = i > 0 && input->name == input[-1].name ? NAMED_AS_LAST : NAMED;
    uint32_t target = instance->target;
    bool of_list = scb_places_list(instance);
    if (target != SCB_NONE && target >= (of_list ? tables->lists.count : tables->meshes.count))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "instance %u (\"%s\") places a %s that has not been added", i,
                        scb_name_or_empty(input->name), of_list ? "list" : "mesh");
    if (target != SCB_NONE && scb_summary_of(list->builder, instance)->has_origin) {
        const double *origin =
            of_list ? tables->lists.items[target].origin : tables->meshes.items[target].origin;
        for (int k = 0; k < 3; k++)
            map->rows[k][3] += scb_dot(map->rows[k], origin);
        if (!scb_affine_fits(map))
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "instance %u (\"%s\") lies beyond float32's range", i,
                            scb_name_or_empty(input->name));
    }
    list->transforms[i] = scb_round_affine(map);
    list->residuals[i] = scb_affine_residual(map);
    for (int k = 0; k < 3; k++)
        list->residuals[i].rows[k][3] =
            scb_residual(scb_round_to_48_bits(map->rows[k][3]), list->transforms[i].rows[k][3]);
    return SCB_OK;
}

/* The box holds the contents, in source coordinates. The max is the longest translation. */
static scb_status copy_instances(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                 scb_error *err)
{
    const list_copy *list = context;
    const scb_builder *builder = list->builder;
    scb_totals totals = *out;
    for (uint64_t i = first; i < end; i++) {
        scb_affine map;
        scb_error fault;
        if (copy_instance(list, (uint32_t)i, &map, &fault) != SCB_OK)
            return scb_fail(err, fault.status, "list \"%s\": %s", list->name, fault.message);
        const scb_instance *instance = &list->instances[i];
        if (instance->target == SCB_NONE ||
            scb_box_is_empty(&scb_summary_of(builder, instance)->box))
            continue;
        scb_box box = scb_map_box(&map, &scb_summary_of(builder, instance)->box);
        scb_merge_boxes(&totals.box, &box);
        for (int k = 0; k < 3; k++)
            totals.max = scb_greater(fabs(map.rows[k][3]), totals.max);
    }
    *out = totals;
    return SCB_OK;
}

static scb_status subtract_origin(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const list_copy *list = context;
    for (uint64_t i = first; i < end; i++)
        for (int k = 0; k < 3; k++) {
            float *rounded = &list->transforms[i].rows[k][3];
            float *residual = &list->residuals[i].rows[k][3];
            double moved = (double)*rounded + *residual - list->record.origin[k];
            *rounded = (float)moved;
            *residual = scb_residual(moved, scb_nearest_float(moved));
        }
    return SCB_OK;
}

/* Contents that lie too far apart to share an origin take that of their largest far part, where
 * plain float32 rays are then precise. */
static bool choose_origin_of_largest_part(const list_copy *list, double origin[3])
{
    uint64_t most_triangles = 0;
    for (uint32_t i = 0; i < list->record.instance_count; i++) {
        if (list->instances[i].target == SCB_NONE)
            continue;
        const scb_summary *part = scb_summary_of(list->builder, &list->instances[i]);
        if (part->triangle_count <= most_triangles || scb_box_is_empty(&part->box))
            continue;
        scb_affine map = scb_join_transform(&list->transforms[i], &list->residuals[i]);
        scb_box box = scb_map_box(&map, &part->box);
        double own[3];
        if (part->has_origin && scb_box_distance(&box) >= SCB_MAP_DISTANCE &&
            scb_choose_origin(&box, INFINITY, own)) {
            most_triangles = part->triangle_count;
            memcpy(origin, own, sizeof own);
        }
    }
    return most_triangles > 0;
}

/* Names the instances, numbers their placements and adds up what lies below them. */
static scb_status count_instances(scb_builder *builder, list_copy *list, scb_summary *summary,
                                  scb_error *err)
{
    const scb_list *lists = builder->tables.lists.items;
    uint64_t placements = 0;
    for (uint32_t i = 0; i < list->record.instance_count; i++) {
        scb_instance *instance = &list->instances[i];
        if (instance->name == NAMED_AS_LAST)
            instance->name = instance[-1].name;
        else if (instance->name == NAMED)
            SCB_TRY(scb_add_name(builder, list->inputs[i].name, &instance->name, err));
        instance->first_placement = (uint32_t)placements;
        if (instance->target == SCB_NONE)
            continue;
        placements += scb_places_list(instance) ? lists[instance->target].placement_count : 1;
        scb_summary_add(summary, scb_summary_of(builder, instance));
    }
    if (placements >= SCB_NONE)
        return scb_fail(err, SCB_ERR_LIMIT, "list \"%s\" places meshes more than %u times",
                        list->name, SCB_NONE - 1);
    if (summary->depth > SCB_MAX_HIERARCHY_DEPTH)
        return scb_fail(err, SCB_ERR_LIMIT, "list \"%s\": lists nest more than %u deep", list->name,
                        SCB_MAX_HIERARCHY_DEPTH);
    list->record.placement_count = (uint32_t)placements;
    return SCB_OK;
}

static scb_status add_list(scb_builder *builder, const char *name, const scb_instance_input *inputs,
                           uint32_t count, scb_error *err)
{
    if (count && !inputs)
        return scb_fail(err, SCB_ERR_ARGUMENT, "list \"%s\": %u instances are missing",
                        scb_name_or_empty(name), count);
    list_copy list = {
        .builder = builder,
        .name = scb_name_or_empty(name),
        .inputs = inputs,
        .record = {.first_instance = SCB_COUNT_OF(builder, INSTANCES), .instance_count = count}};
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_INSTANCES, count, &list.instances, err));
    SCB_TRY(scb_grow_table(builder, SCB_TABLE_TRANSFORMS, count, &list.transforms, err));
    SCB_TRY(scb_grow_residuals(builder, SCB_TABLE_TRANSFORM_RESIDUALS, list.record.first_instance,
                               count, &list.residuals, err));
    scb_summary *summary = SCB_APPEND(&builder->notes.lists, 1);
    if (!summary)
        return scb_fail_memory(err);
    scb_totals totals;
    SCB_TRY(scb_reduce_rows(builder, copy_instances, &list, count, &totals, err));
    *summary = (scb_summary){.box = totals.box, .depth = 1};
    SCB_TRY(count_instances(builder, &list, summary, err));
    /* A translation that float32 holds exactly still takes its mesh to where rays are coarse. */
    if (scb_choose_origin(&summary->box, totals.max * 0x1p-24, list.record.origin) ||
        (summary->has_origin && choose_origin_of_largest_part(&list, list.record.origin))) {
        summary->has_origin = true;
        scb_shift_box(&summary->box, list.record.origin, -1);
        SCB_TRY(scb_parallel_for(subtract_origin, &list, count, SCB_BLOCK_ROWS,
                                 scb_threads_for(builder, count), err));
    }
    summary->largest_translation = totals.max;
    SCB_TRY(scb_add_name(builder, name, &list.record.name, err));
    return scb_store_row(builder, SCB_TABLE_LISTS, &list.record, err);
}

scb_status scb_builder_add_list(scb_builder *builder, const char *name,
                                const scb_instance_input *instances, uint32_t count,
                                uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_list(builder, name, instances, count, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_LISTS, out_id);
}

scb_status scb_builder_set_movable(scb_builder *builder, uint32_t instance, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (instance >= SCB_COUNT_OF(builder, INSTANCES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no instance %u", instance);
    builder->tables.instances.items[instance].flags |= SCB_INSTANCE_MOVABLE;
    return SCB_OK;
}
