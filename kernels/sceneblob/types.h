/* Scalar types and layout checks that mean the same in C, C++ and OpenCL C. */
#ifndef SCB_TYPES_H
#define SCB_TYPES_H

#ifdef __OPENCL_VERSION__
typedef uchar scb_u8;
typedef ushort scb_u16;
typedef uint scb_u32;
typedef ulong scb_u64;
typedef ulong scb_f64; /* Only the bits: a device need not support double. */
#define SCB_FIELD_AT(record, field, offset) struct record
#else
#include <stddef.h>
#include <stdint.h>
typedef uint8_t scb_u8;
typedef uint16_t scb_u16;
typedef uint32_t scb_u32;
typedef uint64_t scb_u64;
typedef double scb_f64;
#define SCB_FIELD_AT(record, field, offset)                                                        \
    typedef char scb_layout_##record##_##field[offsetof(record, field) == (offset) ? 1 : -1]
#endif

#define SCB_RECORD_SIZE(record, size)                                                              \
    typedef char scb_layout_##record[sizeof(record) == (size) ? 1 : -1]

/* An index that refers to nothing. */
#define SCB_NONE 0xffffffffU

#endif
