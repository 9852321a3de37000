/* What the parts of the pbrt reader share.
 *
 * pbrt-v4 lets a file use a material, texture or object before defining it. So meshes go to the
 * builder as they are read, and everything else waits for the end. A shape is an instance whose
 * material is an override, which lets one mesh serve any number of bindings. */
#ifndef SCB_IMPORT_PBRT_READER_H
#define SCB_IMPORT_PBRT_READER_H

#include "import/images/images.h"
#include "import/pbrt/parameters.h"

/* What an Attribute directive gives defaults to. */
typedef enum pbrt_target {
    PBRT_FOR_SHAPES,
    PBRT_FOR_LIGHTS,
    PBRT_FOR_MATERIALS,
    PBRT_FOR_TEXTURES,
    PBRT_FOR_MEDIA,
    PBRT_TARGET_COUNT
} pbrt_target;

/* What AttributeBegin saves. */
typedef struct pbrt_state {
    scb_affine transform;
    bool only_end_time; /* Transforms now describe motion, which is left out. */
    bool reversed;
    uint32_t material; /* SCB_NONE: the default one. */
    const pbrt_parameters *area_light;
    const pbrt_parameters *attributes[PBRT_TARGET_COUNT];
} pbrt_state;

/* A factor, which an image may modulate. */
typedef struct pbrt_texture {
    double factor[3];
    image_source source;
    bool linear;
    bool inverted;
    scb_texture sampling;
} pbrt_texture;

typedef struct pbrt_material {
    char *name;
    const pbrt_parameters *parameters; /* NULL while undefined. */
    uint32_t id;                       /* The builder's, at the end. */
} pbrt_material;

/* A material, with what one shape adds to it. It has no padding, since it is a key. */
typedef struct pbrt_binding {
    const pbrt_parameters *area_light;
    const pbrt_parameters *overrides; /* The shape's alpha, and pbrt-v3's material parameters. */
    double area;                      /* Of one primitive, for a light given by its power. */
    uint32_t material;
    uint32_t id;
} pbrt_binding;

typedef enum pbrt_profile {
    PBRT_NO_PROFILE,
    PBRT_SPHERE,
    PBRT_DISK,
    PBRT_CYLINDER,
    PBRT_CONE,
    PBRT_PARABOLOID
} pbrt_profile;

/* A surface of revolution about z, of unit size. It runs along its profile from `start` to `end`,
 * and around for `sweep` radians. */
typedef struct pbrt_quadric {
    pbrt_profile profile;
    uint32_t reversed;
    double start;
    double end;
    double sweep;
} pbrt_quadric;

typedef struct pbrt_shape {
    char *name;
    uint32_t mesh; /* A quadric gets its mesh at the end. */
    double mean_triangle_area;
    pbrt_quadric quadric;
} pbrt_shape;

/* Until the end, an instance's target is a shape or an object, and its material is a binding. */
typedef struct pbrt_object {
    char *name;
    bool defined;
    uint32_t list;
    SCB_ARRAY(scb_instance_input) instances;
} pbrt_object;

/* A light or the camera. */
typedef struct pbrt_placed {
    const pbrt_parameters *parameters;
    scb_affine to_world;
} pbrt_placed;

typedef struct pbrt_reader {
    import_context *context;
    const import_file *file;
    image_set *images;
    pbrt_lexer lexer;
    pbrt_token directive;
    pbrt_parameters parameters; /* Of the directive. */
    char *name;                 /* That the directive defines or uses. */
    pbrt_key key;               /* Room for building one. */
    bool world_ended;

    pbrt_state state;
    SCB_ARRAY(pbrt_state) stack;
    SCB_ARRAY(scb_affine) coordinate_systems;
    scb_dict coordinate_system_names;

    SCB_ARRAY(pbrt_parameters *) kept;
    scb_dict kept_keys;

    SCB_ARRAY(pbrt_texture) textures;
    scb_dict texture_names[2]; /* Float, colour. */
    SCB_ARRAY(void *) made_images;
    SCB_ARRAY(pbrt_material) materials;
    scb_dict material_names;
    scb_dict unnamed_material_keys;
    SCB_ARRAY(pbrt_binding) bindings;
    scb_dict binding_keys;

    SCB_ARRAY(pbrt_shape) shapes;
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

/* Fails with the current directive's file and line. */
#define PBRT_FAIL(reader, ...)                                                                     \
    (import_fail_at((reader)->context, (reader)->directive.file, (reader)->directive.text,         \
                    __VA_ARGS__),                                                                  \
     SCB_ERR_INVALID)

/* Reads the quoted kind and the parameters of a directive, which inherit the target's defaults. */
scb_status pbrt_read_kind(pbrt_reader *reader, pbrt_target target);
/* Moves the directive's parameters to a list that lasts. Equal lists have one address. */
scb_status pbrt_keep(pbrt_reader *reader, const pbrt_parameters **out);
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

/* objects.c */
pbrt_directive pbrt_object_begin, pbrt_object_end, pbrt_object_instance;
/* Adds to the open object or the world, under the current transform times `local`. */
scb_status pbrt_place_shape(pbrt_reader *reader, uint32_t shape, uint32_t binding,
                            const scb_affine *local);
scb_status pbrt_finish_objects(pbrt_reader *reader);

/* shapes.c */
pbrt_directive pbrt_shape_directive;

/* meshes.c: each gives a shape its mesh. With `follow_normals`, triangles face as their normals. */
scb_status pbrt_add_inline_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape);
scb_status pbrt_add_ply_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape);

