/* The USD reader. OpenUSD composes the stage in a helper program, and these files make a scene of
 * the prims that come back (records.h). */
#ifndef SCB_IMPORT_USD_USD_H
#define SCB_IMPORT_USD_USD_H

#include "import/deformation.h"
#include "import/helper/transcript.h"
#include "import/material.h"
#include "import/mesh.h"
#include "import/usd/records.h"

typedef struct usd_property {
    const char *name;
    uint32_t kind;
    uint32_t width; /* Numbers in an element. */
    const void *data;
    size_t count; /* Of elements; of bytes for an asset. */
    const char *text;
    const char *layer;
    uint32_t first_tile, tile_count; /* Of an asset. */
} usd_property;

typedef struct usd_prim {
    const char *name;
    const char *type;
    size_t first_property;
    size_t property_count;
    /* How its parent places it. The name is NULL if there is nothing to place. */
    scb_instance_input placed;
    uint32_t instance; /* The id of that, once a list has it. */
} usd_prim;

/* The primvars that a material reads. NULL: none; empty: the mesh's usual texture coordinates. */
typedef struct usd_needs {
    const char *uvs[2];
    const char *colour;
    const char *opacity;
} usd_needs;

typedef struct usd_material {
    const char *name;
    import_material whole;
    usd_needs needs;
} usd_material;

/* A prim with keys, and one instance that places it. */
typedef struct usd_moving {
    const usd_prim *prim;
    uint32_t instance;
} usd_moving;

/* A mesh that waits for its deformer. */
typedef struct usd_deformed {
    const usd_prim *prim;
    uint32_t id;
    deformable_mesh body;
} usd_deformed;

typedef struct usd_reader {
    import_context *context;
    const import_file *file;
    uint32_t up_axis;
    SCB_ARRAY(usd_prim) prims;
    SCB_ARRAY(usd_property) properties;
    scb_dict packaged; /* From a path to the property that has the file's bytes. */
    SCB_ARRAY(image_source) tiles;
    uint32_t used_tile_count; /* The rest belong to the next asset. */
    image_set *images;
    SCB_ARRAY(usd_material) surfaces; /* As Material prims have them. */
    /* They reach the builder last, so that all images are decoded together. */
    SCB_ARRAY(usd_material) materials;
    uint32_t first_material;
    scb_dict known_materials;
    bool has_keys; /* Some prim has. */
    SCB_ARRAY(usd_moving) moving;
    SCB_ARRAY(usd_deformed) deformed;
    uint64_t deformer_work_left;
    uint64_t subdivision_count;
} usd_reader;

static inline bool usd_is(const usd_prim *prim, const char *type)
{
    return strcmp(prim->type, type) == 0;
}

static inline bool usd_starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* prims.c */

scb_status usd_read_record(usd_reader *reader, const helper_record *record);
/* A property of that kind, or else one with no name, elements or text. */
usd_property usd_find(const usd_reader *reader, const usd_prim *prim, const char *name,
                      uint32_t kind);
/* usd_find for "primvars:", the name and the suffix. */
usd_property usd_primvar(const usd_reader *reader, const usd_prim *prim, const char *name,
                         const char *suffix, uint32_t kind);
double usd_number(const usd_reader *reader, const usd_prim *prim, const char *name,
                  double fallback);
/* Overwrites up to `count` values, if the prim has the property. One number fills them all. */
void usd_vector(const usd_reader *reader, const usd_prim *prim, const char *name, float *values,
                uint32_t count);
bool usd_says(const usd_reader *reader, const usd_prim *prim, const char *name, const char *text);
/* The prim that a link leads to, or NULL. */
const usd_prim *usd_target(const usd_reader *reader, const usd_property *links, size_t index);
const usd_prim *usd_follow(const usd_reader *reader, const usd_prim *prim, const char *name);
/* The identity if there is no such element. */
scb_affine usd_matrix(const usd_property *matrices, size_t index);
/* Zeroed if the prim names no file. */
image_source usd_image(const usd_reader *reader, const usd_prim *prim, const char *name);

/* nodes.c: sets `placed`, given that of all earlier prims. */
scb_status usd_place(usd_reader *reader, usd_prim *prim);

/* meshes.c: gives SCB_NONE for a prim that has no faces. */
scb_status usd_add_mesh(usd_reader *reader, const usd_prim *prim, uint32_t *out_mesh);

/* curves.c: the same for points and basis curves. */
scb_status usd_add_round_mesh(usd_reader *reader, const usd_prim *prim, uint32_t *out_mesh);

/* deformers.c */

/* The work that deformers may take, which also depends on the size of the transcript. */
enum { USD_FREE_WORK = 1 << 22, USD_WORK_PER_BYTE = 64 };

/* Adds the mesh in its pose at the start time. It may empty `space`, by taking the arrays over. */
scb_status usd_add_posed_mesh(usd_reader *reader, const usd_prim *prim, workspace *space,
                              const polygon_mesh *source, const scb_mesh_input *mesh,
                              uint32_t *out_mesh);
/* Comes after all lists. */
scb_status usd_add_deformer(usd_reader *reader, usd_deformed *mesh, bool *is_added);

/* animation.c: comes after all lists. */
scb_status usd_add_clip(usd_reader *reader);

/* solids.c: leaves `out` alone unless the prim is a cube, plane, sphere, cylinder, cone or capsule.
 */
scb_status usd_tessellate(const usd_reader *reader, const usd_prim *prim, workspace *space,
                          polygon_mesh *out);

/* materials.c */

/* Gives the material of `gprim` when bound to `material`, which may be NULL: an index into the
 * reader's materials, or SCB_NONE for the default look. */
scb_status usd_bind(usd_reader *reader, const usd_prim *gprim, const usd_prim *material,
                    uint32_t *out_index);

/* surfaces.c: changes nothing unless the shader is one that is known. */
scb_status usd_read_surface(usd_reader *reader, const usd_prim *shader, usd_material *out,
                            bool *is_known);

/* textures.c */

/* What feeds an input of a surface shader: image * scale + bias, a primvar, or else `bias`. */
typedef struct usd_signal {
    image_source image;
    bool is_one_channel;
    image_part part; /* That channel, or red. */
    enum { USD_SPACE_UNSTATED, USD_SPACE_RAW, USD_SPACE_SRGB } space;
    scb_texture texture;
    const char *uv_primvar;
    const char *primvar;
    float scale[3];
    float bias[3];
    float normal_scale;
} usd_signal;

/* `fallback` is the input's value if it has none. */
scb_status usd_read_signal(usd_reader *reader, const usd_prim *shader, const char *input,
                           float fallback, usd_signal *out);

/* cameras_and_lights.c: `list` is the prim's own. */
bool usd_is_camera_or_light(const usd_prim *prim);
scb_status usd_add_camera_or_light(usd_reader *reader, const usd_prim *prim, uint32_t list);

/* reader.c */

/* Runs a helper that writes prims, and makes a scene of them. */
scb_status usd_read_with(import_context *context, const import_file *file,
                         const helper_program *program);
/* The second half of that. */
scb_status usd_replay(helper_transcript *transcript, const helper_program *program);

#endif
