/* Which slots of a node are in use, and where its children are. */
#ifndef SCB_BVH_LAYOUT_SLOTS_H
#define SCB_BVH_LAYOUT_SLOTS_H

#include "records/bvh.h"

static inline uint32_t scb_node_slots(const scb_bvh_node *node)
{
    return node->frame[1] & 255;
}

static inline uint32_t scb_leaf_slots(const scb_bvh_node *node)
{
    return node->frame[2] & 255;
}

static inline uint32_t scb_slot_count(uint32_t slots)
{
    slots -= slots >> 1 & 0x55;
    slots = (slots & 0x33) + (slots >> 2 & 0x33);
    return (slots + (slots >> 4)) & 15;
}

/* Meaningful only if the node has a leaf. */
static inline uint32_t scb_first_leaf(const scb_bvh_node *node)
{
    uint32_t in_slot_7 = (uint32_t)node->planes[0][14] | (uint32_t)node->planes[0][15] << 8 |
                         (uint32_t)node->planes[1][14] << 16 | (uint32_t)node->planes[1][15] << 24;
    return scb_node_slots(node) ? in_slot_7 : node->first;
}

#endif
