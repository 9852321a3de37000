/* The batch calls: ranges, masks, events, threads, and host rays in the source's coordinates. */
#include "base/error.h"
#include "base/parallel.h"
#include "opencl/programs/programs.h"
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <math.h>

enum { RAYS = RIG_LONG_BATCH, CUBE_COUNT = 4 };

static const double ONE[3] = {1, 1, 1};
static const double SITE[3] = {512345.678, 5412345.678, 321.5};

/* Cubes on the x axis from `start`, 4 apart; cube i has mask bit i. */
static model row_of_cubes(const double start[3])
{
    model m = {0};
    scb_instance_input cube = model_add_mesh(&m, shape_cube(3)), cubes[CUBE_COUNT];
    for (uint32_t i = 0; i < CUBE_COUNT; i++) {
        cubes[i] = model_place(cube, NULL, ONE, (double[]){start[0] + 4 * i, start[1], start[2]});
        cubes[i].flags |= SCB_INPUT_MASK;
        cubes[i].mask = 1U << i;
    }
    model_add_list(&m, cubes, CUBE_COUNT);
    return m;
}

typedef struct fixture {
    trial trial;
    scb_cl_scene *gpu;
    scb_ray rays[RAYS]; /* Along the row. */
    uint32_t masks[RAYS];
    scb_hit hits[RAYS];
    uint8_t occluded[RAYS];
} fixture;

static int set_up(void **state)
{
    rig_set_up(state);
    fixture *f = allocate_for_test(1, sizeof *f);
    f->trial = trial_begin(*state, row_of_cubes((double[3]){0}), NULL);
    f->gpu = f->trial.loaded[ROUTE_BATCH];
    for (uint32_t i = 0; i < RAYS; i++) {
        float y = (float)draw_between(&f->trial.seed, -0.9, 0.9);
        f->rays[i] = (scb_ray){{-2 - (float)(i % 7), y, 0.1F}, 0, {1, 0, 0}, INFINITY};
        /* Some runs lean into four octants, which makes a batch leave packets and come back. */
        for (uint32_t axis = 1; i % 1500 > 1300 && axis < 3; axis++)
            f->rays[i].direction[axis] = i >> axis & 1 ? 1e-9F : -1e-9F;
        f->masks[i] = draw_below(&f->trial.seed, 1 << CUBE_COUNT);
    }
    *state = f;
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    *state = f->trial.rig;
    trial_end(&f->trial);
    free(f);
    return rig_tear_down(state);
}

/* The ray meets the first cube that its mask lets it see. */
static void assert_row(const fixture *f, uint32_t row, uint32_t mask)
{
    uint32_t cube = mask ? (uint32_t)__builtin_ctz(mask) : SCB_NONE;
    assert_int_equal(f->hits[row].placement, cube);
    assert_int_equal(f->occluded[row], mask != 0);
    assert_true(!mask || fabs(f->hits[row].t - (4.0 * cube - 1 - f->rays[row].origin[0])) < 1e-5);
}

static void a_batch_writes_its_own_rows_and_heeds_both_masks(void **state)
{
    static const uint32_t ranges[][2] = {
        {77, RAYS - 100}, {0, RAYS}, {77, 130}, {RAYS - 1, 1}, {64, 0}};
    fixture *f = *state;
    const rig *r = f->trial.rig;
    for (uint32_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        scb_cl_batch batch = {rig_buffer(r, f->rays, sizeof f->rays),
                              rig_buffer(r, NULL, sizeof f->hits),
                              rig_buffer(r, f->masks, sizeof f->masks),
                              .first = ranges[i][0],
                              .count = ranges[i][1],
                              .flags = i % 2 ? 0 : SCB_CL_USE_MASK,
                              .mask = i % 2 ? 0 : 0xd};
        assert_ok(scb_cl_intersect(f->gpu, &batch, NULL, &err));
        rig_take(r, batch.results, f->hits, sizeof f->hits);
        batch.results = rig_buffer(r, NULL, sizeof f->occluded);
        assert_ok(scb_cl_occluded(f->gpu, &batch, NULL, &err));
        rig_take(r, batch.results, f->occluded, sizeof f->occluded);
        for (uint32_t row = 0; row < RAYS; row++)
            if (row >= batch.first && row < batch.first + batch.count)
                assert_row(f, row, f->masks[row] & (i % 2 ? SCB_MASK_ALL : batch.mask));
            else
                assert_true(f->hits[row].triangle == 0x55555555 && f->occluded[row] == 0x55);
        clReleaseMemObject(batch.rays);
        clReleaseMemObject(batch.masks);
    }
}

