/* What the programs that time changes to a loaded scene share. */
#ifndef TESTS_BENCH_UPDATING_H
#define TESTS_BENCH_UPDATING_H

#include "bench/measure.h"
#include "device.h"
#include "npy.h"

#include <inttypes.h>
#include <math.h>

typedef struct rig {
    device_session session;
    scb_scene *scene;
    npy_array rays;
    size_t repeat_count;
    uint32_t mask;   /* Of the rays. 0: all. */
    float slack;     /* What t may differ by, beyond its own rounding. */
    double *seconds; /* Room for two series of times. */
} rig;

static inline scb_cl_scene *load(const rig *r, const scb_scene *scene)
{
    scb_cl_scene *gpu;
    MUST(scb_cl_load(scene, r->session.queue, NULL, &gpu, &err));
    return gpu;
}

/* Gives the kernels' time. */
static inline double trace(const rig *r, scb_cl_scene *gpu, scb_hit *hits)
{
    double seconds;
    scb_cl_host_rays rays = {.rays = r->rays.data,
                             .count = r->rays.shape[0],
                             .flags = r->mask ? SCB_CL_USE_MASK : 0,
                             .mask = r->mask,
                             .device_seconds = &seconds};
    MUST(scb_cl_intersect_host(gpu, &rays, hits, &err));
    return seconds;
}

/* The two take turns, so that a busy machine slows both alike. The first turn is not timed. */
static inline void compare(const rig *r, scb_cl_scene *moved, scb_cl_scene *fresh)
{
    uint64_t count = r->rays.shape[0], differences = 0;
    scb_hit *ours = must_allocate(count, sizeof *ours);
    scb_hit *expected = must_allocate(count, sizeof *expected);
    double *fresh_times = r->seconds + r->repeat_count + 1;
    for (size_t i = 0; i <= r->repeat_count; i++) {
        r->seconds[i] = trace(r, moved, ours);
        fresh_times[i] = trace(r, fresh, expected);
    }
    double seconds = median(r->seconds + 1, r->repeat_count);
    double fresh_seconds = median(fresh_times + 1, r->repeat_count);
    for (uint64_t i = 0; i < count; i++)
        differences +=
            ours[i].t != expected[i].t && !(fabsf(ours[i].t - expected[i].t) <
                                            1e-4F * fminf(ours[i].t, expected[i].t) + r->slack);
    printf("{\"speed\": %g, \"fresh_speed\": %g, \"rays\": %" PRIu64 ", \"differences\": %" PRIu64
           "}\n",
           (double)count * 1e-6 / seconds, (double)count * 1e-6 / fresh_seconds, count,
           differences);
    free(ours);
    free(expected);
}

static inline void compare_with_file(const rig *r, scb_cl_scene *moved, const scb_scene *scene)
{
    scb_cl_scene *fresh = load(r, scene);
    compare(r, moved, fresh);
    scb_cl_unload(fresh);
}

/* From the arguments SCENE REPEAT RAYS.npy. */
static inline rig open_rig(char **argv)
{
    rig r = {.repeat_count = strtoul(argv[1], NULL, 10)};
    require(r.repeat_count > 0, "REPEAT must be positive");
    r.seconds = must_allocate(2 * (r.repeat_count + 1), sizeof *r.seconds);
    MUST(device_open(NULL, &r.session, &err));
    MUST(scb_open(argv[0], NULL, &r.scene, &err));
    MUST(npy_read(argv[2], &r.rays, &err));
    return r;
}

static inline void close_rig(rig *r)
{
    free(r->seconds);
    npy_close(&r->rays);
    scb_close(r->scene);
    device_close(&r->session);
}

#endif
