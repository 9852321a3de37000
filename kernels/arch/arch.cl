/* The one folder that knows devices and compilers. portable.cl defines each primitive in plain
 * OpenCL C; a device's file replaces one by defining it first, with a macro of the same name.
 *
 * The loader defines SCB_CPU on a CPU, and SCB_PTX as the compute capability on NVIDIA. With
 * SCB_PORTABLE a program ignores both, and runs the code that any other GPU gets. */
#ifndef SCB_ARCH_ARCH_CL
#define SCB_ARCH_ARCH_CL

#define SCB_INLINE static inline __attribute__((always_inline))
#define SCB_OFFSET_OF(type, member) __builtin_offsetof(type, member)

#if defined(SCB_PTX) && !defined(SCB_PORTABLE)
#include "arch/nvidia.cl"
#elif defined(SCB_CPU) && !defined(SCB_PORTABLE)
#include "arch/cpu.cl"
#endif
#include "arch/portable.cl"

/* Runs a statement with `i` at each set bit, lowest first. */
#define SCB_FOR_BITS(i, bits)                                                                      \
    for (uint left_ = (bits), i; left_ && (i = scb_lowest_bit(left_), 1); left_ &= left_ - 1)

#endif
