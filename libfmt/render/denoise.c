/* An edge-avoiding a-trous filter (Dammertz and others, 2010), steered by variance as in SVGF
 * (Schied and others, 2017). It blurs light divided by base colour, so textures stay sharp. */
#include "base/parallel.h"
#include "render/stages.h"

#define PASSES 5
/* Stands for the gloss that even a black surface has. */
#define DARKEST 0.04F

/* How much a difference counts against a neighbour: between normals, squared; in distance, as a
 * share of it for a step of the picture's height; in brightness, in standard deviations. */
#define NORMAL_STRICTNESS 12
#define DISTANCE_STRICTNESS 0.25F
#define BRIGHTNESS_STRICTNESS 0.35F

typedef struct estimate {
    float light[3];
    float variance;
} estimate;

static float brightness(const estimate *e)
{
    return e->light[0] + e->light[1] + e->light[2];
}

static float shape_difference(const render_frame *frame, const film_pixel *a, const film_pixel *b,
                              int step)
{
    float bend = 0;
    for (int k = 0; k < 3; k++)
        bend += (a->normal[k] - b->normal[k]) * (a->normal[k] - b->normal[k]);
    float samples = (float)frame->sample_count;
    float gap = fabsf(a->distance - b->distance) / a->distance;
    return NORMAL_STRICTNESS * bend / (samples * samples) +
           DISTANCE_STRICTNESS * gap * (float)frame->height / (float)step;
}

/* Pass 0 only measures the variance among like neighbours. */
static estimate filter_pixel(const render_frame *frame, const film_pixel *film, const estimate *in,
                             int x, int y, int pass)
{
    static const float binomial[5] = {1, 4, 6, 4, 1};
    int width = (int)frame->width, step = pass > 0 ? 1 << (pass - 1) : 1;
    int centre = y * width + x;
    estimate sum = {0};
    float total = 0;
    for (int tap = 0; film[centre].distance > 0 && tap < 25; tap++) {
        int u = x + (tap % 5 - 2) * step, v = y + (tap / 5 - 2) * step;
        if (u < 0 || u >= width || v < 0 || v >= (int)frame->height)
            continue;
        const estimate *other = &in[v * width + u];
        float change = brightness(other) - brightness(&in[centre]);
        float difference = shape_difference(frame, &film[centre], &film[v * width + u], step);
        if (pass > 0 && change != 0)
            difference += BRIGHTNESS_STRICTNESS * fabsf(change) /
                          sqrtf(in[centre].variance + other->variance);
        float weight = binomial[tap % 5] * binomial[tap / 5] * expf(-difference);
        for (int k = 0; k < 3; k++)
            sum.light[k] += weight * other->light[k];
        sum.variance += weight * (pass > 0 ? weight * other->variance : change * change);
        total += weight;
    }
    estimate out = in[centre];
    for (int k = 0; pass > 0 && total > 0 && k < 3; k++)
        out.light[k] = sum.light[k] / total;
    if (total > 0)
        out.variance = sum.variance / (pass > 0 ? total * total : total);
    return out;
}

typedef struct filter_pass {
    const render_frame *frame;
    const film_pixel *film;
    estimate *in;
    estimate *out;
    int number;
} filter_pass;

static scb_status filter_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const filter_pass pass = *(const filter_pass *)context;
    int width = (int)pass.frame->width;
    for (int y = (int)first; y < (int)end; y++)
        for (int x = 0; x < width; x++)
            pass.out[y * width + x] =
                filter_pixel(pass.frame, pass.film, pass.in, x, y, pass.number);
    return SCB_OK;
}

scb_status denoise_film(const render_frame *frame, film_pixel *film, double exposure,
                        uint32_t thread_count, scb_error *err)
{
    int count = (int)(frame->width * frame->height);
    estimate *buffers = calloc(2 * (size_t)count, sizeof *buffers);
    if (!buffers)
        return scb_fail_memory(err);
    float darkest = DARKEST * (float)frame->sample_count;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            buffers[i].light[k] =
                film[i].scattered[k] * (float)exposure / (film[i].colour[k] + darkest);

    estimate *in = buffers;
    scb_status status = SCB_OK;
    for (int pass = 0; status == SCB_OK && pass <= PASSES; pass++) {
        estimate *out = in == buffers ? buffers + count : buffers;
        status = scb_parallel_for(filter_rows, &(filter_pass){frame, film, in, out, pass},
                                  frame->height, 8, thread_count, err);
        in = out;
    }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            film[i].scattered[k] = in[i].light[k] * (film[i].colour[k] + darkest) / (float)exposure;
    free(buffers);
    return status;
}
