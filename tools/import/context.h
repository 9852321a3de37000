/* The steps around a reader's run. */
#ifndef SCB_IMPORT_CONTEXT_H
#define SCB_IMPORT_CONTEXT_H

#include "import.h"

/* Forgets the previous input's scenes, omissions and warnings. */
void context_reset(import_context *context);
/* Warns of what the reader left out. */
void context_report(import_context *context, const import_file *file);

#endif
