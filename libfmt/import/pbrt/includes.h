/* Limits on what Include and Import may expand to. */
#ifndef SCB_IMPORT_PBRT_INCLUDES_H
#define SCB_IMPORT_PBRT_INCLUDES_H

#include "import/import.h"

#define PBRT_MAX_INCLUDES 1000000U
#define PBRT_MAX_REPEATED_BYTES (UINT64_C(1) << 30)

/* The same for every name of one file. */
typedef struct pbrt_file_key {
    uint64_t words[2];
} pbrt_file_key;

pbrt_file_key pbrt_file_identity(const import_file *file);

/* Refuses cycles and anything past the limits. It reads each file once, however often the file
 * is included. */
scb_status pbrt_check_includes(import_context *context, const import_file *root);

#endif
