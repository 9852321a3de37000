/* Deforming, replacing and adding meshes. Each frame is judged by brute force. */
#include "opencl/core/loaded.h"
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <sceneblob/meshes.h>

#include <math.h>

enum { BALL, TWIN, SOUP, ROCK, RAYS = 60 };

/* The ball is placed alone and in a shared list. Its twin has the same rows, and must not follow.
 */
static trial begin(rig *r)
{
    model m = {.deformable = 1 << BALL | 1 << SOUP};
    uint64_t seed = 5;
    scb_instance_input ball = model_add_mesh(&m, shape_ball(&(uint64_t){1}, 12, 20, 0.1));
    scb_instance_input twin = model_add_mesh(&m, shape_ball(&(uint64_t){1}, 12, 20, 0.1));
    scb_instance_input soup = model_add_mesh(&m, shape_soup(&seed, 150));
    scb_instance_input rock = model_add_mesh(&m, shape_cube(2));
    const double same[3] = {1, 1, 1};
    scb_instance_input pair[] = {
        model_place(ball, &seed, (double[]){-1, 2, 1}, (double[]){0, 4, 0}),
        model_place(rock, &seed, same, (double[]){0, 8, 0})};
    scb_instance_input shared = model_add_list(&m, pair, 2);
    scb_instance_input root[] = {ball, model_place(twin, NULL, same, (double[]){0, -5, 0}),
                                 model_place(soup, &seed, same, (double[]){0, 0, 6}),
                                 model_place(shared, NULL, same, (double[]){6, 0, 0}),
                                 model_place(shared, &seed, same, (double[]){-16, 0, 0})};
    model_add_list(&m, root, 5);
    return trial_begin(r, m, NULL);
}

static scb_cl_host_deformation deformation_of(const trial *t, uint32_t mesh)
{
    return (scb_cl_host_deformation){.mesh = mesh,
                                     .vertex_count = t->model.meshes[mesh].vertex_count,
                                     .positions = {t->model.meshes[mesh].positions, 0}};
}

/* Sends the model's ball and soup, and gives how many were built anew. */
static uint32_t send(const trial *t)
{
    scb_cl_host_deformation both[] = {deformation_of(t, SOUP), deformation_of(t, BALL)};
    uint32_t build_count = 0;
    for (route way = 0; way < ROUTE_COUNT; way++)
        assert_ok(scb_cl_deform_meshes_host(
            t->loaded[way], both, 2, &(scb_cl_update_options){.build_count = &build_count}, &err));
    return build_count;
}

static void twist(const shape *mesh, double radians_per_unit, double radians)
{
    for (float(*p)[3] = mesh->positions; p < mesh->positions + mesh->vertex_count; p++) {
        double angle = radians + radians_per_unit * (*p)[1], x = (*p)[0], z = (*p)[2];
        (*p)[0] = (float)(x * cos(angle) - z * sin(angle));
        (*p)[2] = (float)(x * sin(angle) + z * cos(angle));
    }
}

static void scatter_triangles(const shape *soup, uint64_t *seed)
{
    for (uint32_t i = 0; i < soup->triangle_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            float shift = (float)draw_between(seed, -2, 2);
            for (int corner = 0; corner < 3; corner++)
                soup->positions[soup->triangles[i][corner]][axis] += shift;
        }
}

static void test_frames_refit_until_the_tree_decays(void **state)
{
    trial t = begin(*state);
    assert_int_equal(send(&t), 2);
    trial_judge_aimed(&t, RAYS, 3);
    for (int frame = 0; frame < 3; frame++) {
        twist(&t.model.meshes[BALL], 0.03, 0);
        shape_move(&t.model.meshes[SOUP], (double[]){1.2, 1.2, 1.2}, (double[]){0, 0, 3});
        assert_int_equal(send(&t), 0);
        trial_judge_aimed(&t, RAYS, 3);
    }
    scatter_triangles(&t.model.meshes[SOUP], &t.seed);
    assert_int_equal(send(&t), 1);
    trial_judge_aimed(&t, RAYS, 3);
    /* Half a turn keeps every box, but puts the children in the wrong order. */
    twist(&t.model.meshes[BALL], 0, M_PI);
    assert_int_equal(send(&t), 1);
    assert_int_equal(send(&t), 0);
    trial_judge_aimed(&t, RAYS, 3);
    trial_end(&t);
}

