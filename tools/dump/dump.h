/* The views of `sceneblob dump`. Each is made as JSON, from which the text is printed too, so the
 * two cannot disagree. A view is NULL if memory ran out. */
#ifndef SCB_TOOLS_DUMP_DUMP_H
#define SCB_TOOLS_DUMP_DUMP_H

#include "table_io.h"

#include <sceneblob/sceneblob.h>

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
json_t *dump_summary(const dump_file *file);
json_t *dump_sections(const dump_file *file);

/* bvh.c */
json_t *dump_bvh(const dump_file *file);

/* records.c */
json_t *dump_name(const scb_scene *scene, uint32_t name);
json_t *dump_numbers(uint32_t type, const void *values, uint32_t count);
/* Checked rows if there are any, else those that a plain file still has. */
const char *dump_rows(const dump_file *file, uint32_t table, uint64_t *row_count);
json_t *dump_record(const scb_scene *scene, uint32_t table, const char *row);

/* tree.c. At most `limit` instances of each list. */
json_t *dump_lists(const dump_file *file, uint64_t limit);
bool dump_print_tree(const dump_file *file, uint64_t limit);

/* text.c */
void dump_print_value(json_t *value);
/* A line for each member, and a table for each list of objects. */
void dump_print_report(json_t *report);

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

#endif
