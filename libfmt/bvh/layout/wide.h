/* Encodes a binary tree as wide nodes and leaves. */
#ifndef SCB_BVH_LAYOUT_WIDE_H
#define SCB_BVH_LAYOUT_WIDE_H

#include "bvh/build/binary.h"
#include "records/bvh.h"

/* Child indices are right as they are for a scene's first tree; adding any other renumbers them.
 * No leaves: nothing can be hit. */
typedef struct scb_wide_tree {
    scb_aabb bounds;
    scb_rows nodes;
    scb_rows leaves;
} scb_wide_tree;

/* The first source is part `first_part`. False if memory ran out. The caller frees `out`, also
 * after a failure. */
bool scb_encode_tree(const scb_primitives *primitives, uint32_t first_part,
                     const scb_binary_tree *binary, scb_wide_tree *out);

void scb_free_wide(scb_wide_tree *tree);

#endif
