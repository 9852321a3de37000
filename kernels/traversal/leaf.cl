/* Decoding leaves, from the image or from the leaf cache. */
#ifndef SCB_TRAVERSAL_LEAF_CL
#define SCB_TRAVERSAL_LEAF_CL

#include "scene/precise.cl"
#include "traversal/round_leaf.cl"

#define SCB_IS_INSTANCE_LEAF(leaf) (SCB_HAS(LINKS) && (leaf).info == SCB_INSTANCE_LEAF)
#define SCB_UNPERMUTED ((uint3)(0, 1, 2))

/* How far the second triangle's index lies past the first's; 0 if there is no second. */
#define SCB_SECOND_TRIANGLE(leaf) SCB_LEAF_DELTA((leaf).info)

/* A hit's u and v, from the weights of the corners of triangle `which` in the leaf's order. */
SCB_INLINE float2 scb_source_uv(const scb_leaf *leaf, uint which, float3 weights)
{
    uint rotation = (leaf->info >> 2 * which) & 3;
    return scb_permute(weights.xzy, rotation).yx;
}

SCB_INLINE scb_leaf scb_make_instance_leaf(const scb_transform *transform, uint root,
                                           uint placement, uint mask)
{
    scb_transform inverse = scb_linear_inverse(transform);
    scb_leaf leaf = {
        .index = root, .info = SCB_INSTANCE_LEAF, .placement = placement, .mask = mask};
#pragma unroll
    for (int i = 0; i < 3; i++)
        leaf.rows[i] = (float4)(inverse.rows[i][0], inverse.rows[i][1], inverse.rows[i][2],
                                transform->rows[i][3]);
    return leaf;
}

/* Applies the linear part of an instance leaf's inverse transform. */
SCB_INLINE float3 scb_to_instance_space(const scb_leaf *leaf, float3 v)
{
#define SCB_ROW(i) fma(leaf->rows[i].z, v.z, fma(leaf->rows[i].y, v.y, leaf->rows[i].x *v.x))
    return (float3)(SCB_ROW(0), SCB_ROW(1), SCB_ROW(2));
#undef SCB_ROW
}

SCB_INLINE float3 scb_leaf_translation(const scb_leaf *leaf)
{
    return (float3)(leaf->rows[0].w, leaf->rows[1].w, leaf->rows[2].w);
}

SCB_INLINE bool scb_leaf_mirrors(const scb_leaf *leaf)
{
    /* Transposed, so that each column has one scale, as in the transform that it undoes. */
    const float4 *r = leaf->rows;
    const scb_transform transposed = {
        {{r[0].x, r[1].x, r[2].x}, {r[0].y, r[1].y, r[2].y}, {r[0].z, r[1].z, r[2].z}}};
    return scb_mirrors(&transposed);
}

/* The address of a row, where the rows of `second_table` are numbered on from those of `table`. */
SCB_INLINE ulong scb_joined_row_address(scb_scene scene, uint table, uint second_table, uint row,
                                        ulong row_bytes)
{
    constant scb_directory *directory = scene->directory;
    ulong count = directory->table_rows[table];
    ulong start = directory->table_address[table];
    ulong jump = directory->table_address[second_table] - count * row_bytes - start;
    return start + row * row_bytes + (row < count ? 0 : jump);
}

SCB_INLINE ulong scb_stored_transform_address(scb_scene scene, const scb_bvh_leaf *stored)
{
    return scb_joined_row_address(scene, SCB_TABLE_TRANSFORMS, SCB_TABLE_BVH_TRANSFORMS,
                                  stored->words[SCB_INSTANCE_LEAF_TRANSFORM],
                                  sizeof(scb_transform));
}

SCB_INLINE scb_transform scb_stored_leaf_transform(scb_scene scene, const scb_bvh_leaf *stored)
{
    scb_transform transform;
    SCB_READ(scene, scb_stored_transform_address(scene, stored), &transform);
    return transform;
}

