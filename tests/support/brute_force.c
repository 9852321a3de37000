#include "support/brute_force.h"

#include "support/testing.h"

#include <math.h>

static const scb_hit MISS = {INFINITY, 0, 0, SCB_NONE, SCB_NONE};

/* Whether the ray's line passes far outside a sphere around the triangle. Most do, and this is
 * much cheaper than find_crossing. Its margin is hundreds of times that function's slack. */
static bool passes_by(const scb_ray *ray, const placed_triangle *triangle, double radius)
{
    double along = 0, distance = 0, length = 0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = triangle->corners[0][axis] - ray->origin[axis];
        along += offset * ray->direction[axis];
        distance += offset * offset;
        length += (double)ray->direction[axis] * ray->direction[axis];
    }
    double reach = radius + 0x1p-12 * (1 + triangle->amplification) *
                                (sqrt(distance) + radius + triangle->magnitude);
    return (distance - reach * reach) * length > along * along;
}

static void try_triangle(truth *known, const placed_triangle *triangle, scb_hit ids)
{
    double radius = 0;
    for (int i = 1; i < 3; i++) {
        const double *a = triangle->corners[0], *b = triangle->corners[i];
        radius = fmax(radius, hypot(a[0] - b[0], hypot(a[1] - b[1], a[2] - b[2])));
    }
    for (uint32_t i = 0; i < known->ray_count; i++) {
        if (passes_by(&known->rays[i], triangle, radius))
            continue;
        ray_truth *of_ray = &known->of_ray[i];
        crossing found = find_crossing(&known->rays[i], triangle);
        if (found.certain)
            of_ray->t_limit = fmin(of_ray->t_limit, found.t_high);
        ids.t = (float)found.t;
        if (found.exact && ids.t < of_ray->nearest.t)
            of_ray->nearest = ids;
    }
}

void truth_find(truth *known)
{
    known->of_ray = allocate_for_test(known->ray_count, sizeof *known->of_ray);
    for (uint32_t i = 0; i < known->ray_count; i++)
        known->of_ray[i] = (ray_truth){MISS, INFINITY};
    for (uint32_t number = 0; number < model_placement_count(known->model); number++) {
        model_placement placement = model_get_placement(known->model, number, known->origin);
        for (uint32_t i = 0; i < placement.mesh->triangle_count; i++) {
            placed_triangle triangle;
            if ((placement.mask & known->mask) && model_get_triangle(&placement, i, &triangle))
                try_triangle(known, &triangle, (scb_hit){.triangle = i, .placement = number});
        }
    }
    known->hit_count = 0;
    for (uint32_t i = 0; i < known->ray_count; i++)
        known->hit_count += known->of_ray[i].nearest.triangle != SCB_NONE;
}

const char *truth_fault_of_hit(const truth *known, const scb_ray *ray, const scb_hit *hit)
{
    if (hit->triangle == SCB_NONE)
        return hit->t == INFINITY && hit->u == 0 && hit->v == 0 && hit->placement == SCB_NONE
                   ? NULL
                   : "a miss has stray values";
    if (hit->placement >= model_placement_count(known->model))
        return "there is no such placement";
    model_placement placement = model_get_placement(known->model, hit->placement, known->origin);
    placed_triangle triangle;
    if (!(placement.mask & known->mask))
        return "the placement is masked out";
    if (!model_get_triangle(&placement, hit->triangle, &triangle))
        return "the triangle is degenerate";
    crossing found = find_crossing(ray, &triangle);
    if (!found.possible)
        return "the ray misses that triangle";
    return crossing_allows(&found, ray, hit) ? NULL : "t, u or v is out of bounds";
}

void fail_on_ray(const char *label, const char *fault, const scb_ray *ray, const scb_hit *hit)
{
    const float *o = ray->origin, *d = ray->direction;
    fail_msg("%s: %s\nray {{%a, %a, %a}, %a, {%a, %a, %a}, %a}\n"
             "gave t %.9g, u %.9g, v %.9g, triangle %d, placement %d",
             label, fault, o[0], o[1], o[2], ray->tmin, d[0], d[1], d[2], ray->tmax, hit->t, hit->u,
             hit->v, (int)hit->triangle, (int)hit->placement);
}

uint32_t truth_judge(const truth *known, const scb_hit *hits, const uint8_t *occluded,
                     const char *label)
{
    uint32_t excused = 0;
    for (uint32_t i = 0; i < known->ray_count; i++) {
        const ray_truth *of_ray = &known->of_ray[i];
        const char *fault = truth_fault_of_hit(known, &known->rays[i], &hits[i]);
        if (!fault && hits[i].t > of_ray->t_limit)
            fault = "a nearer hit is lost";
        if (!fault && occluded[i] != (hits[i].triangle != SCB_NONE))
            fault = "any-hit and closest-hit disagree";
        if (fault)
            fail_on_ray(label, fault, &known->rays[i], &hits[i]);
        excused += hits[i].triangle != of_ray->nearest.triangle ||
                   hits[i].placement != of_ray->nearest.placement;
    }
    return excused;
}
