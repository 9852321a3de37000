/* Putting a scene on an OpenCL device, and tracing it there. Threads may share a loaded scene.
 *
 * Rays in a cl_mem, and all that a kernel sees, are relative to the scene's origin
 * (scb_cl_info). The calls that take host arrays speak the source's coordinates. */
#ifndef SCB_OPENCL_H
#define SCB_OPENCL_H

#include <sceneblob/builder.h>
#include <sceneblob/device_records.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

typedef struct scb_cl_device {
    cl_device_id id;
    uint64_t type; /* CL_DEVICE_TYPE_* */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    uint32_t compute_units;
    uint32_t shares_host_memory; /* 1: scenes are used in place, with no copy. */
    char name[128];
    char platform[128];
    char driver[128];
} scb_cl_device;

/* Counts the devices of all platforms, and describes the first `capacity`. Finding none is an
 * error that says what to install. */
SCB_API scb_status scb_cl_list_devices(scb_cl_device *devices, uint32_t capacity, uint32_t *count,
                                       scb_error *err);

/* `choice` is "cpu", "gpu", a position in the list, or NULL or "" for the best GPU on any
 * platform, else a CPU device. Only a position can choose a device that is refused. */
SCB_API scb_status scb_cl_choose_device(const char *choice, scb_cl_device *out, scb_error *err);

/* Tests the device and its driver on rays whose hits are known, unless the verdict is remembered.
 * SCB_ERR_UNSUPPORTED: its answers are wrong, and scb_cl_load refuses it. Any other error: the test
 * could not run this time. Choosing and loading call this themselves. */
SCB_API scb_status scb_cl_check_device(cl_device_id device, scb_error *err);

/* For programs with no context of their own: an in-order queue with profiling, in a new context.
 * Release both. */
SCB_API scb_status scb_cl_create_queue(cl_device_id device, cl_context *context,
                                       cl_command_queue *queue, scb_error *err);

/* ---- Loading ---- */

typedef struct scb_cl_scene scb_cl_scene;

enum {
    SCB_CL_LOAD_SCENE_INDEX = 1, /* Trace `scene_index` rather than the default scene. */
    SCB_CL_LOAD_STREAM = 2,      /* Copy the scene even to a device that could use it in place. */
    SCB_CL_LOAD_NO_MOTION = 4,   /* Keep no room for changing instances or meshes. */
    SCB_CL_LOAD_EDITABLE = 8,    /* Copy the file, for the calls of editing.h. */
    /* The same, and give each image texels of its own, as RGBA, so that they can be set. */
    SCB_CL_LOAD_EDITABLE_TEXELS = 16,
    /* For an animated scene that will be posed at once: build no BVH for its stored pose. */
    SCB_CL_LOAD_NO_BAKING = 32
};

/* The leaf cache spends 64 bytes of device memory a leaf on faster tracing, or 112 if positions
 * have residuals. AUTO: on discrete GPUs, if it fits. */
enum { SCB_LEAF_CACHE_AUTO = 0, SCB_LEAF_CACHE_ON = 1, SCB_LEAF_CACHE_OFF = 2 };

/* NULL and {0} select the defaults. */
typedef struct scb_cl_load_options {
    uint32_t flags;
    uint32_t scene_index;
    uint32_t leaf_cache;
    /* SCB_FEATURE_* to turn on though the scene has no need, so that one program serves several
     * scenes. */
    uint32_t extra_features;
    uint32_t thread_count; /* 0: as many as help. */
    /* Room for instances that are added later (motion.h). 0: 1024 if any instance is movable. */
    uint32_t spare_instances;
    uint64_t max_buffer_bytes; /* Lowers the device's limit on one buffer. */
    uint64_t max_device_bytes; /* Lowers the device's memory size. */
    /* The typed tables that get a copy of their own to change: names, then NULL. Or NULL. */
    const char *const *writable_tables;
} scb_cl_load_options;

