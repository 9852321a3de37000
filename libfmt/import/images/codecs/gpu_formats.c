#include "import/images/codecs/gpu_formats.h"

/* Adding 128 to both endpoints keeps their order, and maps -1 to 1 onto 0 to 1. */
static scb_status decode_signed(image_decoding *job, uint32_t format, const uint8_t *blocks,
                                size_t size_bytes)
{
    uint8_t *copy = scb_allocate(size_bytes, 1);
    if (!copy)
        return scb_fail_memory(job->err);
    for (size_t i = 0; i < size_bytes; i++)
        copy[i] = i % 8 < 2 ? blocks[i] ^ 0x80 : blocks[i];
    scb_status status = scb_decode_texels(format, job->out->width, job->out->height, copy,
                                          job->out->texels, 1, job->err);
    free(copy);
    return status;
}

/* A file does not pad its texels to whole words, as a scene does. */
static uint64_t bytes_in_file(uint32_t format, uint32_t width, uint32_t height)
{
    return format >= SCB_TEXELS_BC1_SRGB ? scb_level_bytes(format, width, height)
                                         : scb_level_bytes(format, 4, height) / 4 * width;
}

/* Of the levels that the file claims, those that it has. */
static uint32_t whole_level_count(const image_decoding *job, gpu_levels levels)
{
    uint32_t count = 0, width = job->out->width, height = job->out->height;
    for (uint64_t left = job->size - levels.offset;
         (width | height) && (!count || count < levels.count); count++, width /= 2, height /= 2) {
        uint64_t size = bytes_in_file(levels.format, width ? width : 1, height ? height : 1);
        if (size > left)
            break;
        left -= size;
    }
    return count;
}

scb_status image_decode_levels(image_decoding *job, uint32_t width, uint32_t height,
                               gpu_levels levels)
{
    picture *out = job->out;
    out->is_float = scb_plain_format(levels.format) == SCB_TEXELS_RGBA32F;
    SCB_TRY(image_set_size(job, width, height));
    levels.count = levels.offset < job->size ? whole_level_count(job, levels) : 0;
    if (levels.count == 0)
        return image_fail(job, "truncated");
    if (job->header_only)
        return SCB_OK;
    if (!picture_allocate(out))
        return scb_fail_memory(job->err);
    const uint8_t *texels = job->bytes + levels.offset;
    if (levels.is_signed)
        return decode_signed(job, levels.format, texels,
                             scb_level_bytes(levels.format, width, height));
    if (levels.format >= SCB_TEXELS_BC1_SRGB)
        out->blocks = (picture_blocks){texels, levels.format, levels.count};
    return scb_decode_texels(levels.format, width, height, texels, out->texels, 1, job->err);
}
