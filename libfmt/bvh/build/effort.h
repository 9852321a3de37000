/* How hard the builder works, for each quality. */
#ifndef SCB_BVH_BUILD_EFFORT_H
#define SCB_BVH_BUILD_EFFORT_H

#include <stdint.h>

typedef struct scb_effort {
    uint32_t bin_count;     /* At most SCB_MAX_BINS. */
    uint32_t sample_count;  /* A split is chosen from about this many references. 0: from all. */
    uint32_t cluster_count; /* Up to this many references are joined bottom-up. */
    float snug_ratio;       /* Up to which consecutive triangles pair without a search. */
    float spare_share;      /* Extra references that spatial splits may make. */
    /* A spatial split is tried only where the halves of the object split have this share of the
     * node's area in common. In a small node, or one whose parent tried in vain, they must also
     * have `min_root_overlap` of the root's. */
    float min_overlap;
    float min_root_overlap;
    float max_split_cost; /* Of a spatial split, relative to the object split. */
    uint32_t reinsertion_rounds;
    uint32_t reinserted_count; /* At most this many of the largest nodes take part. */
} scb_effort;

enum { SCB_MAX_BINS = 64, SCB_MAX_CLUSTER = 16 };

#endif
