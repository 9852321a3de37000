#include "support/trial.h"

#include "support/draw.h"
#include "support/testing.h"

#include <math.h>

trial trial_begin(rig *r, model m, const scb_build_options *options)
{
    trial t = {.rig = r, .model = m, .scene = model_build(&m, options), .seed = 1};
    for (route way = 0; way < ROUTE_COUNT; way++)
        t.loaded[way] = rig_load(r, t.scene, way);
    scb_cl_info info;
    scb_cl_get_info(t.loaded[0], &info);
    memcpy(t.origin, info.origin, sizeof t.origin);
    return t;
}

void trial_end(trial *t)
{
    for (route way = 0; way < ROUTE_COUNT; way++)
        scb_cl_unload(t->loaded[way]);
    scb_close(t->scene);
    model_free(&t->model);
}

scb_ray ray_between(const double from[3], const double to[3])
{
    scb_ray ray = {.tmax = INFINITY};
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = (float)from[axis];
        ray.direction[axis] = (float)(to[axis] - ray.origin[axis]);
    }
    return ray;
}

scb_ray trial_aim(trial *t, aim target, double spread)
{
    model_placement placement;
    do {
        uint32_t number = draw_below(&t->seed, model_placement_count(&t->model));
        placement = model_get_placement(&t->model, number, t->origin);
    } while (placement.mesh->triangle_count == 0);
    const shape *mesh = placement.mesh;
    const uint32_t *corners = mesh->triangles[draw_below(&t->seed, mesh->triangle_count)];
    uint32_t first = draw_below(&t->seed, 3);
    double u = target == AIM_AT_VERTEX ? 0 : draw_between(&t->seed, 0.05, 0.45);
    double v = target == AIM_AT_FACE ? draw_between(&t->seed, 0.05, 0.45) : 0;
    double local_from[3], local_to[3], from[3], to[3];
    for (int axis = 0; axis < 3; axis++) {
        local_to[axis] = (1 - u - v) * mesh->positions[corners[first]][axis] +
                         u * mesh->positions[corners[(first + 1) % 3]][axis] +
                         v * mesh->positions[corners[(first + 2) % 3]][axis];
        local_from[axis] = local_to[axis] + draw_between(&t->seed, -spread, spread);
    }
    model_place_point(&placement, local_from, from);
    model_place_point(&placement, local_to, to);
    return ray_between(from, to);
}

uint32_t trial_judge(trial *t, const scb_ray *rays, uint32_t count, uint32_t mask,
                     double max_excused)
{
    truth known = {.model = &t->model, .rays = rays, .ray_count = count, .mask = mask};
    memcpy(known.origin, t->origin, sizeof known.origin);
    truth_find(&known);
    scb_hit *hits = allocate_for_test(count, sizeof *hits);
    uint8_t *occluded = allocate_for_test(count, sizeof *occluded);
    for (route way = 0; way < ROUTE_COUNT; way++) {
        rig_trace(t->rig, t->loaded[way], way, rays, count, mask, hits, occluded);
        uint32_t excused = truth_judge(&known, hits, occluded, route_names[way]);
        if (excused > max_excused * count)
            fail_msg("%s: %u of %u rays need the rounding bound", route_names[way], excused, count);
    }
    free(hits);
    free(occluded);
    free(known.of_ray);
    return known.hit_count;
}

void trial_judge_aimed(trial *t, uint32_t count, double spread)
{
    scb_ray *rays = allocate_for_test(count, sizeof *rays);
    for (aim target = AIM_AT_FACE; target <= AIM_AT_VERTEX; target++) {
        for (uint32_t i = 0; i < count; i++)
            rays[i] = trial_aim(t, target, spread);
        uint32_t hits = trial_judge(t, rays, count, SCB_MASK_ALL, target == AIM_AT_FACE ? 0.01 : 1);
        assert_true(target != AIM_AT_FACE || hits > count / 2);
    }
    free(rays);
}
