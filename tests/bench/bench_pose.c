/* Times scb_cl_pose over a file's first clip.
 *     bench_pose SCENE FRAMES */
#include "bench/measure.h"
#include "device.h"

#include <sceneblob/motion.h>

int main(int argc, char **argv)
{
    size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    require(count > 0, "usage: bench_pose SCENE FRAMES");
    device_session session;
    scb_scene *scene;
    scb_cl_scene *gpu;
    double start, end, *seconds = must_allocate(count, sizeof *seconds);
    MUST(device_open(NULL, &session, &err));
    MUST(scb_open(argv[1], NULL, &scene, &err));
    MUST(scb_get_animation_span(scene, NULL, &start, &end, &err));
    MUST(scb_cl_load(scene, session.queue, NULL, &gpu, &err));
    MUST(scb_cl_pose(gpu, NULL, &err));
    for (size_t i = 0; i < count; i++) {
        scb_pose pose = {.time = start + (end - start) * (double)i / (double)count};
        seconds[i] = -scb_os_seconds();
        MUST(scb_cl_pose(gpu, &pose, &err));
        seconds[i] += scb_os_seconds();
    }
    printf("{\"seconds\": %g}\n", median(seconds, count));
    free(seconds);
    scb_cl_unload(gpu);
    scb_close(scene);
    device_close(&session);
    return 0;
}
