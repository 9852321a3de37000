/* Times opening and loading a file and tracing one ray, with a context at hand.
 *     bench_load SCENE checked|check-on-use|trusted ROUNDS
 * The first round pays every one-time cost of a load. It also builds the program, so only the
 * later rounds' time to first ray means anything. */
#include "bench/measure.h"
#include "device.h"
#include "opencl/memory/buffers.h"
#include "support/per_ray.h"

#include <math.h>
#include <string.h>

/* Hits the ring of the scan workload from above. */
static const scb_ray probe = {{1, 2, 0}, 0, {0, -1, 0}, INFINITY};

static float trace_probe(scb_cl_scene *gpu, cl_command_queue queue, cl_program program)
{
    scb_cl_batch batch = {.count = 1};
    scb_hit hit;
    MUST(scb_cl_create_buffer(gpu, CL_MEM_COPY_HOST_PTR, sizeof probe, &probe, &batch.rays, &err));
    MUST(scb_cl_create_buffer(gpu, CL_MEM_WRITE_ONLY, sizeof hit, NULL, &batch.results, &err));
    MUST(per_ray_enqueue(gpu, program, false, &batch, NULL, &err));
    require(!clEnqueueReadBuffer(queue, batch.results, CL_TRUE, 0, sizeof hit, &hit, 0, NULL, NULL),
            "cannot read the hit");
    scb_cl_release_buffer(batch.rays);
    scb_cl_release_buffer(batch.results);
    return hit.t;
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: bench_load SCENE checked|check-on-use|trusted ROUNDS");
    scb_open_options options = {.flags = strcmp(argv[2], "trusted") == 0   ? SCB_OPEN_TRUSTED
                                         : strcmp(argv[2], "checked") == 0 ? 0
                                                                           : SCB_OPEN_CHECK_ON_USE};
    device_session session;
    cl_program program = NULL;
    MUST(device_open(NULL, &session, &err));
    for (unsigned long rounds = strtoul(argv[3], NULL, 10); rounds > 0; rounds--) {
        scb_scene *scene;
        scb_cl_scene *gpu;
        double start = scb_os_seconds();
        MUST(scb_open(argv[1], &options, &scene, &err));
        double opened = scb_os_seconds();
        MUST(scb_cl_load(scene, session.queue, NULL, &gpu, &err));
        double loaded = scb_os_seconds();
        if (!program)
            MUST(per_ray_build(gpu, NULL, &program, &err));
        float t = trace_probe(gpu, session.queue, program);
        double traced = scb_os_seconds();
        scb_cl_info info;
        scb_cl_get_info(gpu, &info);
        printf("{\"open\": %g, \"loaded\": %g, \"first_ray\": %g, \"in_place\": %u, \"t\": %g}\n",
               opened - start, loaded - start, traced - start, info.in_place, isinf(t) ? -1 : t);
        scb_cl_unload(gpu);
        scb_close(scene);
    }
    clReleaseProgram(program);
    device_close(&session);
    return 0;
}
