/* The leaves of a mesh that changes. Only this file knows what they hold: the builder and
 * the refit see their boxes alone. */
#ifndef SCB_BUILDING_MESH_LEAVES_CL
#define SCB_BUILDING_MESH_LEAVES_CL

#include "building/work.cl"

/* A leaf's `triangle` and `info`, as in scb_bvh_leaf. */
typedef uint2 scb_leaf_ids;

SCB_INLINE bool scb_changes_round(const scb_mesh_layout *mesh)
{
    return SCB_HAS_ROUND ? mesh->kind != 0 : false;
}

/* No two of a round mesh's primitives share an edge, so each gets a leaf of its own. */
SCB_INLINE uint3 scb_mesh_triangle(scb_scene scene, const scb_mesh_layout *mesh, uint triangle)
{
    if (scb_changes_round(mesh))
        return triangle;
    uint corners[3];
    SCB_READ(scene, mesh->triangles + triangle * (ulong)sizeof corners, &corners);
    return (uint3)(corners[0], corners[1], corners[2]);
}

SCB_INLINE uint3 scb_turn(uint3 corners, uint turn)
{
    return turn == 0 ? corners : turn == 1 ? corners.yzx : corners.zxy;
}

/* The `info` of a leaf of two triangles, or 0 if they do not run through one edge both ways. */
SCB_INLINE uint scb_pair_info(uint3 first, uint3 second, uint delta)
{
    uint info = 0;
#pragma unroll
    for (uint i = 0; i < 9; i++)
        if (all(scb_turn(first, i / 3).xz == scb_turn(second, i % 3).xy))
            info = SCB_LEAF_INFO(i / 3, i % 3, delta, 0);
    return info;
}

/* Each work-item pairs a run of triangles greedily. Pairs follow from the indices alone, so they
 * hold however the mesh deforms. */
kernel void scb_pair_triangles(scb_motion_layout layout, scb_mesh_layout mesh, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint first = (uint)get_global_id(0) * SCB_PAIRED_RUN;
    uint count = min(sub_sat(mesh.triangle_count, first), SCB_PAIRED_RUN);
    uint infos[SCB_PAIRED_RUN];
    uint leaders = (1U << count) - 1;
    for (uint i = 0; i < count; i++) {
        if (!(leaders >> i & 1))
            continue;
        uint3 corners = scb_mesh_triangle(scene, &mesh, first + i);
        uint info = 0;
        for (uint k = i + 1; !info && k < count; k++)
            if (leaders >> k & 1)
                info = scb_pair_info(corners, scb_mesh_triangle(scene, &mesh, first + k), k - i);
        if (info)
            leaders &= ~(1U << (i + SCB_LEAF_DELTA(info)));
        infos[i] = info | (mesh.has_cutouts ? SCB_LEAF_CUTOUT : 0);
    }
    uint item = leaders ? atomic_add(&SCB_COUNTER(SCB_COUNTER_ITEMS), popcount(leaders)) : 0;
    for (uint i = 0; i < count; i++)
        if (leaders >> i & 1)
            SCB_WORK(scb_leaf_ids, layout.pairs, item++) = (scb_leaf_ids)(first + i, infos[i]);
}

SCB_INLINE uint4 scb_leaf_corners(scb_scene scene, const scb_mesh_layout *mesh, scb_leaf_ids ids)
{
    uint3 first = scb_turn(scb_mesh_triangle(scene, mesh, ids.x), SCB_LEAF_TURN0(ids.y));
    uint delta = SCB_LEAF_DELTA(ids.y);
    uint3 second = scb_turn(scb_mesh_triangle(scene, mesh, ids.x + delta), SCB_LEAF_TURN1(ids.y));
    return (uint4)(first, delta ? second.z : first.y);
}

SCB_INLINE float3 scb_mesh_vertex(scb_scene scene, const scb_mesh_layout *mesh, ulong vertex)
{
    return (float3)(SCB_WORK(float, mesh->positions, 3 * vertex),
                    SCB_WORK(float, mesh->positions, 3 * vertex + 1),
                    SCB_WORK(float, mesh->positions, 3 * vertex + 2));
}

