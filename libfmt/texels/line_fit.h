/* Every block format stores texels as steps along a line between two colours. This finds the line:
 * the texels' principal axis, then least squares for the steps that they take on it. */
#ifndef SCB_TEXELS_LINE_FIT_H
#define SCB_TEXELS_LINE_FIT_H

#include <stdint.h>

typedef float quad __attribute__((vector_size(16)));

/* Indexed by channel, then row. A channel that does not count is 0 throughout. */
typedef struct block_texels {
    quad rows[4][4];
} block_texels;

typedef struct line {
    quad ends[2];
} line;

/* For `step_count` steps between the ends, which are brought into 0 to `limit`. */
line scb_fit_line(const block_texels *texels, int step_count, float limit);

/* Gives each texel its nearest step, and returns the squared error. */
float scb_choose_steps(const block_texels *texels, const line *along, int step_count,
                       uint8_t steps[16]);

#endif
