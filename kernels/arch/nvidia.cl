/* NVIDIA GPUs, in inline PTX. */

#define SCB_COMPUTE_HERE(a, b) __asm__ volatile("" : "+f"(a), "+f"(b))

#define scb_afresh scb_afresh
SCB_INLINE uint scb_afresh(uint value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

#define scb_reciprocal scb_reciprocal
SCB_INLINE float scb_reciprocal(float x)
{
    float result;
    __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

#if SCB_PTX >= 86
#define scb_limit_size scb_limit_size
SCB_INLINE float scb_limit_size(float x, float limit)
{
    __asm__("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(x) : "f"(limit));
    return x;
}

#define scb_limited_reciprocal(x, limit) scb_limit_size(scb_reciprocal(x), limit)
#endif

#define scb_join_high_halves scb_join_high_halves
SCB_INLINE uint scb_join_high_halves(uint low, uint high)
{
    __asm__("prmt.b32 %0, %0, %1, 0x7632;" : "+r"(low) : "r"(high));
    return low;
}

#define scb_highest_bit scb_highest_bit
SCB_INLINE uint scb_highest_bit(uint bits)
{
    uint result;
    __asm__("bfind.u32 %0, %1;" : "=r"(result) : "r"(bits));
    return result;
}

/* The compiler would otherwise take a table's address apart, and add it up again for every row. */
#define scb_64_byte_row scb_64_byte_row
SCB_INLINE global const uchar *scb_64_byte_row(global const uchar *rows, uint row)
{
    global const uchar *result;
    __asm__("mad.wide.u32 %0, %1, 64, %2;" : "=l"(result) : "r"(row), "l"(rows));
    return result;
}

/* For warp.cl. The lanes of `team` must all call these together. */
#define SCB_HAS_NATIVE_WARPS

SCB_INLINE uint scb_native_lane(void)
{
    uint lane;
    __asm__("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

SCB_INLINE uint scb_native_ballot(uint team, bool vote)
{
    uint result;
    __asm__ volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2;}"
                     : "=r"(result)
                     : "r"((uint)vote), "r"(team));
    return result;
}

/* The `value` of another lane, which each may choose for itself. */
SCB_INLINE uint scb_native_shuffle(uint team, uint value, uint lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(lane), "r"(team));
    return value;
}

SCB_INLINE void scb_native_barrier(void)
{
    __asm__ volatile("bar.warp.sync -1;" : : : "memory");
}

SCB_INLINE uint scb_native_sum(uint value)
{
#if SCB_PTX >= 80
    __asm__ volatile("redux.sync.add.u32 %0, %0, -1;" : "+r"(value));
#else
    for (uint distance = 1; distance < 32; distance *= 2)
        value += scb_native_shuffle(UINT_MAX, value, scb_native_lane() ^ distance);
#endif
    return value;
}

SCB_INLINE uint scb_native_max(uint value)
{
#if SCB_PTX >= 80
    __asm__ volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(value));
#else
    for (uint distance = 1; distance < 32; distance *= 2)
        value = max(value, scb_native_shuffle(UINT_MAX, value, scb_native_lane() ^ distance));
#endif
    return value;
}

#if SCB_PTX >= 80
/* For traversal/stealing.cl. */
#define SCB_HAS_TEAMS

/* The lanes that are here together. */
SCB_INLINE uint scb_native_team(void)
{
    uint team;
    __asm__ volatile("activemask.b32 %0;" : "=r"(team));
    return team;
}

/* The lanes that have the same `value` as this one, which is among them. */
SCB_INLINE uint scb_native_match(uint team, uint value)
{
    __asm__ volatile("match.any.sync.b32 %0, %0, %1;" : "+r"(value) : "r"(team));
    return value;
}

SCB_INLINE uint scb_native_or(uint team, uint value)
{
    __asm__ volatile("redux.sync.or.b32 %0, %0, %1;" : "+r"(value) : "r"(team));
    return value;
}
#endif

#if SCB_PTX >= 70
/* The lanes that are here with the same counter share one atomic addition. */
#define scb_increment scb_increment
SCB_INLINE uint scb_increment(global uint *counter)
{
    uint peers, below;
    __asm__ volatile("{.reg .b32 here; activemask.b32 here; match.any.sync.b64 %0, %2, here;"
                     " mov.u32 %1, %%lanemask_lt;}"
                     : "=r"(peers), "=r"(below)
                     : "l"(counter));
    uint first = peers & below ? 0 : atomic_add(counter, popcount(peers));
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;"
                     : "+r"(first)
                     : "r"(scb_highest_bit(peers & -peers)), "r"(peers));
    return first + popcount(peers & below);
}
#endif

