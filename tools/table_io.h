/* Typed tables to and from the command's files. */
#ifndef SCB_TOOLS_TABLE_IO_H
#define SCB_TOOLS_TABLE_IO_H

#include <sceneblob/tables.h>

#include <jansson.h>
#include <stdbool.h>

/* What `--table NAME[:KIND]=FILE.npy` asks for. */
typedef struct table_source {
    char *name;
    char *path;
    char *offsets_path;   /* Of a ragged table; else NULL. */
    uint32_t kind;        /* SCB_NONE: free, or single if the array has no dimension. */
    bool ignores_offsets; /* Some lie beside it, but another kind was asked for. */
} table_source;

/* SCB_ERR_ARGUMENT means wrong usage. Call table_free_source afterwards, also after a failure. */
scb_status table_parse_source(const char *option, table_source *out, scb_error *err);
void table_free_source(table_source *source);

/* Call it once the table's owners have been added. */
scb_status table_add_npy(scb_builder *builder, const table_source *source, scb_error *err);

/* Where the offsets of the ragged table in `path` lie, to be freed. NULL if memory ran out. */
char *table_offsets_path(const char *path);

/* Writes a table's rows, packed, and for a ragged one its offsets too. A NULL name means the
 * file's only table. */
scb_status table_export_npy(const scb_scene *scene, const char *name, const char *path,
                            scb_error *err);

/* A row by field name, or NULL if memory ran out. A number that JSON cannot hold becomes text. */
json_t *table_row_json(const scb_scene *scene, const scb_table_view *view, uint64_t row);
/* One SCB_TYPE_* scalar, likewise. */
json_t *table_scalar_json(uint32_t type, const char *bytes);
/* Up to `size` bytes or a zero. Bytes that are not UTF-8 come out as a list of numbers. */
json_t *table_text_json(const char *bytes, size_t size);
/* Returns the list, or frees it and returns NULL. */
json_t *table_json_append(json_t *list, json_t *item);

#endif
