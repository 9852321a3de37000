/* A scb_bvh_node from its children's boxes, as the builder encodes one on the host. */
#ifndef SCB_BUILDING_ENCODE_CL
#define SCB_BUILDING_ENCODE_CL

#include "building/work.cl"

/* Cells are counted in float. Moving planes outwards by this share of one covers the rounding. */
#define SCB_CELL_MARGIN 0x1p-14f

/* The largest normal floats up to `limit` whose low bytes are `fields`. */
SCB_INLINE float3 scb_floor_with_low_bytes(uint3 fields, float3 limit)
{
    limit = fabs(limit) < 2 * FLT_MIN ? (float3)(-2 * FLT_MIN) : limit;
    uint3 bits = (as_uint3(limit) & ~255U) | fields;
    uint3 next_below = limit > 0 ? bits - 256 : bits + 256;
    return as_float3(as_float3(bits) <= limit ? bits : next_below);
}

/* `boxes` are by slot. A node with both kinds of children must leave slot 7 empty. A child
 * with an empty box gets a point at the grid's corner. */
SCB_INLINE scb_node scb_encode_node(const scb_box boxes[SCB_BVH_WIDTH], uint node_slots,
                                    uint leaf_slots, uint first_node, uint first_leaf)
{
    uint occupied = node_slots | leaf_slots;
    scb_box bounds = SCB_EMPTY_BOX;
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++)
        if (occupied >> slot & 1)
            bounds = min(bounds, boxes[slot]);
    if (SCB_IS_EMPTY(bounds))
        bounds = 0;
    /* The biased exponent of a cell. The search starts at 2^-7 of the longest side. */
    uint cell = as_uint(scb_largest(-bounds.s456 - bounds.s012)) >> 23 & 255;
    float3 start;
    float cells_per_unit;
    for (cell = max(cell, SCB_BVH_MIN_CELL + 7) - 7;; cell++) {
        start = scb_floor_with_low_bytes((uint3)(cell, node_slots, leaf_slots), bounds.s012);
        cells_per_unit = scb_inverse_power(cell << 23);
        if (scb_largest(-bounds.s456 - start) * cells_per_unit + SCB_CELL_MARGIN < 255 ||
            cell >= SCB_BVH_MAX_CELL)
            break;
    }
    uint3 pairs[SCB_BVH_WIDTH];
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++) {
        pairs[slot] = 0;
        if (!(occupied >> slot & 1) || SCB_IS_EMPTY(boxes[slot]))
            continue;
        int3 low = convert_int3((boxes[slot].s012 - start) * cells_per_unit - SCB_CELL_MARGIN);
        int3 high =
            convert_int3((-boxes[slot].s456 - start) * cells_per_unit + SCB_CELL_MARGIN) + 1;
        pairs[slot] = as_uint3(low | high << 8);
    }
    if (node_slots && leaf_slots)
        pairs[7] = (uint3)(first_leaf & 0xffff, first_leaf >> 16, 0);
#define SCB_PLANES(axis)                                                                           \
    ((uint4)(pairs[0].axis, pairs[2].axis, pairs[4].axis, pairs[6].axis) |                         \
     (uint4)(pairs[1].axis, pairs[3].axis, pairs[5].axis, pairs[7].axis) << 16)
    return (scb_node){(uint4)(as_uint3(start), node_slots ? first_node : first_leaf),
                      {SCB_PLANES(x), SCB_PLANES(y), SCB_PLANES(z)}};
#undef SCB_PLANES
}

SCB_INLINE void scb_store_node(scb_scene scene, uint row, const scb_node *node)
{
    global uint4 *words = &SCB_WORK(uint4, scene->directory->motion_nodes_address, 4 * (ulong)row);
    words[0] = node->head;
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        words[1 + axis] = node->planes[axis];
}

#endif
