/* A tree over the sorted items, level by level from the root, with one work-item per node. */
#ifndef SCB_BUILDING_NODES_CL
#define SCB_BUILDING_NODES_CL

#include "building/encode.cl"
#include "building/morton.cl"

/* Each child is a run of the sorted items. A run of one item is a leaf, or a graft. */
typedef struct scb_children {
    uint2 runs[SCB_BVH_WIDTH];
    scb_box boxes[SCB_BVH_WIDTH];
    uint count;
} scb_children;

#define SCB_RUN_SIZE(run) ((run).y - (run).x)

/* Where the highest bit in which the run's keys differ turns from 0 to 1. */
SCB_INLINE uint scb_morton_split(scb_scene scene, scb_motion_layout layout, uint2 run)
{
    scb_key last = SCB_KEY(run.y - 1);
    scb_key differing = SCB_KEY(run.x) ^ last;
    ulong kept = ~0UL << (63 - clz(differing.x ? differing.x : differing.y));
    last &= differing.x ? (scb_key)(kept, 0) : (scb_key)(~0UL, kept);
    return scb_find_key(scene, layout, run.x + 1, run.y - 1, last);
}

/* The child to split next, or SCB_NONE: the longest run if `at_median`, else the greatest area.
 * A run that fits one node is split only if all its leaves fit here, which spares that node. */
SCB_INLINE uint scb_child_to_split(const scb_children *children, bool at_median)
{
    uint widest = SCB_NONE;
    float most = -1;
    for (uint i = 0; i < children->count; i++) {
        float3 size = -children->boxes[i].s456 - children->boxes[i].s012;
        uint length = SCB_RUN_SIZE(children->runs[i]);
        float weight = at_median ? (float)length : dot(size, size.yzx);
        bool fits_here = children->count - 1 + length <= SCB_BVH_MIXED_WIDTH;
        if (length > 1 && (length > SCB_BVH_WIDTH || fits_here) && weight > most) {
            most = weight;
            widest = i;
        }
    }
    return widest;
}

SCB_INLINE uint scb_leaf_count(const scb_children *children)
{
    uint count = 0;
    for (uint i = 0; i < children->count; i++)
        count += SCB_RUN_SIZE(children->runs[i]) == 1;
    return count;
}

/* Gives seven or eight children, or only such as fit one node. Returns the length of the longest.
 */
SCB_INLINE uint scb_split_run(scb_scene scene, scb_motion_layout layout, uint2 whole,
                              bool at_median, scb_children *children)
{
    children->runs[0] = whole;
    children->boxes[0] = 0;
    for (children->count = 1; children->count < SCB_BVH_WIDTH;) {
        uint widest = scb_child_to_split(children, at_median);
        if (widest == SCB_NONE)
            break;
        uint2 run = children->runs[widest];
        uint split = at_median ? (run.x + run.y) / 2 : scb_morton_split(scene, layout, run);
        /* Nodes and leaves together need slot 7 for an index. */
        if (children->count == SCB_BVH_WIDTH - 1 &&
            (scb_leaf_count(children) || split == run.x + 1 || split == run.y - 1))
            break;
        children->runs[widest].y = split;
        children->boxes[widest] = scb_bound_run(scene, layout, run.x, split);
        children->runs[children->count] = (uint2)(split, run.y);
        children->boxes[children->count++] = scb_bound_run(scene, layout, split, run.y);
    }
    uint longest = 0;
    for (uint i = 0; i < children->count; i++)
        longest = max(longest, SCB_RUN_SIZE(children->runs[i]));
    return longest;
}

/* A node with n levels below it gets at most 8 ^ (n + 1) items, and hands on at most 8 ^ n, by
 * halving runs if it must. That bounds the traversal's stack wherever the items lie. */
SCB_INLINE void scb_choose_children(scb_scene scene, scb_motion_layout layout, uint2 run,
                                    uint levels_below, scb_children *children)
{
    if (SCB_RUN_SIZE(run) <= SCB_BVH_WIDTH) {
        children->count = SCB_RUN_SIZE(run);
        for (uint i = 0; i < children->count; i++) {
            children->runs[i] = (uint2)(run.x + i, run.x + i + 1);
            children->boxes[i] = SCB_WORK(scb_box, layout.pyramid, run.x + i);
        }
        return;
    }
    uint limit = 1U << 3 * min(levels_below, 10U);
#pragma unroll 1
    for (uint at_median = 0; at_median < 2; at_median++)
        if (scb_split_run(scene, layout, run, at_median, children) <= limit)
            break;
}

/* For each slot, the child that lies in its direction, or a number past the last child.
 * Pairs of slots swap children while that moves both towards their own octants. */
