/* Sampling images. Results are linear RGBA, and any coordinate is safe. */
#ifndef SCB_SHADING_TEXTURE_CL
#define SCB_SHADING_TEXTURE_CL

#include "scene/hierarchy.cl"
#include "sceneblob/appearance_records.h"

#define SCB_HAS_OTHER_BLOCKS (SCB_HAS(BLOCK_TEXELS) && SCB_HAS(OTHER_BLOCKS))
#define SCB_HAS_ONLY_PLAIN_TEXELS (!SCB_HAS(COMPACT_TEXELS) && !SCB_HAS(BLOCK_TEXELS))
#if !SCB_HAS_ONLY_PLAIN_TEXELS
#include "shading/texel_formats.cl"
#endif

SCB_DEFINE_GETTER(scb_get_texture, scb_texture, SCB_TABLE_TEXTURES)
SCB_DEFINE_GETTER(scb_get_image, scb_image, SCB_TABLE_IMAGES)

/* Within 3 parts in a million of the sRGB curve, and exact at 0 and 1. pow() would cost a CPU
 * more than the rest of a lookup, so y^2.4 is y^2 times a minimax polynomial in sqrt(y) - 1. */
SCB_INLINE float3 scb_srgb_to_linear(float3 encoded)
{
    float3 y = (encoded - 1) * (1 / 1.055f) + 1;
    float3 s = sqrt(y) - 1;
    float3 tail = -0.11890539f + s * (-0.15417504f + s * -0.11747388f);
    float3 power = 1 + s * (0.79983473f + s * (-0.083818845f + s * (0.0026444033f + s * tail)));
    return select(y * y * power, encoded * (1 / 12.92f), encoded <= 0.04045f);
}

/* One level of an image. */
typedef struct scb_image_level {
    uint2 size;
    uint format;
    ulong first_word;
} scb_image_level;

/* There must be a smaller level. */
SCB_INLINE void scb_next_level(scb_image_level *level)
{
#if SCB_HAS_ONLY_PLAIN_TEXELS
    uint texel_words = level->format == SCB_TEXELS_RGBA32F ? 4 : 1;
    level->first_word += (ulong)level->size.x * level->size.y * texel_words;
#else
    level->first_word += scb_level_words(level->format, level->size.x, level->size.y);
#endif
    level->size = max(level->size / 2, (uint2)1);
}

/* Level 0 is the largest. A level past the last gives the last. */
SCB_INLINE scb_image_level scb_get_level(const scb_image *image, uint level)
{
    scb_image_level found = {(uint2)(image->width, image->height), image->format,
                             image->first_word};
    for (uint i = min(level, image->level_count - 1); i > 0; i--)
        scb_next_level(&found);
    return found;
}

SCB_INLINE ulong scb_level_address(scb_scene scene, const scb_image_level *level)
{
    return scene->directory->table_address[SCB_TABLE_TEXELS] + 4 * level->first_word;
}

/* Each sRGB format has an even number. A normal in BC5 gets its blue. */
SCB_INLINE float4 scb_linear_texel(const scb_image_level *level, float4 value)
{
    if (level->format % 2 == 0)
        value.xyz = scb_srgb_to_linear(value.xyz);
    if (SCB_HAS(BLOCK_TEXELS) && level->format == SCB_TEXELS_BC5_NORMAL) {
        float2 across = 2 * value.xy - 1;
        value.z = 0.5f + 0.5f * sqrt(max(1 - dot(across, across), 0.0f));
    }
    return value;
}

/* scb_get_texel for the formats that have no blocks. */
SCB_INLINE float4 scb_get_lone_texel(scb_scene scene, const scb_image_level *level, uint2 texel)
{
    texel = min(texel, level->size - 1);
    ulong index = (ulong)texel.y * level->size.x + texel.x;
    ulong address = scb_level_address(scene, level);
    float4 value;
    if (level->format == SCB_TEXELS_RGBA32F) {
        SCB_READ(scene, address + 16 * index, &value);
        return value;
    }
#if SCB_HAS(COMPACT_TEXELS)
    if (!scb_is_plain_format(level->format))
        value =
            scb_encoding_of(level->format) == SCB_ENCODING_BYTES
                ? scb_bytes_to_texel(scb_read_compact_bytes(scene, level->format, address, index))
                : scb_read_compact_floats(scene, level->format, address, index);
    else
#endif
        value = convert_float4(*(global const uchar4 *)scb_in_image(scene, address, 4 * index)) *
                (1.0f / 255);
    return scb_linear_texel(level, value);
}

