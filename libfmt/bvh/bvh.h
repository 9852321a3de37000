/* Builds a scene's BVH from its lasting tables. */
#ifndef SCB_BVH_BVH_H
#define SCB_BVH_BVH_H

#include "container/tables.h"

#include <sceneblob/builder.h>

/* Another scene whose lasting tables were appended to ours, so that its trees can be too. */
typedef struct scb_bvh_donor {
    const scb_tables *tables; /* The other scene's. */
    uint32_t first_mesh;      /* Its meshes are ours from here on, in order. */
    uint32_t first_list;      /* Likewise its lists. */
    uint32_t first_instance;  /* And its instances, with their transforms. */
} scb_bvh_donor;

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
