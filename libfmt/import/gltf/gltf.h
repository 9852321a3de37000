/* What the parts of the glTF reader share. The first failure is kept in `status`; after it the
 * getters give harmless defaults, so a caller may read several values and then test once. */
#ifndef SCB_IMPORT_GLTF_GLTF_H
#define SCB_IMPORT_GLTF_GLTF_H

#include "import/gltf/constants.h"
#include "import/images/images.h"
#include "import/import.h"

#include <jansson.h>
#include <string.h>

#define GLTF_MAX_ATTRIBUTES 256U
/* The least that Draco data or an image counts as expanding by, whatever the JSON says. */
#define GLTF_PACKED_RATIO 16U
/* Followed by an index into `lifted_uris`. Without a comma, it is no valid data URI. */
#define GLTF_LIFTED_URI "data:#"

/* A JSON object (NULL if absent) and the element of a top-level array that holds it. */
typedef struct gltf_item {
    json_t *json;
    const char *array;
    uint32_t index;
} gltf_item;

typedef struct gltf_bytes {
    const uint8_t *data;
    size_t size;
} gltf_bytes;

/* Dense and within its buffer, whatever the file's encoding. */
typedef struct gltf_accessor {
    const uint8_t *data;
    uint32_t count;
    uint32_t stride_bytes;
    uint32_t component_type;
    uint32_t rows;    /* Components of a vector, or of a matrix's column. */
    uint32_t columns; /* 1 unless a matrix. */
    bool normalized;
} gltf_accessor;

typedef struct gltf_attribute {
    const char *name;
    gltf_accessor accessor;
} gltf_attribute;

/* A primitive that has triangles. */
typedef struct gltf_primitive {
    gltf_item item;
    gltf_attribute *attributes; /* POSITION is the first. */
    uint32_t attribute_count;
    gltf_accessor indices; /* NULL data: none. */
    uint32_t mode;
    uint32_t material;
    uint32_t position_index; /* The accessor's. */
    gltf_bytes draco;
    struct gltf_primitive *owner; /* Whose vertices it uses: itself, or an earlier one. */
    bool gathers;                 /* It takes only the vertices that it uses. */

    /* Its part of the mesh being built. */
    uint32_t *rows; /* The gathered rows of the accessors, or NULL for all. */
    uint32_t first_vertex;
    uint32_t vertex_count;
} gltf_primitive;

typedef struct gltf_mesh {
    gltf_primitive *primitives;
    uint32_t primitive_count;
    uint32_t posing_node; /* Whose skin and weights mesh `id` shows, or SCB_NONE. */
    uint64_t cost_bytes;
    uint32_t id;
} gltf_mesh;

typedef struct gltf_node {
    uint32_t parent;
    uint32_t height; /* Levels of nodes from here down; 0 before the visit. */
    uint32_t mesh;   /* The file's index. */
    uint32_t mesh_id;
    uint32_t list;
    bool posed;
    bool has_world;
    scb_affine world;
} gltf_node;

/* The vertex attributes that a mesh has a table for. */
typedef enum gltf_slot {
    GLTF_POSITION,
    GLTF_NORMAL,
    GLTF_TANGENT,
    GLTF_UV0,
    GLTF_UV1,
    GLTF_COLOUR,
    GLTF_SLOT_COUNT
} gltf_slot;

typedef struct gltf_slot_info {
    const char *name;
    uint32_t min_components;
    uint32_t components;
    float absent[4];
} gltf_slot_info;

extern const gltf_slot_info gltf_slots[GLTF_SLOT_COUNT];

typedef SCB_ARRAY(void *) gltf_pool;

typedef struct gltf_reader {
    import_context *context;
    const import_file *file;
    scb_status status;
    json_t *root; /* Lies in `kept`, and must not be changed. */
    SCB_ARRAY(gltf_bytes) lifted_uris;
    gltf_bytes binary_chunk;
    gltf_pool kept;    /* Freed at the end. */
    gltf_pool scratch; /* Freed after each mesh and list. */
    SCB_ARRAY(import_file) files;
    json_t *seen;
    uint64_t input_bytes;
    uint64_t expanded_bytes;

    /* One for each element of the file's array. The first three fill on first use. */
    gltf_bytes *buffers;
    gltf_bytes *views;
    gltf_accessor *accessors;
    uint32_t *material_ids;
    gltf_mesh *meshes;
    gltf_node *nodes;

    SCB_ARRAY(scb_instance_input) instances; /* Room for one list after another. */
    uint32_t *vertex_map;                    /* For gathering; all zero between primitives. */
} gltf_reader;

