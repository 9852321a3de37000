/* Finds the triangles of no area that close a seam. A mesh with a vertex in the middle of an edge
 * is often mended with one, and rays would slip through without it: the vertex leaves the edge's
 * line when the triangle test rounds it. Only such a ray can hit the flat triangle. */
#ifndef SCB_BVH_BUILD_SEAMS_H
#define SCB_BVH_BUILD_SEAMS_H

#include "bvh/build/primitives.h"

/* Of the source's `flat_count` triangles that `infos` calls SCB_FLAT, makes those single leaves
 * that have a neighbour along each edge, and the others SCB_NO_LEAF. False if memory ran out. */
bool scb_close_seams(const scb_source *source, uint32_t flat_count, uint16_t *infos);

#endif
