/* The steps around a reader's run. */
#ifndef SCB_IMPORT_CONTEXT_H
#define SCB_IMPORT_CONTEXT_H

#include "import/import.h"

/* Forgets the previous input's scenes, omissions and warnings. */
void context_reset(import_context *context);
/* Whether the name matches a glob of `movable`. */
bool context_is_movable(import_context *context, const char *name);

/* Marks the builder's meshes from `first_mesh` on that match, and warns if none does. */
scb_status context_mark_deformable(import_context *context, uint32_t first_mesh, const char *glob);
/* These two tell the caller that a file was read, or would have been. */
void context_note_file(const import_context *context, const char *path);
void context_note_missing_file(const import_context *context, const char *path);
/* Warns of what the reader left out. */
void context_report(import_context *context, const import_file *file);

#endif
