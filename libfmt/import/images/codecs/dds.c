/* DirectDraw surfaces, after Microsoft's "Programming Guide for DDS". */
#include "import/images/codecs/gpu_formats.h"

/* Offsets in the file. */
enum {
    HEIGHT = 12,
    WIDTH = 16,
    LEVEL_COUNT = 28,
    PIXEL_FLAGS = 80,
    FOUR_CC = 84,
    BIT_COUNT = 88,
    MASKS = 92,
    CAPS2 = 112,
    HEADER_BYTES = 128,
    DXGI_FORMAT = 128,
    DIMENSION = 132,
    MISC_FLAGS = 136,
    ARRAY_SIZE = 140,
    DX10_HEADER_BYTES = 148
};
enum { HAS_ALPHA = 3, HAS_FOUR_CC = 4, IS_RGB = 0x40, IS_GREY = 0x20000 };
enum { IS_CUBE_OR_VOLUME = 0x200200, DX10_IS_CUBE = 4, DX10_VOLUME = 4 };

/* A range of DXGI formats is one layout: typeless, then linear, then sRGB. */
static const struct dds_format {
    char four_cc[5];
    uint8_t first_dxgi;
    uint8_t last_dxgi;
    bool is_signed;
    uint32_t format;
} formats[] = {{"DXT1", 70, 72, false, SCB_TEXELS_BC1_LINEAR},
               {"DXT3", 73, 75, false, SCB_TEXELS_BC2_LINEAR},
               {"DXT5", 76, 78, false, SCB_TEXELS_BC3_LINEAR},
               {"ATI1", 79, 80, false, SCB_TEXELS_BC4_LINEAR},
               {"BC4U", 79, 80, false, SCB_TEXELS_BC4_LINEAR},
               {"BC4S", 81, 81, true, SCB_TEXELS_BC4_LINEAR},
               {"ATI2", 82, 83, false, SCB_TEXELS_BC5_NORMAL},
               {"BC5U", 82, 83, false, SCB_TEXELS_BC5_NORMAL},
               {"BC5S", 84, 84, true, SCB_TEXELS_BC5_NORMAL},
               {"BC6H", 94, 95, false, SCB_TEXELS_BC6H},
               {"BC7L", 97, 99, false, SCB_TEXELS_BC7_LINEAR},
               /* Direct3D 9 has plain numbers for floats. */
               {"\x6f", 54, 54, false, SCB_TEXELS_GREY16F},
               {"\x71", 10, 10, false, SCB_TEXELS_RGBA16F},
               {"\x72", 41, 41, false, SCB_TEXELS_GREY32F},
               {"\x74", 2, 2, false, SCB_TEXELS_RGBA32F}};

/* Texels of whole bytes, with a mask for each of red, green, blue and alpha. */
typedef struct masked_format {
    uint32_t bit_count;
    uint32_t masks[4];
} masked_format;

static const struct dxgi_masks {
    uint32_t dxgi[2];
    masked_format format;
} dxgi_masks[] = {{{28, 29}, {32, {0xff, 0xff00, 0xff0000, 0xff000000}}},
                  {{27, 27}, {32, {0xff, 0xff00, 0xff0000, 0xff000000}}},
                  {{87, 91}, {32, {0xff0000, 0xff00, 0xff, 0xff000000}}},
                  {{88, 93}, {32, {0xff0000, 0xff00, 0xff, 0}}},
                  {{61, 61}, {8, {0xff, 0xff, 0xff, 0}}}};

static scb_status decode_masked(image_decoding *job, size_t offset, const masked_format *format)
{
    size_t size = format->bit_count / 8;
    if (format->bit_count % 8 != 0 || size == 0 || size > 4)
        return image_fail(job, "damaged DDS header");
    SCB_TRY(image_set_size(job, image_word(job, WIDTH), image_word(job, HEIGHT)));
    size_t count = picture_texel_count(job->out);
    if (count * size > job->size - offset)
        return image_fail(job, "truncated");
    if (job->header_only)
        return SCB_OK;
    if (!picture_allocate(job->out))
        return scb_fail_memory(job->err);
    uint8_t *out = job->out->texels;
    for (size_t i = 0; i < count; i++) {
        uint32_t texel = 0;
        for (size_t byte = 0; byte < size; byte++)
            texel |= (uint32_t)job->bytes[offset + i * size + byte] << 8 * byte;
        for (size_t k = 0; k < 4; k++) {
            uint64_t mask = format->masks[k], absent = k == 3 ? 255 : 0;
            out[4 * i + k] = (uint8_t)(mask ? ((texel & mask) * 255 + mask / 2) / mask : absent);
        }
    }
    return SCB_OK;
}

static scb_status decode_without_four_cc(image_decoding *job)
{
    uint32_t flags = image_word(job, PIXEL_FLAGS);
    if (!(flags & (IS_RGB | IS_GREY | HAS_ALPHA)))
        return image_fail(job, "its DDS pixel format is not supported");
    masked_format format = {.bit_count = image_word(job, BIT_COUNT)};
    for (size_t k = 0; k < 3; k++)
        format.masks[k] = image_word(job, MASKS + (flags & IS_GREY ? 0 : 4 * k));
    format.masks[3] = flags & HAS_ALPHA ? image_word(job, MASKS + 12) : 0;
    /* Some writers give grey a mask of more bits than it has. */
    if (flags & IS_GREY && format.bit_count == 8 && !format.masks[3])
        format.masks[0] = format.masks[1] = format.masks[2] = 0xff;
    return decode_masked(job, HEADER_BYTES, &format);
}

scb_status image_decode_dds(image_decoding *job)
{
    if (job->size < HEADER_BYTES)
        return image_fail(job, "truncated");
    bool has_four_cc = image_word(job, PIXEL_FLAGS) & HAS_FOUR_CC;
    bool is_dx10 = has_four_cc && memcmp(job->bytes + FOUR_CC, "DX10", 4) == 0;
    size_t offset = is_dx10 ? DX10_HEADER_BYTES : HEADER_BYTES;
    if (job->size < offset)
        return image_fail(job, "truncated");
    if (image_word(job, CAPS2) & IS_CUBE_OR_VOLUME ||
        (is_dx10 && (image_word(job, MISC_FLAGS) & DX10_IS_CUBE ||
                     image_word(job, DIMENSION) == DX10_VOLUME || image_word(job, ARRAY_SIZE) > 1)))
        return image_fail(job, "it is a cube map, a volume or an array");
    if (!has_four_cc)
        return decode_without_four_cc(job);
    uint32_t code = image_word(job, is_dx10 ? DXGI_FORMAT : FOUR_CC);
    for (const struct dds_format *f = formats; f < formats + sizeof formats / sizeof *f; f++)
        if (is_dx10 ? code >= f->first_dxgi && code <= f->last_dxgi
                    : memcmp(&code, f->four_cc, sizeof code) == 0)
            return image_decode_levels(
                job, image_word(job, WIDTH), image_word(job, HEIGHT),
                (gpu_levels){f->format, f->is_signed, image_word(job, LEVEL_COUNT), offset});
    for (size_t i = 0; is_dx10 && i < sizeof dxgi_masks / sizeof *dxgi_masks; i++)
        if (code == dxgi_masks[i].dxgi[0] || code == dxgi_masks[i].dxgi[1])
            return decode_masked(job, offset, &dxgi_masks[i].format);
    return scb_fail(job->err, SCB_ERR_UNSUPPORTED,
                    is_dx10 ? "its DXGI format %u is not supported"
                            : "its DDS format 0x%08x is not supported",
                    code);
}