/* Loads the scene on the device of `queue`, which also runs whatever later calls give no queue
 * of their own. The scene is ready for any queue of the context on return, and may be closed at
 * once. On failure *out is NULL. */
SCB_API scb_status scb_cl_load(const scb_scene *scene, cl_command_queue queue,
                               const scb_cl_load_options *options, scb_cl_scene **out,
                               scb_error *err);

/* Room for meshes that are added or grow (meshes.h), beyond what the deformable ones have. */
typedef struct scb_cl_room {
    uint32_t spare_vertices;
    uint32_t spare_triangles;
    uint64_t spare_meshes; /* 0: 64 if there are spare triangles. */
    uint64_t spare[8];
} scb_cl_room;

/* scb_cl_load with that room, or with none for NULL. */
SCB_API scb_status scb_cl_load_with(const scb_scene *scene, cl_command_queue queue,
                                    const scb_cl_load_options *options, const scb_cl_room *room,
                                    scb_cl_scene **out, scb_error *err);

/* Kernels that are already enqueued finish unharmed. */
SCB_API void scb_cl_unload(scb_cl_scene *gpu);

typedef struct scb_cl_info {
    double origin[3]; /* Source coordinates = device coordinates + origin. */
    uint64_t device_bytes;
    uint32_t features; /* SCB_FEATURE_* */
    uint32_t scene_index;
    uint32_t buffer_count;
    uint32_t in_place; /* 1: the device reads the scene's own memory. */
    /* Spent so far on filling the leaf cache, which waits for the first bound kernel. */
    double leaf_cache_seconds;
} scb_cl_info;

SCB_API void scb_cl_get_info(scb_cl_scene *gpu, scb_cl_info *out);

/* These are valid until scb_cl_unload. The device's limits are as the load options set them. */
SCB_API const scb_scene *scb_cl_get_scene(const scb_cl_scene *gpu);
SCB_API cl_command_queue scb_cl_get_queue(const scb_cl_scene *gpu);
SCB_API const scb_cl_device *scb_cl_get_device(const scb_cl_scene *gpu);

/* ---- Your own kernels ---- */

typedef struct scb_cl_build_options {
    const char *compiler_options; /* Added to the library's. */
    const char *source_name;      /* Names the source in the log. */
    /* Unless NULL, receives the compiler's whole log, or NULL. Release it with scb_cl_free_text. */
    char **log;
} scb_cl_build_options;

/* Builds `source`, which may #include "sceneblob.cl" and the files in "sceneblob/". The program
 * serves every scene of the context with the same features. The message of a failure holds the
 * compiler's first errors. */
SCB_API scb_status scb_cl_build_program(scb_cl_scene *gpu, const char *source,
                                        const scb_cl_build_options *options, cl_program *out,
                                        scb_error *err);

/* For building a program yourself: `source` with the library's files in place of their #include
 * lines, to be released with scb_cl_free_text. `source_name` may be NULL. */
SCB_API scb_status scb_cl_expand_source(const char *source, const char *source_name, char **out,
                                        scb_error *err);
/* The options that such a build needs; valid until scb_cl_unload. */
SCB_API const char *scb_cl_compiler_options(const scb_cl_scene *gpu);
SCB_API void scb_cl_free_text(char *text);

/* Fills the kernel's SCB_SCENE_ARGS, which start at argument `first_index`. A program that was
 * built for other features, or with another version of the library, is an error. */
SCB_API scb_status scb_cl_set_scene_args(scb_cl_scene *gpu, cl_kernel kernel, uint32_t first_index,
                                         scb_error *err);

/* ---- Typed tables ---- */

/* Rows in the stored layout, which is that of the generated header's structs. Both calls go through
 * the scene's queue, and block. Only a writable table may be written; the file never changes. */
SCB_API scb_status scb_cl_write_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                                     uint64_t row_count, const void *rows, scb_error *err);
SCB_API scb_status scb_cl_read_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                                    uint64_t row_count, void *rows, scb_error *err);

/* ---- Batches in device memory ---- */

