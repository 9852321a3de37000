/* The camera batch, and with its coherent rays packets and the persistent warps of a GPU. An
 * argument selects tests by name. */
#include "opencl/programs/programs.h"
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <math.h>

/* No multiple of a tile, and just long enough for the persistent warps of one compute unit. */
enum { WIDTH = 99, HEIGHT = 22, PIXELS = WIDTH * HEIGHT };

static const float EYE[3] = {0.3F, 0.2F, 6};

typedef struct picture {
    scb_ray rays[PIXELS];
    scb_hit hits[PIXELS];
} picture;

/* Small and large triangles; with `movable`, also in two trees. */
static model still_life(bool movable)
{
    uint64_t seed = 5;
    model m = {0};
    scb_instance_input ball = model_add_mesh(&m, shape_ball(&seed, 12, 16, 0.1));
    scb_instance_input parts[] = {
        model_add_mesh(&m, shape_soup(&seed, 200)),
        model_place(model_add_mesh(&m, shape_cube(1)), NULL, (double[]){9, 9, 1},
                    (double[]){7, 0, -4}),
        model_place(ball, &seed, (double[]){0.5, 0.4, 0.5}, (double[]){1.5, 0, 1})};
    parts[2].flags |= movable ? SCB_INSTANCE_MOVABLE : 0;
    model_add_list(&m, parts, 3);
    return m;
}

/* Looks along -z, with its own x to the right. */
static scb_cl_view make_view(uint32_t kind, float height)
{
    scb_transform to_scene = {{{1, 0, 0, EYE[0]}, {0, 1, 0, EYE[1]}, {0, 0, 1, EYE[2]}}};
    return (scb_cl_view){.camera = {.kind = kind, .height = height, .to_scene = to_scene},
                         .width = WIDTH,
                         .height = HEIGHT};
}

static scb_cl_scene *load_for_warps(const rig *r, const scb_scene *scene)
{
    scb_cl_scene *gpu = rig_load(r, scene, ROUTE_BATCH);
    gpu->device.compute_units = 1;
    return gpu;
}

static void take_picture(const rig *r, scb_cl_scene *gpu, const scb_cl_view *view, picture *out)
{
    scb_cl_batch batch = {rig_buffer(r, NULL, sizeof out->rays),
                          rig_buffer(r, NULL, sizeof out->hits), .count = PIXELS};
    assert_ok(scb_cl_intersect_camera(gpu, view, &batch, NULL, &err));
    rig_take(r, batch.rays, out->rays, sizeof out->rays);
    rig_take(r, batch.results, out->hits, sizeof out->hits);
}

/* Against brute force, with any hit traced line by line. */
static void judge_picture(const rig *r, scb_cl_scene *gpu, const model *m, const picture *p)
{
    uint8_t occluded[PIXELS];
    scb_cl_batch batch = {rig_buffer(r, p->rays, sizeof p->rays),
                          rig_buffer(r, NULL, sizeof occluded), .count = PIXELS};
    assert_ok(scb_cl_occluded(gpu, &batch, NULL, &err));
    rig_take(r, batch.results, occluded, sizeof occluded);
    clReleaseMemObject(batch.rays);
    truth known = {m, .rays = p->rays, .ray_count = PIXELS, .mask = SCB_MASK_ALL};
    truth_find(&known);
    assert_in_range(known.hit_count, PIXELS / 4, PIXELS - 1);
    assert_in_range(truth_judge(&known, p->hits, occluded, "picture"), 0, PIXELS / 100);
    free(known.of_ray);
}

static void warps_find_the_hits_of_a_picture(void **state)
{
    static picture p;
    model m = still_life(false);
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_scene *gpu = load_for_warps(*state, scene);
    scb_cl_view view = make_view(SCB_CAMERA_PERSPECTIVE, 0.15F);
    take_picture(*state, gpu, &view, &p);
    judge_picture(*state, gpu, &m, &p);
    scb_cl_unload(gpu);
    scb_close(scene);
    model_free(&m);
}

