/* Times all hits, closest points, inside tests and signed distances, by device events and through
 * the host calls.
 *     bench_queries SCENE REPEAT RAYS.npy RAY_COUNT POINT_COUNT ANSWERS
 * The points are the first rays' origins. ANSWERS receives a float for each ray's number of hits,
 * then for each point's distance, then for whether each point is inside, then for its signed
 * distance. */
#include "bench/measure.h"
#include "device.h"
#include "npy.h"
#include "opencl/core/call.h"

#include <sceneblob/file.h>
#include <sceneblob/queries.h>

#include <math.h>

enum { ALL_HITS, CLOSEST, INSIDE, SIGNED_DISTANCE };

typedef struct run {
    scb_cl_scene *gpu;
    size_t repeat_count;
    scb_cl_host_rays rays;
    scb_cl_host_rays points;
    void *results;
    scb_scene *scene;
    float *distances;
} run;

/* Gives the call's wall time. */
static double ask(const run *r, int query, double *device_seconds, float *answers)
{
    scb_cl_host_rays rows = query == ALL_HITS ? r->rays : r->points;
    rows.device_seconds = device_seconds;
    scb_cl_hit_lists lists = {0};
    double start = scb_os_seconds();
    MUST(query == ALL_HITS  ? scb_cl_all_hits_host(r->gpu, &rows, &lists, &err)
         : query == CLOSEST ? scb_cl_closest_point_host(r->gpu, &rows, r->results, &err)
         : query == INSIDE  ? scb_cl_inside_host(r->gpu, &rows, 0, r->results, &err)
                            : scb_cl_signed_distance_host(r->gpu, &rows, 0, r->results, &err));
    double seconds = scb_os_seconds() - start;
    for (uint64_t i = 0; i < rows.count; i++)
        answers[i] = query == ALL_HITS  ? (float)(lists.offsets[i + 1] - lists.offsets[i])
                     : query == CLOSEST ? ((const scb_cl_closest *)r->results)[i].hit.t
                     : query == INSIDE  ? (float)((const uint8_t *)r->results)[i]
                                        : ((const float *)r->results)[i];
    scb_cl_free_hit_lists(&lists);
    return seconds;
}

/* The first run is not timed. */
static void measure(const run *r, int query, uint64_t count, float *answers)
{
    double *device = must_allocate(r->repeat_count + 1, sizeof *device);
    double *host = must_allocate(r->repeat_count + 1, sizeof *host);
    for (size_t i = 0; i <= r->repeat_count; i++) {
        ask(r, query, &device[i], answers);
        host[i] = ask(r, query, NULL, answers);
    }
    printf("{\"speed\": %g, \"host_speed\": %g}\n",
           (double)count * 1e-6 / median(device + 1, r->repeat_count),
           (double)count * 1e-6 / median(host + 1, r->repeat_count));
    free(device);
    free(host);
}

/* Makes each distance at least that of the point that the hit names, so that none can be too small
 * unnoticed. */
static scb_status confirm_distances(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const run *r = context;
    for (uint64_t i = first; i < end; i++) {
        const scb_hit *hit = &((const scb_cl_closest *)r->results)[i].hit;
        scb_hit_info info;
        SCB_TRY(scb_resolve_hit(r->scene, scb_default_scene(r->scene), hit, &info, err));
        double square = 0;
        for (int axis = 0; axis < 3; axis++) {
            double a = info.corners[0][axis], b = info.corners[1][axis], c = info.corners[2][axis];
            double offset = a + hit->u * (b - a) + hit->v * (c - a) -
                            ((const scb_point *)r->points.rays)[i].position[axis];
            square += offset * offset;
        }
        r->distances[i] = fmaxf(r->distances[i], (float)sqrt(square));
    }
    return SCB_OK;
}

int main(int argc, char **argv)
{
    require(argc == 7, "usage: bench_queries SCENE REPEAT RAYS.npy RAY_COUNT POINT_COUNT ANSWERS");
    device_session session;
    scb_scene *scene;
    npy_array array;
    MUST(device_open(NULL, &session, &err));
    MUST(scb_open(argv[1], NULL, &scene, &err));
    MUST(npy_read(argv[3], &array, &err));
    uint64_t ray_count = strtoul(argv[4], NULL, 10), point_count = strtoul(argv[5], NULL, 10);
    require(ray_count <= array.shape[0] && point_count <= array.shape[0], "too few rays");
    const scb_ray *rays = array.data;
    scb_point *points = must_allocate(point_count, sizeof *points);
    for (uint64_t i = 0; i < point_count; i++)
        points[i] =
            (scb_point){{rays[i].origin[0], rays[i].origin[1], rays[i].origin[2]}, INFINITY};
    run r = {.scene = scene,
             .repeat_count = strtoul(argv[2], NULL, 10),
             .rays = {.rays = rays, .count = ray_count},
             .points = {.rays = points, .count = point_count},
             .results = must_allocate(point_count, sizeof(scb_cl_closest))};
    MUST(scb_cl_load(scene, session.queue, NULL, &r.gpu, &err));

    float *answers = must_allocate(ray_count + 3 * point_count, sizeof *answers);
    measure(&r, ALL_HITS, ray_count, answers);
    measure(&r, CLOSEST, point_count, answers + ray_count);
    r.distances = answers + ray_count;
    MUST(scb_parallel_for(confirm_distances, &r, point_count, 4096, 0, &err));
    measure(&r, INSIDE, point_count, answers + ray_count + point_count);
    measure(&r, SIGNED_DISTANCE, point_count, answers + ray_count + 2 * point_count);
    MUST(scb_write_file(argv[6], answers, (ray_count + 3 * point_count) * sizeof *answers, &err));
    free(answers);
    free(points);
    free(r.results);
    npy_close(&array);
    scb_cl_unload(r.gpu);
    scb_close(scene);
    device_close(&session);
    return 0;
}