SCB_INLINE void scb_assign_slots(const scb_children *children, bool spares_slot_7,
                                 uint by_slot[SCB_BVH_WIDTH])
{
    float3 mean = 0;
    for (uint i = 0; i < children->count; i++)
        mean += scb_box_centre(children->boxes[i]);
    mean /= (float)max(children->count, 1U);
    float4 held[SCB_BVH_WIDTH];
#pragma unroll
    for (uint i = 0; i < SCB_BVH_WIDTH; i++)
        held[i] = (float4)(i < children->count ? scb_box_centre(children->boxes[i]) : mean, i);
#pragma unroll 1
    for (uint pass = 0; pass < 3; pass++)
#pragma unroll
        for (uint b = SCB_BVH_WIDTH - 1; b > 0; b--)
#pragma unroll
            for (uint a = 0; a < b; a++) {
                float4 first = held[a], second = held[b], apart = first - second;
                float gain = ((a ^ b) & 1 ? (b & 1 ? apart.x : -apart.x) : 0) +
                             ((a ^ b) & 2 ? (b & 2 ? apart.y : -apart.y) : 0) +
                             ((a ^ b) & 4 ? apart.z : 0);
                bool swaps = (gain > 0) & !(b == 7 && spares_slot_7);
                held[a] = swaps ? second : first;
                held[b] = swaps ? first : second;
            }
#pragma unroll
    for (uint i = 0; i < SCB_BVH_WIDTH; i++)
        by_slot[i] = (uint)held[i].w;
}

SCB_KERNEL_BODY void scb_build_node(scb_scene scene, scb_motion_layout layout, uint level, uint row,
                                    uint next_level)
{
    uint2 run = level ? SCB_WORK(uint2, layout.ranges, row) : (uint2)(0, layout.item_count);
    if (level == 0 && !layout.keeps_empty_items)
        run.y = scb_find_key(scene, layout, 0, run.y, SCB_FIRST_EMPTY_KEY);
    bool grafts = layout.may_graft && !SCB_WORK(uint, layout.counters, SCB_COUNTER_LINKS);
    if (grafts && SCB_RUN_SIZE(run) == 1) {
        scb_path path = SCB_WORK(scb_path, layout.paths, (uint)SCB_KEY(run.x).y);
        scb_node root = scb_fetch_node(scene, path.root);
        scb_store_node(scene, layout.first_node + row, &root);
        return;
    }
    scb_children children;
    scb_choose_children(scene, layout, run, layout.level_count - 1 - level, &children);
    uint leaf_count = grafts ? 0 : scb_leaf_count(&children);
    uint node_count = children.count - leaf_count;
    uint by_slot[SCB_BVH_WIDTH];
    scb_assign_slots(&children, leaf_count && node_count, by_slot);

    uint next_node = next_level, next_leaf = 0;
    if (node_count)
        next_node += atomic_add(&SCB_COUNTER(SCB_COUNTER_LEVELS + level), node_count);
    if (leaf_count)
        next_leaf = atomic_add(&SCB_COUNTER(SCB_COUNTER_LEAVES), leaf_count);
    uint first_node = scene->hot.node_count + layout.first_node + next_node;
    uint first_leaf = scene->hot.leaf_count + layout.first_leaf + next_leaf;
    uint node_slots = 0, leaf_slots = 0;
    scb_box boxes[SCB_BVH_WIDTH];
#pragma unroll
    for (uint slot = 0; slot < SCB_BVH_WIDTH; slot++) {
        if (by_slot[slot] >= children.count)
            continue;
        uint2 child = children.runs[by_slot[slot]];
        boxes[slot] = children.boxes[by_slot[slot]];
        if (SCB_RUN_SIZE(child) == 1 && !grafts) {
            leaf_slots |= 1U << slot;
            SCB_ITEM_OF_LEAF(next_leaf++) = (uint)SCB_KEY(child.x).y;
        } else {
            node_slots |= 1U << slot;
            SCB_WORK(uint2, layout.ranges, next_node++) = child;
        }
    }
    scb_node node = scb_encode_node(boxes, node_slots, leaf_slots, first_node, first_leaf);
    scb_store_node(scene, layout.first_node + row, &node);
}

/* Only the device knows how many nodes a level has. */
SCB_INLINE void scb_build_nodes(scb_scene scene, scb_motion_layout layout, uint level)
{
    uint first = 0, count = 1;
    for (uint above = 0; above < level; above++) {
        first += count;
        count = SCB_WORK(uint, layout.counters, SCB_COUNTER_LEVELS + above);
    }
    SCB_SHARE_ROWS (row, first, first + count)
        scb_build_node(scene, layout, level, row, first + count);
}

kernel void scb_build_level(scb_motion_layout layout, uint level, SCB_SCENE_ARGS)
{
    scb_build_nodes(SCB_SCENE, layout, level);
}

#endif
