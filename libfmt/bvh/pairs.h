/* Joins triangles that share an edge, so that one leaf tests two for little more than one. */
#ifndef SCB_BVH_PAIRS_H
#define SCB_BVH_PAIRS_H

#include "bvh/primitives.h"

enum {
    SCB_PAIR_BLOCK = 1024, /* Triangles pair only within a block. */
    SCB_NO_LEAF = 0xffff   /* Cannot be hit, or is the second of a pair. */
};

/* For each of `count` triangles from `first`, gives the turns and delta of the leaf that it
 * starts, or SCB_NO_LEAF. Returns the number of leaves. */
uint32_t scb_pair_triangles(const scb_source *source, uint32_t first, uint32_t count,
                            uint16_t *infos);

#endif
