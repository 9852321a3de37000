/* Hits against brute force: meshes, qualities, instances, masks, intervals and odd rays. */
#include "scene/image.h"
#include "support/draw.h"
#include "support/embree.h"
#include "support/testing.h"
#include "support/trial.h"

#include <float.h>
#include <math.h>

enum { RAYS = 1500 };

static const double ONE[3] = {1, 1, 1}, ZERO[3] = {0};

static model mixed_mesh(uint64_t seed)
{
    shape ball = shape_ball(&seed, 16, 24, 0.1);
    return model_of_mesh(shape_join(shape_join(ball, shape_cube(4)), shape_soup(&seed, 1200)));
}

static void a_mesh_agrees_at_every_quality(void **state)
{
    for (uint32_t quality = 0; quality < 3; quality++) {
        trial t =
            trial_begin(*state, mixed_mesh(quality), &(scb_build_options){.quality = quality});
        trial_judge_aimed(&t, RAYS, 2);
        trial_judge_aimed(&t, RAYS / 4, 300);
        trial_end(&t);
    }
}

/* Untransformed, shifted, turned, mirrored, stretched or sheared, in turn. */
static scb_instance_input vary(scb_instance_input instance, uint32_t number, uint64_t *seed)
{
    static const double scales[][3] = {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {-1, 1, 1}, {0.3, 2, -1}};
    double shift[3];
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = draw_between(seed, -3, 3);
    uint32_t kind = number % 6;
    if (kind > 0)
        instance = model_place(instance, kind > 1 ? seed : NULL, scales[kind % 5], shift);
    instance.transform[0][1] += kind == 5 ? 0.5 : 0;
    instance.flags |= number % 4 ? SCB_INPUT_MASK : 0;
    uint64_t bits = draw_bits(seed);
    instance.mask = number % 4 == 0 || number == 7 ? 0 : (uint32_t)(bits | bits >> 32);
    return instance;
}

/* Meshes that are placed once get merged or baked, and those that are shared get links. */
static model parts_and_copies(uint64_t seed, uint32_t copies, uint32_t flags)
{
    model m = {0};
    scb_instance_input parts[128];
    uint32_t count = 0;
    for (; count < 18; count++) {
        shape mesh = count % 4 ? shape_soup(&seed, 5 + 4 * count) : shape_ball(&seed, 5, 7, 0.2);
        parts[count] = vary(model_add_mesh(&m, mesh), count, &seed);
    }
    parts[count++] = (scb_instance_input){.target = SCB_NONE};
    scb_instance_input group = model_add_list(&m, parts + 10, 9);
    parts[10] = vary(group, 3, &seed);
    count = 11;
    scb_instance_input shared = model_add_mesh(&m, shape_ball(&seed, 6, 10, 0.2));
    for (uint32_t i = 0; i < copies; i++) {
        parts[count] = vary(i % 16 == 15 ? group : shared, 6 * (i / 5) + 1 + i % 5, &seed);
        parts[count++].flags |= i % 2 ? flags : 0;
    }
    model_add_list(&m, parts, count);
    return m;
}

static void judge_masks(trial *t)
{
    static const uint32_t masks[] = {0, 1, 0x80000000U, 0x0180};
    scb_ray rays[RAYS / 4];
    for (uint32_t i = 0; i < RAYS / 4; i++)
        rays[i] = trial_aim(t, AIM_AT_FACE, 2);
    uint32_t all = trial_judge(t, rays, RAYS / 4, SCB_MASK_ALL, 0.01);
    for (size_t i = 0; i < sizeof masks / sizeof *masks; i++) {
        uint32_t hits = trial_judge(t, rays, RAYS / 4, masks[i], 0.01);
        assert_true(masks[i] ? hits > 0 && hits <= all : hits == 0);
    }
}

static void merged_and_baked_parts_keep_ids_and_masks(void **state)
{
    trial t = trial_begin(*state, parts_and_copies(1, 0, 0), NULL);
    assert_true(scb_table_rows(t.scene, SCB_TABLE_BVH_PARTS) > 1);
    assert_true(scb_table_rows(t.scene, SCB_TABLE_BVH_POSITIONS) > 0);
    trial_judge_aimed(&t, RAYS, 2);
    judge_masks(&t);
    trial_end(&t);
}

static void shared_meshes_and_lists_agree_at_every_quality(void **state)
{
    for (uint32_t quality = 0; quality < 3; quality++) {
        /* A movable instance is never baked, so links are certain to be followed. */
        uint32_t flags = quality == SCB_QUALITY_FAST ? 0 : SCB_INSTANCE_MOVABLE;
        trial t = trial_begin(*state, parts_and_copies(2 + quality, 48, flags),
                              &(scb_build_options){.quality = quality});
        trial_judge_aimed(&t, RAYS / 2, 2);
        judge_masks(&t);
        trial_end(&t);
    }
}

