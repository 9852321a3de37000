/* Making scenes from your own arrays. Every call copies what it is given. Ids count from 0 in
 * the order of the calls, are the rows of the finished tables, and go to `out_id` unless that is
 * NULL. A failed call changes nothing. One thread at a time may use a builder. */
#ifndef SCB_BUILDER_H
#define SCB_BUILDER_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct scb_builder scb_builder;

enum { SCB_QUALITY_BALANCED = 0, SCB_QUALITY_FAST = 1, SCB_QUALITY_BEST = 2 };
enum {
    /* After any warning, importing and scb_builder_finish fail with SCB_ERR_INVALID. */
    SCB_BUILD_STRICT = 256,
    SCB_BUILD_PIN_ORIGIN = 1, /* Needed only to pin an origin of zero. */
    SCB_BUILD_FRESH_BVH = 2,  /* Reuse no tree of an open scene. */
    /* Keep no texture or image of an open scene or an imported file, only their mean colours. */
    SCB_BUILD_DROP_TEXTURES = 4,
    SCB_BUILD_COMPRESS_TEXTURES = 512, /* Store images as BC blocks, which loses some detail. */
    SCB_BUILD_PLAIN_TEXTURES = 1024    /* Store every image in one of the three plain formats. */
};

/* NULL and {0} select the defaults. */
typedef struct scb_build_options {
    uint32_t flags;
    uint32_t quality;
    uint32_t thread_count;     /* 0: one for each core. The result does not depend on it. */
    uint32_t max_texture_size; /* Larger images are halved until they fit. 0: kept. */
    double origin[3];          /* Of every scene. Zero: the builder chooses. */
    scb_warning_fn *warning;
    scb_progress_fn *progress;
    void *user;
} scb_build_options;

SCB_API scb_status scb_builder_create(const scb_build_options *options, scb_builder **out,
                                      scb_error *err);
SCB_API void scb_builder_destroy(scb_builder *builder);

/* The options in force, with the thread count worked out. Valid until the builder is destroyed. */
SCB_API const scb_build_options *scb_builder_options(const scb_builder *builder);

/* How many meshes, instances, materials and so on (an SCB_TABLE_*) were added: the next id. */
SCB_API uint32_t scb_builder_count(const scb_builder *builder, uint32_t table);

enum { SCB_FLOAT32 = 0, SCB_FLOAT64 = 1 };
enum { SCB_INDEX32 = 0, SCB_INDEX16 = 1 };

/* Needs no alignment. NULL data: absent. */
typedef struct scb_array {
    const void *data;
    uint64_t stride_bytes; /* 0: tightly packed. */
} scb_array;

typedef struct scb_mesh_input {
    const char *name;
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint32_t position_type; /* SCB_FLOAT32 or SCB_FLOAT64. */
    uint32_t index_type;    /* SCB_INDEX32 or SCB_INDEX16. */
    scb_array positions;
    scb_array triangles;   /* Three indices each. Absent: three vertices each, in order. */
    scb_array normals;     /* float[3] */
    scb_array tangents;    /* float[4] */
    scb_array uvs[2];      /* float[2] */
    scb_array colours;     /* float[4] */
    const uint32_t *faces; /* The source face of each triangle, or NULL. */
    const scb_group *groups;
    uint32_t group_count;
} scb_mesh_input;

/* Meshes with identical data keep their own ids and names, and are stored once. */
SCB_API scb_status scb_builder_add_mesh(scb_builder *builder, const scb_mesh_input *mesh,
                                        uint32_t *out_id, scb_error *err);

/* A mesh of spheres, or of curves that are made of round segments. */
typedef struct scb_round_input {
    /* Has no triangles or tangents. `faces` and `groups` count its vertices. Without `faces`, a
     * segment's face is its curve. */
    scb_mesh_input mesh;
    uint32_t kind;               /* SCB_MESH_SPHERES or SCB_MESH_SEGMENTS. */
    float radius;                /* Of all vertices, if there are no `radii`. */
    scb_array radii;             /* A float for each vertex. */
    const uint32_t *curve_sizes; /* Each curve takes this many vertices, at least 2, in order. */
    uint32_t curve_count;        /* 0: all vertices form one curve. */
    uint32_t reserved;
    uint64_t spare[8];
} scb_round_input;

SCB_API scb_status scb_builder_add_round_mesh(scb_builder *builder, const scb_round_input *round,
                                              uint32_t *out_id, scb_error *err);

