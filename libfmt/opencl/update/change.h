/* What every change to a loaded scene goes through, whatever it changes. */
#ifndef SCB_OPENCL_UPDATE_CHANGE_H
#define SCB_OPENCL_UPDATE_CHANGE_H

#include "base/parallel.h"
#include "opencl/core/loaded.h"

/* Takes the scene's lock and waits for its queues. Unless that fails, call scb_resume_scene with
 * the status of what was done, which it returns.
 *
 * A change checks, allocates and compiles all that it needs, and then sets gpu->has_written as it
 * first alters what kernels see. From there on only the device can fail. If it does, the scene is
 * half changed, and refuses all use. */
scb_status scb_pause_scene(scb_cl_scene *gpu, scb_error *err);
scb_status scb_resume_scene(scb_cl_scene *gpu, scb_status status);

/* scb_pause_scene for a change to instances or meshes, whose room it makes ready. */
scb_status scb_begin_change(scb_cl_scene *gpu, scb_error *err);

/* An error unless a caller's buffer, which may be NULL, is of the scene's context. */
scb_status scb_check_context(const scb_cl_scene *gpu, cl_mem buffer, const char *name,
                             scb_error *err);

/* Puts the device's cameras and lights where the pose takes the host's. */
scb_status scb_pose_attachments(scb_cl_scene *gpu, const struct scb_posed_rig *rig, scb_error *err);

/* Pinned memory, which a GPU reads at the bus's speed, for one host array of a change. It is kept
 * for the next change. Zero it to start, and release its buffer to end. */
typedef struct scb_stage {
    cl_mem buffer;
    uint64_t size_bytes;
} scb_stage;

/* Gives the stage's memory to fill; the size may not be 0. Closing gives `status`, that of the
 * filling, unless only closing fails. */
scb_status scb_open_stage(scb_cl_scene *gpu, scb_stage *stage, uint64_t size_bytes, void **bytes,
                          scb_error *err);
scb_status scb_close_stage(scb_cl_scene *gpu, const scb_stage *stage, void *bytes,
                           scb_status status, scb_error *err);

/* scb_parallel_for, with as many threads as copying that many rows is worth. */
scb_status scb_fill_rows(scb_block_fn *fill, void *context, uint64_t count, size_t row_bytes,
                         scb_error *err);

/* The context of a function that fills a stage. */
typedef struct scb_staging {
    const scb_cl_scene *gpu;
    const void *source;
    void *rows;
} scb_staging;

/* Has `fill` write the rows, and gives the stage's buffer. Gives NULL if there is nothing to send.
 */
scb_status scb_stage_rows(scb_cl_scene *gpu, scb_stage *stage, const void *source, uint64_t count,
                          size_t row_bytes, scb_block_fn *fill, cl_mem *out, scb_error *err);
/* The same for 32-bit words that need no conversion. */
scb_status scb_stage_words(scb_cl_scene *gpu, scb_stage *stage, const void *words, uint64_t count,
                           cl_mem *out, scb_error *err);

#endif
