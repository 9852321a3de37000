/* The OpenCL device that a subcommand runs on. */
#ifndef SCB_TOOLS_DEVICE_H
#define SCB_TOOLS_DEVICE_H

#include <sceneblob/opencl.h>

#define DEVICE_OPTION_HELP "The device (default: $SCENEBLOB_DEVICE, else the best GPU, else a CPU)"

typedef struct device_session {
    scb_cl_device device;
    cl_context context;
    cl_command_queue queue;
} device_session;

/* scb_cl_choose_device, with $SCENEBLOB_DEVICE standing in for a NULL `choice`. */
scb_status device_choose(const char *choice, scb_cl_device *out, scb_error *err);

/* Chooses likewise, and makes a context and a queue. SCB_ERR_ARGUMENT means wrong usage. */
scb_status device_open(const char *choice, device_session *out, scb_error *err);
/* A zeroed session, or one that failed to open, is harmless. */
void device_close(device_session *session);

#endif
