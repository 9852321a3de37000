/* The rules of spec/user-tables.md. */
#include "container/user_schema.h"
#include "verify/structure/rules.h"

#include <inttypes.h>

static const void *rows_of(const scb_tables *tables, uint32_t table)
{
    return tables->of[table].items;
}

static scb_status check_fields(const scb_tables *tables, const scb_user_table *table, uint64_t at,
                               scb_error *err)
{
    const scb_user_field *all = rows_of(tables, SCB_TABLE_USER_FIELDS);
    const scb_user_field *fields = all + table->first_field;
    uint64_t all_at = tables->address[SCB_TABLE_USER_FIELDS];
    for (uint64_t i = table->first_field; i < (uint64_t)table->first_field + table->field_count;
         i++)
        if (all[i].name >= tables->strings.count)
            return scb_fail_rule(err, "USR-3", all_at + i * sizeof *all,
                                 "user field %" PRIu64 " has a name outside the strings", i);
    scb_layout layout = scb_lay_out_record(fields, table->field_count, NULL);
    if (layout.fault) {
        uint64_t i = (uint64_t)(layout.faulty - all);
        return scb_fail_rule(err, "USR-3", all_at + i * sizeof *all, "user field %" PRIu64 " %s", i,
                             layout.fault);
    }
    if (layout.size_bytes != table->row_bytes)
        return scb_fail_rule(err, "USR-3", at, "a user table has rows of %u bytes and fields of %u",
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
    const scb_user_table *users = rows_of(tables, SCB_TABLE_USER_TABLES);
    uint64_t count = tables->user_tables.count, next_field = 0, data_end = 0;
    uint64_t at = tables->address[SCB_TABLE_USER_TABLES];
    if (count > SCB_MAX_USER_TABLES)
        return scb_fail_rule(err, "USR-1", at, "there are %" PRIu64 " user tables; the limit is %u",
                             count, SCB_MAX_USER_TABLES);
    for (uint32_t id = 0; id < count; id++, at += sizeof *users) {
        const scb_user_table *table = &users[id];
        if (table->name >= tables->strings.count || table->kind >= SCB_ROWS_KIND_COUNT)
            return scb_fail_rule(err, "USR-1", at, "user table %u has a bad name or kind", id);
        if (table->first_field != next_field || table->field_count == 0 ||
            table->field_count > SCB_MAX_USER_FIELDS ||
            next_field + table->field_count > tables->user_fields.count)
            return scb_fail_rule(err, "USR-2", at, "user table %u has %u fields from field %u", id,
                                 table->field_count, table->first_field);
        next_field += table->field_count;
        SCB_TRY(check_fields(tables, table, at, err));
        if (!counts_suit_kind(tables, table))
            return scb_fail_rule(
                err, "USR-4", at,
                "user table %u is %s, and cannot have %" PRIu64 " rows and %u runs", id,
                scb_rows_kind_name(table->kind), table->row_count, table->run_count);
        if (!claim_data(tables, table->rows_at, table->row_count, table->row_bytes, &data_end) ||
            !claim_data(tables, table->runs_at, table->run_count, sizeof(scb_user_run), &data_end))
            return scb_fail_rule(err, "USR-5", at,
                                 "user table %u is unaligned, out of order or past the user data",
                                 id);
    }
    return SCB_OK;
}

static bool run_fits(const scb_tables *tables, const scb_user_table *table, uint64_t index,
                     const scb_user_run *run)
{
    if (run->first_row > table->row_count || run->row_count > table->row_count - run->first_row)
        return false;
    const scb_mesh *meshes = rows_of(tables, SCB_TABLE_MESHES);
    return table->kind == SCB_ROWS_RAGGED || run->row_count == 0 ||
           run->row_count == scb_mesh_rows(&meshes[index], table->kind);
}

scb_status scb_check_user_data(const scb_tables *tables, uint64_t first_byte, const void *bytes,
                               size_t size_bytes, scb_error *err)
{
    const scb_user_table *users = rows_of(tables, SCB_TABLE_USER_TABLES);
    const scb_user_run *runs = bytes;
    for (uint32_t id = 0; id < tables->user_tables.count; id++) {
        const scb_user_table *table = &users[id];
        uint64_t end = table->runs_at + table->run_count * (uint64_t)sizeof *runs;
        end = end < first_byte + size_bytes ? end : first_byte + size_bytes;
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