/* A ray with bits 0 and 1 passes each instance of the path alone, but the path has neither. */
static void masks_are_anded_across_links(void **state)
{
    uint64_t seed = 4;
    model m = {0};
    scb_instance_input below = model_add_mesh(&m, shape_ball(&seed, 4, 6, 0.1)), row[40];
    for (int level = 0; level < 2; level++) {
        for (uint32_t i = 0; i < 40; i++) {
            row[i] = model_place(below, &seed, ONE, (double[]){level ? 0 : i, level ? i : 0, 0});
            row[i].flags |= SCB_INPUT_MASK | (level ? SCB_INSTANCE_MOVABLE : 0);
            row[i].mask = 1 + i % 3;
        }
        below = model_add_list(&m, row, 40);
    }
    trial t = trial_begin(*state, m, NULL);
    trial_judge_aimed(&t, RAYS / 10, 2);
    trial_end(&t);
}

static void intervals_hold_on_both_sides_of_the_origin(void **state)
{
    static const float ends[][2] = {
        {0, 0.999F}, {0, 1},  {1, 2},  {1.001F, INFINITY},    {0.999F, 1.001F}, {1, 1},
        {2, 0.5F},   {-2, 0}, {-1, 1}, {-INFINITY, INFINITY}, {-3, -0.5F},      {-0.0F, FLT_MAX}};
    enum { KINDS = sizeof ends / sizeof *ends };
    for (int instanced = 0; instanced < 2; instanced++) {
        trial t = trial_begin(*state, instanced ? parts_and_copies(5, 40, 0) : mixed_mesh(5), NULL);
        scb_ray rays[RAYS];
        for (uint32_t i = 0; i < RAYS; i++) {
            rays[i] = trial_aim(&t, AIM_AT_FACE, 1);
            rays[i].tmin = ends[i % KINDS][0];
            rays[i].tmax = ends[i % KINDS][1];
        }
        assert_true(trial_judge(&t, rays, RAYS, SCB_MASK_ALL, 0.2) > RAYS / 3);
        trial_end(&t);
    }
}

/* Shadow rays rely on this: an interval that ends on a hit's own t holds it, and a shorter does
 * not. */
static void both_ends_of_an_interval_are_inclusive(void **state)
{
    trial t = trial_begin(*state, mixed_mesh(6), NULL);
    scb_ray rays[RAYS];
    scb_hit first[RAYS], again[RAYS];
    uint8_t occluded[RAYS];
    for (route way = 0; way < ROUTE_COUNT; way++) {
        for (uint32_t i = 0; i < RAYS; i++)
            rays[i] = trial_aim(&t, i % 3, 2);
        rig_trace(t.rig, t.loaded[way], way, rays, RAYS, SCB_MASK_ALL, first, occluded);
        for (uint32_t i = 0; i < RAYS; i++) {
            rays[i].tmin = i % 2 ? first[i].t : 0;
            rays[i].tmax = i % 2 ? first[i].t : nextafterf(first[i].t, 0);
        }
        rig_trace(t.rig, t.loaded[way], way, rays, RAYS, SCB_MASK_ALL, again, occluded);
        for (uint32_t i = 0; i < RAYS; i++)
            if (again[i].t != (i % 2 ? first[i].t : INFINITY) ||
                occluded[i] != isfinite(again[i].t))
                fail_on_ray(route_names[way], "an end is misplaced", &rays[i], &again[i]);
    }
    trial_end(&t);
}

/* Cubes on a grid, so that many boxes share their planes with the rays' origins. */
static model aligned_cubes(bool instanced)
{
    shape inner = shape_cube(4);
    shape_move(&inner, (double[]){0.5, 0.5, 0.5}, ZERO);
    if (!instanced)
        return model_of_mesh(shape_join(shape_cube(8), inner));
    model m = {0};
    scb_instance_input cube = model_add_mesh(&m, inner), cubes[2];
    cubes[0] = model_place(cube, NULL, (double[]){2, -2, 2}, ZERO);
    cubes[1] = model_place(cube, NULL, ONE, ZERO);
    cubes[0].flags = cubes[1].flags |= SCB_INSTANCE_MOVABLE;
    model_add_list(&m, cubes, 2);
    return m;
}

static void axis_parallel_rays_from_box_planes_hit(void **state)
{
    static const float idle[] = {0.0F, -0.0F, 1e-40F, -1e-30F};
    for (int instanced = 0; instanced < 2; instanced++) {
        trial t = trial_begin(*state, aligned_cubes(instanced), NULL);
        scb_ray rays[RAYS];
        scb_hit hits[RAYS];
        uint8_t occluded[RAYS];
        for (uint32_t i = 0; i < RAYS; i++) {
            rays[i] = (scb_ray){.tmax = INFINITY};
            for (int axis = 0; axis < 3; axis++) {
                rays[i].origin[axis] = (float)draw_below(&t.seed, 15) / 8 - 0.875F;
                rays[i].direction[axis] = idle[draw_below(&t.seed, i % 2 ? 2 : 4)];
            }
            for (uint32_t moving = 0; moving <= (i % 5 == 0); moving++)
                rays[i].direction[draw_below(&t.seed, 3)] = draw_below(&t.seed, 2) ? 1 : -1;
        }
        trial_judge(&t, rays, RAYS, SCB_MASK_ALL, 1);
        /* The bound excuses a ray on an edge, but these all start inside the outer cube. */
        for (route way = 0; way < ROUTE_COUNT; way++) {
            rig_trace(t.rig, t.loaded[way], way, rays, RAYS, SCB_MASK_ALL, hits, occluded);
            for (uint32_t i = 0; i < RAYS; i++)
                if (!(hits[i].t < 2))
                    fail_on_ray(route_names[way], "a leak", &rays[i], &hits[i]);
        }
        trial_end(&t);
    }
}