static const char append_source[] =
    "#include \"sceneblob.cl\"\n"
    "kernel void deal(global const scb_ray *in, global scb_ray *out, global uint *sources,\n"
    "                 global uint *counts, SCB_SCENE_ARGS)\n"
    "{\n"
    "    uint i = get_global_id(0), first = i % 3 * 1000;\n"
    "    scb_queue queue = {out + first, counts + i % 3, i % 3 == 2 ? 100 : 1000};\n"
    "    uint row = i % 5 ? scb_append_ray(queue, in[i]) : SCB_NONE;\n"
    "    if (row != SCB_NONE)\n"
    "        sources[first + row] = i;\n"
    "}\n";

/* Four fifths of 3000 rays are dealt to three queues, of which the last is too short. */
static void a_batch_takes_the_rays_that_a_kernel_queued(void **state)
{
    enum { ROWS = 3000 };
    fixture *f = *state;
    const rig *r = f->trial.rig;
    uint32_t counts[3] = {0}, sources[ROWS];
    cl_mem buffers[] = {rig_buffer(r, f->rays, ROWS * sizeof(scb_ray)),
                        rig_buffer(r, NULL, ROWS * sizeof(scb_ray)),
                        rig_buffer(r, NULL, sizeof sources), rig_buffer(r, counts, sizeof counts)};
    cl_program program;
    assert_ok(scb_cl_build_program(f->gpu, append_source, NULL, &program, &err));
    cl_kernel kernel = clCreateKernel(program, "deal", NULL);
    for (uint32_t i = 0; i < 4; i++)
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    assert_ok(scb_cl_set_scene_args(f->gpu, kernel, 4, &err));
    clEnqueueNDRangeKernel(r->session.queue, kernel, 1, NULL, &(size_t){ROWS}, &(size_t){60}, 0,
                           NULL, NULL);
    scb_cl_batch batch = {.rays = buffers[1],
                          .results = rig_buffer(r, NULL, ROWS * sizeof(scb_hit))};
    for (uint32_t queue = 0; queue < 3; queue++, batch.first += 1000) {
        batch.count = queue == 2 ? 100 : 1000;
        assert_ok(scb_cl_intersect_counted(f->gpu, &batch, buffers[3], queue, NULL, &err));
    }
    batch.first = 0;
    assert_fails(scb_cl_intersect_counted(f->gpu, &batch, buffers[3], 3, NULL, &err),
                 SCB_ERR_ARGUMENT, "counts holds 3");
    assert_fails(scb_cl_occluded_counted(f->gpu, &batch, NULL, 0, NULL, &err), SCB_ERR_ARGUMENT,
                 "counts");
    rig_take(r, batch.results, f->hits, ROWS * sizeof(scb_hit));
    rig_take(r, buffers[2], sources, sizeof sources);
    rig_take(r, buffers[3], counts, sizeof counts);
    assert_memory_equal(counts, ((uint32_t[]){800, 800, 800}), sizeof counts);
    bool seen[ROWS] = {false};
    for (uint32_t row = 0; row < ROWS; row++) {
        if (row % 1000 >= (row < 2000 ? 800 : 100)) {
            assert_true(sources[row] == 0x55555555 && f->hits[row].triangle == 0x55555555);
            continue;
        }
        assert_true(sources[row] % 3 == row / 1000 && !seen[sources[row]]);
        seen[sources[row]] = true;
        assert_true(fabsf(f->hits[row].t + 1 + f->rays[sources[row]].origin[0]) < 1e-5);
    }
    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

static const char claim_source[] =
    "#include \"sceneblob/private/batches/all_hits.cl\"\n"
    "kernel void claim(global uint *used, global uint *firsts, SCB_SCENE_ARGS)\n"
    "{\n"
    "    firsts[get_global_id(0)] = scb_claim_hits(used, 3, 1U << 31);\n"
    "}\n";

static void check_claims(const fixture *f, const char *compiler_options)
{
    enum { CLAIMS = 4096, CLAIMED_ROWS = 3 * CLAIMS };
    const uint64_t capacity = SCB_CL_MAX_BATCH_ROWS;
    const uint64_t starts[] = {capacity - CLAIMED_ROWS, capacity, 2 * capacity - 1000,
                               4 * capacity - 1000};
    const rig *r = f->trial.rig;
    cl_program program;
    assert_ok(scb_cl_build_program(f->gpu, claim_source,
                                   &(scb_cl_build_options){.compiler_options = compiler_options},
                                   &program, &err));
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        uint64_t used = starts[i];
        uint32_t firsts[CLAIMS];
        cl_mem buffers[] = {rig_buffer(r, &used, sizeof used), rig_buffer(r, NULL, sizeof firsts)};
        rig_run(r, f->gpu, program, "claim", buffers, 2, CLAIMS);
        rig_take(r, buffers[0], &used, sizeof used);
        rig_take(r, buffers[1], firsts, sizeof firsts);
        assert_int_equal(used, starts[i] + CLAIMED_ROWS);
        for (uint32_t k = 0; k < CLAIMS; k++)
            assert_true(used > capacity ? firsts[k] == SCB_NONE
                                        : firsts[k] >= starts[i] && firsts[k] < capacity);
    }
    clReleaseProgram(program);
}

