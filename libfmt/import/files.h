/* Between finding a file (named_files.c) and reading it (files.c). */
#ifndef SCB_IMPORT_FILES_H
#define SCB_IMPORT_FILES_H

#include "import/import.h"

/* Reports the path as read. On failure *out is zeroed. */
scb_status files_open(import_context *context, const char *path, import_use use, import_file *out);

#endif
