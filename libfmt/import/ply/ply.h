/* The stages of the PLY reader. */
#ifndef SCB_IMPORT_PLY_PLY_H
#define SCB_IMPORT_PLY_PLY_H

#include "import/round.h"
#include "import/text/scan.h"

#include <sceneblob/tables.h>

typedef enum ply_encoding { PLY_ASCII, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } ply_encoding;

/* Once the body is read, a property is a column of values in the host's byte order. They lie in
 * the file itself where they can. */
typedef struct ply_property {
    char *name;
    uint32_t type;       /* SCB_TYPE_* */
    uint32_t count_type; /* 0 for a scalar. */
    uint32_t bytes;      /* Of one value. */
    uint32_t length;     /* Values in a row, if `starts` is NULL. */
    char *data;
    size_t stride;         /* Between rows, if `starts` is NULL. */
    uint32_t *starts;      /* For lists of differing length, whose values are packed. */
    bool is_text_position; /* Its digits decide its type, whatever the header says. */
    bool starts_vector;    /* This and the next two are real scalars, all positions or none. */
    bool used;             /* By the mesh; the others become tables. */
} ply_property;

typedef struct ply_element {
    char *name;
    uint64_t count;
    SCB_ARRAY(ply_property) properties;
} ply_element;

typedef struct ply_storage {
    import_context *context;
    const import_file *file;
    workspace space;
    workspace names; /* They outlast a second reading of the body. */
    ply_encoding encoding;
    text_span body;
    SCB_ARRAY(ply_element) elements;
    SCB_ARRAY(char *) textures;
    struct image_set *images;
    uint32_t first_material;
    indexed_set lines;
    const uint32_t *vertex_sources; /* The file's row for each of the mesh's vertices, or NULL. */
} ply;

scb_status ply_read_header(ply *p);
scb_status ply_read_body(ply *p);
/* Checks the indices of a list of faces or strips, and makes polygons of them. With `may_view`,
 * triangles that the builder can take as they are get no `corners`. */
scb_status ply_read_faces(ply *p, const ply_property *list, size_t count, uint32_t vertex_count,
                          bool may_view, polygon_list *out);
scb_status ply_read_strips(ply *p, const ply_property *list, size_t count, uint32_t vertex_count,
                           polygon_list *out);
/* Gives a mesh of no triangles for a point cloud. */
scb_status ply_make_mesh(ply *p, scb_mesh_input *mesh);
/* All vertices as spheres. It has no positions if they lack x, y or z. */
scb_status ply_make_points(ply *p, scb_round_input *round);
/* The edges as curves. It has no vertices if they name none. */
scb_status ply_make_lines(ply *p, scb_round_input *round);

/* NULL if absent. `names` are alternatives, parted by spaces. */
ply_element *ply_find_element(const ply *p, const char *names);
ply_property *ply_find_property(const ply_element *element, const char *names);

static inline size_t ply_row_start(const ply_property *property, size_t row)
{
    return property->starts ? property->starts[row] : row * property->length;
}

static inline char *ply_row(const ply_property *property, size_t row)
{
    return property->data + (property->starts ? (size_t)property->starts[row] * property->bytes
                                              : row * property->stride);
}

static inline size_t ply_row_length(const ply_property *property, size_t row)
{
    return ply_row_start(property, row + 1) - ply_row_start(property, row);
}

#define PLY_LOAD(type)                                                                             \
    do {                                                                                           \
        type value_ = 0;                                                                           \
        memcpy(&value_, at, sizeof value_);                                                        \
        return (double)value_;                                                                     \
    } while (0)

SCAN_INLINE double ply_value(const char *at, uint32_t type)
{
    switch (type) {
    case SCB_TYPE_I8:
        PLY_LOAD(int8_t);
    case SCB_TYPE_U8:
        PLY_LOAD(uint8_t);
    case SCB_TYPE_I16:
        PLY_LOAD(int16_t);
    case SCB_TYPE_U16:
        PLY_LOAD(uint16_t);
    case SCB_TYPE_I32:
        PLY_LOAD(int32_t);
    case SCB_TYPE_U32:
        PLY_LOAD(uint32_t);
    case SCB_TYPE_I64:
        PLY_LOAD(int64_t);
    case SCB_TYPE_U64:
        PLY_LOAD(uint64_t);
    case SCB_TYPE_F32:
        PLY_LOAD(float);
    default:
        PLY_LOAD(double);
    }
}

/* Value `i` of a row. A scalar has only value 0. */
SCAN_INLINE double ply_item(const ply_property *property, size_t row, size_t i)
{
    return ply_value(ply_row(property, row) + i * property->bytes, property->type);
}

#endif
