/* The arrays of an update. */
#ifndef SCB_BUILDING_WORK_CL
#define SCB_BUILDING_WORK_CL

#include "records/motion.h"
#include "scene/hierarchy.cl"
#include "traversal/leaf.cl"

#ifdef SCB_FAR_MOTION
#define SCB_MOVES_FAR true
#else
#define SCB_MOVES_FAR false
#endif

/* A row of an array in the work region. The type's size must be a power of two. */
#define SCB_WORK(type, address, row)                                                               \
    (*(global type *)scb_in_work(scene, address, (ulong)(row) * sizeof(type)))

#define SCB_COUNTER(index) (*(volatile global uint *)&SCB_WORK(uint, layout.counters, index))

/* A loop that the launch's work-items share, however many they are. */
#define SCB_SHARE_ROWS(row, first, end)                                                            \
    for (uint row = (first) + (uint)get_global_id(0); row < (end); row += (uint)get_global_size(0))

SCB_INLINE void scb_store_transform(scb_scene scene, ulong address, uint row,
                                    const scb_transform *transform)
{
#pragma unroll
    for (uint i = 0; i < 3; i++)
        SCB_WORK(float4, address, 3 * (ulong)row + i) = vload4(0, transform->rows[i]);
}

/* The low corner, then the negated high one, so that a union is a minimum. */
typedef float8 scb_box;
#define SCB_EMPTY_BOX ((scb_box)FLT_MAX)

#define SCB_IS_EMPTY(box) ((box).s0 == FLT_MAX)

SCB_INLINE float3 scb_box_centre(scb_box box)
{
    return (box.s012 - box.s456) / 2;
}

/* An unsigned number that orders as the float does. */
SCB_INLINE uint scb_ordered_bits(float x)
{
    return as_uint(x) ^ (as_int(x) < 0 ? 0xffffffffU : 0x80000000U);
}

SCB_INLINE float scb_from_ordered_bits(uint bits)
{
    return as_float(bits ^ (bits >> 31 ? 0x80000000U : 0xffffffffU));
}

/* What the builder needs of an item. */
SCB_INLINE void scb_store_item_box(scb_scene scene, scb_motion_layout layout, uint row, scb_box box)
{
    SCB_WORK(scb_box, layout.boxes, row) = box;
    float3 centre = scb_box_centre(box);
    const float sides[6] = {centre.x, centre.y, centre.z, -centre.x, -centre.y, -centre.z};
    /* Looking first spares nearly every work-item the atomic. */
#pragma unroll
    for (uint i = 0; i < 6; i++)
        if (!SCB_IS_EMPTY(box) &&
            scb_ordered_bits(sides[i]) > SCB_WORK(uint, layout.counters, SCB_COUNTER_BOUNDS + i))
            atomic_max(&SCB_COUNTER(SCB_COUNTER_BOUNDS + i), scb_ordered_bits(sides[i]));
}

/* What the builder gives for each leaf, in the array of keys that the sort has done with. */
#define SCB_ITEM_OF_LEAF(leaf) SCB_WORK(uint, layout.merged_keys, leaf)

#endif
