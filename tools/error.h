/* Filling scb_error in the command's own code. */
#ifndef TOOLS_ERROR_H
#define TOOLS_ERROR_H

#include <sceneblob/status.h>

/* Fills `err` unless it is NULL, and returns `status`. */
scb_status error_set(scb_error *err, scb_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline scb_status error_no_memory(scb_error *err)
{
    error_set(err, SCB_ERR_MEMORY, "out of memory");
    return SCB_ERR_MEMORY;
}

/* Returns from the caller with the status of a failed call. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        scb_status tried_ = (call);                                                                \
        if (tried_ != SCB_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

#endif
