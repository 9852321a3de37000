/* Fuzzes the image decoders that are ours (DDS, KTX2 and PFM) and our calls of libpng. What they
 * accept goes through the builder, compressed or not. readers.py makes the seeds and runs it. */
#include "import/images/codecs/codec.h"

enum { MAX_TEXELS = 1 << 14 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void store(const picture *image, bool compresses)
{
    scb_build_options options = {.flags = compresses ? SCB_BUILD_COMPRESS_TEXTURES : 0,
                                 .thread_count = 1};
    scb_image_input plain = {.format = picture_format(image, IMAGE_LINEAR),
                             .width = image->width,
                             .height = image->height,
                             .texels = image->texels};
    scb_image_options compact = {.flags = SCB_IMAGE_COMPACT}, levels = compact;
    scb_image_input blocks = plain;
    blocks.format = image->blocks.format;
    blocks.texels = image->blocks.bytes;
    levels.level_count = image->blocks.level_count;
    scb_builder *builder = NULL;
    if (scb_builder_create(&options, &builder, NULL) != SCB_OK ||
        scb_builder_add_image_with(builder, &plain, &compact, NULL, NULL) != SCB_OK ||
        (blocks.texels &&
         scb_builder_add_image_with(builder, &blocks, &levels, NULL, NULL) != SCB_OK))
        abort();
    scb_builder_destroy(builder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The first letters of those formats. Other libraries have fuzzers of their own. */
    if (size == 0 || data[0] == 0 || !strchr("D\xabP\x89", data[0]))
        return -1;
    scb_error err;
    picture image;
    if (picture_decode(data, size, true, (picture_shrinking){0}, &image, &err) != SCB_OK ||
        picture_texel_count(&image) > MAX_TEXELS ||
        picture_decode(data, size, false, (picture_shrinking){0}, &image, &err) != SCB_OK)
        return 0;
    store(&image, size % 2);
    free(image.texels);
    return 0;
}
