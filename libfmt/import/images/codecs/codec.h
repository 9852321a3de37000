/* What a decoder of an image format gets. Each has a row in images/decode.c. Gamma chunks and
 * colour profiles are ignored, since a texture's use decides. */
#ifndef SCB_IMPORT_IMAGES_CODECS_CODEC_H
#define SCB_IMPORT_IMAGES_CODECS_CODEC_H

#include "import/images/picture.h"

typedef struct image_decoding {
    const uint8_t *bytes;
    size_t size;
    size_t at; /* Starts at 0, for the decoder's own use. */
    bool header_only;
    picture_shrinking shrinking;
    struct image_rows *rows; /* Set while an image is shrunk; to free(). */
    picture *out;
    scb_error *err;
} image_decoding;

/* Sets `is_float`, calls image_set_size and then, unless `header_only`, gives the picture its
 * texels. The caller frees them after a failure. Threads decode at once. */
typedef scb_status image_decoder(image_decoding *job);
image_decoder image_decode_dds, image_decode_exr, image_decode_jpeg, image_decode_ktx2,
    image_decode_tiff, image_decode_webp, image_decode_pfm, image_decode_png, image_decode_with_stb;

/* Checks the limits. */
scb_status image_set_size(const image_decoding *job, int64_t width, int64_t height);
/* image_set_size for a decoder of bytes that takes each row from image_row, from the top down, and
 * then calls image_end_row. The picture may be smaller than the size given. */
scb_status image_set_size_by_rows(image_decoding *job, int64_t width, int64_t height);
uint8_t *image_row(const image_decoding *job, size_t y);
void image_end_row(const image_decoding *job, size_t y);
bool image_is_tga(const uint8_t *bytes, size_t size);

static inline scb_status image_fail(const image_decoding *job, const char *reason)
{
    return scb_fail(job->err, SCB_ERR_INVALID, "%s", reason);
}

#endif
