/* What the parts of the glTF reader share. */
#ifndef SCB_IMPORT_GLTF_GLTF_H
#define SCB_IMPORT_GLTF_GLTF_H

#include "base/hash_index.h"
#include "base/parallel.h"
#include "base/trs.h"
#include "import/gltf/json.h"
#include "import/images/images.h"
#include "import/import.h"
#include "io/gltf_constants.h"
#include "io/gltf_material.h"

#include <string.h>

#define GLTF_MAX_ATTRIBUTES 256U
/* The least that Draco data or an image counts as expanding by, whatever the JSON says. */
#define GLTF_PACKED_RATIO 16U
/* Followed by an index into `lifted_uris`. Without a comma, it is no valid data URI. */
#define GLTF_LIFTED_URI "data:#"

/* A JSON object (NULL if absent) and the element of a top-level array that holds it. */
typedef struct gltf_item {
    const gltf_json *json;
    const char *array;
    uint32_t index;
} gltf_item;

typedef enum gltf_array {
    GLTF_ACCESSORS,
    GLTF_ANIMATIONS,
    GLTF_BUFFERS,
    GLTF_CAMERAS,
    GLTF_IMAGES,
    GLTF_MATERIALS,
    GLTF_MESHES,
    GLTF_NODES,
    GLTF_SAMPLERS,
    GLTF_SCENES,
    GLTF_SKINS,
    GLTF_TEXTURES,
    GLTF_VIEWS,
    GLTF_ARRAY_COUNT
} gltf_array;

typedef struct gltf_top_array {
    const char *name;
    const gltf_json *items;
    uint32_t count;
    bool *is_verified;
} gltf_top_array;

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
    const struct gltf_mesh *twin; /* An earlier mesh that differs only in materials, or NULL. */
    uint32_t id;
    uint32_t first_round; /* Each primitive of points or lines is a mesh of its own. */
    uint32_t round_count;
} gltf_mesh;

typedef struct gltf_node {
    uint32_t parent;
    uint32_t height; /* Levels of nodes from here down; 0 before the visit. */
    uint32_t mesh;   /* The file's index. */
    uint32_t mesh_id;
    uint32_t copy_count; /* Of its mesh. */
    uint32_t list;
    uint32_t first_placing; /* Or SCB_NONE. Known only in a file with animations. */
    uint32_t last_placing;
    uint32_t target_count; /* Of its deformer. */
    bool morphs;           /* A clip gives it weights. */
    bool posed;
    bool has_world;
    scb_affine world;
} gltf_node;

/* One of a node's instances. It has several if it is a root of several scenes. */
typedef struct gltf_placing {
    uint32_t instance;
    uint32_t next; /* Or SCB_NONE. */
    bool is_root;
} gltf_placing;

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

/* Under a variant, one index of `material_ids` stands in for another. */
typedef struct gltf_mapping {
    uint32_t variant;
    uint32_t material;
    uint32_t replacement;
} gltf_mapping;

typedef SCB_ARRAY(void *) gltf_pool;

typedef struct gltf_reader {
    import_context *context;
    const import_file *file;
    scb_error *err;
    gltf_item root;
    gltf_top_array arrays[GLTF_ARRAY_COUNT];
    SCB_ARRAY(gltf_bytes) lifted_uris;
    const char *decoded_text; /* In which the tree's strings lie. */
    const char *plain_text;   /* The same before decoding; NULL if it has no extras. */
    gltf_bytes binary_chunk;
    gltf_pool kept;    /* Freed at the end. */
    gltf_pool scratch; /* Freed after each mesh and list. */
    SCB_ARRAY(import_file) files;
    scb_dict seen;             /* Buffer files and instance attributes that have been counted. */
    bool has_bad_textures;     /* Only under --no-textures, which then reads none. */
    bool has_meshopt_fallback; /* Compressed views are also there uncompressed. */
    uint64_t input_bytes;
    uint64_t expanded_bytes;

    /* One for each element of the file's array. The first three fill on first use. */
    gltf_bytes *buffers;
    gltf_bytes *views;
    gltf_accessor *accessors;
    uint32_t *material_ids; /* Then one for each twin. */
    gltf_mesh *meshes;
    gltf_node *nodes;

    SCB_ARRAY(uint32_t) twins; /* Materials that variants need more than once, or SCB_NONE. */
    SCB_ARRAY(gltf_mapping) mappings;
    SCB_ARRAY(gltf_placing) placings;
    bool moves_nodes;                        /* Some clip does. */
    SCB_ARRAY(scb_instance_input) instances; /* Room for one list after another. */
    uint32_t *vertex_map;                    /* For gathering; all zero between primitives. */
} gltf_reader;

