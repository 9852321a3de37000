#include "device.h"

#include <stdlib.h>

scb_status device_choose(const char *choice, scb_cl_device *out, scb_error *err)
{
    return scb_cl_choose_device(choice ? choice : getenv("SCENEBLOB_DEVICE"), out, err);
}

scb_status device_open(const char *choice, device_session *out, scb_error *err)
{
    *out = (device_session){0};
    scb_status status = device_choose(choice, &out->device, err);
    return status ? status : scb_cl_create_queue(out->device.id, &out->context, &out->queue, err);
}

void device_close(device_session *session)
{
    if (session->queue) {
        clFinish(session->queue);
        clReleaseCommandQueue(session->queue);
        clReleaseContext(session->context);
    }
    *session = (device_session){0};
}
