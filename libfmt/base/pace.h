/* A GPU that drives a display is reset if one launch takes about two seconds, so launches are sized
 * by how long earlier ones took. */
#ifndef SCB_BASE_PACE_H
#define SCB_BASE_PACE_H

#include <math.h>
#include <stdint.h>

enum { SCB_FIRST_LAUNCH_ROWS = 1 << 16 };

/* The rows of the next launch, after `row_count` rows took `seconds` in launches of `launch_rows`.
 * It aims at 0.1 s, which leaves room for rows that take twenty times as long. */
static inline uint32_t scb_next_launch_rows(uint32_t launch_rows, uint32_t row_count,
                                            double seconds)
{
    enum { MIN_LAUNCH_ROWS = 1 << 12, MAX_GROWTH = 16 };
    double most = fmin((double)launch_rows * MAX_GROWTH, 0x1p31);
    return (uint32_t)fmax(fmin(row_count * 0.1 / seconds, most), MIN_LAUNCH_ROWS);
}

#endif
