/* Turns whole levels between their stored and their plain formats. */
#include "texels/texels.h"

#include "base/colour.h"
#include "base/error.h"
#include "base/half.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "container/fields.h"
#include "records/bc6h.h"
#include "records/blocks.h"

#include <stdlib.h>

enum { MAX_PLAIN_BYTES = 16 };

static bool is_known(uint32_t format)
{
    return scb_value_name(SCB_TABLE_IMAGES, offsetof(scb_image, format), format) != NULL;
}

static uint32_t plain_of(uint32_t format)
{
    uint32_t encoding = scb_encoding_of(format);
    if (scb_is_plain_format(format))
        return format;
    if (encoding == SCB_ENCODING_HALVES || encoding == SCB_ENCODING_FLOATS ||
        encoding == SCB_ENCODING_BC6H)
        return SCB_TEXELS_RGBA32F;
    return format & SCB_FORMAT_IS_LINEAR ? SCB_TEXELS_RGBA8_LINEAR : SCB_TEXELS_RGBA8_SRGB;
}

uint32_t scb_plain_format(uint32_t format)
{
    return is_known(format) ? plain_of(format) : SCB_NONE;
}

uint64_t scb_level_bytes(uint32_t format, uint32_t width, uint32_t height)
{
    bool fits = is_known(format) && width <= SCB_MAX_IMAGE_SIDE && height <= SCB_MAX_IMAGE_SIDE;
    return fits ? 4 * scb_level_words(format, width, height) : 0;
}

/* Which of red, green, blue and alpha a compact format keeps at a place in its texel. */
static size_t stored_channel(uint32_t format, size_t place)
{
    if (format & SCB_FORMAT_IS_GREEN_BLUE)
        return place + 1;
    return scb_channel_count_of(format) == 2 ? 3 * place : place;
}

static void pack_bytes(uint32_t format, const uint8_t *plain, size_t count, uint8_t *out)
{
    size_t size = scb_channel_count_of(format), i = 0;
    /* Two at a time. The last two bytes of each copy are overwritten by the next. */
    for (; size == 3 && i + 2 < count; i += 2) {
        uint64_t pair;
        memcpy(&pair, plain + 4 * i, sizeof pair);
        pair = (pair & 0xffffff) | pair >> 32 << 24;
        memcpy(out + 3 * i, &pair, sizeof pair);
    }
    for (size_t place = 0; place < size; place++) {
        size_t channel = stored_channel(format, place);
        for (size_t rest = i; rest < count; rest++)
            out[rest * size + place] = plain[4 * rest + channel];
    }
}

static void unpack_bytes(uint32_t format, const uint8_t *texels, size_t count, uint8_t *out)
{
    size_t size = scb_channel_count_of(format), green = size > 2;
    const uint8_t *at = texels;
    for (; size == 3 && at + 4 <= texels + count * size; at += 3, out += 4) {
        memcpy(out, at, 4);
        out[3] = 255;
    }
    for (; at < texels + count * size; at += size, out += 4) {
        out[0] = format & SCB_FORMAT_IS_GREEN_BLUE ? 255 : at[0];
        out[1] = at[green];
        out[2] = format & SCB_FORMAT_IS_GREEN_BLUE ? at[1] : at[2 * green];
        out[3] = size == 2 && !(format & SCB_FORMAT_IS_GREEN_BLUE) ? at[1] : 255;
    }
}

static void pack_floats(uint32_t format, const uint8_t *plain, size_t count, uint8_t *out)
{
    size_t channel_count = scb_channel_count_of(format);
    bool is_half = scb_encoding_of(format) == SCB_ENCODING_HALVES;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < channel_count; k++) {
            float value;
            memcpy(&value, plain + 16 * i + 4 * k, sizeof value);
            if (is_half)
                memcpy(out, &(uint16_t){scb_float_to_half(value)}, 2);
            else
                memcpy(out, &value, 4);
            out += is_half ? 2 : 4;
        }
}

