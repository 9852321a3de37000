/* How far the rows reach that a field refers to. */
#ifndef SCB_TOOLS_DUMP_EXTENTS_H
#define SCB_TOOLS_DUMP_EXTENTS_H

#include "base/array.h"

#include <sceneblob/sceneblob.h>

typedef struct row_range {
    uint64_t first;
    uint64_t count;
} row_range;

/* A range whose count is not stored, such as an image's texels, ends where the next one starts. */
typedef struct range_starts {
    const scb_scene *scene;
    SCB_ARRAY(uint64_t) of[SCB_TABLE_COUNT];
} range_starts;

/* False if memory ran out. Call free_range_starts either way. */
bool find_range_starts(const scb_scene *scene, range_starts *out);
void free_range_starts(range_starts *starts);

uint32_t element_count(const scb_field_info *field);
/* Of a field of uint32_t or uint64_t. */
uint64_t element_of(const scb_field_info *field, const char *row, uint32_t element);

/* Empty if the element is SCB_NONE. */
row_range range_of(const range_starts *starts, const scb_field_info *field, const char *row,
                   uint32_t element);

/* For a field that is a row or an instance's target. */
static inline uint32_t table_referred_to(const scb_field_info *field, const char *row)
{
    if (field->role != SCB_FIELD_TARGET)
        return field->table;
    bool is_list = SCB_TARGET_KIND(*(const scb_instance *)row) == SCB_TARGET_LIST;
    return is_list ? SCB_TABLE_LISTS : SCB_TABLE_MESHES;
}

static inline uint64_t row_count_of(const scb_scene *scene, uint32_t table)
{
    uint64_t count;
    scb_get_table(scene, table, &count);
    return count;
}

static inline const char *row_of(const scb_scene *scene, uint32_t table, uint64_t row)
{
    return (const char *)scb_get_table(scene, table, NULL) + row * scb_table_stride(table);
}

#endif
