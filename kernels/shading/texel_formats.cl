/* Reads the compact and the block formats, for scenes that have them. `address` is a level's.
 * Results are RGBA, and still in sRGB if the format is. */
#ifndef SCB_SHADING_TEXEL_FORMATS_CL
#define SCB_SHADING_TEXEL_FORMATS_CL

#include "scene/access.cl"

#include "records/texels.h"

SCB_INLINE float4 scb_bytes_to_texel(uint bytes)
{
    return convert_float4(as_uchar4(bytes)) * (1.0f / 255);
}

#if SCB_HAS(COMPACT_TEXELS)
/* Without a branch, so that the reads of several texels overlap. A texel may straddle two words. */
SCB_INLINE uint scb_read_compact_bytes(scb_scene scene, uint format, ulong address, ulong index)
{
    uint count = scb_channel_count_of(format);
    ulong at = index * count;
    uint first = *(global const scb_word *)scb_in_image(scene, address, at & ~3UL);
    uint last = *(global const scb_word *)scb_in_image(scene, address, (at + count - 1) & ~3UL);
    uint bytes = (uint)(upsample(last, first) >> 8 * ((uint)at % 4));
    bool is_green_blue = format & SCB_FORMAT_IS_GREEN_BLUE;
    uint grey = (bytes & 255) * 0x010101 | bytes >> 8 << 24;
    uint texel = count == 3 ? bytes : is_green_blue ? bytes << 8 | 255 : grey;
    return texel | (count == 2 && !is_green_blue ? 0 : 0xff000000U);
}

/* `at` counts channels from the start of the level. */
SCB_INLINE float scb_read_channel(scb_scene scene, uint format, ulong address, ulong at)
{
    if (scb_encoding_of(format) == SCB_ENCODING_HALVES)
        return vload_half(0, (global const half *)scb_in_image(scene, address, 2 * at));
    return *(global const float *)scb_in_image(scene, address, 4 * at);
}

SCB_INLINE float4 scb_read_compact_floats(scb_scene scene, uint format, ulong address, ulong index)
{
    uint count = scb_channel_count_of(format), step = count > 1 ? 1 : 0;
    ulong at = index * count;
    return (float4)(scb_read_channel(scene, format, address, at),
                    scb_read_channel(scene, format, address, at + step),
                    scb_read_channel(scene, format, address, at + 2 * step),
                    count == 4 ? scb_read_channel(scene, format, address, at + 3) : 1);
}
#endif

#if SCB_HAS(BLOCK_TEXELS)
#include "records/bc6h.h"
#include "records/blocks.h"

/* The block that holds a texel. */
SCB_INLINE scb_block scb_read_block(scb_scene scene, ulong address, uint block_bytes, uint width,
                                    uint2 texel)
{
    ulong offset = (ulong)(texel.y / 4 * ((width + 3) / 4) + texel.x / 4) * block_bytes;
    global const uchar *bytes = scb_in_image(scene, address, offset);
    if (block_bytes == 8)
        return (scb_block){*(global const ulong *)bytes, 0};
    ulong2 halves = *(global const ulong2 *)bytes;
    return (scb_block){halves.x, halves.y};
}

SCB_INLINE uint scb_place_in_block(uint2 texel)
{
    return texel.y % 4 * 4 + texel.x % 4;
}

/* Corner 0 to 3 of the texels in columns `x` and rows `y`. */
SCB_INLINE uint2 scb_corner(uint2 x, uint2 y, uint corner)
{
    return (uint2)(corner & 1 ? x.y : x.x, corner & 2 ? y.y : y.x);
}

SCB_INLINE uint scb_read_simple_block(scb_scene scene, uint format, ulong address, uint width,
                                      uint2 texel)
{
    scb_block block = scb_read_block(scene, address, scb_unit_bytes(format), width, texel);
    return scb_simple_block_texel(format, block, scb_place_in_block(texel));
}

/* Four texels with no branch between them, so that their reads and their decoding overlap.
 * `encoding` is the format's, as a constant. */
SCB_INLINE uint4 scb_read_simple_corners(scb_scene scene, uint encoding, uint format, ulong address,
                                         uint width, uint2 x, uint2 y)
{
    format = encoding << 8 | (format & 255);
    return (uint4)(scb_read_simple_block(scene, format, address, width, scb_corner(x, y, 0)),
                   scb_read_simple_block(scene, format, address, width, scb_corner(x, y, 1)),
                   scb_read_simple_block(scene, format, address, width, scb_corner(x, y, 2)),
                   scb_read_simple_block(scene, format, address, width, scb_corner(x, y, 3)));
}

#if SCB_HAS(OTHER_BLOCKS)
SCB_KERNEL_BODY float4 scb_read_other_block(scb_scene scene, uint format, ulong address, uint width,
                                            uint2 texel)
{
    scb_block block = scb_read_block(scene, address, scb_unit_bytes(format), width, texel);
    if (format != SCB_TEXELS_BC6H)
        return scb_bytes_to_texel(scb_other_block_texel(format, block, scb_place_in_block(texel)));
    ulong bits = scb_bc6h_texel(block, scb_place_in_block(texel));
    return (float4)(vload_half4(0, (const private half *)&bits).xyz, 1);
}
#endif
#endif

#endif
