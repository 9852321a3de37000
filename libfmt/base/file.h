/* Errors about files. */
#ifndef SCB_BASE_FILE_H
#define SCB_BASE_FILE_H

#include "base/os.h"

#include <sceneblob/file.h>

/* SCB_OK for an `error` of 0; else fails with "cannot <verb>: <reason>". */
scb_status scb_os_status(scb_os_error error, const char *verb, scb_error *err);

/* Returns `status`, and if that is a failure puts `path`, unless NULL, before its message. */
scb_status scb_blame_file(const char *path, scb_status status, scb_error *err);

#endif