/* Adds a mesh with the vertices and triangles of an earlier one, at no cost, but with its own name
 * and material groups. */
SCB_API scb_status scb_builder_repeat_mesh(scb_builder *builder, uint32_t mesh, const char *name,
                                           const scb_group *groups, uint32_t group_count,
                                           uint32_t *out_id, scb_error *err);

/* Sets SCB_MESH_DEFORMABLE on a mesh that was added. scb_builder_finish makes all instances of
 * such a mesh movable. */
SCB_API scb_status scb_builder_set_deformable(scb_builder *builder, uint32_t mesh, scb_error *err);

/* The same for each mesh from `first_mesh` on whose name, or that of an instance of it, makes
 * `test` nonzero. */
typedef int scb_name_test_fn(void *user, const char *name);
SCB_API scb_status scb_builder_set_deformable_by_name(scb_builder *builder, uint32_t first_mesh,
                                                      scb_name_test_fn *test, void *user,
                                                      scb_error *err);

/* Flags of scb_instance_input, beside SCB_INSTANCE_OF_LIST and SCB_INSTANCE_MOVABLE. Each says that
 * a field counts even if it is zero, so a zeroed input is an untransformed, visible instance.
 * A transform or mask that is not zero needs no flag. A user id or material without its flag is an
 * error, because the first id, 0, would be lost. */
enum {
    SCB_INPUT_TRANSFORM = 0x100,
    SCB_INPUT_MASK = 0x200,
    SCB_INPUT_USER_ID = 0x400,
    SCB_INPUT_MATERIAL = 0x800
};

typedef struct scb_instance_input {
    const char *name;
    uint32_t target; /* A mesh or list that was added before, or SCB_NONE. */
    uint32_t flags;
    uint32_t mask;
    uint32_t user_id;
    uint32_t material;
    uint32_t reserved;
    double transform[3][4]; /* As scb_transform, in the source's coordinates. */
} scb_instance_input;

/* The instances get consecutive ids, after those of earlier lists. */
SCB_API scb_status scb_builder_add_list(scb_builder *builder, const char *name,
                                        const scb_instance_input *instances, uint32_t count,
                                        uint32_t *out_id, scb_error *err);

/* Sets SCB_INSTANCE_MOVABLE on an instance that was added, such as one of an open scene. */
SCB_API scb_status scb_builder_set_movable(scb_builder *builder, uint32_t instance, scb_error *err);

enum { SCB_SCENE_DEFAULT = 1 }; /* Without one, the first scene is the default. */

SCB_API scb_status scb_builder_add_scene(scb_builder *builder, const char *name, uint32_t list,
                                         uint32_t flags, uint32_t *out_id, scb_error *err);

/* States a scene's length unit and up axis (an SCB_AXIS_*). Either may be 0: not stated. */
SCB_API scb_status scb_builder_set_units(scb_builder *builder, uint32_t scene,
                                         double metres_per_unit, uint32_t up_axis, scb_error *err);

/* Call it for a part that you place at another scale. It multiplies the lengths that no transform
 * reaches. For rows of SCB_TABLE_MATERIALS, these are the attenuation distances. For rows of
 * SCB_TABLE_LISTS, they are the cameras' clipping planes, orthographic heights and lenses, and the
 * ranges of point and spot lights, whose intensities change so that surfaces stay as bright. */
SCB_API scb_status scb_builder_scale_lengths(scb_builder *builder, uint32_t table, uint32_t first,
                                             uint32_t count, double factor, scb_error *err);

typedef struct scb_image_input {
    const char *name;
    uint32_t format; /* SCB_TEXELS_* */
    uint32_t width;
    uint32_t height;
    const void *texels; /* Packed rows from the top; scb_level_bytes for each level. */
} scb_image_input;

/* Identical images share their texels. */
SCB_API scb_status scb_builder_add_image(scb_builder *builder, const scb_image_input *image,
                                         uint32_t *out_id, scb_error *err);

/* Lets the builder store plain texels in the smallest format that holds them exactly. */
enum { SCB_IMAGE_COMPACT = 1 };

/* NULL and {0} select the defaults. */
typedef struct scb_image_options {
    uint32_t flags;
    uint32_t level_count; /* In `texels`, largest first. 0: 1. The builder makes the rest. */
    uint64_t spare[8];
} scb_image_options;

