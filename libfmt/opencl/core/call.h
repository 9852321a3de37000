/* What OpenCL calls return. */
#ifndef SCB_OPENCL_CORE_CALL_H
#define SCB_OPENCL_CORE_CALL_H

#include "base/error.h"

#include <sceneblob/opencl.h>

scb_status scb_cl_fail(cl_int code, const char *action, scb_error *err);

/* SCB_OK for CL_SUCCESS; else an error that reads "cannot <action>: <name of the code>". */
static inline scb_status scb_cl_check(cl_int code, const char *action, scb_error *err)
{
    if (code == CL_SUCCESS)
        return SCB_OK;
    scb_cl_fail(code, action, err);
    return SCB_ERR_OPENCL;
}

/* An error unless a public struct was given, with zero in its `reserved`. */
#define SCB_CL_CHECK_RESERVED(given, name, err)                                                    \
    (!(given)            ? scb_fail(err, SCB_ERR_ARGUMENT, "the %s is NULL", name)                 \
     : (given)->reserved ? scb_fail(err, SCB_ERR_ARGUMENT, "%s: reserved must be 0", name)         \
                         : SCB_OK)
/* The same for one that ends in `spare`. */
#define SCB_CL_CHECK_GIVEN(given, name, err)                                                       \
    (!(given) || (given)->reserved ? SCB_CL_CHECK_RESERVED(given, name, err)                       \
                                   : SCB_CHECK_SPARE(given, name, err))

/* Waits for the events that are not NULL, releases them and sets them to NULL. Adds their time on
 * the device to *seconds unless NULL. `status` is that of the work that made them, and the first
 * failure is returned. */
scb_status scb_cl_finish_events(cl_event *events, size_t count, scb_status status, double *seconds,
                                scb_error *err);

#endif
