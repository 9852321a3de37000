/* Chooses which nodes of a binary tree survive as eight-wide ones, with the least total area, by
 * the dynamic programme of Ylitie, Karras and Laine (2017). */
#ifndef SCB_BVH_BUILD_COLLAPSE_H
#define SCB_BVH_BUILD_COLLAPSE_H

#include "bvh/build/binary.h"
#include "records/bvh_sizes.h"

typedef struct scb_wide_children {
    uint32_t by_slot[SCB_BVH_WIDTH]; /* Binary nodes. */
    uint32_t node_slots;
    uint32_t leaf_slots;
} scb_wide_children;

/* Gives a word of decisions for each inner node, to free(); NULL if memory ran out. */
uint32_t *scb_plan_collapse(const scb_binary_tree *tree);

/* The children that binary node `node` has as a wide node. */
void scb_choose_children(const scb_binary_tree *tree, const uint32_t *decisions, uint32_t node,
                         scb_wide_children *out);

#endif
