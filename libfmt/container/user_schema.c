#include "container/user_schema.h"

#include "container/fields.h"

uint32_t scb_type_bytes(uint32_t type)
{
    static const uint8_t sizes[SCB_TYPE_COUNT] = {
        [SCB_TYPE_I8] = 1,  [SCB_TYPE_U8] = 1,  [SCB_TYPE_I16] = 2, [SCB_TYPE_U16] = 2,
        [SCB_TYPE_I32] = 4, [SCB_TYPE_U32] = 4, [SCB_TYPE_I64] = 8, [SCB_TYPE_U64] = 8,
        [SCB_TYPE_F16] = 2, [SCB_TYPE_F32] = 4, [SCB_TYPE_F64] = 8, [SCB_TYPE_BOOL] = 1,
        [SCB_TYPE_CHAR] = 1};
    return type < SCB_TYPE_COUNT ? sizes[type] : 0;
}

const char *scb_type_name(uint32_t type)
{
    return scb_value_name(SCB_TABLE_USER_FIELDS, offsetof(scb_user_field, type), type);
}

const char *scb_rows_kind_name(uint32_t kind)
{
    return scb_value_name(SCB_TABLE_USER_TABLES, offsetof(scb_user_table, kind), kind);
}

uint32_t scb_owner_table(uint32_t kind)
{
    if (kind == SCB_ROWS_PER_MESH || scb_has_run_per_mesh(kind))
        return SCB_TABLE_MESHES;
    if (kind == SCB_ROWS_PER_INSTANCE)
        return SCB_TABLE_INSTANCES;
    return kind == SCB_ROWS_PER_MATERIAL ? SCB_TABLE_MATERIALS : SCB_NONE;
}

static const char *fault_of(const scb_user_field *field, uint32_t fields_after, uint32_t depth)
{
    uint32_t lanes = field->lanes;
    bool is_record = field->type == SCB_TYPE_RECORD;
    bool has_vectors = !is_record && field->type <= SCB_TYPE_F64 && field->type != SCB_TYPE_F16;
    if (field->type >= SCB_TYPE_COUNT)
        return "has an unknown type";
    if (lanes != 1 && !(has_vectors && ((lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16)))
        return "is not a vector of 2, 3, 4, 8 or 16 integers, float32 or float64";
    if (is_record != (field->nested_count > 0) || field->nested_count > fields_after)
        return "must be a record with fields, or a value with none";
    if (is_record && depth == SCB_MAX_FIELD_DEPTH)
        return "nests records more than 16 deep";
    uint64_t count = 1;
    for (uint32_t i = 0; i < SCB_MAX_FIELD_RANK; i++) {
        if (i > 0 && field->shape[i] && !field->shape[i - 1])
            return "has a dimension of 0";
        count *= field->shape[i] ? field->shape[i] : 1;
        if (count > SCB_MAX_ROW_BYTES)
            return "makes a row larger than 16 MiB";
    }
    return NULL;
}

static scb_layout lay_out(const scb_user_field *fields, uint32_t count, scb_user_field *out,
                          uint32_t depth)
{
    uint64_t end = 0;
    uint32_t alignment = 1;
    for (uint32_t i = 0; i < count; i += 1 + fields[i].nested_count) {
        const scb_user_field *field = &fields[i];
        const char *fault = fault_of(field, count - i - 1, depth);
        if (fault)
            return (scb_layout){.fault = fault, .faulty = field};
        uint32_t size = scb_type_bytes(field->type) * (field->lanes == 3 ? 4 : field->lanes);
        scb_layout element = {.size_bytes = size, .alignment = size};
        if (size == 0)
            element = lay_out(field + 1, field->nested_count, out ? out + i + 1 : NULL, depth + 1);
        if (element.fault)
            return element;
        uint32_t offset = (uint32_t)scb_round_up(end, element.alignment);
        end = offset + (uint64_t)scb_element_count(field->shape) * element.size_bytes;
        alignment = element.alignment > alignment ? element.alignment : alignment;
        if (end > SCB_MAX_ROW_BYTES)
            return (scb_layout){.fault = "makes a row larger than 16 MiB", .faulty = field};
        if (out) {
            out[i].offset = offset;
            out[i].element_bytes = element.size_bytes;
        } else if (field->offset != offset || field->element_bytes != element.size_bytes) {
            return (scb_layout){.fault = "has the wrong offset or size", .faulty = field};
        }
    }
    return (scb_layout){(uint32_t)scb_round_up(end, alignment), alignment, NULL, NULL};
}

scb_layout scb_lay_out_record(const scb_user_field *fields, uint32_t count, scb_user_field *out)
{
    return lay_out(fields, count, out, 1);
}
