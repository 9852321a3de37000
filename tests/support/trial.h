/* Builds a model, traces rays through it on every route, and judges them by brute force. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "support/brute_force.h"
#include "support/rig.h"

typedef struct trial {
    rig *rig;
    model model;
    scb_scene *scene;
    scb_cl_scene *loaded[ROUTE_COUNT];
    double origin[3];
    uint64_t seed;
} trial;

/* Takes over the model. */
trial trial_begin(rig *r, model m, const scb_build_options *options);
void trial_end(trial *t);

/* All of these speak device coordinates. */

scb_ray ray_between(const double from[3], const double to[3]);

typedef enum aim { AIM_AT_FACE, AIM_AT_EDGE, AIM_AT_VERTEX } aim;

/* A ray at a random triangle, which it meets at t = 1, from a point within `spread` of it along
 * each axis of the mesh's own space. */
scb_ray trial_aim(trial *t, aim target, double spread);

/* Gives the number of hits; a share of up to `max_excused` of the rays may need the bound. */
uint32_t trial_judge(trial *t, const scb_ray *rays, uint32_t count, uint32_t mask,
                     double max_excused);

/* trial_judge on `count` rays of each aim, of which those at faces have to hit mostly. */
void trial_judge_aimed(trial *t, uint32_t count, double spread);

#endif