/* The transform of an instance leaf, of which scb_leaf has only the inverse. */
SCB_INLINE scb_transform scb_leaf_transform(scb_scene scene, uint index)
{
    uint stored_count = (uint)scb_row_count(scene, SCB_TABLE_BVH_LEAVES);
    if (SCB_HAS(MOTION) && index >= stored_count) {
        scb_transform moved;
        SCB_READ(scene,
                 scene->directory->motion_transforms_address +
                     (ulong)(index - stored_count) * sizeof moved,
                 &moved);
        return moved;
    }
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, index, &stored);
    return scb_stored_leaf_transform(scene, &stored);
}

SCB_INLINE ulong scb_vertex_address(scb_scene scene, uint vertex)
{
    return scb_joined_row_address(scene, SCB_TABLE_POSITIONS, SCB_TABLE_BVH_POSITIONS, vertex,
                                  3 * sizeof(float));
}

SCB_INLINE float4 scb_gather_row(scb_scene scene, const ulong corners[4], uint axis)
{
#define SCB_COORDINATE(i) *(global const float *)scb_in_image(scene, corners[i], 4 * axis)
    return (float4)(SCB_COORDINATE(0), SCB_COORDINATE(1), SCB_COORDINATE(2), SCB_COORDINATE(3));
#undef SCB_COORDINATE
}

SCB_INLINE scb_leaf scb_gather_instance_leaf(scb_scene scene, const scb_bvh_leaf *stored)
{
    scb_transform transform = scb_stored_leaf_transform(scene, stored);
    scb_bvh_tree tree;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_TREES, stored->words[SCB_INSTANCE_LEAF_TREE], &tree);
    return scb_make_instance_leaf(&transform, tree.first_node,
                                  stored->words[SCB_INSTANCE_LEAF_PLACEMENT],
                                  stored->words[SCB_INSTANCE_LEAF_MASK]);
}

/* Collects a stored leaf's data from the tables. */
SCB_INLINE scb_leaf scb_gather_leaf(scb_scene scene, uint index, uint3 axes)
{
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, index, &stored);
    if (SCB_IS_INSTANCE_LEAF(stored))
        return scb_gather_instance_leaf(scene, &stored);
    scb_bvh_part part;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_PARTS, SCB_LEAF_PART(stored.info), &part);
    if (SCB_IS_ROUND_LEAF(stored)) {
        scb_leaf leaf = scb_gather_round_leaf(scene, &stored, axes);
        leaf.placement = part.placement;
        leaf.mask = part.mask;
        return leaf;
    }
    ulong corners[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        corners[i] = scb_vertex_address(scene, stored.words[i]);
    return (scb_leaf){{scb_gather_row(scene, corners, axes.x),
                       scb_gather_row(scene, corners, axes.y),
                       scb_gather_row(scene, corners, axes.z)},
                      stored.triangle,
                      stored.info,
                      part.placement,
                      part.mask};
}

SCB_INLINE global const uchar *scb_locate_ready_leaf(scb_scene scene, ulong address, uint row)
{
    return SCB_HAS(PAGES) ? scb_in_work(scene, address, row * (ulong)sizeof(scb_ready_leaf))
                          : scb_64_byte_row(scb_in_work(scene, address, 0), row);
}

/* Triangles come with their coordinates in the order of `axes`, which costs nothing here and
 * would cost a dozen selections later. */
SCB_INLINE scb_leaf scb_fetch_leaf(scb_scene scene, uint index, uint3 axes)
{
    uint stored_count = scene->hot.leaf_count;
    bool moved = SCB_HAS(MOTION) && index >= stored_count;
    if (!SCB_HAS(LEAF_CACHE) && !moved)
        return scb_gather_leaf(scene, index, axes);
    ulong address = moved ? scene->hot.motion_leaves_address : scene->hot.leaf_cache_address;
    uint row = moved ? index - stored_count : index;
    global const float4 *rows = (global const float4 *)scb_locate_ready_leaf(scene, address, row);
    uint4 ids = as_uint4(rows[3]);
    if (SCB_HAS(LINKS) && ids.y == SCB_INSTANCE_LEAF)
        axes = SCB_UNPERMUTED;
    return (scb_leaf){{rows[axes.x], rows[axes.y], rows[axes.z]}, ids.x, ids.y, ids.z, ids.w};
}

SCB_INLINE bool scb_leaves_have_residuals(scb_scene scene)
{
    return SCB_HAS(FAR) ? (scb_row_count(scene, SCB_TABLE_POSITION_RESIDUALS) |
                           scb_row_count(scene, SCB_TABLE_BVH_POSITION_RESIDUALS)) != 0
                        : false;
}