enum {
    SCB_CL_USE_MASK = 1,    /* Without it, all instances are seen; `mask` must be unset. */
    SCB_CL_NO_INTERVAL = 2, /* Host rays are origin and direction only: t from 0 to infinity. */
    /* A cl_mem's rows are scb_far_ray or scb_far_point. A closest point's position is then an
     * offset from the row's `point.position`. */
    SCB_CL_FAR_ROWS = 256
};

#define SCB_CL_MAX_BATCH_ROWS 0x80000000U

/* Rows `first` to `first + count` of each buffer. A ray sees the instances that share a bit with
 * `mask` and, if there are `masks`, with its own too. */
typedef struct scb_cl_batch {
    cl_mem rays;    /* scb_ray */
    cl_mem results; /* scb_hit, or for scb_cl_occluded one byte, 0 or 1. */
    cl_mem masks;   /* uint32_t, or NULL. */
    uint32_t first;
    uint32_t count;
    uint32_t flags;
    uint32_t mask;
    cl_command_queue queue; /* NULL: the scene's. */
    const cl_event *wait_list;
    uint32_t wait_count;
    uint32_t reserved;
} scb_cl_batch;

/* These enqueue and return; the first call builds the kernels. `done` may be NULL. */
SCB_API scb_status scb_cl_intersect(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_event *done,
                                    scb_error *err);
SCB_API scb_status scb_cl_occluded(scb_cl_scene *gpu, const scb_cl_batch *batch, cl_event *done,
                                   scb_error *err);

/* The same for a queue of rays whose length lies on the device. When the batch runs, it takes as
 * many rows as the uint32_t in row `count_index` of `counts` says, but at most its own `count`. */
SCB_API scb_status scb_cl_intersect_counted(scb_cl_scene *gpu, const scb_cl_batch *batch,
                                            cl_mem counts, uint32_t count_index, cl_event *done,
                                            scb_error *err);
SCB_API scb_status scb_cl_occluded_counted(scb_cl_scene *gpu, const scb_cl_batch *batch,
                                           cl_mem counts, uint32_t count_index, cl_event *done,
                                           scb_error *err);

/* A picture whose rays the device makes itself, as scb_lens_ray does. */
typedef struct scb_cl_view {
    scb_camera camera; /* Relative to the scene's origin, as a scene's own cameras are. */
    scb_lens lens;     /* Zeros: a centred pinhole. */
    uint32_t width;
    uint32_t height;
    uint32_t reserved;
    /* Four floats in [0, 1) for each pixel: a point of the pixel, then one of the lens. NULL: the
     * centres of both. */
    cl_mem samples;
    uint64_t spare[8];
} scb_cl_view;

/* scb_cl_intersect for a picture's rays, which it traces in tiles. The batch has a row for each
 * pixel, line by line from the top left: `first` is 0 and `count` is width * height. Unless it is
 * NULL, `rays` receives the rays. */
SCB_API scb_status scb_cl_intersect_camera(scb_cl_scene *gpu, const scb_cl_view *view,
                                           const scb_cl_batch *batch, cl_event *done,
                                           scb_error *err);

/* ---- Batches in host memory ---- */

/* Any number of rays, in the source's coordinates. arrays.h has the general form. */
typedef struct scb_cl_host_rays {
    const void *rays;      /* Packed rows of ox oy oz tmin dx dy dz tmax. */
    const uint32_t *masks; /* Or NULL. */
    uint64_t count;
    uint32_t type; /* SCB_FLOAT32 or SCB_FLOAT64. */
    uint32_t flags;
    uint32_t mask;
    uint32_t reserved;
    double *device_seconds; /* As in scb_cl_arrays. */
} scb_cl_host_rays;

/* These return when the results are there. */
SCB_API scb_status scb_cl_intersect_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays,
                                         scb_hit *hits, scb_error *err);
SCB_API scb_status scb_cl_occluded_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays,
                                        uint8_t *occluded, scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
