/* Where a scene lies, relative to its origin. */
#ifndef SCB_RENDER_EXTENT_H
#define SCB_RENDER_EXTENT_H

#include "render/tracer.h"
#include "render/vector.h"

typedef struct box {
    vector centre;
    vector radii;
} box;

/* Never a point: an empty scene gets a unit box. */
box whole_extent(const tracer *t);

/* Where nearly all triangles lie, as a model does on a vast ground plane. */
box busy_extent(const tracer *t);

#endif
