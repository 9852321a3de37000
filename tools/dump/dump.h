/* The views of `sceneblob dump`. Each is made as JSON, from which the text is printed too, so the
 * two cannot disagree. A view is NULL if memory ran out. */
#ifndef SCB_TOOLS_DUMP_DUMP_H
#define SCB_TOOLS_DUMP_DUMP_H

#include "table_io.h"

#include <sceneblob/sceneblob.h>

#include <string.h>

/* As much of a file as could be read. */
typedef struct dump_file {
    scb_mapped_file mapped;
    const scb_file_header *header; /* NULL if it is no sceneblob file. */
    const scb_section *sections;
    uint32_t section_count; /* Those that the file is long enough for. */
    scb_scene *scene;       /* NULL if the head or a small table is damaged. */
    uint32_t scene_index;
} dump_file;

/* summary.c */
void dump_find_head(dump_file *file);
/* The bytes that the file takes as it is, as a plain file, and on a discrete GPU. */
json_t *dump_add_totals(json_t *report, const dump_file *file);
json_t *dump_summary(const dump_file *file);
json_t *dump_sections(const dump_file *file);

/* sizes.c. `table` is that of the meshes or of the images. */
json_t *dump_sizes_by_kind(const dump_file *file);
json_t *dump_largest(const scb_scene *scene, uint32_t table, uint64_t limit);

/* materials.c */
json_t *dump_materials(const scb_scene *scene, uint64_t first, uint64_t limit);
void dump_print_materials(json_t *list);

/* problems.c. The scene must have passed scb_check. */
json_t *dump_problems(const scb_scene *scene, uint64_t limit);
void dump_print_problems(json_t *report);

/* bvh.c */
json_t *dump_bvh(const dump_file *file);

/* records.c */
json_t *dump_name(const scb_scene *scene, uint32_t name);
json_t *dump_numbers(uint32_t type, const void *values, uint32_t count);
/* Checked rows if there are any, else those that a plain file still has. */
const char *dump_rows(const dump_file *file, uint32_t table, uint64_t *row_count);
/* One number, or a list of several. */
json_t *dump_value(uint32_t type, const void *values, uint32_t count);
/* Readable: enums and flags by name, and SCB_NONE as null. */
json_t *dump_record(const scb_scene *scene, uint32_t table, const char *row, bool is_readable);
json_t *dump_readable_field(const scb_scene *scene, const scb_field_info *field, const char *row);
json_t *dump_readable_member(const scb_scene *scene, uint32_t table, const char *row,
                             const char *name);

/* tree.c. At most `limit` instances of each list. */
json_t *dump_lists(const dump_file *file, uint64_t limit);
bool dump_print_tree(const dump_file *file, uint64_t limit);

/* text.c */
void dump_print_value(json_t *value);
/* A line for each member, and a table for each list of objects. */
void dump_print_report(json_t *report);
/* Says how many rows the limit has left off, if any. */
void dump_print_more(uint64_t count);

/* Returns `object` with the member added, or frees it and returns NULL. */
static inline json_t *dump_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static inline json_t *dump_count(uint64_t count)
{
    return table_scalar_json(SCB_TYPE_U64, (const char *)&count);
}

/* primitives.c */

/* The mesh's count of each kind that the file may have, so that a table's rows are alike. */
json_t *dump_add_mesh_primitives(json_t *row, const scb_scene *scene, const scb_mesh *mesh);
/* "triangles", "spheres" or "segments". */
const char *dump_primitive_name(const scb_mesh *mesh);
uint64_t dump_count_primitives(const scb_scene *scene, const scb_mesh *mesh);
/* Adds a scene's triangles, and its spheres and segments if the file has any, instances expanded.
 */
json_t *dump_add_primitives(json_t *report, const scb_scene *scene, const scb_scene_record *record);

#endif
