#include "builder/user_rows.h"

#include "builder/reduce.h"

#include <string.h>

/* Rows are converted in blocks that stay in the cache while each field takes its turn. */
enum { BLOCK_BYTES = 1 << 15 };

static uint64_t input_stride(const scb_field *field);

/* Where the last of these fields ends, in the user's memory. */
static uint64_t input_end(const scb_field *fields, uint32_t count)
{
    uint64_t end = 0;
    for (const scb_field *field = fields; field < fields + count; field++) {
        uint64_t field_end = field->offset + scb_element_count(field->shape) * input_stride(field);
        end = field_end > end ? field_end : end;
    }
    return end;
}

static uint64_t input_element_bytes(const scb_field *field)
{
    return field->type == SCB_TYPE_RECORD
               ? input_end(field->fields, field->field_count)
               : scb_type_bytes(field->type) * (field->lanes ? field->lanes : 1);
}

static uint64_t input_stride(const scb_field *field)
{
    return field->stride_bytes && field->shape[0] ? field->stride_bytes
                                                  : input_element_bytes(field);
}

static scb_status fail_field(const scb_table_input *input, const char *name, const char *fault,
                             scb_error *err)
{
    return scb_fail(err, SCB_ERR_ARGUMENT, "table \"%s\": field \"%s\" %s", input->name,
                    scb_name_or_empty(name), fault);
}

static bool repeats_name(const scb_user_field *first, const scb_user_field *end, uint32_t name)
{
    for (; first < end; first = scb_next_field(first))
        if (first->name == name)
            return true;
    return false;
}

static scb_status add_fields(scb_builder *builder, const scb_table_input *input,
                             const scb_user_table *table, const scb_field *fields, uint32_t count,
                             uint32_t depth, scb_error *err)
{
    uint32_t first = SCB_COUNT_OF(builder, USER_FIELDS);
    for (uint32_t i = 0; fields && i < count; i++) {
        const scb_field *field = &fields[i];
        uint32_t id = SCB_COUNT_OF(builder, USER_FIELDS);
        if (id - table->first_field == SCB_MAX_USER_FIELDS || depth > SCB_MAX_FIELD_DEPTH)
            return scb_fail(err, SCB_ERR_LIMIT,
                            "table \"%s\" has more than %u fields, or nests them more than %u deep",
                            input->name, SCB_MAX_USER_FIELDS, SCB_MAX_FIELD_DEPTH);
        if (field->reserved)
            return fail_field(input, field->name, "has a `reserved` that is not zero", err);
        scb_user_field record = {.type = field->type, .lanes = field->lanes ? field->lanes : 1};
        memcpy(record.shape, field->shape, sizeof record.shape);
        SCB_TRY(scb_add_name(builder, field->name, &record.name, err));
        if (record.name == 0 && (depth > 1 || count > 1))
            return fail_field(input, NULL, "needs a name", err);
        const scb_user_field *stored = builder->tables.user_fields.items;
        if (i > 0 && repeats_name(stored + first, stored + id, record.name))
            return fail_field(input, field->name, "appears twice", err);
        SCB_TRY(scb_store_row(builder, SCB_TABLE_USER_FIELDS, &record, err));
        SCB_TRY(
            add_fields(builder, input, table, field->fields, field->field_count, depth + 1, err));
        builder->tables.user_fields.items[id].nested_count =
            SCB_COUNT_OF(builder, USER_FIELDS) - id - 1;
    }
    return SCB_OK;
}

/* A compiler pads the end of a struct and a packed file does not, so a stride of 0 is taken only
 * where both agree. */
static bool stride_is_clear(uint64_t stride, uint64_t end, uint32_t alignment)
{
    return stride ? stride >= end : end % alignment == 0;
}

#define UNCLEAR_STRIDE "needs a stride, such as its sizeof, that covers its fields"

static scb_status check_strides(const scb_table_input *input, const scb_field *fields,
                                uint32_t count, const scb_user_field *stored, scb_error *err)
{
    for (const scb_field *field = fields; field < fields + count;
         field++, stored = scb_next_field(stored)) {
        uint32_t alignment = stored->element_bytes;
        if (field->type == SCB_TYPE_RECORD) {
            SCB_TRY(check_strides(input, field->fields, field->field_count, stored + 1, err));
            alignment = scb_lay_out_record(stored + 1, stored->nested_count, NULL).alignment;
        }
        if (scb_element_count(field->shape) > 1 &&
            !stride_is_clear(field->stride_bytes, input_element_bytes(field), alignment))
            return fail_field(input, field->name, UNCLEAR_STRIDE, err);
    }
    return SCB_OK;
}

