/* Paths, and finding a file whose name is spelled another way. */
#ifndef SCB_IMPORT_FOLDERS_H
#define SCB_IMPORT_FOLDERS_H

#include "base/hash_index.h"

#include <limits.h>

typedef struct import_path {
    char text[PATH_MAX];
} import_path;

/* With its closing slash; empty for the working folder. */
import_path path_folder(const char *file);
/* False if it does not fit. */
bool path_append(import_path *path, const char *text, size_t length);

/* One spelling, to free(), for all names that differ only in letter case, in Unicode composition or
 * in being Latin-1. NULL if memory runs out. */
char *fold_name(const char *name);

/* The entries of the folders that were searched, so that each is listed once. Zero it to start. */
typedef struct folder_cache {
    scb_dict
        entries; /* From a folder and a folded name to `spellings`; a folder alone is listed. */
    SCB_ARRAY(char *) spellings;
    bool is_out_of_memory;
} folder_cache;

/* Finds `name` below `folder`: as it is, or else with backslashes as slashes and each part in any
 * spelling. Of several spellings it takes the first in byte order. */
bool folders_find(folder_cache *cache, const import_path *folder, const char *name,
                  import_path *out);
void folders_free(folder_cache *cache);

#endif
