/* What a file holds, and where. */
#include "dump/dump.h"

#include <sceneblob/device_records.h>

enum { PREVIEW_ROWS = 2, MAX_PREVIEW_ROW_BYTES = 256, MAX_SHOWN_ALIGNMENT = 4096 };
enum { MAX_SECTIONS = 256 };

void dump_find_head(dump_file *file)
{
    const scb_file_header *header = file->mapped.bytes;
    if (file->mapped.size_bytes < sizeof *header ||
        memcmp(header->magic + 1, &SCB_MAGIC[1], 3) != 0)
        return;
    size_t present = (file->mapped.size_bytes - sizeof *header) / sizeof(scb_section);
    present = present < MAX_SECTIONS ? present : MAX_SECTIONS;
    file->header = header;
    file->sections = (const scb_section *)(header + 1);
    file->section_count =
        header->section_count < present ? header->section_count : (uint32_t)present;
}

static uint64_t count_rows(const dump_file *file, uint32_t table)
{
    for (uint32_t i = 0; i < file->section_count; i++)
        if (file->sections[i].type == table)
            return file->sections[i].row_count;
    return 0;
}

static json_t *add_units(json_t *report, const dump_file *file)
{
    scb_units units;
    scb_get_units(file->scene, file->scene_index, &units);
    const scb_field_info *axes = scb_table_field(SCB_TABLE_UNITS, 1);
    report = dump_set(report, "metres_per_unit",
                      units.metres_per_unit > 0 ? json_real(units.metres_per_unit) : json_null());
    return dump_set(report, "up_axis",
                    units.up_axis ? json_string(axes->values[units.up_axis].name) : json_null());
}

static json_t *add_scene(json_t *report, const dump_file *file)
{
    const scb_scene_record *scenes = scb_get_table(file->scene, SCB_TABLE_SCENES, NULL);
    const scb_list *lists = scb_get_table(file->scene, SCB_TABLE_LISTS, NULL);
    const scb_scene_record *scene = &scenes[file->scene_index];
    const scb_list *root = &lists[scene->list];
    json_t *bounds =
        scene->bounds_min[0] > scene->bounds_max[0]
            ? json_null()
            : json_pack("{so so}", "min", dump_numbers(SCB_TYPE_F64, scene->bounds_min, 3), "max",
                        dump_numbers(SCB_TYPE_F64, scene->bounds_max, 3));
    report = dump_set(report, "scene", dump_count(file->scene_index));
    report = dump_set(report, "name", dump_name(file->scene, scene->name));
    report = dump_add_primitives(report, file->scene, scene);
    report = dump_set(report, "placements", dump_count(root->placement_count));
    report = dump_set(report, "bounds", bounds);
    return dump_set(report, "origin", dump_numbers(SCB_TYPE_F64, root->origin, 3));
}

static json_t *describe_user_table(const scb_scene *scene, const scb_user_table *table, uint32_t id)
{
    json_t *preview = json_array();
    scb_table_view view;
    if (table->row_bytes <= MAX_PREVIEW_ROW_BYTES &&
        scb_get_user_table(scene, id, &view, NULL) == SCB_OK)
        for (uint64_t row = 0; row < view.row_count && row < PREVIEW_ROWS; row++)
            preview = table_json_append(preview, table_row_json(scene, &view, row));
    return json_pack("{so ss so so so}", "name", dump_name(scene, table->name), "kind",
                     scb_rows_kind_name(table->kind), "rows", dump_count(table->row_count),
                     "row_bytes", dump_count(table->row_bytes), "first_rows", preview);
}

static json_t *list_user_tables(const scb_scene *scene)
{
    uint64_t count;
    const scb_user_table *tables = scb_get_table(scene, SCB_TABLE_USER_TABLES, &count);
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        list = table_json_append(list, describe_user_table(scene, &tables[i], i));
    return list;
}

