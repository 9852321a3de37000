/* Where a ray crosses a triangle, in double, and how far float32 rounding may move the answer.
 *
 * With e = 2^-24, a float32 tracer's answer is the exact one for corners that are each moved by
 * at most
 *     slack = 8 e (R + amplification (R + magnitude))
 * where R is the distance from the ray's origin to the farthest corner. The first term counts
 * the roundings of making a corner relative to the ray (1), shearing it onto the ray (3, those of
 * the shear's factors included) and the edge functions and interpolation (4). The second counts
 * those of one transform, applied to the ray or baked into the corners: storing or composing it
 * (2), inverting it (2) and a product (4), each grown by its condition number. */
#ifndef TESTS_SUPPORT_CROSSING_H
#define TESTS_SUPPORT_CROSSING_H

#include <sceneblob/records.h>

#include <stdbool.h>

typedef struct placed_triangle {
    double corners[3][3]; /* In the ray's coordinates. */
    /* The sum of the condition numbers of the transforms on its path; 0 if none moves it. */
    double amplification;
    double magnitude; /* The largest length that those transforms handle. */
} placed_triangle;

typedef struct crossing {
    bool exact;    /* The ray hits, in exact arithmetic. */
    bool possible; /* Rounding could make it a hit. */
    bool certain;  /* Rounding cannot make it a miss. */
    /* Meaningful if `possible`. */
    double t, t_low, t_high;
    double u, v, uv_error;
} crossing;

crossing find_crossing(const scb_ray *ray, const placed_triangle *triangle);

/* Whether a tracer may report this hit's t, u and v for that crossing. */
bool crossing_allows(const crossing *reference, const scb_ray *ray, const scb_hit *hit);

/* Places a mesh's triangle. `amplification` is left to the caller. */
placed_triangle place_triangle(const double to_world[3][4], const float *positions,
                               const uint32_t corners[3]);

/* An estimate of the condition number: 1 for a rotation with uniform scale, 0 for the identity,
 * and not finite if the transform flattens space. */
double transform_amplification(const double transform[3][4]);

#endif