/* reader.c. Messages start with the file and the item. */

#define gltf_fail(reader, ...) gltf_fail_as(reader, SCB_ERR_INVALID, __VA_ARGS__)
scb_status gltf_fail_as(gltf_reader *reader, scb_status status, gltf_item item, const char *format,
                        ...) IMPORT_PRINTF(4);
void gltf_warn(gltf_reader *reader, gltf_item item, const char *format, ...) IMPORT_PRINTF(3);
/* Returns `status`, and if that is a failure puts the place before its message. */
scb_status gltf_blame(gltf_reader *reader, gltf_item item, scb_status status);
/* Counts bytes that the file will expand to, before they are made, against the limit. */
scb_status gltf_charge(gltf_reader *reader, gltf_item item, uint64_t size_bytes);
/* The item's name, or `fallback`. It is charged, since one name may be stored many times. */
scb_status gltf_name(gltf_reader *reader, gltf_item item, const char *fallback, const char **out);
scb_status gltf_required_index(gltf_reader *reader, gltf_item item, const char *key, uint32_t *out);
/* Tells whether this is the first call with `key`. */
scb_status gltf_note_seen(gltf_reader *reader, const char *key, bool *is_new);
/* Each gives NULL if memory runs out. gltf_adopt takes a block from malloc. */
void *gltf_adopt(gltf_pool *pool, void *block);
void *gltf_allocate(gltf_pool *pool, size_t count, size_t size);
void *gltf_keep_zeroed(gltf_reader *reader, size_t count, size_t size);
void gltf_drain(gltf_pool *pool);

/* Runs a loop over elements, in blocks that are worth waking a thread for. */
static inline scb_status gltf_for_elements(const gltf_reader *reader, scb_block_fn *run,
                                           void *context, size_t count)
{
    return scb_parallel_for(run, context, count, 32768, reader->context->options.thread_count,
                            reader->err);
}

/* parse.c and schema.c */

scb_status gltf_parse(gltf_reader *reader, const char *text, size_t size);
scb_status gltf_verify(gltf_reader *reader);
/* For an element that nothing refers to. */
scb_status gltf_verify_element(gltf_reader *reader, gltf_array array, uint32_t index);

/* json.c. A value that is missing or null, or whose item is, gives NULL, 0 or the fallback. */

const gltf_json *gltf_get(gltf_item item, const char *key);
/* The keys in the file's order, and then NULL. Start with *position at 0. */
const char *gltf_next_key(gltf_item item, uint32_t *position);
bool gltf_is_equal(const gltf_json *a, const gltf_json *b);
gltf_item gltf_child(gltf_item item, const char *key);
gltf_item gltf_extension(gltf_item item, const char *name);
uint32_t gltf_length(gltf_item item, const char *key);
gltf_item gltf_element(gltf_item item, const char *key, uint32_t index);
const char *gltf_string(gltf_item item, const char *key, const char *fallback);
bool gltf_flag(gltf_item item, const char *key, bool fallback);
uint64_t gltf_integer(gltf_item item, const char *key, uint64_t fallback);
float gltf_float(gltf_item item, const char *key, float fallback);
/* These write as many numbers as the schema demands, or none and (the first) return false. */
bool gltf_doubles(gltf_item item, const char *key, double *out);
void gltf_floats(gltf_item item, const char *key, float *out);

