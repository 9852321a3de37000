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

SCB_INLINE float3 scb_box_centre(scb_box box)
{
    return (box.s012 - box.s456) / 2;
}

#endif