static void unpack_floats(uint32_t format, const uint8_t *texels, size_t count, uint8_t *out)
{
    size_t channel_count = scb_channel_count_of(format);
    bool is_half = scb_encoding_of(format) == SCB_ENCODING_HALVES;
    for (size_t i = 0; i < count; i++) {
        float texel[4] = {0, 0, 0, 1};
        for (size_t k = 0; k < channel_count; k++, texels += is_half ? 2 : 4) {
            uint16_t half;
            memcpy(&half, texels, sizeof half);
            if (is_half)
                texel[k] = scb_half_to_float(half);
            else
                memcpy(&texel[k], texels, 4);
        }
        if (channel_count == 1)
            texel[1] = texel[2] = texel[0];
        memcpy(out + sizeof texel * i, texel, sizeof texel);
    }
}

static uint32_t with_normal_blue(uint32_t texel)
{
    float x = (float)(texel & 255) / 127.5F - 1, y = (float)(texel >> 8 & 255) / 127.5F - 1;
    float rest = 1 - x * x - y * y;
    return texel | (uint32_t)lrintf(127.5F + (rest > 0 ? 127.5F * sqrtf(rest) : 0)) << 16;
}

void scb_decode_block(uint32_t format, scb_block block, void *out_plain)
{
    for (uint32_t i = 0; i < 16; i++) {
        if (format == SCB_TEXELS_BC6H) {
            uint64_t halves = scb_bc6h_texel(block, i);
            unpack_floats(SCB_TEXELS_RGB16F, (const uint8_t *)&halves, 1,
                          (uint8_t *)out_plain + (size_t)16 * i);
        } else {
            uint32_t texel = scb_is_simple_block_format(format)
                                 ? scb_simple_block_texel(format, block, i)
                                 : scb_other_block_texel(format, block, i);
            ((uint32_t *)out_plain)[i] =
                format == SCB_TEXELS_BC5_NORMAL ? with_normal_blue(texel) : texel;
        }
    }
}

void scb_gather_block(const scb_level *plain, uint32_t column, uint32_t row, void *out)
{
    size_t size = scb_unit_bytes(plain->format);
    for (size_t i = 0; i < 16; i++) {
        size_t x = scb_smaller(4 * (size_t)column + i % 4, plain->width - 1);
        size_t y = scb_smaller(4 * (size_t)row + i / 4, plain->height - 1);
        const uint8_t *texel = plain->texels + (y * plain->width + x) * size;
        if (size == 4)
            memcpy((uint8_t *)out + 4 * i, texel, 4);
        else
            memcpy((uint8_t *)out + MAX_PLAIN_BYTES * i, texel, MAX_PLAIN_BYTES);
    }
}

/* Its tasks are rows of texels, or of blocks. */
typedef struct conversion {
    scb_level from;
    uint32_t to;
    uint8_t *out;
} conversion;

static void encode_block_row(const conversion *job, uint32_t row)
{
    uint32_t count = scb_units_along(job->to, job->from.width), size = scb_unit_bytes(job->to);
    for (uint32_t column = 0; column < count; column++) {
        float plain[16][4];
        scb_gather_block(&job->from, column, row, plain);
        scb_block block = scb_encode_block(job->to, plain);
        memcpy(job->out + ((size_t)row * count + column) * size, &block, size);
    }
}

static void decode_block_row(const conversion *job, uint32_t row)
{
    const scb_level *from = &job->from;
    size_t count = scb_units_along(from->format, from->width), top = (size_t)4 * row;
    size_t size = scb_unit_bytes(from->format), plain_size = scb_unit_bytes(job->to);
    for (size_t column = 0; column < count; column++) {
        scb_block block = {0};
        uint32_t plain[16 * 4];
        memcpy(&block, from->texels + (row * count + column) * size, size);
        scb_decode_block(from->format, block, plain);
        for (size_t y = top; y < top + 4 && y < from->height; y++)
            memcpy(job->out + (y * from->width + 4 * column) * plain_size,
                   plain + (y - top) * plain_size,
                   scb_smaller(4, from->width - 4 * column) * plain_size);
    }
}

static void convert_texel_row(const conversion *job, size_t row)
{
    uint32_t from = job->from.format, count = job->from.width;
    const uint8_t *texels = job->from.texels + row * count * scb_unit_bytes(from);
    uint8_t *out = job->out + row * count * scb_unit_bytes(job->to);
    bool is_float = plain_of(from) == SCB_TEXELS_RGBA32F;
    if (from == job->to)
        memcpy(out, texels, (size_t)count * scb_unit_bytes(from));
    else if (scb_is_plain_format(from))
        (is_float ? pack_floats : pack_bytes)(job->to, texels, count, out);
    else
        (is_float ? unpack_floats : unpack_bytes)(from, texels, count, out);
}

