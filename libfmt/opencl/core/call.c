#include "opencl/core/call.h"

/* clang-format off */
#define NAMED(code) {code, #code}
/* clang-format on */

static const struct {
    cl_int code;
    const char *name;
} code_names[] = {
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_MAP_FAILURE),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_DEVICE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_COMPILER_OPTIONS),
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
    NAMED(CL_INVALID_KERNEL_NAME),
    NAMED(CL_INVALID_KERNEL),
    NAMED(CL_INVALID_ARG_INDEX),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_EVENT_WAIT_LIST),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_BUFFER_SIZE),
};

scb_status scb_cl_fail(cl_int code, const char *action, scb_error *err)
{
    for (size_t i = 0; i < sizeof code_names / sizeof *code_names; i++)
        if (code_names[i].code == code)
            return scb_fail(err, SCB_ERR_OPENCL, "cannot %s: %s", action, code_names[i].name);
    return scb_fail(err, SCB_ERR_OPENCL, "cannot %s: OpenCL error %d", action, code);
}

static scb_status add_device_time(cl_event event, double *seconds, scb_error *err)
{
    cl_ulong start = 0, end = 0;
    cl_int code =
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    SCB_TRY(scb_cl_check(code, "time a kernel (the queue needs CL_QUEUE_PROFILING_ENABLE)", err));
    *seconds += (double)(end - start) * 1e-9;
    return SCB_OK;
}

scb_status scb_cl_finish_events(cl_event *events, size_t count, scb_status status, double *seconds,
                                scb_error *err)
{
    /* From the last, so that the thread sleeps only once. */
    while (count-- > 0) {
        if (!events[count])
            continue;
        cl_int code = clWaitForEvents(1, &events[count]);
        if (status == SCB_OK)
            status = scb_cl_check(code, "finish a device's work", err);
        if (status == SCB_OK && seconds)
            status = add_device_time(events[count], seconds, err);
        clReleaseEvent(events[count]);
        events[count] = NULL;
    }
    return status;
}
