/* Builds one finished tree over a set of primitives. */
#ifndef SCB_BVH_LAYOUT_WIDE_H
#define SCB_BVH_LAYOUT_WIDE_H

#include "base/array.h"
#include "bvh/build/effort.h"
#include "bvh/build/primitives.h"

/* Child indices are right as they are for a scene's first tree; adding any other renumbers them.
 * No leaves: nothing can be hit. */
typedef struct scb_wide_tree {
    scb_aabb bounds;
    scb_rows nodes;
    scb_rows leaves;
} scb_wide_tree;

/* `out` starts zeroed, and the caller frees it, also after a failure. */
scb_status scb_build_wide(const scb_primitives *primitives, const scb_effort *effort,
                          scb_wide_tree *out, scb_error *err);

void scb_free_wide(scb_wide_tree *tree);

#endif
