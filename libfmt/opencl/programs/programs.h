/* The programs of a loaded scene, and launching the library's own kernels. */
#ifndef SCB_OPENCL_PROGRAMS_PROGRAMS_H
#define SCB_OPENCL_PROGRAMS_PROGRAMS_H

#include "base/array.h"
#include "opencl/core/loaded.h"

/* Reserves the leaf cache, which takes what room is left, so call it after the other parts. */
scb_status scb_cl_start_programs(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                 scb_error *err);
/* Completes the start, once the regions exist. Before a first build, a test may call it again
 * with SCB_CL_PORTABLE. */
void scb_cl_set_arch(scb_cl_scene *gpu, scb_cl_arch arch);
void scb_cl_release_programs(scb_cl_scene *gpu);

/* Finds gpu->closed_mask, once. Only kernels that are bound afterwards get it. */
scb_status scb_cl_prepare_inside_tests(scb_cl_scene *gpu, scb_error *err);

/* PoCL compiles a kernel only when it is first launched, and has a quick cache of its own. */
bool scb_cl_compiles_on_launch(const scb_cl_scene *gpu);

typedef struct scb_cl_argument {
    size_t size_bytes;
    const void *value;
} scb_cl_argument;

/* clang-format off */
#define SCB_CL_BUFFER(memory) {sizeof(cl_mem), &(memory)}
#define SCB_CL_VALUE(value) {sizeof(value), &(value)}
#define SCB_CL_ARGUMENTS(...) ((const scb_cl_argument[]){__VA_ARGS__, {0}})
/* clang-format on */

typedef struct scb_cl_launch {
    const char *file;   /* An embedded file, such as "batches/rays.cl". Must outlive the scene. */
    const char *kernel; /* Likewise. */
    /* The kernels of the file that are built together with it, itself included, with spaces between
     * them. NULL: all. */
    const char *built_kernels;
    const char *options; /* For the compiler, beside the scene's; always the same. Or NULL. */
    const scb_cl_argument *arguments; /* Those before SCB_SCENE_ARGS, then a zeroed one. */
    size_t first_item;                /* The global offset. */
    size_t item_count;      /* Rounded up to whole groups, so the kernel must idle the excess. */
    size_t group_size;      /* 0: one that suits the device. */
    cl_command_queue queue; /* NULL: the scene's. */
    const cl_event *wait_list;
    uint32_t wait_count;
    bool traverses; /* It gains from a second build, for while gpu->skips_links. */
} scb_cl_launch;

/* Enqueues a kernel, or with no items a marker. Each kernel is built on first use, and kept.
 * `done` may be NULL. */
scb_status scb_cl_enqueue(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_event *done,
                          scb_error *err);

/* Builds the kernel now, so that enqueuing it takes no memory and no compiler. */
scb_status scb_cl_prepare_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch, scb_error *err);

/* scb_cl_enqueue for a kernel that has its scene arguments; `file` and `kernel` are not used. */
scb_status scb_cl_enqueue_kernel(scb_cl_scene *gpu, cl_kernel kernel, const scb_cl_launch *launch,
                                 cl_event *done, scb_error *err);

/* Times the library's kernels that are enqueued on one queue, which needs profiling. */
typedef struct scb_cl_stopwatch {
    cl_command_queue queue;
    double *seconds; /* Gains their time on the device. NULL: the stopwatch does nothing. */
    SCB_ARRAY(cl_event) events;
    struct scb_cl_stopwatch *next;
} scb_cl_stopwatch;

void scb_cl_start_stopwatch(scb_cl_scene *gpu, scb_cl_stopwatch *watch);
/* Waits for the kernels. Gives `status`, that of enqueuing them, unless only the timing fails. */
scb_status scb_cl_stop_stopwatch(scb_cl_scene *gpu, scb_cl_stopwatch *watch, scb_status status,
                                 scb_error *err);

/* Kernels of one file that run one after the other, on any kind of queue. Whoever starts a chain
 * finishes or releases its events. */
enum { SCB_CL_MAX_CHAINED = 96 };
typedef struct scb_cl_chain {
    scb_cl_scene *gpu;
    scb_cl_launch next; /* The file, the queue, and what the next kernel waits for. */
    uint32_t count;
    cl_event events[SCB_CL_MAX_CHAINED];
} scb_cl_chain;

scb_status scb_cl_extend_chain(scb_cl_chain *chain, const char *kernel, size_t item_count,
                               const scb_cl_argument *arguments, scb_error *err);

#endif
