/* How hard the builder works, for each quality. */
#ifndef SCB_BVH_EFFORT_H
#define SCB_BVH_EFFORT_H

#include <stdint.h>

typedef struct scb_effort {
    uint32_t bin_count;     /* At most SCB_MAX_BINS. */
    uint32_t sample_count;  /* A split is chosen from about this many references. 0: from all. */
    uint32_t cluster_count; /* Up to this many references are joined bottom-up. */
    float spare_share;      /* Extra references that spatial splits may make. */
    float min_overlap;      /* Share of a node's area that its halves must have in common before a
                               spatial split is tried. */
    float max_split_cost;   /* Of a spatial split, relative to the object split. */
    uint32_t reinsertion_rounds;
    uint32_t reinserted_count; /* At most this many of the largest nodes take part. */
} scb_effort;

enum { SCB_MAX_BINS = 64, SCB_MAX_CLUSTER = 16 };

#endif
