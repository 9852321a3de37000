/* Loading: in place, streamed and paged; what cannot fit; how long a scene lives. */
#include "base/parallel.h"
#include "opencl/memory/regions.h"
#include "scene/image.h"
#include "support/specimen.h"
#include "support/testing.h"
#include "support/trial.h"

#include <sceneblob/file.h>

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const scb_ray DOWN = {{0.01F, 0.02F, 5}, 0, {0, 0, -1}, INFINITY};

/* Reads in runs of seven words, some of which straddle the end of a page. */
static const char READER[] =
    "#include <sceneblob/private/scene/access.cl>\n"
    "kernel void read_table(global const uint *request, global uint *out, SCB_SCENE_ARGS)\n"
    "{\n"
    "    scb_scene scene = SCB_SCENE;\n"
    "    uint words[7], count = request[1];\n"
    "    for (uint i = 0; i < count / 7; i++) {\n"
    "        SCB_READ_ROW(scene, request[0], i, &words);\n"
    "        for (uint j = 0; j < 7; j++)\n"
    "            out[7 * i + j] = words[j];\n"
    "    }\n"
    "    for (uint i = count / 7 * 7; i < count; i++) {\n"
    "        SCB_READ_ROW(scene, request[0], i, &words[0]);\n"
    "        out[i] = words[0];\n"
    "    }\n"
    "}\n";

/* Up to the next table, so with its padding. */
static uint64_t table_bytes(const scb_scene *scene, uint32_t table)
{
    uint64_t start = scb_table_address(scene, table), end = scb_image_size(scene);
    for (uint32_t other = 0; other < SCB_TABLE_COUNT; other++)
        if (scb_table_address(scene, other) > start && scb_table_address(scene, other) < end)
            end = scb_table_address(scene, other);
    return end - start;
}

static void assert_kernels_see_every_table(const rig *r, const scb_scene *scene, scb_cl_scene *gpu)
{
    cl_program program;
    assert_ok(scb_cl_build_program(gpu, READER, NULL, &program, &err));
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        if (scb_table_rows(scene, table) == 0)
            fail_now("the scene has nothing in table %u", table);
        size_t size_bytes = table_bytes(scene, table);
        uint32_t request[2] = {table, (uint32_t)size_bytes / 4};
        cl_mem buffers[2] = {rig_buffer(r, request, sizeof request),
                             rig_buffer(r, NULL, size_bytes)};
        rig_run(r, gpu, program, "read_table", buffers, 2, 1);
        void *seen = allocate_for_test(size_bytes, 1);
        rig_take(r, buffers[1], seen, size_bytes);
        assert_memory_equal(seen,
                            (const char *)scb_image_bytes(scene) + scb_table_address(scene, table),
                            size_bytes);
        clReleaseMemObject(buffers[0]);
        free(seen);
    }
    clReleaseProgram(program);
}

static void every_table_is_read_whole_under_any_limit(void **state)
{
    const rig *r = *state;
    scb_scene *scene;
    assert_ok(specimen_build(
        (specimen_size){40, SPECIMEN_NESTED.crowd_side, SPECIMEN_FAR.origin, false}, &scene, &err));
    static const uint64_t limits[] = {0, 16384, 40000};
    for (int i = 0; i < 6; i++) {
        /* With room for meshes, the rows past a table's last are not its padding. */
        const uint32_t flags = SCB_CL_LOAD_NO_MOTION | (i % 2 ? SCB_CL_LOAD_STREAM : 0);
        scb_cl_load_options options = {
            .flags = flags, .leaf_cache = SCB_LEAF_CACHE_OFF, .max_buffer_bytes = limits[i / 2]};
        scb_cl_scene *gpu;
        scb_cl_info info;
        assert_ok(scb_cl_load(scene, r->session.queue, &options, &gpu, &err));
        scb_cl_get_info(gpu, &info);
        assert_int_equal(!(info.features & SCB_FEATURE_PAGES), !limits[i / 2]);
        assert_true(info.buffer_count * limits[i / 2] >= info.device_bytes || !limits[i / 2]);
        assert_kernels_see_every_table(r, scene, gpu);
        scb_cl_unload(gpu);
    }
    scb_close(scene);
}