static void assert_ray(const scb_cl_view *view, uint32_t pixel, const float sample[4],
                       const scb_ray *ray)
{
    uint32_t line = pixel / WIDTH;
    double film[2] = {(pixel % WIDTH + (double)sample[0] - WIDTH / 2.0) / HEIGHT,
                      (HEIGHT / 2.0 - line - sample[1]) / HEIGHT};
    bool is_parallel = view->camera.kind == SCB_CAMERA_ORTHOGRAPHIC;
    double size = is_parallel ? view->camera.height : 6 * 2 * tan(view->camera.height / 2.0);
    /* All rays of a pixel meet in the plane z = 0, which is in focus. */
    for (int axis = 0; axis < 2; axis++) {
        double met = ray->origin[axis] - ray->origin[2] / ray->direction[2] * ray->direction[axis];
        assert_true(fabs(met - EYE[axis] - size * film[axis]) < 1e-5);
    }
    float aside = hypotf(ray->origin[0] - EYE[0], ray->origin[1] - EYE[1]);
    assert_true(is_parallel || fabsf(aside - view->lens.lens_radius * sqrtf(sample[2])) < 1e-5F);
}

static void each_kind_of_camera_gives_its_rays_and_hits(void **state)
{
    static picture p;
    static float samples[PIXELS][4];
    const float centre[4] = {0.5F, 0.5F, 0, 0};
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 4 * PIXELS; i++)
        samples[i / 4][i % 4] = (float)draw_between(&seed, 0, 0.999);
    scb_cl_view views[] = {make_view(SCB_CAMERA_PERSPECTIVE, 0.2F),
                           make_view(SCB_CAMERA_ORTHOGRAPHIC, 1.5F),
                           make_view(SCB_CAMERA_PERSPECTIVE, 0.2F)};
    views[2].lens = (scb_lens){.lens_radius = 0.01F, .focus_distance = 6};
    views[2].samples = rig_buffer(*state, samples, sizeof samples);
    model m = still_life(true);
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_scene *gpu = load_for_warps(*state, scene);
    for (int i = 0; i < 3; i++) {
        take_picture(*state, gpu, &views[i], &p);
        for (uint32_t pixel = 0; pixel < PIXELS; pixel++)
            assert_ray(&views[i], pixel, views[i].samples ? samples[pixel] : centre,
                       &p.rays[pixel]);
        judge_picture(*state, gpu, &m, &p);
    }
    clReleaseMemObject(views[2].samples);
    scb_cl_unload(gpu);
    scb_close(scene);
    model_free(&m);
}

static void of_coincident_surfaces_the_first_placement_is_hit(void **state)
{
    static scb_hit hits[PIXELS];
    model m = {0};
    scb_instance_input cubes[3];
    for (int i = 0; i < 3; i++)
        cubes[i] = model_add_mesh(&m, shape_cube(5));
    model_add_list(&m, cubes, 3);
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_scene *gpu = load_for_warps(*state, scene);
    scb_cl_view view = make_view(SCB_CAMERA_ORTHOGRAPHIC, 0.25F);
    scb_cl_batch batch = {.results = rig_buffer(*state, NULL, sizeof hits), .count = PIXELS};
    assert_ok(scb_cl_intersect_camera(gpu, &view, &batch, NULL, &err));
    rig_take(*state, batch.results, hits, sizeof hits);
    for (uint32_t i = 0; i < PIXELS; i++)
        assert_true(hits[i].placement == 0 && hits[i].t == 5);
    scb_cl_unload(gpu);
    scb_close(scene);
    model_free(&m);
}

/* Turned instances within turned instances, so that a packet's rays part and meet again. */
static model nested_balls(void)
{
    uint64_t seed = 9;
    model m = {0};
    scb_instance_input part = model_add_mesh(&m, shape_ball(&seed, 12, 16, 0.1));
    for (int level = 0; level < 3; level++) {
        scb_instance_input copies[4];
        for (int i = 0; i < 4; i++) {
            copies[i] = model_place(part, &seed, (double[]){0.6, 0.5, i ? 0.6 : -0.6},
                                    (double[]){i % 2 - 0.5, (i & 2) * 0.4 - 0.4, 0.1 * i});
            copies[i].flags |= SCB_INPUT_MASK | (i == 1 ? SCB_INSTANCE_MOVABLE : 0);
            copies[i].mask = i == 3 ? 1 : 3;
        }
        part = model_add_list(&m, copies, 4);
    }
    return m;
}

