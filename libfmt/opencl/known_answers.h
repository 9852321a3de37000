/* A test of a device and its driver: the library's own kernels trace rays whose hits are known. */
#ifndef SCB_OPENCL_KNOWN_ANSWERS_H
#define SCB_OPENCL_KNOWN_ANSWERS_H

#include "opencl/core/call.h"

enum { SCB_CL_FAULT_BYTES = 256 };

/* Describes a wrong answer in `fault`, or leaves it empty. An error means that the test could not
 * be run, and says nothing of the device. */
scb_status scb_cl_trace_known_answers(cl_device_id device, char fault[SCB_CL_FAULT_BYTES],
                                      scb_error *err);

#endif
