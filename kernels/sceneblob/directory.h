/* What the loader tells kernels about a loaded scene. Never stored in a file.
 *
 * A device sees two regions: the scene's image (the plain file's bytes, read-only) and a work
 * region that the loader makes. An address is a byte offset. Unpaged, each region is one buffer
 * and the work region starts at SCB_WORK_ADDRESS. Paged, both are cut into buffers of
 * 2 ^ page_shift bytes, and the work region starts on the page after the image's last. */
#ifndef SCB_DIRECTORY_H
#define SCB_DIRECTORY_H

#include "records.h"

#define SCB_WORK_ADDRESS ((scb_u64)1 << 48)
#define SCB_MAX_PAGES 64

/* Bits of SCB_FEATURES, the one macro on which a compiled program depends. */
#define SCB_FEATURE_LINKS 1U       /* Some leaf is a link, or some instance is movable. */
#define SCB_FEATURE_CUTOUTS 2U     /* Some material has an alpha mask. */
#define SCB_FEATURE_MOTION 4U      /* The movable tree may lie in the work region. */
#define SCB_FEATURE_PAGES 8U       /* SCB_MAX_PAGES buffers rather than two. */
#define SCB_FEATURE_LEAF_CACHE 16U /* Leaves are read from the work region, ready to test. */
#define SCB_FEATURE_ALL 31U

/* Of the batch kernels that refill. One group fills a compute unit, so its size sets how many
 * registers the compiler may use: 72 for a plain scene, else 80. */
#define SCB_REFILL_GROUP_SIZE(features) ((features) == SCB_FEATURE_LEAF_CACHE ? 896U : 768U)

/* Rows for each work-item of the batch kernels that interleave rays on a CPU. */
#define SCB_INTERLEAVED_ROWS 512U

#if defined(__OPENCL_VERSION__) && defined(SCB_FEATURES)
/* The loader reads a program's features from this kernel's name, which needs no launch and
 * survives in a binary. So SCB_FEATURES must be a plain decimal number. */
#define SCB_NAME_WITH_NUMBER(name, number) name##number
#define SCB_FEATURES_KERNEL(features) SCB_NAME_WITH_NUMBER(scb_features_, features)
kernel void SCB_FEATURES_KERNEL(SCB_FEATURES)(int unused)
{
}
#endif

/* A leaf with all that it refers to. Triangles: rows[axis][corner]. Link: rows[i] holds row i of
 * the inverse of the transform's linear part, then component i of its translation. */
typedef struct scb_ready_leaf {
    float rows[3][4];
    scb_u32 index; /* The first triangle, or the linked tree's root node. */
    scb_u32 info;
    scb_u32 placement;
    scb_u32 mask;
} scb_ready_leaf;
SCB_RECORD_SIZE(scb_ready_leaf, 64);

/* Where a typed table lies. The rows of a writable one are in the work region. */
typedef struct scb_loaded_table {
    scb_u64 rows_address;
    scb_u64 row_count;
    scb_u64 runs_address;
    scb_u64 run_count;
} scb_loaded_table;
SCB_RECORD_SIZE(scb_loaded_table, 32);

/* An instance that was added after loading. It sits in the scene's root list. */
typedef struct scb_added_instance {
    scb_u32 instance;
    scb_u32 first_placement;
    scb_u32 placement_count;
} scb_added_instance;
SCB_RECORD_SIZE(scb_added_instance, 12);

typedef struct scb_directory {
    /* Once an instance has changed, the instances and transforms are in the work region. */
    scb_u64 table_address[SCB_TABLE_COUNT];
    scb_u64 table_rows[SCB_TABLE_COUNT];
    scb_u64 leaf_cache_address; /* A scb_ready_leaf for each leaf. */
    /* Node and leaf indices past the end of the image's tables continue here, as scb_bvh_node
     * and scb_ready_leaf. */
    scb_u64 motion_nodes_address;
    scb_u64 motion_leaves_address;
    scb_u64 user_tables_address;       /* A scb_loaded_table for each typed table. */
    scb_u64 motion_transforms_address; /* The scb_transform of each such leaf. */
    scb_u64 added_address;             /* scb_added_instance, in rising order of placements. */
    scb_u32 added_count;
    scb_u32 reserved;
    scb_u64 zero_row_address; /* Zeros, as long as the longest of their rows. */
    scb_u32 page_shift;
    scb_u32 scene;        /* Row of the scenes table. */
    scb_u32 fixed_root;   /* Node, or SCB_NONE. */
    scb_u32 movable_root; /* Node, or SCB_NONE. */
} scb_directory;

/* The fields of the directory that every step of a traversal needs. They are a kernel argument of
 * their own, which a GPU reads for free, so they must not change after the load. */
typedef struct scb_hot_fields {
    scb_u64 nodes_address;
    scb_u64 leaf_cache_address;
    scb_u64 motion_nodes_address;
    scb_u64 motion_leaves_address;
    scb_u32 node_count;
    scb_u32 leaf_count;
} scb_hot_fields;

#endif
