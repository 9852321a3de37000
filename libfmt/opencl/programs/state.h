/* What the files of this folder share. The scene's lock guards it. */
#ifndef SCB_OPENCL_PROGRAMS_STATE_H
#define SCB_OPENCL_PROGRAMS_STATE_H

#include "base/array.h"
#include "opencl/programs/disk_cache.h"
#include "opencl/programs/programs.h"

typedef struct scb_cl_library_kernel {
    const char *file;
    const char *name;
    bool skips_links;
    cl_kernel kernel;
} scb_cl_library_kernel;

enum { SCB_CL_RECENT_PROGRAMS = 16 };

typedef struct scb_cl_recent_program {
    scb_cache_key key;
    cl_program program; /* Retained. */
} scb_cl_recent_program;

typedef struct scb_cl_programs {
    char compiler_options[64];
    SCB_ARRAY(scb_cl_library_kernel) kernels;
    scb_cl_stopwatch *stopwatches;
    uint64_t leaf_cache_offset;
    bool leaf_cache_filled;

    /* A lock of their own lets one thread build while another builds a kernel of the library. */
    pthread_mutex_t recent_lock;
    scb_cl_recent_program recent[SCB_CL_RECENT_PROGRAMS];
    uint64_t recent_count;
} scb_cl_programs;

/* scb_cl_build_program for the library's own files, already expanded. */
scb_status scb_cl_build_expanded(scb_cl_scene *gpu, const char *expanded, const char *options,
                                 cl_program *out, scb_error *err);

#endif
