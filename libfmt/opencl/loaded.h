/* A loaded scene, as the files of this folder see it. */
#ifndef SCB_OPENCL_LOADED_H
#define SCB_OPENCL_LOADED_H

#include "base/error.h"
#include "records/batches.h"
#include "records/directory.h"

#include <sceneblob/opencl.h>

#include <pthread.h>
#include <stdbool.h>

typedef struct scb_cl_library_kernel scb_cl_library_kernel;

struct scb_cl_scene {
    scb_scene *scene;       /* Retained. */
    cl_command_queue queue; /* Retained, and with it the context. */
    cl_context context;
    scb_cl_device device; /* Its limits are lowered as the options ask. */
    uint32_t features;
    uint32_t compute_capability; /* 0 unless the device is NVIDIA's. */
    bool in_place;
    double origin[3];
    char compiler_options[64];

    uint64_t image_bytes;
    uint64_t work_bytes;
    uint64_t leaf_cache_offset;
    uint32_t image_buffer_count;
    uint32_t buffer_count; /* The image's buffers, then the work region's; the rest are NULL. */
    cl_mem buffers[SCB_MAX_PAGES];
    scb_directory directory;
    cl_mem directory_buffer;
    struct scb_cl_user_table *user_tables;
    uint64_t user_tables_offset;

    pthread_mutex_t lock; /* Recursive. Guards all below. */
    bool leaf_cache_filled;
    double leaf_cache_seconds;
    scb_cl_library_kernel *kernels;
    struct scb_cl_motion *motion; /* NULL if nothing can move. */
};

/* ---- Errors (call.c) ---- */

scb_status scb_cl_fail(cl_int code, const char *action, scb_error *err);

/* SCB_OK for CL_SUCCESS; else an error that reads "cannot <action>: <name of the code>". */
static inline scb_status scb_cl_check(cl_int code, const char *action, scb_error *err)
{
    if (code == CL_SUCCESS)
        return SCB_OK;
    scb_cl_fail(code, action, err);
    return SCB_ERR_OPENCL;
}

/* Waits for the event and releases it. Adds its time on the device to *seconds unless NULL. */
scb_status scb_cl_finish_event(cl_event event, double *seconds, scb_error *err);
/* The same for all events that are not NULL, which it sets to NULL. `status` is that of the work
 * that made them, and the first failure is returned. */
scb_status scb_cl_finish_events(cl_event *events, size_t count, scb_status status, double *seconds,
                                scb_error *err);

/* ---- Steps of a load (devices.c, regions.c, upload.c) ---- */

scb_status scb_cl_describe_device(cl_device_id id, scb_cl_device *out, scb_error *err);

/* Decides on paging, once the work region's size is known; an error if the scene cannot fit. */
scb_status scb_cl_plan_regions(scb_cl_scene *gpu, scb_error *err);
scb_status scb_cl_create_regions(scb_cl_scene *gpu, scb_error *err);

/* Copies the image into its buffers, and checks what is not checked yet. */
scb_status scb_cl_upload(scb_cl_scene *gpu, const scb_cl_load_options *options, scb_error *err);

/* ---- Moving instances (motion/) ---- */

scb_status scb_cl_reserve_motion(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                 scb_error *err);
/* Fills in the directory's addresses, once the buffers exist. */
void scb_cl_place_motion(scb_cl_scene *gpu);
void scb_cl_release_motion(scb_cl_scene *gpu);

/* ---- Plain buffers (regions.c) ---- */

scb_status scb_cl_create_buffer(const scb_cl_scene *gpu, cl_mem_flags flags, uint64_t size_bytes,
                                const void *host_bytes, cl_mem *out, scb_error *err);
/* These two block on the scene's queue. */
scb_status scb_cl_read_buffer(const scb_cl_scene *gpu, cl_mem buffer, uint64_t offset, void *bytes,
                              uint64_t size_bytes, scb_error *err);
scb_status scb_cl_write_buffer(const scb_cl_scene *gpu, cl_mem buffer, uint64_t offset,
                               const void *bytes, uint64_t size_bytes, scb_error *err);
/* NULL is harmless. */
void scb_cl_release_buffer(cl_mem buffer);

/* ---- Pinned memory (staging.c) ---- */

typedef struct scb_cl_pinned {
    cl_mem buffer;
    char *bytes;
    size_t size_bytes;
} scb_cl_pinned;

/* Call scb_cl_unpin afterwards, also after a failure. */
scb_status scb_cl_pin(const scb_cl_scene *gpu, size_t size_bytes, scb_cl_pinned *out,
                      scb_error *err);
/* Gives `status`, that of the work done with the memory, unless only unpinning fails. */
scb_status scb_cl_unpin(const scb_cl_scene *gpu, scb_cl_pinned *pinned, scb_status status,
                        scb_error *err);

#define SCB_CL_SLOT_BYTES ((size_t)2 << 20)

/* Writes `from` to the start of the buffer or, if that is NULL, reads it into `to`, and blocks.
 * It uses a thread for each slot of `pinned`; if that is zeroed, the driver copies. */
scb_status scb_cl_transfer(const scb_cl_scene *gpu, const scb_cl_pinned *pinned, cl_mem buffer,
                           size_t size_bytes, const void *from, void *to, scb_error *err);

/* ---- The work region (regions.c) ----
 *
 * Its size is fixed by the load, since bound kernels hold its buffers: reserve room from
 * reserve_work() in load.c, and fill it from fill_work() there. Offsets count from its start. */

/* Gives the offset of uninitialised room, a multiple of 128. */
uint64_t scb_cl_reserve(scb_cl_scene *gpu, uint64_t size_bytes);

