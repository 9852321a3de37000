/* Clips, skins and morph targets: posing a scene, and adding them to a builder. Until it is posed,
 * a scene is in the pose that its instances and meshes were added in. */
#ifndef SCB_ANIMATION_H
#define SCB_ANIMATION_H

#include <sceneblob/animation_records.h>
#include <sceneblob/builder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Posing ---- */

/* What the clip does not animate is as stored. A clip does not loop: it holds its first and last
 * keys. A scene with no clip is the same at all times. */
typedef struct scb_pose {
    double time; /* Seconds. */
    /* A clip's name or position. All clips of that name play together. NULL: the first clip. */
    const char *animation;
    uint64_t spare[8];
} scb_pose;

/* The times of the first and the last key, or zeros if there is none. */
SCB_API scb_status scb_get_animation_span(const scb_scene *scene, const char *animation,
                                          double *out_start, double *out_end, scb_error *err);

/* Gives a static copy of a scene in a pose, with the same ids, and needs no device. It builds a
 * BVH. A NULL pose is the stored one. To pose a loaded scene, see scb_cl_pose in motion.h. */
SCB_API scb_status scb_pose_scene(const scb_scene *scene, const scb_pose *pose,
                                  const scb_build_options *options, scb_scene **out,
                                  scb_error *err);

/* ---- Building. Add animation after all the lists that it concerns, also those above it. ---- */

/* Offsets from the bind pose, each float[3]. An absent array is all zeros. */
typedef struct scb_morph_target_input {
    const char *name;
    scb_array positions;
    scb_array normals;
    scb_array tangents;
    double weight; /* Where no clip gives one. */
    uint64_t spare[4];
} scb_morph_target_input;

/* A vertex is morphed first, and then skinned. */
typedef struct scb_deformer_input {
    uint32_t mesh;
    uint32_t position_type; /* SCB_FLOAT32 or SCB_FLOAT64. */
    /* The bind pose. What is absent is the mesh's own. Normals and tangents (float[3] of each)
     * count only if the mesh has some. */
    scb_array positions;
    scb_array normals;
    scb_array tangents;
    /* For each vertex of the mesh, its row in all arrays here. NULL: the same. */
    const uint32_t *vertex_sources;

    const scb_morph_target_input *targets;
    uint32_t target_count;

    uint32_t joint_count;   /* 0: no skin, and the rest is zero. */
    const uint32_t *joints; /* Instances. */
    /* For each joint, 3 rows of 4: from the bind pose to the space that the joint places. NULL: the
     * identity. */
    const double *inverse_binds;
    const scb_influence *influences; /* `influences_per_vertex` in each row. */
    uint32_t influences_per_vertex;
    uint32_t instance; /* Places the mesh, or a list that holds it untransformed. */
    uint64_t spare[8];
} scb_deformer_input;

/* Gives a mesh a skin, morph targets or both, once. The mesh becomes deformable. */
SCB_API scb_status scb_builder_add_deformer(scb_builder *builder,
                                            const scb_deformer_input *deformer, scb_error *err);

/* Starts a clip, to which the next channels belong. */
SCB_API scb_status scb_builder_add_clip(scb_builder *builder, const char *name, uint32_t *out_id,
                                        scb_error *err);

typedef struct scb_channel_input {
    uint32_t target;        /* An instance, or for weights a mesh that has morph targets. */
    uint32_t property;      /* SCB_CHANNEL_* */
    uint32_t interpolation; /* SCB_KEYS_* */
    uint32_t key_count;
    const double *times;  /* Seconds. They must not fall. */
    const double *values; /* 3, 4 or one for each morph target in a key; thrice that if cubic. */
    uint64_t spare[8];
} scb_channel_input;

/* Adds a channel to the latest clip. An instance becomes movable, unless it has no mesh below it.
 */
SCB_API scb_status scb_builder_add_channel(scb_builder *builder, const scb_channel_input *channel,
                                           scb_error *err);

/* States the translation (3), rotation (4) and scale (3) that stand in for those that a clip does
 * not give an instance. Without this call they are worked out from its transform, which is
 * ambiguous if that mirrors or flattens. */
SCB_API scb_status scb_builder_set_rest_pose(scb_builder *builder, uint32_t instance,
                                             const double *translation, const double *rotation,
                                             const double *scale, scb_error *err);

/* Makes the camera or light that was added last move with an instance of its list. It moves with
 * the instances above that list in any case. This call may come at any time. */
SCB_API scb_status scb_builder_attach(scb_builder *builder, uint32_t instance, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