static json_t *list_animations(const scb_scene *scene)
{
    uint64_t count;
    const scb_clip *clips = scb_get_table(scene, SCB_TABLE_CLIPS, &count);
    json_t *list = json_array();
    for (uint64_t i = 0; list && i < count; i++)
        list = table_json_append(list, json_pack("{so so so so so}", "id", dump_count(i), "start",
                                                 dump_value(SCB_TYPE_F64, &clips[i].start, 1),
                                                 "end", dump_value(SCB_TYPE_F64, &clips[i].end, 1),
                                                 "channels", dump_count(clips[i].channel_count),
                                                 "name", dump_name(scene, clips[i].name)));
    return list;
}

static json_t *list_variants(const scb_scene *scene)
{
    uint64_t count;
    const scb_variant *variants = scb_get_table(scene, SCB_TABLE_VARIANTS, &count);
    json_t *list = json_array();
    for (uint64_t i = 0; list && i < count; i++)
        list = table_json_append(list, dump_name(scene, variants[i].name));
    return list;
}

json_t *dump_add_totals(json_t *report, const dump_file *file)
{
    const scb_file_header *header = file->header;
    bool has_residuals = count_rows(file, SCB_TABLE_POSITION_RESIDUALS) ||
                         count_rows(file, SCB_TABLE_BVH_POSITION_RESIDUALS);
    uint64_t cache_bytes =
        count_rows(file, SCB_TABLE_BVH_LEAVES) * SCB_CACHE_BYTES_PER_LEAF(has_residuals);
    report = dump_set(report, "file_bytes", dump_count(header->file_bytes));
    report = dump_set(report, "compressed", json_boolean(header->flags & SCB_FILE_COMPRESSED));
    report = dump_set(report, "plain_bytes", dump_count(header->image_bytes));
    return dump_set(report, "gpu_bytes", dump_count(header->image_bytes + cache_bytes));
}

json_t *dump_summary(const dump_file *file)
{
    static const uint32_t counted[] = {SCB_TABLE_SCENES,  SCB_TABLE_LISTS,     SCB_TABLE_INSTANCES,
                                       SCB_TABLE_MESHES,  SCB_TABLE_MATERIALS, SCB_TABLE_TEXTURES,
                                       SCB_TABLE_IMAGES,  SCB_TABLE_CAMERAS,   SCB_TABLE_LIGHTS,
                                       SCB_TABLE_EMITTERS};
    const scb_file_header *header = file->header;
    json_t *report =
        json_pack("{so}", "format", json_sprintf("%u.%u", header->major, header->minor));
    report = dump_add_totals(report, file);
    report = dump_set(report, "bvh_layout", dump_count(header->bvh_layout));
    if (file->scene)
        report = add_units(add_scene(report, file), file);
    report =
        dump_set(report, "stored_triangles", dump_count(count_rows(file, SCB_TABLE_TRIANGLES)));
    report = dump_set(report, "stored_vertices", dump_count(count_rows(file, SCB_TABLE_POSITIONS)));
    for (size_t i = 0; i < sizeof counted / sizeof *counted; i++)
        report =
            dump_set(report, scb_table_name(counted[i]), dump_count(count_rows(file, counted[i])));
    if (!file->scene)
        return report;
    report = dump_set(report, "variants", list_variants(file->scene));
    report = dump_set(report, "sizes", dump_sizes_by_kind(file));
    report = dump_set(report, "animations", list_animations(file->scene));
    return dump_set(report, "tables", list_user_tables(file->scene));
}

json_t *dump_sections(const dump_file *file)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < file->section_count; i++) {
        const scb_section *section = &file->sections[i];
        const char *name = scb_table_name(section->type);
        uint64_t alignment = (uint64_t)1 << __builtin_ctzll(section->offset | MAX_SHOWN_ALIGNMENT);
        list = table_json_append(
            list,
            json_pack("{so ss so so so so so so}", "type", dump_count(section->type), "name",
                      name ? name : "unknown", "flags", dump_count(section->flags), "offset",
                      dump_count(section->offset), "alignment", dump_count(alignment), "bytes",
                      dump_count(section->size_bytes), "rows", dump_count(section->row_count),
                      "stride", dump_count(section->stride_bytes)));
    }
    return list;
}
