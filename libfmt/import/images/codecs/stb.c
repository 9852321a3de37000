/* TGA, BMP and Radiance HDR, through stb_image. */
#include "import/images/codecs/codec.h"

/* TGA has no signature, so its header must be plausible throughout. */
bool image_is_tga(const uint8_t *bytes, size_t size)
{
    if (size < 18 || bytes[1] > 1 || bytes[17] >= 64)
        return false;
    int kind = bytes[2] & ~8;
    int bits = bytes[16];
    return kind >= 1 && kind <= 3 && (bits == 15 || (bits % 8 == 0 && bits >= 8 && bits <= 32));
}

#ifdef SCB_HAVE_STB
#include <stb_image.h>

typedef struct stb_input {
    const uint8_t *bytes;
    size_t size;
    size_t at;
    bool overran;
} stb_input;

/* stb_image does not notice the end of its input. Line ends stop each of its loops. */
static int on_stb_read(void *user, char *out, int wanted)
{
    stb_input *job = user;
    size_t size = job->size - job->at < (size_t)wanted ? job->size - job->at : (size_t)wanted;
    memcpy(out, job->bytes + job->at, size);
    memset(out + size, '\n', (size_t)wanted - size);
    job->at += size;
    job->overran = job->overran || (size == 0 && wanted > 0);
    return size ? (int)size : wanted;
}

static void on_stb_skip(void *user, int count)
{
    stb_input *job = user;
    job->at = (size_t)count < job->size - job->at ? job->at + (size_t)count : job->size;
}

static int on_stb_end(void *user)
{
    const stb_input *job = user;
    return job->at == job->size;
}

/* Many programs write 32-bit TGAs and leave the fourth byte zero. */
static void ignore_unused_alpha(picture *image)
{
    uint8_t *texels = image->texels;
    for (size_t i = 0; i < picture_texel_count(image); i++)
        if (texels[4 * i + 3] != 0)
            return;
    for (size_t i = 0; i < picture_texel_count(image); i++)
        texels[4 * i + 3] = 255;
}

/* A program that uses stb_image itself may have told it to flip every image, as OpenGL programs
 * do. The option cannot be read, and is not ours to set, so a tiny image reveals it. */
static scb_status undo_flip(const image_decoding *job)
{
    static const uint8_t black_over_white[] = {
        [2] = 3, [12] = 1, [14] = 2, [16] = 8, [17] = 0x20, [18] = 0, [19] = 255};
    int width = 0;
    int height = 0;
    uint8_t *probe =
        stbi_load_from_memory(black_over_white, sizeof black_over_white, &width, &height, NULL, 1);
    if (!probe)
        return scb_fail_memory(job->err);
    bool flipped = probe[0] != 0;
    stbi_image_free(probe);
    const picture *image = job->out;
    for (size_t y = 0; flipped && y < image->height / 2; y++) {
        uint8_t *upper = picture_row(image, y);
        uint8_t *lower = picture_row(image, image->height - 1 - y);
        for (size_t i = 0; i < image->width * picture_texel_bytes(image); i++) {
            uint8_t byte = upper[i];
            upper[i] = lower[i];
            lower[i] = byte;
        }
    }
    return SCB_OK;
}

scb_status image_decode_with_stb(image_decoding *job)
{
    const stbi_io_callbacks calls = {on_stb_read, on_stb_skip, on_stb_end};
    stb_input input = {.bytes = job->bytes, .size = job->size};
    picture *out = job->out;
    int width = 0;
    int height = 0;
    int channels = 0;
    out->is_float = job->bytes[0] == '#' && job->bytes[1] == '?';
    int head_size = job->size < 65536 ? (int)job->size : 65536;
    if (!stbi_info_from_memory(job->bytes, head_size, &width, &height, &channels))
        return image_fail(job, "damaged, or an unsupported kind of TGA, BMP or HDR");
    SCB_TRY(image_set_size(job, width, llabs(height)));
    /* No run-length code of these formats packs more texels into a byte. */
    if (picture_texel_count(out) > 64 * job->size)
        return image_fail(job, "truncated");
    if (job->header_only)
        return SCB_OK;
    if (out->is_float)
        out->texels = stbi_loadf_from_callbacks(&calls, &input, &width, &height, &channels, 4);
    else
        out->texels = stbi_load_from_callbacks(&calls, &input, &width, &height, &channels, 4);
    if (input.overran)
        return image_fail(job, "truncated");
    const char *reason = out->texels ? NULL : stbi_failure_reason();
    if (reason && strcmp(reason, "outofmem") == 0)
        return scb_fail_memory(job->err);
    if (!out->texels || (uint32_t)width != out->width || (uint32_t)height != out->height)
        return image_fail(job, "damaged, or an unsupported kind of TGA, BMP or HDR");
    if (image_is_tga(job->bytes, job->size))
        ignore_unused_alpha(out);
    return undo_flip(job);
}
#else
scb_status image_decode_with_stb(image_decoding *job)
{
    return image_fail(job, "TGA, BMP and HDR need a build with the package libstb-dev");
}
#endif
