#include "opencl/programs/disk_cache.h"

#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

/* An entry's name is its key in hexadecimal. It holds the bytes, then their checksum. */
enum { NAME_LENGTH = 32, ENTRY_PATH_BYTES = SCB_OS_PATH_BYTES + NAME_LENGTH + 2 };
enum { MAX_CACHE_BYTES = 256 << 20 };

bool scb_open_disk_cache(bool on_by_default, scb_disk_cache *out)
{
    out->max_bytes = MAX_CACHE_BYTES;
    bool is_chosen = scb_os_get_variable("SCENEBLOB_CACHE", out->folder);
    if (is_chosen ? strcasecmp(out->folder, "off") == 0
                  : !on_by_default || !scb_os_cache_home(out->folder))
        return false;
    /* A folder of its own can be private, whatever else the chosen one holds. */
    size_t used = strlen(out->folder), room = sizeof out->folder - used;
    const char *below = is_chosen ? "/programs" : "/sceneblob/programs";
    return (size_t)snprintf(out->folder + used, room, "%s", below) < room &&
           scb_os_make_private_folder(out->folder);
}

static void find_path(const scb_disk_cache *cache, scb_cache_key key, char out[ENTRY_PATH_BYTES])
{
    snprintf(out, ENTRY_PATH_BYTES, "%s/%016" PRIx64 "%016" PRIx64, cache->folder, key.high,
             key.low);
}

/* With the key in it, an entry under another's name is damaged too. */
static uint64_t checksum(scb_cache_key key, const void *bytes, size_t size_bytes)
{
    return XXH3_64bits_withSeed(bytes, size_bytes, key.low ^ key.high);
}

void *scb_read_cached(const scb_disk_cache *cache, scb_cache_key key, size_t *size_bytes)
{
    char path[ENTRY_PATH_BYTES];
    find_path(cache, key, path);
    scb_os_file file;
    if (!scb_os_open_own(path, &file))
        return NULL;
    uint64_t stored = 0;
    bool is_plausible = file.size_bytes > sizeof stored && file.size_bytes <= cache->max_bytes;
    char *bytes = is_plausible ? malloc(file.size_bytes) : NULL;
    bool is_read = bytes && scb_os_read_at(&file, 0, bytes, file.size_bytes) == 0;
    scb_os_close(&file);
    if (is_read) {
        *size_bytes = file.size_bytes - sizeof stored;
        memcpy(&stored, bytes + *size_bytes, sizeof stored);
        if (stored == checksum(key, bytes, *size_bytes))
            return bytes;
    }
    free(bytes);
    return NULL;
}

typedef struct entry {
    char name[NAME_LENGTH + 1];
    uint64_t size_bytes;
    uint64_t used;
} entry;

typedef SCB_ARRAY(entry) entries;

static void note_entry(void *user, const char *name, uint64_t size_bytes, uint64_t modified)
{
    entries *found = user;
    if (strspn(name, "0123456789abcdef") != NAME_LENGTH || name[NAME_LENGTH] ||
        !SCB_PUSH(found, (entry){.size_bytes = size_bytes, .used = modified}))
        return;
    memcpy(found->items[found->count - 1].name, name, NAME_LENGTH);
}

static int newest_first(const void *first, const void *second)
{
    uint64_t a = ((const entry *)first)->used, b = ((const entry *)second)->used;
    return (a < b) - (a > b);
}

static void make_room(const scb_disk_cache *cache, uint64_t size_bytes)
{
    entries found = {0};
    scb_os_list_files(cache->folder, note_entry, &found);
    if (found.count > 0)
        qsort(found.items, found.count, sizeof *found.items, newest_first);
    for (size_t i = 0; i < found.count; i++) {
        size_bytes += found.items[i].size_bytes;
        if (size_bytes <= cache->max_bytes)
            continue;
        char path[ENTRY_PATH_BYTES];
        snprintf(path, sizeof path, "%s/%s", cache->folder, found.items[i].name);
        scb_os_remove(path);
    }
    free(found.items);
}

void scb_write_cached(const scb_disk_cache *cache, scb_cache_key key, const void *bytes,
                      size_t size_bytes)
{
    uint64_t sum = checksum(key, bytes, size_bytes);
    if (size_bytes + sizeof sum > cache->max_bytes)
        return;
    char path[ENTRY_PATH_BYTES];
    find_path(cache, key, path);
    scb_os_remove(path); /* A damaged entry, which might not even be a writable file. */
    make_room(cache, size_bytes + sizeof sum);
    scb_output *output;
    if (scb_output_create(path, &output, NULL) != SCB_OK)
        return;
    scb_output_write(output, bytes, size_bytes, NULL);
    scb_output_write(output, &sum, sizeof sum, NULL);
    scb_output_commit(output, NULL);
}
