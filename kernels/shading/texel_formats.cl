/* Reads the compact and the block formats, for scenes that have them. `address` is a level's.
 * Results are RGBA, and still in sRGB if the format is. */
#ifndef SCB_SHADING_TEXEL_FORMATS_CL
#define SCB_SHADING_TEXEL_FORMATS_CL

#include "scene/access.cl"

#include "records/texels.h"

#if SCB_HAS(COMPACT_TEXELS)
/* `at` counts channels from the start of the level. */
SCB_INLINE float scb_read_channel(scb_scene scene, uint encoding, ulong address, ulong at)
{
    if (encoding == SCB_ENCODING_BYTES)
        return (float)*scb_in_image(scene, address, at) * (1.0f / 255);
    if (encoding == SCB_ENCODING_HALVES)
        return vload_half(0, (global const half *)scb_in_image(scene, address, 2 * at));
    return *(global const float *)scb_in_image(scene, address, 4 * at);
}

SCB_INLINE float4 scb_read_channels(scb_scene scene, uint format, uint encoding, ulong address,
                                    ulong index)
{
    uint count = scb_channel_count_of(format);
    ulong at = index * count;
    /* A grey texel reads one place three times, which is quicker than a branch. */
    uint green = count > 2 ? 1 : 0, last = count - 1;
    float4 value = (float4)(scb_read_channel(scene, encoding, address, at),
                            scb_read_channel(scene, encoding, address, at + green),
                            scb_read_channel(scene, encoding, address, at + min(last, 2U)), 1);
    if (count == 4)
        value.w = scb_read_channel(scene, encoding, address, at + 3);
    if (count == 2)
        value = format & SCB_FORMAT_IS_GREEN_BLUE ? value.wxzw : value.xxxz;
    return value;
}

SCB_INLINE float4 scb_read_compact_texel(scb_scene scene, uint format, ulong address, ulong index)
{
    uint encoding = scb_encoding_of(format);
    if (encoding == SCB_ENCODING_BYTES)
        return scb_read_channels(scene, format, SCB_ENCODING_BYTES, address, index);
    return scb_read_channels(scene, format, encoding, address, index);
}
#endif

#if SCB_HAS(BLOCK_TEXELS)
#include "records/bc6h.h"
#include "records/blocks.h"

SCB_INLINE float4 scb_read_block_texel(scb_scene scene, uint format, ulong address, uint width,
                                       uint2 texel)
{
    uint size = scb_unit_bytes(format), within = texel.y % 4 * 4 + texel.x % 4;
    ulong offset = (ulong)(texel.y / 4 * ((width + 3) / 4) + texel.x / 4) * size;
    global const ulong *halves = (global const ulong *)scb_in_image(scene, address, offset);
    scb_block block = {halves[0], halves[size / 16]};
    if (format == SCB_TEXELS_BC6H) {
        ulong bits = scb_bc6h_texel(block, within);
        return (float4)(vload_half4(0, (const private half *)&bits).xyz, 1);
    }
    float4 value = convert_float4(as_uchar4(scb_block_texel(format, block, within))) * (1.0f / 255);
    if (format == SCB_TEXELS_BC5_NORMAL) {
        float2 across = 2 * value.xy - 1;
        value.z = 0.5f + 0.5f * sqrt(max(1 - dot(across, across), 0.0f));
    }
    return value;
}
#endif

#endif