static void hits_are_counted_past_32_bits_and_get_no_rows_there(void **state)
{
    check_claims(*state, NULL);
    check_claims(*state, "-DSCB_PORTABLE");
}

/* The first launches have 65,536 rows, so the count ends in the second and the third is empty. */
static void a_count_runs_through_the_launches_of_a_watchdog(void **state)
{
    enum { FIRST = 5, ROWS = 140000, TAKEN = 70000 };
    fixture *f = *state;
    const rig *r = f->trial.rig;
    static scb_ray rays[FIRST + ROWS];
    static uint8_t occluded[FIRST + ROWS];
    for (uint32_t row = 0; row < FIRST + ROWS; row++)
        rays[row] = f->rays[0];
    cl_mem counts = rig_buffer(r, (uint32_t[]){0, TAKEN}, 2 * sizeof(uint32_t));
    scb_cl_batch batch = {.rays = rig_buffer(r, rays, sizeof rays),
                          .results = rig_buffer(r, NULL, sizeof occluded),
                          .first = FIRST,
                          .count = ROWS};
    f->gpu->has_watchdog = true;
    assert_ok(scb_cl_occluded_counted(f->gpu, &batch, counts, 1, NULL, &err));
    f->gpu->has_watchdog = false;
    rig_take(r, batch.results, occluded, sizeof occluded);
    for (uint32_t row = 0; row < FIRST + ROWS; row++)
        assert_int_equal(occluded[row], row >= FIRST && row < FIRST + TAKEN ? 1 : 0x55);
    clReleaseMemObject(batch.rays);
    clReleaseMemObject(counts);
}

