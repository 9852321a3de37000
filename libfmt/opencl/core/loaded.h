/* What all parts of a loaded scene share. load.c puts the parts together; each part uses only
 * those before it: core, memory, programs, batches, host, update. */
#ifndef SCB_OPENCL_CORE_LOADED_H
#define SCB_OPENCL_CORE_LOADED_H

#include "container/tables.h"
#include "opencl/core/call.h"
#include "records/directory.h"

#include <pthread.h>
#include <stdatomic.h>

/* The branch of kernels/arch that programs are built with. */
typedef enum scb_cl_arch { SCB_CL_PORTABLE, SCB_CL_CPU, SCB_CL_NVIDIA } scb_cl_arch;

struct scb_cl_scene {
    scb_scene *scene; /* Retained. */
    const scb_tables *tables;
    uint32_t root_list;
    double origin[3];
    cl_command_queue queue; /* Retained. */
    cl_context context; /* Retained too: on Intel's CPU runtime, a queue does not keep it valid. */
    scb_cl_device device;          /* Its limits are lowered as the options ask. */
    uint32_t compute_capability;   /* 0 unless the device is NVIDIA's. */
    bool has_watchdog;             /* The system may reset the device during a long launch. */
    const char *sub_group_options; /* Those that let a program use sub-groups, or NULL. */
    scb_cl_arch arch;
    uint32_t features;
    bool in_place;
    bool has_changing_meshes;
    _Atomic bool is_far; /* Host rays and points need their residuals. A move may set it. */
    double far_distance; /* See scb_far_distance. */
    uint64_t image_bytes;
    uint64_t work_bytes;
    uint32_t buffer_count; /* Of both regions. */
    scb_directory directory;

    /* Recursive. Held to enqueue a library kernel, and throughout a change to the scene. */
    pthread_mutex_t lock;
    uint32_t *placers;         /* Under the lock. The instance that places each list, or NULL. */
    double leaf_cache_seconds; /* Under the lock. */
    bool skips_links;          /* Under the lock. No ray can reach an instance leaf for now. */
    bool has_written; /* Under the lock. The change in hand has altered what kernels see. */
    _Atomic bool is_half_changed; /* The device failed during a change. That is for good. */
    bool has_closed_mask;         /* Under the lock. */
    _Atomic uint32_t closed_mask; /* As in scb_hot_fields. */

    /* Each part's private state. */
    struct scb_cl_regions *regions;
    struct scb_cl_user_tables *user_tables;
    struct scb_cl_programs *programs;
    struct scb_cl_pace *paces;
    struct scb_cl_lanes *lanes;
    struct scb_cl_baked *baked; /* Only during the load. */
    struct scb_cl_skinning *skinning;
    struct scb_posed_rig *pose;       /* The latest, or NULL. */
    struct scb_cl_editable *editable; /* NULL unless `scene` is its own copy. */
    struct scb_cl_motion *motion;     /* NULL if nothing can move. */
};

/* For every call whose answer would be wrong in a scene that is half changed. */
static inline scb_status scb_cl_check_whole(const scb_cl_scene *gpu, scb_error *err)
{
    if (!atomic_load(&gpu->is_half_changed))
        return SCB_OK;
    return scb_fail(err, SCB_ERR_OPENCL,
                    "the device failed in the middle of a change to this scene: load it again");
}

enum { SCB_CL_MAX_DEVICES = 128 }; /* No more are listed. */

scb_status scb_cl_describe_device(cl_device_id id, scb_cl_device *out, scb_error *err);

/* Fills the fields from `queue` to `sub_group_options`. */
scb_status scb_cl_adopt_queue(scb_cl_scene *gpu, cl_command_queue queue,
                              const scb_cl_load_options *options, scb_error *err);

#endif
