/* Mip levels. */
#include "texels/texels.h"

#include "base/colour.h"
#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

/* Fine enough that the darkest sRGB codes lie five steps apart. */
enum { LINEAR_STEPS = 16383, FRACTION_BITS = 16 };

typedef struct scb_srgb {
    float to_linear[256];
    uint32_t quarters[256]; /* Four add up to the nearest step to their mean, in fixed point. */
    uint8_t from_linear[LINEAR_STEPS + 1];
} scb_srgb;

typedef float texel __attribute__((vector_size(16)));

scb_srgb *scb_make_srgb_tables(void)
{
    scb_srgb *srgb = malloc(sizeof *srgb);
    for (int code = 0, step = 0; srgb && code < 256; code++) {
        srgb->to_linear[code] = (float)scb_srgb_to_linear(code / 255.0);
        srgb->quarters[code] = (uint32_t)lrint(
            (srgb->to_linear[code] * (double)LINEAR_STEPS + 0.5) / 4 * (1 << FRACTION_BITS));
        double end = scb_srgb_to_linear((code + 0.5) / 255) * LINEAR_STEPS;
        for (; step <= LINEAR_STEPS && step < end; step++)
            srgb->from_linear[step] = (uint8_t)code;
    }
    return srgb;
}

static inline size_t plain_bytes(uint32_t format)
{
    return format == SCB_TEXELS_RGBA32F ? 16 : 4;
}

