/* The first image of a TIFF file. libtiff's RGBA interface has no floats and multiplies colours by
 * alpha, so it only gets the rarer kinds: palettes, inks, YCbCr and odd depths. */
#include "base/half.h"
#include "import/module.h"
#include "import/modules/image_module.h"

#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>

typedef struct tiff_reader {
    module_image *image;
    uint64_t at;
    TIFF *tiff;
    uint16_t bits;
    uint16_t sample_count;
    uint16_t photometric;
    uint16_t orientation;
    bool is_planar;
    bool has_alpha;
    bool is_premultiplied;
    uint32_t piece_width; /* Of a tile or a strip. */
    uint32_t piece_height;
} tiff_reader;

static tmsize_t on_read(thandle_t handle, void *out, tmsize_t wanted)
{
    tiff_reader *reader = handle;
    if (wanted <= 0 || reader->at >= reader->image->size_bytes)
        return 0;
    uint64_t left = reader->image->size_bytes - reader->at;
    uint64_t size = (uint64_t)wanted < left ? (uint64_t)wanted : left;
    memcpy(out, reader->image->bytes + reader->at, size);
    reader->at += size;
    return (tmsize_t)size;
}

static toff_t on_size(thandle_t handle)
{
    return ((const tiff_reader *)handle)->image->size_bytes;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int from)
{
    tiff_reader *reader = handle;
    if (from != SEEK_SET)
        offset += from == SEEK_CUR ? reader->at : on_size(handle);
    return reader->at = offset;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* Warnings come without an image. Returning 1 keeps the library from printing. */
__attribute__((format(printf, 4, 0))) static int
on_message(TIFF *tiff, void *user, const char *part, const char *format, va_list arguments)
{
    (void)tiff;
    (void)part;
    module_image *image = user;
    if (image)
        vsnprintf(image->fault, sizeof image->fault, format, arguments);
    return 1;
}

static bool refuse(const tiff_reader *reader, const char *reason)
{
    snprintf(reader->image->fault, sizeof reader->image->fault, "%s", reason);
    return false;
}

static size_t colour_count(const tiff_reader *reader)
{
    return reader->photometric == PHOTOMETRIC_RGB ? 3 : 1;
}

static bool read_header(tiff_reader *reader)
{
    TIFF *tiff = reader->tiff;
    uint32_t width = 0, height = 0;
    uint16_t type = 0, planes = 0, extra_count = 0, *extras = NULL;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &reader->bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &reader->sample_count);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &type);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planes);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &reader->orientation);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    if (!TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &reader->photometric))
        reader->photometric = reader->sample_count < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    reader->is_planar = planes == PLANARCONFIG_SEPARATE;
    reader->has_alpha = reader->sample_count > colour_count(reader);
    reader->is_premultiplied = extra_count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    reader->piece_width = width;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &reader->piece_height);
    reader->piece_height = reader->piece_height < height ? reader->piece_height : height;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &reader->piece_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &reader->piece_height);
    }
    reader->image->width = width;
    reader->image->height = height;
    reader->image->is_float = type == SAMPLEFORMAT_IEEEFP;
    uint64_t piece = (uint64_t)reader->piece_width * reader->piece_height;
    if (piece == 0 || reader->sample_count > 16 ||
        (TIFFIsTiled(tiff) && piece > reader->image->max_texel_count))
        return refuse(reader, "its tiles or its channels are empty or past the limit");
    if (reader->orientation > ORIENTATION_BOTLEFT)
        return refuse(reader, "its rows are stored as columns");
    return type != SAMPLEFORMAT_INT || refuse(reader, "its samples are signed integers");
}

static bool has_plain_samples(const tiff_reader *reader)
{
    return (reader->photometric == PHOTOMETRIC_RGB ||
            reader->photometric == PHOTOMETRIC_MINISBLACK) &&
           reader->sample_count >= colour_count(reader) &&
           (reader->bits == 16 || reader->bits == (reader->image->is_float ? 32 : 8));
}

static void put_sample(const tiff_reader *reader, const void *piece, size_t from, size_t to)
{
    void *out = reader->image->texels;
    const uint16_t *shorts = piece;
    if (reader->image->is_float)
        ((float *)out)[to] =
            reader->bits == 16 ? scb_half_to_float(shorts[from]) : ((const float *)piece)[from];
    else
        ((uint8_t *)out)[to] = reader->bits == 16 ? (uint8_t)((shorts[from] + 128) / 257)
                                                  : ((const uint8_t *)piece)[from];
}

