/* Finds earlier things by their hash. The caller compares what it finds, so a collision or an
 * entry left by a failed call costs only a missed chance to share. */
#ifndef SCB_BASE_HASH_INDEX_H
#define SCB_BASE_HASH_INDEX_H

#include <stdbool.h>
#include <stdint.h>

/* Zero it to start, and free(slots) to end. */
typedef struct scb_hash_index {
    struct scb_hash_slot *slots;
    uint64_t capacity;
    uint64_t count;
} scb_hash_index;

/* The value last stored under `hash`, or SCB_NONE. */
uint32_t scb_index_find(const scb_hash_index *index, uint64_t hash);
/* False if memory ran out. */
bool scb_index_store(scb_hash_index *index, uint64_t hash, uint32_t value);

#endif
