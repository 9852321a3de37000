/* All steps of the top level in one launch of one group. Over a few paths, a launch for each step
 * would take longer than the work. */
#ifndef SCB_BUILDING_SMALL_TOP_LEVEL_CL
#define SCB_BUILDING_SMALL_TOP_LEVEL_CL

#include "building/nodes.cl"
#include "building/paths.cl"

kernel void scb_build_small_top_level(scb_motion_layout given, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    scb_motion_layout layout = given;
    SCB_SHARE_ROWS (row, 0, SCB_COUNTER_COUNT)
        SCB_WORK(uint, layout.counters, row) = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    SCB_SHARE_ROWS (row, 0, given.item_count)
        scb_bound_path(scene, layout, row);
    barrier(CLK_GLOBAL_MEM_FENCE);
    SCB_SHARE_ROWS (row, 0, given.item_count)
        scb_make_key(scene, layout, row);
    barrier(CLK_GLOBAL_MEM_FENCE);
    /* A key's rank is its place, since no two are equal. */
    SCB_SHARE_ROWS (row, 0, given.item_count) {
        uint rank = 0;
        for (uint other = 0; other < given.item_count; other++)
            rank += scb_key_precedes(SCB_KEY(other), SCB_KEY(row));
        SCB_WORK(scb_key, layout.merged_keys, rank) = SCB_KEY(row);
    }
    layout.keys = given.merged_keys;
    layout.merged_keys = given.keys;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint below = 0, first = 0, count = given.item_count; count > 0;
         below = first, first += count, count /= SCB_PYRAMID_WIDTH) {
        SCB_SHARE_ROWS (row, 0, count)
            scb_fill_pyramid_box(scene, layout, below, first, row);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    for (uint level = 0; level < given.level_count + given.may_graft; level++) {
        scb_build_nodes(scene, layout, level);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    SCB_SHARE_ROWS (row, 0, SCB_WORK(uint, layout.counters, SCB_COUNTER_LEAVES))
        scb_make_path_leaf(scene, layout, row);
}

#endif
