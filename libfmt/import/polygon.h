/* Splits polygons, concave ones too, into triangles. */
#ifndef SCB_IMPORT_POLYGON_H
#define SCB_IMPORT_POLYGON_H

#include "base/affine.h"

#include <stdbool.h>
#include <stdint.h>

#define POLYGON_MAX_CORNERS 100000U

/* `points` holds x y z for each of 3 to POLYGON_MAX_CORNERS corners. Writes exactly
 * corner_count - 2 triples of corner numbers, wound as the polygon is; a convex polygon becomes a
 * fan around corner 0. False if memory runs out. Any thread may call it. */
bool polygon_triangulate(const double *points, uint32_t corner_count, uint32_t *triangles);

/* The commonest case needs no plane: triangles abc and acd of a quadrilateral face the same way. */
static inline bool polygon_halves_agree(const double a[3], const double b[3], const double c[3],
                                        const double d[3])
{
    const double side[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    const double diagonal[3] = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
    const double other_side[3] = {d[0] - a[0], d[1] - a[1], d[2] - a[2]};
    double first[3], second[3];
    scb_cross(side, diagonal, first);
    scb_cross(diagonal, other_side, second);
    return scb_dot(first, second) > 0;
}

#endif
