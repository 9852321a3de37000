/* What a loaded scene keeps in order to move instances. The scene's lock guards it. */
#ifndef SCB_OPENCL_UPDATE_STATE_H
#define SCB_OPENCL_UPDATE_STATE_H

#include "base/affine.h"
#include "bvh/layout/roots.h"
#include "container/residuals.h"
#include "opencl/memory/regions.h"
#include "opencl/programs/programs.h"
#include "opencl/update/change.h"
#include "records/motion.h"

#include <sceneblob/motion.h>

typedef struct scb_cl_motion {
    const scb_tables *tables;
    uint32_t file_instance_count;
    uint32_t file_path_count;
    uint32_t spare_count;  /* Rows for added instances, and as many for their paths. */
    uint32_t *paths_below; /* For each list. */
    uint64_t work_offset;
    uint64_t instances_address; /* Of the copies that take the tables' place. */
    uint64_t transforms_address;
    uint64_t residuals_address; /* In use once `is_far`. */
    scb_motion_layout layout;

    /* The rest is filled at the first change, so that a scene that never moves costs no time. */
    bool started;
    bool is_broken; /* A change failed halfway, so the movable tree is out of use. */
    bool has_origins;
    bool is_far; /* The device keeps residuals. */
    scb_target_tree *trees;
    uint32_t *leading;        /* The instances that a path goes through, list by list. */
    uint32_t *first_leading;  /* For each list, and one more. */
    uint32_t file_stack_size; /* The most that a bottom-level tree of the file's paths takes. */
    uint32_t stack_size;      /* The same with the added instances. */

    scb_instance *spare;       /* The added rows; a free one is not movable. */
    scb_added_instance *added; /* In rising order of placements. */
    uint32_t added_count;
    uint32_t next_placement;

    scb_stage staged_ids, staged_transforms, staged_residuals, staged_masks;
} scb_cl_motion;

/* An instance's row as the file has it, or as it was added. */
static inline const scb_instance *scb_motion_instance(const scb_cl_motion *m, uint32_t instance)
{
    return instance < m->file_instance_count ? &m->tables->instances.items[instance]
                                             : &m->spare[instance - m->file_instance_count];
}

/* ---- room.c ---- */

/* Fills the reserved room. From then on, kernels read instances and transforms there. */
scb_status scb_start_motion(scb_cl_scene *gpu, scb_error *err);

/* From now on, moves keep their residuals. */
scb_status scb_start_far_motion(scb_cl_scene *gpu, scb_error *err);

static inline bool scb_translates_far(const scb_affine *map)
{
    return fabs(map->rows[0][3]) >= SCB_FAR_DISTANCE || fabs(map->rows[1][3]) >= SCB_FAR_DISTANCE ||
           fabs(map->rows[2][3]) >= SCB_FAR_DISTANCE;
}

/* ---- paths.c ---- */

/* Fills paths_below; a count past the limit stays just past it. */
#define SCB_MAX_PATHS (1U << 28)
void scb_count_paths(scb_cl_motion *m);

/* The paths that end at an instance, or go through it. */
uint64_t scb_paths_through(const scb_cl_motion *m, const scb_instance *instance);

/* Sends the paths of the file's instances. */
scb_status scb_send_file_paths(scb_cl_scene *gpu, scb_error *err);

/* Sends the first `count` added instances and their paths, unless they are refused. */
scb_status scb_send_added(scb_cl_scene *gpu, uint32_t count, scb_error *err);

/* ---- rebuild.c ---- */

/* Clears the counters, and starts a chain of kernels that take the layout first. */
scb_status scb_start_building(scb_cl_scene *gpu, scb_cl_chain *chain, scb_error *err);

/* An error unless a top-level tree over so many paths fits the traversal's stack. */
scb_status scb_check_depth(uint32_t path_count, uint32_t bottom_stack_size, scb_error *err);

/* Builds the movable tree from the device's instances, and makes the traversal use it. */
scb_status scb_rebuild(scb_cl_scene *gpu, double *seconds, scb_error *err);

/* ---- moves.c ---- */

/* Stores the changes, or refuses them all. */
scb_status scb_store_moves(scb_cl_scene *gpu, const scb_cl_moves *moves, bool removes,
                           scb_error *err);

/* ---- lookup.c ---- */

/* Turns the transform of instance `id`, whose row is `instance`, from the source's coordinates to
 * those between the origins of its target and its list; with a `sign` of -1, the other way. */
void scb_shift_by_origins(const scb_cl_scene *gpu, uint32_t id, const scb_instance *instance,
                          double sign, scb_affine *map);

/* The error for an instance of the file that is not marked movable. */
scb_status scb_refuse_fixed(const scb_scene *scene, uint32_t instance, scb_error *err);

#endif
