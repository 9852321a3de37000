#include "opencl/verdicts.h"

#include "base/array.h"
#include "opencl/known_answers.h"
#include "opencl/programs/binaries.h"
#include "opencl/programs/source.h"

#include <string.h>
#include <strings.h>

typedef struct verdict {
    scb_cache_key key;
    char fault[SCB_CL_FAULT_BYTES]; /* Empty if the device passed. */
} verdict;

/* Held throughout a test, so that threads which start together share one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
enum { MAX_VERDICTS = 16 };
static verdict verdicts[MAX_VERDICTS];
static uint32_t verdict_count;

static bool recall(verdict *wanted)
{
    for (uint32_t i = 0; i < verdict_count && i < MAX_VERDICTS; i++)
        if (verdicts[i].key.low == wanted->key.low && verdicts[i].key.high == wanted->key.high) {
            *wanted = verdicts[i];
            return true;
        }
    return false;
}

static bool read_verdict(const scb_disk_cache *cache, verdict *wanted)
{
    size_t size_bytes = 0;
    char *entry = scb_read_cached(cache, wanted->key, &size_bytes);
    bool is_whole = entry && size_bytes <= sizeof wanted->fault && entry[size_bytes - 1] == '\0';
    if (is_whole)
        memcpy(wanted->fault, entry, size_bytes);
    free(entry);
    return is_whole;
}

/* A reset by another program's watchdog can spoil one run unreported, so a fault must repeat. */
static scb_status judge(cl_device_id device, verdict *out, scb_error *err)
{
    SCB_TRY(scb_cl_trace_known_answers(device, out->fault, err));
    return *out->fault ? scb_cl_trace_known_answers(device, out->fault, err) : SCB_OK;
}

static scb_status find_verdict(cl_device_id device, verdict *wanted, scb_error *err)
{
    if (recall(wanted))
        return SCB_OK;
    scb_disk_cache cache;
    bool has_cache = scb_open_disk_cache(true, &cache);
    if (!has_cache || !read_verdict(&cache, wanted)) {
        SCB_TRY(judge(device, wanted, err));
        if (has_cache)
            scb_write_cached(&cache, wanted->key, wanted->fault, strlen(wanted->fault) + 1);
    }
    verdicts[verdict_count++ % MAX_VERDICTS] = *wanted;
    return SCB_OK;
}

scb_status scb_cl_check_device(cl_device_id id, scb_error *err)
{
    scb_cl_device device;
    SCB_TRY(scb_cl_describe_device(id, &device, err));
    verdict found = {0};
    /* The stamp changes with the library's version and kernels. */
    if (!scb_cl_program_key(&device, scb_cl_stamp_prefix, "known answers", &found.key))
        return scb_fail(err, SCB_ERR_OPENCL, "cannot read the driver version of %s", device.name);
    scb_error cause;
    pthread_mutex_lock(&lock);
    scb_status status = find_verdict(id, &found, &cause);
    pthread_mutex_unlock(&lock);
    if (status != SCB_OK)
        return scb_fail(err, status == SCB_ERR_MEMORY ? status : SCB_ERR_OPENCL,
                        "cannot test %s: %s", device.name, cause.message);
    if (*found.fault)
        return scb_fail(err, SCB_ERR_UNSUPPORTED, "%s (%s %s) is refused: %s", device.name,
                        device.platform, device.driver, found.fault);
    return SCB_OK;
}

scb_status scb_cl_admit_device(cl_device_id device, scb_error *err)
{
    char value[SCB_OS_PATH_BYTES];
    if (scb_os_get_variable("SCENEBLOB_DEVICE_TEST", value) && strcasecmp(value, "off") == 0)
        return SCB_OK;
    return scb_cl_check_device(device, err);
}
