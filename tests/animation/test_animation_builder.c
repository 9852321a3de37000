/* Animation through the builder's own calls, with answers that can be worked out by hand. */
#include "support/building.h"

#include <math.h>

static const double zero[3] = {0}, times[] = {0, 2};
enum { MESH = 0, HOLDER = 0, JOINT = 1 };

/* A square from -1 to 1 in x and y, and an empty instance to be its joint. */
static scb_builder *with_joint(void)
{
    static const float corners[][3] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}};
    scb_builder *builder = new_builder(NULL);
    scb_mesh_input mesh = {.vertex_count = 4,
                           .triangle_count = 2,
                           .positions = {corners, 0},
                           .triangles = {(const uint32_t[]){0, 1, 2, 0, 2, 3}, 0}};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    add_list(builder, (scb_instance_input[]){{.target = MESH}, {.target = SCB_NONE}}, 2);
    return builder;
}

static void assert_bounds(const scb_scene *scene, double time, const double *min, const double *max)
{
    scb_scene *posed;
    assert_ok(scb_pose_scene(scene, &(scb_pose){.time = time}, NULL, &posed, &err));
    assert_ok(scb_validate(posed, &err));
    assert_null(scb_get_table(posed, SCB_TABLE_CLIPS, NULL));
    for (int k = 0; k < 3; k++) {
        assert_true(fabs(first_scene(posed)->bounds_min[k] - min[k]) < 1e-6);
        assert_true(fabs(first_scene(posed)->bounds_max[k] - max[k]) < 1e-6);
    }
    scb_close(posed);
}

static void a_joint_moves_the_vertices_that_it_holds(void **state)
{
    (void)state;
    scb_builder *builder = with_joint();
    /* The two right corners share the second row, and the left ones have no weight. */
    scb_deformer_input skin = {.vertex_sources = (const uint32_t[]){0, 1, 1, 0},
                               .joint_count = 1,
                               .joints = (const uint32_t[]){JOINT},
                               .influences = (const scb_influence[]){{9, 0}, {0, 0.25F}},
                               .influences_per_vertex = 1,
                               .instance = HOLDER};
    assert_ok(scb_builder_add_deformer(builder, &skin, &err));
    assert_ok(scb_builder_add_clip(builder, "stretch", NULL, &err));
    scb_channel_input slide = {JOINT, SCB_CHANNEL_TRANSLATION, .key_count = 2, .times = times,
                               .values = (const double[]){0, 0, 0, 4, 0, 6}};
    assert_ok(scb_builder_add_channel(builder, &slide, &err));
    scb_scene *scene = finish_checked(builder, 0);
    assert_bounds(scene, 1, (double[]){-1, -1, 0}, (double[]){3, 1, 3});
    double start, end;
    assert_ok(scb_get_animation_span(scene, "stretch", &start, &end, &err));
    assert_true(start == 0 && end == 2);
    assert_fails(scb_get_animation_span(scene, "1", &start, &end, &err), SCB_ERR_ARGUMENT,
                 "0 \"stretch\"");
    scb_scene *posed;
    assert_fails(scb_pose_scene(scene, &(scb_pose){.time = NAN}, NULL, &posed, &err),
                 SCB_ERR_ARGUMENT, "finite");
    scb_close(scene);
}

static void one_of_two_equal_meshes_is_posed_alone(void **state)
{
    (void)state;
    scb_builder *builder = with_joint();
    assert_ok(scb_builder_repeat_mesh(builder, MESH, "twin", NULL, 0, NULL, &err));
    const float up[4][3] = {{0, 0, 2}, {0, 0, 2}, {0, 0, 2}, {0, 0, 2}};
    scb_morph_target_input lift = {.positions = {up, 0}, .weight = 1};
    scb_deformer_input morph = {.targets = &lift, .target_count = 1};
    assert_ok(scb_builder_add_deformer(builder, &morph, &err));
    scb_scene *scene = finish_checked(builder, 0);
    assert_bounds(scene, 0, (double[]){-1, -1, 2}, (double[]){1, 1, 2});
    scb_close(scene);
}

static void assert_no_animation(scb_builder *builder)
{
    for (uint32_t table = SCB_TABLE_CHANNELS; table <= SCB_TABLE_ATTACHMENTS; table++)
        assert_int_equal(scb_builder_count(builder, table), 0);
}

static void a_bad_channel_changes_nothing(void **state)
{
    (void)state;
    scb_builder *builder = with_joint();
    const double ones[] = {1, 1, 1, 3, 3, 3}, back[] = {1, 0}, broken[6] = {0, 0, 0, 0, NAN};
    const scb_channel_input grow = {HOLDER, SCB_CHANNEL_SCALE, .key_count = 2, .times = times,
                                    .values = ones};
    assert_fails(scb_builder_add_channel(builder, &grow, &err), SCB_ERR_ARGUMENT, "a clip first");
    assert_ok(scb_builder_add_clip(builder, NULL, NULL, &err));
    const struct {
        scb_channel_input input;
        const char *words;
    } cases[] = {{{2, .key_count = 2, .times = times, .values = ones}, "no instance 2"},
                 {{.key_count = 2, .times = back, .values = ones}, "time of key 1"},
                 {{.key_count = 2, .times = times, .values = broken}, "value of key 1"},
                 {{.times = times, .values = ones}, "no keys"},
                 {{.interpolation = 3}, "unknown"},
                 {{MESH, SCB_CHANNEL_WEIGHTS, .key_count = 1, .times = times, .values = ones},
                  "no morph targets"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_builder_add_channel(builder, &cases[i].input, &err), SCB_ERR_ARGUMENT,
                     cases[i].words);
    assert_no_animation(builder);
    assert_ok(scb_builder_add_channel(builder, &grow, &err));
    scb_scene *scene = finish_checked(builder, 0);
    assert_bounds(scene, 1, (double[]){-2, -2, 0}, (double[]){2, 2, 0});
    scb_close(scene);
}

static void a_bad_deformer_changes_nothing(void **state)
{
    (void)state;
    scb_builder *builder = with_joint();
    const uint32_t joint = JOINT;
    const scb_influence beyond[4] = {{0, 1}, {1, 1}};
    const struct {
        scb_deformer_input input;
        const char *words;
    } cases[] = {
        {{.mesh = 1}, "a mesh that was added"},
        {{.target_count = 1}, "missing"},
        {{.joints = &joint}, "joint_count is 0"},
        {{.joint_count = 1, .joints = &joint}, "joints and influences"},
        {{.joint_count = 1, .joints = &joint, .influences = beyond, .influences_per_vertex = 1},
         "vertex 1 uses joint 1"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_builder_add_deformer(builder, &cases[i].input, &err), SCB_ERR_ARGUMENT,
                     cases[i].words);
    assert_fails(scb_builder_set_rest_pose(builder, JOINT, zero, NULL, zero, &err),
                 SCB_ERR_ARGUMENT, "missing");
    assert_fails(scb_builder_attach(builder, JOINT, &err), SCB_ERR_ARGUMENT, "camera or light");
    assert_no_animation(builder);
    assert_ok(scb_builder_add_deformer(builder, &(scb_deformer_input){0}, &err));
    assert_fails(scb_builder_add_deformer(builder, &(scb_deformer_input){0}, &err),
                 SCB_ERR_ARGUMENT, "already");
    scb_builder_destroy(builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_joint_moves_the_vertices_that_it_holds),
                                       cmocka_unit_test(one_of_two_equal_meshes_is_posed_alone),
                                       cmocka_unit_test(a_bad_channel_changes_nothing),
                                       cmocka_unit_test(a_bad_deformer_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
