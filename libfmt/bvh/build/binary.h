/* Builds and improves the binary tree that the wide one is made from. */
#ifndef SCB_BVH_BUILD_BINARY_H
#define SCB_BVH_BUILD_BINARY_H

#include "bvh/build/refs.h"

static inline bool scb_is_inner(const scb_binary_tree *tree, uint32_t node)
{
    return node >= tree->capacity;
}

static inline uint32_t scb_child(const scb_binary_tree *tree, uint32_t node, int side)
{
    return side ? scb_second_tag(&tree->boxes[node]) : scb_first_tag(&tree->boxes[node]);
}

/* Gives a tree with one reference in each leaf, or with no references if nothing can be hit. `tree`
 * starts zeroed, and the caller frees its boxes, also after a failure. */
scb_status scb_build_binary(const scb_primitives *primitives, const scb_effort *effort,
                            scb_binary_tree *tree, scb_error *err);

/* Moves subtrees to where they lower the tree's area. False if memory ran out. */
bool scb_reinsert(scb_binary_tree *tree, const scb_effort *effort);

#endif
