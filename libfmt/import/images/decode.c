/* Image files to RGBA. Gamma chunks and colour profiles are ignored: a texture's use decides. */
#include "import/images/picture.h"

#include <ctype.h>
#include <png.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#ifdef SCB_HAVE_JPEG
#include <jpeglib.h>

#include <jerror.h>
#endif
#ifdef SCB_HAVE_STB
#include <stb_image.h>
#endif

typedef struct decoding {
    const uint8_t *bytes;
    size_t size;
    size_t at;
    bool header_only;
    bool overran;
    picture *out;
} decoding;

static bool fail(picture *out, const char *reason)
{
    snprintf(out->error, sizeof out->error, "%s", reason);
    return false;
}

static bool set_size(picture *out, int64_t width, int64_t height)
{
    if (width <= 0 || height <= 0)
        return fail(out, "it has no texels");
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE || width * height > IMAGE_MAX_TEXELS) {
        snprintf(out->error, sizeof out->error,
                 "%lld x %lld is past the limit of %u a side and %u texels", (long long)width,
                 (long long)height, IMAGE_MAX_SIDE, IMAGE_MAX_TEXELS);
        return false;
    }
    out->width = (uint32_t)width;
    out->height = (uint32_t)height;
    return true;
}

static uint8_t *row_of(const picture *image, size_t y)
{
    return (uint8_t *)image->texels + y * image->width * picture_texel_bytes(image);
}

static void on_png_error(png_structp png, const char *message)
{
    picture *out = png_get_error_ptr(png);
    snprintf(out->error, sizeof out->error, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_png_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

/* The library reports a lack of memory as it does damage. */
static png_voidp on_png_allocate(png_structp png, png_alloc_size_t size)
{
    picture *out = png_get_mem_ptr(png);
    void *block = malloc(size);
    out->out_of_memory = out->out_of_memory || !block;
    return block;
}

static void on_png_read(png_structp png, png_bytep out, size_t size)
{
    decoding *job = png_get_io_ptr(png);
    if (size > job->size - job->at)
        png_error(png, "truncated");
    memcpy(out, job->bytes + job->at, size);
    job->at += size;
}

static bool read_png(decoding *job, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, job, on_png_read);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    if (!set_size(job->out, png_get_image_width(png, info), png_get_image_height(png, info)))
        return false;
    if (job->header_only)
        return true;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
    int pass_count = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!picture_allocate(job->out))
        return false;
    for (int pass = 0; pass < pass_count; pass++)
        for (size_t y = 0; y < job->out->height; y++)
            png_read_row(png, row_of(job->out, y), NULL);
    return true;
}

static bool decode_png(decoding *job)
{
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, job->out, on_png_error,
                                               on_png_warning, job->out, on_png_allocate, NULL);
    png_infop info = png_create_info_struct(png);
    job->out->out_of_memory = !info;
    bool decoded = info && read_png(job, png, info);
    png_destroy_read_struct(&png, &info, NULL);
    return decoded;
}

#ifdef SCB_HAVE_JPEG
/* Each scan of a progressive file costs a pass over the image, however few bytes it has. */
#define MAX_JPEG_SCANS 100

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    picture *out;
} jpeg_reader;

static void on_jpeg_error(j_common_ptr jpeg)
{
    jpeg_reader *reader = (jpeg_reader *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    snprintf(reader->out->error, sizeof reader->out->error, "unreadable JPEG: %.150s", message);
    reader->out->out_of_memory = jpeg->err->msg_code == JERR_OUT_OF_MEMORY;
    longjmp(reader->escape, 1);
}

/* After these warnings the library would make up the missing texels. */
static void on_jpeg_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_jpeg_error(jpeg);
}

static void on_jpeg_progress(j_common_ptr jpeg)
{
    jpeg_reader *reader = (jpeg_reader *)jpeg;
    if (reader->jpeg.input_scan_number > MAX_JPEG_SCANS) {
        snprintf(reader->out->error, sizeof reader->out->error, "past the limit of %d JPEG scans",
                 MAX_JPEG_SCANS);
        longjmp(reader->escape, 1);
    }
}

/* Adobe's programs, which write nearly all such files, store the inks inverted. */
static void inks_to_rgba(uint8_t *texels, size_t count)
{
    for (uint8_t *texel = texels; texel < texels + 4 * count; texel += 4) {
        for (int i = 0; i < 3; i++)
            texel[i] = (uint8_t)((texel[i] * texel[3] + 127) / 255);
        texel[3] = 255;
    }
}

static bool read_jpeg(const decoding *job, jpeg_reader *reader)
{
    j_decompress_ptr jpeg = &reader->jpeg;
    if (setjmp(reader->escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &reader->progress;
    jpeg_mem_src(jpeg, job->bytes, job->size);
    jpeg_read_header(jpeg, TRUE);
    if (!set_size(job->out, jpeg->image_width, jpeg->image_height))
        return false;
    if (job->header_only)
        return true;
    if (jpeg->out_color_space != JCS_CMYK)
        jpeg->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    if (!picture_allocate(job->out))
        return false;
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){row_of(job->out, jpeg->output_scanline)}, 1);
    if (jpeg->out_color_space == JCS_CMYK)
        inks_to_rgba(job->out->texels, picture_texel_count(job->out));
    return true;
}

