#include "opencl/update/change.h"

#include "opencl/host/lanes.h"
#include "opencl/update/state.h"

#include <string.h>

scb_status scb_pause_scene(scb_cl_scene *gpu, scb_error *err)
{
    pthread_mutex_lock(&gpu->lock);
    scb_status status = scb_cl_check_whole(gpu, err);
    if (status == SCB_OK)
        status = scb_cl_check(clFinish(gpu->queue), "finish a device's work", err);
    if (status == SCB_OK)
        status = scb_cl_finish_lanes(gpu, err);
    return status == SCB_OK ? SCB_OK : scb_resume_scene(gpu, status);
}

scb_status scb_resume_scene(scb_cl_scene *gpu, scb_status status)
{
    if (status != SCB_OK && gpu->has_written) {
        atomic_store(&gpu->is_half_changed, true);
        /* The caller's bound kernels cannot be refused, and must not enter a half-built tree. */
        gpu->directory.fixed_root = gpu->directory.movable_root = SCB_NONE;
        gpu->directory.added_count = 0;
        scb_cl_write_directory(gpu, NULL);
    }
    gpu->has_written = false;
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

scb_status scb_begin_change(scb_cl_scene *gpu, scb_error *err)
{
    if (!gpu->motion)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "nothing in this scene can change: mark instances SCB_INSTANCE_MOVABLE "
                        "(convert --movable) or meshes SCB_MESH_DEFORMABLE (convert --deformable), "
                        "and load it without SCB_CL_LOAD_NO_MOTION");
    SCB_TRY(scb_pause_scene(gpu, err));
    scb_status status = gpu->motion->started ? SCB_OK : scb_start_motion(gpu, err);
    return status == SCB_OK ? SCB_OK : scb_resume_scene(gpu, status);
}

scb_status scb_check_context(const scb_cl_scene *gpu, cl_mem buffer, const char *name,
                             scb_error *err)
{
    cl_context context = gpu->context;
    if (buffer)
        SCB_TRY(scb_cl_check(
            clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL),
            "inspect a buffer", err));
    if (context == gpu->context)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT, "the %s and the scene are in different contexts", name);
}

scb_status scb_open_stage(scb_cl_scene *gpu, scb_stage *stage, uint64_t size_bytes, void **bytes,
                          scb_error *err)
{
    if (stage->size_bytes < size_bytes) {
        scb_cl_release_buffer(stage->buffer);
        stage->size_bytes = 0;
        SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, size_bytes,
                                     NULL, &stage->buffer, err));
        stage->size_bytes = size_bytes;
    }
    cl_int code;
    *bytes = clEnqueueMapBuffer(gpu->queue, stage->buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                                0, size_bytes, 0, NULL, NULL, &code);
    return scb_cl_check(code, "map a buffer", err);
}

scb_status scb_close_stage(scb_cl_scene *gpu, const scb_stage *stage, void *bytes,
                           scb_status status, scb_error *err)
{
    cl_event done;
    cl_int code = clEnqueueUnmapMemObject(gpu->queue, stage->buffer, bytes, 0, NULL, &done);
    SCB_TRY(scb_cl_check(code, "write to the device", err));
    return scb_cl_finish_events(&done, 1, status, NULL, err);
}

scb_status scb_fill_rows(scb_block_fn *fill, void *context, uint64_t count, size_t row_bytes,
                         scb_error *err)
{
    enum { BLOCK_BYTES = 1 << 18, MIN_PARALLEL_BYTES = 2 << 20 };
    return scb_parallel_for(fill, context, count, BLOCK_BYTES / row_bytes,
                            count * row_bytes > MIN_PARALLEL_BYTES ? 0 : 1, err);
}

scb_status scb_stage_rows(scb_cl_scene *gpu, scb_stage *stage, const void *source, uint64_t count,
                          size_t row_bytes, scb_block_fn *fill, cl_mem *out, scb_error *err)
{
    *out = NULL;
    if (!source || count == 0)
        return SCB_OK;
    scb_staging job = {.gpu = gpu, .source = source};
    SCB_TRY(scb_open_stage(gpu, stage, count * row_bytes, &job.rows, err));
    *out = stage->buffer;
    return scb_close_stage(gpu, stage, job.rows, scb_fill_rows(fill, &job, count, row_bytes, err),
                           err);
}

static scb_status copy_words(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const scb_staging *job = context;
    memcpy((uint32_t *)job->rows + first, (const uint32_t *)job->source + first,
           (end - first) * sizeof(uint32_t));
    return SCB_OK;
}

scb_status scb_stage_words(scb_cl_scene *gpu, scb_stage *stage, const void *words, uint64_t count,
                           cl_mem *out, scb_error *err)
{
    return scb_stage_rows(gpu, stage, words, count, sizeof(uint32_t), copy_words, out, err);
}
