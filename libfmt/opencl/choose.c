/* Choosing a device. */
#include "opencl/core/loaded.h"
#include "opencl/verdicts.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A discrete GPU, then an integrated one, then a CPU; among equals the most compute units. */
static uint64_t merit(const scb_cl_device *device)
{
    uint64_t kind = device->type & CL_DEVICE_TYPE_CPU ? 2 : 1;
    if (device->type & CL_DEVICE_TYPE_GPU)
        kind = device->shares_host_memory ? 3 : 4;
    return kind << 32 | device->compute_units;
}

static scb_cl_device *find_best(scb_cl_device *devices, uint32_t count, cl_device_type type)
{
    scb_cl_device *best = NULL;
    for (uint32_t i = 0; i < count; i++)
        if ((devices[i].type & type) && (!best || merit(&devices[i]) > merit(best)))
            best = &devices[i];
    return best;
}

/* A device that cannot be tested just now is still chosen: loading on it tries again and says what
 * is wrong, where a slower device would hide the trouble. */
static scb_status choose_best(scb_cl_device *devices, uint32_t count, cl_device_type type,
                              scb_cl_device *out, scb_error *err)
{
    scb_error refusal = {0};
    for (scb_cl_device *best; (best = find_best(devices, count, type));) {
        if (scb_cl_admit_device(best->id, &refusal) != SCB_ERR_UNSUPPORTED) {
            *out = *best;
            return SCB_OK;
        }
        best->type = 0; /* Which no choice matches. */
    }
    const char *kind = type == CL_DEVICE_TYPE_GPU ? "GPU" : "CPU device";
    const char *advice = type == CL_DEVICE_TYPE_GPU ? "install your GPU's OpenCL driver"
                                                    : "install PoCL (the package pocl-opencl-icd)";
    if (refusal.status != SCB_OK)
        return scb_fail(err, SCB_ERR_OPENCL, "%s; %s", refusal.message, advice);
    return scb_fail(err, SCB_ERR_OPENCL, "no OpenCL %s found: %s", kind, advice);
}

static scb_status choose_by_position(const scb_cl_device *devices, uint32_t count,
                                     const char *choice, scb_cl_device *out, scb_error *err)
{
    unsigned long long position = strtoull(choice, NULL, 10);
    if (position >= count)
        return scb_fail(err, SCB_ERR_OPENCL, "there is no OpenCL device %s: the last is %u", choice,
                        count - 1);
    *out = devices[position];
    return SCB_OK;
}

scb_status scb_cl_choose_device(const char *choice, scb_cl_device *out, scb_error *err)
{
    cl_device_type type = !choice || !*choice              ? CL_DEVICE_TYPE_ALL
                          : strcasecmp(choice, "gpu") == 0 ? CL_DEVICE_TYPE_GPU
                          : strcasecmp(choice, "cpu") == 0 ? CL_DEVICE_TYPE_CPU
                                                           : 0;
    if (type == 0 && choice[strspn(choice, "0123456789")] != '\0')
        return scb_fail(err, SCB_ERR_ARGUMENT, "a device is cpu, gpu or a number, not '%s'",
                        choice);
    scb_cl_device *devices = calloc(SCB_CL_MAX_DEVICES, sizeof *devices);
    if (!devices)
        return scb_fail_memory(err);
    uint32_t count;
    scb_status status = scb_cl_list_devices(devices, SCB_CL_MAX_DEVICES, &count, err);
    if (status == SCB_OK)
        status = type ? choose_best(devices, count, type, out, err)
                      : choose_by_position(devices, count, choice, out, err);
    free(devices);
    return status;
}
