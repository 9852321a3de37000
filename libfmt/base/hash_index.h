/* The hash table, in two forms. Both lead to a uint32_t, which is usually an index into an array.
 */
#ifndef SCB_BASE_HASH_INDEX_H
#define SCB_BASE_HASH_INDEX_H

#include "base/array.h"

#include <sceneblob/types.h>

#include <string.h>

/* Keyed by a hash alone, for sharing large data that the caller holds. The caller compares what it
 * finds, so a collision or a stale entry costs only a missed chance to share.
 * Zero it to start, and free(slots) to end. */
typedef struct scb_hash_index {
    struct scb_hash_slot *slots;
    uint64_t capacity;
    uint64_t count;
} scb_hash_index;

/* The value last stored under `hash`, or SCB_NONE. */
uint32_t scb_index_find(const scb_hash_index *index, uint64_t hash);
/* False if memory ran out. */
bool scb_index_store(scb_hash_index *index, uint64_t hash, uint32_t value);

/* Keyed exactly, by bytes that it copies. A struct that is a key must have no padding.
 * Zero it to start. */
typedef struct scb_dict {
    scb_hash_index index;
    SCB_ARRAY(struct scb_dict_entry) entries;
    SCB_ARRAY(char) keys;
} scb_dict;

/* The value last set for `key`, or SCB_NONE. */
uint32_t scb_dict_get(const scb_dict *dict, const void *key, size_t size_bytes);
/* False if memory ran out. */
bool scb_dict_set(scb_dict *dict, const void *key, size_t size_bytes, uint32_t value);
void scb_dict_free(scb_dict *dict);

static inline uint32_t scb_dict_get_name(const scb_dict *dict, const char *name)
{
    return scb_dict_get(dict, name, strlen(name));
}

static inline bool scb_dict_set_name(scb_dict *dict, const char *name, uint32_t value)
{
    return scb_dict_set(dict, name, strlen(name), value);
}

#endif
