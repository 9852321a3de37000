/* Renumbers references by their description, when one scene is appended to another. */
#include "container/fields.h"

static uint32_t shifted(uint32_t id, uint32_t first)
{
    return id == SCB_NONE || first == SCB_NONE ? SCB_NONE : id + first;
}

static void shift_field(const scb_field_info *field, char *row, const scb_id_map *map)
{
    uint32_t *ids = (uint32_t *)(row + field->offset);
    if (field->role == SCB_FIELD_NAME) {
        *ids = map->rename(map->context, *ids);
    } else if (field->role == SCB_FIELD_TARGET) {
        bool is_list = SCB_TARGET_KIND(*(const scb_instance *)row) == SCB_TARGET_LIST;
        *ids = shifted(*ids, map->first[is_list ? SCB_TABLE_LISTS : SCB_TABLE_MESHES]);
    } else if (field->type == SCB_TYPE_U64) {
        *(uint64_t *)ids += map->first[field->table];
    } else if (!(field->flags & SCB_FIELD_UNUSED_IF_EMPTY) ||
               *(const uint32_t *)(row + field->count_offset) > 0) {
        for (size_t i = 0; i < field->size_bytes / sizeof *ids; i++)
            ids[i] = shifted(ids[i], map->first[SCB_FIELD_TABLE(field, row)]);
    }
}

void scb_shift_ids(uint32_t table, void *rows, uint64_t count, const scb_id_map *map)
{
    size_t stride_bytes = scb_table_stride(table);
    for (const scb_field_info *field = scb_fields_of(table); field->name; field++) {
        if (field->role == SCB_FIELD_VALUE || field->role == SCB_FIELD_ENUM ||
            field->role == SCB_FIELD_FLAGS)
            continue;
        for (uint64_t row = 0; row < count; row++)
            shift_field(field, (char *)rows + row * stride_bytes, map);
    }
}
