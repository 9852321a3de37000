/* Dependency files, as make and ninja read them. */
#ifndef SCB_TOOLS_DEPFILE_H
#define SCB_TOOLS_DEPFILE_H

#include <stddef.h>

/* Sorts `sources`. Returns the exit status, after reporting any failure. */
int depfile_write(const char *path, const char *target, char **sources, size_t source_count);

#endif