static void test_no_ray_leaves_a_deformed_ball(void **state)
{
    trial t = begin(*state);
    const shape *ball = &t.model.meshes[BALL];
    uint32_t count = 2 * ball->triangle_count;
    scb_ray *rays = allocate_for_test(count, sizeof *rays);
    scb_hit *hits = allocate_for_test(count, sizeof *hits);
    uint8_t *occluded = allocate_for_test(count, 1);
    for (int frame = 0; frame < 3; frame++) {
        twist(ball, 0.2, 0);
        send(&t);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t *corners = ball->triangles[i / 2];
            const float *a = ball->positions[corners[i % 3]];
            const float *b = ball->positions[corners[(i + i % 2) % 3]];
            rays[i] = (scb_ray){{0}, 0, {a[0] + b[0], a[1] + b[1], a[2] + b[2]}, 1};
        }
        for (route way = 0; way < ROUTE_COUNT; way++) {
            rig_trace(t.rig, t.loaded[way], way, rays, count, SCB_MASK_ALL, hits, occluded);
            for (uint32_t i = 0; i < count; i++)
                assert_true(hits[i].placement == 0 && occluded[i]);
        }
    }
    free(rays);
    free(hits);
    free(occluded);
    trial_end(&t);
}

static void test_bad_positions_take_only_their_triangles(void **state)
{
    static const float bad[] = {NAN, INFINITY, -1e30F, 2e15F};
    trial t = begin(*state);
    shape *ball = &t.model.meshes[BALL];
    shape whole = shape_ball(&(uint64_t){1}, 12, 20, 0.1);
    scb_ray rays[4 * RAYS];
    for (uint32_t i = 0; i < 4 * RAYS; i++)
        rays[i] = trial_aim(&t, AIM_AT_FACE, 3);
    /* All bad at the first build, then some in a refit, then none. */
    for (uint32_t step = 1; step < 1000; step *= 7) {
        memcpy(ball->positions, whole.positions, ball->vertex_count * sizeof *ball->positions);
        for (uint32_t i = step - 1; i < ball->vertex_count; i += step)
            ball->positions[i][i % 3] = bad[i % 4];
        send(&t);
        for (uint32_t i = step - 1; i < ball->vertex_count; i += step)
            ball->positions[i][0] = ball->positions[i][1] = ball->positions[i][2] = NAN;
        assert_true(trial_judge(&t, rays, 4 * RAYS, SCB_MASK_ALL, 0.01) > RAYS);
    }
    shape_free(&whole);
    trial_end(&t);
}

static scb_mesh_input input_of(const shape *mesh)
{
    return (scb_mesh_input){.vertex_count = mesh->vertex_count,
                            .triangle_count = mesh->triangle_count,
                            .positions = {mesh->positions, 0},
                            .triangles = {mesh->triangles, 0}};
}

static void replace(trial *t, uint32_t id, shape mesh)
{
    shape_free(&t->model.meshes[id]);
    t->model.meshes[id] = mesh;
    scb_mesh_input input = input_of(&mesh);
    for (route way = 0; way < ROUTE_COUNT; way++)
        assert_ok(scb_cl_replace_mesh_host(t->loaded[way], id, &input, NULL, &err));
}

static void test_replacing_changes_the_topology(void **state)
{
    trial t = begin(*state);
    replace(&t, BALL, shape_cube(4));
    trial_judge_aimed(&t, RAYS, 3);
    replace(&t, SOUP, shape_allocate(0, 0));
    trial_judge_aimed(&t, RAYS, 3);
    replace(&t, SOUP, shape_soup(&t.seed, 1));
    replace(&t, SOUP, shape_ball(&t.seed, 5, 9, 0.2));
    twist(&t.model.meshes[BALL], 0.1, 0);
    send(&t);
    trial_judge_aimed(&t, RAYS, 3);
    trial_end(&t);
}

