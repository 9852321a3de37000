/* Times Embree on a scene's triangles, and judges our results against its own, ray by ray.
 *     peer_embree SCENE build medium|high
 *     peer_embree SCENE REPEAT (closest|any RAYS.npy OUR_CLOSEST_HITS)...
 * Tracing is in robust mode, on a medium build, one ray a call. */
#include "bench/measure.h"
#include "npy.h"
#include "support/embree.h"

#include <sceneblob/file.h>

#include <string.h>

typedef struct peer {
    const scb_scene *scene;
    RTCScene embree;
    size_t repeat_count;
} peer;

static double time_query(const peer *p, const scb_ray *rays, size_t count, bool any, void *results)
{
    double *seconds = must_allocate(p->repeat_count + 1, sizeof *seconds);
    for (size_t run = 0; run <= p->repeat_count; run++) {
        double start = omp_get_wtime();
#pragma omp parallel for schedule(dynamic, 1024)
        for (size_t i = 0; i < count; i++)
            if (any)
                ((bool *)results)[i] = embree_occluded(p->embree, &rays[i]);
            else
                ((scb_hit *)results)[i] = embree_intersect(p->embree, &rays[i]);
        seconds[run] = omp_get_wtime() - start;
    }
    double speed = (double)count / median(seconds + 1, p->repeat_count) * 1e-6;
    free(seconds);
    return speed;
}

static void measure(const peer *p, bool any, const char *rays_path, const char *our_path)
{
    npy_array array;
    scb_mapped_file ours;
    MUST(npy_read(rays_path, &array, &err));
    MUST(scb_map_file(our_path, &ours, &err));
    const scb_ray *rays = array.data;
    size_t count = array.shape[0], verdicts[EMBREE_IS_RIGHT + 1] = {0};
    require(ours.size_bytes == count * sizeof(scb_hit), "our results are not closest hits");
    scb_hit *theirs = must_allocate(count, sizeof *theirs);
    double speed = time_query(p, rays, count, any, theirs);
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : verdicts)
    for (size_t i = 0; i < count; i++) {
        scb_hit their_hit = any ? embree_intersect(p->embree, &rays[i]) : theirs[i];
        verdicts[embree_judge(p->scene, &rays[i], (const scb_hit *)ours.bytes + i, &their_hit)]++;
    }
    printf("{\"speed\": %g, \"excused\": %zu, \"embree_wrong\": %zu, \"we_are_wrong\": %zu}\n",
           speed, verdicts[EMBREE_EXCUSED], verdicts[EMBREE_IS_WRONG], verdicts[EMBREE_IS_RIGHT]);
    free(theirs);
    scb_unmap_file(&ours);
    npy_close(&array);
}

int main(int argc, char **argv)
{
    bool only_builds = argc == 4 && strcmp(argv[2], "build") == 0;
    require(only_builds || (argc >= 6 && argc % 3 == 0),
            "usage: peer_embree SCENE build medium|high\n"
            "       peer_embree SCENE REPEAT (closest|any RAYS.npy OUR_CLOSEST_HITS)...");
    scb_scene *scene;
    MUST(scb_open(argv[1], NULL, &scene, &err));
    RTCDevice device = rtcNewDevice(NULL);
    require(device, "cannot start Embree");
    RTCScene embree = embree_make_scene(
        device, scene, only_builds ? RTC_SCENE_FLAG_NONE : RTC_SCENE_FLAG_ROBUST,
        strcmp(argv[3], "high") == 0 ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM);
    double start = omp_get_wtime();
    rtcCommitScene(embree);
    require(rtcGetDeviceError(device) == RTC_ERROR_NONE, "Embree failed");
    if (only_builds)
        printf("{\"seconds\": %g}\n", omp_get_wtime() - start);

    peer p = {scene, embree, strtoul(argv[2], NULL, 10)};
    for (int i = 3; i + 2 < argc; i += 3)
        measure(&p, strcmp(argv[i], "any") == 0, argv[i + 1], argv[i + 2]);
    rtcReleaseScene(embree);
    rtcReleaseDevice(device);
    scb_close(scene);
    return 0;
}
