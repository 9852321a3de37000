#ifndef SCB_OPENCL_LOAD_H
#define SCB_OPENCL_LOAD_H

#include "opencl/core/loaded.h"

/* scb_cl_load with the default options, for the test that a device must pass before any other. */
scb_status scb_cl_load_unchecked(const scb_scene *scene, cl_command_queue queue, scb_cl_scene **out,
                                 scb_error *err);

#endif
