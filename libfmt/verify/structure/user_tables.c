/* The rules of spec/user-tables.md. */
#include "container/user_schema.h"
#include "verify/structure/rules.h"

#include <inttypes.h>

static scb_status check_layout(const scb_row_ref *at, const scb_user_table *table)
{
    const scb_user_field *all = at->tables->user_fields.items;
    SCB_TRY(scb_check_fields(at->tables, SCB_TABLE_USER_FIELDS, table->first_field,
                             table->first_field + table->field_count, at->err));
    scb_layout layout = scb_lay_out_record(all + table->first_field, table->field_count, NULL);
    if (layout.fault) {
        scb_row_ref field = {at->tables, SCB_TABLE_USER_FIELDS, (uint64_t)(layout.faulty - all),
                             at->err};
        return scb_fail_row(&field, "USR-3", "it %s", layout.fault);
    }
    if (layout.size_bytes != table->row_bytes)
        return scb_fail_row(at, "USR-3", "it has rows of %u bytes and fields of %u",
                            table->row_bytes, layout.size_bytes);
    return SCB_OK;
}

static bool counts_suit_kind(const scb_tables *tables, const scb_user_table *table)
{
    uint32_t owners = scb_owner_table(table->kind);
    if (table->kind == SCB_ROWS_RAGGED)
        return true;
    if (scb_has_run_per_mesh(table->kind))
        return table->run_count == tables->of[owners].count;
    if (owners != SCB_NONE && table->row_count != tables->of[owners].count)
        return false;
    return table->run_count == 0 && (table->kind != SCB_ROWS_SINGLE || table->row_count == 1);
}

/* Moves *end past an array that must start at or after it and lie within the user data. */
static bool claim_data(const scb_tables *tables, uint64_t at, uint64_t count, uint64_t size,
                       uint64_t *end)
{
    uint64_t data_bytes = tables->user_data.count;
    if (at % SCB_USER_ALIGNMENT || at < *end || at > data_bytes || count > (data_bytes - at) / size)
        return false;
    *end = at + count * size;
    return true;
}

scb_status scb_check_user_tables(const scb_tables *tables, scb_error *err)
{
    size_t count = tables->user_tables.count;
    if (count > SCB_MAX_USER_TABLES)
        return scb_fail_rule(err, "USR-1", tables->address[SCB_TABLE_USER_TABLES],
                             "there are %zu user tables; the limit is %u", count,
                             SCB_MAX_USER_TABLES);
    uint64_t next_field = 0, data_end = 0;
    for (scb_row_ref at = {tables, SCB_TABLE_USER_TABLES, 0, err}; at.row < count; at.row++) {
        const scb_user_table *table = &tables->user_tables.items[at.row];
        if (table->first_field != next_field || table->field_count == 0 ||
            table->field_count > SCB_MAX_USER_FIELDS)
            return scb_fail_row(&at, "USR-2", "it has %u fields from field %u", table->field_count,
                                table->first_field);
        next_field += table->field_count;
        SCB_TRY(check_layout(&at, table));
        if (!counts_suit_kind(tables, table))
            return scb_fail_row(
                &at, "USR-4", "it is %s, and cannot have %" PRIu64 " rows and %u runs",
                scb_rows_kind_name(table->kind), table->row_count, table->run_count);
        if (!claim_data(tables, table->rows_at, table->row_count, table->row_bytes, &data_end) ||
            !claim_data(tables, table->runs_at, table->run_count, sizeof(scb_user_run), &data_end))
            return scb_fail_row(&at, "USR-5",
                                "it is unaligned, out of order or past the user data");
    }
    return SCB_OK;
}

static bool run_fits(const scb_tables *tables, const scb_user_table *table, uint64_t index,
                     const scb_user_run *run)
{
    if (run->first_row > table->row_count || run->row_count > table->row_count - run->first_row)
        return false;
    return table->kind == SCB_ROWS_RAGGED || run->row_count == 0 ||
           run->row_count == scb_mesh_rows(&tables->meshes.items[index], table->kind);
}

scb_status scb_check_user_data(const scb_tables *tables, uint64_t first_byte, const void *bytes,
                               size_t size_bytes, scb_error *err)
{
    const scb_user_run *runs = bytes;
    for (uint32_t id = 0; id < tables->user_tables.count; id++) {
        const scb_user_table *table = &tables->user_tables.items[id];
        uint64_t end = table->runs_at + table->run_count * (uint64_t)sizeof *runs;
        end = scb_smaller(end, first_byte + size_bytes);
        for (uint64_t at = table->runs_at > first_byte ? table->runs_at : first_byte; at < end;
             at += sizeof *runs) {
            uint64_t index = (at - table->runs_at) / sizeof *runs;
            if (!run_fits(tables, table, index, &runs[(at - first_byte) / sizeof *runs]))
                return scb_fail_rule(err, "USR-6", tables->address[SCB_TABLE_USER_DATA] + at,
                                     "run %" PRIu64
                                     " of user table %u does not fit its rows or its mesh",
                                     index, id);
        }
    }
    return SCB_OK;
}