static void a_batch_that_overruns_a_buffer_is_refused(void **state)
{
    fixture *f = *state;
    cl_mem large = rig_buffer(f->trial.rig, NULL, 3200),
           small = rig_buffer(f->trial.rig, NULL, 396);
    const struct {
        scb_cl_batch batch;
        const char *words;
    } cases[] = {{{large, large, .first = 1, .count = 100}, "rays holds 100 rows"},
                 {{large, small, .count = 20}, "results holds 19 rows"},
                 {{large, large, small, .count = 100}, "masks holds 99 rows"},
                 {{NULL, large, .count = 1}, "rays is NULL"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(scb_cl_intersect(f->gpu, &cases[i].batch, NULL, &err), SCB_ERR_ARGUMENT,
                     cases[i].words);
    scb_cl_batch wrapping = {large, large, .first = UINT32_MAX, .count = 2};
    assert_fails(scb_cl_occluded(f->gpu, &wrapping, NULL, &err), SCB_ERR_LIMIT, "limit");
    clReleaseMemObject(large);
    clReleaseMemObject(small);
}

/* The rays arrive, on another queue, only after both batches were enqueued. */
static void batches_wait_for_their_events(void **state)
{
    fixture *f = *state;
    const rig *r = f->trial.rig;
    cl_command_queue queue =
        clCreateCommandQueue(r->session.context, r->session.device.id, 0, NULL);
    cl_event gate = clCreateUserEvent(r->session.context, NULL), passed, done;
    scb_cl_batch batch = {rig_buffer(r, NULL, sizeof f->rays), rig_buffer(r, NULL, sizeof f->hits),
                          .count = RAYS};
    assert_ok(scb_cl_intersect(f->gpu, &batch, NULL, &err)); /* Builds the kernel. */
    clFinish(r->session.queue);
    scb_cl_batch empty = {.queue = queue, .wait_list = &gate, .wait_count = 1};
    assert_ok(scb_cl_intersect(f->gpu, &empty, &passed, &err));
    batch.queue = clCreateCommandQueue(r->session.context, r->session.device.id, 0, NULL);
    batch.wait_list = &passed;
    batch.wait_count = 1;
    assert_ok(scb_cl_intersect(f->gpu, &batch, &done, &err));
    clFlush(queue);
    clFlush(batch.queue);

    assert_int_equal(clEnqueueWriteBuffer(r->session.queue, batch.rays, CL_TRUE, 0, sizeof f->rays,
                                          f->rays, 0, NULL, NULL),
                     CL_SUCCESS);
    clSetUserEventStatus(gate, CL_COMPLETE);
    assert_int_equal(clWaitForEvents(1, &done), CL_SUCCESS);
    rig_take(r, batch.results, f->hits, sizeof f->hits);
    for (uint32_t row = 0; row < RAYS; row++)
        assert_int_equal(f->hits[row].placement, 0);
    clReleaseMemObject(batch.rays);
    clReleaseEvent(gate);
    clReleaseEvent(passed);
    clReleaseEvent(done);
    clReleaseCommandQueue(queue);
    clReleaseCommandQueue(batch.queue);
}

typedef struct shared_scene {
    fixture *f;
    scb_cl_scene *gpu;
} shared_scene;

static scb_status trace_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const shared_scene *s = context;
    scb_cl_host_rays rays = {s->f->rays + first, s->f->masks + first, .count = end - first};
    SCB_TRY(scb_cl_intersect_host(s->gpu, &rays, s->f->hits + first, err));
    return scb_cl_occluded_host(s->gpu, &rays, s->f->occluded + first, err);
}

static void threads_share_a_loaded_scene_from_its_first_call(void **state)
{
    fixture *f = *state;
    scb_cl_scene *gpu = rig_load(f->trial.rig, f->trial.scene, ROUTE_BATCH);
    memset(f->hits, 0x55, sizeof f->hits);
    assert_ok(scb_parallel_for(trace_rows, &(shared_scene){f, gpu}, RAYS, RAYS / 50, 4, &err));
    for (uint32_t row = 0; row < RAYS; row++)
        assert_row(f, row, f->masks[row]);
    scb_cl_unload(gpu);
}

/* As on a GPU that is not NVIDIA's, so the rays also go through pinned memory. */
static void the_portable_kernels_agree(void **state)
{
    fixture *f = *state;
    scb_cl_load_options options = {.flags = SCB_CL_LOAD_STREAM};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(f->trial.scene, f->trial.rig->session.queue, &options, &gpu, &err));
    scb_cl_set_arch(gpu, SCB_CL_PORTABLE);
    memset(f->hits, 0x55, sizeof f->hits);
    assert_ok(trace_rows(&(shared_scene){f, gpu}, 0, RAYS, &err));
    for (uint32_t row = 0; row < RAYS; row++)
        assert_row(f, row, f->masks[row]);
    scb_cl_unload(gpu);
}