scb_status scb_add_user_fields(scb_builder *builder, const scb_table_input *input,
                               scb_user_table *table, scb_error *err)
{
    table->first_field = SCB_COUNT_OF(builder, USER_FIELDS);
    SCB_TRY(add_fields(builder, input, table, input->fields, input->field_count, 1, err));
    table->field_count = SCB_COUNT_OF(builder, USER_FIELDS) - table->first_field;
    scb_user_field *stored = builder->tables.user_fields.items + table->first_field;
    scb_layout layout = scb_lay_out_record(stored, table->field_count, stored);
    if (layout.fault)
        return fail_field(input, scb_stored_name(builder, layout.faulty->name), layout.fault, err);
    table->row_bytes = layout.size_bytes;
    if (!input->rows.data)
        return SCB_OK;
    SCB_TRY(check_strides(input, input->fields, input->field_count, stored, err));
    if (input->row_count > 1 &&
        !stride_is_clear(input->rows.stride_bytes, input_end(input->fields, input->field_count),
                         layout.alignment))
        return scb_fail(err, SCB_ERR_ARGUMENT, "table \"%s\": a row " UNCLEAR_STRIDE, input->name);
    return SCB_OK;
}

/* A block of rows, and the bytes of each that wait to be copied: neighbours go in one piece. */
typedef struct block {
    char *out;
    const char *from;
    uint64_t out_stride;
    uint64_t from_stride;
    uint64_t row_count;
    uint64_t out_offset;
    uint64_t from_offset;
    uint64_t size_bytes;
} block;

static void flush(const block *b)
{
    if (b->size_bytes > 0)
        scb_copy_strided(b->out + b->out_offset, b->out_stride,
                         (scb_array){b->from + b->from_offset, b->from_stride}, b->row_count,
                         b->size_bytes);
}

static void copy_bytes(block *b, uint64_t out_offset, uint64_t from_offset, uint64_t size_bytes)
{
    if (out_offset != b->out_offset + b->size_bytes ||
        from_offset != b->from_offset + b->size_bytes) {
        flush(b);
        b->out_offset = out_offset;
        b->from_offset = from_offset;
        b->size_bytes = 0;
    }
    b->size_bytes += size_bytes;
}

static void copy_fields(block *b, const scb_field *fields, uint32_t count,
                        const scb_user_field *stored, uint64_t out_offset, uint64_t from_offset)
{
    for (const scb_field *field = fields; field < fields + count;
         field++, stored = scb_next_field(stored)) {
        uint64_t elements = scb_element_count(field->shape), stride = input_stride(field);
        uint64_t value_bytes = scb_type_bytes(stored->type) * stored->lanes;
        uint64_t out = out_offset + stored->offset, from = from_offset + field->offset;
        if (value_bytes == stride && value_bytes == stored->element_bytes) {
            copy_bytes(b, out, from, elements * stride);
            continue;
        }
        for (; elements > 0; elements--, out += stored->element_bytes, from += stride)
            if (stored->type == SCB_TYPE_RECORD)
                copy_fields(b, field->fields, field->field_count, stored + 1, out, from);
            else
                copy_bytes(b, out, from, value_bytes);
    }
}

typedef struct table_copy {
    const scb_table_input *input;
    const scb_user_field *stored;
    block all_rows;
} table_copy;

static scb_status lay_out_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const table_copy *copy = context;
    block b = copy->all_rows;
    b.out += first * b.out_stride;
    b.row_count = end - first;
    memset(b.out, 0, b.row_count * b.out_stride);
    if (!b.from)
        return SCB_OK;
    b.from += first * b.from_stride;
    copy_fields(&b, copy->input->fields, copy->input->field_count, copy->stored, 0, 0);
    flush(&b);
    return SCB_OK;
}

void scb_lay_out_rows(const scb_builder *builder, const scb_table_input *input,
                      const scb_user_table *table, char *out)
{
    uint64_t size = table->row_bytes, count = input->row_count;
    uint64_t stride = input->rows.stride_bytes ? input->rows.stride_bytes
                                               : input_end(input->fields, input->field_count);
    table_copy copy = {
        input,
        builder->tables.user_fields.items + table->first_field,
        {.out = out, .from = input->rows.data, .out_stride = size, .from_stride = stride}};
    scb_parallel_for(lay_out_block, &copy, count, BLOCK_BYTES / size + 1,
                     scb_threads_for(builder, count * size / 16), NULL);
}