static inline bool gltf_is(const gltf_json *value, gltf_json_type type)
{
    return value && value->type == type;
}

/* An index into a top-level array, or SCB_NONE. */
static inline uint32_t gltf_index(gltf_item item, const char *key)
{
    return (uint32_t)gltf_integer(item, key, SCB_NONE);
}

/* `position` is below gltf_length. */
static inline uint32_t gltf_index_at(gltf_item item, const char *key, uint32_t position)
{
    return (uint32_t)gltf_get(item, key)->items[position].number;
}

static inline uint32_t gltf_count(const gltf_reader *reader, gltf_array array)
{
    return reader->arrays[array].count;
}

/* An absent item for SCB_NONE. */
static inline gltf_item gltf_at(const gltf_reader *reader, gltf_array array, uint32_t index)
{
    const gltf_top_array *top = &reader->arrays[array];
    return (gltf_item){index < top->count ? &top->items[index] : NULL, top->name, index};
}

/* The object of a material in which the field's key lies. */
static inline gltf_item gltf_field_holder(gltf_item material, const gltf_material_field *field)
{
    if (gltf_field_is_in_extension(field))
        return gltf_extension(material, field->object);
    return field->object[0] ? gltf_child(material, field->object) : material;
}

/* buffers.c */

bool gltf_is_data_uri(const char *uri);
/* out->data is NULL if the URI is malformed. */
scb_status gltf_decode_data_uri(gltf_reader *reader, const char *uri, gltf_bytes *out);
/* The file name that a URI stands for, kept until the end. */
scb_status gltf_uri_to_path(gltf_reader *reader, const char *uri, const char **out);
/* The bytes that an item's buffer, byteOffset and byteLength name. */
scb_status gltf_get_range(gltf_reader *reader, gltf_item item, gltf_bytes *out);
/* The bytes of the item's bufferView. */
scb_status gltf_get_view(gltf_reader *reader, gltf_item item, gltf_bytes *out);

/* compression.c */

scb_status gltf_decode_meshopt(gltf_reader *reader);
scb_status gltf_decode_draco(gltf_reader *reader);

/* accessors.c. Where `rows` is not NULL, it picks the `count` elements to read. */

