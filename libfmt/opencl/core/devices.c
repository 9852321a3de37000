/* Listing and describing devices. */
#include "opencl/core/loaded.h"

#include <CL/cl_ext.h>

#include <pthread.h>
#include <string.h>

enum { MAX_PLATFORMS = 32, MAX_DRIVER_TEXT = 1024 };

/* Drivers pad some names with spaces. */
static void copy_name(char *out, size_t capacity, const char *text)
{
    text += strspn(text, " ");
    size_t length = strnlen(text, capacity - 1);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    memcpy(out, text, length);
    out[length] = '\0';
}

scb_status scb_cl_describe_device(cl_device_id id, scb_cl_device *out, scb_error *err)
{
    char name[MAX_DRIVER_TEXT] = "", driver[MAX_DRIVER_TEXT] = "", platform[MAX_DRIVER_TEXT] = "";
    cl_platform_id platform_id = NULL;
    *out = (scb_cl_device){.id = id};
    const struct {
        cl_device_info key;
        size_t size_bytes;
        void *value;
    } facts[] = {
        {CL_DEVICE_TYPE, sizeof out->type, &out->type},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof out->memory_bytes, &out->memory_bytes},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof out->max_buffer_bytes, &out->max_buffer_bytes},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof out->compute_units, &out->compute_units},
        {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof out->shares_host_memory, &out->shares_host_memory},
        {CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform_id},
        {CL_DEVICE_NAME, sizeof name, name},
        {CL_DRIVER_VERSION, sizeof driver, driver},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        cl_int code = clGetDeviceInfo(id, facts[i].key, facts[i].size_bytes, facts[i].value, NULL);
        SCB_TRY(scb_cl_check(code, "describe a device", err));
    }
    cl_int code = clGetPlatformInfo(platform_id, CL_PLATFORM_NAME, sizeof platform, platform, NULL);
    SCB_TRY(scb_cl_check(code, "describe a platform", err));
    out->shares_host_memory = out->shares_host_memory || out->type == CL_DEVICE_TYPE_CPU;
    copy_name(out->name, sizeof out->name, name);
    copy_name(out->driver, sizeof out->driver, driver);
    copy_name(out->platform, sizeof out->platform, platform);
    return SCB_OK;
}

static scb_status find_devices(cl_device_id ids[SCB_CL_MAX_DEVICES], uint32_t *count,
                               scb_error *err)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    *count = 0;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (code != CL_PLATFORM_NOT_FOUND_KHR)
        SCB_TRY(scb_cl_check(code, "list the OpenCL platforms", err));
    /* PoCL sets up its devices on the first call, and gives them half made to any other thread. */
    static pthread_mutex_t first_call = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_call);
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS && *count < SCB_CL_MAX_DEVICES;
         i++) {
        cl_uint room = SCB_CL_MAX_DEVICES - *count, found = 0;
        /* One driver without its hardware must not hide the others. */
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ids + *count, &found) ==
            CL_SUCCESS)
            *count += found < room ? found : room;
    }
    pthread_mutex_unlock(&first_call);
    if (*count > 0)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_OPENCL,
                    "no OpenCL device found: install your GPU's OpenCL driver, or PoCL to use the "
                    "CPU (on Debian and Ubuntu, the package pocl-opencl-icd)");
}

scb_status scb_cl_list_devices(scb_cl_device *devices, uint32_t capacity, uint32_t *count,
                               scb_error *err)
{
    cl_device_id ids[SCB_CL_MAX_DEVICES];
    SCB_TRY(find_devices(ids, count, err));
    for (uint32_t i = 0; i < *count && i < capacity; i++)
        SCB_TRY(scb_cl_describe_device(ids[i], &devices[i], err));
    return SCB_OK;
}

scb_status scb_cl_create_queue(cl_device_id device, cl_context *context, cl_command_queue *queue,
                               scb_error *err)
{
    cl_int code;
    *queue = NULL;
    *context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    SCB_TRY(scb_cl_check(code, "create an OpenCL context", err));
    *queue = clCreateCommandQueue(*context, device, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != CL_SUCCESS) {
        clReleaseContext(*context);
        *context = NULL;
    }
    return scb_cl_check(code, "create an OpenCL queue", err);
}

/* 0 unless the device is NVIDIA's. */
static scb_status get_compute_capability(cl_device_id device, uint32_t *out, scb_error *err)
{
    enum { NVIDIA_VENDOR_ID = 0x10de };
    cl_uint vendor = 0, major = 0, minor = 0;
    cl_int code = clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    /* Other drivers for the same cards, which take no PTX, lack these two queries. */
    bool takes_ptx =
        code == CL_SUCCESS && vendor == NVIDIA_VENDOR_ID &&
        !clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major,
                         NULL) &&
        !clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor, NULL);
    *out = takes_ptx ? 10 * major + minor : 0;
    return scb_cl_check(code, "describe a device", err);
}

/* Only NVIDIA's driver says. Any other GPU may be driving a display. */
static bool has_watchdog(const scb_cl_scene *gpu)
{
    cl_bool has_timeout = CL_TRUE;
    if (gpu->compute_capability)
        clGetDeviceInfo(gpu->device.id, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, sizeof has_timeout,
                        &has_timeout, NULL);
    return has_timeout && (gpu->device.type & CL_DEVICE_TYPE_GPU) &&
           !(gpu->device.type & CL_DEVICE_TYPE_CPU);
}

/* Sub-groups came with OpenCL C 2.0, which a compiler must be asked for. */
static const char *sub_group_options(cl_device_id device)
{
    char extensions[16384] = "", version[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    if (!strstr(extensions, "cl_khr_subgroups") && !strstr(extensions, "cl_intel_subgroups"))
        return NULL;
    char major = version[strlen("OpenCL ")];
    if (major == '2')
        return "-DSCB_SUB_GROUPS -cl-std=CL2.0";
    return major >= '3' ? "-DSCB_SUB_GROUPS -cl-std=CL3.0" : NULL;
}

scb_status scb_cl_adopt_queue(scb_cl_scene *gpu, cl_command_queue queue,
                              const scb_cl_load_options *options, scb_error *err)
{
    cl_device_id id = NULL;
    cl_int code = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    cl_context context = NULL;
    if (code == CL_SUCCESS)
        code = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (code == CL_SUCCESS)
        code = clRetainContext(context);
    SCB_TRY(scb_cl_check(code, "use the queue", err));
    gpu->context = context;
    SCB_TRY(scb_cl_check(clRetainCommandQueue(queue), "use the queue", err));
    gpu->queue = queue;

    scb_cl_device *device = &gpu->device;
    SCB_TRY(scb_cl_describe_device(id, device, err));
    if (options->max_buffer_bytes && options->max_buffer_bytes < device->max_buffer_bytes)
        device->max_buffer_bytes = options->max_buffer_bytes;
    if (options->max_device_bytes && options->max_device_bytes < device->memory_bytes)
        device->memory_bytes = options->max_device_bytes;
    SCB_TRY(get_compute_capability(id, &gpu->compute_capability, err));
    gpu->has_watchdog = has_watchdog(gpu);
    gpu->sub_group_options = sub_group_options(id);
    return SCB_OK;
}