static void test_refusals_change_nothing(void **state)
{
    trial t = begin(*state);
    scb_cl_scene *gpu = t.loaded[ROUTE_BATCH];
    send(&t);
    shape other = shape_ball(&t.seed, 12, 20, 0.5), large = shape_cube(12);
    scb_cl_host_deformation two[2] = {deformation_of(&t, BALL), deformation_of(&t, TWIN)};
    two[0].positions.data = other.positions;
    assert_fails(scb_cl_deform_meshes_host(gpu, two, 2, NULL, &err), SCB_ERR_ARGUMENT,
                 "not deformable");
    two[1].mesh = BALL;
    assert_fails(scb_cl_deform_meshes_host(gpu, two, 2, NULL, &err), SCB_ERR_ARGUMENT, "twice");
    two[1].mesh = SOUP;
    assert_fails(scb_cl_deform_meshes_host(gpu, two, 2, NULL, &err), SCB_ERR_ARGUMENT,
                 "450 vertices");
    two[1].mesh = 4;
    assert_fails(scb_cl_deform_meshes_host(gpu, two, 2, NULL, &err), SCB_ERR_ARGUMENT, "no mesh 4");

    cl_mem buffer =
        rig_buffer(t.rig, other.positions, other.vertex_count * sizeof *other.positions);
    scb_cl_deformation shifted = {.mesh = BALL, .positions = {buffer, .offset_bytes = 4}};
    assert_fails(scb_cl_deform_meshes(gpu, &shifted, 1, NULL, &err), SCB_ERR_ARGUMENT, "too few");
    shifted.positions.offset_bytes = 2;
    assert_fails(scb_cl_deform_meshes(gpu, &shifted, 1, NULL, &err), SCB_ERR_ARGUMENT,
                 "multiples of 4");
    clReleaseMemObject(buffer);

    scb_mesh_input input = input_of(&large);
    assert_fails(scb_cl_replace_mesh_host(gpu, BALL, &input, NULL, &err), SCB_ERR_LIMIT,
                 "spare_triangles");
    assert_fails(scb_cl_add_mesh_host(gpu, &input, NULL, NULL, &err), SCB_ERR_LIMIT,
                 "spare_meshes");
    input = input_of(&other);
    other.triangles[7][1] = other.vertex_count;
    assert_fails(scb_cl_replace_mesh_host(gpu, BALL, &input, NULL, &err), SCB_ERR_ARGUMENT,
                 "triangle 7 ");
    trial_judge_aimed(&t, RAYS, 3);
    shape_free(&other);
    shape_free(&large);
    trial_end(&t);
}

/* Such a queue needs an event for each step, and cannot time them. */
static void test_a_queue_may_be_out_of_order(void **state)
{
    trial t = begin(*state);
    const device_session *session = &t.rig->session;
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(session->context, session->device.id,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &code);
    if (code != CL_SUCCESS)
        queue = clCreateCommandQueue(session->context, session->device.id, 0, NULL);
    scb_cl_scene **gpu = &t.loaded[ROUTE_BATCH];
    scb_cl_unload(*gpu);
    assert_ok(scb_cl_load(t.scene, queue, NULL, gpu, &err));
    twist(&t.model.meshes[BALL], 0.2, 0);
    send(&t);

    shape other = shape_ball(&t.seed, 12, 20, 0.5);
    scb_cl_host_deformation refused = deformation_of(&t, BALL);
    refused.positions.data = other.positions;
    double seconds;
    assert_fails(scb_cl_deform_meshes_host(
                     *gpu, &refused, 1, &(scb_cl_update_options){.device_seconds = &seconds}, &err),
                 SCB_ERR_OPENCL, "CL_QUEUE_PROFILING_ENABLE");
    trial_judge_aimed(&t, RAYS, 3);
    shape_free(&other);
    trial_end(&t);
    clReleaseCommandQueue(queue);
}

/* Gives the mesh from device buffers, with a float3's stride, behind some other bytes. */
static uint32_t add_from_buffers(const trial *t, scb_cl_scene *gpu, const shape *mesh)
{
    float(*padded)[4] = allocate_for_test(mesh->vertex_count + 1, sizeof *padded);
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        memcpy(padded[i + 1], mesh->positions[i], sizeof *mesh->positions);
    scb_cl_geometry geometry = {
        .vertex_count = mesh->vertex_count,
        .triangle_count = mesh->triangle_count,
        .positions = {rig_buffer(t->rig, padded, (mesh->vertex_count + 1) * sizeof *padded),
                      .offset_bytes = sizeof *padded, .stride_bytes = sizeof *padded},
        .triangles = {.buffer = rig_buffer(t->rig, mesh->triangles,
                                           mesh->triangle_count * sizeof *mesh->triangles)}};
    uint32_t id = SCB_NONE;
    assert_ok(scb_cl_add_mesh(gpu, &geometry, NULL, &id, &err));
    clReleaseMemObject(geometry.positions.buffer);
    clReleaseMemObject(geometry.triangles.buffer);
    free(padded);
    return id;
}

