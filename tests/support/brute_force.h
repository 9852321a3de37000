/* Judges a tracer's results by trying every triangle of a model in double. */
#ifndef TESTS_SUPPORT_BRUTE_FORCE_H
#define TESTS_SUPPORT_BRUTE_FORCE_H

#include "support/model.h"

typedef struct ray_truth {
    scb_hit nearest; /* In exact arithmetic. */
    double t_limit;  /* Something is certainly hit by here; infinite if nothing is. */
} ray_truth;

typedef struct truth {
    const model *model;
    double origin[3];
    const scb_ray *rays; /* Relative to `origin`. */
    uint32_t ray_count;
    uint32_t mask;
    ray_truth *of_ray; /* Release it with free(). */
    uint32_t hit_count;
} truth;

/* Fills the last two fields from the others. */
void truth_find(truth *known);

/* Fails the test for any result beyond the rounding bound, and gives the number of rays that the
 * bound excuses. `label` says in the message how they were traced. */
uint32_t truth_judge(const truth *known, const scb_hit *hits, const uint8_t *occluded,
                     const char *label);

/* Why the ray cannot have this hit, or NULL. It does not look at other triangles. */
const char *truth_fault_of_hit(const truth *known, const scb_ray *ray, const scb_hit *hit);

/* Fails the test, and prints all that it takes to trace that ray again. */
void fail_on_ray(const char *label, const char *fault, const scb_ray *ray, const scb_hit *hit);

#endif
