/* What a caller may know about a loaded scene. Never stored in a file. */
#ifndef SCB_DEVICE_RECORDS_H
#define SCB_DEVICE_RECORDS_H

#include "records.h"

/* Bits of SCB_FEATURES, the one macro on which a compiled program depends. */
#define SCB_FEATURE_LINKS 1U       /* The BVH has an instance leaf, or an instance is movable. */
#define SCB_FEATURE_CUTOUTS 2U     /* Some material has an alpha mask. */
#define SCB_FEATURE_MOTION 4U      /* Instances may change, or loading baked them. */
#define SCB_FEATURE_PAGES 8U       /* The scene is split over more than two buffers. */
#define SCB_FEATURE_LEAF_CACHE 16U /* Leaves have a second copy, ready to test. */
#define SCB_FEATURE_LAYERS 32U     /* Some material has a parameter, or is unlit. */
#define SCB_FEATURE_FAR 64U        /* Positions or transforms have residuals. */
#define SCB_FEATURE_COMPACT_TEXELS 128U /* Some image has fewer than four channels, or halves. */
#define SCB_FEATURE_BLOCK_TEXELS 256U   /* Some image has BC blocks. */
#define SCB_FEATURE_SPHERES 512U        /* Some mesh holds spheres. */
#define SCB_FEATURE_SEGMENTS 1024U      /* Some mesh holds round segments. */
#define SCB_FEATURE_OTHER_BLOCKS 2048U  /* Some blocks are BC1 to BC3, BC6H or full BC7. */
#define SCB_FEATURE_ALL 4095U

/* The device memory that the leaf cache takes for each leaf. */
#define SCB_CACHED_LEAF_BYTES 64U
#define SCB_CACHED_RESIDUAL_BYTES 48U /* More, if positions have residuals. */
#define SCB_CACHE_BYTES_PER_LEAF(has_residuals)                                                    \
    (SCB_CACHED_LEAF_BYTES + ((has_residuals) ? SCB_CACHED_RESIDUAL_BYTES : 0))

/* A ray that starts at `ray.origin` + `residual`, which together are as precise as 48 bits. */
typedef struct scb_far_ray {
    scb_ray ray;
    float residual[3];
    scb_u32 reserved;
} scb_far_ray;
SCB_RECORD_SIZE(scb_far_ray, 48);

/* An instance that was added after loading. It sits in the scene's root list. */
typedef struct scb_added_instance {
    scb_u32 instance;
    scb_u32 first_placement;
    scb_u32 placement_count;
} scb_added_instance;
SCB_RECORD_SIZE(scb_added_instance, 12);

#endif