static void copy_piece(const tiff_reader *reader, const void *piece, size_t left, size_t top,
                       size_t sample)
{
    size_t width = (size_t)reader->image->width, height = (size_t)reader->image->height;
    size_t stride = reader->is_planar ? 1 : reader->sample_count;
    size_t channel = sample < colour_count(reader) ? sample : 3;
    bool flips_y = reader->orientation >= ORIENTATION_BOTRIGHT;
    bool flips_x =
        reader->orientation == ORIENTATION_TOPRIGHT || reader->orientation == ORIENTATION_BOTRIGHT;
    for (size_t y = top; y < height && y < top + reader->piece_height; y++)
        for (size_t x = left; x < width && x < left + reader->piece_width; x++) {
            size_t from = ((y - top) * reader->piece_width + x - left) * stride;
            size_t to = (flips_y ? height - 1 - y : y) * width + (flips_x ? width - 1 - x : x);
            put_sample(reader, piece, from + (reader->is_planar ? 0 : sample), 4 * to + channel);
        }
}

static bool read_pieces(const tiff_reader *reader, void *piece)
{
    TIFF *tiff = reader->tiff;
    uint16_t sample_count = (uint16_t)(colour_count(reader) + reader->has_alpha);
    for (uint32_t top = 0; top < reader->image->height; top += reader->piece_height)
        for (uint32_t left = 0; left < reader->image->width; left += reader->piece_width)
            for (uint16_t sample = 0; sample < sample_count; sample++) {
                if ((sample == 0 || reader->is_planar) &&
                    (TIFFIsTiled(tiff)
                         ? TIFFReadTile(tiff, piece, left, top, 0, sample)
                         : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, sample), piece,
                                                -1)) < 0)
                    return false;
                copy_piece(reader, piece, left, top, sample);
            }
    return true;
}

/* Spreads grey, and makes alpha straight. */
static void complete_texels(const tiff_reader *reader)
{
    size_t count = (size_t)(reader->image->width * reader->image->height);
    bool is_grey = colour_count(reader) == 1,
         divides = reader->has_alpha && reader->is_premultiplied;
    for (size_t i = 0; reader->image->is_float && i < count; i++) {
        float *texel = (float *)reader->image->texels + 4 * i;
        texel[3] = reader->has_alpha ? texel[3] : 1;
        for (size_t k = 3; k-- > 0;)
            texel[k] = texel[is_grey ? 0 : k] / (divides && texel[3] > 0 ? texel[3] : 1);
    }
    for (size_t i = 0; !reader->image->is_float && i < count; i++) {
        uint8_t *texel = (uint8_t *)reader->image->texels + 4 * i;
        uint32_t alpha = texel[3] = reader->has_alpha ? texel[3] : 255;
        for (size_t k = 3; k-- > 0;) {
            uint32_t value = texel[is_grey ? 0 : k];
            if (divides && alpha > 0)
                value = value < alpha ? (255 * value + alpha / 2) / alpha : 255;
            texel[k] = (uint8_t)value;
        }
    }
}

static bool read_texels(const tiff_reader *reader)
{
    module_image *image = reader->image;
    if (!has_plain_samples(reader))
        return image->is_float ? refuse(reader, "its floats are not grey or RGB of 16 or 32 bits")
                               : TIFFReadRGBAImageOriented(reader->tiff, (uint32_t)image->width,
                                                           (uint32_t)image->height, image->texels,
                                                           ORIENTATION_TOPLEFT, 1);
    size_t size = (size_t)reader->piece_width * reader->piece_height * reader->bits / 8 *
                  (reader->is_planar ? 1 : reader->sample_count);
    if ((tmsize_t)size != (TIFFIsTiled(reader->tiff) ? TIFFTileSize : TIFFStripSize)(reader->tiff))
        return refuse(reader, "its tiles have depth or subsampling");
    void *piece = calloc(size, 1);
    image->is_out_of_memory = !piece;
    bool is_read = piece && read_pieces(reader, piece);
    free(piece);
    if (is_read)
        complete_texels(reader);
    return is_read;
}

static bool read_tiff(module_image *image)
{
    tiff_reader reader = {.image = image};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    image->is_out_of_memory = !options;
    if (!options)
        return false;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_message, image);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_message, NULL);
    /* A file that is open for reading is never written. */
    reader.tiff = TIFFClientOpenExt("image", "rm", &reader, on_read, on_read, on_seek, on_close,
                                    on_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!reader.tiff)
        return false;
    bool is_read = read_header(&reader) && (!image->texels || read_texels(&reader));
    TIFFClose(reader.tiff);
    return is_read;
}

MODULE_EXPORT const image_functions tiff_module = {read_tiff};
