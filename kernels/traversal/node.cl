/* Decoding nodes, whose bytes records/bvh.h describes. */
#ifndef SCB_TRAVERSAL_NODE_CL
#define SCB_TRAVERSAL_NODE_CL

#include "records/bvh.h"
#include "scene/transform.cl"

/* Of a traversal's stack, which cannot overflow: a level pushes at most one entry and an instance
 * leaf SCB_BVH_INSTANCE_STACK, and the loader checks each tree's sum. The movable tree's root takes
 * one more, and a spare one is written and read in vain where that saves a branch. */
#define SCB_STACK_SIZE                                                                             \
    ((SCB_HAS(LINKS) ? SCB_BVH_MAX_STACK + SCB_FAR_STACK : SCB_BVH_MAX_LEVELS) + 2 +               \
     SCB_HIT_ENTRIES)
/* Where stealing.cl keeps a hit. */
#ifdef SCB_HAS_TEAMS
#define SCB_HIT_ENTRIES 4
#else
#define SCB_HIT_ENTRIES 0
#endif
/* With residuals, each instance leaf takes one entry more. */
#define SCB_FAR_STACK (SCB_IS_FAR ? SCB_BVH_MAX_STACK / SCB_BVH_INSTANCE_STACK : 0)

/* A scb_bvh_node in four loads. */
typedef struct scb_node {
    uint4 head;
    uint4 planes[3];
} scb_node;

SCB_INLINE global const uchar *scb_locate_node(scb_scene scene, uint index)
{
    const scb_hot_fields *hot = &scene->hot;
    if (SCB_HAS(MOTION) && index >= hot->node_count)
        return scb_in_work(scene, hot->motion_nodes_address,
                           (index - hot->node_count) * (ulong)sizeof(scb_bvh_node));
    if (SCB_HAS(PAGES))
        return scb_in_image(scene, hot->nodes_address, index * (ulong)sizeof(scb_bvh_node));
    return scb_64_byte_row(scb_in_image(scene, hot->nodes_address, 0), index);
}

SCB_INLINE scb_node scb_fetch_node(scb_scene scene, uint index)
{
    global const uint4 *words = (global const uint4 *)scb_locate_node(scene, index);
    return (scb_node){words[0], {words[1], words[2], words[3]}};
}

/* For each axis, one slot's low plane, with its high plane in the second byte. */
SCB_INLINE uint3 scb_fetch_slot(scb_scene scene, uint index, uint slot)
{
    global const ushort *pairs = (global const ushort *)scb_locate_node(scene, index) + slot;
    return (uint3)(pairs[SCB_BVH_WIDTH], pairs[2 * SCB_BVH_WIDTH], pairs[3 * SCB_BVH_WIDTH]);
}

/* The low corner of the grid on which the children's boxes lie. */
SCB_INLINE float3 scb_node_corner(const scb_node *node)
{
    return as_float3(node->head.xyz);
}

/* The low byte of the first word is the exponent. */
SCB_INLINE float scb_cell_size(const scb_node *node)
{
    return fabs(as_float(node->head.x << 23));
}

SCB_INLINE uint scb_node_slots(const scb_node *node)
{
    return node->head.y & 255;
}

SCB_INLINE uint scb_leaf_slots(const scb_node *node)
{
    return node->head.z & 255;
}

SCB_INLINE uint scb_first_node(const scb_node *node)
{
    return node->head.w;
}

SCB_INLINE uint scb_first_leaf(const scb_node *node)
{
    uint in_slot_7 = scb_join_high_halves(node->planes[0].w, node->planes[1].w);
    return scb_select(scb_node_slots(node), in_slot_7, scb_first_node(node));
}

/* The child in an occupied slot: a node's index, or a leaf's with SCB_CHILD_IS_LEAF set. */
#define SCB_CHILD_IS_LEAF 0x80000000U
SCB_INLINE uint scb_child(const scb_node *node, uint slot)
{
    uint lower = (1U << slot) - 1;
    return node->head.y >> slot & 1
               ? scb_first_node(node) + scb_bit_count(node->head.y & lower)
               : (scb_first_leaf(node) | SCB_CHILD_IS_LEAF) + scb_bit_count(node->head.z & lower);
}

enum { SCB_LOW_PLANES = 0, SCB_HIGH_PLANES = 8 }; /* Shifts within a slot's two bytes. */

/* The low or the high planes of all eight slots on one axis, in cells. */
SCB_INLINE float8 scb_planes(const scb_node *node, int axis, uint side)
{
    return convert_float8(convert_int8(as_ushort8(node->planes[axis])) >> side & 255);
}

/* The centres and radii of all eight slots on one axis, in half cells. */
SCB_INLINE void scb_slot_intervals(const scb_node *node, int axis, float8 *centres, float8 *radii)
{
    float8 low = scb_planes(node, axis, SCB_LOW_PLANES);
    float8 high = scb_planes(node, axis, SCB_HIGH_PLANES);
    *centres = high + low;
    *radii = high - low;
}

/* About how many cells the node spans on one axis. It looks at six slots: the last may hold an
 * index in place of planes. */
SCB_INLINE float scb_rough_cell_count(const scb_node *node, int axis)
{
    float8 high = scb_planes(node, axis, SCB_HIGH_PLANES);
    return max(scb_largest(high.s012), scb_largest(high.s345));
}

/* Lets a CPU fetch all of a node's children while it tests their boxes. */
SCB_INLINE void scb_prefetch_children(scb_scene scene, const scb_node *node)
{
    if (SCB_HAS(PAGES))
        return;
    enum { LINE_BYTES = 64, LEAF_LINES = SCB_BVH_WIDTH * sizeof(scb_bvh_leaf) / LINE_BYTES };
    if (scb_node_slots(node)) {
#pragma unroll
        for (uint i = 0; i < SCB_BVH_WIDTH; i++)
            scb_prefetch(scb_locate_node(scene, scb_first_node(node)) + i * sizeof(scb_bvh_node));
    }
    ulong offset = scb_select(scb_leaf_slots(node), scb_first_leaf(node), 0) * sizeof(scb_bvh_leaf);
#pragma unroll
    for (uint i = 0; i < LEAF_LINES; i++)
        scb_prefetch(scb_in_image(scene, scene->directory->table_address[SCB_TABLE_BVH_LEAVES],
                                  offset + i * LINE_BYTES));
}

#endif
