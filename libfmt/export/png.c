/* A scene's images as PNG files in memory. */
#include "export/export.h"

#include <math.h>
#include <png.h>
#include <string.h>
#include <zlib.h>

typedef enum image_use { UNUSED, AS_DATA, AS_COLOUR } image_use;

static void on_error(png_structp png, const char *message)
{
    (void)message;
    png_longjmp(png, 1);
}

static void on_write(png_structp png, png_bytep bytes, size_t size)
{
    png_file *file = png_get_io_ptr(png);
    if (!SCB_RESERVE(file, size))
        png_error(png, "out of memory");
    memcpy(file->items + file->count, bytes, size);
    file->count += size;
}

static bool is_opaque(const uint8_t *texels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (texels[4 * i + 3] != 255)
            return false;
    return true;
}

static bool write_rows(png_structp png, png_infop info, const scb_image *image,
                       const uint8_t *texels, png_file *out)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    bool opaque = is_opaque(texels, (size_t)image->width * image->height);
    png_set_write_fn(png, out, on_write, NULL);
    /* The defaults try every filter and search for matches, which is several times slower. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_set_IHDR(png, info, image->width, image->height, 8,
                 opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    if (opaque)
        png_set_filler(png, 0, PNG_FILLER_AFTER);
    for (size_t y = 0; y < image->height; y++)
        png_write_row(png, texels + 4 * y * image->width);
    png_write_end(png, info);
    return true;
}

static uint8_t *quantize(const float *values, size_t texel_count, image_use use)
{
    uint8_t *bytes = scb_allocate(texel_count, 4);
    for (size_t i = 0; bytes && i < 4 * texel_count; i++) {
        float value = export_clamp(values[i]);
        bytes[i] = (uint8_t)lrintf(
            255 * (use == AS_COLOUR && i % 4 != 3 ? export_linear_to_srgb(value) : value));
    }
    return bytes;
}

static bool encode(const export_job *job, const scb_image *image, image_use use, png_file *out)
{
    const void *texels = job->texels + image->first_word;
    uint8_t *quantized = NULL;
    if (image->format == SCB_TEXELS_RGBA32F)
        texels = quantized = quantize(texels, (size_t)image->width * image->height, use);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    bool written = texels && info && write_rows(png, info, image, texels, out);
    png_destroy_write_struct(&png, &info);
    free(quantized);
    return written;
}

static void find_uses(const export_job *job, image_use *uses)
{
    for (uint32_t i = 0; i < job->counts[SCB_TABLE_MATERIALS]; i++) {
        for (int slot = 0; slot < SCB_MAP_COUNT; slot++) {
            uint32_t texture = job->materials[i].textures[slot];
            if (texture == SCB_NONE)
                continue;
            uint32_t image = job->textures[texture].image;
            if (uses[image] == UNUSED && job->images[image].format == SCB_TEXELS_RGBA32F)
                cli_warning("image %s is clamped to 8 bits",
                            scb_get_name(job->scene, job->images[image].name));
            uses[image] =
                slot == SCB_MAP_BASE_COLOUR || slot == SCB_MAP_EMISSION ? AS_COLOUR : AS_DATA;
        }
    }
}

png_file *export_encode_images(export_job *job)
{
    size_t count = job->counts[SCB_TABLE_IMAGES];
    png_file *files = calloc(count + 1, sizeof *files);
    image_use *uses = calloc(count + 1, sizeof *uses);
    bool encoded = files && uses;
    if (encoded) {
        find_uses(job, uses);
#pragma omp parallel for schedule(dynamic) reduction(&& : encoded) num_threads(job->thread_count) if (count > 1)
        for (size_t i = 0; i < count; i++)
            encoded =
                encoded && (uses[i] == UNUSED || encode(job, &job->images[i], uses[i], &files[i]));
    }
    free(uses);
    if (export_need(job, encoded))
        return files;
    export_free_images(job, files);
    return NULL;
}

void export_free_images(const export_job *job, png_file *files)
{
    for (size_t i = 0; files && i < job->counts[SCB_TABLE_IMAGES]; i++)
        free(files[i].items);
    free(files);
}
