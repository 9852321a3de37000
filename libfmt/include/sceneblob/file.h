/* Reading and writing whole files, as the library does it. Paths are UTF-8, and error messages
 * name them. */
#ifndef SCB_FILE_H
#define SCB_FILE_H

#include <sceneblob/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Read-only, aligned to 4096 and not closed by a zero. `bytes` is never NULL, even when empty. */
typedef struct scb_mapped_file {
    const void *bytes;
    size_t size_bytes;
} scb_mapped_file;

/* The bytes stay as they are even if the file is rewritten: where a mapping cannot promise that,
 * they are a copy. Refuses all but regular files, without blocking on a pipe. On failure *out is
 * zeroed. */
SCB_API scb_status scb_map_file(const char *path, scb_mapped_file *out, scb_error *err);
/* Zeroes *file; harmless if it is zero already. */
SCB_API void scb_unmap_file(scb_mapped_file *file);

/* A file that replaces `path` only once it is complete. Until then a failure or a kill leaves
 * the old file whole, and programs that have the old file open keep it. A symbolic link is
 * followed; a device or pipe is written directly. */
typedef struct scb_output scb_output;

SCB_API scb_status scb_output_create(const char *path, scb_output **out, scb_error *err);
/* Appends, unbuffered. After a failure the output cannot be committed. */
SCB_API scb_status scb_output_write(scb_output *output, const void *bytes, size_t size_bytes,
                                    scb_error *err);
/* Puts the file in place. Frees `output`, also on failure. */
SCB_API scb_status scb_output_commit(scb_output *output, scb_error *err);
/* Frees `output`, which may be NULL, and leaves no trace of it. */
SCB_API void scb_output_discard(scb_output *output);

/* Creates, writes and commits. */
SCB_API scb_status scb_write_file(const char *path, const void *bytes, size_t size_bytes,
                                  scb_error *err);

#ifdef __cplusplus
}
#endif
#endif
