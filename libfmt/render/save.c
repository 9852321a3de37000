/* Writing a picture: its 8-bit pixels as PNG, or its floats as OpenEXR or PFM. Both of those are a
 * short header and plain rows here, which needs no library. The host is little-endian, as they are.
 */
#include "base/error.h"
#include "base/text.h"
#include "io/png.h"

#include <sceneblob/file.h>
#include <sceneblob/render.h>

#include <stdio.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 512, EXR_FLOAT = 2, EXR_BYTES_PER_ROW = 16 };

static uint8_t *put(uint8_t *at, const void *bytes, size_t size_bytes)
{
    memcpy(at, bytes, size_bytes);
    return at + size_bytes;
}

static uint8_t *put_attribute(uint8_t *at, const char *name, const char *type, const void *value,
                              uint32_t size_bytes)
{
    at = put(at, name, strlen(name) + 1);
    at = put(at, type, strlen(type) + 1);
    return put(put(at, &size_bytes, sizeof size_bytes), value, size_bytes);
}

/* Of a single part of uncompressed scan lines. */
static uint8_t *put_exr_header(uint8_t *at, const scb_picture *picture)
{
    /* Each is a name, a type, four bytes of flags, and the sampling in x and y. A zero ends them.
     */
    uint8_t channels[3 * 18 + 1] = {0};
    for (size_t k = 0; k < 3; k++) {
        channels[18 * k] = (uint8_t) "BGR"[k];
        put(&channels[18 * k + 2], (const uint32_t[]){EXR_FLOAT, 0, 1, 1}, 16);
    }
    const uint32_t window[4] = {0, 0, picture->width - 1, picture->height - 1};
    const uint8_t zeros[8] = {0};
    const float one = 1;
    at = put(at, (const uint32_t[]){20000630, 2}, 8);
    at = put_attribute(at, "channels", "chlist", channels, sizeof channels);
    at = put_attribute(at, "compression", "compression", zeros, 1);
    at = put_attribute(at, "dataWindow", "box2i", window, sizeof window);
    at = put_attribute(at, "displayWindow", "box2i", window, sizeof window);
    at = put_attribute(at, "lineOrder", "lineOrder", zeros, 1);
    at = put_attribute(at, "pixelAspectRatio", "float", &one, sizeof one);
    at = put_attribute(at, "screenWindowCenter", "v2f", zeros, 8);
    at = put_attribute(at, "screenWindowWidth", "float", &one, sizeof one);
    return put(at, zeros, 1);
}

/* This and the next return the end of the file. */
static uint8_t *put_exr(uint8_t *start, const scb_picture *picture)
{
    uint8_t *offsets = put_exr_header(start, picture);
    uint8_t *at = offsets + picture->height * sizeof(uint64_t);
    for (uint32_t y = 0; y < picture->height; y++) {
        offsets = put(offsets, &(uint64_t){(uint64_t)(at - start)}, sizeof(uint64_t));
        at = put(at, (const uint32_t[]){y, picture->width * 3 * (uint32_t)sizeof(float)}, 8);
        const float *row = picture->linear + (size_t)y * picture->width * 3;
        for (size_t channel = 3; channel-- > 0;)
            for (size_t x = 0; x < picture->width; x++)
                at = put(at, &row[3 * x + channel], sizeof(float));
    }
    return at;
}

/* Rows run from the bottom, and a negative scale means little-endian. */
static uint8_t *put_pfm(uint8_t *at, const scb_picture *picture)
{
    at += snprintf((char *)at, MAX_HEADER_BYTES, "PF\n%u %u\n-1.0\n", picture->width,
                   picture->height);
    size_t row_floats = (size_t)picture->width * 3;
    for (uint32_t y = picture->height; y-- > 0;)
        at = put(at, picture->linear + y * row_floats, row_floats * sizeof(float));
    return at;
}

static scb_status save_floats(const scb_picture *picture, const char *path, scb_error *err)
{
    if (!picture->linear)
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s needs a picture drawn with SCB_RENDER_LINEAR",
                        path);
    size_t row_bytes = (size_t)picture->width * 3 * sizeof(float) + EXR_BYTES_PER_ROW;
    uint8_t *file = scb_allocate(picture->height + MAX_HEADER_BYTES / EXR_BYTES_PER_ROW, row_bytes);
    if (!file)
        return scb_fail_memory(err);
    uint8_t *end = scb_ends_with(path, ".exr") ? put_exr(file, picture) : put_pfm(file, picture);
    scb_status status = scb_write_file(path, file, (size_t)(end - file), err);
    free(file);
    return status;
}

scb_status scb_save_picture(const scb_picture *picture, const char *path, scb_error *err)
{
    if (!picture || !picture->srgb || !picture->width || !picture->height || !path)
        return scb_fail(err, SCB_ERR_ARGUMENT, "scb_save_picture needs pixels and a path");
    if (scb_ends_with(path, ".exr") || scb_ends_with(path, ".pfm"))
        return save_floats(picture, path, err);
    scb_png png = {0};
    scb_png_pixels pixels = {picture->srgb, picture->width, picture->height, 3};
    scb_status status = scb_encode_png(&pixels, &png, err);
    if (status == SCB_OK)
        status = scb_write_file(path, png.items, png.count, err);
    free(png.items);
    return status;
}
