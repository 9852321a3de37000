/* Operations on a warp: work-items, called lanes, that run in step. All lanes must call each
 * operation together, and all get the same result.
 *
 * A warp is NVIDIA's, or with SCB_SUB_GROUPS a sub-group, or else a whole work-group that exchanges
 * values through local memory. */
#ifndef SCB_ARCH_WARP_CL
#define SCB_ARCH_WARP_CL

#include "arch/arch.cl"
#include "records/batches.h"
#include "records/bvh_sizes.h"

enum { SCB_WARP_WORDS = 3 };

typedef struct scb_warp {
    local uint *words; /* SCB_WARP_WORDS of its own. */
    uint turn;
} scb_warp;

#if defined(SCB_HAS_NATIVE_WARPS)

typedef uint scb_lanes; /* A bit for each lane. */
#define SCB_WARP_GROUP_SIZE SCB_NVIDIA_GROUP_SIZE(SCB_FEATURES)
#define SCB_WARP_SIZE 32U
#define SCB_MAX_WARPS (SCB_WARP_GROUP_SIZE / SCB_WARP_SIZE)
#define SCB_WARP_INDEX ((uint)get_local_id(0) / SCB_WARP_SIZE)
#define SCB_LANE scb_native_lane()

#define scb_ballot(warp, vote) scb_native_ballot(UINT_MAX, vote)
#define scb_broadcast(warp, value, lane) scb_native_shuffle(UINT_MAX, value, lane)
#define scb_warp_sum(warp, value) scb_native_sum(value)
#define scb_warp_max(warp, value) scb_native_max(value)
#define scb_warp_barrier() scb_native_barrier()

#elif defined(SCB_SUB_GROUPS)

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

typedef ulong scb_lanes;
#define SCB_WARP_GROUP_SIZE SCB_SUB_GROUP_GROUP_SIZE
#define SCB_WARP_SIZE get_sub_group_size()
#define SCB_MAX_WARPS (SCB_WARP_GROUP_SIZE / SCB_BVH_WIDTH) /* Smaller ones trace no packets. */
#define SCB_WARP_INDEX get_sub_group_id()
#define SCB_LANE get_sub_group_local_id()

#ifdef cl_khr_subgroup_ballot
#define scb_ballot(warp, vote) as_ulong(sub_group_ballot(vote).lo)
#else
#define scb_ballot(warp, vote) sub_group_reduce_add((ulong)(bool)(vote) << SCB_LANE)
#endif
#define scb_broadcast(warp, value, lane) sub_group_broadcast((uint)(value), lane)
#define scb_warp_sum(warp, value) sub_group_reduce_add((uint)(value))
#define scb_warp_max(warp, value) sub_group_reduce_max((uint)(value))
#define scb_warp_barrier() sub_group_barrier(CLK_LOCAL_MEM_FENCE)

#else

typedef uint scb_lanes;
#define SCB_WARP_IN_LOCAL_MEMORY
#define SCB_WARP_GROUP_SIZE SCB_PORTABLE_GROUP_SIZE
#define SCB_WARP_SIZE SCB_WARP_GROUP_SIZE
#define SCB_MAX_WARPS 1
#define SCB_WARP_INDEX 0
#define SCB_LANE ((uint)get_local_id(0))

#define scb_warp_barrier() barrier(CLK_LOCAL_MEM_FENCE)

/* Reads the word to which all lanes have just contributed. Three words take turns, so that one
 * barrier will do: the next is cleared while slow lanes may still be reading the last. */
SCB_INLINE uint scb_end_turn(scb_warp *warp)
{
    uint turn = warp->turn;
    warp->turn = turn == SCB_WARP_WORDS - 1 ? 0 : turn + 1;
    if (SCB_LANE == 0)
        warp->words[warp->turn] = 0;
    scb_warp_barrier();
    return warp->words[turn];
}

SCB_INLINE uint scb_warp_sum(scb_warp *warp, uint value)
{
    atomic_add(&warp->words[warp->turn], value);
    return scb_end_turn(warp);
}

SCB_INLINE uint scb_warp_max(scb_warp *warp, uint value)
{
    atomic_max(&warp->words[warp->turn], value);
    return scb_end_turn(warp);
}

/* The lanes that vote true. */
SCB_INLINE scb_lanes scb_ballot(scb_warp *warp, bool vote)
{
    return scb_warp_sum(warp, (uint)vote << SCB_LANE);
}

/* The `value` of one lane, which all must agree on. */
SCB_INLINE uint scb_broadcast(scb_warp *warp, uint value, uint lane)
{
    if (SCB_LANE == lane)
        warp->words[warp->turn] = value;
    return scb_end_turn(warp);
}

#endif

SCB_INLINE scb_warp scb_start_warp(local uint *words)
{
#ifdef SCB_WARP_IN_LOCAL_MEMORY
    if (SCB_LANE == 0)
        words[0] = 0;
    scb_warp_barrier();
#endif
    return (scb_warp){words, 0};
}

SCB_INLINE scb_lanes scb_lanes_below(uint lane)
{
    return ((scb_lanes)1 << lane) - 1;
}

/* There must be one. */
SCB_INLINE uint scb_lowest_lane(scb_lanes lanes)
{
    return (uint)popcount(~lanes & (lanes - 1));
}

/* These two are for floats without a sign, whose bits order as they do. */
SCB_INLINE float scb_warp_largest(scb_warp *warp, float value)
{
    return as_float(scb_warp_max(warp, as_uint(value)));
}

SCB_INLINE float scb_warp_smallest(scb_warp *warp, float value)
{
    return as_float(~scb_warp_max(warp, ~as_uint(value)));
}

#endif