static void test_a_static_scene_takes_new_meshes(void **state)
{
    model m = model_of_mesh(shape_cube(1));
    trial t = {.rig = *state, .scene = model_build(&m, NULL), .seed = 1};
    model_free(&m);
    scb_instance_input all[3] = {model_add_mesh(&t.model, shape_cube(1))};
    for (int i = 1; i < 3; i++)
        all[i] = model_place(model_add_mesh(&t.model, shape_ball(&t.seed, 20, 25, 0.2)), &t.seed,
                             (double[]){1, 2, 1}, (double[]){5 * i, 0, 0});
    model_add_list(&t.model, all, 3);
    scb_cl_load_options options = {.leaf_cache = SCB_LEAF_CACHE_OFF};
    scb_cl_room room = {.spare_vertices = 1004, .spare_triangles = 2000};
    for (route way = 0; way < ROUTE_COUNT; way++) {
        assert_ok(
            scb_cl_load_with(t.scene, t.rig->session.queue, &options, &room, &t.loaded[way], &err));
        for (uint32_t id = 1; id < 3; id++)
            assert_int_equal(add_from_buffers(&t, t.loaded[way], &t.model.meshes[id]), id);
        scb_added_instance ids[2];
        assert_ok(scb_cl_add_instances_host(t.loaded[way], all + 1, 2, ids, &err));
        const uint32_t row = ids[1].instance, last = ids[1].first_placement;
        const scb_added_instance taken[] = {
            {row, last + 1, 1}, {row + 1, last, 1}, {0, last + 1, 1}};
        for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
            assert_fails(
                scb_cl_restore_instances_host(t.loaded[way], all + 1, &taken[i], 1, 0, &err),
                SCB_ERR_ARGUMENT, "restored instance 0");
    }
    trial_judge_aimed(&t, RAYS, 3);
    /* The second moves to the start of the pool, and grows into what the first gave up. */
    replace(&t, 1, shape_allocate(0, 0));
    replace(&t, 2, shape_ball(&t.seed, 25, 38, 0.1));
    trial_judge_aimed(&t, RAYS, 3);
    trial_end(&t);
}

static void deform_all(const trial *t)
{
    scb_cl_host_deformation all[MODEL_MAX_MESHES];
    uint32_t count = 0;
    for (uint32_t id = 0; id < t->model.mesh_count; id++)
        if (t->model.deformable >> id & 1) {
            twist(&t->model.meshes[id], 0.02, 0);
            all[count++] = deformation_of(t, id);
        }
    for (route way = 0; way < ROUTE_COUNT; way++)
        assert_ok(scb_cl_deform_meshes_host(t->loaded[way], all, count, NULL, &err));
}

/* Sends the model's instance `row` of the root list, which is the last. */
static void send_instance(const trial *t, uint32_t row)
{
    const model_list *root = &t->model.lists[t->model.list_count - 1];
    const scb_instance_input *placed = &root->instances[row];
    uint32_t mask = placed->flags & SCB_INPUT_MASK ? placed->mask : SCB_MASK_ALL;
    scb_cl_host_moves move = {.transforms = placed->transform,
                              .masks = &mask,
                              .count = 1,
                              .type = SCB_FLOAT64,
                              .first_instance = (uint32_t)t->loaded[0]->tables->instances.count -
                                                root->count + row};
    for (route way = 0; way < ROUTE_COUNT; way++)
        assert_ok(scb_cl_move_instances_host(t->loaded[way], &move, &err));
}

static void judge_links(trial *t, bool skips_links)
{
    for (route way = 0; way < ROUTE_COUNT; way++)
        assert_int_equal(t->loaded[way]->skips_links, skips_links);
    trial_judge_aimed(t, RAYS, 3);
}

