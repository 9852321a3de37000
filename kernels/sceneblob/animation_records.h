/* The records of animation (spec/animation.md). All lengths are in the source's coordinates. */
#ifndef SCB_ANIMATION_RECORDS_H
#define SCB_ANIMATION_RECORDS_H

#include "records.h"

/* Times are in seconds. `start` and `end` are those of the first and the last key. */
typedef struct scb_clip {
    scb_u32 name;
    scb_u32 first_channel;
    scb_u32 channel_count;
    scb_u32 reserved;
    scb_f64 start;
    scb_f64 end;
} scb_clip;
SCB_RECORD_SIZE(scb_clip, 32);

enum {
    SCB_CHANNEL_TRANSLATION = 0, /* x y z */
    SCB_CHANNEL_ROTATION = 1,    /* A quaternion, x y z w. */
    SCB_CHANNEL_SCALE = 2,       /* x y z */
    SCB_CHANNEL_WEIGHTS = 3      /* One for each morph target. */
};

/* As in glTF. A cubic key is three values: in-tangent, value and out-tangent. */
enum { SCB_KEYS_LINEAR = 0, SCB_KEYS_STEP = 1, SCB_KEYS_CUBIC = 2 };

/* Weights belong to `deformer`, and all else to `node`. The other is SCB_NONE. */
typedef struct scb_channel {
    scb_u32 node;
    scb_u32 deformer;
    scb_u32 property;      /* SCB_CHANNEL_* */
    scb_u32 interpolation; /* SCB_KEYS_* */
    scb_u32 first_time;    /* In the keys table, as is `first_value`. */
    scb_u32 key_count;
    scb_u32 first_value;
    scb_u32 value_count;
} scb_channel;
SCB_RECORD_SIZE(scb_channel, 32);

/* An instance that is animated or a joint, or lies above one. Its translation, rotation and scale
 * stand in for those that a clip does not give. */
typedef struct scb_rig_node {
    scb_u32 instance;
    scb_u32 parent; /* An earlier node, which places the instance's list, or SCB_NONE. */
    scb_f64 translation[3];
    scb_f64 rotation[4];
    scb_f64 scale[3];
} scb_rig_node;
SCB_RECORD_SIZE(scb_rig_node, 88);

#define SCB_SHAPE_NORMALS 1U
#define SCB_SHAPE_TANGENTS 2U

/* The skin and the morph targets of a mesh. It has 1 + target_count shapes: the bind pose, then
 * each target's offsets. A shape is the positions of all vertices, then the normals and the
 * tangents as `flags` says. */
typedef struct scb_deformer {
    scb_u32 mesh;
    scb_u32 node;  /* The skinned vertices are in the space that it places. SCB_NONE: no skin. */
    scb_u32 flags; /* SCB_SHAPE_* */
    scb_u32 first_joint;
    scb_u32 joint_count;
    scb_u32 first_target;
    scb_u32 target_count;
    scb_u32 first_influence;
    scb_u32 influences_per_vertex;
    scb_u32 first_shape_row;
    scb_f64 origin[3]; /* Of the bind pose's positions. */
} scb_deformer;
SCB_RECORD_SIZE(scb_deformer, 64);

#define SCB_SHAPE_ARRAY_COUNT(flags)                                                               \
    (1U + (((flags)&SCB_SHAPE_NORMALS) != 0) + (((flags)&SCB_SHAPE_TANGENTS) != 0))

typedef struct scb_joint {
    scb_u32 node;
    scb_u32 reserved;
    scb_f64 inverse_bind[3][4]; /* From the bind pose to the space that the node places. */
} scb_joint;
SCB_RECORD_SIZE(scb_joint, 104);

typedef struct scb_morph_target {
    scb_u32 name;
    float weight; /* Where no clip gives one. */
} scb_morph_target;
SCB_RECORD_SIZE(scb_morph_target, 8);

/* A vertex's weights are divided by their sum. One that is not positive does not count. */
typedef struct scb_influence {
    scb_u32 joint; /* Counted from the deformer's first. */
    float weight;
} scb_influence;
SCB_RECORD_SIZE(scb_influence, 8);

/* A camera or a light that moves with a node. The other is SCB_NONE. */
typedef struct scb_attachment {
    scb_u32 camera;
    scb_u32 light;
    scb_u32 node;
    scb_u32 reserved;
    scb_f64 to_node[3][4]; /* From its own space to the one that the node places. */
} scb_attachment;
SCB_RECORD_SIZE(scb_attachment, 112);

#endif
