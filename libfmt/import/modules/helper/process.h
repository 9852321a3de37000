/* What the helper programs share: `NAME-helper FILE [ALLOWED_FOLDER]...` writes the transcript of a
 * scene, within limits on time and memory. Files are found and opened as by any other reader.
 * Whatever is allocated or opened is left to the end of the process. */
#ifndef SCB_IMPORT_MODULES_HELPER_PROCESS_H
#define SCB_IMPORT_MODULES_HELPER_PROCESS_H

#include "import/import.h"
#include "import/modules/helper/output.h"

#include <stdio.h>

/* The transcript. */
FILE *helper_stream(void);

/* Each helper defines this. */
void helper_describe(const import_file *input);

/* These two end the process instead of failing. The block is uninitialised. */
void *helper_allocate(size_t count, size_t item_bytes);
char *helper_copy(const char *text);
/* Ends the process unless memory sufficed. */
static inline void helper_check(bool success)
{
    if (!success)
        helper_exit(HELPER_OUT_OF_MEMORY);
}
/* Ends the process with the transcript as it is. */
_Noreturn void helper_finish(void);
/* Opens a file that `parent` names. NULL, after a warning, if it is missing or refused. */
const import_file *helper_open(const import_file *parent, const char *name);
/* Lets the limits grow as for a file of this size. */
void helper_raise_limits(uint64_t size_bytes);

#endif
