/* What a traversal knows of a leaf. */
#ifndef SCB_TRAVERSAL_LEAF_RECORD_CL
#define SCB_TRAVERSAL_LEAF_RECORD_CL

#include "traversal/node.cl"

/* A scb_ready_leaf in four loads: primitives, or an instance of another tree. */
typedef struct scb_leaf {
    float4 rows[3];
    uint index;
    uint info;
    uint placement;
    uint mask;
} scb_leaf;

#endif
