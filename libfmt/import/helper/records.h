/* What a helper program writes. A transcript is an outcome and then records. A record is a head,
 * followed by each of its parts that is not empty and that part's padding. */
#ifndef SCB_IMPORT_HELPER_RECORDS_H
#define SCB_IMPORT_HELPER_RECORDS_H

#include <stddef.h>
#include <stdint.h>

enum { HELPER_DESCRIPTOR = 3, HELPER_PART_ALIGNMENT = 8, HELPER_PART_COUNT = 5 };

/* A helper that crashes leaves HELPER_RUNNING. */
typedef uint64_t helper_outcome;
enum { HELPER_RUNNING, HELPER_FINISHED, HELPER_OUT_OF_MEMORY, HELPER_OUT_OF_TIME };

/* The kinds that all helpers share. Their first part is text. */
enum {
    HELPER_FAILURE, /* The reason. */
    HELPER_WARNING,
    HELPER_DEPENDENCY, /* A path, here and in the next. */
    HELPER_ABSENT_DEPENDENCY,
    HELPER_OMISSION, /* What was left out, `number` times. */
    HELPER_FIRST_OWN_KIND
};

typedef struct helper_part {
    const void *data;
    size_t size_bytes; /* Text has no closing zero. */
} helper_part;

typedef struct helper_record {
    uint32_t kind;
    uint32_t number;
    helper_part parts[HELPER_PART_COUNT];
} helper_record;

typedef struct helper_head {
    uint32_t kind;
    uint32_t number;
    uint64_t part_bytes[HELPER_PART_COUNT];
} helper_head;

/* At least one byte, so that a zero follows every part. */
static inline size_t helper_padding(size_t size_bytes)
{
    return HELPER_PART_ALIGNMENT - size_bytes % HELPER_PART_ALIGNMENT;
}

#endif
