/* Spheres and round segments as kinds of primitive. */
#ifndef SCB_BVH_BUILD_ROUND_H
#define SCB_BVH_BUILD_ROUND_H

#include "bvh/build/primitives.h"

enum { SCB_SPHERES_PER_LEAF = 4 };

/* A leaf's "primitive" is a place in the source's `order`, and its code counts its spheres. */
extern const scb_primitive_kind scb_sphere_kind;
/* A leaf holds one. */
extern const scb_primitive_kind scb_segment_kind;

/* The spheres or the segment of a leaf. The last is repeated to make four. */
static inline void scb_get_round_ids(const scb_source *source, uint32_t primitive, uint32_t code,
                                     uint32_t ids[SCB_SPHERES_PER_LEAF])
{
    for (uint32_t i = 0; i < SCB_SPHERES_PER_LEAF; i++)
        ids[i] = source->order ? source->order[primitive + (i < code ? i : code - 1)] : primitive;
}

/* Fills what only a source of spheres has. False if memory ran out. */
bool scb_prepare_spheres(scb_source *source);

/* clusters.c. The spheres' `decide`, which fills `order`. */
bool scb_cluster_spheres(const scb_source *source, uint32_t sphere_count, uint16_t *codes);

#endif
