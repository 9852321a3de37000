/* Bytes kept on disk between processes, under a key. The cache only ever saves time: whatever goes
 * wrong with it, an entry is merely not found or not stored.
 *
 * An entry appears whole or not at all and has a checksum, so processes need no lock. */
#ifndef SCB_OPENCL_PROGRAMS_DISK_CACHE_H
#define SCB_OPENCL_PROGRAMS_DISK_CACHE_H

#include "base/os/folders.h"

typedef struct scb_cache_key {
    uint64_t low;
    uint64_t high;
} scb_cache_key;

typedef struct scb_disk_cache {
    char folder[SCB_OS_PATH_BYTES];
    uint64_t max_bytes;
} scb_disk_cache;

/* False if the cache is turned off, or has no private folder. Unless it is `on_by_default`, it is
 * used only if the user has named a folder. */
bool scb_open_disk_cache(bool on_by_default, scb_disk_cache *out);

/* The entry, to be released with free(), or NULL. */
void *scb_read_cached(const scb_disk_cache *cache, scb_cache_key key, size_t *size_bytes);
/* Also removes the entries that were used longest ago, to stay within the size. */
void scb_write_cached(const scb_disk_cache *cache, scb_cache_key key, const void *bytes,
                      size_t size_bytes);

#endif
