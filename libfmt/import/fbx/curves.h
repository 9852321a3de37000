/* Animation curves: one number as a function of time, in seconds. */
#ifndef SCB_IMPORT_FBX_CURVES_H
#define SCB_IMPORT_FBX_CURVES_H

#include "import/fbx/objects.h"

typedef enum fbx_segment { FBX_LINEAR, FBX_CUBIC, FBX_HOLD, FBX_HOLD_NEXT } fbx_segment;

/* A key, and the segment that follows it. */
typedef struct fbx_key {
    double time;
    double value;
    double slopes[2];  /* At the segment's start and end. */
    double weights[2]; /* The shares of the segment's time that its Bezier handles span. */
    fbx_segment segment;
} fbx_key;

typedef struct fbx_extension {
    int32_t mode;    /* The file's letter. */
    int32_t repeats; /* Negative: for ever. */
} fbx_extension;

typedef struct fbx_curve {
    fbx_key *keys;
    size_t count;
    fbx_extension before, after;
    bool is_constant;
} fbx_curve;

/* Reads either version's curve, into the graph's memory. *out is NULL if it is damaged. */
scb_status fbx_read_curve(fbx_graph *g, const fbx_record *record, double ticks_per_second,
                          const fbx_curve **out);
/* The curve must have a key. */
double fbx_evaluate_curve(const fbx_curve *curve, double time);

static inline bool fbx_extends(fbx_extension extension)
{
    return extension.mode == 'K' ||
           (extension.repeats != 0 &&
            (extension.mode == 'A' || extension.mode == 'M' || extension.mode == 'R'));
}

#endif
