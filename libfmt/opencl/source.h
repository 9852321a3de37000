/* The device library's text, which is embedded in this one. */
#ifndef SCB_OPENCL_SOURCE_H
#define SCB_OPENCL_SOURCE_H

#include <sceneblob/status.h>

#include <stdbool.h>

typedef struct scb_cl_file {
    const char *name; /* Such as "sceneblob/types.h". */
    const char *text;
} scb_cl_file;

/* How the name of the stamp kernel (records/directory.h) starts in this build of the library. */
extern const char scb_cl_stamp_prefix[];

const scb_cl_file *scb_cl_embedded_files(uint32_t *count);

/* scb_cl_expand_source, which also tells whether an #include of some other file remains. */
scb_status scb_cl_expand(const char *source, const char *source_name, char **out,
                         bool *includes_others, scb_error *err);

/* NVIDIA's compiler ignores #line, and writes "<kernel>:LINE" for a line of the expanded source.
 * Gives a copy of `log` with the original names and lines there, or NULL if memory runs out. */
char *scb_cl_locate_messages(const char *log, const char *expanded);

#endif
