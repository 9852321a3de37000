/* Reading nodes and leaves. */
#ifndef SCB_BVH_CL
#define SCB_BVH_CL

#include "arch/vendor.cl"
#include "records/bvh.h"
#include "scene/transform.cl"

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
    return scb_wide_row(scb_in_image(scene, hot->nodes_address, 0), index);
}

SCB_INLINE scb_node scb_fetch_node(scb_scene scene, uint index)
{
    global const uint4 *words = (global const uint4 *)scb_locate_node(scene, index);
    return (scb_node){words[0], {words[1], words[2], words[3]}};
}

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

SCB_INLINE uint scb_first_leaf(const scb_node *node)
{
    uint in_slot_7 = node->planes[0].w >> 16 | (node->planes[1].w & 0xffff0000U);
    return scb_choose(scb_node_slots(node), in_slot_7, node->head.w);
}

/* Lets a CPU fetch all of a node's children while it tests their boxes. */
SCB_INLINE void scb_prefetch_children(scb_scene scene, const scb_node *node)
{
#if defined(SCB_CPU) && !SCB_HAS(PAGES)
    enum { LINE_BYTES = 64, LEAF_LINES = SCB_BVH_WIDTH * sizeof(scb_bvh_leaf) / LINE_BYTES };
    if (scb_node_slots(node)) {
#pragma unroll
        for (uint i = 0; i < SCB_BVH_WIDTH; i++)
            scb_prefetch(scb_locate_node(scene, node->head.w) + i * sizeof(scb_bvh_node));
    }
    ulong offset = scb_choose(scb_leaf_slots(node), scb_first_leaf(node), 0) * sizeof(scb_bvh_leaf);
#pragma unroll
    for (uint i = 0; i < LEAF_LINES; i++)
        scb_prefetch(scb_in_image(scene, scene->directory->table_address[SCB_TABLE_BVH_LEAVES],
                                  offset + i * LINE_BYTES));
#endif
}

/* The planes of all eight slots on one axis: the low ones for `shift` 0, the high for 8. */
SCB_INLINE float8 scb_planes(const scb_node *node, int axis, uint shift)
{
    return convert_float8(convert_int8(as_ushort8(node->planes[axis])) >> shift & 255);
}

SCB_INLINE uint scb_tree_root(scb_scene scene, uint tree)
{
    scb_bvh_tree record;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_TREES, tree, &record);
    return record.first_node;
}

/* A scb_ready_leaf in four loads. */
typedef struct scb_leaf {
    float4 rows[3];
    uint index;
    uint info;
    uint placement;
    uint mask;
} scb_leaf;

/* A hit's u and v, from the weights of the corners of triangle `which` in the leaf's order. */
SCB_INLINE float2 scb_source_uv(const scb_leaf *leaf, uint which, float3 weights)
{
    uint turn = leaf->info >> 2 * which & 3;
    return turn == 0 ? weights.yz : turn == 1 ? weights.xy : weights.zx;
}

SCB_INLINE scb_leaf scb_make_link(const scb_transform *transform, uint root, uint placement,
                                  uint mask)
{
    scb_transform inverse = scb_linear_inverse(transform);
    scb_leaf link = {
        .index = root, .info = SCB_INSTANCE_LEAF, .placement = placement, .mask = mask};
#pragma unroll
    for (int i = 0; i < 3; i++)
        link.rows[i] = (float4)(inverse.rows[i][0], inverse.rows[i][1], inverse.rows[i][2],
                                transform->rows[i][3]);
    return link;
}

/* The address of row `row` of a table of `row_bytes` rows that another table continues. */
SCB_INLINE ulong scb_continued_row(scb_scene scene, uint table, uint continuation, uint row,
                                   ulong row_bytes)
{
    constant scb_directory *directory = scene->directory;
    ulong count = directory->table_rows[table];
    ulong start = directory->table_address[table];
    ulong jump = directory->table_address[continuation] - count * row_bytes - start;
    return start + row * row_bytes + (row < count ? 0 : jump);
}

SCB_INLINE scb_transform scb_stored_link_transform(scb_scene scene, const scb_bvh_leaf *stored)
{
    scb_transform transform;
    SCB_READ(scene,
             scb_continued_row(scene, SCB_TABLE_TRANSFORMS, SCB_TABLE_BVH_TRANSFORMS,
                               stored->words[SCB_INSTANCE_LEAF_TRANSFORM], sizeof transform),
             &transform);
    return transform;
}

