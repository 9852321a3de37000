/* The id, limits and row sizes of the BVH layout, for code that stores or plans a BVH without
 * reading its records. */
#ifndef SCB_BVH_SIZES_H
#define SCB_BVH_SIZES_H

#define SCB_BVH_LAYOUT 1U

#define SCB_BVH_WIDTH 8U
#define SCB_BVH_MIXED_WIDTH 7U    /* Of a node whose children are both nodes and leaves. */
#define SCB_BVH_MAX_LEVELS 40U    /* In one tree. */
#define SCB_BVH_INSTANCE_STACK 8U /* Stack entries taken by entering an instance leaf. */
#define SCB_BVH_MAX_STACK 160U
#define SCB_BVH_MAX_PARTS (1U << 19)

#define SCB_BVH_ROOTS_BYTES 8U
#define SCB_BVH_TREE_BYTES 56U
#define SCB_BVH_SPAN_BYTES 12U
#define SCB_BVH_PART_BYTES 12U
#define SCB_BVH_NODE_BYTES 64U
#define SCB_BVH_LEAF_BYTES 24U

#endif
