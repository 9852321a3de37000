#include "base/hash_index.h"

#include <xxhash.h>

typedef struct scb_hash_slot {
    uint64_t hash;
    uint32_t value;
    uint32_t taken;
} slot;

static slot *probe(const scb_hash_index *index, uint64_t hash)
{
    uint64_t mask = index->capacity - 1, at = hash & mask;
    while (index->slots[at].taken && index->slots[at].hash != hash)
        at = (at + 1) & mask;
    return &index->slots[at];
}

uint32_t scb_index_find(const scb_hash_index *index, uint64_t hash)
{
    const slot *found = index->slots ? probe(index, hash) : NULL;
    return found && found->taken ? found->value : SCB_NONE;
}

static bool grow(scb_hash_index *index)
{
    scb_hash_index grown = {.capacity = index->capacity ? 2 * index->capacity : 64,
                            .count = index->count};
    grown.slots = calloc(grown.capacity, sizeof(slot));
    if (!grown.slots)
        return false;
    for (uint64_t i = 0; i < index->capacity; i++)
        if (index->slots[i].taken)
            *probe(&grown, index->slots[i].hash) = index->slots[i];
    free(index->slots);
    *index = grown;
    return true;
}

bool scb_index_store(scb_hash_index *index, uint64_t hash, uint32_t value)
{
    if (3 * index->count >= 2 * index->capacity && !grow(index))
        return false;
    slot *place = probe(index, hash);
    index->count += !place->taken;
    *place = (slot){hash, value, 1};
    return true;
}

typedef struct scb_dict_entry {
    size_t key_offset;
    size_t key_bytes;
    uint32_t value;
} entry;

/* Returns the key's entry, or NULL with *hash free for it. A key whose hash is taken moves on to
 * the next hash. */
static entry *find_entry(const scb_dict *dict, const void *key, size_t size_bytes, uint64_t *hash)
{
    /* The seed is an address that differs from run to run, so a file cannot aim at one slot. */
    static const char seed = 0;
    *hash = XXH3_64bits_withSeed(key, size_bytes, (uintptr_t)&seed);
    for (uint32_t id; (id = scb_index_find(&dict->index, *hash)) != SCB_NONE; ++*hash) {
        entry *found = &dict->entries.items[id];
        if (found->key_bytes == size_bytes &&
            (size_bytes == 0 || memcmp(dict->keys.items + found->key_offset, key, size_bytes) == 0))
            return found;
    }
    return NULL;
}

uint32_t scb_dict_get(const scb_dict *dict, const void *key, size_t size_bytes)
{
    uint64_t hash;
    const entry *found = find_entry(dict, key, size_bytes, &hash);
    return found ? found->value : SCB_NONE;
}

bool scb_dict_set(scb_dict *dict, const void *key, size_t size_bytes, uint32_t value)
{
    uint64_t hash;
    entry *found = find_entry(dict, key, size_bytes, &hash);
    if (found) {
        found->value = value;
        return true;
    }
    if (dict->entries.count == SCB_NONE || !SCB_RESERVE(&dict->entries, 1) ||
        !SCB_RESERVE(&dict->keys, size_bytes) ||
        !scb_index_store(&dict->index, hash, (uint32_t)dict->entries.count))
        return false;
    dict->entries.items[dict->entries.count++] = (entry){dict->keys.count, size_bytes, value};
    if (size_bytes > 0)
        memcpy(dict->keys.items + dict->keys.count, key, size_bytes);
    dict->keys.count += size_bytes;
    return true;
}

void scb_dict_free(scb_dict *dict)
{
    free(dict->index.slots);
    free(dict->entries.items);
    free(dict->keys.items);
}
