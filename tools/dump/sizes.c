/* Why a file is as big as it is. Sizes are those of the plain file. */
#include "dump/dump.h"
#include "dump/extents.h"

#include <math.h>

/* Any other table counts as "other". */
static const struct {
    const char *kind;
    const char *tables[11]; /* How their names start. */
} kinds[] = {
    {"geometry", {"position", "triangles", "radii"}},
    {"attributes", {"normals", "tangents", "uvs", "colours", "faces"}},
    {"hierarchy",
     {"scenes", "lists", "instances", "transform", "meshes", "groups", "strings", "units"}},
    {"images", {"images", "texels"}},
    {"appearance",
     {"material", "textures", "cameras", "lenses", "lights", "emitters", "variants",
      "replacements"}},
    {"animation",
     {"clips", "channels", "keys", "rig_", "deformers", "joints", "morph_", "influences", "shapes",
      "attachments"}},
    {"typed tables", {"user_"}},
    {"bvh", {"bvh_"}},
    {"other", {NULL}}};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

static uint32_t kind_of(const char *table)
{
    for (uint32_t kind = 0; table && kind < KIND_COUNT; kind++)
        for (const char *const *start = kinds[kind].tables; *start; start++)
            if (strncmp(table, *start, strlen(*start)) == 0)
                return kind;
    return KIND_COUNT - 1;
}

typedef struct sized {
    uint64_t size_bytes;
    uint32_t row;
} sized;

static int compare_largest_first(const void *a, const void *b)
{
    const sized *first = a, *second = b;
    if (first->size_bytes != second->size_bytes)
        return first->size_bytes > second->size_bytes ? -1 : 1;
    return first->row < second->row ? -1 : 1;
}

json_t *dump_sizes_by_kind(const dump_file *file)
{
    sized sums[KIND_COUNT];
    for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
        sums[kind] = (sized){0, kind};
    for (uint32_t i = 0; i < file->section_count; i++)
        sums[kind_of(scb_table_name(file->sections[i].type))].size_bytes +=
            file->sections[i].size_bytes;
    qsort(sums, KIND_COUNT, sizeof *sums, compare_largest_first);
    json_t *list = json_array();
    for (const sized *sum = sums; sum < sums + KIND_COUNT && sum->size_bytes; sum++) {
        double percent = round(100 * (double)sum->size_bytes / (double)file->header->image_bytes);
        list = table_json_append(list,
                                 json_pack("{ss so si}", "kind", kinds[sum->row].kind, "bytes",
                                           dump_count(sum->size_bytes), "percent", (int)percent));
    }
    return list;
}

static uint64_t bytes_in_ranges(const range_starts *starts, uint32_t table, const char *row)
{
    uint64_t size_bytes = 0;
    const scb_field_info *field;
    for (uint32_t i = 0; (field = scb_table_field(table, i)); i++)
        for (uint32_t k = 0; field->role == SCB_FIELD_RANGE && k < element_count(field); k++)
            size_bytes += range_of(starts, field, row, k).count *
                          scb_table_stride(SCB_FIELD_TABLE(field, row));
    return size_bytes;
}

static json_t *describe_large(const scb_scene *scene, uint32_t table, sized item)
{
    json_t *line =
        json_pack("{so so}", "id", dump_count(item.row), "bytes", dump_count(item.size_bytes));
    const char *row = row_of(scene, table, item.row);
    if (table == SCB_TABLE_MESHES) {
        const scb_mesh *mesh = (const scb_mesh *)row;
        line = dump_add_mesh_primitives(line, scene, mesh);
        line = dump_set(line, "vertices", dump_count(mesh->vertex_count));
        return dump_set(line, "name", dump_name(scene, mesh->name));
    }
    const scb_image *image = (const scb_image *)row;
    line = dump_set(line, "width", dump_count(image->width));
    line = dump_set(line, "height", dump_count(image->height));
    line = dump_set(line, "format", dump_readable_member(scene, table, row, "format"));
    return dump_set(line, "name", dump_name(scene, image->name));
}

json_t *dump_largest(const scb_scene *scene, uint32_t table, uint64_t limit)
{
    uint64_t count = row_count_of(scene, table);
    range_starts starts;
    sized *items = scb_allocate(count, sizeof *items);
    json_t *list = find_range_starts(scene, &starts) && items ? json_array() : NULL;
    for (uint32_t row = 0; list && row < count; row++)
        items[row] = (sized){bytes_in_ranges(&starts, table, row_of(scene, table, row)), row};
    if (list)
        qsort(items, count, sizeof *items, compare_largest_first);
    for (uint64_t i = 0; list && i < count && i < limit; i++)
        list = table_json_append(list, describe_large(scene, table, items[i]));
    free_range_starts(&starts);
    free(items);
    return list;
}
