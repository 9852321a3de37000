/* The GLB being written. Each array of the JSON is a text of its own, so an element may add what
 * it refers to while it is being written. The binary chunk is a list of views, most of them
 * borrowed from the scene. */
#ifndef SCB_EXPORT_GLB_GLB_H
#define SCB_EXPORT_GLB_GLB_H

#include "base/hash_index.h"
#include "export/job.h"
#include "export/text.h"
#include "io/gltf_constants.h"

#define GLB_INSTANCING "EXT_mesh_gpu_instancing"

typedef enum glb_array {
    GLB_SCENES,
    GLB_NODES,
    GLB_MESHES,
    GLB_MATERIALS,
    GLB_TEXTURES,
    GLB_SAMPLERS,
    GLB_IMAGES,
    GLB_CAMERAS,
    GLB_SKINS,
    GLB_ANIMATIONS,
    GLB_ACCESSORS,
    GLB_VIEWS,
    GLB_LIGHTS, /* In an extension; those above are members of the root. */
    GLB_ARRAY_COUNT
} glb_array;

typedef struct glb_view {
    const void *bytes; /* Borrowed. */
    size_t size_bytes;
    uint32_t target; /* Or 0, as may be the stride. */
    uint32_t stride_bytes;
} glb_view;

typedef struct glb_accessor {
    uint32_t component_type;
    uint32_t components;
    uint32_t count;
    uint32_t view;
} glb_accessor;

typedef struct glb_table {
    scb_table_view view;
    bool is_written; /* Some of its rows. */
    bool is_refused; /* Likewise. */
} glb_table;

typedef struct glb_mapping {
    uint32_t material;
    uint32_t variant;
    uint32_t replacement;
} glb_mapping;

typedef struct glb_material {
    const glb_mapping *mappings; /* In order of variant. */
    uint32_t mapping_count;
    uint32_t uv_set_count;
    bool wants_tangents;     /* And has no normal map from which a reader would derive them. */
    bool needs_flat_normals; /* Since a mesh without tangents uses it. */
} glb_material;

/* An item is a camera or a light. Lights are numbered after the cameras. These are the items that
 * wait for a node: a chain of cameras and one of lights, through the writer's `next_item`. */
typedef struct glb_items {
    uint32_t first[2];
} glb_items;

#define GLB_NO_ITEMS ((glb_items){{SCB_NONE, SCB_NONE}})

typedef struct glb_writer {
    const export_job *job;
    export_text texts[GLB_ARRAY_COUNT];
    uint32_t counts[GLB_ARRAY_COUNT];
    export_text extensions; /* The elements of extensionsUsed. */
    bool has_instancing;
    scb_dict written; /* From a glb_key to an index. */
    SCB_ARRAY(glb_view) views;
    uint64_t binary_bytes;
    SCB_ARRAY(void *) owned;
    scb_png *pngs;
    glb_table *tables;
    glb_material *materials;
    struct glb_rig *rig; /* NULL without animation. */
    bool uses_default_material;
    const scb_scene_record *scene; /* The one being written, and its unit. */
    double metres_per_unit;
    glb_items root_items;     /* Those that nothing moves. */
    glb_items detached_items; /* Those that move, but cannot be children of their rig nodes. */
    uint32_t *next_item;
    export_text attributes; /* Of the mesh being written. */
    /* For each instance, the length of the instanced run that starts there, or 0. */
    uint32_t *run_lengths;
    /* Stacks of what belongs to the nodes being written. */
    SCB_ARRAY(uint32_t) children;
    export_text members;
} glb_writer;

/* glb.c */