static void host_rays_may_outgrow_the_device(void **state)
{
    fixture *f = *state;
    scb_cl_load_options options = {.max_device_bytes = sizeof f->rays / 3};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(f->trial.scene, f->trial.rig->session.queue, &options, &gpu, &err));
    double(*wide)[6] = allocate_for_test(RAYS, sizeof *wide), seconds = 0;
    for (uint32_t i = 0; i < 3 * RAYS; i++) {
        wide[i / 3][i % 3] = f->rays[i / 3].origin[i % 3];
        wide[i / 3][3 + i % 3] = f->rays[i / 3].direction[i % 3];
    }
    scb_cl_host_rays inputs[] = {
        {f->rays, f->masks, RAYS, SCB_FLOAT32, SCB_CL_USE_MASK, 0xe, .device_seconds = &seconds},
        {wide, f->masks, RAYS, SCB_FLOAT64, SCB_CL_USE_MASK | SCB_CL_NO_INTERVAL, .mask = 0x7}};
    for (int i = 0; i < 2; i++) {
        assert_ok(scb_cl_intersect_host(gpu, &inputs[i], f->hits, &err));
        assert_ok(scb_cl_occluded_host(gpu, &inputs[i], f->occluded, &err));
        for (uint32_t row = 0; row < RAYS; row++)
            assert_row(f, row, f->masks[row] & inputs[i].mask);
    }
    assert_true(seconds > 0);
    free(wide);
    scb_cl_unload(gpu);
}

static void long_host_batches_pass_through_pinned_memory(void **state)
{
    fixture *f = *state;
    scb_cl_load_options options = {.flags = SCB_CL_LOAD_STREAM};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(f->trial.scene, f->trial.rig->session.queue, &options, &gpu, &err));
    scb_cl_host_rays input = {f->rays, f->masks, .count = RAYS};
    assert_ok(scb_cl_intersect_host(gpu, &input, f->hits, &err));
    assert_ok(scb_cl_occluded_host(gpu, &input, f->occluded, &err));
    for (uint32_t row = 0; row < RAYS; row++)
        assert_row(f, row, f->masks[row]);
    scb_cl_unload(gpu);
}

/* Each ray passes 0.1 mm inside or outside an edge of the first cube, in map coordinates that
 * float32 holds only to 0.5 m. Some come from as far as a satellite. */
static void float64_rays_keep_their_precision(void **state)
{
    enum { COUNT = 400 };
    const fixture *f = *state;
    trial t = trial_begin(f->trial.rig, row_of_cubes(SITE), NULL);
    double rays[COUNT][8];
    for (int i = 0; i < COUNT; i++) {
        double distance = i % 4 < 2 ? 3 : 7e5, x = i % 2 ? -0.9999 : -1.0001;
        double target[3] = {x, draw_between(&t.seed, -0.5, 0.5), 1};
        double direction[3] = {-0.3, draw_between(&t.seed, -0.2, 0.2), -0.9};
        for (int axis = 0; axis < 3; axis++) {
            rays[i][axis] = SITE[axis] + target[axis] - distance * direction[axis];
            rays[i][4 + axis] = direction[axis];
        }
        rays[i][3] = i % 8 < 4 ? 0 : distance - 0.01;
        rays[i][7] = i % 16 < 8 ? INFINITY : distance + (i % 32 < 16 ? 0.001 : -0.001);
    }
    scb_hit hits[COUNT];
    scb_cl_host_rays input = {rays, .count = COUNT, .type = SCB_FLOAT64};
    assert_ok(scb_cl_intersect_host(t.loaded[ROUTE_BATCH], &input, hits, &err));
    for (int i = 0; i < COUNT; i++) {
        double distance = i % 4 < 2 ? 3 : 7e5;
        bool should_hit = i % 2 && rays[i][7] > distance;
        assert_int_equal(hits[i].placement, should_hit ? 0 : SCB_NONE);
        assert_true(!should_hit || fabs(hits[i].t - distance) < 1e-5 + distance * 0x1p-23);
    }
    trial_end(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_writes_its_own_rows_and_heeds_both_masks),
        cmocka_unit_test(a_batch_takes_the_rays_that_a_kernel_queued),
        cmocka_unit_test(hits_are_counted_past_32_bits_and_get_no_rows_there),
        cmocka_unit_test(a_count_runs_through_the_launches_of_a_watchdog),
        cmocka_unit_test(a_batch_that_overruns_a_buffer_is_refused),
        cmocka_unit_test(batches_wait_for_their_events),
        cmocka_unit_test(threads_share_a_loaded_scene_from_its_first_call),
        cmocka_unit_test(the_portable_kernels_agree),
        cmocka_unit_test(host_rays_may_outgrow_the_device),
        cmocka_unit_test(long_host_batches_pass_through_pinned_memory),
        cmocka_unit_test(float64_rays_keep_their_precision),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
