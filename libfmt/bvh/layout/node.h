/* The host's only encoder and decoder of a node. Decoding is inline, since opening a file checks
 * every node. */
#ifndef SCB_BVH_LAYOUT_NODE_H
#define SCB_BVH_LAYOUT_NODE_H

#include "base/affine.h"
#include "bvh/build/box.h"
#include "records/bvh.h"

#include <string.h>

/* Fills all but the indices. `boxes` is by slot, and is read only for occupied slots. */
void scb_encode_node(const scb_aabb boxes[SCB_BVH_WIDTH], uint32_t node_slots, uint32_t leaf_slots,
                     scb_bvh_node *node);

void scb_set_children(scb_bvh_node *node, uint32_t first_node, uint32_t first_leaf);

static inline float scb_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Biased by 127, like a float's. */
static inline uint32_t scb_cell_exponent(const scb_bvh_node *node)
{
    return node->frame[0] & 255;
}

static inline uint32_t scb_node_slots(const scb_bvh_node *node)
{
    return node->frame[1] & 255;
}

static inline uint32_t scb_leaf_slots(const scb_bvh_node *node)
{
    return node->frame[2] & 255;
}

/* A population count, which baseline x86-64 has no instruction for. */
static inline uint32_t scb_slot_count(uint32_t slots)
{
    slots -= slots >> 1 & 0x55;
    slots = (slots & 0x33) + (slots >> 2 & 0x33);
    return (slots + (slots >> 4)) & 15;
}

/* Each is meaningful only if the node has a child of that kind. */
static inline uint32_t scb_first_child_node(const scb_bvh_node *node)
{
    return node->first;
}

static inline uint32_t scb_first_leaf(const scb_bvh_node *node)
{
    uint32_t in_slot_7 = (uint32_t)node->planes[0][14] | (uint32_t)node->planes[0][15] << 8 |
                         (uint32_t)node->planes[1][14] << 16 | (uint32_t)node->planes[1][15] << 24;
    return scb_node_slots(node) ? in_slot_7 : node->first;
}

typedef struct scb_bvh_child {
    scb_box box;
    uint32_t row; /* Of the leaves or the nodes. */
    bool is_leaf;
} scb_bvh_child;

/* Gives the children in the order of their slots, with their boxes clipped to `limit`, and returns
 * how many there are. */
static inline uint32_t scb_decode_node(const scb_bvh_node *node, const scb_box *limit,
                                       scb_bvh_child children[SCB_BVH_WIDTH])
{
    double cell = scb_float_from_bits(scb_cell_exponent(node) << 23);
    uint32_t next_node = scb_first_child_node(node);
    uint32_t next_leaf = scb_first_leaf(node);
    uint32_t count = 0;
    for (uint32_t left = scb_node_slots(node) | scb_leaf_slots(node); left; left &= left - 1) {
        size_t slot = (size_t)__builtin_ctz(left);
        scb_bvh_child *child = &children[count++];
        child->is_leaf = scb_leaf_slots(node) >> slot & 1;
        child->row = child->is_leaf ? next_leaf++ : next_node++;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            double start = scb_float_from_bits(node->frame[axis]);
            const uint8_t *planes = &node->planes[axis][2 * slot];
            child->box.min[axis] = scb_greater(limit->min[axis], start + cell * planes[0]);
            child->box.max[axis] = scb_lesser(limit->max[axis], start + cell * planes[1]);
        }
    }
    return count;
}

static inline scb_box scb_tree_bounds(const scb_bvh_tree *tree)
{
    const float *min = tree->bounds_min;
    const float *max = tree->bounds_max;
    return (scb_box){{min[0], min[1], min[2]}, {max[0], max[1], max[2]}};
}

#define SCB_NO_LIMIT ((scb_box){{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}})

#endif