static scb_hit trace_down(scb_cl_scene *gpu)
{
    scb_hit hit;
    assert_ok(
        scb_cl_intersect_host(gpu, &(scb_cl_host_rays){.rays = &DOWN, .count = 1}, &hit, &err));
    return hit;
}

/* Several megabytes, so that tables have several chunks. */
static scb_scene *ball_scene(uint32_t rings)
{
    uint64_t seed = 1;
    model m = model_of_mesh(shape_ball(&seed, rings, rings, 0));
    scb_scene *scene = model_build(&m, &(scb_build_options){.quality = SCB_QUALITY_FAST});
    model_free(&m);
    return scene;
}

static void assert_hits_ball(scb_hit hit)
{
    assert_true(fabsf(hit.t - 4) < 0.02F);
}

/* A file of the caller's to remove. */
static void save_temporary(const scb_scene *scene, uint32_t flags, char path[64])
{
    snprintf(path, 64, "%s/sceneblob-loader-XXXXXX", P_tmpdir);
    assert_int_equal(close(mkstemp(path)), 0);
    assert_ok(scb_save(scene, path, &(scb_save_options){.flags = flags}, &err));
}

static void assert_image_arrived(const scb_scene *original, scb_cl_scene *gpu)
{
    uint64_t start = scb_chunk_extent(original, 0).offset, size = scb_image_size(original) - start;
    void *seen = allocate_for_test(size, 1);
    assert_ok(scb_cl_read(gpu, start, seen, size, &err));
    assert_true(memcmp(seen, (const char *)scb_image_bytes(original) + start, size) == 0);
    free(seen);
}

static void every_way_to_open_and_load_gives_the_same_bytes(void **state)
{
    static const uint32_t open_flags[] = {0, SCB_OPEN_CHECK_ON_USE, SCB_OPEN_TRUSTED,
                                          SCB_OPEN_COPY};
    static const scb_cl_load_options ways[] = {
        {0},
        {.flags = SCB_CL_LOAD_STREAM, .thread_count = 5},
        {.flags = SCB_CL_LOAD_STREAM, .max_buffer_bytes = 1 << 18, .thread_count = 2}};
    const rig *r = *state;
    scb_scene *original = ball_scene(260);
    assert_true(scb_image_size(original) > 4 << 20);
    for (uint32_t save_flags = 0; save_flags <= SCB_SAVE_COMPRESS; save_flags++) {
        char path[64];
        save_temporary(original, save_flags, path);
        for (int i = 0; i < 12; i++) {
            scb_scene *scene;
            scb_cl_scene *gpu;
            assert_ok(
                scb_open(path, &(scb_open_options){.flags = open_flags[i % 4]}, &scene, &err));
            assert_ok(scb_cl_load(scene, r->session.queue, &ways[i / 4], &gpu, &err));
            scb_close(scene);
            assert_image_arrived(original, gpu);
            scb_cl_unload(gpu);
        }
        remove(path);
    }
    scb_close(original);
}

static void a_file_may_be_truncated_before_or_after_the_load(void **state)
{
    const rig *r = *state;
    scb_scene *original = ball_scene(260);
    for (uint32_t i = 0; i < 4; i++) {
        char path[64];
        save_temporary(original, 0, path);
        scb_scene *scene;
        scb_cl_scene *gpu;
        scb_cl_load_options options = {.flags = i % 2 ? SCB_CL_LOAD_STREAM : 0};
        assert_ok(scb_open(path, NULL, &scene, &err));
        assert_true(i < 2 || truncate(path, 0) == 0);
        assert_ok(scb_cl_load(scene, r->session.queue, &options, &gpu, &err));
        scb_close(scene);
        assert_int_equal(truncate(path, 0), 0);
        assert_image_arrived(original, gpu);
        scb_cl_unload(gpu);
        remove(path);
    }
    scb_close(original);
}