/* reader.c. The calls that give a bool give false after any failure. */

bool gltf_fail(gltf_reader *reader, gltf_item item, const char *format, ...) IMPORT_PRINTF(3);
bool gltf_fail_as(gltf_reader *reader, scb_status status, gltf_item item, const char *format, ...)
    IMPORT_PRINTF(4);
void gltf_warn(gltf_reader *reader, gltf_item item, const char *format, ...) IMPORT_PRINTF(3);
/* Takes the result of a call that filled the context's error, and adds the place. */
bool gltf_check(gltf_reader *reader, gltf_item item, scb_status status);
/* Counts bytes that the file will expand to, before they are made, against the limit. */
bool gltf_charge(gltf_reader *reader, gltf_item item, uint64_t size_bytes);
/* Whether this is the first call with `key`. */
bool gltf_is_new(gltf_reader *reader, const char *key);
/* Each gives NULL after a failure. gltf_adopt takes a block from malloc. */
void *gltf_adopt(gltf_reader *reader, gltf_pool *pool, void *block);
void *gltf_allocate(gltf_reader *reader, gltf_pool *pool, size_t count, size_t size);
void *gltf_keep_zeroed(gltf_reader *reader, size_t count, size_t size);
void gltf_drain(gltf_pool *pool);

static inline bool gltf_ok(const gltf_reader *reader)
{
    return reader->status == SCB_OK;
}

/* Waking threads costs more than a short loop. */
static inline uint32_t gltf_threads_for(const gltf_reader *reader, size_t element_count)
{
    return element_count < 65536 ? 1 : reader->context->options.thread_count;
}

/* parse.c */

bool gltf_parse(gltf_reader *reader, const char *text, size_t size);

/* json.c. A missing or null value gives the fallback; one of the wrong type fails. */

gltf_item gltf_root(const gltf_reader *reader);
uint32_t gltf_count(gltf_reader *reader, const char *array);
gltf_item gltf_at(gltf_reader *reader, const char *array, uint32_t index);
gltf_item gltf_child(gltf_reader *reader, gltf_item item, const char *key);
gltf_item gltf_extension(gltf_reader *reader, gltf_item item, const char *name);
uint32_t gltf_length(gltf_reader *reader, gltf_item item, const char *key);
gltf_item gltf_element(gltf_reader *reader, gltf_item item, const char *key, uint32_t index);
const char *gltf_string(gltf_reader *reader, gltf_item item, const char *key, const char *fallback);
/* Counts as expansion, since one name may be stored many times. */
const char *gltf_name(gltf_reader *reader, gltf_item item, const char *fallback);
bool gltf_flag(gltf_reader *reader, gltf_item item, const char *key, bool fallback);
float gltf_float(gltf_reader *reader, gltf_item item, const char *key, float fallback);
/* From 0 to `max`. */
uint64_t gltf_integer(gltf_reader *reader, gltf_item item, const char *key, uint64_t max,
                      uint64_t fallback);
/* False, with `out` unchanged, if there is no such array. */
bool gltf_doubles(gltf_reader *reader, gltf_item item, const char *key, uint32_t count,
                  double *out);
void gltf_floats(gltf_reader *reader, gltf_item item, const char *key, uint32_t count, float *out);
/* An index into a top-level array, or SCB_NONE. The last two fail if it is missing. */
uint32_t gltf_index(gltf_reader *reader, gltf_item item, const char *key, const char *array);
uint32_t gltf_required_index(gltf_reader *reader, gltf_item item, const char *key,
                             const char *array);
uint32_t gltf_index_at(gltf_reader *reader, gltf_item item, const char *key, uint32_t position,
                       const char *array);

/* buffers.c */

