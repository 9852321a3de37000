/* What the code for both systems uses. */
#ifndef SCB_BASE_OS_SHARED_H
#define SCB_BASE_OS_SHARED_H

#include "base/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TRANSFER_BYTES = 1 << 30, TEMPORARY_NAME_BYTES = 48, MAX_NAME_ATTEMPTS = 10000 };

static inline size_t transfer_size(size_t size_bytes)
{
    return size_bytes < MAX_TRANSFER_BYTES ? size_bytes : MAX_TRANSFER_BYTES;
}

static inline int folder_length(const char *path)
{
    const char *last = strrchr(path, '/');
#ifdef _WIN32
    const char *backslash = strrchr(last ? last : path, '\\');
    last = backslash ? backslash : last;
#endif
    return last ? (int)(last - path) + 1 : 0;
}

/* Beside the target, since a rename cannot cross file systems. */
static inline void choose_temporary_name(scb_os_draft *draft, unsigned long process,
                                         unsigned attempt)
{
    snprintf(draft->temporary, strlen(draft->target) + TEMPORARY_NAME_BYTES,
             "%.*s.sceneblob-%lu-%u", folder_length(draft->target), draft->target, process,
             attempt);
}

/* Takes `target`, which is NULL if memory ran out. */
static inline scb_os_error set_target(scb_os_draft *draft, char *target)
{
    draft->target = target;
    draft->temporary = target ? calloc(strlen(target) + TEMPORARY_NAME_BYTES, 1) : NULL;
    return draft->temporary ? 0 : SCB_OS_NO_MEMORY;
}

#endif
