/* How near to the truth t is, where the triangle test's terms cancel. */
#include "support/draw.h"
#include "support/embree.h"
#include "support/testing.h"
#include "support/trial.h"

#include <math.h>

enum { RAYS = 4000 };

static scb_ray rays[RAYS];
static scb_hit hits[RAYS];
static uint8_t occluded[RAYS];

/* A square in the plane z = slope * (x + y / 2), which passes through zero. */
static shape square(float half_width, float slope)
{
    shape mesh = shape_allocate(4, 2);
    for (int i = 0; i < 4; i++) {
        float x = i & 1 ? half_width : -half_width, y = i & 2 ? half_width : -half_width;
        memcpy(mesh.positions[i], (float[]){x, y, slope * (x + y / 2)}, sizeof *mesh.positions);
    }
    memcpy(mesh.triangles, (uint32_t[]){0, 1, 3, 0, 3, 2}, 2 * sizeof *mesh.triangles);
    return mesh;
}

static double height_above(const float v[3], double slope)
{
    return v[2] - slope * (v[0] + v[1] / 2.0);
}

static double mean_relative_error(double slope)
{
    double sum = 0;
    for (uint32_t i = 0; i < RAYS; i++) {
        double t = -height_above(rays[i].origin, slope) / height_above(rays[i].direction, slope);
        sum += fabs(hits[i].t - t) / t;
    }
    return sum / RAYS;
}

/* Of Embree's t for the same rays; without Embree, a bound on it. */
static double peer_error(const trial *t, double slope, double half_width)
{
#ifdef SCB_HAVE_EMBREE
    (void)half_width;
    RTCDevice device = rtcNewDevice("threads=1");
    RTCScene embree =
        embree_make_scene(device, t->scene, RTC_SCENE_FLAG_ROBUST, RTC_BUILD_QUALITY_MEDIUM);
    rtcCommitScene(embree);
    for (uint32_t i = 0; i < RAYS; i++)
        hits[i] = embree_intersect(embree, &rays[i]);
    rtcReleaseScene(embree);
    rtcReleaseDevice(device);
    return mean_relative_error(slope);
#else
    (void)t;
    return 0x1p-23 * (1 + slope * half_width);
#endif
}

static void aim_from_just_above(uint64_t *seed, double slope)
{
    for (uint32_t i = 0; i < RAYS; i++) {
        double from[3], to[3];
        for (int axis = 0; axis < 2; axis++) {
            from[axis] = draw_between(seed, -0.9, 0.9);
            to[axis] = draw_between(seed, -0.9, 0.9);
        }
        from[2] = slope * (from[0] + from[1] / 2) + 0.5;
        to[2] = slope * (to[0] + to[1] / 2);
        rays[i] = ray_between(from, to);
    }
}

static void floors_of_any_size_give_t_as_well_as_embree(void **state)
{
    const float half_widths[] = {1, 3, 10, 30, 1000, 1000000};
    for (uint32_t i = 0; i < 12; i++) {
        float half_width = half_widths[i / 2], slope = i % 2 ? 0.375F : 0;
        trial t = trial_begin(*state, model_of_mesh(square(half_width, slope)), NULL);
        aim_from_just_above(&t.seed, slope);
        double theirs = peer_error(&t, slope, half_width);
        for (route way = 0; way < ROUTE_COUNT; way++) {
            rig_trace(t.rig, t.loaded[way], way, rays, RAYS, SCB_MASK_ALL, hits, occluded);
            double ours = mean_relative_error(slope);
            if (!(ours <= theirs + 3 * 0x1p-24))
                fail_msg("%s, half-width %g, slope %g: t is off by %g, and Embree's by %g",
                         route_names[way], half_width, slope, ours, theirs);
        }
        trial_end(&t);
    }
}

/* The triangle is x + y + z = 1 in the first octant. Half of the rays are tilted very slightly. */
static void a_ray_in_the_plane_hits_only_on_the_triangle(void **state)
{
    shape mesh = shape_allocate(3, 1);
    for (uint32_t i = 0; i < 3; i++) {
        mesh.positions[i][i] = 1;
        mesh.triangles[0][i] = i;
    }
    trial t = trial_begin(*state, model_of_mesh(mesh), NULL);
    for (uint32_t i = 0; i < RAYS; i++) {
        double from[3] = {draw_between(&t.seed, -3, 3), draw_between(&t.seed, -3, 3)};
        double to[3] = {draw_between(&t.seed, 0, 1), draw_between(&t.seed, 0, 1)};
        from[2] = 1 - from[0] - from[1] + (i % 2 ? pow(10, draw_between(&t.seed, -7, -3)) : 0);
        to[2] = 1 - to[0] - to[1];
        rays[i] = ray_between(from, to);
    }
    for (route way = 0; way < ROUTE_COUNT; way++) {
        rig_trace(t.rig, t.loaded[way], way, rays, RAYS, SCB_MASK_ALL, hits, occluded);
        uint32_t hit_count = 0;
        for (uint32_t i = 0; i < RAYS; i++) {
            const double named[3] = {1.0 - hits[i].u - hits[i].v, hits[i].u, hits[i].v};
            for (int axis = 0; occluded[i] && axis < 3; axis++) {
                double on_ray = rays[i].origin[axis] + (double)hits[i].t * rays[i].direction[axis];
                if (!(fabs(on_ray - named[axis]) < 5e-6 && named[axis] > -1e-6))
                    fail_on_ray(route_names[way], "off the triangle", &rays[i], &hits[i]);
            }
            hit_count += occluded[i];
        }
        assert_true(hit_count > RAYS / 8);
    }
    trial_end(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floors_of_any_size_give_t_as_well_as_embree),
        cmocka_unit_test(a_ray_in_the_plane_hits_only_on_the_triangle),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
