/* A device is right or refused. Its verdict is found once, and kept in the process and on disk. */
#ifndef SCB_OPENCL_VERDICTS_H
#define SCB_OPENCL_VERDICTS_H

#include "opencl/core/call.h"

/* scb_cl_check_device, unless the user has turned the test off. */
scb_status scb_cl_admit_device(cl_device_id device, scb_error *err);

#endif
