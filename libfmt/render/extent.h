/* Where a scene lies, relative to its origin. */
#ifndef SCB_RENDER_EXTENT_H
#define SCB_RENDER_EXTENT_H

#include "render/tracer.h"
#include "render/vector.h"

typedef struct box {
    vector centre;
    vector radii;
} box;

/* `whole` is never a point: an empty scene gets a unit box. `busy` is where nearly all triangles
 * lie, as a model does on a vast ground plane. */
scb_status find_extents(const tracer *t, box *whole, box *busy);

#endif