static scb_status convert_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const conversion *job = context;
    for (uint32_t row = (uint32_t)first; row < end; row++)
        if (scb_is_block_format(job->to))
            encode_block_row(job, row);
        else if (scb_is_block_format(job->from.format))
            decode_block_row(job, row);
        else
            convert_texel_row(job, row);
    return SCB_OK;
}

static scb_status check_level(const scb_level *level, const void *out, scb_error *err)
{
    if (level->texels && out && scb_level_bytes(level->format, level->width, level->height))
        return SCB_OK;
    scb_fail(err, SCB_ERR_ARGUMENT,
             "a level needs texels, a known format, sides of 1 to %d and a place for the result",
             SCB_MAX_IMAGE_SIDE);
    return SCB_ERR_ARGUMENT;
}

static scb_status convert(conversion job, uint32_t stored, uint32_t thread_count, scb_error *err)
{
    return scb_parallel_for(convert_rows, &job, scb_units_along(stored, job.from.height),
                            SCB_TEXELS_PER_TASK / job.from.width + 1, thread_count, err);
}

scb_status scb_decode_texels(uint32_t format, uint32_t width, uint32_t height, const void *texels,
                             void *out_plain, uint32_t thread_count, scb_error *err)
{
    scb_level level = {texels, format, width, height};
    SCB_TRY(check_level(&level, out_plain, err));
    return convert((conversion){level, plain_of(format), out_plain}, format, thread_count, err);
}

scb_status scb_encode_texels(uint32_t format, uint32_t width, uint32_t height, const void *plain,
                             void *out_texels, uint32_t thread_count, scb_error *err)
{
    scb_level level = {plain, format, width, height};
    SCB_TRY(check_level(&level, out_texels, err));
    /* The padding. */
    memset((uint8_t *)out_texels + 4 * (scb_words_of(&level) - 1), 0, 4);
    level.format = plain_of(format);
    return convert((conversion){level, format, out_texels}, format, thread_count, err);
}

/* Bytes are looked up, since to count them would stall on a flat image. */
typedef struct tally {
    double sums[4];
    double colour_of[256];
} tally;

static void add_bytes(tally *total, const uint8_t *plain, size_t count)
{
    double red = 0, green = 0, blue = 0;
    uint64_t alpha = 0;
    for (const uint8_t *at = plain; at < plain + 4 * count; at += 4) {
        red += total->colour_of[at[0]];
        green += total->colour_of[at[1]];
        blue += total->colour_of[at[2]];
        alpha += at[3];
    }
    const double sums[] = {red, green, blue, (double)alpha / 255};
    for (int k = 0; k < 4; k++)
        total->sums[k] += sums[k];
}

static void add_floats(tally *total, const float *plain, size_t count)
{
    for (size_t i = 0; i < 4 * count; i++)
        total->sums[i % 4] += plain[i] > 0 && isfinite(plain[i]) ? plain[i] : 0;
}

scb_status scb_mean_texel(uint32_t format, uint32_t width, uint32_t height, const void *texels,
                          double out_mean[4], scb_error *err)
{
    scb_level strip = {texels, format, width, height};
    SCB_TRY(check_level(&strip, out_mean, err));
    uint32_t plain = plain_of(format);
    void *rows = calloc((size_t)4 * width, scb_unit_bytes(plain));
    if (!rows)
        return scb_fail_memory(err);
    tally total = {0};
    for (int code = 0; code < 256; code++)
        total.colour_of[code] =
            (float)(plain == SCB_TEXELS_RGBA8_SRGB ? scb_srgb_to_linear(code / 255.0)
                                                   : code / 255.0);
    for (uint32_t y = 0; y < height; y += 4, strip.texels += 4 * scb_words_of(&strip)) {
        strip.height = (uint32_t)scb_smaller(4, height - y);
        convert((conversion){strip, plain, rows}, format, 1, NULL);
        if (plain == SCB_TEXELS_RGBA32F)
            add_floats(&total, rows, scb_texel_count(&strip));
        else
            add_bytes(&total, rows, scb_texel_count(&strip));
        if (height - y <= 4)
            break;
    }
    free(rows);
    for (int k = 0; k < 4; k++)
        out_mean[k] = total.sums[k] / width / height;
    return SCB_OK;
}