#if SCB_PTX >= 80
/* Two halves in a word, for the box test. Without them, it works in float. */
#define SCB_HAS_HALF_PAIRS

SCB_INLINE uint scb_pack_halves(float low, float high)
{
    uint result;
    __asm__("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(result) : "f"(high), "f"(low));
    return result;
}

/* Near and far distances to two slabs: plane * slope + offset. `planes` has a byte for each plane,
 * and `near_bytes` selects the near ones. `slopes` and `offsets` hold the near value, then the far.
 */
SCB_INLINE uint2 scb_slab_pair(uint planes, uint near_bytes, uint slopes, uint offsets)
{
    uint near, far;
    __asm__("{.reg .b16 n, f; .reg .b32 ns, fs, no, fo, np, fp;"
            " mov.b32 {n, f}, %5; mov.b32 ns, {n, n}; mov.b32 fs, {f, f};"
            " mov.b32 {n, f}, %6; mov.b32 no, {n, n}; mov.b32 fo, {f, f};"
            " prmt.b32 np, %2, 0, %3; prmt.b32 fp, %2, 0, %4;"
            " fma.rn.f16x2 %0, np, ns, no; fma.rn.f16x2 %1, fp, fs, fo;}"
            : "=r"(near), "=r"(far)
            : "r"(planes), "r"(near_bytes), "r"(near_bytes ^ 0x0101), "r"(slopes), "r"(offsets));
    return (uint2)(near, far);
}

/* Adds to each half of `sum` its half of `bits` if the slabs x, y and z overlap within
 * [0, limit]. `sum` and `bits` are denormals, which add as integers do. */
SCB_INLINE uint scb_add_hit_pair(uint2 x, uint2 y, uint2 z, uint limit, uint bits, uint sum)
{
    uint near, far;
#if SCB_PTX >= 90
    /* Integer comparisons take three operands at once. They misorder only negative values,
     * which count as zero when near and as a miss when far. */
    __asm__("{.reg .b32 t; max.s16x2.relu t, %1, %2; max.s16x2.relu %0, t, %3;}"
            : "=r"(near)
            : "r"(x.x), "r"(y.x), "r"(z.x));
    __asm__("{.reg .b32 t; min.s16x2 t, %1, %2; min.s16x2 t, t, %3; min.s16x2 %0, t, %4;}"
            : "=r"(far)
            : "r"(x.y), "r"(y.y), "r"(z.y), "r"(limit));
#else
    __asm__("{.reg .b32 t; max.f16x2 t, %1, %2; max.f16x2 t, t, %3; max.f16x2 %0, t, %4;}"
            : "=r"(near)
            : "r"(x.x), "r"(y.x), "r"(z.x), "r"(0));
    __asm__("{.reg .b32 t; min.f16x2 t, %1, %2; min.f16x2 t, t, %3; min.f16x2 %0, t, %4;}"
            : "=r"(far)
            : "r"(x.y), "r"(y.y), "r"(z.y), "r"(limit));
#endif
    __asm__("{.reg .b32 t; set.le.f16x2.f16x2 t, %1, %2; fma.rn.f16x2 %0, t, %3, %0;}"
            : "+r"(sum)
            : "r"(near), "r"(far), "r"(bits));
    return sum;
}
#endif
