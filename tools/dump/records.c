/* The rows of a section, by field name. */
#include "dump/dump.h"

#include <string.h>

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

static json_t *dump_field(const scb_scene *scene, const scb_field_info *field, const char *row)
{
    const char *value = row + field->offset;
    uint32_t count = field->size_bytes / scb_type_bytes(field->type);
    if (field->role == SCB_FIELD_NAME && scene)
        return dump_name(scene, *(const uint32_t *)value);
    return count > 1 ? dump_numbers(field->type, value, count)
                     : table_scalar_json(field->type, value);
}

json_t *dump_record(const scb_scene *scene, uint32_t table, const char *row)
{
    const scb_field_info *field = scb_table_field(table, 0);
    if (field->name[0] == '\0')
        return dump_field(scene, field, row);
    json_t *record = json_object();
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        record = dump_set(record, field->name, dump_field(scene, field, row));
    return record;
}
