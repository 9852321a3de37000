/* Each path's transform, box and leaf, as they are now. */
#ifndef SCB_BUILDING_PATHS_CL
#define SCB_BUILDING_PATHS_CL

#include "building/encode.cl"

/* As far as the builder lets geometry lie from its origin. */
#define SCB_FARTHEST 1e18f

/* False also for NaN, and for a determinant that is only rounding noise. */
SCB_INLINE bool scb_is_invertible(const scb_transform *transform)
{
    float factors[4];
    const scb_transform balanced = scb_equilibrate(transform, factors);
    const scb_transform *m = &balanced;
    float3 a = fabs(scb_column(m, 0)), b = fabs(scb_column(m, 1)), c = fabs(scb_column(m, 2));
    float noise = dot(a, b.yzx * c.zxy + b.zxy * c.yzx) * 0x1p-22f;
    return fabs(scb_determinant(m)) > fmax(noise, 0x1p-120f) && isfinite(noise);
}

/* Gives the path's transform and mask. The mask is 0 if no ray can hit what lies below. */
SCB_INLINE uint scb_follow_path(scb_scene scene, ulong paths, scb_path path,
                                scb_precise_transform *whole)
{
    const scb_transform *to_scene = &whole->rounded;
    *whole = scb_get_precise_transform(scene, path.instance);
    uint mask = scb_get_instance(scene, path.instance).mask;
    bool is_invertible = scb_is_invertible(to_scene);
    while (path.parent != SCB_NONE) {
        path = SCB_WORK(scb_path, paths, path.parent);
        scb_precise_transform outer = scb_get_precise_transform(scene, path.instance);
        if (SCB_MOVES_FAR)
            *whole = scb_precise_compose(scene, &outer, whole);
        else
            whole->rounded = scb_compose(&outer.rounded, to_scene);
        mask &= scb_get_instance(scene, path.instance).mask;
        is_invertible &= scb_is_invertible(&outer.rounded) && scb_is_invertible(to_scene);
    }
    return is_invertible ? mask : 0;
}

/* For each axis, the least coordinate and the least negated one of eight running boxes. */
typedef struct scb_eight_boxes {
    float8 lows[3];
    float8 highs[3];
} scb_eight_boxes;

/* Adds the boxes of some of a node's slots, under the linear part of a transform. */
SCB_INLINE void scb_cover_slots(const scb_node *node, uint slots, const scb_transform *m,
                                scb_eight_boxes *cover)
{
    int8 is_empty = ((int8)slots & (int8)(1, 2, 4, 8, 16, 32, 64, 128)) == 0;
    float half_cell = scb_cell_size(node) / 2;
    float3 corner = scb_node_corner(node);
    float8 centres[3], radii[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        scb_slot_intervals(node, axis, &centres[axis], &radii[axis]);
        float start = SCB_PICK(axis, corner.x, corner.y, corner.z);
        centres[axis] = centres[axis] * half_cell + start;
        /* The margin covers the roundings from here to the box. */
        radii[axis] = radii[axis] * half_cell + (fabs(start) + 512 * half_cell) * 0x1p-19f;
    }
#pragma unroll
    for (int i = 0; i < 3; i++) {
        const float *row = m->rows[i];
        float8 centre = row[0] * centres[0] + row[1] * centres[1] + row[2] * centres[2];
        float8 radius = fabs(row[0]) * radii[0] + fabs(row[1]) * radii[1] + fabs(row[2]) * radii[2];
        cover->lows[i] = is_empty ? cover->lows[i] : min(cover->lows[i], centre - radius);
        cover->highs[i] = is_empty ? cover->highs[i] : min(cover->highs[i], -centre - radius);
    }
}

SCB_INLINE float3 scb_least_of_each(const float8 values[3])
{
    float least[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        float4 four = min(values[i].lo, values[i].hi);
        least[i] = SCB_SMALLEST_OF_4(four);
    }
    return (float3)(least[0], least[1], least[2]);
}

/* Goes two levels down the tree, as the builder does: a rotated tree's own box is far too wide. */
SCB_INLINE scb_box scb_bound_instance(scb_scene scene, uint root, const scb_transform *m)
{
    scb_eight_boxes cover = {{FLT_MAX, FLT_MAX, FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}};
    scb_node node = scb_fetch_node(scene, root);
    uint first_child = scb_first_node(&node);
    uint child_count = scb_bit_count(scb_node_slots(&node));
    scb_cover_slots(&node, scb_leaf_slots(&node), m, &cover);
    for (uint i = 0; i < child_count; i++) {
        node = scb_fetch_node(scene, first_child + i);
        scb_cover_slots(&node, scb_node_slots(&node) | scb_leaf_slots(&node), m, &cover);
    }
    float3 shift = scb_column(m, 3);
    float3 margin = fabs(shift) * 0x1p-22f;
    return (scb_box)(scb_least_of_each(cover.lows) - margin + shift, 0,
                     scb_least_of_each(cover.highs) - margin - shift, 0);
}

SCB_INLINE bool scb_is_identity(const scb_transform *transform)
{
    bool is_same = true;
#pragma unroll
    for (uint i = 0; i < 12; i++)
        is_same &= transform->rows[i / 4][i % 4] == (i / 4 == i % 4 ? 1 : 0);
    return is_same;
}

SCB_KERNEL_BODY void scb_bound_path(scb_scene scene, scb_motion_layout layout, uint row)
{
    scb_path path = SCB_WORK(scb_path, layout.paths, row);
    scb_precise_transform to_scene;
    uint mask = path.root != SCB_NONE ? scb_follow_path(scene, layout.paths, path, &to_scene) : 0;
    scb_box box = mask ? scb_bound_instance(scene, path.root, &to_scene.rounded) : SCB_EMPTY_BOX;
    bool is_live = all(fabs(box) <= SCB_FARTHEST) && all(box.s012 <= -box.s456);
    scb_store_item_box(scene, layout, row, is_live ? box : SCB_EMPTY_BOX);
    if (layout.may_graft && is_live &&
        (path.placement != 0 || mask != SCB_MASK_ALL || !scb_is_identity(&to_scene.rounded)))
        atomic_inc(&SCB_COUNTER(SCB_COUNTER_LINKS));
}

kernel void scb_bound_paths(scb_motion_layout layout, SCB_SCENE_ARGS)
{
    if (get_global_id(0) < layout.item_count)
        scb_bound_path(SCB_SCENE, layout, (uint)get_global_id(0));
}

SCB_KERNEL_BODY void scb_make_path_leaf(scb_scene scene, scb_motion_layout layout, uint row)
{
    scb_path path = SCB_WORK(scb_path, layout.paths, SCB_ITEM_OF_LEAF(row));
    scb_precise_transform to_scene;
    uint mask = scb_follow_path(scene, layout.paths, path, &to_scene);
    scb_leaf leaf = scb_make_instance_leaf(&to_scene.rounded, path.root, path.placement, mask);
    scb_store_leaf(scene, scene->directory->motion_leaves_address, row, &leaf);
    scb_store_transform(scene, scene->directory->motion_transforms_address, row, &to_scene.rounded);
    if (SCB_MOVES_FAR)
        scb_store_transform(scene, layout.residuals, row, &to_scene.residual);
}

kernel void scb_make_instance_leaves(scb_motion_layout layout, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    if (get_global_id(0) < SCB_WORK(uint, layout.counters, SCB_COUNTER_LEAVES))
        scb_make_path_leaf(scene, layout, (uint)get_global_id(0));
}

#endif
