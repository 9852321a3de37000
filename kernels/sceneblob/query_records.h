/* What the all-hits, closest-point and inside queries take and give. Never stored in a file. */
#ifndef SCB_QUERY_RECORDS_H
#define SCB_QUERY_RECORDS_H

#include "records.h"

typedef struct scb_point {
    float position[3];
    float max_distance; /* Of the closest point; may be infinite. Inside tests ignore it. */
} scb_point;
SCB_RECORD_SIZE(scb_point, 16);

/* The point at `point.position` + `residual`. */
typedef struct scb_far_point {
    scb_point point;
    float residual[3];
    scb_u32 reserved;
} scb_far_point;
SCB_RECORD_SIZE(scb_far_point, 32);

/* The hit's t is the distance. If nothing is in reach, the hit is a miss and the position NaN. */
typedef struct scb_closest {
    scb_hit hit;
    float position[3];
} scb_closest;
SCB_RECORD_SIZE(scb_closest, 32);

/* Where a ray's hits lie in a buffer that a whole batch shares. */
typedef struct scb_hit_range {
    scb_u32 first; /* SCB_NONE: they did not fit. */
    scb_u32 count;
} scb_hit_range;
SCB_RECORD_SIZE(scb_hit_range, 8);

#endif
