/* The texels of the usual PNG, with three or four bytes each and no interlacing. libdeflate and
 * filters on vectors take half of libpng's time. */
#include "import/images/codecs/codec.h"

#include <libdeflate.h>

enum { NONE, SUB, UP, AVERAGE, PAETH };
/* Deflate cannot expand by more. */
enum { MAX_INFLATION = 1032, CHUNK_FRAME_BYTES = 12 };

/* Only the first four lanes count. */
typedef int16_t lanes __attribute__((vector_size(16)));
typedef uint8_t lane_bytes __attribute__((vector_size(16)));
typedef uint32_t lane_words __attribute__((vector_size(16)));

static uint32_t big_endian(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

/* Joins the IDAT chunks from `at` on, and gives their size. 0 if one is damaged. */
static size_t join_chunks(const image_decoding *job, size_t at, uint8_t *out)
{
    size_t size = 0;
    while (job->size - at >= CHUNK_FRAME_BYTES && memcmp(job->bytes + at + 4, "IDAT", 4) == 0) {
        const uint8_t *chunk = job->bytes + at;
        size_t length = big_endian(chunk);
        if (length > job->size - at - CHUNK_FRAME_BYTES ||
            libdeflate_crc32(0, chunk + 4, length + 4) != big_endian(chunk + 8 + length))
            return 0;
        memcpy(out + size, chunk + 8, length);
        size += length;
        at += length + CHUNK_FRAME_BYTES;
    }
    return size;
}

static bool inflate_chunks(const image_decoding *job, size_t at, uint8_t *out, size_t out_bytes)
{
    uint8_t *joined = scb_allocate(job->size - at, 1);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = joined && inflater &&
                    libdeflate_zlib_decompress(inflater, joined, join_chunks(job, at, joined), out,
                                               out_bytes, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    free(joined);
    return is_whole;
}

static inline lanes load(const uint8_t *texel)
{
    uint32_t word;
    memcpy(&word, texel, sizeof word);
    return (lanes)__builtin_shufflevector((lane_bytes)(lane_words){word}, (lane_bytes){0}, 0, 16, 1,
                                          17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

static inline uint32_t narrow(lanes texel)
{
    uint64_t wide;
    memcpy(&wide, &texel, sizeof wide);
    wide = (wide | wide >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(wide | wide >> 16);
}

static inline lanes choose(lanes mask, lanes yes, lanes no)
{
    return (mask & yes) | (~mask & no);
}

/* The neighbour nearest to left + above - corner. Comparing 3 corner - left - above with the lower
 * and higher of the other two gives the same choice as the standard's three distances. */
static inline lanes paeth(lanes left, lanes above, lanes corner)
{
    lanes threshold = 3 * corner - above - left, swap = (left ^ above) & (left > above);
    lanes low = left ^ swap, high = above ^ swap;
    return choose(threshold > low, choose(high > threshold, corner, low), high);
}

static inline __attribute__((always_inline)) void unfilter_row(int filter, const uint8_t *from,
                                                               size_t step, const uint8_t *upper,
                                                               uint8_t *out, size_t width)
{
    lanes left = {0}, corner = {0};
    uint32_t opaque = step == 3 ? 0xff000000U : 0;
    for (size_t x = 0; x < width; x++) {
        lanes above = load(upper + 4 * x), guess = {0};
        if (filter == SUB)
            guess = left;
        else if (filter == UP)
            guess = above;
        else if (filter == AVERAGE)
            guess = (left + above) >> 1;
        else if (filter == PAETH)
            guess = paeth(left, above, corner);
        left = (lanes)((lane_bytes)load(from + step * x) + (lane_bytes)guess);
        corner = above;
        memcpy(out + 4 * x, &(uint32_t){narrow(left) | opaque}, 4);
    }
}

static bool unfilter(const picture *image, const uint8_t *rows, size_t step, const uint8_t *zeros)
{
    size_t width = image->width;
    for (size_t y = 0; y < image->height; y++, rows += 1 + step * width) {
        uint8_t *out = picture_row(image, y);
        const uint8_t *upper = y > 0 ? out - 4 * width : zeros;
        if (rows[0] == NONE)
            unfilter_row(NONE, rows + 1, step, upper, out, width);
        else if (rows[0] == SUB)
            unfilter_row(SUB, rows + 1, step, upper, out, width);
        else if (rows[0] == UP)
            unfilter_row(UP, rows + 1, step, upper, out, width);
        else if (rows[0] == AVERAGE)
            unfilter_row(AVERAGE, rows + 1, step, upper, out, width);
        else if (rows[0] == PAETH)
            unfilter_row(PAETH, rows + 1, step, upper, out, width);
        else
            return false;
    }
    return true;
}

bool image_read_colour_png(const image_decoding *job, size_t first_chunk, size_t channel_count)
{
    picture *image = job->out;
    size_t width = image->width, height = image->height;
    size_t filtered_bytes = (1 + channel_count * width) * height, end = (1 + 4 * width) * height;
    if (filtered_bytes > MAX_INFLATION * job->size)
        return false;
    /* The filtered rows lie at the end of the picture, which never catches up with them. A row of
     * zeros follows. */
    uint8_t *texels = image->texels = scb_allocate(end + 4 * width, 1);
    if (!texels)
        return false;
    memset(texels + end, 0, 4 * width);
    uint8_t *filtered = texels + end - filtered_bytes;
    if (inflate_chunks(job, first_chunk, filtered, filtered_bytes) &&
        unfilter(image, filtered, channel_count, texels + end))
        return true;
    free(texels);
    image->texels = NULL;
    return false;
}
