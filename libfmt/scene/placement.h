/* What a path of instances adds up to. */
#ifndef SCB_SCENE_PLACEMENT_H
#define SCB_SCENE_PLACEMENT_H

#include "base/affine.h"
#include "container/descent.h"

/* Gives an instance and its transform as they are now. */
typedef scb_status scb_read_instance_fn(void *user, uint32_t index, scb_instance *instance,
                                        scb_affine *transform, scb_error *err);

/* A path whose first step is taken, since a loaded scene may have added that instance. */
typedef struct scb_placement_path {
    const scb_tables *tables;
    uint32_t root_list;
    uint32_t first_instance;
    scb_descent rest;
    scb_read_instance_fn *read;
    void *user;
} scb_placement_path;

/* Follows a path to its mesh. The results are those of scb_get_placement. */
scb_status scb_follow_path(scb_placement_path path, scb_placement_info *out, uint32_t *instances,
                           uint32_t capacity, scb_error *err);

#endif
