/* Times the batch kernels and the per-ray calls by device events, with rays and results in device
 * memory.
 *     bench_trace SCENE REPEAT (closest|any RAYS.npy HITS|-)...
 * The query `camera 1920x1080 -` times the camera batch, with the scene's first camera.
 * With $SCENEBLOB_TEST_PORTABLE, any device runs the portable GPU branch.
 * HITS receives the rays' closest hits as raw records. `differences` counts the rays on which
 * the ways of tracing disagree. */
#include "bench/measure.h"
#include "device.h"
#include "npy.h"
#include "opencl/memory/buffers.h"
#include "opencl/programs/programs.h"
#include "scene/image.h"
#include "support/per_ray.h"

#include <sceneblob/file.h>

#include <inttypes.h>
#include <string.h>

typedef struct tracer {
    scb_cl_scene *gpu;
    cl_command_queue queue;
    cl_program per_ray;
    size_t repeat_count;
} tracer;

/* Gives Mrays/s. The first run is not timed. */
static double time_query(const tracer *t, const scb_cl_batch *batch, const scb_cl_view *view,
                         bool any, bool per_ray, void *results, size_t size_bytes)
{
    const uint8_t stale = 0x55;
    require(!clEnqueueFillBuffer(t->queue, batch->results, &stale, 1, 0, size_bytes, 0, NULL, NULL),
            "cannot clear the results");
    double *seconds = must_allocate(t->repeat_count + 1, sizeof *seconds);
    for (size_t i = 0; i <= t->repeat_count; i++) {
        cl_event done;
        MUST(per_ray ? per_ray_enqueue(t->gpu, t->per_ray, any, batch, &done, &err)
             : view  ? scb_cl_intersect_camera(t->gpu, view, batch, &done, &err)
             : any   ? scb_cl_occluded(t->gpu, batch, &done, &err)
                     : scb_cl_intersect(t->gpu, batch, &done, &err));
        MUST(scb_cl_finish_events(&done, 1, SCB_OK, &seconds[i], &err));
    }
    require(!clEnqueueReadBuffer(t->queue, batch->results, CL_TRUE, 0, size_bytes, results, 0, NULL,
                                 NULL),
            "cannot read the results");
    double speed = batch->count / median(seconds + 1, t->repeat_count) * 1e-6;
    free(seconds);
    return speed;
}

static uint64_t count_hits(const void *results, uint64_t count, bool any)
{
    uint64_t hits = 0;
    for (uint64_t i = 0; i < count; i++)
        hits += any ? ((const uint8_t *)results)[i] == 1
                    : ((const scb_hit *)results)[i].triangle != SCB_NONE;
    return hits;
}

/* Of equally near triangles either may win, so only t is compared. */
static uint64_t count_differences(const char *first, const char *second, uint64_t count, bool any)
{
    size_t stride = any ? 1 : sizeof(scb_hit), compared = any ? 1 : sizeof(float);
    uint64_t differences = 0;
    for (uint64_t i = 0; i < count; i++)
        differences += memcmp(first + i * stride, second + i * stride, compared) != 0;
    return differences;
}

/* Gives Mrays/s by the wall clock, from the host's rays to closest hits in the host's memory. */
static double time_host_call(const tracer *t, const npy_array *rays, scb_hit *hits)
{
    scb_cl_host_rays input = {.rays = rays->data, .count = rays->shape[0]};
    memset(hits, 1, input.count * sizeof *hits); /* Page faults are the caller's cost. */
    double start = scb_os_seconds();
    MUST(scb_cl_intersect_host(t->gpu, &input, hits, &err));
    return (double)input.count / (scb_os_seconds() - start) * 1e-6;
}