bool gltf_is_data_uri(const char *uri);
bool gltf_decode_data_uri(gltf_reader *reader, const char *uri, gltf_bytes *out);
/* The file name that a URI stands for, kept until the end. */
const char *gltf_uri_to_path(gltf_reader *reader, const char *uri);
/* The bytes that an item's buffer, byteOffset and byteLength name. */
bool gltf_get_range(gltf_reader *reader, gltf_item item, gltf_bytes *out);
/* The bytes of the item's bufferView. */
bool gltf_get_view(gltf_reader *reader, gltf_item item, gltf_bytes *out);

/* compression.c */

bool gltf_decode_meshopt(gltf_reader *reader);
bool gltf_decode_draco(gltf_reader *reader);

/* accessors.c. Where `rows` is not NULL, it picks the `count` elements to read. */

/* Type and count alone. */
bool gltf_describe_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out);
bool gltf_get_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out);
/* The accessor under `key`, with min to max components; zeroed if there is none. */
bool gltf_get_vectors(gltf_reader *reader, gltf_item item, const char *key, uint32_t min,
                      uint32_t max, gltf_accessor *out);
uint32_t gltf_component_bytes(uint32_t component_type);
uint32_t gltf_column_bytes(const gltf_accessor *accessor);
/* Writes an element's rows * columns values. */
void gltf_read_element(const gltf_accessor *accessor, size_t element, float *out);
void gltf_read_floats(const gltf_reader *reader, const gltf_accessor *accessor,
                      const uint32_t *rows, uint32_t count, float *out, uint32_t out_stride);
bool gltf_holds_indices(const gltf_accessor *accessor);

static inline uint32_t gltf_read_index(const gltf_accessor *accessor, size_t element)
{
    const uint8_t *bytes = accessor->data + element * accessor->stride_bytes;
    uint32_t index = bytes[0];
    if (accessor->component_type == GLTF_UINT32)
        memcpy(&index, bytes, sizeof index);
    else if (accessor->component_type == GLTF_UINT16)
        index |= (uint32_t)bytes[1] << 8;
    return index;
}

/* primitives.c */

bool gltf_plan_meshes(gltf_reader *reader);
const gltf_accessor *gltf_find_attribute(const gltf_primitive *primitive, const char *name);
uint32_t gltf_triangle_count(const gltf_primitive *primitive);
/* Fails unless the primitive's accessors fit their uses and each other. */
bool gltf_check_primitive(gltf_reader *reader, const gltf_primitive *primitive);

/* meshes.c */

bool gltf_plan_poses(gltf_reader *reader);
bool gltf_add_meshes(gltf_reader *reader);

/* pose.c */

/* Whether the mesh, under this node or SCB_NONE, differs from its accessors. */
bool gltf_is_posed(gltf_reader *reader, uint32_t mesh, uint32_t node);
/* Morphs and skins the mesh's vertices; a slot that it lacks is NULL. */
bool gltf_apply_pose(gltf_reader *reader, uint32_t mesh, uint32_t node,
                     float *const slots[GLTF_SLOT_COUNT]);

/* nodes.c */

bool gltf_plan_nodes(gltf_reader *reader);
const scb_affine *gltf_world_matrix(gltf_reader *reader, uint32_t node);
bool gltf_add_scenes(gltf_reader *reader);

/* instancing.c */

gltf_item gltf_copy_attributes(gltf_reader *reader, gltf_item node);
/* How many times the node places its mesh. */
uint32_t gltf_copy_count(gltf_reader *reader, gltf_item node);
/* How many of the node's custom attributes no earlier node had. */
uint32_t gltf_count_new_tables(gltf_reader *reader, gltf_item node);
bool gltf_place_copies(gltf_reader *reader, gltf_item node, uint32_t mesh_id, uint32_t count,
                       scb_instance_input *out);

/* custom.c */

bool gltf_add_vertex_tables(gltf_reader *reader, uint32_t index, uint32_t mesh_id,
                            uint32_t vertex_count);
bool gltf_add_instance_tables(gltf_reader *reader, gltf_item attributes, uint32_t first_instance);

/* materials.c */

bool gltf_add_materials(gltf_reader *reader);

/* cameras_and_lights.c */

bool gltf_add_camera_and_light(gltf_reader *reader, gltf_item node, uint32_t list,
                               const double *transform);

#endif