/* Type and count alone. */
scb_status gltf_describe_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out);
scb_status gltf_get_accessor(gltf_reader *reader, uint32_t index, gltf_accessor *out);
/* The accessor under `key`, with min to max components; zeroed if there is none. */
scb_status gltf_get_vectors(gltf_reader *reader, gltf_item item, const char *key, uint32_t min,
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

scb_status gltf_plan_meshes(gltf_reader *reader);
const gltf_accessor *gltf_find_attribute(const gltf_primitive *primitive, const char *name);
uint32_t gltf_triangle_count(const gltf_primitive *primitive);
/* Fails unless the primitive's accessors fit their uses and each other. */
scb_status gltf_check_primitive(gltf_reader *reader, const gltf_primitive *primitive);

/* Finds the accessors of a primitive that has positions. */
scb_status gltf_describe_primitive(gltf_reader *reader, gltf_item item, gltf_primitive *out);

/* round.c */

/* Adds the points and lines of all meshes, or reports them as left out. */
scb_status gltf_add_round_meshes(gltf_reader *reader);

/* meshes.c */

scb_status gltf_plan_poses(gltf_reader *reader);
/* Reads the vertices of a mesh whose primitives know their part of it, into scratch arrays. */
scb_status gltf_read_vertices(gltf_reader *reader, const gltf_mesh *mesh, scb_mesh_input *input);
scb_status gltf_add_meshes(gltf_reader *reader);
/* Gives the triangles, and packed copies of the positions, normals and tangents, in scratch. */
scb_status gltf_read_bind_pose(gltf_reader *reader, uint32_t index, scb_mesh_input *out);

/* pose.c */

/* Whether the mesh, under this node or SCB_NONE, differs from its accessors. */
bool gltf_is_posed(gltf_reader *reader, uint32_t mesh, uint32_t node);
/* Morphs and skins the mesh's vertices; a slot that it lacks is NULL. */
scb_status gltf_apply_pose(gltf_reader *reader, uint32_t mesh, uint32_t node,
                           float *const slots[GLTF_SLOT_COUNT]);

double gltf_default_weight(gltf_reader *reader, uint32_t mesh, uint32_t node, uint32_t target);
/* Adds a primitive's part of a morph target, times `weight`, to an array of the whole mesh. */
scb_status gltf_add_target(gltf_reader *reader, const gltf_primitive *primitive, gltf_item target,
                           float weight, gltf_slot slot, float *values);

scb_status gltf_get_inverse_binds(gltf_reader *reader, gltf_item skin, gltf_accessor *out);
scb_affine gltf_read_inverse_bind(const gltf_accessor *matrices, uint32_t joint);

#define GLTF_MAX_JOINT_SETS 8
typedef struct gltf_joint_sets {
    const gltf_accessor *joints[GLTF_MAX_JOINT_SETS];
    const gltf_accessor *weights[GLTF_MAX_JOINT_SETS];
    int count;
} gltf_joint_sets;

gltf_joint_sets gltf_find_joint_sets(const gltf_primitive *primitive);
/* Writes four influences for each set. A joint that is no index becomes SCB_NONE. */
void gltf_read_influences(const gltf_joint_sets *sets, const gltf_primitive *primitive,
                          size_t vertex, scb_influence *out);

/* animation.c and deformers.c */

scb_status gltf_plan_animations(gltf_reader *reader);
scb_status gltf_add_animations(gltf_reader *reader);
scb_status gltf_add_deformer(gltf_reader *reader, uint32_t index);

/* nodes.c */

scb_trs gltf_read_trs(gltf_item node);
scb_status gltf_plan_nodes(gltf_reader *reader);
const scb_affine *gltf_world_matrix(gltf_reader *reader, uint32_t node);
scb_status gltf_add_scenes(gltf_reader *reader);

/* instancing.c */

gltf_item gltf_copy_attributes(gltf_item node);
/* Gives how many times the node places its mesh, and adds to *table_count the custom attributes
 * that no earlier node had. */
scb_status gltf_plan_copies(gltf_reader *reader, gltf_item node, uint32_t *copy_count,
                            uint32_t *table_count);
scb_status gltf_place_copies(gltf_reader *reader, gltf_item node, uint32_t mesh_id, uint32_t count,
                             scb_instance_input *out);

/* custom.c */

scb_status gltf_add_vertex_tables(gltf_reader *reader, uint32_t index, const gltf_mesh *mesh,
                                  uint32_t mesh_id, uint32_t vertex_count);
scb_status gltf_add_instance_tables(gltf_reader *reader, gltf_item attributes,
                                    uint32_t first_instance);

/* materials.c */

scb_status gltf_add_materials(gltf_reader *reader);

/* variants.c */

/* Fills `twins` and `mappings`, and points primitives at their twins. */
scb_status gltf_plan_variants(gltf_reader *reader);
scb_status gltf_add_variants(gltf_reader *reader);

/* extras.c */

/* Gives the item's extras, if it has any, to a row that was added. */
scb_status gltf_keep_extras(gltf_reader *reader, gltf_item item, uint32_t table, uint32_t row);
/* Keeps those of the file and its asset, and reports those that have no place. */
scb_status gltf_finish_extras(gltf_reader *reader);

/* cameras_and_lights.c */

scb_status gltf_add_camera_and_light(gltf_reader *reader, gltf_item node, uint32_t list,
                                     uint32_t instance, const scb_instance_input *placed);

#endif