#if SCB_HAS_OTHER_BLOCKS
SCB_INLINE float4 scb_get_other_block_texel(scb_scene scene, const scb_image_level *level,
                                            uint2 texel)
{
    return scb_linear_texel(level, scb_read_other_block(scene, level->format,
                                                        scb_level_address(scene, level),
                                                        level->size.x, texel));
}

/* A loop, so that a kernel has one copy of the long decoders. Equal texels give exactly their
 * value, as a cut-out with a cutoff of 1 needs. */
SCB_INLINE float4 scb_filter_other_blocks(scb_scene scene, const scb_image_level *level, uint2 x,
                                          uint2 y, float2 weight, uint texel_count)
{
    float4 first = 0, sum = 0;
#pragma unroll 1
    for (uint i = 0; i < texel_count; i++) {
        float4 value = scb_get_other_block_texel(scene, level, scb_corner(x, y, i));
        float share = (i & 1 ? weight.x : 1 - weight.x) * (i & 2 ? weight.y : 1 - weight.y);
        first = i == 0 ? value : first;
        sum += share * (value - first);
    }
    return first + sum;
}
#endif

/* A texel, counted from the top left. One beyond the right or lower edge gives that edge's. */
SCB_INLINE float4 scb_get_texel(scb_scene scene, const scb_image_level *level, uint2 texel)
{
#if SCB_HAS(BLOCK_TEXELS)
    texel = min(texel, level->size - 1);
    if (scb_is_simple_block_format(level->format)) {
        uint bytes = scb_read_simple_block(scene, level->format, scb_level_address(scene, level),
                                           level->size.x, texel);
        return scb_linear_texel(level, scb_bytes_to_texel(bytes));
    }
#endif
#if SCB_HAS_OTHER_BLOCKS
    if (scb_is_block_format(level->format))
        return scb_get_other_block_texel(scene, level, texel);
#endif
    return scb_get_lone_texel(scene, level, texel);
}

#if !SCB_HAS_ONLY_PLAIN_TEXELS
/* The four texels in columns `x` and rows `y`, for the formats that are most used. */
SCB_INLINE bool scb_read_corners(scb_scene scene, const scb_image_level *level, uint2 x, uint2 y,
                                 uint4 *bytes)
{
    ulong address = scb_level_address(scene, level);
#if SCB_HAS(COMPACT_TEXELS)
    if (scb_encoding_of(level->format) == SCB_ENCODING_BYTES) {
        uint4 index = y.xxyy * level->size.x + x.xyxy;
        *bytes = (uint4)(scb_read_compact_bytes(scene, level->format, address, index.x),
                         scb_read_compact_bytes(scene, level->format, address, index.y),
                         scb_read_compact_bytes(scene, level->format, address, index.z),
                         scb_read_compact_bytes(scene, level->format, address, index.w));
        return true;
    }
#endif
#if SCB_HAS(BLOCK_TEXELS)
    uint format = level->format, encoding = scb_encoding_of(format), width = level->size.x;
    if (encoding == SCB_ENCODING_BC7_SIMPLE)
        *bytes =
            scb_read_simple_corners(scene, SCB_ENCODING_BC7_SIMPLE, format, address, width, x, y);
    else if (encoding == SCB_ENCODING_BC5)
        *bytes = scb_read_simple_corners(scene, SCB_ENCODING_BC5, format, address, width, x, y);
    else if (encoding == SCB_ENCODING_BC4)
        *bytes = scb_read_simple_corners(scene, SCB_ENCODING_BC4, format, address, width, x, y);
#endif
    return SCB_HAS(BLOCK_TEXELS) && scb_is_simple_block_format(level->format);
}

SCB_INLINE float4 scb_blend_corners(const scb_image_level *level, uint4 bytes, float2 weight)
{
    float4 top = mix(scb_linear_texel(level, scb_bytes_to_texel(bytes.x)),
                     scb_linear_texel(level, scb_bytes_to_texel(bytes.y)), weight.x);
    float4 bottom = mix(scb_linear_texel(level, scb_bytes_to_texel(bytes.z)),
                        scb_linear_texel(level, scb_bytes_to_texel(bytes.w)), weight.x);
    return mix(top, bottom, weight.y);
}
#endif

/* Brings a coordinate into [0, 1]. */
SCB_INLINE float scb_wrap(float u, uint wrap)
{
    if (wrap == SCB_WRAP_CLAMP)
        return clamp(u, 0.0f, 1.0f);
    if (wrap == SCB_WRAP_MIRROR)
        return fabs(u - 2 * floor(0.5f * u + 0.5f));
    return u - floor(u);
}

