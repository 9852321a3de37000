/* The items in order along a Morton curve, and the box around any run of them. */
#ifndef SCB_BUILDING_MORTON_CL
#define SCB_BUILDING_MORTON_CL

#include "building/work.cl"

/* From the top: a bit for an item with nothing to hit, 31 bits of each axis interleaved, and in the
 * last word the item. So many bits keep the rest in order when one item flies far away. */
typedef ulong2 scb_key;
#define SCB_FIRST_EMPTY_KEY ((scb_key)(1UL << 63, 0))

SCB_INLINE bool scb_key_precedes(scb_key a, scb_key b)
{
    return (a.x < b.x) | ((a.x == b.x) & (a.y < b.y));
}

/* Interleaves three numbers of 21 bits. */
SCB_INLINE ulong scb_interleave_bits(ulong3 v)
{
    v = (v | v << 32) & 0x001f00000000ffffUL;
    v = (v | v << 16) & 0x001f0000ff0000ffUL;
    v = (v | v << 8) & 0x100f00f00f00f00fUL;
    v = (v | v << 4) & 0x10c30c30c30c30c3UL;
    v = (v | v << 2) & 0x1249249249249249UL;
    return v.x << 2 | v.y << 1 | v.z;
}

kernel void scb_clear_counters(scb_motion_layout layout, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    if (get_global_id(0) < SCB_COUNTER_COUNT)
        SCB_WORK(uint, layout.counters, get_global_id(0)) = 0;
}

SCB_INLINE void scb_make_key(scb_scene scene, scb_motion_layout layout, uint row)
{
    scb_box box = SCB_WORK(scb_box, layout.boxes, row);
    scb_key key = SCB_FIRST_EMPTY_KEY;
    if (!SCB_IS_EMPTY(box)) {
        float sides[6];
#pragma unroll
        for (uint i = 0; i < 6; i++)
            sides[i] =
                scb_from_ordered_bits(SCB_WORK(uint, layout.counters, SCB_COUNTER_BOUNDS + i));
        float3 low = -vload3(1, sides);
        float extent = fmax(scb_largest(vload3(0, sides) - low), scb_largest(fabs(low)) * 0x1p-24f);
        float scale = 0x1.fffp30f / fmax(extent, 0x1p-90f);
        /* Subtracting integers, since floats would round a near centre to a far corner's steps. */
        long3 steps = convert_long3(scb_box_centre(box) * scale) - convert_long3(low * scale);
        ulong3 cell = as_ulong3(clamp(steps, 0L, 0x7fffffffL));
        key = (scb_key)(scb_interleave_bits(cell >> 10), scb_interleave_bits(cell & 1023) << 32);
    }
    SCB_WORK(scb_key, layout.keys, row) = (scb_key)(key.x, key.y | row);
}

kernel void scb_make_keys(scb_motion_layout layout, SCB_SCENE_ARGS)
{
    if (get_global_id(0) < layout.item_count)
        scb_make_key(SCB_SCENE, layout, (uint)get_global_id(0));
}

#define SCB_KEY(row) SCB_WORK(scb_key, layout.keys, row)

/* One pass of a merge sort, over runs of `run` keys. Each work-item finds by itself where its
 * `share` of the output starts in both runs (the merge path of Odeh and others, 2012). */
kernel void scb_merge_keys(scb_motion_layout layout, uint run, uint share, SCB_SCENE_ARGS)
{
    scb_scene scene = SCB_SCENE;
    uint count = layout.item_count;
    uint out = (uint)get_global_id(0) * share;
    if (out >= count)
        return;
    uint start = out & -(2 * run);
    uint middle = min(start + run, count);
    uint end = min(middle + run, count);
    uint left = start + sub_sat(out - start, end - middle);
    for (uint high = min(out, middle); left < high;) {
        uint probe = (left + high) / 2;
        bool is_taken = scb_key_precedes(SCB_KEY(probe), SCB_KEY(middle + (out - probe) - 1));
        left = is_taken ? probe + 1 : left;
        high = is_taken ? high : probe;
    }
    uint right = middle + (out - left);
    for (uint stop = min(out + share, end); out < stop; out++) {
        bool takes_left =
            (right == end) | ((left < middle) & scb_key_precedes(SCB_KEY(min(left, end - 1)),
                                                                 SCB_KEY(min(right, end - 1))));
        SCB_WORK(scb_key, layout.merged_keys, out) = SCB_KEY(takes_left ? left : right);
        left += takes_left;
        right += !takes_left;
    }
}

/* The first row in [begin, end) whose key is not below `key`, or `end`. */
SCB_INLINE uint scb_find_key(scb_scene scene, scb_motion_layout layout, uint begin, uint end,
                             scb_key key)
{
    while (begin < end) {
        uint probe = (begin + end) / 2;
        bool is_below = scb_key_precedes(SCB_KEY(probe), key);
        begin = is_below ? probe + 1 : begin;
        end = is_below ? end : probe;
    }
    return begin;
}

/* Fills a box of the pyramid's level that starts at row `first`, from the level at row `below`. */
SCB_INLINE void scb_fill_pyramid_box(scb_scene scene, scb_motion_layout layout, uint below,
                                     uint first, uint row)
{
    scb_box box = SCB_EMPTY_BOX;
    if (first == 0)
        box = SCB_WORK(scb_box, layout.boxes, (uint)SCB_KEY(row).y);
    else
        for (uint i = 0; i < SCB_PYRAMID_WIDTH; i++)
            box = min(box, SCB_WORK(scb_box, layout.pyramid, below + row * SCB_PYRAMID_WIDTH + i));
    SCB_WORK(scb_box, layout.pyramid, first + row) = box;
}

kernel void scb_build_pyramid_level(scb_motion_layout layout, uint below, uint first, uint count,
                                    SCB_SCENE_ARGS)
{
    if (get_global_id(0) < count)
        scb_fill_pyramid_box(SCB_SCENE, layout, below, first, (uint)get_global_id(0));
}

SCB_INLINE scb_box scb_bound_run(scb_scene scene, scb_motion_layout layout, uint begin, uint end)
{
    scb_box box = SCB_EMPTY_BOX;
    for (uint first = 0, count = layout.item_count; begin < end; count /= SCB_PYRAMID_WIDTH) {
        while (begin < end && begin % SCB_PYRAMID_WIDTH)
            box = min(box, SCB_WORK(scb_box, layout.pyramid, first + begin++));
        while (begin < end && end % SCB_PYRAMID_WIDTH)
            box = min(box, SCB_WORK(scb_box, layout.pyramid, first + --end));
        first += count;
        begin /= SCB_PYRAMID_WIDTH;
        end /= SCB_PYRAMID_WIDTH;
    }
    return box;
}

#endif
