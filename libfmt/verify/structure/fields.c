/* The rules that follow from a field's description alone: names, rows, ranges, enums and flags.
 * Each field has a tight loop of its own, over few enough rows to stay in the cache. */
#include "container/fields.h"
#include "container/head.h"
#include "verify/structure/rules.h"

enum { ROWS_PER_PASS = 256 };

/* One uint32_t of each of several rows. */
typedef struct column {
    const char *rows;
    size_t stride_bytes;
    uint32_t offset;
    uint32_t count;
} column;

static uint32_t word_at(const column *words, uint32_t row, uint32_t offset)
{
    return *(const uint32_t *)(words->rows + row * words->stride_bytes + offset);
}

/* Each find_ function gives the first row at fault, or the count if there is none. */
static uint32_t find_past_limit(const column *words, uint32_t limit, bool may_be_none)
{
    uint32_t bias = may_be_none; /* Adding 1 wraps SCB_NONE to 0, which saves a branch. */
    uint32_t row = 0;
    while (row < words->count && word_at(words, row, words->offset) + bias < limit + bias)
        row++;
    return row;
}

static uint32_t table_at(const column *words, const scb_field_info *field, uint32_t row)
{
    return SCB_FIELD_TABLE(field, words->rows + row * words->stride_bytes);
}

static uint32_t find_overrun(const scb_tables *tables, const column *words,
                             const scb_field_info *field)
{
    for (uint32_t row = 0; row < words->count; row++) {
        uint64_t first = word_at(words, row, words->offset);
        uint64_t limit = tables->of[table_at(words, field, row)].count;
        if (first + word_at(words, row, field->count_offset) > limit &&
            !(first == SCB_NONE && field->flags & SCB_FIELD_OPTIONAL))
            return row;
    }
    return words->count;
}

static uint32_t find_unknown_flag(const column *words, const scb_field_info *field)
{
    uint32_t known = 0;
    for (uint32_t i = 0; i < field->value_count; i++)
        known |= field->values[i].value;
    uint32_t row = 0;
    while (row < words->count && !(word_at(words, row, words->offset) & ~known))
        row++;
    return row;
}

static uint32_t find_unknown_value(const column *words, const scb_field_info *field)
{
    uint32_t row = 0;
    while (row < words->count && scb_enum_has(field, word_at(words, row, words->offset)))
        row++;
    return row;
}

static uint32_t find_fault(const scb_tables *tables, const scb_field_info *field,
                           const column *words)
{
    uint64_t row_count = tables->of[field->table].count;
    switch (field->role) {
    case SCB_FIELD_RANGE:
        return find_overrun(tables, words, field);
    case SCB_FIELD_FLAGS:
        return find_unknown_flag(words, field);
    case SCB_FIELD_ENUM:
        return find_unknown_value(words, field);
    default:
        return find_past_limit(words, (uint32_t)row_count, field->flags & SCB_FIELD_OPTIONAL);
    }
}

static scb_status report_fault(const scb_row_ref *at, const scb_field_info *field,
                               const column *words, uint32_t row)
{
    uint32_t value = word_at(words, row, words->offset);
    if (field->role == SCB_FIELD_RANGE)
        return scb_check_range(at, field->rule, value, word_at(words, row, field->count_offset),
                               table_at(words, field, row));
    if (field->value_count == 0)
        return scb_check_reference(at, field->rule, field->name, value, field->table);
    scb_fail_row(at, field->rule, "%s has the unknown value %u", field->name, value);
    return scb_excuse_if_newer(at->tables->minor, at->err);
}

static scb_status check_pass(const scb_row_ref *first, uint32_t count)
{
    const char *rows = first->tables->of[first->table].items;
    size_t stride_bytes = scb_table_stride(first->table);
    column words = {rows + first->row * stride_bytes, stride_bytes, 0, count};
    for (const scb_field_info *field = scb_fields_of(first->table); field->name; field++) {
        uint32_t end = field->offset + (field->rule ? field->size_bytes : 0);
        for (words.offset = field->offset; words.offset < end; words.offset += sizeof(uint32_t)) {
            uint32_t row = find_fault(first->tables, field, &words);
            if (row == count)
                continue;
            scb_row_ref at = {first->tables, first->table, first->row + row, first->err};
            return report_fault(&at, field, &words, row);
        }
    }
    return SCB_OK;
}

scb_status scb_check_fields(const scb_tables *tables, uint32_t table, uint64_t first, uint64_t end,
                            scb_error *err)
{
    for (scb_row_ref at = {tables, table, first, err}; at.row < end; at.row += ROWS_PER_PASS)
        SCB_TRY(check_pass(&at, (uint32_t)scb_smaller(ROWS_PER_PASS, end - at.row)));
    return SCB_OK;
}
