/* Decoded images, and what is done to them before the builder gets them. Any thread may call. */
#ifndef SCB_IMPORT_IMAGES_PICTURE_H
#define SCB_IMPORT_IMAGES_PICTURE_H

#include "import/images/images.h"

/* A file's own levels of BC blocks. */
typedef struct picture_blocks {
    const uint8_t *bytes; /* Borrowed from the file, or NULL. */
    uint32_t format;      /* Never an sRGB one. */
    uint32_t level_count;
} picture_blocks;

typedef struct picture {
    uint32_t width;
    uint32_t height;
    bool is_float;
    uint64_t source_texel_count; /* If it is shrunk while it is decoded; otherwise 0. */
    void *texels;                /* RGBA in bytes or floats, rows from the top; to free(). */
    picture_blocks blocks;       /* While they still give `texels`. */
} picture;

static inline uint32_t picture_format(const picture *image, uint32_t space)
{
    if (image->is_float)
        return SCB_TEXELS_RGBA32F;
    return space == IMAGE_SRGB ? SCB_TEXELS_RGBA8_SRGB : SCB_TEXELS_RGBA8_LINEAR;
}

static inline size_t picture_texel_count(const picture *image)
{
    return (size_t)image->width * image->height;
}

static inline size_t picture_texel_bytes(const picture *image)
{
    return image->is_float ? 4 * sizeof(float) : 4;
}

static inline uint8_t *picture_row(const picture *image, size_t y)
{
    return (uint8_t *)image->texels + y * image->width * picture_texel_bytes(image);
}

/* Lets a PNG or JPEG past IMAGE_MAX_TEXELS be halved while it is decoded. Zeroed: it is refused. */
typedef struct picture_shrinking {
    uint32_t max_side;
    bool is_srgb;
} picture_shrinking;

/* Fills the size and type, and unless `header_only` the texels. The message says only why. */
scb_status picture_decode(const uint8_t *bytes, size_t size_bytes, bool header_only,
                          picture_shrinking shrinking, picture *out, scb_error *err);

/* Gives the picture uninitialised texels. This and the next calls give false if memory runs out. */
bool picture_allocate(picture *image);
/* `image` becomes width x height; if it has no texels, it becomes white. */
bool picture_resize(picture *image, uint32_t width, uint32_t height);
void picture_set_channel(picture *image, size_t channel, const picture *source,
                         const image_channel *how);
/* Turns bytes into linear floats, and leaves floats alone. */
bool picture_to_linear(picture *image, bool is_srgb);
/* Turns a grey picture into the normal map of that height field, and leaves others alone. */
bool picture_bump_to_normals(picture *image);
/* Applies the formula to pictures of one size; `second` may have no texels. */
void picture_convert(picture *image, const picture *second, const image_conversion *how,
                     bool to_srgb);
void picture_classify_alpha(const picture *image, image_result *out);

#endif