static void measure(const tracer *t, bool any, const char *rays_path, const char *hits_path)
{
    npy_array rays;
    MUST(npy_read(rays_path, &rays, &err));
    scb_cl_batch batch = {.count = (uint32_t)rays.shape[0]};
    size_t ray_bytes = batch.count * sizeof(scb_ray);
    size_t result_bytes = batch.count * (any ? 1 : sizeof(scb_hit));
    MUST(scb_cl_create_buffer(t->gpu, CL_MEM_READ_ONLY, ray_bytes, NULL, &batch.rays, &err));
    MUST(scb_cl_create_buffer(t->gpu, CL_MEM_WRITE_ONLY, result_bytes, NULL, &batch.results, &err));
    MUST(scb_cl_write_buffer(t->gpu, batch.rays, 0, rays.data, ray_bytes, &err));

    char *batched = must_allocate(result_bytes, 1), *single = must_allocate(result_bytes, 1);
    double batch_speed = time_query(t, &batch, NULL, any, false, batched, result_bytes);
    double per_ray_speed = time_query(t, &batch, NULL, any, true, single, result_bytes);
    scb_hit *hits = must_allocate(batch.count, sizeof *hits);
    double host_speed = time_host_call(t, &rays, hits);
    uint64_t differences = count_differences(batched, single, batch.count, any);
    if (!any)
        differences += count_differences(batched, (const char *)hits, batch.count, false);
    for (uint32_t i = 0; any && i < batch.count; i++)
        differences += batched[i] != (hits[i].triangle != SCB_NONE);
    printf("{\"batch\": %g, \"per_ray\": %g, \"host\": %g, \"rays\": %u, \"hits\": %" PRIu64
           ", \"differences\": %" PRIu64 "}\n",
           batch_speed, per_ray_speed, host_speed, batch.count,
           count_hits(batched, batch.count, any), differences);
    if (strcmp(hits_path, "-") != 0)
        MUST(scb_write_file(hits_path, hits, batch.count * sizeof *hits, &err));
    free(hits);
    free(batched);
    free(single);
    scb_cl_release_buffer(batch.rays);
    scb_cl_release_buffer(batch.results);
    npy_close(&rays);
}

/* Times the camera batch, and the plain one on the rays that it gives. */
static void measure_camera(const tracer *t, const scb_scene *scene, const char *size)
{
    char *rest;
    scb_cl_view view = {.width = (uint32_t)strtoul(size, &rest, 10)};
    view.height = (uint32_t)strtoul(rest + 1, NULL, 10);
    require(scb_scene_tables(scene)->cameras.count > 0, "the scene has no camera");
    view.camera = scb_scene_tables(scene)->cameras.items[0];
    scb_cl_batch batch = {.count = view.width * view.height};
    size_t hit_bytes = batch.count * sizeof(scb_hit);
    MUST(scb_cl_create_buffer(t->gpu, CL_MEM_WRITE_ONLY, hit_bytes, NULL, &batch.results, &err));
    char *tiled = must_allocate(hit_bytes, 1), *plain = must_allocate(hit_bytes, 1);
    double speed = time_query(t, &batch, &view, false, false, tiled, hit_bytes);
    MUST(scb_cl_create_buffer(t->gpu, CL_MEM_READ_WRITE, batch.count * sizeof(scb_ray), NULL,
                              &batch.rays, &err));
    MUST(scb_cl_intersect_camera(t->gpu, &view, &batch, NULL, &err));
    double plain_speed = time_query(t, &batch, NULL, false, false, plain, hit_bytes);
    printf("{\"camera\": %g, \"batch\": %g, \"rays\": %u, \"differences\": %" PRIu64 "}\n", speed,
           plain_speed, batch.count, count_differences(tiled, plain, batch.count, false));
    free(tiled);
    free(plain);
    scb_cl_release_buffer(batch.rays);
    scb_cl_release_buffer(batch.results);
}

int main(int argc, char **argv)
{
    require(argc >= 6 && argc % 3 == 0,
            "usage: bench_trace SCENE REPEAT (closest|any RAYS.npy HITS|-)...");
    device_session session;
    scb_scene *scene;
    MUST(device_open(NULL, &session, &err));
    MUST(scb_open(argv[1], NULL, &scene, &err));
    tracer t = {.queue = session.queue, .repeat_count = strtoul(argv[2], NULL, 10)};
    require(t.repeat_count > 0, "REPEAT must be positive");
    MUST(scb_cl_load(scene, session.queue, NULL, &t.gpu, &err));
    if (getenv("SCENEBLOB_TEST_PORTABLE"))
        scb_cl_set_arch(t.gpu, SCB_CL_PORTABLE);
    MUST(per_ray_build(t.gpu, NULL, &t.per_ray, &err));
    for (int i = 3; i < argc; i += 3)
        if (strcmp(argv[i], "camera") == 0)
            measure_camera(&t, scene, argv[i + 1]);
        else
            measure(&t, strcmp(argv[i], "any") == 0, argv[i + 1], argv[i + 2]);
    clReleaseProgram(t.per_ray);
    scb_cl_unload(t.gpu);
    scb_close(scene);
    device_close(&session);
    return 0;
}
