/* The BVH: derived data, which a reader may rebuild from the lasting records.
 *
 * A tree has eight-wide nodes in breadth-first order, so a node's inner children are
 * consecutive, and so are its leaves. A leaf is one triangle, two that share an edge, up to
 * four spheres, a segment, or an instance of another tree under a transform. Each tree owns a
 * consecutive run of nodes and of leaves, and its instance leaves refer only to earlier trees. */
#ifndef SCB_BVH_RECORDS_H
#define SCB_BVH_RECORDS_H

#include "records/bvh_sizes.h"
#include "sceneblob/records.h"

/* Child boxes lie on a grid of cubic cells:
 *     plane = as_float(frame[axis]) + cell * planes[axis][...]
 * The low byte of each frame word belongs to the float and is also a field:
 *     frame[0]  cell = 2 ^ (byte - 127), with byte from SCB_BVH_MIN_CELL to SCB_BVH_MAX_CELL
 *     frame[1]  a bit for each slot that holds a node
 *     frame[2]  a bit for each slot that holds a leaf
 * A child's index is the first index of its kind plus the number of lower slots of its kind.
 * `first` is the first child node, or the first leaf if there is no child node. A node with both
 * kinds leaves slot 7 empty and keeps its first leaf there, little-endian, in the low x, high x,
 * low y and high y bytes. The planes of other empty slots are zero.
 *
 * Bits 0, 1 and 2 of a slot say that it lies towards +x, +y and +z, which gives a ray a
 * front-to-back order without sorting. */
typedef struct scb_bvh_node {
    scb_u32 frame[3];
    scb_u32 first;
    scb_u8 planes[3][16]; /* Low plane of slot s at 2 * s, high plane at 2 * s + 1. */
} scb_bvh_node;
SCB_RECORD_SIZE(scb_bvh_node, SCB_BVH_NODE_BYTES);

#define SCB_BVH_MIN_CELL 27U
#define SCB_BVH_MAX_CELL 247U

/* `info` of a leaf that holds triangles. */
#define SCB_LEAF_TURN0(info) ((info)&3U)
#define SCB_LEAF_TURN1(info) (((info) >> 2) & 3U)
#define SCB_LEAF_DELTA(info) (((info) >> 4) & 255U)
#define SCB_LEAF_CUTOUT 0x1000U /* A material may cut a hole in one of the triangles. */
#define SCB_LEAF_PART(info) ((info) >> 13)
#define SCB_LEAF_INFO(turn0, turn1, delta, part)                                                   \
    ((turn0) | (turn1) << 2 | (delta) << 4 | (part) << 13)
/* `info` of an instance leaf. */
#define SCB_INSTANCE_LEAF 15U

/* The low 12 bits of `info` in a leaf of a round mesh. The other bits are as for triangles. */
#define SCB_SPHERE_LEAF 3U
#define SCB_SEGMENT_LEAF 7U
#define SCB_LEAF_ONE_RADIUS 0x100U /* Its spheres have the radius of the mesh's first. */
#define SCB_LEAF_KIND(info) ((info)&0xeffU)
#define SCB_IS_ROUND_INFO(info) (((info)&11U) == 3U)

enum {
    SCB_INSTANCE_LEAF_TRANSFORM = 0,
    SCB_INSTANCE_LEAF_TREE = 1,
    SCB_INSTANCE_LEAF_PLACEMENT = 2,
    SCB_INSTANCE_LEAF_MASK = 3
};

/* Triangles: `words` are the corners a, b, c, d, as rows of the positions table with the baked
 * positions appended. (a, b, c) is `triangle`; (a, c, d) is `triangle` + delta, and is absent,
 * with d = b, if delta is 0. A triangle's turn (0 to 2) says which of its source corners a is.
 *
 * Spheres or a segment: `triangle` is the mesh, and `words` are its primitives. Fewer than four
 * repeat the last, and a segment is always alone.
 *
 * Instance: `words` are indexed by SCB_INSTANCE_LEAF_*, and `triangle` is 0. The transform is a row
 * of the transforms table with the composed ones appended. The placement is added to that of every
 * hit in the instanced tree. */
typedef struct scb_bvh_leaf {
    scb_u32 words[4];
    scb_u32 triangle;
    scb_u32 info;
} scb_bvh_leaf;
SCB_RECORD_SIZE(scb_bvh_leaf, SCB_BVH_LEAF_BYTES);

/* A mesh placement whose triangles were merged into a list's tree. The leaves of a mesh's own
 * tree, and no others, use part 0, which is {0, SCB_MASK_ALL, SCB_NONE}. */
typedef struct scb_bvh_part {
    scb_u32 placement; /* Counted within the tree's list. */
    scb_u32 mask;
    scb_u32 mesh;
} scb_bvh_part;
SCB_RECORD_SIZE(scb_bvh_part, SCB_BVH_PART_BYTES);

enum {
    SCB_TREE_MESH = 0,   /* The triangles of mesh `owner`. */
    SCB_TREE_LIST = 1,   /* All below list `owner` that is not at or below a movable instance. */
    SCB_TREE_MOVABLE = 2 /* An instance leaf for each path from `owner` to a movable instance. */
};

/* A tree has at least one leaf; what has nothing to hit has no tree. */
typedef struct scb_bvh_tree {
    scb_u32 kind;
    scb_u32 owner;
    scb_u32 first_node; /* The root. */
    scb_u32 node_count;
    scb_u32 first_leaf;
    scb_u32 leaf_count;
    scb_u32 level_count;
    /* At least level_count, and for each instance leaf level_count + SCB_BVH_INSTANCE_STACK +
     * the instanced tree's stack_size. At most SCB_BVH_MAX_STACK. */
    scb_u32 stack_size;
    float bounds_min[3];
    float bounds_max[3];
} scb_bvh_tree;
SCB_RECORD_SIZE(scb_bvh_tree, SCB_BVH_TREE_BYTES);

#define SCB_BVH_SPAN_NODES 1024U

/* Spans tile the nodes, so that any chunk of them can be checked alone. One starts at each level
 * of each tree and at each multiple of SCB_BVH_SPAN_NODES. Its nodes hand out child nodes and
 * leaves consecutively from the two cursors, and end at the next span's cursors or at the tree's
 * end. */
typedef struct scb_bvh_span {
    scb_u32 first_node;
    scb_u32 next_child;
    scb_u32 next_leaf;
} scb_bvh_span;
SCB_RECORD_SIZE(scb_bvh_span, SCB_BVH_SPAN_BYTES);

/* The trees of a scene's root list, or SCB_NONE. */
typedef struct scb_bvh_roots {
    scb_u32 fixed_tree;
    scb_u32 movable_tree;
} scb_bvh_roots;
SCB_RECORD_SIZE(scb_bvh_roots, SCB_BVH_ROOTS_BYTES);

#endif