SCB_INLINE scb_leaf scb_gather_link(scb_scene scene, const scb_bvh_leaf *stored)
{
    scb_transform transform = scb_stored_link_transform(scene, stored);
    return scb_make_link(&transform, scb_tree_root(scene, stored->words[SCB_INSTANCE_LEAF_TREE]),
                         stored->words[SCB_INSTANCE_LEAF_PLACEMENT],
                         stored->words[SCB_INSTANCE_LEAF_MASK]);
}

SCB_INLINE ulong scb_vertex_address(scb_scene scene, uint vertex)
{
    return scb_continued_row(scene, SCB_TABLE_POSITIONS, SCB_TABLE_BVH_POSITIONS, vertex,
                             3 * sizeof(float));
}

SCB_INLINE float4 scb_gather_row(scb_scene scene, const ulong corners[4], uint axis)
{
#define SCB_COORDINATE(i) *(global const float *)scb_in_image(scene, corners[i], 4 * axis)
    return (float4)(SCB_COORDINATE(0), SCB_COORDINATE(1), SCB_COORDINATE(2), SCB_COORDINATE(3));
#undef SCB_COORDINATE
}

/* Collects a stored leaf's data from the tables. */
SCB_INLINE scb_leaf scb_gather_leaf(scb_scene scene, uint index, uint3 axes)
{
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, index, &stored);
    if (SCB_HAS(LINKS) && stored.info == SCB_INSTANCE_LEAF)
        return scb_gather_link(scene, &stored);
    ulong corners[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        corners[i] = scb_vertex_address(scene, stored.words[i]);
    scb_bvh_part part;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_PARTS, SCB_LEAF_PART(stored.info), &part);
    return (scb_leaf){{scb_gather_row(scene, corners, axes.x),
                       scb_gather_row(scene, corners, axes.y),
                       scb_gather_row(scene, corners, axes.z)},
                      stored.triangle,
                      stored.info,
                      part.placement,
                      part.mask};
}

/* Triangles come with their coordinates in the order of `axes`, which costs nothing here and
 * would cost a dozen selections later. */
SCB_INLINE scb_leaf scb_fetch_turned_leaf(scb_scene scene, uint index, uint3 axes)
{
    uint stored_count = scene->hot.leaf_count;
    bool moved = SCB_HAS(MOTION) && index >= stored_count;
    if (!SCB_HAS(LEAF_CACHE) && !moved)
        return scb_gather_leaf(scene, index, axes);
    ulong address = moved ? scene->hot.motion_leaves_address : scene->hot.leaf_cache_address;
    uint row = moved ? index - stored_count : index;
    global const float4 *rows =
        (global const float4 *)(SCB_HAS(PAGES) ? scb_in_work(scene, address,
                                                             row * (ulong)sizeof(scb_ready_leaf))
                                               : scb_wide_row(scb_in_work(scene, address, 0), row));
    uint4 ids = as_uint4(rows[3]);
    if (SCB_HAS(LINKS) && ids.y == SCB_INSTANCE_LEAF)
        axes = (uint3)(0, 1, 2);
    return (scb_leaf){{rows[axes.x], rows[axes.y], rows[axes.z]}, ids.x, ids.y, ids.z, ids.w};
}

SCB_INLINE scb_leaf scb_fetch_leaf(scb_scene scene, uint index)
{
    return scb_fetch_turned_leaf(scene, index, (uint3)(0, 1, 2));
}

/* Writes row `row` of an array of scb_ready_leaf in the work region. */
SCB_INLINE void scb_store_leaf(scb_scene scene, ulong address, ulong row, const scb_leaf *leaf)
{
    global float4 *rows =
        (global float4 *)scb_in_work(scene, address, row * sizeof(scb_ready_leaf));
#pragma unroll
    for (int i = 0; i < 3; i++)
        rows[i] = leaf->rows[i];
    *(global uint4 *)&rows[3] = (uint4)(leaf->index, leaf->info, leaf->placement, leaf->mask);
}

#if SCB_HAS(LEAF_CACHE)
/* Every program has this kernel, so the loader needs to compile none of its own. */
kernel void scb_fill_leaf_cache(SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    ulong index = get_global_id(0);
    if (index >= scb_row_count(scene, SCB_TABLE_BVH_LEAVES))
        return;
    scb_leaf leaf = scb_gather_leaf(scene, (uint)index, (uint3)(0, 1, 2));
    scb_store_leaf(scene, scene->directory->leaf_cache_address, index, &leaf);
}
#endif

#endif
