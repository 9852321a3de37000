/* bench_queries' work in Embree's robust mode, with the same arguments. All hits and inside tests
 * use a filter that turns every hit down; closest points use rtcPointQuery. */
#include "bench/measure.h"
#include "npy.h"
#include "support/embree.h"

#include <sceneblob/file.h>

#include <math.h>

enum { ALL_HITS, CLOSEST, INSIDE, MAX_HITS = 4096 };

typedef float vector __attribute__((vector_size(16)));

typedef struct placed {
    const float (*positions)[3];
    const uint32_t (*triangles)[3];
} placed;

typedef struct peer {
    RTCScene embree;
    const placed *placements;
    const scb_ray *rays;
} peer;

#if SCB_HAVE_EMBREE == 4
typedef struct RTCRayQueryContext ray_context;
#define WITH_FILTER RTC_SCENE_FLAG_FILTER_FUNCTION_IN_ARGUMENTS
#else
typedef struct RTCIntersectContext ray_context;
#define WITH_FILTER RTC_SCENE_FLAG_CONTEXT_FILTER_FUNCTION
#endif

typedef struct hit_list {
    ray_context context;
    uint32_t count;
    int winding;
    scb_hit hits[MAX_HITS];
} hit_list;

static void collect(const struct RTCFilterFunctionNArguments *arguments)
{
    hit_list *list = (hit_list *)arguments->context;
    const struct RTCRay *ray = (const struct RTCRay *)arguments->ray;
    const struct RTCHit *hit = (const struct RTCHit *)arguments->hit;
    arguments->valid[0] = 0;
    require(list->count < MAX_HITS, "a ray has too many hits");
    uint32_t place = list->count++;
    for (; place > 0 && list->hits[place - 1].t > ray->tfar; place--)
        list->hits[place] = list->hits[place - 1];
    list->hits[place] = (scb_hit){ray->tfar, hit->u, hit->v, hit->primID,
                                  hit->instID[0] == SCB_NONE ? hit->geomID : hit->instID[0]};
    float along = hit->Ng_x * ray->dir_x + hit->Ng_y * ray->dir_y + hit->Ng_z * ray->dir_z;
    list->winding += along > 0 ? 1 : -1;
}

static void find_hits(const peer *p, const scb_ray *ray, hit_list *list)
{
    struct RTCRayHit query = {embree_convert_ray(ray), {.geomID = SCB_NONE, .instID = {SCB_NONE}}};
    list->count = 0;
    list->winding = 0;
#if SCB_HAVE_EMBREE == 4
    rtcInitRayQueryContext(&list->context);
    struct RTCIntersectArguments arguments = {RTC_RAY_QUERY_FLAG_INVOKE_ARGUMENT_FILTER,
                                              RTC_FEATURE_FLAG_ALL, &list->context, collect, NULL};
    rtcIntersect1(p->embree, &query, &arguments);
#else
    rtcInitIntersectContext(&list->context);
    list->context.filter = collect;
    rtcIntersect1(p->embree, &list->context, &query);
#endif
}

static inline float dot(vector a, vector b)
{
    vector product = a * b;
    return product[0] + product[1] + product[2];
}

/* The offset of a triangle's closest point, by Voronoi regions (Ericson, 2005), as is usual. */
static inline vector closest_offset(vector a, vector b, vector c)
{
    vector ab = b - a, ac = c - a;
    float a_on_ab = -dot(ab, a), a_on_ac = -dot(ac, a);
    if (a_on_ab <= 0 && a_on_ac <= 0)
        return a;
    float b_on_ab = -dot(ab, b), b_on_ac = -dot(ac, b);
    if (b_on_ab >= 0 && b_on_ac <= b_on_ab)
        return b;
    float c_on_ab = -dot(ab, c), c_on_ac = -dot(ac, c);
    if (c_on_ac >= 0 && c_on_ab <= c_on_ac)
        return c;
    float weight_c = a_on_ab * b_on_ac - b_on_ab * a_on_ac;
    if (weight_c <= 0 && a_on_ab >= 0 && b_on_ab <= 0)
        return a + ab * (a_on_ab / (a_on_ab - b_on_ab));
    float weight_b = c_on_ab * a_on_ac - a_on_ab * c_on_ac;
    if (weight_b <= 0 && a_on_ac >= 0 && c_on_ac <= 0)
        return a + ac * (a_on_ac / (a_on_ac - c_on_ac));
    float weight_a = b_on_ab * c_on_ac - c_on_ab * b_on_ac;
    float past_b = b_on_ac - b_on_ab, before_c = c_on_ab - c_on_ac;
    if (weight_a <= 0 && past_b >= 0 && before_c >= 0)
        return b + (c - b) * (past_b / (past_b + before_c));
    return a + (ab * weight_b + ac * weight_c) / (weight_a + weight_b + weight_c);
}