SCB_INLINE scb_box scb_make_round_leaf(scb_scene scene, const scb_mesh_layout *layout,
                                       scb_leaf_ids ids, scb_leaf *leaf)
{
    scb_mesh mesh = scb_get_mesh(scene, layout->mesh);
    scb_round shape = scb_get_round(scene, &mesh, ids.x);
    float3 a = shape.start.rounded.xyz, b = shape.end.rounded.xyz;
    float2 radii = shape.radii;
    *leaf = (scb_leaf){.index = ids.x};
    if (!isfinite(a.x + b.x + radii.x + radii.y) ||
        !(shape.is_sphere || scb_starts_segment(scene, &mesh, ids.x)))
        return SCB_EMPTY_BOX;
    uint kind = shape.is_sphere ? SCB_SPHERE_LEAF : SCB_SEGMENT_LEAF;
    *leaf = scb_make_lone_leaf(&shape, layout->mesh, ids.x, kind | (ids.y & SCB_LEAF_CUTOUT),
                               SCB_UNPERMUTED);
    float3 margin = 0x1p-22f * (max(fabs(a), fabs(b)) + max(radii.x, radii.y));
    return (scb_box)(min(a - radii.x, b - radii.y) - margin, 0,
                     -max(a + radii.x, b + radii.y) - margin, 0);
}

/* Fills a leaf with those of its triangles that have no bad corner, and gives their box. */
SCB_INLINE scb_box scb_make_mesh_leaf(scb_scene scene, const scb_mesh_layout *mesh, uint4 corners,
                                      scb_leaf_ids ids, scb_leaf *leaf)
{
    if (scb_changes_round(mesh))
        return scb_make_round_leaf(scene, mesh, ids, leaf);
    float3 a = scb_mesh_vertex(scene, mesh, corners.x), b = scb_mesh_vertex(scene, mesh, corners.y);
    float3 c = scb_mesh_vertex(scene, mesh, corners.z), d = scb_mesh_vertex(scene, mesh, corners.w);
    if (isnan(a.x) || isnan(c.x) || (isnan(b.x) && isnan(d.x))) {
        *leaf = (scb_leaf){.index = ids.x};
        return SCB_EMPTY_BOX;
    }
    if (isnan(b.x)) {
        ids = (scb_leaf_ids)(ids.x + SCB_LEAF_DELTA(ids.y),
                             SCB_LEAF_TURN1(ids.y) | (ids.y & SCB_LEAF_CUTOUT));
        b = c;
        c = d;
        d = b;
    } else if (isnan(d.x)) {
        ids.y = SCB_LEAF_TURN0(ids.y) | (ids.y & SCB_LEAF_CUTOUT);
        d = b;
    }
    *leaf = (scb_leaf){
        {(float4)(a.x, b.x, c.x, d.x), (float4)(a.y, b.y, c.y, d.y), (float4)(a.z, b.z, c.z, d.z)},
        ids.x,
        ids.y,
        0,
        SCB_MASK_ALL};
    return (scb_box)(min(min(a, b), min(c, d)), 0, -max(max(a, b), max(c, d)), 0);
}

kernel void scb_bound_mesh_items(scb_motion_layout layout, scb_mesh_layout mesh, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row >= layout.item_count)
        return;
    scb_leaf_ids ids = SCB_WORK(scb_leaf_ids, layout.pairs, row);
    scb_leaf leaf;
    scb_store_item_box(
        scene, layout, row,
        scb_make_mesh_leaf(scene, &mesh, scb_leaf_corners(scene, &mesh, ids), ids, &leaf));
}

/* Keeps what each leaf holds, in the order of the tree that was just built. */
kernel void scb_order_mesh_leaves(scb_motion_layout layout, scb_mesh_layout mesh, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row >= layout.item_count)
        return;
    scb_leaf_ids ids = SCB_WORK(scb_leaf_ids, layout.pairs, SCB_ITEM_OF_LEAF(row));
    SCB_WORK(scb_leaf_ids, mesh.leaf_ids, row) = ids;
    SCB_WORK(uint4, mesh.leaf_corners, row) = scb_leaf_corners(scene, &mesh, ids);
}

/* The first step of a refit. */
kernel void scb_fill_mesh_leaves(scb_motion_layout layout, scb_mesh_layout mesh, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint row = (uint)get_global_id(0);
    if (row >= layout.item_count)
        return;
    scb_leaf leaf;
    SCB_WORK(scb_box, layout.boxes, row) =
        scb_make_mesh_leaf(scene, &mesh, SCB_WORK(uint4, mesh.leaf_corners, row),
                           SCB_WORK(scb_leaf_ids, mesh.leaf_ids, row), &leaf);
    leaf.placement = mesh.placement;
    scb_store_leaf(scene, scene->directory->motion_leaves_address, layout.first_leaf + row, &leaf);
}

#endif
