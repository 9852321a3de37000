/* The library's own kernels: built on first use, kept, and enqueued. */
#include "opencl/memory/regions.h"
#include "opencl/programs/source.h"
#include "opencl/programs/state.h"

#include <stdio.h>
#include <string.h>

enum { DEFAULT_GROUP_SIZE = 64 };

static uint32_t argument_count(const scb_cl_launch *launch)
{
    uint32_t count = 0;
    while (launch->arguments && launch->arguments[count].value)
        count++;
    return count;
}

static bool skips_links(const scb_cl_scene *gpu, const scb_cl_launch *launch)
{
    return launch->traverses && gpu->skips_links;
}

static cl_kernel find_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch)
{
    for (size_t i = 0; i < gpu->programs->kernels.count; i++) {
        const scb_cl_library_kernel *entry = &gpu->programs->kernels.items[i];
        if (strcmp(entry->name, launch->kernel) == 0 && strcmp(entry->file, launch->file) == 0 &&
            entry->skips_links == skips_links(gpu, launch))
            return entry->kernel;
    }
    return NULL;
}

/* The scene keeps its recent programs, so the other kernels of this one cost no second build. */
static scb_status build_for(scb_cl_scene *gpu, const scb_cl_launch *launch, bool without_links,
                            cl_program *out, scb_error *err)
{
    char source[128], *expanded;
    snprintf(source, sizeof source, "%s#include \"" SCB_CL_PRIVATE_FOLDER "%s\"\n",
             without_links ? "#define SCB_WITHOUT_LINKS\n" : "", launch->file);
    SCB_TRY(scb_cl_expand_source(source, NULL, &expanded, err));
    if (launch->built_kernels && !scb_cl_compiles_on_launch(gpu))
        scb_cl_drop_kernels(expanded, launch->built_kernels);
    scb_status status = scb_cl_build_expanded(gpu, expanded, launch->options, out, err);
    free(expanded);
    return status;
}

static scb_status add_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_program program,
                             cl_kernel *out, scb_error *err)
{
    cl_int code;
    *out = clCreateKernel(program, launch->kernel, &code);
    SCB_TRY(scb_cl_check(code, "create one of the library's kernels", err));
    cl_uint count = 0;
    code = clGetKernelInfo(*out, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    scb_status status = scb_cl_check(code, "inspect the kernel", err);
    if (status == SCB_OK)
        status = scb_cl_set_scene_args(gpu, *out, count - scb_cl_scene_argument_count(gpu), err);
    if (status == SCB_OK &&
        !SCB_PUSH(&gpu->programs->kernels, (scb_cl_library_kernel){launch->file, launch->kernel,
                                                                   skips_links(gpu, launch), *out}))
        status = scb_fail_memory(err);
    if (status != SCB_OK)
        clReleaseKernel(*out);
    return status;
}

/* Gives up the scene's lock while it builds, so that other threads can trace or build. */
static scb_status get_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_kernel *out,
                             scb_error *err)
{
    scb_status status = SCB_OK;
    while (status == SCB_OK && !(*out = find_kernel(gpu, launch))) {
        cl_program program;
        bool without_links = skips_links(gpu, launch);
        pthread_mutex_unlock(&gpu->lock);
        status = build_for(gpu, launch, without_links, &program, err);
        pthread_mutex_lock(&gpu->lock);
        SCB_TRY(status);
        if (without_links == skips_links(gpu, launch) && !find_kernel(gpu, launch))
            status = add_kernel(gpu, launch, program, out, err);
        clReleaseProgram(program);
    }
    return status;
}

scb_status scb_cl_prepare_kernel(scb_cl_scene *gpu, const scb_cl_launch *launch, scb_error *err)
{
    cl_kernel kernel;
    pthread_mutex_lock(&gpu->lock);
    scb_status status = get_kernel(gpu, launch, &kernel, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

scb_status scb_cl_enqueue_kernel(scb_cl_scene *gpu, cl_kernel kernel, const scb_cl_launch *launch,
                                 cl_event *done, scb_error *err)
{
    SCB_TRY(scb_cl_check_whole(gpu, err));
    cl_command_queue queue = launch->queue ? launch->queue : gpu->queue;
    const cl_event *wait_list = launch->wait_count ? launch->wait_list : NULL;
    if (launch->item_count == 0)
        return scb_cl_check(clEnqueueMarkerWithWaitList(queue, launch->wait_count, wait_list, done),
                            "enqueue an empty batch", err);
    size_t max_group_size = 0;
    cl_int code = clGetKernelWorkGroupInfo(kernel, gpu->device.id, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof max_group_size, &max_group_size, NULL);
    for (uint32_t i = 0; code == CL_SUCCESS && i < argument_count(launch); i++)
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

void scb_cl_start_stopwatch(scb_cl_scene *gpu, scb_cl_stopwatch *watch)
{
    if (!watch->seconds)
        return;
    pthread_mutex_lock(&gpu->lock);
    watch->next = gpu->programs->stopwatches;
    gpu->programs->stopwatches = watch;
    pthread_mutex_unlock(&gpu->lock);
}

scb_status scb_cl_stop_stopwatch(scb_cl_scene *gpu, scb_cl_stopwatch *watch, scb_status status,
                                 scb_error *err)
{
    if (!watch->seconds)
        return status;
    pthread_mutex_lock(&gpu->lock);
    scb_cl_stopwatch **link = &gpu->programs->stopwatches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    pthread_mutex_unlock(&gpu->lock);
    status =
        scb_cl_finish_events(watch->events.items, watch->events.count, status, watch->seconds, err);
    free((void *)watch->events.items);
    return status;
}

static scb_status enqueue_watched(scb_cl_scene *gpu, cl_kernel kernel, const scb_cl_launch *launch,
                                  cl_event *done, scb_error *err)
{
    scb_cl_stopwatch *watch = gpu->programs->stopwatches;
    while (watch && watch->queue != launch->queue)
        watch = watch->next;
    if (!watch)
        return scb_cl_enqueue_kernel(gpu, kernel, launch, done, err);
    if (!SCB_RESERVE(&watch->events, 1))
        return scb_fail_memory(err);
    cl_event *event = &watch->events.items[watch->events.count];
    SCB_TRY(scb_cl_enqueue_kernel(gpu, kernel, launch, event, err));
    watch->events.count++;
    if (!done)
        return SCB_OK;
    SCB_TRY(scb_cl_check(clRetainEvent(*event), "keep an event", err));
    *done = *event;
    return SCB_OK;
}

scb_status scb_cl_enqueue(scb_cl_scene *gpu, const scb_cl_launch *launch, cl_event *done,
                          scb_error *err)
{
    cl_kernel kernel = NULL;
    /* A kernel's arguments are shared until it is enqueued. */
    pthread_mutex_lock(&gpu->lock);
    scb_status status = launch->item_count ? get_kernel(gpu, launch, &kernel, err) : SCB_OK;
    if (status == SCB_OK)
        status = enqueue_watched(gpu, kernel, launch, done, err);
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

scb_status scb_cl_extend_chain(scb_cl_chain *chain, const char *kernel, size_t item_count,
                               const scb_cl_argument *arguments, scb_error *err)
{
    if (item_count == 0)
        return SCB_OK;
    scb_cl_launch launch = chain->next;
    launch.kernel = kernel;
    launch.item_count = item_count;
    launch.arguments = arguments;
    SCB_TRY(scb_cl_enqueue(chain->gpu, &launch, &chain->events[chain->count], err));
    chain->next.wait_list = &chain->events[chain->count++];
    chain->next.wait_count = 1;
    return SCB_OK;
}
