/* Where trees that need no building come from. */
#ifndef SCB_BVH_LAYOUT_DONOR_H
#define SCB_BVH_LAYOUT_DONOR_H

#include "container/tables.h"

/* Another scene whose lasting tables were appended to ours, so that its trees can be too. */
typedef struct scb_bvh_donor {
    const scb_tables *tables; /* The other scene's. */
    uint32_t first_mesh;      /* Its meshes are ours from here on, in order. */
    uint32_t first_list;      /* Likewise its lists. */
    uint32_t first_instance;  /* And its instances, with their transforms. */
} scb_bvh_donor;

#endif
