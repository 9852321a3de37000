#include "dump/extents.h"

#include <string.h>

uint32_t element_count(const scb_field_info *field)
{
    return field->size_bytes / scb_type_bytes(field->type);
}

uint64_t element_of(const scb_field_info *field, const char *row, uint32_t element)
{
    uint64_t value = 0;
    size_t size_bytes = scb_type_bytes(field->type);
    memcpy(&value, row + field->offset + element * size_bytes, size_bytes);
    return value;
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool add_starts(range_starts *starts, uint32_t table, const scb_field_info *field)
{
    for (uint64_t row = 0; row < row_count_of(starts->scene, table); row++)
        if (!SCB_PUSH(&starts->of[field->table],
                      element_of(field, row_of(starts->scene, table, row), 0)))
            return false;
    return true;
}

bool find_range_starts(const scb_scene *scene, range_starts *out)
{
    *out = (range_starts){.scene = scene};
    const scb_field_info *field;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
            if (field->role == SCB_FIELD_RANGE && field->count_offset == SCB_NONE &&
                !add_starts(out, table, field))
                return false;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (out->of[table].count)
            qsort(out->of[table].items, out->of[table].count, sizeof(uint64_t), compare_starts);
    return true;
}

void free_range_starts(range_starts *starts)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        free(starts->of[table].items);
}

static uint64_t next_start(const range_starts *starts, uint32_t table, uint64_t after)
{
    size_t low = 0, high = starts->of[table].count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (starts->of[table].items[middle] <= after)
            low = middle + 1;
        else
            high = middle;
    }
    return low < starts->of[table].count ? starts->of[table].items[low] : UINT64_MAX;
}

row_range range_of(const range_starts *starts, const scb_field_info *field, const char *row,
                   uint32_t element)
{
    uint64_t first = element_of(field, row, element);
    uint64_t row_count = row_count_of(starts->scene, SCB_FIELD_TABLE(field, row));
    if (first >= row_count)
        return (row_range){0};
    uint64_t end = field->count_offset == SCB_NONE
                       ? next_start(starts, field->table, first)
                       : first + *(const uint32_t *)(row + field->count_offset);
    return (row_range){first, (end < row_count ? end : row_count) - first};
}
