/* Refitting a mesh's tree, level by level from the bottom, and measuring what it costs to trace.
 *
 * The cost is the SAH's sum of the nodes' areas over that of the leaves', so it does not change as
 * the mesh moves or grows. The two sums rise with the nodes' boxes, in lanes 3 and 7. */
#ifndef SCB_BUILDING_REFIT_CL
#define SCB_BUILDING_REFIT_CL

#include "building/encode.cl"
#include "building/mesh_leaves.cl"

/* What a node's cost rises by if its slots no longer say where its children lie, as when the mesh
 * has turned: rays then meet the children in no useful order. */
#define SCB_DISORDER_COST 0.25f

SCB_INLINE float scb_half_area(scb_box box)
{
    float3 size = -box.s456 - box.s012;
    return SCB_IS_EMPTY(box) ? 0 : dot(size, size.yzx);
}

/* From 0, if each child lies towards its slot's corner of `bounds`, to 2 for the opposite. */
SCB_INLINE float scb_disorder(const scb_box boxes[SCB_BVH_WIDTH], scb_box bounds)
{
    float along = 0, apart = FLT_MIN;
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++) {
        float3 offset =
            SCB_IS_EMPTY(boxes[slot]) ? 0 : scb_box_centre(boxes[slot]) - scb_box_centre(bounds);
        along += dot(offset, (float3)(slot & 1 ? 1 : -1, slot & 2 ? 1 : -1, slot & 4 ? 1 : -1));
        apart += dot(fabs(offset), (float3)1);
    }
    return 1 - along / apart;
}

/* Leaves' boxes are in the builder's array of boxes, and nodes' in its pyramid. */
SCB_KERNEL_BODY void scb_refit_node(scb_scene scene, scb_motion_layout layout, ulong cost_address,
                                    uint row)
{
    uint root = scene->hot.node_count + layout.first_node;
    scb_node node = scb_fetch_node(scene, root + row);
    uint node_slots = scb_node_slots(&node), leaf_slots = scb_leaf_slots(&node);
    uint next_node = scb_first_node(&node) - root;
    uint next_leaf = scb_first_leaf(&node) - scene->hot.leaf_count - layout.first_leaf;
    scb_box boxes[SCB_BVH_WIDTH], bounds = SCB_EMPTY_BOX;
    float2 areas = 0;
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++) {
        bool is_node = node_slots >> slot & 1;
        boxes[slot] = SCB_EMPTY_BOX;
        if (is_node || leaf_slots >> slot & 1)
            boxes[slot] = SCB_WORK(scb_box, is_node ? layout.pyramid : layout.boxes,
                                   is_node ? next_node++ : next_leaf++);
        areas += is_node ? boxes[slot].s37 : (float2)(0, scb_half_area(boxes[slot]));
        bounds = min(bounds, boxes[slot]);
    }
    areas.x += scb_half_area(bounds) * (1 + SCB_DISORDER_COST * scb_disorder(boxes, bounds));
    SCB_WORK(scb_box, layout.pyramid, row) = (scb_box)(bounds.s012, areas.x, bounds.s456, areas.y);
    node = scb_encode_node(boxes, node_slots, leaf_slots, scb_first_node(&node),
                           scb_first_leaf(&node));
    scb_store_node(scene, layout.first_node + row, &node);
    if (row == 0)
        SCB_WORK(float, cost_address, 0) = areas.x / areas.y;
}

/* Refits levels `end_level` - 1 up to `first_level`. Several levels need a launch of one group. */
kernel void scb_refit_levels(scb_motion_layout layout, scb_mesh_layout mesh, uint first_level,
                             uint end_level, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    for (uint level = end_level; level > first_level; level--) {
        SCB_SHARE_ROWS (row, mesh.level_starts[level - 1], mesh.level_starts[level])
            scb_refit_node(scene, layout, mesh.cost, row);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

#endif