SCB_API scb_status scb_builder_add_image_with(scb_builder *builder, const scb_image_input *image,
                                              const scb_image_options *options, uint32_t *out_id,
                                              scb_error *err);

/* glTF's defaults, with no texture. */
SCB_API void scb_default_material(scb_material *out);
/* Repeating, linear, UV set 0, untransformed. */
SCB_API void scb_default_texture(uint32_t image, scb_texture *out);

/* In the next eight calls a NULL record selects the defaults. A record's own `name` is a place in
 * some file's strings, so it is an error unless the call gives the name as text. */
SCB_API scb_status scb_builder_add_texture(scb_builder *builder, const scb_texture *texture,
                                           uint32_t *out_id, scb_error *err);
SCB_API scb_status scb_builder_add_material(scb_builder *builder, const char *name,
                                            const scb_material *material, uint32_t *out_id,
                                            scb_error *err);

/* A camera or light appears wherever `list` is placed in a scene, but no light below
 * a hidden instance (mask 0). `transform` is 3 rows of 4,
 * into the list's space; if it is NULL, the record's `to_scene` is used, or the identity if that is
 * zero. It is an error to give two that differ. */
SCB_API scb_status scb_builder_add_camera(scb_builder *builder, uint32_t list, const char *name,
                                          const scb_camera *camera, const double *transform,
                                          scb_error *err);
SCB_API scb_status scb_builder_add_light(scb_builder *builder, uint32_t list, const char *name,
                                         const scb_light *light, const double *transform,
                                         scb_error *err);

/* Sets the first `count` elements of a field: {"roughness", 1, {0.3}}. The names are those of the
 * record's members, of scb_lens for a camera, and of scb_describe_parameter for a material. The
 * records are frozen, so all else is set only in this way. A name that this version lacks gives
 * SCB_ERR_UNSUPPORTED. */
typedef struct scb_parameter {
    const char *name;
    uint32_t count;
    double values[12];
} scb_parameter;

/* NULL and {0} change nothing. */
typedef struct scb_parameters {
    const scb_parameter *items;
    uint64_t count;
    uint64_t spare[8];
} scb_parameters;

/* The four calls above, with parameters that override and extend the record. */
SCB_API scb_status scb_builder_add_texture_with(scb_builder *builder, const scb_texture *texture,
                                                const scb_parameters *parameters, uint32_t *out_id,
                                                scb_error *err);
SCB_API scb_status scb_builder_add_material_with(scb_builder *builder, const char *name,
                                                 const scb_material *material,
                                                 const scb_parameters *parameters, uint32_t *out_id,
                                                 scb_error *err);
SCB_API scb_status scb_builder_add_camera_with(scb_builder *builder, uint32_t list,
                                               const char *name, const scb_camera *camera,
                                               const scb_parameters *parameters,
                                               const double *transform, scb_error *err);
SCB_API scb_status scb_builder_add_light_with(scb_builder *builder, uint32_t list, const char *name,
                                              const scb_light *light,
                                              const scb_parameters *parameters,
                                              const double *transform, scb_error *err);

/* Gives one scene of an open file as a list to place like any other, in its source's
 * coordinates. The first call for a file copies all its meshes, lists, instances, materials,
 * textures, images and typed tables, each kind in order after those that the builder has. To reuse
 * the file's BVH, the builder keeps the scene open until it is destroyed. A section that this
 * version does not know is kept if it is marked safe to copy, and is otherwise an error. */
SCB_API scb_status scb_builder_add_open_scene(scb_builder *builder, const scb_scene *scene,
                                              uint32_t scene_index, uint32_t *out_list,
                                              scb_error *err);

/* Copies an open file in the same way, and adds each of its scenes as a scene, with its name and
 * units. The file's default scene becomes the builder's. */
SCB_API scb_status scb_builder_add_open_scenes(scb_builder *builder, const scb_scene *scene,
                                               scb_error *err);

/* Of the material variants from id `first_variant` on, applies those with this name to the meshes
 * and instances that were added, and then removes them all. */
SCB_API scb_status scb_builder_choose_variant(scb_builder *builder, uint32_t first_variant,
                                              const char *name, scb_error *err);

/* Builds the BVH and gives a scene to load or save. Afterwards the builder can only be destroyed.
 * If no scene was added, its root is the one list that no other places (several are an error that
 * changes nothing). If no list was added either, the scene places each mesh once. */
SCB_API scb_status scb_builder_finish(scb_builder *builder, scb_scene **out, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
