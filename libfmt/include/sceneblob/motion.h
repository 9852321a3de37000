/* Moving, masking, adding and removing instances of a loaded scene. The file and other loads of it
 * do not change. An instance is named by its row in SCB_TABLE_INSTANCES.
 *
 * Each call waits for the scene's queue, and returns when the scene is ready for any queue. No
 * other queue may be using the scene meanwhile.
 *
 * A call that fails changes nothing, unless the device itself fails once the change is under way.
 * Every later call on the scene is then an error, and kernels that were bound hit nothing. */
#ifndef SCB_MOTION_H
#define SCB_MOTION_H

#include <sceneblob/animation.h>
#include <sceneblob/opencl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first movable instance from `first_instance` on that has this name. */
SCB_API scb_status scb_find_movable(const scb_scene *scene, const char *name,
                                    uint32_t first_instance, uint32_t *out, scb_error *err);

/* ---- Moving and masking ---- */

/* Row i of each buffer is for one instance, which must be movable and named only once. A
 * transform leads into the instance's list, whose own instances carry it along. */
typedef struct scb_cl_moves {
    cl_mem instances;  /* uint32_t. NULL: row i is for first_instance + i. */
    cl_mem transforms; /* scb_transform, between origins as the stored ones are. NULL: kept. */
    cl_mem masks;      /* uint32_t. NULL: kept. */
    uint32_t first_instance;
    uint32_t count;
    const cl_event *wait_list;
    uint32_t wait_count;
    uint32_t reserved;
    /* Unless NULL, receives the kernels' time by device events. The queue needs profiling. */
    double *device_seconds;
} scb_cl_moves;

SCB_API scb_status scb_cl_move_instances(scb_cl_scene *gpu, const scb_cl_moves *moves,
                                         scb_error *err);

/* The same to the precision of double. `residuals` has an scb_transform for each of `transforms`,
 * with what float32 lost of it. NULL: zeros. */
SCB_API scb_status scb_cl_move_instances_far(scb_cl_scene *gpu, const scb_cl_moves *moves,
                                             cl_mem residuals, scb_error *err);

/* The same from host arrays, in the source's coordinates. */
typedef struct scb_cl_host_moves {
    const uint32_t *instances;
    const void *transforms; /* Three rows of four numbers each. */
    const uint32_t *masks;
    uint32_t first_instance;
    uint32_t count;
    uint32_t type; /* SCB_FLOAT32 or SCB_FLOAT64. */
    uint32_t reserved;
    double *device_seconds;
} scb_cl_host_moves;

SCB_API scb_status scb_cl_move_instances_host(scb_cl_scene *gpu, const scb_cl_host_moves *moves,
                                              scb_error *err);

/* ---- Names, and poses in the world ----
 * Transforms are three rows of four numbers, in the source's coordinates. An instance that the file
 * places several times has no one pose in the world, and is refused. */

/* The one instance of the loaded scene that has this name. One that lies below another of the same
 * name does not count, so of a file and its only object the outer one is found. */
SCB_API scb_status scb_cl_find_instance(scb_cl_scene *gpu, const char *name, uint32_t *out,
                                        scb_error *err);

/* From an instance's target into the world, as the device now has it. */
SCB_API scb_status scb_cl_get_world_transform(scb_cl_scene *gpu, uint32_t instance,
                                              double *transform, scb_error *err);

/* Gives the transforms that put instances at these poses in the world, if one call of
 * scb_cl_move_instances_host sets them all. `local` may be `world`. */
SCB_API scb_status scb_cl_world_to_local(scb_cl_scene *gpu, const uint32_t *instances,
                                         uint32_t count, const double *world, double *local,
                                         scb_error *err);

/* ---- Posing ---- */

/* Moves and deforms all that the file's clips animate, cameras and lights included. A NULL pose is
 * the stored one. */
SCB_API scb_status scb_cl_pose(scb_cl_scene *gpu, const scb_pose *pose, scb_error *err);

/* A row of the cameras table as the device now has it. */
SCB_API scb_status scb_cl_get_camera(scb_cl_scene *gpu, uint32_t row, scb_camera *out,
                                     scb_error *err);

/* ---- Adding and removing ---- */

/* Adds movable instances, without names, to the root list. A target needs a tree of its own, as
 * that of any movable instance has. Each gets placement numbers that were never used, and a row
 * past the file's; `out`, unless NULL, receives them. */
SCB_API scb_status scb_cl_add_instances_host(scb_cl_scene *gpu, const scb_instance_input *instances,
                                             uint32_t count, scb_added_instance *out,
                                             scb_error *err);
/* The same from finished buffers of scb_instance, whose `name` and `first_placement` are ignored,
 * and of scb_transform. */
SCB_API scb_status scb_cl_add_instances(scb_cl_scene *gpu, cl_mem instances, cl_mem transforms,
                                        uint32_t count, scb_added_instance *out, scb_error *err);

/* Adds instances with the `ids` that another load of the scene gave them, in the order in which it
 * did. Later additions get placement numbers from `next_placement` on, or above these. */
SCB_API scb_status scb_cl_restore_instances_host(scb_cl_scene *gpu,
                                                 const scb_instance_input *instances,
                                                 const scb_added_instance *ids, uint32_t count,
                                                 uint32_t next_placement, scb_error *err);

/* Removes movable instances for good, with all below them. Other placements keep their numbers.
 * A later addition may get the row of an instance that was added and removed. */
SCB_API scb_status scb_cl_remove_instances_host(scb_cl_scene *gpu, const uint32_t *instances,
                                                uint32_t count, scb_error *err);
/* The same from a finished buffer of uint32_t. */
SCB_API scb_status scb_cl_remove_instances(scb_cl_scene *gpu, cl_mem instances, uint32_t count,
                                           scb_error *err);

/* ---- Reading back ---- */

/* An instance as the device now has it. Unless NULL, `transform` receives three rows of four
 * numbers in the source's coordinates. */
SCB_API scb_status scb_cl_get_instance(scb_cl_scene *gpu, uint32_t instance, scb_instance *out,
                                       double *transform, scb_error *err);

/* scb_get_placement, which knows only the file, for the scene as the device now has it. */
SCB_API scb_status scb_cl_get_placement(scb_cl_scene *gpu, uint32_t placement,
                                        scb_placement_info *out, uint32_t *path,
                                        uint32_t path_capacity, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
