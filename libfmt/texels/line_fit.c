#include "texels/line_fit.h"

#include <math.h>

typedef int32_t whole_quad __attribute__((vector_size(16)));

#define UNROLLED _Pragma("GCC unroll 4")

static inline float total(quad q)
{
    return (q[0] + q[2]) + (q[1] + q[3]);
}

static inline quad choose(whole_quad mask, quad yes, quad no)
{
    return (quad)((mask & (whole_quad)yes) | (~mask & (whole_quad)no));
}

static inline quad clamp(quad q, float limit)
{
    const quad zero = {0}, top = zero + limit;
    return choose(q > zero, choose(q < top, q, top), zero);
}

/* (texel - origin) . direction, for one row. */
static inline quad project(const block_texels *texels, int row, quad origin, quad direction)
{
    quad sum = {0};
    UNROLLED
    for (int k = 0; k < 4; k++)
        sum += (texels->rows[k][row] - origin[k]) * direction[k];
    return sum;
}

static inline whole_quad nearest_steps(const block_texels *texels, int row, const line *along,
                                       int step_count)
{
    quad span = along->ends[1] - along->ends[0];
    float scale = (float)step_count / (total(span * span) + 1e-6F);
    quad at = project(texels, row, along->ends[0], span * scale);
    return __builtin_convertvector(clamp(at, (float)step_count) + 0.5F, whole_quad);
}

/* By power iteration, from the channel that varies most. Zero if all texels are equal. */
static quad principal_axis(const block_texels *texels, quad mean)
{
    quad axis = {0};
    float most = 0;
    UNROLLED
    for (int k = 0; k < 4; k++) {
        quad squares = {0};
        UNROLLED
        for (int row = 0; row < 4; row++)
            squares += (texels->rows[k][row] - mean[k]) * (texels->rows[k][row] - mean[k]);
        if (total(squares) > most) {
            most = total(squares);
            axis = (quad){0};
            axis[k] = 1;
        }
    }
    for (int pass = 0; most > 0 && pass < 2; pass++) {
        quad sums[4] = {0};
        UNROLLED
        for (int row = 0; row < 4; row++) {
            quad at = project(texels, row, mean, axis);
            UNROLLED
            for (int k = 0; k < 4; k++)
                sums[k] += (texels->rows[k][row] - mean[k]) * at;
        }
        UNROLLED
        for (int k = 0; k < 4; k++)
            axis[k] = total(sums[k]);
        axis /= sqrtf(total(axis * axis)) + 1e-20F;
    }
    return axis;
}

static line refine(const block_texels *texels, quad mean, line along, int step_count)
{
    quad sum = {0}, squares = {0}, products[4] = {0}, slope;
    UNROLLED
    for (int row = 0; row < 4; row++) {
        quad steps = __builtin_convertvector(nearest_steps(texels, row, &along, step_count), quad);
        sum += steps;
        squares += steps * steps;
        UNROLLED
        for (int k = 0; k < 4; k++)
            products[k] += (texels->rows[k][row] - mean[k]) * steps;
    }
    float middle = total(sum) / 16, spread = total(squares) - middle * total(sum);
    if (spread < 0.5F)
        return along;
    UNROLLED
    for (int k = 0; k < 4; k++)
        slope[k] = total(products[k]) / spread;
    return (line){{mean - slope * middle, mean + slope * ((float)step_count - middle)}};
}

line scb_fit_line(const block_texels *texels, int step_count, float limit)
{
    quad mean;
    UNROLLED
    for (int k = 0; k < 4; k++)
        mean[k] = total((texels->rows[k][0] + texels->rows[k][1]) +
                        (texels->rows[k][2] + texels->rows[k][3])) /
                  16;
    quad axis = principal_axis(texels, mean), lows = {0}, highs = {0};
    UNROLLED
    for (int row = 0; row < 4; row++) {
        quad at = project(texels, row, mean, axis);
        lows = choose(at < lows, at, lows);
        highs = choose(at > highs, at, highs);
    }
    float low = 0, high = 0;
    for (int i = 0; i < 4; i++) {
        low = lows[i] < low ? lows[i] : low;
        high = highs[i] > high ? highs[i] : high;
    }
    line along = refine(texels, mean, (line){{mean + axis * low, mean + axis * high}}, step_count);
    return (line){{clamp(along.ends[0], limit), clamp(along.ends[1], limit)}};
}

float scb_choose_steps(const block_texels *texels, const line *along, int step_count,
                       uint8_t steps[16])
{
    quad slope = (along->ends[1] - along->ends[0]) / (float)step_count, error = {0};
    UNROLLED
    for (int row = 0; row < 4; row++) {
        whole_quad nearest = nearest_steps(texels, row, along, step_count);
        quad at = __builtin_convertvector(nearest, quad);
        UNROLLED
        for (int k = 0; k < 4; k++) {
            quad miss = texels->rows[k][row] - (along->ends[0][k] + slope[k] * at);
            error += miss * miss;
            steps[4 * row + k] = (uint8_t)nearest[k];
        }
    }
    return total(error);
}
