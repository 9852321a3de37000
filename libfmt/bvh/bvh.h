/* Builds a scene's BVH from its lasting tables. */
#ifndef SCB_BVH_BVH_H
#define SCB_BVH_BVH_H

#include "bvh/layout/donor.h"

#include <sceneblob/builder.h>

typedef struct scb_bvh_options {
    uint32_t quality;
    uint32_t thread_count;   /* At least 1. */
    uint64_t max_placements; /* That flattening may produce. 0: as many as a tree can hold. */
    const scb_bvh_donor *donors;
    uint32_t donor_count;
    scb_progress_fn *progress;
    void *user;
} scb_bvh_options;

/* Reads the lasting tables, which must be valid, and fills the SCB_TABLE_BVH_* ones, which must
 * be empty. The caller frees their rows, also after a failure. */
scb_status scb_bvh_build(scb_tables *tables, const scb_bvh_options *options, scb_error *err);

#endif
