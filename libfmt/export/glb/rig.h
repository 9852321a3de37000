/* Animation in a GLB. A rig node is written once for each place of its list, and the n-th copy of a
 * skinned mesh goes with the n-th copy of its joints. */
#ifndef SCB_EXPORT_GLB_RIG_H
#define SCB_EXPORT_GLB_RIG_H

#include "export/glb/glb.h"

/* The glTF nodes of one copy of a rig node. */
typedef struct glb_rig_copy {
    uint32_t contents;     /* Its space is that of the instance's target, origin subtracted. */
    uint32_t first_double; /* Empty children of that, for a skin that has the joint repeatedly. */
} glb_rig_copy;

typedef struct glb_rig_node {
    SCB_ARRAY(glb_rig_copy) copies;
    SCB_ARRAY(uint32_t) animated; /* The glTF nodes that its channels drive. */
    uint32_t list;
    uint32_t root; /* The node at the top of its parents. */
    uint32_t double_count;
    glb_items items; /* Its children among the scene's. */
    uint32_t uses;   /* Within the skin at hand. */
    bool is_animated;
} glb_rig_node;

typedef struct glb_deformer {
    SCB_ARRAY(uint32_t) nodes; /* Those that hold the mesh. */
    /* Some vertex has no joint, which glTF forbids. It gets the deformer's own node as one. */
    bool has_loose_vertices;
} glb_deformer;

typedef struct glb_skin {
    uint32_t deformer;
    uint32_t copy;
} glb_skin;

typedef struct glb_rig {
    const scb_rig_node *records;
    const scb_deformer *deformer_records;
    const scb_joint *joints;
    const scb_attachment *attachments;
    glb_rig_node *nodes;
    glb_deformer *deformers;
    uint32_t *node_of_instance; /* These three hold SCB_NONE where there is none. */
    uint32_t *deformer_of_mesh;
    uint32_t *attachment_of_item;
    uint8_t *list_uses;        /* In the scene being written: 0, 1, or 2 for more. */
    scb_affine *list_to_scene; /* Of each list that is used once. */
    SCB_ARRAY(glb_skin) skins;
    bool needs_one_root; /* For glTF wants the joints of a skin to have a common ancestor. */
} glb_rig;

/* rig.c */

/* Leaves glb->rig NULL unless the scene has animation. */
scb_status glb_plan_rig(glb_writer *glb);
void glb_free_rig(glb_writer *glb);
/* Sets `list_uses` and `list_to_scene`, if any attachment needs them. */
void glb_follow_lists(const glb_writer *glb, uint32_t root_list);
/* The origin of the mesh or list that an instance places. */
const double *glb_target_origin(const export_job *job, uint32_t instance);

static inline uint32_t glb_rig_node_of(const glb_writer *glb, uint32_t instance)
{
    return glb->rig ? glb->rig->node_of_instance[instance] : SCB_NONE;
}

static inline uint32_t glb_deformer_of(const glb_writer *glb, uint32_t mesh)
{
    return glb->rig ? glb->rig->deformer_of_mesh[mesh] : SCB_NONE;
}

/* A deformer's joints, with the one for loose vertices. */
static inline uint32_t glb_joint_count(const glb_rig *rig, uint32_t deformer)
{
    return rig->deformer_records[deformer].joint_count +
           rig->deformers[deformer].has_loose_vertices;
}

static inline bool glb_influence_counts(const scb_deformer *deformer, scb_influence influence)
{
    return influence.weight > 0 && isfinite(influence.weight) &&
           influence.joint < deformer->joint_count;
}

scb_joint glb_joint(const glb_rig *rig, uint32_t deformer, uint32_t index);

/* deformers.c */

/* A copy of a deformer's bind positions, normals or tangents (`array` 0, 1 or 2), or of a target's
 * offsets, as glTF has them. NULL if memory runs out. */
float *glb_copy_shape(glb_writer *glb, uint32_t deformer, uint32_t shape, uint32_t array);
/* Adds the joints and weights to the mesh's attributes. */
scb_status glb_add_influences(glb_writer *glb, uint32_t deformer);
/* Each writes its member of a primitive or a mesh, if the deformer has morph targets. */
scb_status glb_put_targets(glb_writer *glb, uint32_t deformer, bool has_tangents,
                           export_text *primitive);
void glb_put_weights(const glb_writer *glb, uint32_t deformer, export_text *mesh,
                     export_text *extras);
scb_status glb_add_skins(glb_writer *glb);

/* clips.c */

/* A quaternion that has no direction becomes the identity. */
void glb_normalise_rotation(double rotation[4]);
scb_status glb_add_clips(glb_writer *glb);

#endif
