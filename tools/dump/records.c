/* The rows of a section, by field name. */
#include "dump/dump.h"
#include "dump/extents.h"

json_t *dump_name(const scb_scene *scene, uint32_t name)
{
    const char *text = scb_get_name(scene, name);
    return table_text_json(text, strlen(text));
}

json_t *dump_numbers(uint32_t type, const void *values, uint32_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < count; i++)
        list = table_json_append(
            list, table_scalar_json(type, (const char *)values + i * scb_type_bytes(type)));
    return list;
}

const char *dump_rows(const dump_file *file, uint32_t table, uint64_t *row_count)
{
    *row_count = 0;
    const char *rows = file->scene ? scb_get_table(file->scene, table, row_count) : NULL;
    if (rows || !file->header || file->header->flags & SCB_FILE_COMPRESSED)
        return rows;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const scb_section *section = &file->sections[i];
        if (section->type != table || section->offset > file->mapped.size_bytes ||
            section->offset % sizeof(uint64_t) != 0)
            continue;
        uint64_t present = (file->mapped.size_bytes - section->offset) / scb_table_stride(table);
        *row_count = present < section->row_count ? present : section->row_count;
        return (const char *)file->mapped.bytes + section->offset;
    }
    return NULL;
}

json_t *dump_value(uint32_t type, const void *values, uint32_t count)
{
    return count > 1 ? dump_numbers(type, values, count) : table_scalar_json(type, values);
}

static json_t *dump_field(const scb_scene *scene, const scb_field_info *field, const char *row)
{
    if (field->role == SCB_FIELD_NAME && scene)
        return dump_name(scene, (uint32_t)element_of(field, row, 0));
    return dump_value(field->type, row + field->offset, element_count(field));
}

static json_t *name_flags(const scb_field_info *field, uint64_t bits)
{
    json_t *list = json_array();
    for (const scb_named_value *flag = field->values; flag < field->values + field->value_count;
         flag++) {
        if (bits & flag->value)
            list = table_json_append(list, json_string(flag->name));
        bits &= ~(uint64_t)flag->value;
    }
    return bits ? table_json_append(list, dump_count(bits)) : list;
}

static json_t *name_element(const scb_field_info *field, uint64_t value)
{
    if (field->role == SCB_FIELD_FLAGS)
        return name_flags(field, value);
    for (uint32_t i = 0; field->role == SCB_FIELD_ENUM && i < field->value_count; i++)
        if (field->values[i].value == value)
            return json_string(field->values[i].name);
    return field->flags & SCB_FIELD_OPTIONAL && value == SCB_NONE ? json_null() : dump_count(value);
}

json_t *dump_readable_field(const scb_scene *scene, const scb_field_info *field, const char *row)
{
    if (field->role != SCB_FIELD_ENUM && field->role != SCB_FIELD_FLAGS &&
        !(field->flags & SCB_FIELD_OPTIONAL))
        return dump_field(scene, field, row);
    if (element_count(field) == 1)
        return name_element(field, element_of(field, row, 0));
    json_t *list = json_array();
    for (uint32_t k = 0; k < element_count(field); k++)
        list = table_json_append(list, name_element(field, element_of(field, row, k)));
    return list;
}

json_t *dump_readable_member(const scb_scene *scene, uint32_t table, const char *row,
                             const char *name)
{
    const scb_field_info *field;
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        if (strcmp(field->name, name) == 0)
            return dump_readable_field(scene, field, row);
    return json_null();
}

json_t *dump_record(const scb_scene *scene, uint32_t table, const char *row, bool is_readable)
{
    const scb_field_info *field = scb_table_field(table, 0);
    if (field->name[0] == '\0')
        return dump_field(scene, field, row);
    json_t *record = json_object();
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        record = dump_set(record, field->name,
                          is_readable ? dump_readable_field(scene, field, row)
                                      : dump_field(scene, field, row));
    /* Scripts may read a mesh's flags under the name that they have in format 1.0. */
    if (table == SCB_TABLE_MESHES && !is_readable)
        record = dump_set(record, "reserved", dump_count(((const scb_mesh *)row)->flags));
    return record;
}
