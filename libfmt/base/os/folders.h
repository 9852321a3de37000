/* The calls behind a cache on disk. Paths are UTF-8. */
#ifndef SCB_BASE_OS_FOLDERS_H
#define SCB_BASE_OS_FOLDERS_H

#include "base/os.h"

enum { SCB_OS_PATH_BYTES = 4096 };

/* These two give false if there is none, or if it does not fit. */
bool scb_os_get_variable(const char *name, char value[SCB_OS_PATH_BYTES]);
bool scb_os_cache_home(char path[SCB_OS_PATH_BYTES]);

/* Creates the folder and its parents as needed. False unless the result is this user's alone. */
bool scb_os_make_private_folder(const char *path);

/* scb_os_open for a file that must be this user's own. Sets its time of modification to now. */
bool scb_os_open_own(const char *path, scb_os_file *out);

typedef void scb_os_entry_fn(void *user, const char *name, uint64_t size_bytes, uint64_t modified);
/* Visits the regular files of a folder, or as many as can be read. */
void scb_os_list_files(const char *folder, scb_os_entry_fn *visit, void *user);
void scb_os_remove(const char *path);

#endif
