/* The GLB being written. Each element of the JSON becomes text as soon as it is made, and the
 * binary chunk is a list of pieces, most of them borrowed from the scene. */
#ifndef SCB_EXPORT_GLB_GLB_H
#define SCB_EXPORT_GLB_GLB_H

#include "export/export.h"
#include "export/glb/trs.h"
#include "import/gltf/constants.h"

#include <jansson.h>

typedef enum glb_array {
    GLB_SCENES,
    GLB_NODES,
    GLB_MESHES,
    GLB_MATERIALS,
    GLB_TEXTURES,
    GLB_SAMPLERS,
    GLB_IMAGES,
    GLB_CAMERAS,
    GLB_ACCESSORS,
    GLB_VIEWS,
    GLB_ARRAY_COUNT
} glb_array;

enum { GLB_TABLE_WRITTEN = 1, GLB_TABLE_REFUSED = 2 };

typedef SCB_ARRAY(char) glb_text;

typedef struct glb_piece {
    const void *bytes;
    size_t size_bytes;
} glb_piece;

typedef struct glb_writer {
    export_job *job;
    glb_text texts[GLB_ARRAY_COUNT];
    uint32_t counts[GLB_ARRAY_COUNT];
    json_t *lights;
    json_t *extensions; /* Those used, as keys; true if required. */
    json_t *memo;       /* What was written before, by a key of the writer's choosing. */
    SCB_ARRAY(glb_piece) pieces;
    uint64_t binary_bytes;
    SCB_ARRAY(void *) owned;
    png_file *images;
    uint8_t *table_states; /* GLB_TABLE_* for each typed table. */
    /* For each instance, the length of the EXT_mesh_gpu_instancing run that starts there, or 0. */
    uint32_t *run_lengths;
    uint32_t default_scene;
} glb_writer;

/* glb.c. The calls that take a json_t * own it, and take NULL as a lack of memory. */

void glb_append(glb_writer *glb, glb_array array, const char *text, size_t length);
void glb_append_json(glb_writer *glb, glb_array array, json_t *value);
/* Starts an element, to be appended as text, and gives its index. */
uint32_t glb_begin(glb_writer *glb, glb_array array);
uint32_t glb_add(glb_writer *glb, glb_array array, json_t *element);
void glb_set(glb_writer *glb, json_t *object, const char *key, json_t *value);
void glb_set_name(glb_writer *glb, json_t *object, uint32_t name);
/* Sets an extension of the object, and lists it as used. */
void glb_extend(glb_writer *glb, json_t *object, const char *extension, json_t *value);
json_t *glb_floats(const float *values, size_t count);

typedef struct glb_key {
    char text[48];
} glb_key;

glb_key glb_make_key(char kind, uint32_t first, uint32_t second, uint32_t third);
/* SCB_NONE if the key is new. */
uint32_t glb_recall(const glb_writer *glb, glb_key key);
uint32_t glb_remember(glb_writer *glb, glb_key key, uint32_t index);

/* Zeroed memory that lasts until the file is written, or NULL. */
void *glb_allocate(glb_writer *glb, size_t count, size_t size);
/* Borrows the bytes. `target` and `stride_bytes` may be 0. */
uint32_t glb_add_view(glb_writer *glb, const void *bytes, size_t size_bytes, uint32_t target,
                      uint32_t stride_bytes);
/* An accessor of vectors, still to be added. A view of SCB_NONE stands for zeros. */
json_t *glb_accessor(glb_writer *glb, uint32_t view, uint32_t component_type, uint32_t components,
                     uint32_t count);

/* glb_materials.c */
void glb_add_materials(glb_writer *glb);

/* glb_meshes.c. The index of the mesh under a material override; SCB_NONE if it is empty. */
uint32_t glb_mesh(glb_writer *glb, uint32_t id, uint32_t override);

/* glb_tables.c. Adds the typed tables of a mesh's vertices, or of a run of instances. */
void glb_add_vertex_tables(glb_writer *glb, uint32_t mesh, json_t *attributes);
void glb_add_instance_tables(glb_writer *glb, uint32_t first, uint32_t count, json_t *attributes);
bool glb_has_instance_tables(const glb_writer *glb);
void glb_report_tables(const glb_writer *glb);

/* glb_cameras_and_lights.c. Each gives what its node needs. */
json_t *glb_add_camera(glb_writer *glb, const scb_scene_record *scene, const scb_camera *camera);
json_t *glb_add_light(glb_writer *glb, const scb_light *light);

/* glb_nodes.c */
void glb_add_scenes(glb_writer *glb);

#endif
