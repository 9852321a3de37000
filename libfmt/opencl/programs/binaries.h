/* Programs that need not be built again: the last few of a loaded scene, and binaries on disk. */
#ifndef SCB_OPENCL_PROGRAMS_BINARIES_H
#define SCB_OPENCL_PROGRAMS_BINARIES_H

#include "opencl/core/loaded.h"
#include "opencl/programs/disk_cache.h"

/* Sums up the device, its driver, the options and a source that includes nothing. False if the
 * build depends on more than that, or gives more than a binary holds. */
bool scb_cl_program_key(const scb_cl_device *device, const char *source, const char *options,
                        scb_cache_key *out);

/* A built program for the caller to release, or NULL. Unless NULL, `log` then receives that of the
 * first build, to be released with free(). */
cl_program scb_cl_find_program(scb_cl_scene *gpu, scb_cache_key key, const char *options,
                               char **log);
void scb_cl_keep_program(scb_cl_scene *gpu, scb_cache_key key, cl_program program, const char *log);

#endif
