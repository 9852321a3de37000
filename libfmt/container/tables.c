#include "container/tables.h"

#define ASSERT_ORDER(id, name, ...)                                                                \
    _Static_assert(offsetof(scb_tables, name) == SCB_TABLE_##id * sizeof(scb_rows),                \
                   "SCB_EACH_TABLE must be in order of id");
SCB_EACH_TABLE(ASSERT_ORDER, ASSERT_ORDER)

#define INFO(id, name, row, traits, minor) {#name, sizeof(row), traits, minor},
#define BVH_INFO(id, name, row, traits, minor, stride_bytes) {#name, stride_bytes, traits, minor},
static const scb_table_info infos[] = {SCB_EACH_TABLE(INFO, BVH_INFO)};
_Static_assert(sizeof infos / sizeof *infos == SCB_TABLE_COUNT, "SCB_EACH_TABLE lacks a table");

const scb_table_info *scb_describe_table(uint32_t table)
{
    static const scb_table_info unknown = {.traits = SCB_BULK};
    return table < SCB_TABLE_COUNT ? &infos[table] : &unknown;
}

const char *scb_table_name(uint32_t table)
{
    return scb_describe_table(table)->name;
}

uint32_t scb_table_stride(uint32_t table)
{
    return scb_describe_table(table)->stride_bytes;
}

void scb_free_tables(scb_tables *tables)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        free(tables->of[table].items);
    free(tables->unknown.items);
    *tables = (scb_tables){0};
}
