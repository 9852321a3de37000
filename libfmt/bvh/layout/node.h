/* Encoding and decoding one wide node. */
#ifndef SCB_BVH_LAYOUT_NODE_H
#define SCB_BVH_LAYOUT_NODE_H

#include "bvh/build/box.h"
#include "bvh/layout/slots.h"

/* Fills all but the indices. `boxes` is by slot, and is read only for occupied slots. */
void scb_encode_node(const scb_aabb boxes[SCB_BVH_WIDTH], uint32_t node_slots, uint32_t leaf_slots,
                     scb_bvh_node *node);

void scb_set_children(scb_bvh_node *node, uint32_t first_node, uint32_t first_leaf);

/* Rounded outwards. */
scb_aabb scb_decode_slot(const scb_bvh_node *node, uint32_t slot);

#endif
