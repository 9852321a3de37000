/* The fields of each table, and what follows from their description alone. */
#ifndef SCB_CONTAINER_FIELDS_H
#define SCB_CONTAINER_FIELDS_H

#include "container/tables.h"

/* A table's fields, in order, ending with one whose name is NULL. Gives NULL for an unknown table
 * and for the BVH's own records (see bvh/layout/fields.h). */
const scb_field_info *scb_fields_of(uint32_t table);

/* The name of a value of the enum at `offset` in a table's rows, or NULL for an unknown value. */
const char *scb_value_name(uint32_t table, size_t offset, uint32_t value);

/* Where the rows of one scene go when they are appended to another's. */
typedef struct scb_id_map {
    /* For each table, the new id of row 0. SCB_NONE: the table is left out. */
    const uint32_t *first;
    uint32_t (*rename)(const void *context, uint32_t name);
    const void *context;
} scb_id_map;

/* Renumbers the names, rows and ranges to which `count` rows of `table` refer. A reference to
 * nothing, or to a table that is left out, becomes SCB_NONE. */
void scb_shift_ids(uint32_t table, void *rows, uint64_t count, const scb_id_map *map);

/* Most enums count from 0, but one may have gaps. */
static inline bool scb_enum_has(const scb_field_info *field, uint32_t value)
{
    bool is_known = value < field->value_count && field->values[value].value == value;
    for (uint32_t i = 0; !is_known && i < field->value_count; i++)
        is_known = field->values[i].value == value;
    return is_known;
}

/* Raises the header's `minor`, and sets SCB_FILE_NEW_VALUES, as far as these rows need. */
void scb_note_version(scb_file_header *header, uint32_t table, const scb_rows *rows);
/* The part of that which one field's enum values or flags need. */
void scb_note_values(scb_file_header *header, const scb_field_info *field, const scb_rows *rows,
                     size_t stride_bytes);

/* A description takes the type and shape from the declaration, so the two cannot disagree. */
// clang-format off
#define SCB_TYPE_OF(value) _Generic((value),                                                       \
    char: SCB_TYPE_U8, uint8_t: SCB_TYPE_U8, uint8_t (*)[16]: SCB_TYPE_U8,                         \
    uint32_t: SCB_TYPE_U32, uint32_t *: SCB_TYPE_U32, uint64_t: SCB_TYPE_U64,                      \
    float: SCB_TYPE_F32, float *: SCB_TYPE_F32, float (*)[3]: SCB_TYPE_F32,                        \
    scb_transform: SCB_TYPE_F32, double: SCB_TYPE_F64, double *: SCB_TYPE_F64,                     \
    double (*)[4]: SCB_TYPE_F64)
#define SCB_COLUMNS_OF(value) _Generic((value),                                                    \
    uint8_t (*)[16]: 16, float (*)[3]: 3, scb_transform: 4, double (*)[4]: 4, default: 0)
// clang-format on
#define SCB_SHAPE_OF(value)                                                                        \
    .type = SCB_TYPE_OF(value), .size_bytes = sizeof(value), .column_count = SCB_COLUMNS_OF(value)

/* The start of the description of a member of the type that RECORD is defined as. */
#define SCB_MEMBER(member)                                                                         \
    .name = #member, .offset = offsetof(RECORD, member), SCB_SHAPE_OF(((RECORD *)0)->member)

/* What may follow it. */
#define SCB_IS_NAME .role = SCB_FIELD_NAME, .table = SCB_TABLE_STRINGS
#define SCB_IS_ROW(id) .role = SCB_FIELD_ROW, .table = SCB_TABLE_##id
#define SCB_IS_START(id) .role = SCB_FIELD_RANGE, .table = SCB_TABLE_##id, .count_offset = SCB_NONE
#define SCB_IS_RANGE(id, count)                                                                    \
    .role = SCB_FIELD_RANGE, .table = SCB_TABLE_##id, .count_offset = offsetof(RECORD, count)
#define SCB_OR_NONE .flags = SCB_FIELD_OPTIONAL
#define SCB_NAMED_VALUES(...)                                                                      \
    .values = (const scb_named_value[]){__VA_ARGS__},                                              \
    .value_count = sizeof((const scb_named_value[]){__VA_ARGS__}) / sizeof(scb_named_value)
#define SCB_IS_ENUM(...) .role = SCB_FIELD_ENUM, SCB_NAMED_VALUES(__VA_ARGS__)
#define SCB_IS_FLAGS(...) .role = SCB_FIELD_FLAGS, SCB_NAMED_VALUES(__VA_ARGS__)

#endif
