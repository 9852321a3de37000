/* Chooses an image's decoder by its first bytes. */
#include "import/images/codecs/codec.h"

/* A format without a signature has a test instead, and comes last. */
static const struct image_format {
    const char *signature;
    bool (*recognise)(const uint8_t *bytes, size_t size);
    image_decoder *decode;
} formats[] = {
    {"\x89PNG", NULL, image_decode_png},     {"\xff\xd8\xff", NULL, image_decode_jpeg},
    {"RIFF", NULL, image_decode_webp},       {"v/1\x01", NULL, image_decode_exr},
    {"II*", NULL, image_decode_tiff},        {"II+", NULL, image_decode_tiff},
    {"MM", NULL, image_decode_tiff},         {"DDS ", NULL, image_decode_dds},
    {"\xabKTX 20", NULL, image_decode_ktx2}, {"PF", NULL, image_decode_pfm},
    {"Pf", NULL, image_decode_pfm},          {"BM", NULL, image_decode_with_stb},
    {"#?R", NULL, image_decode_with_stb},    {NULL, image_is_tga, image_decode_with_stb},
};

static bool has_format(const image_decoding *job, const struct image_format *format)
{
    if (!format->signature)
        return format->recognise(job->bytes, job->size);
    size_t length = strlen(format->signature);
    return job->size >= length && memcmp(job->bytes, format->signature, length) == 0;
}

scb_status image_set_size(const image_decoding *job, int64_t width, int64_t height)
{
    if (width <= 0 || height <= 0)
        return image_fail(job, "it has no texels");
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE || width * height > IMAGE_MAX_TEXELS)
        return scb_fail(job->err, SCB_ERR_LIMIT,
                        "%lld x %lld is past the limit of %u a side and %u texels",
                        (long long)width, (long long)height, IMAGE_MAX_SIDE, IMAGE_MAX_TEXELS);
    job->out->width = (uint32_t)width;
    job->out->height = (uint32_t)height;
    return SCB_OK;
}

scb_status picture_decode(const uint8_t *bytes, size_t size_bytes, bool header_only,
                          picture_shrinking shrinking, picture *out, scb_error *err)
{
    *out = (picture){0};
    image_decoding job = {.bytes = bytes,
                          .size = size_bytes,
                          .header_only = header_only,
                          .shrinking = shrinking,
                          .out = out,
                          .err = err};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (!has_format(&job, &formats[i]))
            continue;
        scb_status status = formats[i].decode(&job);
        free(job.rows);
        if (status != SCB_OK) {
            free(out->texels);
            *out = (picture){0};
        }
        return status;
    }
    return image_fail(
        &job, "it is not a PNG, JPEG, WebP, TIFF, TGA, BMP, DDS, KTX2, EXR, HDR or PFM image");
}
