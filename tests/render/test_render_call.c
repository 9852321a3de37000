/* Rendering into memory: float pixels, loaded scenes and wrong options. */
#include "support/building.h"
#include "support/rig.h"

#include <sceneblob/io.h>
#include <sceneblob/motion.h>

enum { SIDE = 15, CENTRE = 3 * (SIDE * SIDE / 2) };

/* A movable square of side 2 around the origin, which glows red. */
static scb_scene *glowing_square(void)
{
    scb_builder *builder = new_builder(NULL);
    scb_material material;
    scb_default_material(&material);
    material.emission[0] = 5;
    uint32_t id;
    assert_ok(scb_builder_add_material(builder, NULL, &material, &id, &err));
    uint32_t mesh = add_square(builder, (double[]){-1, -1, 0}, 2, id);
    scb_instance_input instance = moved(mesh, SCB_INSTANCE_MOVABLE, 0, 0, 0);
    return finish_checked(builder, add_list(builder, &instance, 1));
}

static scb_render_options from_the_front(uint32_t mode)
{
    return (scb_render_options){.flags = SCB_RENDER_EYE | SCB_RENDER_TARGET | SCB_RENDER_LINEAR,
                                .mode = mode,
                                .width = SIDE,
                                .height = SIDE,
                                .eye = {0, 0, 10}};
}

static void keep_fraction(void *user, const char *stage, float fraction)
{
    (void)stage;
    *(float *)user = fraction;
}

static void float_pixels_hold_radiance_before_exposure(void **state)
{
    const rig *r = *state;
    scb_scene *scene = glowing_square();
    float done = 0;
    scb_render_options options = from_the_front(SCB_RENDER_PATH);
    options.flags |= SCB_RENDER_EXPOSURE | SCB_RENDER_BOUNCES;
    options.exposure_stops = log2(0.1);
    options.lighting = SCB_LIGHTING_SCENE;
    options.device = r->session.device.type & CL_DEVICE_TYPE_CPU ? "cpu" : "gpu";
    options.samples = 2;
    options.progress = keep_fraction;
    options.user = &done;
    scb_picture picture;
    assert_ok(scb_render(scene, &options, &picture, &err));
    assert_near(picture.linear[CENTRE], 5, 1e-5);
    assert_memory_equal(picture.srgb + CENTRE, ((uint8_t[]){188, 0, 0}), 3);
    assert_int_equal(picture.ray_count, 2 * SIDE * SIDE);
    assert_true(done == 1 && picture.device_seconds > 0);
    scb_free_picture(&picture);
    scb_close(scene);
}

static float centre_depth(scb_cl_scene *gpu, const scb_render_options *options)
{
    scb_picture picture;
    assert_ok(scb_cl_render(gpu, options, &picture, &err));
    float depth = picture.linear[CENTRE];
    assert_true(isinf(picture.linear[0]));
    scb_free_picture(&picture);
    return depth;
}

/* The queue has no profiling, as a program's own may not. */
static void a_loaded_scene_is_drawn_and_framed_where_it_now_is(void **state)
{
    const rig *r = *state;
    scb_scene *scene = glowing_square();
    cl_command_queue queue =
        clCreateCommandQueue(r->session.context, r->session.device.id, 0, NULL);
    scb_cl_load_options loading = {.extra_features = SCB_FEATURE_CUTOUTS};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(scene, queue, &loading, &gpu, &err));
    scb_close(scene);
    scb_render_options aimed = from_the_front(SCB_RENDER_DEPTH);
    scb_render_options framed = {SCB_RENDER_LINEAR, SCB_RENDER_DEPTH, .width = SIDE,
                                 .height = SIDE};
    assert_near(centre_depth(gpu, &aimed), 10, 1e-4);
    float framed_depth = centre_depth(gpu, &framed);

    double transform[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 3}};
    scb_cl_host_moves moves = {.transforms = transform, .count = 1, .type = SCB_FLOAT64};
    assert_ok(scb_cl_move_instances_host(gpu, &moves, &err));
    assert_near(centre_depth(gpu, &aimed), 7, 1e-4);
    transform[0][3] = 100;
    assert_ok(scb_cl_move_instances_host(gpu, &moves, &err));
    assert_near(centre_depth(gpu, &framed), framed_depth, 1e-3);

    scb_picture picture;
    assert_fails(scb_cl_render(gpu, &(scb_render_options){.scene = "0"}, &picture, &err),
                 SCB_ERR_ARGUMENT, "the load has chosen");
    scb_cl_unload(gpu);
    clReleaseCommandQueue(queue);
}

static void wrong_options_are_refused(void **state)
{
    (void)state;
    const struct {
        scb_render_options options;
        const char *words;
    } cases[] = {{{.flags = 1U << 31}, "unknown"},
                 {{.mode = 6}, "unknown"},
                 {{.lighting = 3}, "unknown"},
                 {{.width = 8193}, "MAX_SIDE"},
                 {{.height = 9}, "needs width"},
                 {{.samples = UINT32_MAX}, "MAX_SAMPLES"},
                 {{.bounces = 3}, "SCB_RENDER_BOUNCES"},
                 {{.exposure_stops = 1}, "SCB_RENDER_EXPOSURE"},
                 {{.eye = {1}}, "SCB_RENDER_EYE"},
                 {{.target = {1}}, "SCB_RENDER_TARGET"},
                 {{.up = {NAN}}, "finite"},
                 {{.fov_degrees = 180}, "fov_degrees"},
                 {{.flags = SCB_RENDER_EYE | SCB_RENDER_TARGET}, "must differ"},
                 {{.flags = SCB_RENDER_EYE, .camera = "0"}, "either"},
                 {{.flags = SCB_RENDER_NO_DENOISE, .mode = SCB_RENDER_COLOUR}, "SCB_RENDER_PATH"},
                 {{.mode = SCB_RENDER_DEPTH, .samples = 2}, "one sample"},
                 {{.scene = "attic"}, "no scene 'attic'"},
                 {{.camera = "0"}, "no camera '0'"}};
    scb_scene *scene = glowing_square();
    scb_picture picture = {.width = 1};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_render(scene, &cases[i].options, &picture, &err), SCB_ERR_ARGUMENT,
                     cases[i].words);
    assert_fails(scb_render(scene, &(scb_render_options){.spare[0] = 1}, &picture, &err),
                 SCB_ERR_UNSUPPORTED, "newer");
    assert_true(picture.width == 0 && !picture.srgb);
    assert_int_equal(scb_save_picture(&picture, "none.png", NULL), SCB_ERR_ARGUMENT);
    scb_close(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float_pixels_hold_radiance_before_exposure),
        cmocka_unit_test(a_loaded_scene_is_drawn_and_framed_where_it_now_is),
        cmocka_unit_test(wrong_options_are_refused)};
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
