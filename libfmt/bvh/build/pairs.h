/* Joins triangles that share an edge, so that one leaf tests two for little more than one. */
#ifndef SCB_BVH_BUILD_PAIRS_H
#define SCB_BVH_BUILD_PAIRS_H

#include "bvh/build/primitives.h"

enum { SCB_PAIR_BLOCK = 1024 }; /* Triangles pair only within a block. */

/* What a triangle is, other than the first of a pair. */
enum {
    SCB_SINGLE = 0,
    SCB_FLAT = 0xfffe,   /* Three distinct corners on a line. */
    SCB_NO_LEAF = 0xffff /* Cannot be hit, or is the second of a pair. */
};

/* Gives each of `count` triangles from `first` one of the above, or its pair's turns and delta.
 * Pairs within `snug_ratio` are taken first. That is the area of a pair's box over the sum of its
 * triangles' boxes, which is 0.5 for the halves of a rectangle. */
void scb_pair_triangles(const scb_source *source, uint32_t first, uint32_t count, float snug_ratio,
                        uint16_t *infos);

/* Equal for equal positions. The high bits are the best mixed. */
uint64_t scb_hash_position(const float *position);

#endif
