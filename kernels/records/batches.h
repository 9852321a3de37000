/* Sizes that the host and the batch kernels must agree on. */
#ifndef SCB_BATCH_RECORDS_H
#define SCB_BATCH_RECORDS_H

#include "sceneblob/appearance_records.h"
#include "sceneblob/device_records.h"

/* Of the persistent-warp kernels. On NVIDIA one group fills a compute unit, so its size sets how
 * many registers the compiler may use: 72 for plain or instanced triangles, 96 for a far scene,
 * else 80. */
#define SCB_NVIDIA_GROUP_SIZE(features)                                                            \
    (((features) &                                                                                 \
      ~(SCB_FEATURE_LINKS | SCB_FEATURE_MOTION | SCB_FEATURE_LAYERS | SCB_FEATURE_COMPACT_TEXELS | \
        SCB_FEATURE_BLOCK_TEXELS | SCB_FEATURE_OTHER_BLOCKS)) == SCB_FEATURE_LEAF_CACHE            \
         ? 896U                                                                                    \
     : (features)&SCB_FEATURE_FAR ? 640U                                                           \
                                  : 768U)
#define SCB_SUB_GROUP_GROUP_SIZE 64U
#define SCB_PORTABLE_GROUP_SIZE 32U

/* The float4 that each point of a batch takes. */
#ifdef SCB_FAR_ROWS
#define SCB_POINT_STRIDE 2UL
#else
#define SCB_POINT_STRIDE 1UL
#endif

/* What the camera batch makes its rays from. */
typedef struct scb_picture {
    scb_camera camera;
    scb_lens lens;
    scb_u32 width;
    scb_u32 height;
} scb_picture;
SCB_RECORD_SIZE(scb_picture, 100);

/* A work-item that interleaves rays on a CPU takes a multiple of this many rows. */
#define SCB_INTERLEAVED_ROWS 64U

/* The fields of hits are stored in tiles of this many rows, the last of which may be shorter. A
 * tile has one array for each field, so that the host copies whole arrays. */
#define SCB_FIELD_TILE_ROWS 2048U

/* Of the scratch buffer in which points are put in spatial order. */
#define SCB_ORDER_HEAD_WORDS 8U
#define SCB_ORDER_BLOCK_CELLS 64U

#endif