static bool decode_jpeg(decoding *job)
{
    jpeg_reader reader = {.progress.progress_monitor = on_jpeg_progress, .out = job->out};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = on_jpeg_error;
    reader.errors.emit_message = on_jpeg_message;
    bool decoded = read_jpeg(job, &reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return decoded;
}
#else
static bool decode_jpeg(decoding *job)
{
    return fail(job->out, "JPEG needs a build with the package libjpeg-dev");
}
#endif

/* TGA has no signature, so its header must be plausible throughout. */
static bool is_tga(const uint8_t *bytes, size_t size)
{
    if (size < 18 || bytes[1] > 1 || bytes[17] >= 64)
        return false;
    int kind = bytes[2] & ~8;
    int bits = bytes[16];
    return kind >= 1 && kind <= 3 && (bits == 15 || (bits % 8 == 0 && bits >= 8 && bits <= 32));
}

#ifdef SCB_HAVE_STB
/* stb_image does not notice the end of its input. Line ends stop each of its loops. */
static int on_stb_read(void *user, char *out, int wanted)
{
    decoding *job = user;
    size_t size = job->size - job->at < (size_t)wanted ? job->size - job->at : (size_t)wanted;
    memcpy(out, job->bytes + job->at, size);
    memset(out + size, '\n', (size_t)wanted - size);
    job->at += size;
    job->overran = job->overran || (size == 0 && wanted > 0);
    return size ? (int)size : wanted;
}

static void on_stb_skip(void *user, int count)
{
    decoding *job = user;
    job->at = (size_t)count < job->size - job->at ? job->at + (size_t)count : job->size;
}

static int on_stb_end(void *user)
{
    const decoding *job = user;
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

static bool decode_with_stb(decoding *job)
{
    const stbi_io_callbacks input = {on_stb_read, on_stb_skip, on_stb_end};
    picture *out = job->out;
    int width = 0;
    int height = 0;
    int channels = 0;
    out->is_float = job->bytes[0] == '#' && job->bytes[1] == '?';
    int head_size = job->size < 65536 ? (int)job->size : 65536;
    if (!stbi_info_from_memory(job->bytes, head_size, &width, &height, &channels))
        return fail(out, "damaged, or an unsupported kind of TGA, BMP or HDR");
    if (!set_size(out, width, llabs(height)))
        return false;
    /* No run-length code of these formats packs more texels into a byte. */
    if (picture_texel_count(out) > 64 * job->size)
        return fail(out, "truncated");
    if (job->header_only)
        return true;
    if (out->is_float)
        out->texels = stbi_loadf_from_callbacks(&input, job, &width, &height, &channels, 4);
    else
        out->texels = stbi_load_from_callbacks(&input, job, &width, &height, &channels, 4);
    if (job->overran)
        return fail(out, "truncated");
    if (!out->texels || (uint32_t)width != out->width || (uint32_t)height != out->height) {
        out->out_of_memory = !out->texels && strcmp(stbi_failure_reason(), "outofmem") == 0;
        return fail(out, "damaged, or an unsupported kind of TGA, BMP or HDR");
    }
    if (is_tga(job->bytes, job->size))
        ignore_unused_alpha(out);
    return true;
}
#else
static bool decode_with_stb(decoding *job)
{
    return fail(job->out, "TGA, BMP and HDR need a build with the package libstb-dev");
}
#endif

static bool read_pfm_number(decoding *job, double *out)
{
    while (job->at < job->size && isspace(job->bytes[job->at]))
        job->at++;
    const char *text = (const char *)job->bytes;
    const char *end = parse_double(text + job->at, text + job->size, out);
    job->at = end ? (size_t)(end - text) : job->size;
    return job->at < job->size && *out >= -1e9 && *out <= 1e9;
}

/* Rows run from the bottom. The scale's sign gives the byte order: negative is little-endian. */
static bool decode_pfm(decoding *job)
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
        return fail(out, "damaged PFM header");
    if (!set_size(out, (int64_t)width, (int64_t)height))
        return false;
    size_t data_bytes = picture_texel_count(out) * channels * sizeof(float);
    if (data_bytes >= job->size - job->at)
        return fail(out, "truncated");
    if (job->header_only)
        return true;
    if (!picture_allocate(out))
        return false;
    bool ends_in_crlf = job->bytes[job->at] == '\r' && data_bytes + 2 <= job->size - job->at;
    const uint8_t *at = job->bytes + job->at + (ends_in_crlf ? 2 : 1);
    for (size_t y = out->height; y-- > 0;) {
        float *texel = (float *)row_of(out, y);
        for (size_t x = 0; x < out->width; x++, texel += 4, at += channels * sizeof(float)) {
            for (size_t i = 0; i < 3; i++) {
                uint32_t bits;
                memcpy(&bits, at + i % channels * sizeof bits, sizeof bits);
                bits = scale < 0 ? bits : __builtin_bswap32(bits);
                memcpy(&texel[i], &bits, sizeof bits);
                texel[i] *= (float)(scale < 0 ? -scale : scale);
            }
            texel[3] = 1;
        }
    }
    return true;
}

static bool starts_with(const decoding *job, const char *magic)
{
    return job->size >= strlen(magic) && memcmp(job->bytes, magic, strlen(magic)) == 0;
}

bool picture_decode(const uint8_t *bytes, size_t size_bytes, bool header_only, picture *out)
{
    *out = (picture){0};
    decoding job = {.bytes = bytes, .size = size_bytes, .header_only = header_only, .out = out};
    bool decoded = false;
    if (starts_with(&job, "\x89PNG"))
        decoded = decode_png(&job);
    else if (starts_with(&job, "\xff\xd8\xff"))
        decoded = decode_jpeg(&job);
    else if (starts_with(&job, "PF") || starts_with(&job, "Pf"))
        decoded = decode_pfm(&job);
    else if (starts_with(&job, "BM") || starts_with(&job, "#?R") || is_tga(bytes, size_bytes))
        decoded = decode_with_stb(&job);
    else
        fail(out, "it is not a PNG, JPEG, TGA, BMP, HDR or PFM image");
    if (!decoded) {
        free(out->texels);
        out->texels = NULL;
    }
    return decoded;
}
