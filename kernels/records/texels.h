/* What the number of a texel format says, and the size of a level (spec/appearance.md). */
#ifndef SCB_RECORDS_TEXELS_H
#define SCB_RECORDS_TEXELS_H

#include "sceneblob/appearance_records.h"

/* For code that both the host and kernels compile. */
#define SCB_SHARED static inline __attribute__((always_inline))
#ifdef __OPENCL_VERSION__
#define SCB_SHARED_TABLE static constant
#define SCB_KEEP_LOOP _Pragma("unroll 1")
#else
#include <stdbool.h>
#define SCB_SHARED_TABLE static const
#define SCB_KEEP_LOOP
#endif

enum {
    SCB_ENCODING_BYTES = 1,
    SCB_ENCODING_HALVES = 2,
    SCB_ENCODING_FLOATS = 3,
    SCB_ENCODING_BC1 = 4,
    SCB_ENCODING_BC2 = 5,
    SCB_ENCODING_BC3 = 6,
    SCB_ENCODING_BC4 = 7,
    SCB_ENCODING_BC5 = 8,
    SCB_ENCODING_BC6H = 9,
    SCB_ENCODING_BC7 = 10,
    SCB_ENCODING_BC7_SIMPLE = 11
};
enum { SCB_FORMAT_IS_LINEAR = 1, SCB_FORMAT_IS_GREEN_BLUE = 2 };

/* The three plain formats are older than this numbering, so the next two are not for them. */
SCB_SHARED scb_u32 scb_encoding_of(scb_u32 format)
{
    return format >> 8;
}

SCB_SHARED scb_u32 scb_channel_count_of(scb_u32 format)
{
    return format >> 4 & 15;
}

SCB_SHARED bool scb_is_plain_format(scb_u32 format)
{
    return format <= SCB_TEXELS_RGBA32F;
}

SCB_SHARED bool scb_is_block_format(scb_u32 format)
{
    return scb_encoding_of(format) >= SCB_ENCODING_BC1;
}

/* The block formats that have short decoders. */
SCB_SHARED bool scb_is_simple_block_format(scb_u32 format)
{
    scb_u32 encoding = scb_encoding_of(format);
    return encoding == SCB_ENCODING_BC4 || encoding == SCB_ENCODING_BC5 ||
           encoding == SCB_ENCODING_BC7_SIMPLE;
}

/* Of a texel, or of a block of 4 x 4. */
SCB_SHARED scb_u32 scb_unit_bytes(scb_u32 format)
{
    scb_u32 encoding = scb_encoding_of(format);
    if (scb_is_plain_format(format))
        return format == SCB_TEXELS_RGBA32F ? 16 : 4;
    if (scb_is_block_format(format))
        return encoding == SCB_ENCODING_BC1 || encoding == SCB_ENCODING_BC4 ? 8 : 16;
    return scb_channel_count_of(format) << (encoding - SCB_ENCODING_BYTES);
}

/* The texels or blocks along one side. */
SCB_SHARED scb_u32 scb_units_along(scb_u32 format, scb_u32 side)
{
    return scb_is_block_format(format) ? (side + 3) / 4 : side;
}

SCB_SHARED scb_u64 scb_level_words(scb_u32 format, scb_u32 width, scb_u32 height)
{
    scb_u32 row_bytes = scb_units_along(format, width) * scb_unit_bytes(format);
    return ((scb_u64)row_bytes * scb_units_along(format, height) + 3) / 4;
}

#endif
