/* Where a pose puts the rig. That is little work, and is done in double precision on the host. The
 * vertices follow from it by records/skinning.h. */
#ifndef SCB_SCENE_POSE_H
#define SCB_SCENE_POSE_H

#include "base/affine.h"
#include "container/tables.h"
#include "records/skinning.h"

#include <sceneblob/animation.h>

/* Transforms are in the source's coordinates. */
typedef struct scb_posed_node {
    scb_rig_node parts; /* Its row, with the clip's translation, rotation and scale. */
    scb_affine local;
    scb_affine world;
    scb_affine stored_world;
    uint32_t channels[3]; /* Of the pose, for translation, rotation and scale, or SCB_NONE. */
    bool is_animated;     /* By any clip of the file. */
} scb_posed_node;

/* Each array has a row for each of its table's. */
typedef struct scb_posed_rig {
    const scb_tables *tables;
    scb_posed_node *nodes;
    scb_transform *joints;
    float *weights;
} scb_posed_rig;

/* A NULL pose is the stored one. Call scb_free_posed_rig afterwards, also after a failure. */
scb_status scb_pose_rig(const scb_scene *scene, const scb_pose *pose, scb_posed_rig *out,
                        scb_error *err);
void scb_free_posed_rig(scb_posed_rig *rig);

/* The `to_scene` of an attachment's camera or light. */
scb_transform scb_pose_attachment(const scb_posed_rig *rig, const scb_attachment *attachment);

/* Makes a copy of the rig's tables, whose instances may have moved since, take their present state
 * as the stored pose. It must own its transforms, their residuals, rig nodes and morph targets. */
void scb_adopt_pose(const scb_posed_rig *rig, scb_tables *copy);

scb_skinning_job scb_plan_skinning(const scb_tables *tables, uint32_t deformer);

#endif