/* quadrics.c */
/* Gives PBRT_NO_PROFILE for other shapes. `size` makes the unit surface the one described. */
pbrt_quadric pbrt_describe_quadric(const pbrt_parameters *list, scb_affine *size, double *area);
uint32_t pbrt_quadric_triangle_count(const pbrt_quadric *quadric);
scb_status pbrt_finish_quadrics(pbrt_reader *reader);

/* spectra.c */
/* Linear sRGB. An emitter's spectrum is scaled as pbrt scales it. Leaves `rgb` as it was if the
 * parameter is NULL or no colour. */
void pbrt_colour(pbrt_reader *reader, const pbrt_parameter *parameter, bool emitter, double rgb[3]);
/* The reflectance of a metal, from "metal-Au-eta" and the like. False for other names. */
bool pbrt_named_metal(const char *spectrum, double rgb[3]);

/* textures.c */
pbrt_directive pbrt_texture_directive;
/* Notes which textures the directive's parameters mean now, since pbrt-v3 reuses names. */
void pbrt_bind_textures(pbrt_reader *reader);
/* The value of a number, colour or texture; a grey `fallback` if the parameter is NULL. */
pbrt_texture pbrt_evaluate(pbrt_reader *reader, const pbrt_parameter *parameter, bool colour,
                           double fallback);
pbrt_texture pbrt_image_texture(const char *path);

/* materials.c */
pbrt_directive pbrt_material_directive, pbrt_make_named_material, pbrt_named_material,
    pbrt_area_light_source;
/* The binding of the shape being read. It uses up the directive's parameters. */
scb_status pbrt_current_binding(pbrt_reader *reader, double area, uint32_t *out);
/* Whether the current binding tells a surface's front from its back. */
bool pbrt_sides_differ(const pbrt_reader *reader);
scb_status pbrt_finish_materials(pbrt_reader *reader);

/* surfaces.c */
typedef struct pbrt_surface {
    scb_material material;
    image_map maps[SCB_MAP_COUNT];
} pbrt_surface;
/* Maps a binding onto metallic-roughness, and asks for its images. */
scb_status pbrt_describe_surface(pbrt_reader *reader, const pbrt_binding *binding,
                                 pbrt_surface *out);
/* Whether a shape's parameter of this name bears on its binding. */
bool pbrt_is_surface_parameter(const char *name);
bool pbrt_is_glass(const pbrt_parameters *material);

/* lights.c */
pbrt_directive pbrt_light_source;
/* The product of the colour `name` and "scale", as a colour of at most 1 and its strength. */
float pbrt_emission(pbrt_reader *reader, const pbrt_parameters *list, const char *name,
                    float colour[3]);
scb_status pbrt_finish_lights(pbrt_reader *reader);

/* environment.c */
/* Sets the image of an infinite light, and scales it to its "illuminance". */
scb_status pbrt_describe_environment(pbrt_reader *reader, const pbrt_parameters *list,
                                     scb_light *light);
/* Turns our environment's axes into pbrt's, whose pole is +z. */
extern const scb_affine pbrt_environment_axes;

/* camera.c */
pbrt_directive pbrt_camera, pbrt_film;
scb_status pbrt_finish_camera(pbrt_reader *reader);

#endif