/* A fixed cube, then balls that lie apart with no transform. All but the first are in lists, which
 * take a path too. */
static model model_of_balls(uint32_t count)
{
    const double same[3] = {1, 1, 1};
    model m = {0};
    scb_instance_input all[MODEL_MAX_MESHES] = {
        model_place(model_add_mesh(&m, shape_cube(2)), NULL, same, (double[]){-4, 0, 0})};
    for (uint32_t i = 1; i <= count; i++) {
        shape ball = shape_ball(&(uint64_t){i}, 4, 5, 0.1);
        shape_move(&ball, same, (double[]){3 * (i % 4), 3 * (i % 5), 3 * (i % 3)});
        m.deformable |= (uint64_t)1 << i;
        all[i] = model_add_mesh(&m, ball);
        if (i > 1 && i < MODEL_MAX_LISTS)
            all[i] = model_add_list(&m, &all[i], 1);
    }
    model_add_list(&m, all, count + 1);
    return m;
}

/* The largest count is too many paths for one group. */
static void test_untransformed_meshes_need_no_instance_leaf(void **state)
{
    static const uint32_t counts[] = {1, 8, 20, 63};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        trial t = trial_begin(*state, model_of_balls(counts[i]), NULL);
        scb_instance_input *first = &t.model.lists[t.model.list_count - 1].instances[1];
        deform_all(&t);
        judge_links(&t, true);
        for (int frame = 1; frame < 4; frame++) {
            *first = model_place(*first, NULL, (double[]){1, 1, 1}, (double[]){0, frame == 1, 0});
            first->flags |= SCB_INPUT_MASK;
            first->mask = frame == 2 ? 6 : SCB_MASK_ALL;
            send_instance(&t, 1);
            judge_links(&t, frame == 3);
        }
        trial_end(&t);
    }
}

static void test_an_animated_scene_is_baked_until_it_changes(void **state)
{
    model m = model_of_balls(5);
    uint64_t seed = 3;
    scb_instance_input *root = m.lists[m.list_count - 1].instances;
    for (int i = 1; i < 5; i++)
        root[i] =
            model_place(root[i], &seed, (double[]){i == 2 ? -1 : 1, 2, 1}, (double[]){0, i, 0});
    root[3].flags |= SCB_INPUT_MASK | SCB_INSTANCE_MOVABLE;
    root[3].mask = 2;
    m.has_clip = true;
    trial t = trial_begin(*state, m, NULL);
    judge_links(&t, true);
    scb_ray rays[RAYS];
    for (uint32_t i = 0; i < RAYS; i++)
        rays[i] = trial_aim(&t, AIM_AT_FACE, 3);
    assert_true(trial_judge(&t, rays, RAYS, 1, 0.01) > RAYS / 2);

    scb_cl_scene *changing = t.loaded[ROUTE_FAST_MATH];
    scb_cl_load_options options = {.flags = SCB_CL_LOAD_NO_MOTION, .leaf_cache = SCB_LEAF_CACHE_ON};
    assert_ok(
        scb_cl_load(t.scene, t.rig->session.queue, &options, &t.loaded[ROUTE_FAST_MATH], &err));
    assert_false(t.loaded[ROUTE_FAST_MATH]->features & SCB_FEATURE_LINKS);
    trial_judge_aimed(&t, RAYS, 3);
    scb_cl_unload(t.loaded[ROUTE_FAST_MATH]);
    t.loaded[ROUTE_FAST_MATH] = changing;

    root[1] = model_place(root[1], &seed, (double[]){1, 1, 1}, (double[]){0, -4, 0});
    send_instance(&t, 1);
    judge_links(&t, false);
    trial_end(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_frames_refit_until_the_tree_decays),
        cmocka_unit_test(test_no_ray_leaves_a_deformed_ball),
        cmocka_unit_test(test_bad_positions_take_only_their_triangles),
        cmocka_unit_test(test_replacing_changes_the_topology),
        cmocka_unit_test(test_untransformed_meshes_need_no_instance_leaf),
        cmocka_unit_test(test_an_animated_scene_is_baked_until_it_changes),
        cmocka_unit_test(test_refusals_change_nothing),
        cmocka_unit_test(test_a_queue_may_be_out_of_order),
        cmocka_unit_test(test_a_static_scene_takes_new_meshes)};
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
