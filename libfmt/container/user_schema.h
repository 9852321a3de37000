/* How a typed table's fields are laid out, for the builder, the checks and the header alike. */
#ifndef SCB_CONTAINER_USER_SCHEMA_H
#define SCB_CONTAINER_USER_SCHEMA_H

#include "base/sizes.h"

#include <sceneblob/tables.h>

#include <stdbool.h>

/* A generated header uses this many bytes of a name. */
#define SCB_MAX_IDENTIFIER 128U

typedef struct scb_layout {
    uint32_t size_bytes;
    uint32_t alignment;
    const char *fault; /* Or NULL. */
    const scb_user_field *faulty;
} scb_layout;

/* Lays out the record that holds `count` fields, nested ones counted. Writes each field's offset
 * and element size to `out`, which may be `fields`, or if that is NULL checks those they have. */
scb_layout scb_lay_out_record(const scb_user_field *fields, uint32_t count, scb_user_field *out);

/* The elements of an array field; 1 for any other. */
static inline uint32_t scb_element_count(const uint32_t shape[SCB_MAX_FIELD_RANK])
{
    uint32_t count = 1;
    for (uint32_t i = 0; i < SCB_MAX_FIELD_RANK && shape[i]; i++)
        count *= shape[i];
    return count;
}

/* The next field of the same record. */
static inline const scb_user_field *scb_next_field(const scb_user_field *field)
{
    return field + 1 + field->nested_count;
}

/* The SCB_TABLE_* of a kind's owners, which for triangles and vertices are meshes; or SCB_NONE. */
uint32_t scb_owner_table(uint32_t kind);

static inline bool scb_has_run_per_mesh(uint32_t kind)
{
    return kind == SCB_ROWS_PER_TRIANGLE || kind == SCB_ROWS_PER_VERTEX;
}

/* The rows in a mesh's run, unless it is empty. */
static inline uint32_t scb_mesh_rows(const scb_mesh *mesh, uint32_t kind)
{
    return kind == SCB_ROWS_PER_TRIANGLE ? mesh->triangle_count : mesh->vertex_count;
}

#endif