/* Opens an element of an array, and gives the text for its members. */
export_text *glb_begin(glb_writer *glb, glb_array array);
export_text *glb_begin_accessor(glb_writer *glb, glb_accessor accessor);
/* Closes the element. `index`, unless NULL, receives its index. */
scb_status glb_end(glb_writer *glb, glb_array array, uint32_t *index);
scb_status glb_add_view(glb_writer *glb, glb_view view, uint32_t *index);
enum { GLB_OF_VERTICES = 1, GLB_WITH_BOUNDS = 2 };
/* Adds packed floats or uint16 with a view of their own. NULL values mean that memory ran out. */
scb_status glb_add_accessor(glb_writer *glb, glb_accessor accessor, const void *values,
                            uint32_t flags, uint32_t *index);
/* Moves the elements into an array of `json`, unless there are none. */
void glb_move_array(export_text *json, const char *key, export_text *elements);

void glb_put_name(const glb_writer *glb, export_text *json, uint32_t name);
/* Opens a member of an "extensions" object, and lists the extension as used. */
void glb_open_extension(glb_writer *glb, export_text *json, const char *name);

/* Names something that is written once and then shared. */
enum {
    GLB_KEY_MESH,
    GLB_KEY_ATTRIBUTE,
    GLB_KEY_INDICES,
    GLB_KEY_ROWS,
    GLB_KEY_RUN,
    GLB_KEY_IMAGE,
    GLB_KEY_SAMPLER,
    GLB_KEY_TEXTURE,
    GLB_KEY_SHAPE,
    GLB_KEY_INFLUENCES,
    GLB_KEY_INVERSE_BINDS,
    GLB_KEY_TIMES,
    GLB_KEY_CHANNEL,
    GLB_KEY_FLAT_NORMALS
};
typedef struct glb_key {
    uint64_t kind;
    uint64_t ids[4];
} glb_key;

/* False, with an index of SCB_NONE, if the key is new. */
bool glb_recall(const glb_writer *glb, glb_key key, uint32_t *index);
scb_status glb_remember(glb_writer *glb, glb_key key, uint32_t index);

/* Zeroed memory that lasts until the file is written, or NULL. */
void *glb_allocate(glb_writer *glb, size_t count, size_t size);

/* extras.c. Writes those of a row, with the members in `own` added. Frees `own` unless NULL. */
void glb_put_extras(const glb_writer *glb, export_text *json, uint32_t table, uint32_t row,
                    export_text *own);

/* bindings.c. A material's `id` may be SCB_NONE. */
scb_status glb_plan_materials(glb_writer *glb);
/* Notes that a mesh uses the material. Gives how many UV sets it and its variants need. */
uint32_t glb_prepare_binding(glb_writer *glb, uint32_t id, bool has_tangents);
void glb_put_binding(glb_writer *glb, export_text *primitive, uint32_t id);
void glb_put_variants(glb_writer *glb, export_text *extensions);

/* materials.c */
scb_status glb_add_materials(glb_writer *glb);
/* glTF's colours end at 1. Gives the factor by which `colour` is brighter than `out`. */
float glb_split_colour(const float colour[3], float out[3]);

/* meshes.c. Gives the index of the mesh under a material override, or SCB_NONE if it is empty.
 * If `is_still` it has its stored pose, in place of any skin and morph targets. */
scb_status glb_add_mesh(glb_writer *glb, uint32_t id, uint32_t override, bool is_still,
                        uint32_t *out);

/* tables.c. The typed tables of a mesh's vertices, or of a run of instances, as attributes. */
scb_status glb_add_vertex_tables(glb_writer *glb, uint32_t mesh, export_text *attributes);
scb_status glb_add_instance_tables(glb_writer *glb, uint32_t first, uint32_t count,
                                   export_text *attributes);
bool glb_has_instance_tables(const glb_writer *glb);
void glb_report_tables(const glb_writer *glb);

/* cameras_and_lights.c. Each also writes the member by which a node refers to it. */
scb_status glb_add_camera(glb_writer *glb, const scb_scene_record *scene, const scb_camera *camera,
                          double metres_per_unit, export_text *node);
scb_status glb_add_light(glb_writer *glb, uint32_t id, const scb_light *light, export_text *node);

/* nodes.c */
scb_status glb_add_scenes(glb_writer *glb);

#endif
