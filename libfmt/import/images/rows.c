/* Shrinks an image as its rows are decoded, so that one too large to hold is never held. Each
 * texel is the mean, in linear light, of a box of the source's. */
#include "base/colour.h"
#include "import/images/codecs/codec.h"

enum { MAX_SOURCE_SIDE = 65536 };

typedef struct image_rows {
    size_t width; /* Of the source. */
    size_t height;
    size_t next; /* The picture's row that is being summed. */
    float linear[256];
    uint8_t row[4 * MAX_SOURCE_SIDE];
    float sums[4 * MAX_SOURCE_SIDE]; /* Down each of the source's columns. */
} image_rows;

static bool is_too_large(int64_t width, int64_t height, int64_t max_side)
{
    return width > max_side || height > max_side || width * height > IMAGE_MAX_TEXELS;
}

scb_status image_set_size_by_rows(image_decoding *job, int64_t width, int64_t height)
{
    uint32_t max_side = job->shrinking.max_side;
    if (max_side == 0 || width <= 0 || height <= 0 || width > MAX_SOURCE_SIDE ||
        height > MAX_SOURCE_SIDE || !is_too_large(width, height, IMAGE_MAX_SIDE))
        return image_set_size(job, width, height);
    if (!job->header_only) {
        job->rows = calloc(1, sizeof *job->rows);
        if (!job->rows)
            return scb_fail_memory(job->err);
        job->rows->width = (size_t)width;
        job->rows->height = (size_t)height;
        for (int i = 0; i < 256; i++)
            job->rows->linear[i] =
                (float)(job->shrinking.is_srgb ? scb_srgb_to_linear(i / 255.0) : i / 255.0);
    }
    job->out->source_texel_count = (uint64_t)(width * height);
    while (is_too_large(width, height, max_side < IMAGE_MAX_SIDE ? max_side : IMAGE_MAX_SIDE)) {
        width = width > 1 ? width / 2 : 1;
        height = height > 1 ? height / 2 : 1;
    }
    return image_set_size(job, width, height);
}

uint8_t *image_row(const image_decoding *job, size_t y)
{
    return job->rows ? job->rows->row : picture_row(job->out, y);
}

static void write_means(const image_decoding *job, size_t row_count)
{
    const image_rows *rows = job->rows;
    uint8_t *out = picture_row(job->out, rows->next);
    for (uint64_t x = 0; x < job->out->width; x++) {
        size_t first = x * rows->width / job->out->width;
        size_t end = (x + 1) * rows->width / job->out->width;
        for (size_t channel = 0; channel < 4; channel++) {
            double mean = 0;
            for (size_t column = first; column < end; column++)
                mean += rows->sums[4 * column + channel];
            mean /= (double)(end - first) * (double)row_count;
            if (channel < 3)
                mean = 255 * (job->shrinking.is_srgb ? scb_linear_to_srgb(mean) : mean);
            out[4 * x + channel] = (uint8_t)lrint(fmin(mean, 255));
        }
    }
}

void image_end_row(const image_decoding *job, size_t y)
{
    image_rows *rows = job->rows;
    if (!rows)
        return;
    for (size_t i = 0; i < 4 * rows->width; i += 4) {
        const uint8_t *texel = rows->row + i;
        const float values[] = {rows->linear[texel[0]], rows->linear[texel[1]],
                                rows->linear[texel[2]], texel[3]};
        for (size_t channel = 0; channel < 4; channel++)
            rows->sums[i + channel] += values[channel];
    }
    if (y + 1 < (rows->next + 1) * rows->height / job->out->height)
        return;
    write_means(job, y + 1 - rows->next * rows->height / job->out->height);
    memset(rows->sums, 0, 4 * rows->width * sizeof *rows->sums);
    rows->next++;
}
