/* KTX 2.0 files that hold plain texels or BC blocks. */
#include "import/images/codecs/gpu_formats.h"

/* Offsets in the file. */
enum {
    VULKAN_FORMAT = 12,
    WIDTH = 20,
    HEIGHT = 24,
    DEPTH = 28,
    LAYER_COUNT = 32,
    FACE_COUNT = 36,
    SUPERCOMPRESSION = 44,
    LARGEST_LEVEL = 80,
    HEADER_BYTES = 104
};

/* Vulkan's numbers, linear and sRGB. */
static const struct {
    uint32_t vulkan[2];
    uint32_t format;
} formats[] = {{{9, 15}, SCB_TEXELS_GREY8_LINEAR},  {{23, 29}, SCB_TEXELS_RGB8_LINEAR},
               {{37, 43}, SCB_TEXELS_RGBA8_LINEAR}, {{97, 97}, SCB_TEXELS_RGBA16F},
               {{109, 109}, SCB_TEXELS_RGBA32F},    {{133, 134}, SCB_TEXELS_BC1_LINEAR},
               {{135, 136}, SCB_TEXELS_BC2_LINEAR}, {{137, 138}, SCB_TEXELS_BC3_LINEAR},
               {{139, 139}, SCB_TEXELS_BC4_LINEAR}, {{141, 141}, SCB_TEXELS_BC5_NORMAL},
               {{143, 143}, SCB_TEXELS_BC6H},       {{145, 146}, SCB_TEXELS_BC7_LINEAR}};

scb_status image_decode_ktx2(image_decoding *job)
{
    if (job->size < HEADER_BYTES)
        return image_fail(job, "truncated");
    uint32_t code = image_word(job, VULKAN_FORMAT);
    if (code == 0)
        return image_fail(job, "it is a KTX2 in Basis Universal, which cannot be transcoded; "
                               "save it as PNG, WebP or DDS");
    if (image_word(job, SUPERCOMPRESSION))
        return image_fail(job, "it is a supercompressed KTX2; save it as PNG, WebP or DDS");
    if (image_word(job, DEPTH) > 1 || image_word(job, LAYER_COUNT) > 1 ||
        image_word(job, FACE_COUNT) > 1)
        return image_fail(job, "it is a cube map, a volume or an array");
    /* The smaller levels come before the largest, so the builder makes them anew. */
    gpu_levels levels = {.count = 1};
    memcpy(&levels.offset, job->bytes + LARGEST_LEVEL, sizeof levels.offset);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        levels.format = formats[i].format;
        if (code == formats[i].vulkan[0] || code == formats[i].vulkan[1])
            return image_decode_levels(job, image_word(job, WIDTH), image_word(job, HEIGHT),
                                       levels);
    }
    return scb_fail(job->err, SCB_ERR_UNSUPPORTED, "its Vulkan format %u is not supported", code);
}
