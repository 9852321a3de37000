#include "verify/structure/rules.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

scb_status scb_fail_row(const scb_row_ref *at, const char *rule, const char *format, ...)
{
    char cause[400];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    uint64_t offset = at->tables->address[at->table] + at->row * scb_table_stride(at->table);
    return scb_fail_rule(at->err, rule, offset, "%s[%" PRIu64 "]: %s", scb_table_name(at->table),
                         at->row, cause);
}

scb_status scb_check_reference(const scb_row_ref *at, const char *rule, const char *field,
                               uint32_t value, uint32_t table)
{
    uint64_t count = at->tables->of[table].count;
    if (value < count)
        return SCB_OK;
    return scb_fail_row(at, rule, "%s is %u, but %s has %" PRIu64 " rows", field, value,
                        scb_table_name(table), count);
}

scb_status scb_check_optional(const scb_row_ref *at, const char *rule, const char *field,
                              uint32_t value, uint32_t table)
{
    return value == SCB_NONE ? SCB_OK : scb_check_reference(at, rule, field, value, table);
}

scb_status scb_check_range(const scb_row_ref *at, const char *rule, uint64_t first, uint64_t count,
                           uint32_t table)
{
    uint64_t present = at->tables->of[table].count;
    if (first <= present && count <= present - first)
        return SCB_OK;
    return scb_fail_row(at, rule, "%" PRIu64 " rows from %" PRIu64 " overrun the %" PRIu64 " of %s",
                        count, first, present, scb_table_name(table));
}

scb_status scb_check_choice(const scb_row_ref *at, const char *rule, const char *field,
                            uint32_t value, uint32_t last)
{
    if (value <= last)
        return SCB_OK;
    return scb_fail_row(at, rule, "%s is %u, and may be at most %u", field, value, last);
}

scb_status scb_check_each_row(const scb_tables *tables, uint32_t table, scb_row_rule *check,
                              scb_error *err)
{
    const char *rows = tables->of[table].items;
    uint64_t count = tables->of[table].count;
    size_t stride_bytes = scb_table_stride(table);
    for (scb_row_ref at = {tables, table, 0, err}; at.row < count; at.row++)
        SCB_TRY(check(&at, rows + at.row * stride_bytes));
    return SCB_OK;
}

uint32_t scb_count_at_most(const void *keys, size_t stride_bytes, uint32_t count, uint32_t value)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)((const char *)keys + middle * stride_bytes) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
