/* Typed tables: your own records, stored with their schema and laid out for kernels.
 * A table's id is its row in SCB_TABLE_USER_TABLES. */
#ifndef SCB_TABLES_H
#define SCB_TABLES_H

#include <sceneblob/builder.h>
#include <sceneblob/user_records.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A field as it lies in your memory, which may be packed or padded in any way. */
typedef struct scb_field {
    const char *name;
    uint32_t type;                      /* SCB_TYPE_* */
    uint32_t offset;                    /* Bytes into the record that holds it. */
    uint32_t lanes;                     /* 2, 3, 4, 8 or 16: an OpenCL vector. 0: a scalar. */
    uint32_t shape[SCB_MAX_FIELD_RANK]; /* Array dimensions, outermost first, then zeros. */
    uint32_t stride_bytes; /* Between array elements. 0: packed, unless that leaves doubt. */
    const struct scb_field *fields; /* Of an SCB_TYPE_RECORD. */
    uint32_t field_count;
    uint32_t reserved;
} scb_field;

enum {
    /* If the name belongs to a table that these rows cannot join, warn and append _2, _3... */
    SCB_ROWS_RENAME = 1,
    /* It is an error unless the rows reach the last owner that was added. */
    SCB_ROWS_COMPLETE = 2
};

typedef struct scb_table_input {
    const char *name;
    uint32_t kind; /* SCB_ROWS_* */
    uint32_t flags;
    const scb_field *fields; /* One field with no name makes a table of plain values. */
    uint32_t field_count;
    /* The mesh, instance or material that the first row belongs to. Rows for triangles or
     * vertices cover whole meshes, from this one on. */
    uint32_t first_owner;
    scb_array rows; /* NULL data: zeros. A stride of 0: packed, unless that leaves doubt. */
    uint64_t row_count;
    const uint64_t *offsets; /* Ragged only: run_count + 1, rising from 0 to row_count. */
    uint32_t run_count;
    uint32_t reserved;
} scb_table_input;

/* Add a table's owners before it. An attached table may come in several calls, with the same
 * name and fields, each for later owners. Meshes, instances and materials that get no row have
 * one of zeros; triangles and vertices have none. */
SCB_API scb_status scb_builder_add_table(scb_builder *builder, const scb_table_input *table,
                                         uint32_t *out_id, scb_error *err);

/* Removes a table that was added or copied, so that another can take its name. The ids of later
 * tables go down by one. */
SCB_API scb_status scb_builder_remove_table(scb_builder *builder, const char *name, scb_error *err);

/* A stored table, valid until scb_close. */
typedef struct scb_table_view {
    const char *name;
    const scb_user_field *fields;
    const void *rows;
    const scb_user_run *runs;
    uint64_t row_count;
    uint32_t row_bytes;
    uint32_t run_count;
    uint32_t field_count;
    uint32_t kind;
} scb_table_view;

/* The id of the table with this name, or SCB_NONE. */
SCB_API uint32_t scb_find_user_table(const scb_scene *scene, const char *name);
SCB_API scb_status scb_get_user_table(const scb_scene *scene, uint32_t table, scb_table_view *out,
                                      scb_error *err);

/* The row that belongs to a hit, or SCB_NO_ROW. `corner` (0 to 2) picks the vertex; the instance
 * is the innermost. */
SCB_API uint64_t scb_find_user_row(const scb_table_view *table, const scb_hit_info *hit,
                                   uint32_t corner);

/* The size of one scalar of an SCB_TYPE_*; 0 for a record. */
SCB_API uint32_t scb_type_bytes(uint32_t type);
/* Words such as "float32" and "per-vertex", or NULL for an unknown value. */
SCB_API const char *scb_type_name(uint32_t type);
SCB_API const char *scb_rows_kind_name(uint32_t kind);

/* One header for C and OpenCL C, with a struct and accessors for each table. Release *out with
 * scb_free_header. */
SCB_API scb_status scb_make_header(const scb_scene *scene, char **out, scb_error *err);
SCB_API void scb_free_header(char *header);

/* Sums up the tables' names, kinds, order and fields, and not their rows. A header fits the
 * scenes whose hash is its SCB_SCHEMA_HASH. */
SCB_API uint64_t scb_schema_hash(const scb_scene *scene);

/* For generated headers: a table's rows if the scene's schema has this hash, else NULL and 0.
 * `row_count` may be NULL. */
SCB_API const void *scb_get_user_rows(const scb_scene *scene, uint64_t schema_hash, uint32_t table,
                                      uint64_t *row_count);

#ifdef __cplusplus
}
#endif
#endif
