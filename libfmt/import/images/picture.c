/* Resampling, channel composition and height fields. Values are blended as they are stored. */
#include "import/images/picture.h"

#include "base/colour.h"

#include <math.h>
#include <stdlib.h>

/* From black to white, a height field rises by this share of its width. */
#define BUMP_HEIGHT (1.0F / 256)
/* What JPEG may add to a grey image's colours. */
#define GREY_TOLERANCE (10.0F / 255)

static inline float get(const picture *image, size_t texel, size_t channel)
{
    if (image->is_float)
        return ((const float *)image->texels)[4 * texel + channel];
    return (float)((const uint8_t *)image->texels)[4 * texel + channel] * (1.0F / 255);
}

static inline void put(picture *image, size_t texel, size_t channel, float value)
{
    float unit = value > 0 ? (value < 1 ? value : 1) : 0;
    if (image->is_float)
        ((float *)image->texels)[4 * texel + channel] = value;
    else
        ((uint8_t *)image->texels)[4 * texel + channel] = (uint8_t)((unsigned)(unit * 510 + 1) / 2);
}

static inline float get_part(const picture *image, size_t texel, image_part part)
{
    if (part != IMAGE_GREY)
        return get(image, texel, part);
    return (get(image, texel, 0) + get(image, texel, 1) + get(image, texel, 2)) * (1.0F / 3);
}

bool picture_allocate(picture *image)
{
    image->blocks.bytes = NULL;
    image->texels = scb_allocate(picture_texel_count(image), picture_texel_bytes(image));
    return image->texels != NULL;
}

/* The two source texels around a target texel's centre, along one axis. */
typedef struct taps {
    size_t first;
    size_t second;
    float blend;
} taps;

static inline taps find_taps(size_t target, float ratio, size_t source_size)
{
    float at = ((float)target + 0.5F) * ratio - 0.5F;
    size_t first = at > 0 ? (size_t)at : 0;
    return (taps){first, first + 1 < source_size ? first + 1 : first,
                  at > 0 ? at - (float)first : 0};
}

static inline float blend_row(const picture *image, size_t y, taps x, image_part part)
{
    float first = get_part(image, y * image->width + x.first, part);
    return first + x.blend * (get_part(image, y * image->width + x.second, part) - first);
}

static void copy_part(picture *image, size_t channel, const picture *source, image_part part,
                      float invert)
{
    float bias = invert != 0 ? 1 : 0;
    float gain = invert != 0 ? -invert : 1;
    if (image->width == source->width && image->height == source->height) {
        for (size_t i = 0; i < picture_texel_count(image); i++)
            put(image, i, channel, bias + gain * get_part(source, i, part));
        return;
    }
    float x_ratio = (float)source->width / (float)image->width;
    float y_ratio = (float)source->height / (float)image->height;
    for (size_t y = 0; y < image->height; y++) {
        taps rows = find_taps(y, y_ratio, source->height);
        for (size_t x = 0; x < image->width; x++) {
            taps columns = find_taps(x, x_ratio, source->width);
            float upper = blend_row(source, rows.first, columns, part);
            float lower = blend_row(source, rows.second, columns, part);
            put(image, y * image->width + x, channel,
                bias + gain * (upper + rows.blend * (lower - upper)));
        }
    }
}

bool picture_resize(picture *image, uint32_t width, uint32_t height)
{
    picture old = *image;
    if (old.texels && old.width == width && old.height == height)
        return true;
    image->width = width;
    image->height = height;
    bool allocated = picture_allocate(image);
    for (size_t channel = 0; allocated && old.texels && channel < 4; channel++)
        copy_part(image, channel, &old, (image_part)channel, 0);
    for (size_t i = 0; allocated && !old.texels && i < 4 * picture_texel_count(image); i++)
        put(image, 0, i, 1);
    free(old.texels);
    return allocated;
}

bool picture_to_linear(picture *image, bool is_srgb)
{
    if (image->is_float)
        return true;
    float linear[256];
    for (int i = 0; i < 256; i++)
        linear[i] = (float)(is_srgb ? scb_srgb_to_linear(i / 255.0) : i / 255.0);
    uint8_t *bytes = image->texels;
    image->is_float = true;
    bool allocated = picture_allocate(image);
    for (size_t i = 0; allocated && i < 4 * picture_texel_count(image); i++)
        put(image, 0, i, i % 4 == 3 ? (float)bytes[i] / 255 : linear[bytes[i]]);
    free(bytes);
    return allocated;
}

static void get_linear(const picture *image, size_t texel, const float curve[256], float out[4])
{
    const uint8_t *bytes = image->texels;
    for (size_t i = 0; i < 4; i++)
        out[i] = image->is_float || i == 3 ? get(image, texel, i) : curve[bytes[4 * texel + i]];
}

