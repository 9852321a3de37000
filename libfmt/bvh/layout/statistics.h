/* Counts and SAH estimates of a BVH. */
#ifndef SCB_BVH_LAYOUT_STATISTICS_H
#define SCB_BVH_LAYOUT_STATISTICS_H

#include "container/tables.h"

#include <sceneblob/bvh.h>

/* Reads the BVH's tables, of which the bulk ones may be left empty. */
scb_bvh_statistics scb_measure_bvh(const scb_tables *tables, uint32_t scene_index);

#endif
