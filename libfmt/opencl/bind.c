/* Giving a scene to a kernel. */
#include "base/os.h"
#include "opencl/loaded.h"
#include "opencl/source.h"

#include <stdlib.h>
#include <string.h>

const char *scb_cl_find_kernel(const char *names, const char *prefix)
{
    for (const char *at = names; (at = strstr(at, prefix)); at++)
        if (at == names || at[-1] == ';')
            return at + strlen(prefix);
    return NULL;
}

static scb_status check_stamp(const scb_cl_scene *gpu, const char *kernel_names, scb_error *err)
{
    const char *number = scb_cl_find_kernel(kernel_names, scb_cl_stamp_prefix);
    /* 1.0.0 stamped its programs with the second name. */
    if (!number && !scb_cl_find_kernel(kernel_names, "scb_stamp_") &&
        !scb_cl_find_kernel(kernel_names, "scb_features_"))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the kernel's program does not include \"sceneblob.cl\"");
    if (!number)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the kernel was built with another version of sceneblob: build it again "
                        "from its source");
    unsigned long features = strtoul(number, NULL, 0);
    if (features == gpu->features)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT,
                    "the kernel was built with SCB_FEATURES=%lu, but the scene has %u: build it "
                    "for this scene, or load both scenes with extra_features = %lu",
                    features, gpu->features, features | gpu->features);
}

static scb_status check_program(const scb_cl_scene *gpu, cl_program program, scb_error *err)
{
    size_t size_bytes = 0;
    cl_int code = clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size_bytes);
    SCB_TRY(scb_cl_check(code, "list a program's kernels", err));
    char *kernel_names = calloc(size_bytes + 1, 1);
    if (!kernel_names)
        return scb_fail_memory(err);
    code = clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size_bytes, kernel_names, NULL);
    scb_status status = scb_cl_check(code, "list a program's kernels", err);
    if (status == SCB_OK)
        status = check_stamp(gpu, kernel_names, err);
    if (status == SCB_OK)
        status = scb_cl_check_user_tables(gpu, kernel_names, err);
    free(kernel_names);
    return status;
}

static uint32_t buffer_argument_count(const scb_cl_scene *gpu)
{
    return gpu->features & SCB_FEATURE_PAGES ? SCB_MAX_PAGES : 2;
}

static scb_status check_kernel(const scb_cl_scene *gpu, cl_kernel kernel, uint32_t first_index,
                               cl_program *program, scb_error *err)
{
    cl_context context = NULL;
    cl_uint count = 0;
    cl_int code = clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), program, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    SCB_TRY(scb_cl_check(code, "inspect the kernel", err));
    if (context != gpu->context)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the kernel and the scene are in different contexts");
    SCB_TRY(check_program(gpu, *program, err));
    uint32_t scene_count = 2 + buffer_argument_count(gpu);
    if (count < scene_count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the kernel's parameters lack SCB_SCENE_ARGS");
    if (first_index != count - scene_count)
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "SCB_SCENE_ARGS must come last, and would then start at argument %u, not %u",
            count - scene_count, first_index);
    return SCB_OK;
}

static scb_status set_buffers(const scb_cl_scene *gpu, cl_kernel kernel, uint32_t first_index,
                              scb_error *err)
{
    const scb_directory *directory = &gpu->directory;
    scb_hot_fields hot = {directory->table_address[SCB_TABLE_BVH_NODES],
                          directory->leaf_cache_address,
                          directory->motion_nodes_address,
                          directory->motion_leaves_address,
                          (uint32_t)directory->table_rows[SCB_TABLE_BVH_NODES],
                          (uint32_t)directory->table_rows[SCB_TABLE_BVH_LEAVES]};
    cl_int code = clSetKernelArg(kernel, first_index, sizeof(cl_mem), &gpu->directory_buffer);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(kernel, first_index + 1, sizeof hot, &hot);
    for (uint32_t i = 0; code == CL_SUCCESS && i < buffer_argument_count(gpu); i++)
        code = clSetKernelArg(kernel, first_index + 2 + i, sizeof(cl_mem), &gpu->buffers[i]);
    return scb_cl_check(code, "set the scene's arguments", err);
}

/* Every program that traces has this kernel, so a load needs no compiler. It blocks, so that the
 * cache is there for every queue. */
static scb_status fill_leaf_cache(scb_cl_scene *gpu, cl_program program, scb_error *err)
{
    double start = scb_os_seconds();
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, "scb_fill_leaf_cache", &code);
    if (code == CL_INVALID_KERNEL_NAME)
        return SCB_OK; /* It includes only a part of the library, which reads no leaves. */
    SCB_TRY(scb_cl_check(code, "create the kernel that fills the leaf cache", err));
    scb_cl_launch launch = {.item_count = gpu->directory.table_rows[SCB_TABLE_BVH_LEAVES]};
    cl_event done = NULL;
    scb_status status = set_buffers(gpu, kernel, 0, err);
    if (status == SCB_OK)
        status = scb_cl_enqueue_kernel(gpu, kernel, &launch, &done, err);
    if (status == SCB_OK)
        status = scb_cl_finish_event(done, NULL, err);
    clReleaseKernel(kernel);
    gpu->leaf_cache_filled = status == SCB_OK;
    gpu->leaf_cache_seconds += scb_os_seconds() - start;
    return status;
}

scb_status scb_cl_set_scene_args(scb_cl_scene *gpu, cl_kernel kernel, uint32_t first_index,
                                 scb_error *err)
{
    cl_program program = NULL;
    SCB_TRY(check_kernel(gpu, kernel, first_index, &program, err));
    scb_status status = SCB_OK;
    pthread_mutex_lock(&gpu->lock);
    if ((gpu->features & SCB_FEATURE_LEAF_CACHE) && !gpu->leaf_cache_filled)
        status = fill_leaf_cache(gpu, program, err);
    pthread_mutex_unlock(&gpu->lock);
    SCB_TRY(status);
    return set_buffers(gpu, kernel, first_index, err);
}