void picture_convert(picture *image, const picture *second, const image_conversion *how,
                     bool to_srgb)
{
    /* Indexed by a square root, which spreads the steps about as evenly as sRGB does. */
    enum { STEPS = 2048 };
    float curves[2][256], encoded[STEPS + 1];
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < 256; i++)
            curves[k][i] = (float)(how->is_srgb[k] ? scb_srgb_to_linear(i / 255.0) : i / 255.0);
    image->blocks.bytes = NULL;
    to_srgb = to_srgb && !image->is_float;
    for (int i = 0; to_srgb && i <= STEPS; i++)
        encoded[i] = (float)scb_linear_to_srgb((double)i * i / STEPS / STEPS);
    for (size_t at = 0; at < picture_texel_count(image); at++) {
        float texel[4], other[4] = {1, 1, 1, 1};
        get_linear(image, at, curves[0], texel);
        if (second->texels)
            get_linear(second, at, curves[1], other);
        how->formula(texel, other, how->constants);
        for (size_t i = 0; i < 4; i++) {
            float unit = texel[i] > 0 ? (texel[i] < 1 ? texel[i] : 1) : 0;
            put(image, at, i,
                to_srgb && i < 3 ? encoded[((unsigned)(sqrtf(unit) * 2 * STEPS) + 1) / 2]
                                 : texel[i]);
        }
    }
}

/* The number of texels at the start that are opaque, or a few less. */
static size_t count_opaque(const picture *image)
{
    enum { RUN = 256 };
    size_t count = 0;
    for (; !image->is_float && count + RUN <= picture_texel_count(image); count += RUN) {
        uint32_t common = UINT32_MAX;
        for (size_t i = 0; i < RUN; i++)
            common &= ((const uint32_t *)image->texels)[count + i];
        if (common >> 24 != 255)
            break;
    }
    return count;
}

void picture_classify_alpha(const picture *image, image_result *out)
{
    size_t count = picture_texel_count(image);
    size_t below_one = 0;
    size_t between = 0;
    const uint8_t *bytes = image->texels;
    for (size_t i = count_opaque(image); i < count; i++) {
        uint32_t alpha = bytes[4 * i + 3];
        if (image->is_float)
            alpha = (uint32_t)(255 * fmaxf(0, fminf(get(image, i, 3), 1)));
        below_one += alpha < 255;
        between += alpha >= 25 && alpha < 230;
    }
    out->transparent = below_one > 0;
    out->binary = between <= count / 5;
}

void picture_set_channel(picture *image, size_t channel, const picture *source,
                         const image_channel *how)
{
    image_part part = how->part;
    if (part == IMAGE_OPACITY) {
        image_result alpha;
        picture_classify_alpha(source, &alpha);
        part = alpha.transparent ? IMAGE_ALPHA : IMAGE_GREY;
    }
    image->blocks.bytes = NULL;
    copy_part(image, channel, source, part, how->invert);
}

/* A normal map is mostly blue. The mean is tested, so that a tinted height field is not one. */
static bool is_normal_map(const picture *image)
{
    double blue_excess = 0;
    for (size_t i = 0; i < picture_texel_count(image); i++)
        blue_excess += get(image, i, 2) - (get(image, i, 0) + get(image, i, 1)) / 2;
    return blue_excess > GREY_TOLERANCE * (double)picture_texel_count(image);
}

bool picture_bump_to_normals(picture *image)
{
    if (is_normal_map(image))
        return true;
    picture heights = *image;
    size_t width = image->width;
    size_t height = image->height;
    float gain = BUMP_HEIGHT * (float)width / 2;
    image->is_float = false;
    bool allocated = picture_allocate(image);
    for (size_t y = 0; allocated && y < height; y++) {
        size_t row = y * width;
        size_t above = (y + height - 1) % height * width;
        size_t below = (y + 1) % height * width;
        for (size_t x = 0; x < width; x++) {
            /* Green points to the top of the image, as in glTF. */
            float right =
                gain * (get_part(&heights, row + (x ? x : width) - 1, IMAGE_GREY) -
                        get_part(&heights, row + (x + 1 < width ? x + 1 : 0), IMAGE_GREY));
            float up = gain * (get_part(&heights, below + x, IMAGE_GREY) -
                               get_part(&heights, above + x, IMAGE_GREY));
            float half = 0.5F / sqrtf(right * right + up * up + 1);
            put(image, row + x, 0, 0.5F + half * right);
            put(image, row + x, 1, 0.5F + half * up);
            put(image, row + x, 2, 0.5F + half);
            put(image, row + x, 3, 1);
        }
    }
    free(heights.texels);
    return allocated;
}
