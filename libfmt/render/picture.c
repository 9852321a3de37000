#include "render/picture.h"

#include "cli.h"

#include <sceneblob/file.h>

#include <math.h>
#include <png.h>
#include <stdlib.h>

/* Values up to here are shown as they are. */
#define SHOULDER 0.65F
/* The traversal steps that the cost picture shows as white. */
#define WHITE_STEPS 100

static uint8_t to_byte(float value)
{
    return (uint8_t)(fminf(fmaxf(value, 0), 1) * 255 + 0.5F);
}

static float encode_srgb(float linear)
{
    return linear <= 0.0031308F ? 12.92F * linear : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
}

/* Bends bright colours towards white, as film does. */
static void roll_off(float colour[3])
{
    float peak = fmaxf(colour[0], fmaxf(colour[1], colour[2]));
    if (peak <= SHOULDER)
        return;
    float room = 1 - SHOULDER;
    float shown = 1 - room * room / (room + peak - SHOULDER);
    float saturation = 1 / (1 + 0.2F * (peak - shown));
    for (int k = 0; k < 3; k++)
        colour[k] = shown * (1 - saturation * (1 - colour[k] / peak));
}

static float shown_value(const render_frame *frame, const film_pixel *pixel, int channel,
                         double exposure)
{
    float samples = (float)frame->sample_count;
    if (frame->mode == MODE_NORMALS)
        return pixel->distance > 0 ? 0.5F + 0.5F * pixel->normal[channel] / samples : 0;
    if (frame->mode == MODE_COLOUR)
        return pixel->colour[channel] / samples;
    return (float)fmin((pixel->seen[channel] + pixel->scattered[channel]) * exposure / samples,
                       1e6);
}

void develop_film(const render_frame *frame, const film_pixel *film, double exposure, uint8_t *rgb)
{
    for (size_t i = 0; i < (size_t)frame->width * frame->height; i++) {
        float colour[3];
        for (int k = 0; k < 3; k++)
            colour[k] = shown_value(frame, &film[i], k, exposure);
        if (frame->mode == MODE_PATH)
            roll_off(colour);
        for (int k = 0; k < 3; k++)
            *rgb++ = to_byte(frame->mode == MODE_NORMALS ? colour[k] : encode_srgb(colour[k]));
    }
}

/* One channel, 0 to 1, of a pixel. Depth runs from white at `nearest` to dark grey, evenly in its
 * logarithm; cost from black through red and yellow to white, evenly in its square root. */
static float false_colour(uint32_t mode, const survey_pixel *pixel, int channel, float nearest,
                          float farthest)
{
    if (mode == MODE_COST)
        return 3 * sqrtf((float)pixel->steps / WHITE_STEPS) - (float)channel;
    if (pixel->placement == SCB_NONE)
        return 0;
    if (mode == MODE_DEPTH)
        return 1 - 0.85F * logf(pixel->distance / nearest) / fmaxf(logf(farthest / nearest), 1e-3F);
    /* Steps that no small multiple brings near a whole turn keep neighbours apart. */
    static const uint32_t steps[3] = {0xd1b54a33, 0xabc98389, 0x8cb92ba7};
    return 0.15F + 0.85F * (float)((pixel->placement + 1) * steps[channel] >> 24) / 255;
}

void paint_survey(const render_frame *frame, const survey_pixel *survey, uint8_t *rgb)
{
    size_t count = (size_t)frame->width * frame->height;
    float nearest = INFINITY, farthest = 0;
    for (size_t i = 0; i < count; i++) {
        if (survey[i].placement != SCB_NONE && survey[i].distance > 0) {
            nearest = fminf(nearest, survey[i].distance);
            farthest = fmaxf(farthest, survey[i].distance);
        }
    }
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            *rgb++ = to_byte(false_colour(frame->mode, &survey[i], k, nearest, farthest));
}

bool write_png(const char *path, const render_frame *frame, const uint8_t *rgb)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = frame->width,
                       .height = frame->height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t size_bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = malloc(size_bytes);
    scb_error err;
    int status = CLI_SUCCESS;
    if (!bytes)
        status = cli_error("out of memory");
    else if (!png_image_write_to_memory(&image, bytes, &size_bytes, 0, rgb, 0, NULL))
        status = cli_error("cannot encode the picture: %s", image.message);
    else if (scb_write_file(path, bytes, size_bytes, &err) != SCB_OK)
        status = cli_report(NULL, &err);
    free(bytes);
    return status == CLI_SUCCESS;
}
