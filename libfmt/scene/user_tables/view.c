/* Reading typed tables on the host. */
#include "base/error.h"
#include "container/user_schema.h"
#include "scene/image.h"

#include <string.h>
#include <xxhash.h>

scb_status scb_get_user_table(const scb_scene *scene, uint32_t table, scb_table_view *out,
                              scb_error *err)
{
    if (!scene || !out || table >= scb_table_rows(scene, SCB_TABLE_USER_TABLES)) {
        scb_fail(err, SCB_ERR_ARGUMENT, "there is no such user table");
        return SCB_ERR_ARGUMENT;
    }
    const scb_tables *tables = scb_scene_tables(scene);
    const char *data = scb_get_table(scene, SCB_TABLE_USER_DATA, NULL);
    if (!data && tables->user_data.count > 0)
        SCB_TRY(scb_check(scene, err));
    const scb_user_table *record = &tables->user_tables.items[table];
    *out = (scb_table_view){
        .name = scb_get_name(scene, record->name),
        .fields = &tables->user_fields.items[record->first_field],
        .rows = data ? data + record->rows_at : NULL,
        .runs = record->run_count ? (const scb_user_run *)(data + record->runs_at) : NULL,
        .row_count = record->row_count,
        .row_bytes = record->row_bytes,
        .run_count = record->run_count,
        .field_count = record->field_count,
        .kind = record->kind};
    return SCB_OK;
}

uint32_t scb_find_user_table(const scb_scene *scene, const char *name)
{
    return scb_find_by_name(scene, SCB_TABLE_USER_TABLES, name, 0);
}

uint64_t scb_find_user_row(const scb_table_view *table, const scb_hit_info *hit, uint32_t corner)
{
    /* Meshes and instances that were added after loading have no rows. */
    if (table->kind == SCB_ROWS_PER_MESH && hit->placement.mesh < table->row_count)
        return hit->placement.mesh;
    if (table->kind == SCB_ROWS_PER_INSTANCE && hit->placement.instance < table->row_count)
        return hit->placement.instance;
    if (table->kind == SCB_ROWS_PER_MATERIAL && hit->material < table->row_count)
        return hit->material;
    if (!scb_has_run_per_mesh(table->kind) || hit->placement.mesh >= table->run_count || corner > 2)
        return SCB_NO_ROW;
    const scb_user_run *run = &table->runs[hit->placement.mesh];
    uint32_t row = table->kind == SCB_ROWS_PER_TRIANGLE ? hit->triangle : hit->vertices[corner];
    return row < run->row_count ? run->first_row + row : SCB_NO_ROW;
}

/* Names are cut to a length that no identifier needs, since many fields may share a long one. */
static uint64_t hash_name(const scb_scene *scene, uint32_t name, uint64_t seed)
{
    const char *text = scb_get_name(scene, name);
    return XXH3_64bits_withSeed(text, strnlen(text, SCB_MAX_IDENTIFIER), seed);
}

uint64_t scb_schema_hash(const scb_scene *scene)
{
    uint64_t count, hash = 0;
    const scb_user_table *tables = scb_get_table(scene, SCB_TABLE_USER_TABLES, &count);
    const scb_user_field *fields = scb_get_table(scene, SCB_TABLE_USER_FIELDS, NULL);
    for (uint64_t id = 0; id < count; id++) {
        uint32_t words[] = {tables[id].kind, tables[id].field_count};
        hash = XXH3_64bits_withSeed(words, sizeof words, hash_name(scene, tables[id].name, hash));
        for (uint32_t i = 0; i < tables[id].field_count; i++) {
            scb_user_field field = fields[tables[id].first_field + i];
            hash = hash_name(scene, field.name, hash);
            field.name = 0;
            hash = XXH3_64bits_withSeed(&field, sizeof field, hash);
        }
    }
    return hash;
}

const void *scb_get_user_rows(const scb_scene *scene, uint64_t schema_hash, uint32_t table,
                              uint64_t *row_count)
{
    scb_table_view view = {0};
    if (scene && scb_schema_hash(scene) == schema_hash)
        scb_get_user_table(scene, table, &view, NULL);
    if (row_count)
        *row_count = view.row_count;
    return view.rows;
}