static void damage_that_opening_put_off_fails_the_load(void **state)
{
    const rig *r = *state;
    scb_scene *original = ball_scene(260);
    for (uint32_t i = 0; i < 4; i++) {
        char path[64];
        scb_mapped_file file;
        save_temporary(original, i / 2 ? SCB_SAVE_COMPRESS : 0, path);
        assert_ok(scb_map_file(path, &file, &err));
        char *bytes = memcpy(allocate_for_test(file.size_bytes, 1), file.bytes, file.size_bytes);
        bytes[file.size_bytes / 2] ^= 1;
        assert_ok(scb_write_file(path, bytes, file.size_bytes, &err));
        free(bytes);
        scb_unmap_file(&file);

        scb_scene *scene;
        scb_cl_scene *gpu;
        scb_cl_load_options options = {.flags = i % 2 ? SCB_CL_LOAD_STREAM : 0, .thread_count = 3};
        assert_ok(
            scb_open(path, &(scb_open_options){.flags = SCB_OPEN_CHECK_ON_USE}, &scene, &err));
        assert_fails(scb_cl_load(scene, r->session.queue, &options, &gpu, &err), SCB_ERR_INVALID,
                     "checksum");
        assert_null(gpu);
        scb_close(scene);
        remove(path);
    }
    scb_close(original);
}

/* The kernel itself reports the address at which it sees the image. */
static void a_cpu_device_reads_the_scenes_own_memory(void **state)
{
    const rig *r = *state;
    if (r->session.device.type != CL_DEVICE_TYPE_CPU)
        skip();
    char path[64];
    scb_scene *scenes[2] = {ball_scene(10)};
    save_temporary(scenes[0], 0, path);
    assert_ok(scb_open(path, NULL, &scenes[1], &err));
    remove(path);
    cl_program program = NULL;
    for (int i = 0; i < 2; i++) {
        scb_cl_scene *gpu = rig_load(r, scenes[i], ROUTE_BATCH);
        if (!program)
            assert_ok(scb_cl_build_program(gpu,
                                           "#include <sceneblob/private/scene/access.cl>\n"
                                           "kernel void where(global ulong *out, SCB_SCENE_ARGS)\n"
                                           "{ *out = (ulong)scb_at(SCB_SCENE, 0); }\n",
                                           NULL, &program, &err));
        uint64_t address;
        cl_mem out = rig_buffer(r, NULL, sizeof address);
        rig_run(r, gpu, program, "where", &out, 1, 1);
        rig_take(r, out, &address, sizeof address);
        assert_int_equal(address, (uintptr_t)scb_image_bytes(scenes[i]));
        scb_cl_unload(gpu);
        scb_close(scenes[i]);
    }
    clReleaseProgram(program);
}

static void an_enqueued_batch_outlives_the_scene(void **state)
{
    const rig *r = *state;
    char path[64];
    scb_scene *scene = ball_scene(40);
    save_temporary(scene, 0, path);
    scb_close(scene);
    assert_ok(scb_open(path, NULL, &scene, &err));
    remove(path);
    scb_cl_scene *gpu = rig_load(r, scene, ROUTE_BATCH);
    scb_hit hit;
    cl_event gate = clCreateUserEvent(r->session.context, NULL);
    scb_cl_batch batch = {rig_buffer(r, &DOWN, sizeof DOWN), rig_buffer(r, NULL, sizeof hit),
                          .count = 1, .wait_list = &gate, .wait_count = 1};
    assert_ok(scb_cl_intersect(gpu, &batch, NULL, &err));
    scb_cl_unload(gpu);
    scb_close(scene);
    clSetUserEventStatus(gate, CL_COMPLETE);
    rig_take(r, batch.results, &hit, sizeof hit);
    assert_hits_ball(hit);
    clReleaseMemObject(batch.rays);
    clReleaseEvent(gate);
}