/* Channels of 8 bits that are linear stay on their scale of 0 to 255. */
static inline texel load_texel(const scb_srgb *srgb, const scb_level *image, uint64_t index)
{
    const uint8_t *at = image->texels + index * plain_bytes(image->format);
    if (image->format == SCB_TEXELS_RGBA8_SRGB)
        return (texel){srgb->to_linear[at[0]], srgb->to_linear[at[1]], srgb->to_linear[at[2]],
                       at[3]};
    if (image->format == SCB_TEXELS_RGBA8_LINEAR)
        return (texel){at[0], at[1], at[2], at[3]};
    texel value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store_texel(const scb_srgb *srgb, uint32_t format, texel value, uint8_t *out)
{
    if (format == SCB_TEXELS_RGBA32F) {
        memcpy(out, &value, sizeof value);
        return;
    }
    for (int k = 0; k < 4; k++)
        out[k] = format == SCB_TEXELS_RGBA8_SRGB && k < 3
                     ? srgb->from_linear[lrintf(value[k] * LINEAR_STEPS)]
                     : (uint8_t)lrintf(value[k]);
}

/* The shares of texels 2 * at and onwards in a halved texel; returns their number. An odd side
 * needs three, so that every texel counts equally. */
static inline uint32_t footprint(uint32_t side, uint32_t at, float weights[3])
{
    if (side % 2 == 0 || side == 1) {
        weights[0] = weights[1] = side == 1 ? 1 : 0.5F;
        return side == 1 ? 1 : 2;
    }
    uint32_t half = side / 2;
    weights[0] = (float)(half - at) / (float)side;
    weights[1] = (float)half / (float)side;
    weights[2] = (float)(at + 1) / (float)side;
    return 3;
}

static void halve_row(const scb_srgb *srgb, scb_level from, uint32_t y, uint8_t *out)
{
    float down[3], across[3];
    uint32_t rows = footprint(from.height, y, down);
    uint64_t top = (uint64_t)2 * y * from.width;
    for (uint32_t x = 0; x < scb_halved(&from).width; x++, out += plain_bytes(from.format)) {
        uint32_t columns = footprint(from.width, x, across);
        uint64_t corner = top + 2 * x;
        texel sum = {0};
        if (rows == 2 && columns == 2)
            sum = (load_texel(srgb, &from, corner) + load_texel(srgb, &from, corner + 1) +
                   (load_texel(srgb, &from, corner + from.width) +
                    load_texel(srgb, &from, corner + from.width + 1))) *
                  0.25F;
        else
            for (uint32_t j = 0; j < rows; j++)
                for (uint32_t i = 0; i < columns; i++)
                    sum +=
                        down[j] * across[i] * load_texel(srgb, &from, corner + j * from.width + i);
        store_texel(srgb, from.format, sum, out);
    }
}

typedef uint16_t channel_pairs __attribute__((vector_size(16)));
typedef uint32_t byte_texels __attribute__((vector_size(16)));

/* The means of the four squares of 2 x 2 texels that start at `upper` and `lower`. */
static inline byte_texels mean_of_squares(const uint8_t *upper, const uint8_t *lower)
{
    channel_pairs even = {0}, odd = {0};
#pragma GCC unroll 2
    for (int row = 0; row < 2; row++) {
        byte_texels first, second;
        memcpy(&first, row ? lower : upper, sizeof first);
        memcpy(&second, (row ? lower : upper) + sizeof first, sizeof second);
        channel_pairs left = (channel_pairs)__builtin_shufflevector(first, second, 0, 2, 4, 6);
        channel_pairs right = (channel_pairs)__builtin_shufflevector(first, second, 1, 3, 5, 7);
        even += (left & 255) + (right & 255);
        odd += (left >> 8) + (right >> 8);
    }
    /* A tie goes to the even code. */
    return (byte_texels)((even + 1 + even / 4 % 2) / 4 | (odd + 1 + odd / 4 % 2) / 4 << 8);
}

/* These two are halve_row for bytes, an even height and a width that is a multiple of 8. */
static void halve_linear_row(const uint8_t *upper, size_t out_bytes, uint8_t *out)
{
    for (size_t at = 0; at < out_bytes; at += sizeof(byte_texels)) {
        byte_texels means = mean_of_squares(upper + 2 * at, upper + 2 * (out_bytes + at));
        memcpy(out + at, &means, sizeof means);
    }
}

static void halve_srgb_row(const scb_srgb *srgb, const uint8_t *upper, size_t out_bytes,
                           uint8_t *out)
{
    halve_linear_row(upper, out_bytes, out); /* For alpha. */
    const uint32_t *quarters = srgb->quarters;
    const uint8_t *lower = upper + 2 * out_bytes;
    for (const uint8_t *end = lower; upper < end; upper += 8, lower += 8, out += 4) {
#pragma GCC unroll 3
        for (size_t k = 0; k < 3; k++)
            out[k] = srgb->from_linear[(quarters[upper[k]] + quarters[upper[k + 4]] +
                                        quarters[lower[k]] + quarters[lower[k + 4]]) >>
                                       FRACTION_BITS];
    }
}

typedef struct halving {
    const scb_srgb *srgb;
    scb_level from;
    uint8_t *out;
} halving;

static scb_status halve_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const halving *job = context;
    size_t row_bytes = scb_halved(&job->from).width * plain_bytes(job->from.format);
    bool is_even = job->from.width % 8 == 0 && job->from.height % 2 == 0 &&
                   job->from.format != SCB_TEXELS_RGBA32F;
    for (uint64_t y = first; y < end; y++)
        if (!is_even)
            halve_row(job->srgb, job->from, (uint32_t)y, job->out + y * row_bytes);
        else if (job->from.format == SCB_TEXELS_RGBA8_SRGB)
            halve_srgb_row(job->srgb, job->from.texels + 4 * y * row_bytes, row_bytes,
                           job->out + y * row_bytes);
        else
            halve_linear_row(job->from.texels + 4 * y * row_bytes, row_bytes,
                             job->out + y * row_bytes);
    return SCB_OK;
}

void scb_halve(const scb_srgb *srgb, const scb_level *from, uint8_t *out, uint32_t thread_count)
{
    scb_level to = scb_halved(from);
    scb_parallel_for(halve_rows, &(halving){srgb, *from, out}, to.height,
                     SCB_TEXELS_PER_TASK / to.width + 1, thread_count, NULL);
}
