/* A file states the lowest version that defines all that it holds, so that it stays readable by
 * every library that can read it rightly (spec/README.md). */
#include "container/fields.h"

static void raise_minor(scb_file_header *header, uint32_t minor)
{
    if (minor > header->minor)
        header->minor = (uint16_t)minor;
}

static bool holds_value(const scb_field_info *field, uint32_t value, const scb_rows *rows,
                        size_t stride_bytes)
{
    for (size_t row = 0; row < rows->count; row++) {
        const uint32_t *held =
            (const uint32_t *)((const char *)rows->items + row * stride_bytes + field->offset);
        for (size_t i = 0; i < field->size_bytes / sizeof *held; i++)
            if (field->role == SCB_FIELD_FLAGS ? (held[i] & value) != 0 : held[i] == value)
                return true;
    }
    return false;
}

void scb_note_values(scb_file_header *header, const scb_field_info *field, const scb_rows *rows,
                     size_t stride_bytes)
{
    for (uint32_t i = 0; i < field->value_count; i++) {
        const scb_named_value *named = &field->values[i];
        if (named->minor == 0 || !holds_value(field, named->value, rows, stride_bytes))
            continue;
        raise_minor(header, named->minor);
        if (field->rule)
            header->flags |= SCB_FILE_NEW_VALUES;
    }
}

void scb_note_version(scb_file_header *header, uint32_t table, const scb_rows *rows)
{
    if (scb_table_is_derived(table))
        return;
    raise_minor(header, scb_describe_table(table)->minor);
    for (const scb_field_info *field = scb_fields_of(table); field->name; field++)
        scb_note_values(header, field, rows, scb_table_stride(table));
}
