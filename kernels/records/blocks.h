/* Decodes one texel of a block that gives bytes, for the host and for kernels. Texels count 0 to 15
 * in rows from the top, and results have red in the lowest byte. Any bits are safe. */
#ifndef SCB_RECORDS_BLOCKS_H
#define SCB_RECORDS_BLOCKS_H

#include "records/bptc.h"

/* Five or six bits of each channel. */
SCB_SHARED scb_u32 scb_bc1_channel(scb_u32 ends, scb_u32 at, scb_u32 bits, scb_u32 sixths)
{
    scb_u32 mask = (1U << bits) - 1;
    scb_u32 first = scb_widen_to_byte(ends >> at & mask, bits);
    scb_u32 second = scb_widen_to_byte(ends >> (at + 16) & mask, bits);
    return (first * (6 - sixths) + second * sixths + 3) / 6;
}

/* The order of the endpoints selects three colours and a hole, but only in BC1 itself. */
SCB_SHARED scb_u32 scb_bc1_texel(scb_u64 block, scb_u32 texel, bool may_have_holes)
{
    scb_u32 ends = (scb_u32)block, index = (scb_u32)(block >> 32) >> 2 * texel & 3;
    bool has_holes = may_have_holes && (ends & 0xffff) <= ends >> 16;
    if (has_holes && index == 3)
        return 0;
    scb_u32 sixths = index < 2 ? 6 * index : has_holes ? 3 : 2 * index - 2;
    return scb_bc1_channel(ends, 11, 5, sixths) | scb_bc1_channel(ends, 5, 6, sixths) << 8 |
           scb_bc1_channel(ends, 0, 5, sixths) << 16 | 0xff000000U;
}

SCB_SHARED scb_u32 scb_bc4_value(scb_u64 block, scb_u32 texel)
{
    scb_u32 first = (scb_u32)block & 255, second = (scb_u32)block >> 8 & 255;
    scb_u32 index = (scb_u32)(block >> (16 + 3 * texel)) & 7;
    /* Seven steps, or five beside 0 and 255. */
    bool has_seven = first > second;
    scb_u32 share = index < 2 ? 35 * index : (index - 1) * (has_seven ? 5 : 7);
    scb_u32 between = (first * (35 - share) + second * share + 17) / 35;
    return has_seven || index < 6 ? between : (index - 6) * 255;
}

/* For the formats of scb_is_simple_block_format. A normal's blue is left 0. */
SCB_SHARED scb_u32 scb_simple_block_texel(scb_u32 format, scb_block block, scb_u32 texel)
{
    const scb_u32 opaque = 0xff000000U;
    if (scb_encoding_of(format) == SCB_ENCODING_BC7_SIMPLE)
        return scb_simple_bc7_texel(block, texel) |
               (scb_channel_count_of(format) == 3 ? opaque : 0);
    scb_u32 value = scb_bc4_value(block.low, texel);
    if (scb_encoding_of(format) == SCB_ENCODING_BC4)
        return value * 0x010101 | opaque;
    scb_u32 pair = value | scb_bc4_value(block.high, texel) << 8;
    return (format & SCB_FORMAT_IS_GREEN_BLUE ? pair << 8 | 255 : pair) | opaque;
}

/* For the others, but BC6H. */
SCB_SHARED scb_u32 scb_other_block_texel(scb_u32 format, scb_block block, scb_u32 texel)
{
    scb_u32 encoding = scb_encoding_of(format);
    if (encoding == SCB_ENCODING_BC7)
        return scb_bc7_texel(block, texel);
    bool is_bc1 = encoding == SCB_ENCODING_BC1;
    scb_u32 colour = scb_bc1_texel(is_bc1 ? block.low : block.high, texel, is_bc1);
    scb_u32 value = encoding == SCB_ENCODING_BC2 ? 17 * ((scb_u32)(block.low >> 4 * texel) & 15)
                                                 : scb_bc4_value(block.low, texel);
    return is_bc1 ? colour : (colour & 0xffffff) | value << 24;
}

#endif