static void directions_may_have_any_length(void **state)
{
    for (int instanced = 0; instanced < 2; instanced++) {
        model m = instanced ? parts_and_copies(7, 20, SCB_INSTANCE_MOVABLE) : mixed_mesh(7);
        trial t = trial_begin(*state, m, NULL);
        scb_ray rays[RAYS];
        for (uint32_t i = 0; i < RAYS; i++) {
            rays[i] = trial_aim(&t, AIM_AT_FACE, 2);
            double length = pow(10, draw_between(&t.seed, -30, 30));
            for (int axis = 0; axis < 3; axis++)
                rays[i].direction[axis] = (float)(rays[i].direction[axis] * length);
        }
        assert_true(trial_judge(&t, rays, RAYS, SCB_MASK_ALL, 0.01) > RAYS / 2);
        trial_end(&t);
    }
}

static void rays_with_nan_infinity_or_no_direction_miss(void **state)
{
    static const scb_ray good = {{0.1F, 0.2F, 0.3F}, 0, {0.5F, 0.6F, 0.7F}, 100};
    const float spoilers[] = {NAN, -NAN, INFINITY, -INFINITY};
    scb_ray rays[40] = {good, {.tmax = 100}, {.direction = {-0.0F, 0, -0.0F}, .tmax = INFINITY}};
    uint32_t count = 3;
    for (size_t field = 0; field < 8; field++)
        for (size_t i = 0; i < (field % 4 == 3 ? 2 : 4); i++) {
            rays[count] = good;
            memcpy((char *)&rays[count++] + field * sizeof(float), &spoilers[i], sizeof(float));
        }
    for (int instanced = 0; instanced < 2; instanced++) {
        trial t = trial_begin(*state, aligned_cubes(instanced), NULL);
        assert_int_equal(trial_judge(&t, rays, count, SCB_MASK_ALL, 0), 1);
        trial_end(&t);
    }
}

static void embree_agrees(void **state)
{
#ifdef SCB_HAVE_EMBREE
    enum { COUNT = 50000 };
    static scb_ray rays[COUNT];
    static scb_hit hits[COUNT];
    static uint8_t occluded[COUNT];
    model m = parts_and_copies(8, 100, 0);
    for (uint32_t list = 0; list < m.list_count; list++)
        for (uint32_t i = 0; i < m.lists[list].count; i++)
            m.lists[list].instances[i].mask = SCB_MASK_ALL;
    trial t = trial_begin(*state, m, NULL);
    for (uint32_t i = 0; i < COUNT; i++)
        rays[i] = trial_aim(&t, AIM_AT_FACE, 3);
    rig_trace(t.rig, t.loaded[ROUTE_BATCH], ROUTE_BATCH, rays, COUNT, SCB_MASK_ALL, hits, occluded);

    RTCDevice device = rtcNewDevice("threads=1");
    RTCScene embree =
        embree_make_scene(device, t.scene, RTC_SCENE_FLAG_ROBUST, RTC_BUILD_QUALITY_MEDIUM);
    rtcCommitScene(embree);
    uint32_t differences = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        scb_hit theirs = embree_intersect(embree, &rays[i]);
        embree_verdict verdict = embree_judge(t.scene, &rays[i], &hits[i], &theirs);
        if (verdict == EMBREE_IS_RIGHT)
            fail_on_ray("batch", "Embree knows better", &rays[i], &hits[i]);
        differences += verdict != EMBREE_SAME;
    }
    print_message("%u of %d rays are excused\n", differences, COUNT);
    assert_true(differences < COUNT / 1000);
    rtcReleaseScene(embree);
    rtcReleaseDevice(device);
    trial_end(&t);
#else
    (void)state;
    skip();
#endif
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mesh_agrees_at_every_quality),
        cmocka_unit_test(merged_and_baked_parts_keep_ids_and_masks),
        cmocka_unit_test(shared_meshes_and_lists_agree_at_every_quality),
        cmocka_unit_test(masks_are_anded_across_links),
        cmocka_unit_test(intervals_hold_on_both_sides_of_the_origin),
        cmocka_unit_test(both_ends_of_an_interval_are_inclusive),
        cmocka_unit_test(axis_parallel_rays_from_box_planes_hit),
        cmocka_unit_test(directions_may_have_any_length),
        cmocka_unit_test(rays_with_nan_infinity_or_no_direction_miss),
        cmocka_unit_test(embree_agrees),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