SCB_KERNEL_BODY float4 scb_filter_level(scb_scene scene, const scb_image_level *level, float2 uv,
                                        uint2 wrap, uint filter)
{
    float2 at = (float2)(scb_wrap(uv.x, wrap.x), scb_wrap(uv.y, wrap.y));
    at *= convert_float2(level->size);

    /* The next texel centre; the one before may lie beyond the other edge. */
    float2 next = floor(at + 0.5f);
    float2 weight = at + 0.5f - next;
    uint2 high = convert_uint2(next);
    int2 repeats = wrap == (uint2)SCB_WRAP_REPEAT;
    uint2 low = select(high - 1, select((uint2)0, level->size - 1, repeats), high == 0);
    high = select(high, (uint2)0, repeats & (high == level->size));
    bool is_nearest = filter == SCB_FILTER_NEAREST;
#if !SCB_HAS_ONLY_PLAIN_TEXELS
    if (is_nearest) {
        low = high = convert_uint2(at);
        weight = 0;
    }
    uint2 x = min((uint2)(low.x, high.x), level->size.x - 1);
    uint2 y = min((uint2)(low.y, high.y), level->size.y - 1);
    uint4 corners;
    if (scb_read_corners(scene, level, x, y, &corners))
        return scb_blend_corners(level, corners, weight);
#endif
#if SCB_HAS_OTHER_BLOCKS
    if (scb_is_block_format(level->format))
        return scb_filter_other_blocks(scene, level, x, y, weight, is_nearest ? 1 : 4);
#endif
    if (is_nearest)
        return scb_get_lone_texel(scene, level, convert_uint2(at));
    float4 top = mix(scb_get_lone_texel(scene, level, low),
                     scb_get_lone_texel(scene, level, (uint2)(high.x, low.y)), weight.x);
    float4 bottom = mix(scb_get_lone_texel(scene, level, (uint2)(low.x, high.y)),
                        scb_get_lone_texel(scene, level, high), weight.x);
    return mix(top, bottom, weight.y);
}

/* Applies the texture's transform to a point (w = 1) or a difference (w = 0). */
SCB_INLINE float2 scb_transform_uv(const scb_texture *texture, float2 uv, float w)
{
    return (float2)(dot(vload3(0, texture->transform[0]), (float3)(uv, w)),
                    dot(vload3(0, texture->transform[1]), (float3)(uv, w)));
}

/* Unless it `blends` the two levels around `level`, it takes the nearer. */
SCB_INLINE float4 scb_sample_levels(scb_scene scene, const scb_texture *texture, float2 uv,
                                    float level, bool blends)
{
    scb_image image = scb_get_image(scene, texture->image);
    uv = scb_transform_uv(texture, uv, 1);
    level = level > 0 ? min(level, (float)(image.level_count - 1)) : 0;
    uint finer = (uint)(blends ? level : level + 0.5f);
    float blend = blends ? level - (float)finer : 0;
    scb_image_level texels = scb_get_level(&image, finer);
    float4 sum = 0;
#pragma unroll 1
    for (uint i = 0; i < (blend > 0 ? 2U : 1U); i++) {
        if (i > 0)
            scb_next_level(&texels);
        sum += (i == 0 ? 1 - blend : blend) *
               scb_filter_level(scene, &texels, uv, vload2(0, texture->wrap), texture->filter);
    }
    return sum;
}

/* Samples at a mesh's `uv`. A fractional level blends the two levels around it. */
SCB_INLINE float4 scb_sample_texture_level(scb_scene scene, const scb_texture *texture, float2 uv,
                                           float level)
{
    return scb_sample_levels(scene, texture, uv, level, true);
}

/* The level whose texels are as wide as `footprint`, in the mesh's UV units. */
SCB_INLINE float scb_texture_level(scb_scene scene, const scb_texture *texture, float footprint)
{
    scb_image image = scb_get_image(scene, texture->image);
    float uv_area = fabs(texture->transform[0][0] * texture->transform[1][1] -
                         texture->transform[0][1] * texture->transform[1][0]);
    float texels = footprint * footprint * uv_area * (float)image.width * (float)image.height;
    return footprint > 0 && texels > 1 ? 0.5f * log2(texels) : 0;
}

SCB_INLINE float4 scb_sample_texture(scb_scene scene, const scb_texture *texture, float2 uv,
                                     float footprint)
{
    return scb_sample_texture_level(scene, texture, uv,
                                    scb_texture_level(scene, texture, footprint));
}

#endif
