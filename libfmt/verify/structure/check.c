/* The order of the checks: each may rely on those before it. */
#include "verify/structure/rules.h"

#include <stdlib.h>

static scb_status check_strings(const scb_tables *tables, scb_error *err)
{
    const char *strings = tables->strings.items;
    size_t count = tables->strings.count;
    if (count == 0 || strings[0] || strings[count - 1])
        return scb_fail_rule(err, "STR-1", tables->address[SCB_TABLE_STRINGS],
                             "the strings must start and end with a zero");
    return SCB_OK;
}

static scb_status check_residuals(const scb_tables *tables, scb_error *err)
{
    static const uint32_t pairs[][2] = {
        {SCB_TABLE_POSITION_RESIDUALS, SCB_TABLE_POSITIONS},
        {SCB_TABLE_TRANSFORM_RESIDUALS, SCB_TABLE_TRANSFORMS},
        {SCB_TABLE_BVH_POSITION_RESIDUALS, SCB_TABLE_BVH_POSITIONS},
        {SCB_TABLE_BVH_TRANSFORM_RESIDUALS, SCB_TABLE_BVH_TRANSFORMS}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        size_t count = tables->of[pairs[i][0]].count, wanted = tables->of[pairs[i][1]].count;
        if (count != 0 && count != wanted)
            return scb_fail_rule(err, "RES-1", tables->address[pairs[i][0]],
                                 "%zu %s have %zu residuals", wanted, scb_table_name(pairs[i][1]),
                                 count);
    }
    return SCB_OK;
}

/* Strings have no fields; those of instances and user fields go with their other rules. */
static scb_status check_described_fields(const scb_tables *tables, scb_error *err)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (!scb_table_is(table, SCB_BULK) && !scb_table_is(table, SCB_BVH) &&
            table != SCB_TABLE_STRINGS && table != SCB_TABLE_INSTANCES &&
            table != SCB_TABLE_USER_FIELDS)
            SCB_TRY(scb_check_fields(tables, table, 0, tables->of[table].count, err));
    return SCB_OK;
}

scb_status scb_check_small_tables(const scb_tables *tables, uint32_t default_scene, bool has_bvh,
                                  uint32_t thread_count, scb_check_index *index, scb_error *err)
{
    size_t scene_count = tables->scenes.count;
    if (default_scene >= scene_count)
        return scb_fail_rule(err, "HDR-8", offsetof(scb_file_header, default_scene),
                             "the default scene is %u, but there are %zu", default_scene,
                             scene_count);
    SCB_TRY(check_strings(tables, err));
    SCB_TRY(check_described_fields(tables, err));
    SCB_TRY(scb_check_meshes(tables, &index->triangles, err));
    SCB_TRY(scb_check_hierarchy(tables, thread_count, err));
    SCB_TRY(check_residuals(tables, err));
    SCB_TRY(scb_check_appearance(tables, &index->emitters, err));
    SCB_TRY(scb_check_animation(tables, err));
    SCB_TRY(scb_check_user_tables(tables, err));
    if (!has_bvh)
        return SCB_OK;
    index->part_proofs = calloc(tables->bvh_parts.count + 1, sizeof *index->part_proofs);
    return index->part_proofs ? scb_check_trees(tables, err) : scb_fail_memory(err);
}

void scb_free_check_index(scb_check_index *index)
{
    free(index->triangles.runs);
    free(index->emitters.runs);
    free((void *)index->part_proofs);
}

scb_status scb_check_bulk_rows(const scb_tables *tables, const scb_check_index *index,
                               uint32_t table, const scb_row_batch *batch, scb_error *err)
{
    size_t stride_bytes = scb_table_stride(table);
    switch (table) {
    case SCB_TABLE_TRIANGLES:
        return scb_check_runs(tables, &index->triangles, batch, stride_bytes, scb_check_triangles,
                              err);
    case SCB_TABLE_EMITTERS:
        return scb_check_runs(tables, &index->emitters, batch, stride_bytes, scb_check_emitters,
                              err);
    case SCB_TABLE_USER_DATA:
        return scb_check_user_data(tables, batch->first_row, batch->rows, batch->count, err);
    case SCB_TABLE_BVH_NODES:
        return scb_check_nodes(tables, batch, err);
    case SCB_TABLE_BVH_LEAVES:
        return scb_check_leaves(tables, index, batch, err);
    default:
        return SCB_OK;
    }
}
