/* What the files of this folder share. The scene's lock guards it. */
#ifndef SCB_OPENCL_PROGRAMS_STATE_H
#define SCB_OPENCL_PROGRAMS_STATE_H

#include "base/array.h"
#include "opencl/programs/programs.h"

typedef struct scb_cl_library_kernel {
    const char *file;
    const char *name;
    cl_program program; /* Retained once for each of its kernels. */
    cl_kernel kernel;
} scb_cl_library_kernel;

typedef struct scb_cl_programs {
    char compiler_options[64];
    SCB_ARRAY(scb_cl_library_kernel) kernels;
    scb_cl_stopwatch *stopwatches;
    uint64_t leaf_cache_offset;
    bool leaf_cache_filled;
} scb_cl_programs;

#endif
