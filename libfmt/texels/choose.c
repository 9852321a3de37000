/* Chooses a level's format from its texels alone, so that an image suits any use. */
#include "texels/texels.h"

#include "base/half.h"

enum { TRIAL_BLOCKS_PER_SIDE = 48 };

static uint32_t compact_bytes(const scb_level *plain)
{
    enum { RUN = 64 };
    uint32_t common = UINT32_MAX, differences = 0;
    for (uint64_t first = 0, count = scb_texel_count(plain); first < count; first += RUN) {
        /* A whole run is a loop of constant length, which runs on vectors. */
        uint32_t run[RUN];
        if (count - first >= RUN)
            memcpy(run, plain->texels + 4 * first, sizeof run);
        else
            for (uint64_t i = 0; i < RUN; i++)
                memcpy(&run[i], plain->texels + 4 * (first + i < count ? first + i : first), 4);
        for (int i = 0; i < RUN; i++) {
            common &= run[i];
            differences |= run[i] ^ run[i] >> 8;
        }
    }
    bool is_opaque = common >> 24 == 255, is_linear = plain->format == SCB_TEXELS_RGBA8_LINEAR;
    if ((differences & 0xffff) == 0)
        return (is_opaque ? SCB_TEXELS_GREY8_SRGB : SCB_TEXELS_GREY_ALPHA8_SRGB) +
               (uint32_t)is_linear;
    if (!is_opaque)
        return plain->format;
    if (is_linear && (common & 255) == 255)
        return SCB_TEXELS_GB8_LINEAR;
    return is_linear ? SCB_TEXELS_RGB8_LINEAR : SCB_TEXELS_RGB8_SRGB;
}

static uint32_t compact_floats(const scb_level *plain)
{
    bool is_grey = true, is_opaque = true, is_half = true;
    for (uint64_t i = 0; i < scb_texel_count(plain); i++) {
        float texel[4];
        memcpy(texel, plain->texels + i * sizeof texel, sizeof texel);
        is_grey = is_grey && texel[0] == texel[1] && texel[1] == texel[2];
        is_opaque = is_opaque && texel[3] == 1;
        for (int k = 0; is_half && k < 4; k++)
            is_half = scb_half_to_float(scb_float_to_half(texel[k])) == texel[k] || isnan(texel[k]);
    }
    if (!is_opaque)
        return is_half ? SCB_TEXELS_RGBA16F : SCB_TEXELS_RGBA32F;
    if (is_grey)
        return is_half ? SCB_TEXELS_GREY16F : SCB_TEXELS_GREY32F;
    return is_half ? SCB_TEXELS_RGB16F : SCB_TEXELS_RGB32F;
}

uint32_t scb_compact_format(const scb_level *plain)
{
    return plain->format == SCB_TEXELS_RGBA32F ? compact_floats(plain) : compact_bytes(plain);
}

/* BC6H has no sign and the range of a half, and is coarse near 0. */
static bool fits_bc6h(const scb_level *plain)
{
    float largest = 0;
    for (uint64_t i = 0; i < 4 * scb_texel_count(plain); i++) {
        float value;
        memcpy(&value, plain->texels + i * sizeof value, sizeof value);
        if (!(value >= 0 && value <= SCB_HALF_MAX))
            return false;
        largest = i % 4 != 3 && value > largest ? value : largest;
    }
    return largest >= 0x1p-8F;
}

/* The squared error over a grid of blocks. */
static uint64_t trial_error(const scb_level *plain, uint32_t format)
{
    uint32_t columns = scb_units_along(format, plain->width);
    uint32_t rows = scb_units_along(format, plain->height);
    uint64_t error = 0;
    for (uint32_t row = 0; row < rows; row += rows / TRIAL_BLOCKS_PER_SIDE + 1)
        for (uint32_t column = 0; column < columns; column += columns / TRIAL_BLOCKS_PER_SIDE + 1) {
            uint32_t given[16], found[16];
            scb_gather_block(plain, column, row, given);
            scb_decode_block(format, scb_encode_block(format, given), found);
            for (size_t i = 0; i < sizeof given; i++) {
                int64_t step = ((const uint8_t *)given)[i] - ((const uint8_t *)found)[i];
                error += (uint64_t)(step * step);
            }
        }
    return error;
}

uint32_t scb_block_format(const scb_level *plain, uint32_t compact)
{
    /* In so few texels, each matters: it may be a palette. */
    if (plain->width < 16 || plain->height < 16)
        return compact;
    switch (compact) {
    case SCB_TEXELS_GREY8_SRGB:
        return SCB_TEXELS_BC4_SRGB;
    case SCB_TEXELS_GREY8_LINEAR:
        return SCB_TEXELS_BC4_LINEAR;
    case SCB_TEXELS_GB8_LINEAR:
        return SCB_TEXELS_BC5_GB;
    case SCB_TEXELS_RGB8_SRGB:
        return SCB_TEXELS_BC7_SIMPLE_RGB_SRGB;
    case SCB_TEXELS_RGB8_LINEAR:
        return trial_error(plain, SCB_TEXELS_BC5_NORMAL) <
                       trial_error(plain, SCB_TEXELS_BC7_SIMPLE_RGB_LINEAR)
                   ? SCB_TEXELS_BC5_NORMAL
                   : SCB_TEXELS_BC7_SIMPLE_RGB_LINEAR;
    case SCB_TEXELS_RGBA8_SRGB:
    case SCB_TEXELS_GREY_ALPHA8_SRGB:
        return SCB_TEXELS_BC7_SIMPLE_SRGB;
    case SCB_TEXELS_RGBA8_LINEAR:
    case SCB_TEXELS_GREY_ALPHA8_LINEAR:
        return SCB_TEXELS_BC7_SIMPLE_LINEAR;
    default:
        return scb_channel_count_of(compact) % 2 == 1 && fits_bc6h(plain) ? SCB_TEXELS_BC6H
                                                                          : compact;
    }
}
