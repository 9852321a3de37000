/* Splits polygons, concave ones too, into triangles. */
#ifndef SCB_IMPORT_POLYGON_H
#define SCB_IMPORT_POLYGON_H

#include <stdbool.h>
#include <stdint.h>

#define POLYGON_MAX_CORNERS 100000U

/* `points` holds x y z for each of 3 to POLYGON_MAX_CORNERS corners. Writes exactly
 * corner_count - 2 triples of corner numbers, wound as the polygon is; a convex polygon becomes a
 * fan around corner 0. False if memory runs out. Any thread may call it. */
bool polygon_triangulate(const double *points, uint32_t corner_count, uint32_t *triangles);

#endif
