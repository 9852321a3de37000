/* Small operations that some devices do better in their own way, each with a portable twin.
 * The loader defines SCB_CPU on a CPU, and SCB_PTX as the compute capability on NVIDIA. */
#ifndef SCB_VENDOR_CL
#define SCB_VENDOR_CL

#include "scene/access.cl"

#ifndef SCB_PTX
#define SCB_PTX 0
#endif

/* A CPU pays more for a wrong guess at a branch than for work done in vain. */
#if defined(SCB_CPU)
#define SCB_AVOIDS_BRANCHES true
#else
#define SCB_AVOIDS_BRANCHES false
#endif

/* `condition ? a : b`, which a CPU's compiler would turn into a branch. */
SCB_INLINE uint scb_choose(bool condition, uint a, uint b)
{
#if defined(SCB_CPU) && defined(__x86_64__)
    uint mask = -(uint)condition;
    __asm__("" : "+r"(mask));
    return b ^ ((a ^ b) & mask);
#else
    return condition ? a : b;
#endif
}

/* `v` with its axes rotated so that `axis` comes last. */
SCB_INLINE float3 scb_turned(float3 v, uint axis)
{
#if defined(SCB_CPU) && defined(__AVX__)
    float4 turned = __builtin_ia32_vpermilvarps(v.xyzx, (int4)(9, 18, 36, 0) >> 2 * axis);
    return turned.xyz;
#else
    return axis == 0 ? v.yzx : axis == 1 ? v.zxy : v;
#endif
}

/* Within 2.5 units in the last place, for a normal x. */
SCB_INLINE float scb_reciprocal(float x)
{
#if SCB_PTX
    float result;
    __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
#else
    return 1 / x;
#endif
}

/* The position of the highest set bit; there must be one. */
SCB_INLINE uint scb_highest_bit(uint bits)
{
#if SCB_PTX
    uint result;
    __asm__("bfind.u32 %0, %1;" : "=r"(result) : "r"(bits));
    return result;
#elif defined(SCB_CPU) && defined(__clang__)
    return 31 ^ (uint)__builtin_clz(bits);
#else
    return 31 - clz(bits);
#endif
}

SCB_INLINE uint scb_bit_count(uint bits)
{
#if defined(SCB_CPU) && defined(__clang__)
    return (uint)__builtin_popcount(bits);
#else
    return popcount(bits);
#endif
}

/* Row `row` of an array of 64-byte rows. NVIDIA's compiler would otherwise take a table's address
 * apart, and add it up again for every row. */
SCB_INLINE global const uchar *scb_wide_row(global const uchar *rows, uint row)
{
#if SCB_PTX
    global const uchar *result;
    __asm__("mad.wide.u32 %0, %1, 64, %2;" : "=l"(result) : "r"(row), "l"(rows));
    return result;
#else
    return rows + row * 64UL;
#endif
}

/* Only for CPUs. OpenCL's own prefetch may do nothing, and clang's takes no address space. */
SCB_INLINE void scb_prefetch(global const uchar *bytes)
{
#if defined(SCB_CPU) && defined(__clang__)
    __builtin_prefetch((const void *)(size_t)bytes);
#endif
}

/* Bit i is set if lane i is true. */
SCB_INLINE uint scb_lane_bits(int8 lanes)
{
#if defined(SCB_CPU) && defined(__AVX__)
    return (uint)__builtin_ia32_movmskps256(as_float8(lanes));
#else
    int8 bits = lanes & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 four = bits.lo | bits.hi;
    return (uint)(four.x | four.y | four.z | four.w);
#endif
}

#endif
