#include "opencl/programs/binaries.h"

#include "opencl/programs/state.h"

#include <string.h>
#include <xxhash.h>

static void mix(scb_cache_key *key, const char *text)
{
    const XXH128_hash_t both[] = {{key->low, key->high}, XXH3_128bits(text, strlen(text))};
    XXH128_hash_t mixed = XXH3_128bits(both, sizeof both);
    *key = (scb_cache_key){mixed.low64, mixed.high64};
}

bool scb_cl_program_key(const scb_cl_device *device, const char *source, const char *options,
                        scb_cache_key *out)
{
    if (strstr(options, "-cl-kernel-arg-info") || strstr(options, "-include") ||
        strstr(options, " -g"))
        return false;
    char device_version[1024] = "", platform_version[1024] = "";
    cl_platform_id platform = NULL;
    cl_device_id id = device->id;
    if (clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof device_version, device_version, NULL) ||
        clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) ||
        clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof platform_version, platform_version,
                          NULL))
        return false;
    const char *texts[] = {device->platform, platform_version, device->name, device_version,
                           device->driver,   options,          source};
    *out = (scb_cache_key){0};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        mix(out, texts[i]);
    return true;
}

static cl_program recall(scb_cl_scene *gpu, scb_cache_key key)
{
    cl_program found = NULL;
    pthread_mutex_lock(&gpu->programs->recent_lock);
    for (int i = 0; i < SCB_CL_RECENT_PROGRAMS && !found; i++) {
        const scb_cl_recent_program *recent = &gpu->programs->recent[i];
        if (recent->program && recent->key.low == key.low && recent->key.high == key.high &&
            clRetainProgram(recent->program) == CL_SUCCESS)
            found = recent->program;
    }
    pthread_mutex_unlock(&gpu->programs->recent_lock);
    return found;
}

static void remember(scb_cl_scene *gpu, scb_cache_key key, cl_program program)
{
    scb_cl_programs *programs = gpu->programs;
    if (clRetainProgram(program) != CL_SUCCESS)
        return;
    pthread_mutex_lock(&programs->recent_lock);
    scb_cl_recent_program *oldest =
        &programs->recent[programs->recent_count++ % SCB_CL_RECENT_PROGRAMS];
    if (oldest->program)
        clReleaseProgram(oldest->program);
    *oldest = (scb_cl_recent_program){key, program};
    pthread_mutex_unlock(&programs->recent_lock);
}

/* To give a binary, PoCL compiles every kernel once more, which doubles the time of a first run. */
static bool open_cache(const scb_cl_scene *gpu, scb_disk_cache *out)
{
    return scb_open_disk_cache(!scb_cl_compiles_on_launch(gpu), out);
}

/* An entry is the binary, then the log, then the binary's size as a uint64_t. */
static cl_program build_entry(const scb_cl_scene *gpu, const unsigned char *entry,
                              size_t entry_bytes, const char *options, char **log)
{
    uint64_t stated_bytes = 0;
    if (entry_bytes < sizeof stated_bytes)
        return NULL;
    entry_bytes -= sizeof stated_bytes;
    memcpy(&stated_bytes, entry + entry_bytes, sizeof stated_bytes);
    if (stated_bytes > entry_bytes)
        return NULL;
    size_t binary_bytes = stated_bytes, log_bytes = entry_bytes - binary_bytes;
    cl_int code;
    cl_program program = clCreateProgramWithBinary(gpu->context, 1, &gpu->device.id, &binary_bytes,
                                                   &entry, NULL, &code);
    if (code != CL_SUCCESS)
        return NULL;
    if (clBuildProgram(program, 1, &gpu->device.id, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    if (log && (*log = calloc(log_bytes + 1, 1)))
        memcpy(*log, entry + binary_bytes, log_bytes);
    return program;
}

cl_program scb_cl_find_program(scb_cl_scene *gpu, scb_cache_key key, const char *options,
                               char **log)
{
    cl_program program = log ? NULL : recall(gpu, key);
    scb_disk_cache cache;
    if (program || !open_cache(gpu, &cache))
        return program;
    size_t entry_bytes = 0;
    void *entry = scb_read_cached(&cache, key, &entry_bytes);
    program = entry ? build_entry(gpu, entry, entry_bytes, options, log) : NULL;
    free(entry);
    if (program)
        remember(gpu, key, program);
    return program;
}

static void write_entry(const scb_cl_scene *gpu, const scb_disk_cache *cache, scb_cache_key key,
                        cl_program program, const char *log)
{
    /* A program has a place for each device of its context, built or not. */
    enum { MAX_DEVICES = 64 };
    cl_device_id devices[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES] = {0}, place = 0, list_bytes = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, (void *)devices,
                         &list_bytes) ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
        return;
    while (place < MAX_DEVICES && devices[place] != gpu->device.id)
        place++;
    if (place == MAX_DEVICES || sizes[place] == 0)
        return;
    uint64_t binary_bytes = sizes[place];
    size_t log_bytes = strlen(log) + 1,
           entry_bytes = binary_bytes + log_bytes + sizeof binary_bytes;
    unsigned char *binaries[MAX_DEVICES] = {0}, *entry = binaries[place] = malloc(entry_bytes);
    /* Mesa's rusticl ends the process if this list is longer than that of the devices. */
    if (entry &&
        !clGetProgramInfo(program, CL_PROGRAM_BINARIES, list_bytes, (void *)binaries, NULL)) {
        memcpy(entry + binary_bytes, log, log_bytes);
        memcpy(entry + binary_bytes + log_bytes, &binary_bytes, sizeof binary_bytes);
        scb_write_cached(cache, key, entry, entry_bytes);
    }
    free(entry);
}

void scb_cl_keep_program(scb_cl_scene *gpu, scb_cache_key key, cl_program program, const char *log)
{
    remember(gpu, key, program);
    scb_disk_cache cache;
    if (open_cache(gpu, &cache))
        write_entry(gpu, &cache, key, program, log ? log : "");
}
