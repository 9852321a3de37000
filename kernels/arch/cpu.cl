/* CPUs, where a work-item has a core and its vector unit to itself. */

#define SCB_AVOIDS_BRANCHES true
#define SCB_HAS_VECTOR_UNIT    /* scb_vector_mask is cheap, and so is indexing a vector. */
#define SCB_PREFERS_SHORT_CODE /* To fewer registers, since CPU runtimes compile slowly. */
#define SCB_TESTS_BOXES_AS_VECTORS
#define SCB_INTERLEAVES_RAYS /* Batches hide memory latency themselves: see interleaved.cl. */

/* PoCL compiles three copies of whatever is inlined into a kernel. */
#define SCB_KERNEL_BODY static __attribute__((noinline))

/* Intel's compiler would spend half a minute on running several work-items in one vector, which
 * does a traversal no good. It leaves alone a kernel that says it has vectors of its own. */
#ifdef cl_intel_vec_len_hint
#define __kernel __kernel __attribute__((vec_type_hint(float4)))
#define kernel __kernel
#endif

#ifdef __clang__
/* How vectors that are wider than the CPU's are passed does not matter within one program. */
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"

#define scb_highest_bit scb_highest_bit
SCB_INLINE uint scb_highest_bit(uint bits)
{
    return 31 ^ (uint)__builtin_clz(bits);
}

#define scb_lowest_bit scb_lowest_bit
SCB_INLINE uint scb_lowest_bit(uint bits)
{
    return (uint)__builtin_ctz(bits);
}

#define scb_bit_count scb_bit_count
SCB_INLINE uint scb_bit_count(uint bits)
{
    return (uint)__builtin_popcount(bits);
}

/* OpenCL's own prefetch may do nothing, and clang's takes no address space. SPIR-V has no form for
 * it, and Mesa's translator ends the process over that. Intel's compiler names no processor. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(cl_intel_vec_len_hint)
#define scb_prefetch scb_prefetch
SCB_INLINE void scb_prefetch(global const uchar *bytes)
{
    __builtin_prefetch((const void *)(size_t)bytes);
}
#endif
#endif

#ifdef __x86_64__
/* In assembly, or the compiler would turn it back into a branch. */
#define scb_select scb_select
SCB_INLINE uint scb_select(uint condition, uint a, uint b)
{
    __asm__("test %1, %1\n\tcmovne %2, %0" : "+r"(b) : "r"(condition), "r"(a) : "cc");
    return b;
}
#endif

#ifdef __AVX__
#define scb_permute scb_permute
SCB_INLINE float3 scb_permute(float3 v, uint axis)
{
    /* Two bits for each value of `axis`: the component that becomes x, y and z. */
    const int4 sources = (int4)(1 | 2 << 2 | 0 << 4, 2 | 0 << 2 | 1 << 4, 0 | 1 << 2 | 2 << 4, 0);
    float4 permuted = __builtin_ia32_vpermilvarps(v.xyzx, sources >> 2 * axis);
    return permuted.xyz;
}

#define scb_vector_mask scb_vector_mask
SCB_INLINE uint scb_vector_mask(int8 lanes)
{
    return (uint)__builtin_ia32_movmskps256(as_float8(lanes));
}
#endif

/* scb_vector_mask for sixteen components. */
#ifdef __AVX512DQ__
#define scb_wide_mask(lanes) ((uint)__builtin_ia32_cvtd2mask512(lanes))
#else
#define scb_wide_mask(lanes) (scb_vector_mask((lanes).lo) | scb_vector_mask((lanes).hi) << 8)
#endif