enum { SCB_UNPERMUTED_AXIS = 2 };

/* Collects the residuals of a stored leaf's corners, as rows in the order of scb_permute. */
SCB_INLINE void scb_gather_residuals(scb_scene scene, uint index, uint axis, float4 rows[3])
{
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, index, &stored);
    uint authored_count = (uint)scb_row_count(scene, SCB_TABLE_POSITIONS);
    float3 corners[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint row = stored.words[i];
        corners[i] = scb_permute(
            row < authored_count
                ? scb_read_residual(scene, SCB_TABLE_POSITION_RESIDUALS, row)
                : scb_read_residual(scene, SCB_TABLE_BVH_POSITION_RESIDUALS, row - authored_count),
            axis);
    }
    rows[0] = (float4)(corners[0].x, corners[1].x, corners[2].x, corners[3].x);
    rows[1] = (float4)(corners[0].y, corners[1].y, corners[2].y, corners[3].y);
    rows[2] = (float4)(corners[0].z, corners[1].z, corners[2].z, corners[3].z);
}

/* One axis of a leaf's residuals. If leaves have any, they follow all of the leaf cache's leaves.
 */
SCB_INLINE global float4 *scb_locate_cached_residuals(scb_scene scene, uint index, uint axis)
{
    ulong start =
        scene->hot.leaf_cache_address + scene->hot.leaf_count * (ulong)sizeof(scb_ready_leaf);
    return (global float4 *)scb_in_work(
        scene, start, index * (ulong)SCB_CACHED_RESIDUAL_BYTES + axis * (uint)sizeof(float4));
}

/* Prefetches a stored leaf or, once that has arrived, its corners. */
SCB_INLINE void scb_prefetch_leaf(scb_scene scene, uint index, bool corners)
{
    bool moved = SCB_HAS(MOTION) && index >= scene->hot.leaf_count;
    if (SCB_HAS(LEAF_CACHE) || moved)
        return;
    ulong address =
        scene->directory->table_address[SCB_TABLE_BVH_LEAVES] + index * sizeof(scb_bvh_leaf);
    if (!corners) {
        scb_prefetch_row(scene, address, sizeof(scb_bvh_leaf));
        return;
    }
    scb_bvh_leaf stored;
    SCB_READ(scene, address, &stored);
    if (SCB_IS_INSTANCE_LEAF(stored)) {
        address = scb_stored_transform_address(scene, &stored);
        scb_prefetch(scb_in_table(scene, address));
        scb_prefetch(scb_in_table(scene, address + sizeof(scb_transform) - 1));
        return;
    }
    if (SCB_IS_ROUND_LEAF(stored)) {
        scb_prefetch_round_leaf(scene, &stored);
        return;
    }
#pragma unroll
    for (int corner = 0; corner < 4; corner++)
        scb_prefetch_row(scene, scb_vertex_address(scene, stored.words[corner]), 3 * sizeof(float));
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
    /* A program that never meets the file's instance leaves fills the cache for those that do. */
    scb_bvh_leaf stored;
    SCB_READ_ROW(scene, SCB_TABLE_BVH_LEAVES, index, &stored);
    bool is_instance = SCB_HAS_MOVABLE_ROOT ? stored.info == SCB_INSTANCE_LEAF : false;
    scb_leaf leaf = is_instance ? scb_gather_instance_leaf(scene, &stored)
                                : scb_gather_leaf(scene, (uint)index, SCB_UNPERMUTED);
    scb_store_leaf(scene, scene->directory->leaf_cache_address, index, &leaf);
    bool holds_triangles = is_instance ? false : !SCB_IS_ROUND_LEAF(leaf);
    if (!scb_leaves_have_residuals(scene) || !holds_triangles)
        return;
    float4 residuals[3];
    scb_gather_residuals(scene, (uint)index, SCB_UNPERMUTED_AXIS, residuals);
#pragma unroll
    for (uint axis = 0; axis < 3; axis++)
        *scb_locate_cached_residuals(scene, (uint)index, axis) = residuals[axis];
}
#endif

#endif
