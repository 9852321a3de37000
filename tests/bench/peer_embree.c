/* Times Embree on a scene's triangles, and judges our results against its own, ray by ray.
 *     peer_embree SCENE build low|medium|high|refit
 *     peer_embree SCENE REPEAT (closest|any RAYS.npy OUR_CLOSEST_HITS)...
 * Tracing is in robust mode, on a medium build, one ray a call. */
#include "bench/measure.h"
#include "npy.h"
#include "support/embree.h"

#include <sceneblob/file.h>

#include <stdatomic.h>
#include <string.h>

typedef struct peer {
    const scb_scene *scene;
    RTCScene embree;
    size_t repeat_count;
} peer;

typedef struct query {
    const peer *p;
    const scb_ray *rays;
    bool any;
    void *results;
    const scb_hit *ours;
    atomic_size_t verdicts[EMBREE_IS_RIGHT + 1];
} query;

enum { BLOCK_RAYS = 1024 };

static scb_status trace_rays(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const query *q = context;
    for (uint64_t i = first; i < end; i++)
        if (q->any)
            ((bool *)q->results)[i] = embree_occluded(q->p->embree, &q->rays[i]);
        else
            ((scb_hit *)q->results)[i] = embree_intersect(q->p->embree, &q->rays[i]);
    return SCB_OK;
}

static scb_status judge_rays(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    query *q = context;
    for (uint64_t i = first; i < end; i++) {
        scb_hit theirs =
            q->any ? embree_intersect(q->p->embree, &q->rays[i]) : ((scb_hit *)q->results)[i];
        q->verdicts[embree_judge(q->p->scene, &q->rays[i], &q->ours[i], &theirs)]++;
    }
    return SCB_OK;
}

static double time_query(query *q, size_t count)
{
    size_t repeat_count = q->p->repeat_count;
    double *seconds = must_allocate(repeat_count + 1, sizeof *seconds);
    for (size_t run = 0; run <= repeat_count; run++) {
        double start = scb_os_seconds();
        MUST(scb_parallel_for(trace_rays, q, count, BLOCK_RAYS, 0, &err));
        seconds[run] = scb_os_seconds() - start;
    }
    double speed = (double)count / median(seconds + 1, repeat_count) * 1e-6;
    free(seconds);
    return speed;
}

static void measure(const peer *p, bool any, const char *rays_path, const char *our_path)
{
    npy_array array;
    scb_mapped_file ours;
    MUST(npy_read(rays_path, &array, &err));
    MUST(scb_map_file(our_path, &ours, &err));
    size_t count = array.shape[0];
    require(ours.size_bytes == count * sizeof(scb_hit), "our results are not closest hits");
    scb_hit *theirs = must_allocate(count, sizeof *theirs);
    query q = {.p = p, .rays = array.data, .any = any, .results = theirs, .ours = ours.bytes};
    double speed = time_query(&q, count);
    MUST(scb_parallel_for(judge_rays, &q, count, BLOCK_RAYS, 0, &err));
    printf("{\"speed\": %g, \"excused\": %zu, \"embree_wrong\": %zu, \"we_are_wrong\": %zu}\n",
           speed, q.verdicts[EMBREE_EXCUSED], q.verdicts[EMBREE_IS_WRONG],
           q.verdicts[EMBREE_IS_RIGHT]);
    free(theirs);
    scb_unmap_file(&ours);
    npy_close(&array);
}

/* Of a scene of one mesh, which has been built. Gives the time of the second refit. */
static double time_refit(RTCScene embree)
{
    RTCGeometry mesh = rtcGetGeometry(embree, 0);
    rtcSetGeometryBuildQuality(mesh, RTC_BUILD_QUALITY_REFIT);
    double start = 0;
    for (int run = 0; run < 2; run++) {
        start = scb_os_seconds();
        rtcUpdateGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0);
        rtcCommitGeometry(mesh);
        rtcCommitScene(embree);
    }
    return scb_os_seconds() - start;
}

int main(int argc, char **argv)
{
    bool only_builds = argc == 4 && strcmp(argv[2], "build") == 0;
    require(only_builds || (argc >= 6 && argc % 3 == 0),
            "usage: peer_embree SCENE build low|medium|high|refit\n"
            "       peer_embree SCENE REPEAT (closest|any RAYS.npy OUR_CLOSEST_HITS)...");
    scb_scene *scene;
    MUST(scb_open(argv[1], NULL, &scene, &err));
    RTCDevice device = rtcNewDevice(NULL);
    require(device, "cannot start Embree");
    bool refits = strcmp(argv[3], "refit") == 0, is_low = refits || strcmp(argv[3], "low") == 0;
    enum RTCSceneFlags flags = is_low ? RTC_SCENE_FLAG_DYNAMIC : RTC_SCENE_FLAG_NONE;
    enum RTCBuildQuality quality = is_low ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_MEDIUM;
    RTCScene embree =
        embree_make_scene(device, scene, only_builds ? flags : RTC_SCENE_FLAG_ROBUST,
                          strcmp(argv[3], "high") == 0 ? RTC_BUILD_QUALITY_HIGH : quality);
    if (is_low) { /* It then has a tree for each mesh, built at that mesh's own quality. */
        rtcSetGeometryBuildQuality(rtcGetGeometry(embree, 0), quality);
        rtcCommitGeometry(rtcGetGeometry(embree, 0));
    }
    double start = scb_os_seconds();
    rtcCommitScene(embree);
    double seconds = refits ? time_refit(embree) : scb_os_seconds() - start;
    require(rtcGetDeviceError(device) == RTC_ERROR_NONE, "Embree failed");
    if (only_builds)
        printf("{\"seconds\": %g}\n", seconds);

    peer p = {scene, embree, strtoul(argv[2], NULL, 10)};
    for (int i = 3; i + 2 < argc; i += 3)
        measure(&p, strcmp(argv[i], "any") == 0, argv[i + 1], argv[i + 2]);
    rtcReleaseScene(embree);
    rtcReleaseDevice(device);
    scb_close(scene);
    return 0;
}
