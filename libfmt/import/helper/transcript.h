/* Has a helper program read a file with a large library, so that no file can crash or hang the
 * caller, or print. What comes back is as untrusted as the file. */
#ifndef SCB_IMPORT_HELPER_TRANSCRIPT_H
#define SCB_IMPORT_HELPER_TRANSCRIPT_H

#include "import/helper/records.h"
#include "import/import.h"

typedef struct helper_program {
    const char *file;    /* In the modules' folder. */
    const char *library; /* Its name in messages. */
    const char *package;
    const char *subject; /* What "needs" the package, in the message of a build without it. */
    const char *const *settings; /* NULL, or NAME=VALUE for its environment, up to a NULL. */
} helper_program;

typedef struct helper_transcript {
    import_context *context;
    const import_file *file;
    const char *warning; /* The latest, since libraries repeat themselves. */
    char *data;
    size_t size_bytes;
    size_t position;
} helper_transcript;

scb_status helper_run(import_context *context, const import_file *file,
                      const helper_program *program, helper_transcript *out);
/* Gives the next HELPER_FAILURE or record of the helper's own, or false at the end. It passes
 * warnings, omissions and dependencies on to the context. The parts point into the transcript, and
 * a zero follows each. */
bool helper_next_record(helper_transcript *transcript, helper_record *out);
/* The error for a HELPER_FAILURE. */
scb_status helper_fail(const helper_transcript *transcript, const helper_program *program,
                       const char *reason);
void helper_transcript_free(helper_transcript *transcript);

#endif
