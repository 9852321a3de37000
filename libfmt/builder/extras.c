/* Applications' JSON. Rows gather in the order of the calls, and are sorted at the finish. */
#include "builder/state.h"

#include "scene/image.h"

#include <stdlib.h>

static bool is_of_file(uint32_t table)
{
    return table == SCB_EXTRAS_OF_FILE || table == SCB_EXTRAS_OF_ASSET;
}

/* Whether a table's rows keep their order from the builder's calls to the file. */
static bool has_lasting_ids(uint32_t table)
{
    return table == SCB_TABLE_LISTS || table == SCB_TABLE_INSTANCES || table == SCB_TABLE_MESHES ||
           table == SCB_TABLE_MATERIALS || table == SCB_TABLE_TEXTURES ||
           table == SCB_TABLE_IMAGES || table == SCB_TABLE_VARIANTS;
}

static scb_status set_extras(scb_builder *builder, scb_extra extra, const char *json,
                             scb_error *err)
{
    if (!json || !*json)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the extras have no text");
    SCB_TRY(scb_add_name(builder, json, &extra.json, err));
    if (has_lasting_ids(extra.table) ? extra.row < scb_builder_count(builder, extra.table)
                                     : is_of_file(extra.table) && extra.row == 0)
        return scb_store_row(builder, SCB_TABLE_EXTRAS, &extra, err);
    scb_camera_or_light *items = builder->notes.cameras_and_lights.items;
    for (size_t i = builder->notes.cameras_and_lights.count; extra.row == SCB_NONE && i-- > 0;)
        if (items[i].table == extra.table) {
            items[i].extras = extra.json;
            return SCB_OK;
        }
    return scb_fail(err, SCB_ERR_ARGUMENT, "table %u has no row %u that can have extras",
                    extra.table, extra.row);
}

scb_status scb_builder_set_extras(scb_builder *builder, uint32_t table, uint32_t row,
                                  const char *json, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = set_extras(builder, (scb_extra){table, row, 0}, json, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_EXTRAS, NULL);
}

uint32_t scb_copied_extras(const scb_builder *builder, const scb_scene *scene, uint32_t table,
                           uint32_t row)
{
    const char *json = scb_get_extras(scene, table, row);
    return json ? scb_copied_name(builder, (uint32_t)(json - scb_get_name(scene, 0))) : 0;
}

scb_status scb_copy_extras(scb_builder *builder, const scb_copied_scene *source, scb_error *err)
{
    const scb_tables *theirs = scb_scene_tables(source->scene);
    for (size_t i = 0; i < theirs->extras.count; i++) {
        scb_extra extra = theirs->extras.items[i];
        if (has_lasting_ids(extra.table) && source->first[extra.table] != SCB_NONE &&
            extra.row < theirs->of[extra.table].count)
            extra.row += source->first[extra.table];
        else if (!is_of_file(extra.table))
            continue;
        extra.json = scb_copied_name(builder, extra.json);
        SCB_TRY(scb_store_row(builder, SCB_TABLE_EXTRAS, &extra, err));
    }
    return SCB_OK;
}

typedef struct numbered_extra {
    scb_extra extra;
    uint32_t call;
} numbered_extra;

static uint64_t owner_of(const scb_extra *extra)
{
    return (uint64_t)extra->table << 32 | extra->row;
}

static int compare_extras(const void *first, const void *second)
{
    const numbered_extra *a = first, *b = second;
    if (owner_of(&a->extra) != owner_of(&b->extra))
        return owner_of(&a->extra) < owner_of(&b->extra) ? -1 : 1;
    return a->call < b->call ? -1 : 1;
}

scb_status scb_sort_extras(scb_builder *builder, scb_error *err)
{
    uint32_t count = SCB_COUNT_OF(builder, EXTRAS);
    if (count == 0)
        return SCB_OK;
    scb_extra *rows = builder->tables.extras.items;
    numbered_extra *sorted = scb_allocate(count, sizeof *sorted);
    if (!sorted)
        return scb_fail_memory(err);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (numbered_extra){rows[i], i};
    qsort(sorted, count, sizeof *sorted, compare_extras);
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (i + 1 == count || owner_of(&sorted[i].extra) != owner_of(&sorted[i + 1].extra))
            rows[kept++] = sorted[i].extra;
    builder->tables.extras.count = kept;
    free(sorted);
    return SCB_OK;
}
