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
    global const ulong *halves = (global const ulong *)scb_in_image(scene, address, offset);
    return (scb_block){halves[0], halves[block_bytes / 16]};
}

SCB_INLINE uint scb_place_in_block(uint2 texel)
{
    return texel.y % 4 * 4 + texel.x % 4;
}

SCB_INLINE float4 scb_read_block_texel(scb_scene scene, uint format, ulong address, uint width,
                                       uint2 texel)
{
    scb_block block = scb_read_block(scene, address, scb_unit_bytes(format), width, texel);
    uint within = scb_place_in_block(texel);
    if (format == SCB_TEXELS_BC6H) {
        ulong bits = scb_bc6h_texel(block, within);
        return (float4)(vload_half4(0, (const private half *)&bits).xyz, 1);
    }
    float4 value = scb_bytes_to_texel(scb_block_texel(format, block, within));
    if (format == SCB_TEXELS_BC5_NORMAL) {
        float2 across = 2 * value.xy - 1;
        value.z = 0.5f + 0.5f * sqrt(max(1 - dot(across, across), 0.0f));
    }
    return value;
}

/* Four texels at once, so that their reads and their decoding overlap. False unless they lie in
 * BC7 blocks of the modes that the builder writes. */
SCB_INLINE bool scb_read_simple_bc7(scb_scene scene, uint format, ulong address, uint width,
                                    uint4 x, uint4 y, uint4 *bytes)
{
    if (scb_encoding_of(format) != SCB_ENCODING_BC7)
        return false;
    const uint2 texels[4] = {(uint2)(x.x, y.x), (uint2)(x.y, y.y), (uint2)(x.z, y.z),
                             (uint2)(x.w, y.w)};
    uint found[4];
    bool is_simple = true;
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        scb_block block = scb_read_block(scene, address, 16, width, texels[i]);
        is_simple &= scb_is_mode_5_or_6(block);
        found[i] = scb_bc7_mode_5_or_6(block, scb_place_in_block(texels[i]));
    }
    *bytes = (uint4)(found[0], found[1], found[2], found[3]) |
             (scb_channel_count_of(format) == 3 ? 0xff000000U : 0);
    return is_simple;
}
#endif

#endif