/* What the directory and kernels call that offset. Known once the buffers exist. */
uint64_t scb_cl_work_address(const scb_cl_scene *gpu, uint64_t offset);

/* These take device addresses, span pages, and block on the scene's queue. Only the work region
 * may be written. */
scb_status scb_cl_write(scb_cl_scene *gpu, uint64_t address, const void *bytes, uint64_t size_bytes,
                        scb_error *err);
scb_status scb_cl_read(scb_cl_scene *gpu, uint64_t address, void *bytes, uint64_t size_bytes,
                       scb_error *err);

/* scb_cl_write, but `bytes` are in use until *done, and a size of 0 is not allowed. */
scb_status scb_cl_start_write(scb_cl_scene *gpu, uint64_t address, const void *bytes,
                              uint64_t size_bytes, cl_event *done, scb_error *err);

/* Sends gpu->directory to the device, and blocks. The load does so after fill_work(). */
scb_status scb_cl_write_directory(scb_cl_scene *gpu, scb_error *err);

/* ---- The library's own kernels (launch.c) ---- */

typedef struct scb_cl_argument {
    size_t size_bytes;
    const void *value;
} scb_cl_argument;

/* clang-format off */
#define SCB_CL_BUFFER(memory) {sizeof(cl_mem), &(memory)}
#define SCB_CL_VALUE(value) {sizeof(value), &(value)}
/* clang-format on */

typedef struct scb_cl_launch {
    const char *file;   /* An embedded file, such as "batches/rays.cl". Must outlive the scene. */
    const char *kernel; /* Likewise. Its parameters are `arguments`, then SCB_SCENE_ARGS. */
    const scb_cl_argument *arguments;
    uint32_t argument_count;
    size_t first_item;      /* The global offset. */
    size_t item_count;      /* Rounded up to whole groups, so the kernel must idle the excess. */
    size_t group_size;      /* 0: one that suits the device. */
    cl_command_queue queue; /* NULL: the scene's. */
    const cl_event *wait_list;
    uint32_t wait_count;
} scb_cl_launch;

/* Enqueues a kernel, or with no items a marker. Each file is built on first use, and kept.
 * `done` may be NULL. */
scb_status scb_cl_enqueue(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_event *done,
                          scb_error *err);

/* The same for a kernel that has its scene arguments; `file` and `kernel` are not used. */
scb_status scb_cl_enqueue_kernel(scb_cl_scene *gpu, cl_kernel kernel, const scb_cl_launch *launch,
                                 cl_event *done, scb_error *err);

void scb_cl_release_kernels(scb_cl_scene *gpu);

/* ---- Typed tables (user_tables.c) ---- */

scb_status scb_cl_reserve_user_tables(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                      scb_error *err);
scb_status scb_cl_fill_user_tables(scb_cl_scene *gpu, scb_error *err);
/* An error if the program's header is for other tables, or it writes one that is read-only. */
scb_status scb_cl_check_user_tables(const scb_cl_scene *gpu, const char *kernel_names,
                                    scb_error *err);
/* What follows `prefix` in the name of one of a program's kernels, or NULL (bind.c). */
const char *scb_cl_find_kernel(const char *names, const char *prefix);

/* ---- Batches (batch.c, host_batch.c) ---- */

/* An error unless `buffer` holds `row_count` rows; `name` says which buffer it is. */
scb_status scb_cl_check_rows(cl_mem buffer, uint64_t row_count, size_t row_bytes, const char *name,
                             scb_error *err);

/* A kernel whose parameters are the rays or points, the results, the end row, the mask, the masks,
 * any extras and SCB_SCENE_ARGS. */
enum { SCB_CL_MAX_EXTRAS = 4 };
typedef struct scb_cl_batch_kernel {
    const char *file;
    const char *name;
    size_t group_size; /* 0: a work-item for each row. */
    size_t item_count; /* With a group size. */
    bool takes_points;
    size_t result_bytes;
    scb_cl_argument extras[SCB_CL_MAX_EXTRAS];
} scb_cl_batch_kernel;

/* An error unless the batch's buffers hold its rows. */
scb_status scb_cl_check_batch(const scb_cl_batch_kernel *kernel, const scb_cl_batch *batch,
                              scb_error *err);

/* Checks the batch's buffers, and enqueues a work-item for each row. */
scb_status scb_cl_enqueue_batch(scb_cl_scene *gpu, const scb_cl_batch_kernel *kernel,
                                const scb_cl_batch *batch, cl_event *done, scb_error *err);

/* One kind of query on host rays. */
typedef struct scb_cl_host_query {
    size_t result_bytes; /* For each ray. */
    /* Enqueues the query on a part of the rays. */
    scb_status (*enqueue)(scb_cl_scene *gpu, const scb_cl_batch *batch, const void *user,
                          cl_event *done, scb_error *err);
    /* Rays from far away are moved closer before they are rounded to float32: this adds the
     * distance back to one ray's results. NULL if they hold no distance. */
    void (*add_distance)(void *result, double distance, const void *user);
    void *user;
    bool takes_points;
    /* For results of no fixed size. Unless NULL, it takes the place of `enqueue`, of the reading
     * and of `add_distance`; `distances` has one for each ray, or is NULL. */
    scb_status (*run_part)(const scb_cl_batch *batch, const double *distances, void *user,
                           scb_error *err);
} scb_cl_host_query;

/* Converts, sends and traces the rays in parts that fit the device, and reads the results. */
scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_host_rays *rays, void *results, scb_error *err);

#endif