static bool shrink(struct RTCPointQueryFunctionArguments *arguments)
{
    const struct RTCPointQueryContext *context = arguments->context;
    struct RTCPointQuery *query = arguments->query;
    const placed *mesh = (const placed *)arguments->userPtr +
                         (context->instStackSize ? context->instID[0] : arguments->geomID);
    const vector *columns = (const vector *)context->inst2world[0];
    vector corners[3], point = {query->x, query->y, query->z, 0};
    for (int i = 0; i < 3; i++) {
        const float *v = mesh->positions[mesh->triangles[arguments->primID][i]];
        corners[i] = context->instStackSize ? columns[0] * v[0] + columns[1] * v[1] +
                                                  columns[2] * v[2] + (columns[3] - point)
                                            : (vector){v[0], v[1], v[2], 0} - point;
    }
    vector offset = closest_offset(corners[0], corners[1], corners[2]);
    float square = dot(offset, offset);
    if (!(square < query->radius * query->radius))
        return false;
    query->radius = sqrtf(square);
    return true;
}

static float answer(const peer *p, int query, size_t row)
{
    const float *o = p->rays[row].origin;
    if (query == CLOSEST) {
        struct RTCPointQuery point = {o[0], o[1], o[2], 0, INFINITY};
        struct RTCPointQueryContext context;
        rtcInitPointQueryContext(&context);
        rtcPointQuery(p->embree, &point, &context, shrink, (void *)p->placements);
        return point.radius;
    }
    hit_list list;
    const scb_ray upwards = {{o[0], o[1], o[2]}, 0, {0.07F, 1, 0.09F}, INFINITY};
    find_hits(p, query == INSIDE ? &upwards : &p->rays[row], &list);
    return (float)(query == INSIDE ? list.winding != 0 : list.count);
}

typedef struct questions {
    const peer *p;
    int query;
    float *answers;
} questions;

static scb_status answer_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const questions q = *(const questions *)context;
    for (uint64_t i = first; i < end; i++)
        q.answers[i] = answer(q.p, q.query, i);
    return SCB_OK;
}

static void measure(const peer *p, int query, size_t count, size_t repeat_count, float *answers)
{
    double *seconds = must_allocate(repeat_count + 1, sizeof *seconds);
    for (size_t run = 0; run <= repeat_count; run++) {
        double start = scb_os_seconds();
        MUST(scb_parallel_for(answer_rows, &(questions){p, query, answers}, count, 256, 0, &err));
        seconds[run] = scb_os_seconds() - start;
    }
    printf("{\"speed\": %g}\n", (double)count * 1e-6 / median(seconds + 1, repeat_count));
    free(seconds);
}

static placed *list_placements(const scb_scene *scene)
{
    const scb_mesh *meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL);
    const float(*positions)[3] = scb_get_table(scene, SCB_TABLE_POSITIONS, NULL);
    const uint32_t(*triangles)[3] = scb_get_table(scene, SCB_TABLE_TRIANGLES, NULL);
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    uint32_t index = scb_default_scene(scene), count = lists[scenes[index].list].placement_count;
    placed *placements = must_allocate(count, sizeof *placements);
    for (uint32_t i = 0; i < count; i++) {
        scb_placement_info info;
        MUST(scb_get_placement(scene, index, i, &info, NULL, 0, &err));
        placements[i] = (placed){positions + meshes[info.mesh].first_vertex,
                                 triangles + meshes[info.mesh].first_triangle};
    }
    return placements;
}

int main(int argc, char **argv)
{
    require(argc == 7, "usage: as bench_queries");
    scb_scene *scene;
    npy_array array;
    MUST(scb_open(argv[1], NULL, &scene, &err));
    MUST(npy_read(argv[3], &array, &err));
    size_t repeat_count = strtoul(argv[2], NULL, 10);
    size_t ray_count = strtoul(argv[4], NULL, 10), point_count = strtoul(argv[5], NULL, 10);
    require(ray_count <= array.shape[0] && point_count <= array.shape[0], "too few rays");
    RTCDevice device = rtcNewDevice(NULL);
    require(device, "cannot start Embree");
    placed *placements = list_placements(scene);
    peer p = {embree_make_scene(device, scene, RTC_SCENE_FLAG_ROBUST | WITH_FILTER,
                                RTC_BUILD_QUALITY_MEDIUM),
              placements, array.data};
    rtcCommitScene(p.embree);
    require(rtcGetDeviceError(device) == RTC_ERROR_NONE, "Embree failed");

    float *answers = must_allocate(ray_count + 2 * point_count, sizeof *answers);
    measure(&p, ALL_HITS, ray_count, repeat_count, answers);
    measure(&p, CLOSEST, point_count, repeat_count, answers + ray_count);
    measure(&p, INSIDE, point_count, repeat_count, answers + ray_count + point_count);
    MUST(scb_write_file(argv[6], answers, (ray_count + 2 * point_count) * sizeof *answers, &err));
    free(answers);
    free(placements);
    npy_close(&array);
    rtcReleaseScene(p.embree);
    rtcReleaseDevice(device);
    scb_close(scene);
    return 0;
}
