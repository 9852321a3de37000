/* Giving a scene to a kernel. What a program was built for shows in the names of its kernels. */
#include "base/os.h"
#include "container/user_schema.h"
#include "opencl/memory/regions.h"
#include "opencl/memory/user_tables.h"
#include "opencl/programs/source.h"
#include "opencl/programs/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What follows `prefix` in the name of one of a program's kernels, or NULL. */
static const char *find_kernel(const char *names, const char *prefix)
{
    for (const char *at = names; (at = strstr(at, prefix)); at++)
        if (at == names || at[-1] == ';')
            return at + strlen(prefix);
    return NULL;
}

static scb_status check_stamp(const scb_cl_scene *gpu, const char *kernel_names, scb_error *err)
{
    const char *number = find_kernel(kernel_names, scb_cl_stamp_prefix);
    /* 1.0.0 stamped its programs with the second name. */
    if (!number && !find_kernel(kernel_names, "scb_stamp_") &&
        !find_kernel(kernel_names, "scb_features_"))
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

/* An error if the program's header is for other tables, or it writes one that is read-only. */
static scb_status check_user_tables(const scb_cl_scene *gpu, const char *kernel_names,
                                    scb_error *err)
{
    for (const char *at = kernel_names; (at = find_kernel(at, "scb_schema_"));) {
        uint64_t built_for = strtoull(at, NULL, 16), hash = scb_schema_hash(gpu->scene);
        if (built_for != hash)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "the kernel's header (schema %016" PRIx64 ") does not fit this file's "
                            "tables (schema %016" PRIx64 "): make it again with `sceneblob header`",
                            built_for, hash);
    }
    for (const char *at = kernel_names; (at = find_kernel(at, "scb_writes_"));)
        SCB_TRY(scb_cl_check_writable(gpu, strtoull(at, NULL, 10), err));
    return SCB_OK;
}

static scb_status check_parameters(const scb_cl_scene *gpu, uint32_t count, uint32_t first_index,
                                   scb_error *err)
{
    uint32_t scene_count = scb_cl_scene_argument_count(gpu);
    if (count < scene_count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the kernel's parameters lack SCB_SCENE_ARGS");
    if (first_index != count - scene_count)
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "SCB_SCENE_ARGS must come last, and would then start at argument %u, not %u",
            count - scene_count, first_index);
    return SCB_OK;
}

/* Blocks, so that the cache is there for every queue. */
static scb_status fill_leaf_cache(scb_cl_scene *gpu, cl_program program, scb_error *err)
{
    double start = scb_os_seconds();
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, SCB_CL_FILL_KERNEL, &code);
    SCB_TRY(scb_cl_check(code, "create the kernel that fills the leaf cache", err));
    scb_cl_launch launch = {.item_count = gpu->tables->bvh_leaves.count};
    cl_event done = NULL;
    scb_status status = scb_cl_set_scene_arguments(gpu, kernel, 0, err);
    if (status == SCB_OK)
        status = scb_cl_enqueue_kernel(gpu, kernel, &launch, &done, err);
    status = scb_cl_finish_events(&done, 1, status, NULL, err);
    clReleaseKernel(kernel);
    gpu->programs->leaf_cache_filled = status == SCB_OK;
    gpu->leaf_cache_seconds += scb_os_seconds() - start;
    return status;
}

static scb_status prepare_for_program(scb_cl_scene *gpu, cl_program program, char *kernel_names,
                                      size_t names_bytes, scb_error *err)
{
    cl_int code =
        clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, names_bytes, kernel_names, NULL);
    SCB_TRY(scb_cl_check(code, "list a program's kernels", err));
    SCB_TRY(check_stamp(gpu, kernel_names, err));
    SCB_TRY(check_user_tables(gpu, kernel_names, err));
    if (find_kernel(kernel_names, SCB_CL_INSIDE_MARKER))
        SCB_TRY(scb_cl_prepare_inside_tests(gpu, err));
    if (!(gpu->features & SCB_FEATURE_LEAF_CACHE) || !find_kernel(kernel_names, SCB_CL_FILL_KERNEL))
        return SCB_OK;
    pthread_mutex_lock(&gpu->lock);
    scb_status status =
        gpu->programs->leaf_cache_filled ? SCB_OK : fill_leaf_cache(gpu, program, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

scb_status scb_cl_set_scene_args(scb_cl_scene *gpu, cl_kernel kernel, uint32_t first_index,
                                 scb_error *err)
{
    cl_program program = NULL;
    cl_context context = NULL;
    cl_uint parameter_count = 0;
    size_t names_bytes = 0;
    SCB_TRY(scb_cl_check_whole(gpu, err));
    cl_int code = clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code = clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &parameter_count, NULL);
    if (code == CL_SUCCESS)
        code = clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &names_bytes);
    SCB_TRY(scb_cl_check(code, "inspect the kernel", err));
    if (context != gpu->context)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the kernel and the scene are in different contexts");
    char *kernel_names = calloc(names_bytes + 1, 1);
    if (!kernel_names)
        return scb_fail_memory(err);
    scb_status status = prepare_for_program(gpu, program, kernel_names, names_bytes, err);
    free(kernel_names);
    SCB_TRY(status);
    SCB_TRY(check_parameters(gpu, parameter_count, first_index, err));
    return scb_cl_set_scene_arguments(gpu, kernel, first_index, err);
}
