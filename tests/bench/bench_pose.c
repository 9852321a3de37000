/* Times scb_cl_pose over a file's first clip, then tracing the last pose beside a static copy of
 * it. bench_pose SCENE FRAMES RAYS.npy */
#include "bench/updating.h"

#include <sceneblob/motion.h>

enum { TRACE_REPEATS = 5 };

int main(int argc, char **argv)
{
    require(argc == 4, "usage: bench_pose SCENE FRAMES RAYS.npy");
    rig r = open_rig(argv + 1);
    double start, end, load_seconds = -scb_os_seconds();
    scb_cl_scene *gpu = load(&r, r.scene);
    load_seconds += scb_os_seconds();
    MUST(scb_get_animation_span(r.scene, NULL, &start, &end, &err));
    MUST(scb_cl_pose(gpu, NULL, &err));
    scb_pose pose = {0};
    for (size_t i = 0; i < r.repeat_count; i++) {
        pose.time = start + (end - start) * (double)i / (double)r.repeat_count;
        r.seconds[i] = -scb_os_seconds();
        MUST(scb_cl_pose(gpu, &pose, &err));
        r.seconds[i] += scb_os_seconds();
    }
    printf("{\"seconds\": %g, \"load_seconds\": %g}\n", median(r.seconds, r.repeat_count),
           load_seconds);
    scb_scene *still;
    MUST(scb_pose_scene(r.scene, &pose, NULL, &still, &err));
    r.repeat_count = r.repeat_count < TRACE_REPEATS ? r.repeat_count : TRACE_REPEATS;
    /* Host and device round the skinned vertices differently. */
    const scb_scene_record *record = scb_get_table(r.scene, SCB_TABLE_SCENES, NULL);
    r.slack = 1e-6F * (float)(record->bounds_max[0] - record->bounds_min[0]);
    compare_with_file(&r, gpu, still);
    scb_close(still);
    scb_cl_unload(gpu);
    close_rig(&r);
    return 0;
}
