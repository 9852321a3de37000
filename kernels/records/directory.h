/* What the loader tells kernels about a loaded scene. Never stored in a file.
 *
 * A device sees two regions: the scene's image (the plain file's bytes, read-only) and a work
 * region that the loader makes. An address is a byte offset. Unpaged, each region is one buffer
 * and the work region starts at SCB_WORK_ADDRESS. Paged, both are cut into buffers of
 * 2 ^ page_shift bytes, and the work region starts on the page after the image's last. */
#ifndef SCB_DIRECTORY_H
#define SCB_DIRECTORY_H

#include "sceneblob/device_records.h"

#define SCB_WORK_ADDRESS ((scb_u64)1 << 48)
#define SCB_MAX_PAGES 64

#if defined(__OPENCL_VERSION__) && defined(SCB_FEATURES)
/* The name of this kernel tells the loader which library and features a program was built with. A
 * name needs no launch and survives in a binary. The build puts a hash of the device library
 * in the middle of it, and SCB_FEATURES must be a plain decimal number. */
#define SCB_NAME_WITH_NUMBER(name, number) name##number
#define SCB_STAMP_KERNEL(features) SCB_NAME_WITH_NUMBER(scb_stamp_UNHASHED_, features)
kernel void SCB_STAMP_KERNEL(SCB_FEATURES)(int unused)
{
}
#endif

/* A leaf with all that it refers to. Triangles: rows[axis][corner]. Instance leaf: rows[i] holds
 * row i of the inverse of the transform's linear part, then component i of its translation.
 * traversal/round_leaf.cl describes spheres and segments. */
typedef struct scb_ready_leaf {
    float rows[3][4];
    scb_u32 index; /* The first triangle, or the root node of the instance's tree. */
    scb_u32 info;
    scb_u32 placement;
    scb_u32 mask;
} scb_ready_leaf;
SCB_RECORD_SIZE(scb_ready_leaf, SCB_CACHED_LEAF_BYTES);

/* Where a typed table lies. The rows of a writable one are in the work region. */
typedef struct scb_loaded_table {
    scb_u64 rows_address;
    scb_u64 row_count;
    scb_u64 runs_address;
    scb_u64 run_count;
} scb_loaded_table;
SCB_RECORD_SIZE(scb_loaded_table, 32);

typedef struct scb_directory {
    /* Once an instance has changed, the instances, transforms and meshes may be in the work region.
     */
    scb_u64 table_address[SCB_TABLE_COUNT];
    scb_u64 table_rows[SCB_TABLE_COUNT];
    scb_u64 stored_meshes_address; /* The file's meshes, which its leaves go on naming. */
    scb_u64 leaf_cache_address;    /* A scb_ready_leaf for each leaf. */
    /* Node and leaf indices past the end of the image's tables continue here, as scb_bvh_node
     * and scb_ready_leaf. */
    scb_u64 motion_nodes_address;
    scb_u64 motion_leaves_address;
    scb_u64 user_tables_address;       /* A scb_loaded_table for each typed table. */
    scb_u64 motion_transforms_address; /* The scb_transform of each motion leaf. */
    scb_u64 motion_residuals_address;  /* Their residuals; 0 if they have none. */
    scb_u64 added_address;             /* scb_added_instance, in rising order of placements. */
    /* Where the rows past the end of tables SCB_TABLE_POSITIONS to SCB_TABLE_TANGENTS lie. They
     * belong to meshes that have changed. */
    scb_u64 added_rows_address[SCB_TABLE_TANGENTS - SCB_TABLE_POSITIONS + 1];
    scb_u32 added_count;
    scb_u32 reserved;
    scb_u64 zero_row_address; /* Zeros, as long as the longest row of any typed table. */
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
    /* Mask bits that see only closed meshes. It is found on demand, and zero is always safe. */
    scb_u32 closed_mask;
    scb_u32 reserved;
} scb_hot_fields;

#endif