static void a_ray_has_the_same_hit_in_a_packet_as_alone(void **state)
{
    enum { APART = 32 }; /* Rows from one ray to the next; the others have no direction. */
    static picture p;
    static scb_ray alone[PIXELS][APART];
    static scb_hit hits_alone[PIXELS][APART];
    static uint8_t occluded[PIXELS], occluded_alone[PIXELS][APART];
    model m = nested_balls();
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_scene *gpu = load_for_warps(*state, scene);
    scb_cl_view view = make_view(SCB_CAMERA_PERSPECTIVE, 0.1F);
    take_picture(*state, gpu, &view, &p);
    judge_picture(*state, gpu, &m, &p);
    for (uint32_t i = 0; i < PIXELS; i++) {
        p.rays[i].tmin = i % 5 ? 0 : 5.8F;
        p.rays[i].tmax = i % 7 ? INFINITY : 6;
        p.rays[i].origin[0] = i % 53 ? EYE[0] : NAN;
        alone[i][0] = p.rays[i];
    }
    rig_trace(*state, gpu, ROUTE_BATCH, p.rays, PIXELS, 2, p.hits, occluded);
    rig_trace(*state, gpu, ROUTE_BATCH, *alone, PIXELS * APART, 2, *hits_alone, *occluded_alone);
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < PIXELS; i++) {
        assert_memory_equal(&p.hits[i], hits_alone[i], sizeof(scb_hit));
        assert_int_equal(occluded[i], occluded_alone[i][0]);
        hit_count += occluded[i];
    }
    assert_in_range(hit_count, PIXELS / 8, PIXELS - 1);
    scb_cl_unload(gpu);
    scb_close(scene);
    model_free(&m);
}

static void a_batch_that_does_not_fit_the_view_is_refused(void **state)
{
    trial t = trial_begin(*state, model_of_mesh(shape_cube(1)), NULL);
    cl_mem hits = rig_buffer(t.rig, NULL, PIXELS * sizeof(scb_hit));
    cl_mem small = rig_buffer(t.rig, NULL, 64);
    scb_cl_view view = make_view(SCB_CAMERA_PERSPECTIVE, 1), sampled = view;
    sampled.samples = small;
    const struct {
        scb_cl_view view;
        scb_cl_batch batch;
        const char *words;
    } cases[] = {{view, {NULL, hits, .count = WIDTH}, "count 2178"},
                 {view, {NULL, hits, .first = 1, .count = PIXELS}, "first 0"},
                 {view, {NULL, hits, .count = PIXELS, .flags = SCB_CL_FAR_ROWS}, "flags"},
                 {view, {small, hits, .count = PIXELS}, "rays holds 2 rows"},
                 {view, {NULL, small, .count = PIXELS}, "results holds 3 rows"},
                 {sampled, {NULL, hits, .count = PIXELS}, "samples holds 4 rows"},
                 {make_view(7, 1), {NULL, hits, .count = PIXELS}, "camera kind 7"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_cl_intersect_camera(t.loaded[ROUTE_BATCH], &cases[i].view, &cases[i].batch,
                                             NULL, &err),
                     SCB_ERR_ARGUMENT, cases[i].words);
    clReleaseMemObject(hits);
    clReleaseMemObject(small);
    trial_end(&t);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(warps_find_the_hits_of_a_picture),
        cmocka_unit_test(each_kind_of_camera_gives_its_rays_and_hits),
        cmocka_unit_test(of_coincident_surfaces_the_first_placement_is_hit),
        cmocka_unit_test(a_ray_has_the_same_hit_in_a_packet_as_alone),
        cmocka_unit_test(a_batch_that_does_not_fit_the_view_is_refused),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
