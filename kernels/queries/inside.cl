/* Inside or outside, from the surfaces that one ray crosses on its way out of the scene. */
#ifndef SCB_QUERIES_INSIDE_CL
#define SCB_QUERIES_INSIDE_CL

#include "queries/all_hits.cl"

/* Towards the nearest side of the scene. It is skewed so that points on a grid do not all aim at
 * the seams between a solid's meshes, which each have their own rounding. */
SCB_INLINE float3 scb_exit_direction(scb_scene scene, float3 point)
{
    const float3 skew = (float3)(0.0719f, 0.1137f, 0.0931f);
    uint root = scene->directory->fixed_root;
    if (root == SCB_NONE)
        root = scene->directory->movable_root;
    if (root == SCB_NONE)
        return skew;
    scb_node node = scb_fetch_node(scene, root);
    float3 cells = (float3)(scb_rough_cell_count(&node, 0), scb_rough_cell_count(&node, 1),
                            scb_rough_cell_count(&node, 2));
    float3 radius = cells * (scb_cell_size(&node) / 2);
    float3 from_centre = point - scb_node_corner(&node) - radius;
    float3 beyond = fabs(from_centre) - radius;
    return copysign(beyond == scb_largest(beyond) ? (float3)1 : skew, from_centre);
}

SCB_INLINE bool scb_is_mirrored(scb_scene scene, uint placement)
{
    scb_placement_info info;
    scb_get_placement(scene, placement, &info, 0, 0);
    return scb_mirrors(&info.to_scene);
}

/* How many closed surfaces enclose the point, those whose normals face inwards counting as -1.
 * Mirroring an instance does not turn it inside out. Cut-outs and SCB_FILTER do not apply. */
SCB_INLINE int scb_winding_number(scb_scene scene, float3 point, uint mask)
{
    float3 direction = scb_exit_direction(scene, point);
    scb_all_hits all;
    scb_all_hits_begin(&all, scb_make_ray(point, direction, 0, FLT_MAX), mask);
    int winding = 0;
    uint placement = SCB_NONE;
    bool is_mirrored = false;
    for (scb_hit hit; scb_next_for_goal(scene, &all, SCB_GOAL_SIDES, &hit);) {
        if (hit.placement != placement)
            is_mirrored = scb_is_mirrored(scene, hit.placement);
        placement = hit.placement;
        /* A mirror turns the normal inwards. */
        bool enters = SCB_IS_ENTRY(hit) != is_mirrored;
        winding += enters ? -1 : 1;
    }
    return winding;
}

SCB_INLINE bool scb_is_inside(scb_scene scene, float3 point, uint mask)
{
    return scb_winding_number(scene, point, mask) != 0;
}

#endif
