#include "io/png.h"

#include "base/error.h"

#include <png.h>
#include <string.h>
#include <zlib.h>

static void on_error(png_structp png, const char *message)
{
    scb_fail(png_get_error_ptr(png), SCB_ERR_MEMORY, "cannot encode a PNG: %s", message);
    png_longjmp(png, 1);
}

/* Without it, libpng prints. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void on_write(png_structp png, png_bytep bytes, size_t size)
{
    scb_png *file = png_get_io_ptr(png);
    if (!SCB_RESERVE(file, size))
        png_error(png, "out of memory");
    memcpy(file->items + file->count, bytes, size);
    file->count += size;
}

static bool has_alpha(const scb_png_pixels *pixels)
{
    size_t count = (size_t)pixels->width * pixels->height;
    for (size_t i = 0; pixels->channel_count == 4 && i < count; i++)
        if (pixels->bytes[4 * i + 3] != 255)
            return true;
    return false;
}

static scb_status write_rows(png_structp png, png_infop info, const scb_png_pixels *pixels)
{
    if (setjmp(png_jmpbuf(png)))
        return SCB_ERR_MEMORY;
    int type = has_alpha(pixels) ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* The defaults try every filter and search for matches, which is several times slower. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_set_IHDR(png, info, pixels->width, pixels->height, 8, type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    if (type == PNG_COLOR_TYPE_RGB && pixels->channel_count == 4)
        png_set_filler(png, 0, PNG_FILLER_AFTER);
    for (size_t y = 0; y < pixels->height; y++)
        png_write_row(png, pixels->bytes + y * pixels->width * pixels->channel_count);
    png_write_end(png, info);
    return SCB_OK;
}

scb_status scb_encode_png(const scb_png_pixels *pixels, scb_png *out, scb_error *err)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, out, on_write, NULL);
    scb_status status = info ? write_rows(png, info, pixels) : scb_fail_memory(err);
    png_destroy_write_struct(&png, &info);
    return status;
}
