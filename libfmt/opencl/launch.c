/* The library's own kernels: built on first use, kept, and enqueued. */
#include "opencl/loaded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_GROUP_SIZE = 64 };

struct scb_cl_library_kernel {
    scb_cl_library_kernel *next;
    const char *file;
    const char *name;
    cl_program program; /* Retained by each of its kernels' entries. */
    cl_kernel kernel;
};

static scb_status get_program(scb_cl_scene *gpu, const char *file, cl_program *out, scb_error *err)
{
    for (const scb_cl_library_kernel *entry = gpu->kernels; entry; entry = entry->next)
        if (strcmp(entry->file, file) == 0) {
            SCB_TRY(scb_cl_check(clRetainProgram(entry->program), "keep a program", err));
            *out = entry->program;
            return SCB_OK;
        }
    char source[128];
    snprintf(source, sizeof source, "#include \"%s\"\n", file);
    return scb_cl_build_program(gpu, source, NULL, out, err);
}

static void release_entry(scb_cl_library_kernel *entry)
{
    if (entry->kernel)
        clReleaseKernel(entry->kernel);
    if (entry->program)
        clReleaseProgram(entry->program);
    free(entry);
}

static scb_status make_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch,
                              scb_cl_library_kernel *entry, scb_error *err)
{
    SCB_TRY(get_program(gpu, launch->file, &entry->program, err));
    cl_int code;
    entry->kernel = clCreateKernel(entry->program, launch->kernel, &code);
    SCB_TRY(scb_cl_check(code, "create one of the library's kernels", err));
    return scb_cl_set_scene_args(gpu, entry->kernel, launch->argument_count, err);
}

static scb_status get_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_kernel *out,
                             scb_error *err)
{
    scb_cl_library_kernel *entry = gpu->kernels;
    while (entry && strcmp(entry->name, launch->kernel) != 0)
        entry = entry->next;
    if (!entry) {
        entry = malloc(sizeof *entry);
        if (!entry)
            return scb_fail_memory(err);
        *entry = (scb_cl_library_kernel){gpu->kernels, launch->file, launch->kernel, NULL, NULL};
        scb_status status = make_kernel(gpu, launch, entry, err);
        if (status != SCB_OK) {
            release_entry(entry);
            return status;
        }
        gpu->kernels = entry;
    }
    *out = entry->kernel;
    return SCB_OK;
}

scb_status scb_cl_enqueue_kernel(scb_cl_scene *gpu, cl_kernel kernel, const scb_cl_launch *launch,
                                 cl_event *done, scb_error *err)
{
    cl_command_queue queue = launch->queue ? launch->queue : gpu->queue;
    const cl_event *wait_list = launch->wait_count ? launch->wait_list : NULL;
    if (launch->item_count == 0)
        return scb_cl_check(clEnqueueMarkerWithWaitList(queue, launch->wait_count, wait_list, done),
                            "enqueue an empty batch", err);
    size_t max_group_size = 0;
    cl_int code = clGetKernelWorkGroupInfo(kernel, gpu->device.id, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof max_group_size, &max_group_size, NULL);
    for (uint32_t i = 0; code == CL_SUCCESS && i < launch->argument_count; i++)
        code =
            clSetKernelArg(kernel, i, launch->arguments[i].size_bytes, launch->arguments[i].value);
    SCB_TRY(scb_cl_check(code, "set a kernel's arguments", err));

    size_t group_size = launch->group_size ? launch->group_size : DEFAULT_GROUP_SIZE;
    /* NVIDIA reports 256 even for a kernel that requires more. */
    if (group_size > max_group_size && !gpu->compute_capability)
        group_size = max_group_size;
    size_t item_count = (launch->item_count + group_size - 1) / group_size * group_size;
    code = clEnqueueNDRangeKernel(queue, kernel, 1, &launch->first_item, &item_count, &group_size,
                                  launch->wait_count, wait_list, done);
    return scb_cl_check(code, "enqueue a kernel", err);
}

scb_status scb_cl_enqueue(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_event *done,
                          scb_error *err)
{
    cl_kernel kernel = NULL;
    /* A kernel's arguments are shared until it is enqueued. */
    pthread_mutex_lock(&gpu->lock);
    scb_status status = launch->item_count ? get_kernel(gpu, launch, &kernel, err) : SCB_OK;
    if (status == SCB_OK)
        status = scb_cl_enqueue_kernel(gpu, kernel, launch, done, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

void scb_cl_release_kernels(scb_cl_scene *gpu)
{
    while (gpu->kernels) {
        scb_cl_library_kernel *entry = gpu->kernels;
        gpu->kernels = entry->next;
        release_entry(entry);
    }
}
