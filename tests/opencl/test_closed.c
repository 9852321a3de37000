/* Which masks get the inside test of one ray. No answer shows this, since both ways are right. */
#include "opencl/core/loaded.h"
#include "support/testing.h"
#include "support/trial.h"

static const char SOURCE[] = "#include \"sceneblob.cl\"\n"
                             "kernel void ask(global int *out, SCB_SCENE_ARGS)\n"
                             "{ *out = scb_is_inside(SCB_SCENE, 0, 1); }\n";

static void binding_an_inside_test_finds_the_closed_meshes(void **state)
{
    uint64_t seed = 1;
    model m = {0};
    shape holed = shape_cube(3);
    holed.triangle_count--;
    /* The cube's sides share no vertex indices, and the ball takes several blocks. */
    scb_instance_input instances[] = {model_add_mesh(&m, shape_cube(3)), model_add_mesh(&m, holed),
                                      model_add_mesh(&m, shape_ball(&seed, 100, 100, 0.1))};
    for (uint32_t i = 0; i < 3; i++) {
        instances[i].flags |= SCB_INPUT_MASK;
        instances[i].mask = 1U << i;
    }
    model_add_list(&m, instances, 3);
    scb_scene *scene = model_build(&m, NULL);
    scb_cl_scene *gpu = rig_load(*state, scene, ROUTE_BATCH);
    assert_int_equal(atomic_load(&gpu->closed_mask), 0);

    cl_program program;
    assert_ok(scb_cl_build_program(gpu, SOURCE, NULL, &program, &err));
    cl_kernel kernel = clCreateKernel(program, "ask", NULL);
    assert_ok(scb_cl_set_scene_args(gpu, kernel, 1, &err));
    assert_int_equal(atomic_load(&gpu->closed_mask), ~2U);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    scb_cl_unload(gpu);
    scb_close(scene);
    model_free(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binding_an_inside_test_finds_the_closed_meshes),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