static void a_scene_that_cannot_fit_says_what_it_needs(void **state)
{
    cl_command_queue queue = ((const rig *)*state)->session.queue;
    scb_scene *scene = ball_scene(100);
    scb_cl_scene *gpu;
    char needs[64];
    snprintf(needs, sizeof needs, "needs %llu bytes", (unsigned long long)scb_image_size(scene));
    scb_cl_load_options small = {.max_device_bytes = 100000}, split = {.max_buffer_bytes = 5000};
    assert_fails(scb_cl_load(scene, queue, &small, &gpu, &err), SCB_ERR_LIMIT, needs);
    assert_fails(scb_cl_load(scene, queue, &small, &gpu, &err), SCB_ERR_LIMIT, "has 100000 bytes");
    assert_fails(scb_cl_load(scene, queue, &split, &gpu, &err), SCB_ERR_LIMIT,
                 "64 buffers of 4096");

    /* With no room for the leaf cache, only asking for it fails. */
    scb_cl_load_options tight = {.max_device_bytes = scb_image_size(scene) + 1000};
    assert_ok(scb_cl_load(scene, queue, &tight, &gpu, &err));
    assert_hits_ball(trace_down(gpu));
    scb_cl_unload(gpu);
    tight.leaf_cache = SCB_LEAF_CACHE_ON;
    assert_fails(scb_cl_load(scene, queue, &tight, &gpu, &err), SCB_ERR_LIMIT, "needs");
    scb_close(scene);
}

typedef struct loads {
    const scb_scene *scene;
    const device_session *sessions;
    scb_cl_scene *loaded[4];
} loads;

static scb_status load_one(void *context, uint64_t i, uint64_t end, scb_error *err)
{
    (void)end;
    loads *all = context;
    scb_cl_load_options options = {.flags = i / 2 ? SCB_CL_LOAD_STREAM : 0};
    return scb_cl_load(all->scene, all->sessions[i % 2].queue, &options, &all->loaded[i], err);
}

/* The first device and the last, which are two where the machine has two. */
static void threads_load_one_scene_on_two_devices_at_once(void **state)
{
    (void)state;
    scb_cl_device devices[8];
    uint32_t count;
    assert_ok(scb_cl_list_devices(devices, 8, &count, &err));
    count = count < 8 ? count : 8;
    char path[64];
    scb_scene *scene = ball_scene(260);
    save_temporary(scene, SCB_SAVE_COMPRESS, path);
    scb_close(scene);
    assert_ok(scb_open(path, &(scb_open_options){.flags = SCB_OPEN_CHECK_ON_USE}, &scene, &err));
    remove(path);

    device_session sessions[2] = {{.device = devices[0]}, {.device = devices[count - 1]}};
    for (int i = 0; i < 2; i++)
        assert_ok(scb_cl_create_queue(sessions[i].device.id, &sessions[i].context,
                                      &sessions[i].queue, &err));
    loads all = {.scene = scene, .sessions = sessions};
    assert_ok(scb_parallel_for(load_one, &all, 4, 1, 4, &err));
    for (int i = 0; i < 4; i++) {
        assert_hits_ball(trace_down(all.loaded[i]));
        scb_cl_unload(all.loaded[i]);
    }
    scb_close(scene);
    device_close(&sessions[0]);
    device_close(&sessions[1]);
}

int main(void)
{
    /* Gives PoCL a second device. */
    setenv("POCL_DEVICES", "pthread pthread", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_read_whole_under_any_limit),
        cmocka_unit_test(every_way_to_open_and_load_gives_the_same_bytes),
        cmocka_unit_test(a_file_may_be_truncated_before_or_after_the_load),
        cmocka_unit_test(damage_that_opening_put_off_fails_the_load),
        cmocka_unit_test(a_cpu_device_reads_the_scenes_own_memory),
        cmocka_unit_test(an_enqueued_batch_outlives_the_scene),
        cmocka_unit_test(a_scene_that_cannot_fit_says_what_it_needs),
        cmocka_unit_test(threads_load_one_scene_on_two_devices_at_once),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
