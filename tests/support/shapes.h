/* Meshes for tests, within about a unit of zero. Release them with shape_free. */
#ifndef TESTS_SUPPORT_SHAPES_H
#define TESTS_SUPPORT_SHAPES_H

#include <stdint.h>

typedef struct shape {
    float (*positions)[3];
    uint32_t (*triangles)[3];
    uint32_t vertex_count;
    uint32_t triangle_count;
} shape;

/* Zeroed. */
shape shape_allocate(uint32_t vertex_count, uint32_t triangle_count);
void shape_free(shape *mesh);

/* Unconnected triangles: mostly small, some large, some long and thin. */
shape shape_soup(uint64_t *seed, uint32_t triangle_count);

/* These two are closed, and hold all points within 0.4 of zero. */

/* Two poles with `rings` rings of `segments` vertices between them, at radii of 1 +- `bumps`. */
shape shape_ball(uint64_t *seed, uint32_t rings, uint32_t segments, double bumps);
/* From -1 to 1, with each side cut into `cells` by `cells` squares. */
shape shape_cube(uint32_t cells);

/* Scales each axis, then shifts it. */
void shape_move(shape *mesh, const double scale[3], const double shift[3]);
/* Frees both. */
shape shape_join(shape first, shape second);

#endif
