/* Portable float maps. */
#include "import/images/codecs/codec.h"

#include <ctype.h>

static bool read_pfm_number(image_decoding *job, double *out)
{
    while (job->at < job->size && isspace(job->bytes[job->at]))
        job->at++;
    const char *text = (const char *)job->bytes;
    const char *end = parse_double(text + job->at, text + job->size, out);
    job->at = end ? (size_t)(end - text) : job->size;
    return job->at < job->size && *out >= -1e9 && *out <= 1e9;
}

/* Rows run from the bottom. The scale's sign gives the byte order: negative is little-endian. */
scb_status image_decode_pfm(image_decoding *job)
{
    picture *out = job->out;
    size_t channels = job->bytes[1] == 'F' ? 3 : 1;
    double width = 0;
    double height = 0;
    double scale = 0;
    job->at = 2;
    out->is_float = true;
    if (!read_pfm_number(job, &width) || !read_pfm_number(job, &height) ||
        !read_pfm_number(job, &scale))
        return image_fail(job, "damaged PFM header");
    SCB_TRY(image_set_size(job, (int64_t)width, (int64_t)height));
    size_t data_bytes = picture_texel_count(out) * channels * sizeof(float);
    if (data_bytes >= job->size - job->at)
        return image_fail(job, "truncated");
    if (job->header_only)
        return SCB_OK;
    if (!picture_allocate(out))
        return scb_fail_memory(job->err);
    bool ends_in_crlf = job->bytes[job->at] == '\r' && data_bytes + 2 <= job->size - job->at;
    const uint8_t *at = job->bytes + job->at + (ends_in_crlf ? 2 : 1);
    for (size_t y = out->height; y-- > 0;) {
        float *texel = (float *)picture_row(out, y);
        for (size_t x = 0; x < out->width; x++, texel += 4, at += channels * sizeof(float)) {
            for (size_t i = 0; i < 3; i++) {
                uint32_t bits;
                memcpy(&bits, at + i % channels * sizeof bits, sizeof bits);
                bits = scale < 0 ? bits : __builtin_bswap32(bits);
                memcpy(&texel[i], &bits, sizeof bits);
                texel[i] *= (float)fabs(scale);
            }
            texel[3] = 1;
        }
    }
    return SCB_OK;
}
