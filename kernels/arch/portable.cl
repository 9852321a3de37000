/* What each primitive computes, and the code for any device that has nothing better. */

/* For the body of a large kernel, and large functions that it calls. */
#ifndef SCB_KERNEL_BODY
#define SCB_KERNEL_BODY SCB_INLINE
#endif

/* Whether a mispredicted branch costs more than work that is done in vain. */
#ifndef SCB_AVOIDS_BRANCHES
#define SCB_AVOIDS_BRANCHES false
#endif

/* Keeps the compiler from computing two floats later, and holding their many inputs until then. */
#ifndef SCB_COMPUTE_HERE
#define SCB_COMPUTE_HERE(a, b)
#endif

#ifndef scb_afresh
/* `value`, such that what follows from it is computed again rather than kept in registers. */
SCB_INLINE uint scb_afresh(uint value)
{
    return value;
}
#endif

#ifndef scb_select
/* For a condition that is hard to predict. */
SCB_INLINE uint scb_select(bool condition, uint a, uint b)
{
    return condition ? a : b;
}
#endif

#ifndef scb_permute
/* `v` with its axes rotated so that `axis` comes last. */
SCB_INLINE float3 scb_permute(float3 v, uint axis)
{
    return axis == 0 ? v.yzx : axis == 1 ? v.zxy : v;
}
#endif

#ifndef scb_reciprocal
/* Within 2.5 units in the last place, for a normal x. */
SCB_INLINE float scb_reciprocal(float x)
{
    return 1 / x;
}
#endif

SCB_INLINE float3 scb_reciprocals(float3 v)
{
    return (float3)(scb_reciprocal(v.x), scb_reciprocal(v.y), scb_reciprocal(v.z));
}

#ifndef scb_limit_size
/* `x` with its sign, and with a size of at most `limit`, which is also what NaN gets. It works on
 * the bits, which fast-math leaves alone. */
SCB_INLINE float scb_limit_size(float x, float limit)
{
    uint size = as_uint(x) & INT_MAX;
    return as_float((as_uint(x) ^ size) | min(size, as_uint(limit)));
}
#endif

#ifndef scb_limited_reciprocal
/* 1 / x, or about `limit` with the sign of x if that is smaller. */
SCB_INLINE float scb_limited_reciprocal(float x, float limit)
{
    return scb_reciprocal(copysign(fmax(fabs(x), 1 / limit), x));
}
#endif

#ifndef scb_join_high_halves
SCB_INLINE uint scb_join_high_halves(uint low, uint high)
{
    return low >> 16 | (high & 0xffff0000U);
}
#endif

#ifndef scb_highest_bit
/* The position of the highest set bit; there must be one. */
SCB_INLINE uint scb_highest_bit(uint bits)
{
    return 31 - clz(bits);
}
#endif

#ifndef scb_lowest_bit
/* The position of the lowest set bit; there must be one. */
SCB_INLINE uint scb_lowest_bit(uint bits)
{
    return scb_highest_bit(bits & -bits);
}
#endif

#ifndef scb_bit_count
SCB_INLINE uint scb_bit_count(uint bits)
{
    return popcount(bits);
}
#endif

#ifndef scb_64_byte_row
SCB_INLINE global const uchar *scb_64_byte_row(global const uchar *rows, uint row)
{
    return rows + row * 64UL;
}
#endif

#ifndef scb_prefetch
/* A hint that these bytes will soon be read. */
SCB_INLINE void scb_prefetch(global const uchar *bytes)
{
}
#endif

#ifndef scb_increment
/* atomic_inc, for a counter that many work-items share. */
SCB_INLINE uint scb_increment(global uint *counter)
{
    return atomic_inc(counter);
}
#endif

#ifndef scb_vector_mask
/* Bit i is set if component i is true. */
SCB_INLINE uint scb_vector_mask(int8 lanes)
{
    int8 bits = lanes & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 four = bits.lo | bits.hi;
    return (uint)(four.x | four.y | four.z | four.w);
}
#endif
