#include "support/per_ray.h"

#include "opencl/programs/programs.h"

static const char source[] = {
#include "tests/support/per_ray.cl.inc"
};

scb_status per_ray_build(scb_cl_scene *gpu, const char *compiler_options, cl_program *out,
                         scb_error *err)
{
    scb_cl_build_options options = {
        .compiler_options = compiler_options, .source_name = "per_ray.cl", .log = NULL};
    return scb_cl_build_program(gpu, source, &options, out, err);
}

scb_status per_ray_enqueue(scb_cl_scene *gpu, cl_program program, bool any,
                           const scb_cl_batch *batch, cl_event *done, scb_error *err)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, any ? "any_hit" : "closest_hit", &code);
    SCB_TRY(scb_cl_check(code, "create a kernel", err));
    const scb_cl_argument arguments[] = {SCB_CL_BUFFER(batch->rays),
                                         SCB_CL_BUFFER(batch->results),
                                         SCB_CL_VALUE(batch->count),
                                         SCB_CL_VALUE(batch->mask),
                                         {0}};
    scb_cl_launch launch = {
        .arguments = arguments, .item_count = batch->count, .queue = batch->queue};
    scb_status status =
        scb_cl_set_scene_args(gpu, kernel, sizeof arguments / sizeof *arguments - 1, err);
    if (status == SCB_OK)
        status = scb_cl_enqueue_kernel(gpu, kernel, &launch, done, err);
    clReleaseKernel(kernel);
    return status;
}
