#include "base/hash_index.h"

#include <sceneblob/types.h>

#include <stdlib.h>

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
