/* What the calls on host arrays (arrays.h) can tell about a hit. Never stored in a file. */
#ifndef SCB_HIT_FIELDS_H
#define SCB_HIT_FIELDS_H

/* For a miss, t is infinite, the position is NaN, ids are SCB_NONE and the rest is zero. */
enum {
    SCB_HIT_T = 0,         /* float */
    SCB_HIT_U = 1,         /* float */
    SCB_HIT_V = 2,         /* float */
    SCB_HIT_TRIANGLE = 3,  /* uint32_t */
    SCB_HIT_PLACEMENT = 4, /* uint32_t */
    SCB_HIT_POSITION = 5,  /* double[3], on the surface, in the source's coordinates */
    SCB_HIT_NORMAL = 6,    /* float[3], unit: the triangle's own, out of its front */
    SCB_HIT_MATERIAL = 7,  /* uint32_t: the override, else the mesh's own, else SCB_NONE */
    SCB_HIT_FACE = 8,      /* uint32_t: the source's polygon */
    SCB_HIT_USER_ID = 9,   /* uint32_t */
    SCB_HIT_INSTANCE = 10, /* uint32_t: the innermost */
    SCB_HIT_MESH = 11,     /* uint32_t */
    SCB_HIT_VERTICES = 12, /* uint32_t[3]: the corners, counted from the mesh's first vertex */
    SCB_HIT_SHADING_NORMAL = 13, /* float[3], unit: the vertices', else the triangle's */
    SCB_HIT_COLOUR = 14,         /* float[4]: the vertices' linear RGBA, else white */
    SCB_HIT_UV = 15,             /* float[2], of the first set */
    SCB_HIT_FIELD_COUNT = 16
};

#endif
