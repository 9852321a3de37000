/* What the parts of the pbrt reader share.
 *
 * pbrt-v4 lets a file use a material, texture or object before defining it. So meshes go to the
 * builder as they are read, and everything else waits for the end. A shape is an instance whose
 * material is an override, which lets one mesh serve any number of bindings. */
#ifndef SCB_IMPORT_PBRT_READER_H
#define SCB_IMPORT_PBRT_READER_H

#include "import/images/images.h"
#include "import/pbrt/parameters.h"
#include "import/round.h"

/* What an Attribute directive gives defaults to. */
typedef enum pbrt_target {
    PBRT_FOR_SHAPES,
    PBRT_FOR_LIGHTS,
    PBRT_FOR_MATERIALS,
    PBRT_FOR_TEXTURES,
    PBRT_FOR_MEDIA,
    PBRT_NO_TARGET /* For directives that inherit nothing. */
} pbrt_target;

/* What AttributeBegin saves. */
typedef struct pbrt_state {
    scb_affine transform;
    bool only_end_time; /* Transforms now describe motion, which is left out. */
    bool only_one_time; /* The start or the end. */
    bool reversed;
    size_t shadowed_count;
    uint32_t material; /* SCB_NONE: the default one. */
    const pbrt_parameters *area_light;
    const pbrt_parameters *attributes[PBRT_NO_TARGET + 1];
} pbrt_state;

/* A definition that a later one of the same name hides, until the end of its block. */
typedef struct pbrt_shadowed {
    scb_dict *names;
    const char *name;
    uint32_t index;
} pbrt_shadowed;

/* Until the end, an instance's target is a shape or an object, and its material is a binding. */
typedef struct pbrt_object {
    const char *name;
    bool defined;
    uint32_t list;
    SCB_ARRAY(scb_instance_input) instances;
} pbrt_object;

/* A light or the camera. */
typedef struct pbrt_placed {
    const pbrt_parameters *parameters;
    scb_affine to_world;
} pbrt_placed;

/* Curves that follow one another with one material and transform, which become one mesh. */
typedef struct pbrt_strands {
    curve_set curves;
    uint32_t shape;
    uint32_t binding;
    uint32_t object;
    scb_affine transform;
} pbrt_strands;

typedef struct pbrt_reader {
    import_context *context;
    const import_file *file;
    image_set *images;
    workspace space; /* For names, kept lists and generated images. */
    pbrt_lexer lexer;
    pbrt_token directive;
    pbrt_parameters parameters; /* Of the directive. */
    char *name;                 /* That the directive defines or uses. */
    pbrt_key key;               /* Room for building one. */
    bool world_ended;

    pbrt_state state;
    SCB_ARRAY(pbrt_state) stack;
    SCB_ARRAY(pbrt_shadowed) shadowed;
    SCB_ARRAY(scb_affine) coordinate_systems;
    scb_dict coordinate_system_names;

    SCB_ARRAY(pbrt_parameters *) kept;
    scb_dict kept_keys;

    SCB_ARRAY(struct pbrt_texture) textures;
    scb_dict texture_names[2]; /* Float, colour. */
    SCB_ARRAY(struct pbrt_material) materials;
    scb_dict material_names;
    scb_dict unnamed_material_keys;
    SCB_ARRAY(struct pbrt_binding) bindings;
    scb_dict binding_keys;

    SCB_ARRAY(struct pbrt_shape) shapes;
    pbrt_strands strands;
    scb_dict quadric_keys;
    scb_dict ply_keys;
    uint64_t tessellated_triangle_count;
    pbrt_object world;
    SCB_ARRAY(pbrt_object) objects;
    scb_dict object_names;
    uint32_t open_object; /* Or SCB_NONE. */

    SCB_ARRAY(pbrt_placed) lights;
    uint32_t sky_count; /* Infinite lights. */
    pbrt_placed camera;
    const pbrt_parameters *film;
} pbrt_reader;

/* Known for sure once the whole file is read. */
static inline bool pbrt_is_version_3(const pbrt_reader *reader)
{
    return reader->world_ended || pbrt_is_kind(reader->film, "image");
}

/* Fails with the current directive's file and line. */
#define PBRT_FAIL(reader, ...)                                                                     \
    (import_fail_at((reader)->context, (reader)->directive.file, (reader)->directive.text,         \
                    __VA_ARGS__),                                                                  \
     SCB_ERR_INVALID)

/* Reads the quoted kind and the parameters of a directive, which inherit the target's defaults. */
scb_status pbrt_read_kind(pbrt_reader *reader, pbrt_target target);
/* Moves the directive's parameters to a list that lasts. Equal lists have one address. */
scb_status pbrt_keep(pbrt_reader *reader, const pbrt_parameters **out);
/* Makes the directive's name last. False if memory runs out. */
bool pbrt_keep_name(pbrt_reader *reader, const char **out);
void pbrt_reader_free(pbrt_reader *reader);

/* Each directive reads its own arguments. */
typedef scb_status pbrt_directive(pbrt_reader *reader);

/* transforms.c */
pbrt_directive pbrt_identity, pbrt_translate, pbrt_scale, pbrt_rotate, pbrt_look_at, pbrt_transform,
    pbrt_concat_transform, pbrt_active_transform, pbrt_transform_times, pbrt_coordinate_system,
    pbrt_coord_sys_transform;
scb_status pbrt_name_coordinates(pbrt_reader *reader, const char *name,
                                 const scb_affine *transform);
/* A rigid frame at `from` whose +z points at `to`. `up` may be NULL. False if there is none. */
bool pbrt_frame(const double from[3], const double to[3], const double up[3], scb_affine *out);

/* scopes.c */
pbrt_directive pbrt_save_state, pbrt_restore_state, pbrt_restore_transform, pbrt_attribute,
    pbrt_reverse_orientation, pbrt_world_begin, pbrt_world_end;
/* Makes a name, which must last, stand for `index`. */
scb_status pbrt_define(pbrt_reader *reader, scb_dict *names, const char *name, uint32_t index);

/* camera.c */
pbrt_directive pbrt_camera, pbrt_film;
scb_status pbrt_finish_camera(pbrt_reader *reader);

#endif
