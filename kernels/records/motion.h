/* What the host and the kernels that build and refit trees share. */
#ifndef SCB_MOTION_LAYOUT_H
#define SCB_MOTION_LAYOUT_H

#include "records/bvh_sizes.h"
#include "sceneblob/records.h"

/* A way from the root list to an instance that is movable, or has a movable one below it. */
typedef struct scb_path {
    scb_u32 instance;  /* The last. */
    scb_u32 parent;    /* The path before it, which is an earlier row, or SCB_NONE. */
    scb_u32 root;      /* Of its target's tree, or SCB_NONE. */
    scb_u32 placement; /* The first below it, less what its target's leaves add. */
} scb_path;
SCB_RECORD_SIZE(scb_path, 16);

/* Words that start each update as zeros. */
enum {
    SCB_COUNTER_BAD_ROW = 0, /* The complement of the first row that names a wrong instance. */
    SCB_COUNTER_LEAVES = 1,
    SCB_COUNTER_BOUNDS = 2,  /* Of the boxes' centres: the greatest x, y, z, -x, -y and -z. */
    SCB_COUNTER_ITEMS = 8,   /* The leaves that a mesh's triangles make. */
    SCB_COUNTER_LINKS = 9,   /* Not 0 if a path needs an instance leaf. */
    SCB_COUNTER_LEVELS = 10, /* The nodes of each level below the root. */
    SCB_COUNTER_COUNT = SCB_COUNTER_LEVELS + SCB_BVH_MAX_LEVELS
};

#define SCB_PYRAMID_WIDTH 4U

/* Addresses in the work region, and the sizes of one update. The builder makes a leaf of each item,
 * which is a path, or one or two triangles. */
typedef struct scb_motion_layout {
    scb_u64 counters;
    scb_u64 paths;
    scb_u64 boxes;       /* float8, for each item. */
    scb_u64 keys;        /* ulong2, for each item. */
    scb_u64 merged_keys; /* The same; the two change places at each pass of the sort. */
    scb_u64 pyramid;     /* float8: the boxes in order, then level upon level of their unions. */
    scb_u64 ranges;      /* uint2, for each node: the keys below it. */
    scb_u64 residuals;   /* scb_transform, for each leaf. Only far moves use them. */
    scb_u64 pairs;       /* uint2, for each item of a mesh. */
    scb_u32 item_count;
    scb_u32 level_count; /* That the tree may have. */
    scb_u32 first_node;  /* The tree's place among the motion nodes and leaves. */
    scb_u32 first_leaf;
    scb_u32 keeps_empty_items; /* A refit may give them something to hit. */
    scb_u32 instance_count;
    scb_u32 stamp; /* Differs for each update. */
    /* All paths lead to the trees of changed meshes. Unless one of them needs an instance leaf, the
     * roots of those trees are copied in below the top level, as one more level of nodes. */
    scb_u32 may_graft;
} scb_motion_layout;
SCB_RECORD_SIZE(scb_motion_layout, 104);

#define SCB_MAX_MESH_LEVELS 21U
#define SCB_PAIRED_RUN 16U /* Triangles among which pairs are looked for. */

/* Where one changed mesh lies. */
typedef struct scb_mesh_layout {
    scb_u64 positions;
    scb_u64 triangles;    /* In either region. */
    scb_u64 leaf_corners; /* uint4, for each leaf. */
    scb_u64 leaf_ids;     /* uint2, for each leaf. */
    scb_u64 cost;         /* A float that each refit writes. */
    scb_u32 triangle_count;
    scb_u32 has_cutouts;
    scb_u32 mesh;
    scb_u32 kind;      /* SCB_MESH_KIND */
    scb_u32 placement; /* For its leaves. The paths to the mesh leave that much out. */
    scb_u32 reserved;
    scb_u32 level_starts[SCB_MAX_MESH_LEVELS + 1]; /* Nodes, counted from the root. */
} scb_mesh_layout;
SCB_RECORD_SIZE(scb_mesh_layout, 152);

/* Rows of a caller's buffer, and where they go. */
typedef struct scb_row_copy {
    scb_u64 address;
    scb_u64 first_word;
    scb_u32 stride_words;
    scb_u32 count;
    scb_u32 table;
    scb_u32 reserved;
} scb_row_copy;
SCB_RECORD_SIZE(scb_row_copy, 32);

#endif
