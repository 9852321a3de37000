/* From the kernels' pixels to colours. */
#include "base/colour.h"
#include "base/parallel.h"
#include "render/stages.h"

#include <string.h>

/* Values up to here are shown as they are. */
#define SHOULDER 0.65F
/* The traversal steps that the cost picture shows as white. */
#define WHITE_STEPS 100

static uint8_t to_byte(float value)
{
    return (uint8_t)(fminf(fmaxf(value, 0), 1) * 255 + 0.5F);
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

/* The mean of a pixel's samples, in one channel of what the mode shows. */
static float mean_of(const render_frame *frame, const film_pixel *pixel, int channel)
{
    float sum = pixel->seen[channel] + pixel->scattered[channel];
    if (frame->mode == SCB_RENDER_NORMALS)
        sum = pixel->normal[channel];
    else if (frame->mode == SCB_RENDER_COLOUR)
        sum = pixel->colour[channel];
    return sum / (float)frame->sample_count;
}

typedef struct development {
    const render_frame *frame;
    const film_pixel *film;
    double exposure;
    scb_picture *out;
} development;

static scb_status develop_pixels(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const development *d = context;
    const render_frame *frame = d->frame;
    const film_pixel *film = d->film;
    scb_picture *out = d->out;
    for (uint64_t i = first; i < end; i++) {
        float colour[3];
        for (int k = 0; k < 3; k++)
            colour[k] = mean_of(frame, &film[i], k);
        if (out->linear)
            memcpy(out->linear + 3 * i, colour, sizeof colour);
        if (frame->mode == SCB_RENDER_PATH) {
            for (int k = 0; k < 3; k++)
                colour[k] = (float)scb_lesser(colour[k] * d->exposure, 1e6);
            roll_off(colour);
        }
        for (size_t k = 0; k < 3; k++)
            if (frame->mode == SCB_RENDER_NORMALS)
                out->srgb[3 * i + k] = film[i].distance > 0 ? to_byte(0.5F + 0.5F * colour[k]) : 0;
            else
                out->srgb[3 * i + k] = to_byte((float)scb_linear_to_srgb(colour[k]));
    }
    return SCB_OK;
}

scb_status develop_film(const tracer *t, const render_frame *frame, const film_pixel *film,
                        double exposure, scb_picture *out)
{
    enum { BLOCK_PIXELS = 16384 };
    return scb_parallel_for(develop_pixels, &(development){frame, film, exposure, out},
                            (uint64_t)frame->width * frame->height, BLOCK_PIXELS,
                            t->options->thread_count, t->err);
}

/* One channel, 0 to 1, of a pixel. Depth runs from white at `nearest` to dark grey, evenly in its
 * logarithm; cost from black through red and yellow to white, evenly in its square root. */
static float false_colour(uint32_t mode, const survey_pixel *pixel, int channel, float nearest,
                          float farthest)
{
    if (mode == SCB_RENDER_COST)
        return 3 * sqrtf((float)pixel->steps / WHITE_STEPS) - (float)channel;
    if (pixel->placement == SCB_NONE)
        return 0;
    if (mode == SCB_RENDER_DEPTH)
        return 1 - 0.85F * logf(pixel->distance / nearest) / fmaxf(logf(farthest / nearest), 1e-3F);
    /* Steps that no small multiple brings near a whole turn keep neighbours apart. */
    static const uint32_t steps[3] = {0xd1b54a33, 0xabc98389, 0x8cb92ba7};
    return 0.15F + 0.85F * (float)((pixel->placement + 1) * steps[channel] >> 24) / 255;
}

static float linear_value(uint32_t mode, const survey_pixel *pixel, uint8_t shown)
{
    if (mode == SCB_RENDER_DEPTH)
        return pixel->placement == SCB_NONE ? INFINITY : pixel->distance;
    return mode == SCB_RENDER_COST ? (float)pixel->steps : (float)scb_srgb_to_linear(shown / 255.0);
}

void paint_survey(const render_frame *frame, const survey_pixel *survey, scb_picture *out)
{
    size_t count = (size_t)frame->width * frame->height;
    float nearest = INFINITY, farthest = 0;
    for (size_t i = 0; i < count; i++) {
        if (survey[i].placement != SCB_NONE && survey[i].distance > 0) {
            nearest = fminf(nearest, survey[i].distance);
            farthest = fmaxf(farthest, survey[i].distance);
        }
    }
    for (size_t i = 0; i < 3 * count; i++) {
        const survey_pixel *pixel = &survey[i / 3];
        out->srgb[i] = to_byte(false_colour(frame->mode, pixel, (int)(i % 3), nearest, farthest));
        if (out->linear)
            out->linear[i] = linear_value(frame->mode, pixel, out->srgb[i]);
    }
}
