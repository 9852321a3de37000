#include "bvh/layout/node.h"

static uint32_t as_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The largest float up to `limit` whose low byte is `field`. Near zero it is negative and normal,
 * so that a device that flushes denormals reads the same value. */
static uint32_t float_ending_in(uint32_t field, float limit)
{
    if (fabsf(limit) < 2 * FLT_MIN)
        limit = -2 * FLT_MIN;
    uint32_t bits = (as_bits(limit) & ~255U) | field;
    if (scb_float_from_bits(bits) <= limit)
        return bits;
    return limit > 0 ? bits - 256 : bits + 256;
}

/* Cells are counted in float, two roundings off at most. Moving planes outwards by this share of a
 * cell covers that. */
#define CELL_MARGIN 0x1p-14F

static scb_vec frame_start(const scb_bvh_node *node)
{
    return (scb_vec){scb_float_from_bits(node->frame[0]), scb_float_from_bits(node->frame[1]),
                     scb_float_from_bits(node->frame[2]), 0};
}

/* Chooses the smallest cell with which 255 cells cover `bounds`; returns its reciprocal. */
static float choose_frame(scb_aabb bounds, uint32_t node_slots, uint32_t leaf_slots,
                          scb_bvh_node *node)
{
    node->frame[1] = float_ending_in(node_slots, bounds.lo[1]);
    node->frame[2] = float_ending_in(leaf_slots, bounds.lo[2]);
    uint32_t cell = as_bits(scb_largest(bounds.hi - bounds.lo)) >> 23 & 255;
    for (cell = cell > SCB_BVH_MIN_CELL + 7 ? cell - 7 : SCB_BVH_MIN_CELL;; cell++) {
        node->frame[0] = float_ending_in(cell, bounds.lo[0]);
        float cells_per_unit = scb_float_from_bits((254 - cell) << 23);
        if (scb_largest(bounds.hi - frame_start(node)) * cells_per_unit + CELL_MARGIN < 255)
            return cells_per_unit;
    }
}

void scb_encode_node(const scb_aabb boxes[SCB_BVH_WIDTH], uint32_t node_slots, uint32_t leaf_slots,
                     scb_bvh_node *node)
{
    uint32_t occupied = node_slots | leaf_slots;
    scb_aabb bounds = scb_empty_box();
    for (uint32_t left = occupied; left; left &= left - 1)
        bounds = scb_union(bounds, boxes[__builtin_ctz(left)]);
    memset(node, 0, sizeof *node);
    float cells_per_unit = choose_frame(bounds, node_slots, leaf_slots, node);
    scb_vec start = frame_start(node);
    for (uint32_t left = occupied; left; left &= left - 1) {
        size_t slot = (size_t)__builtin_ctz(left);
        scb_vec lo = (boxes[slot].lo - start) * cells_per_unit - CELL_MARGIN;
        scb_vec hi = (boxes[slot].hi - start) * cells_per_unit + CELL_MARGIN;
        scb_ivec low = __builtin_convertvector(lo, scb_ivec);
        scb_ivec high = __builtin_convertvector(hi, scb_ivec) + 1;
        for (int axis = 0; axis < 3; axis++) {
            node->planes[axis][2 * slot] = (uint8_t)low[axis];
            node->planes[axis][2 * slot + 1] = (uint8_t)high[axis];
        }
    }
}

void scb_set_children(scb_bvh_node *node, uint32_t first_node, uint32_t first_leaf)
{
    node->first = scb_node_slots(node) ? first_node : first_leaf;
    if (scb_node_slots(node) && scb_leaf_slots(node))
        for (uint32_t byte = 0; byte < 4; byte++)
            node->planes[byte / 2][14 + byte % 2] = (uint8_t)(first_leaf >> 8 * byte);
}
