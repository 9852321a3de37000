/* What a clip does to the properties of objects, layer upon layer. */
#ifndef SCB_IMPORT_FBX_TRACKS_H
#define SCB_IMPORT_FBX_TRACKS_H

#include "import/fbx/curves.h"
#include "import/fbx/fbx.h"

typedef enum fbx_animated {
    FBX_TRANSLATION,
    FBX_ROTATION,
    FBX_SCALE,
    FBX_PERCENT, /* A blend channel's, or a layer's weight. */
    FBX_UNSUPPORTED
} fbx_animated;

typedef struct fbx_layer {
    const fbx_object *object;
    bool is_base;
    bool adds, replaces; /* With neither, it is mixed with what is below by its weight. */
    bool composes[FBX_UNSUPPORTED]; /* As a whole, and not number by number. */
    double percent;
} fbx_layer;

/* One property of one object, in one layer. */
typedef struct fbx_track {
    const fbx_layer *layer;
    fbx_animated property;
    double values[3]; /* Where there is no curve. NaN: the property's own. */
    const fbx_curve *curves[3];
    struct fbx_track *next; /* Of the same object, from the base layer up. */
} fbx_track;

/* Gives version 6's takes the stacks, layers, curve nodes and curves of version 7. */
scb_status fbx_link_takes(fbx_graph *g);
/* Sets the `first_track` of each object to those of a stack. */
scb_status fbx_read_tracks(fbx_reader *r, const fbx_object *stack);

fbx_motion fbx_motion_at(const fbx_node *node, double time);
double fbx_percent_at(const fbx_object *object, double saved, double time);

#endif
