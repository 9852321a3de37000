/* Between finding a file (named_files.c), allowing it (access.c) and reading it (files.c). */
#ifndef SCB_IMPORT_FILES_H
#define SCB_IMPORT_FILES_H

#include "import/import.h"

/* Reports the path as read. On failure *out is zeroed. */
scb_status files_open(import_context *context, const char *path, import_use use, import_file *out);

/* Why a scene read from `input` may not name this file, or NULL. The path has no links, so that
 * what counts is where they lead. */
const char *files_reason_to_refuse(const import_options *options, const char *input,
                                   const import_path *resolved, import_use use);

#endif
