#include "base/file.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BLAMED_PATH_BYTES = 600 };
/* A smaller file is read sooner than it is mapped and guarded. */
enum { MIN_MAPPED_BYTES = 256 << 10 };

struct scb_output {
    scb_os_draft draft;
    scb_os_error first_error;
    char path[];
};

scb_status scb_os_status(scb_os_error error, const char *verb, scb_error *err)
{
    if (!error)
        return SCB_OK;
    if (error == SCB_OS_NO_MEMORY)
        return scb_fail_memory(err);
    char text[400];
    const char *reason = text;
    if (error == SCB_OS_NOT_REGULAR)
        reason = "not a regular file";
    else if (error == SCB_OS_CHANGED)
        reason = "the file changed while it was open";
    else
        scb_os_describe(error, text, sizeof text);
    scb_fail(err, SCB_ERR_IO, "cannot %s: %s", verb, reason);
    return SCB_ERR_IO;
}

scb_status scb_blame_file(const char *path, scb_status status, scb_error *err)
{
    if (status == SCB_OK || !path || !err)
        return status;
    char cause[sizeof err->message];
    memcpy(cause, err->message, sizeof cause);
    size_t used =
        (size_t)snprintf(err->message, sizeof err->message, "%.*s: ", MAX_BLAMED_PATH_BYTES, path);
    strncat(err->message, cause, sizeof err->message - used - 1);
    return status;
}

static scb_status report(const char *path, scb_os_error error, const char *verb, scb_error *err)
{
    return scb_blame_file(path, scb_os_status(error, verb, err), err);
}

static scb_os_error map_or_copy(const scb_os_file *file, scb_mapped_file *out)
{
    if (file->size_bytes >= MIN_MAPPED_BYTES && !scb_os_map(file, out)) {
        if (scb_os_guard(file, out))
            return 0;
        scb_unmap_file(out);
    }
    scb_os_error error = scb_os_copy(file, out);
    return !error && scb_os_has_changed(file) ? SCB_OS_CHANGED : error;
}

scb_status scb_map_file(const char *path, scb_mapped_file *out, scb_error *err)
{
    *out = (scb_mapped_file){0};
    scb_os_file file;
    SCB_TRY(report(path, scb_os_open(path, &file), "open", err));
    out->bytes = "";
    scb_os_error error = file.size_bytes ? map_or_copy(&file, out) : 0;
    scb_os_close(&file);
    if (error)
        scb_unmap_file(out);
    return report(path, error, "read", err);
}

void scb_unmap_file(scb_mapped_file *file)
{
    if (file->size_bytes)
        scb_os_unmap(file);
    *file = (scb_mapped_file){0};
}

scb_status scb_output_create(const char *path, scb_output **out, scb_error *err)
{
    *out = NULL;
    size_t path_bytes = strlen(path) + 1;
    scb_output *output = calloc(1, sizeof *output + path_bytes);
    if (!output)
        return scb_fail_memory(err);
    memcpy(output->path, path, path_bytes);
    scb_os_error error = scb_os_draft_create(path, &output->draft);
    if (error)
        free(output);
    else
        *out = output;
    return report(path, error, "write", err);
}

scb_status scb_output_write(scb_output *output, const void *bytes, size_t size_bytes,
                            scb_error *err)
{
    if (!output->first_error)
        output->first_error = scb_os_draft_write(&output->draft, bytes, size_bytes);
    return report(output->path, output->first_error, "write", err);
}

scb_status scb_output_commit(scb_output *output, scb_error *err)
{
    scb_os_error error = output->first_error;
    if (error)
        scb_os_draft_discard(&output->draft);
    else
        error = scb_os_draft_commit(&output->draft);
    scb_status status = report(output->path, error, "write", err);
    free(output);
    return status;
}

void scb_output_discard(scb_output *output)
{
    if (output)
        scb_os_draft_discard(&output->draft);
    free(output);
}

scb_status scb_write_file(const char *path, const void *bytes, size_t size_bytes, scb_error *err)
{
    scb_output *output;
    SCB_TRY(scb_output_create(path, &output, err));
    scb_output_write(output, bytes, size_bytes, NULL); /* The commit reports a failure. */
    return scb_output_commit(output, err);
}
