/* Spheres and segments by every route, as built and after they deform, judged against Embree. */
#include "support/draw.h"
#include "support/embree.h"
#include "support/rig.h"
#include "support/testing.h"

#include <sceneblob/meshes.h>
#include <sceneblob/sceneblob.h>

#include <math.h>

enum {
    CURVE_COUNT = 40,
    CURVE_SIZE = 9,
    VERTEX_COUNT = CURVE_COUNT * CURVE_SIZE,
    RAY_COUNT = 4000
};
enum { SPHERES, CURVES, MESH_COUNT };

typedef struct frame {
    float positions[MESH_COUNT][VERTEX_COUNT][3];
} frame;

static frame draw_frame(uint64_t seed)
{
    frame f;
    for (int i = 0; i < VERTEX_COUNT; i++)
        for (int k = 0; k < 3; k++) {
            f.positions[SPHERES][i][k] = (float)draw_between(&seed, -1, 1);
            f.positions[CURVES][i][k] =
                i % CURVE_SIZE ? f.positions[CURVES][i - 1][k] +
                                     (float)draw_between(&seed, k ? -0.1 : 0.1, k ? 0.1 : 0.2)
                               : (float)draw_between(&seed, -1, 0.5);
        }
    return f;
}

static scb_scene *build(const frame *f, bool is_deformable)
{
    uint64_t seed = 1;
    float radii[VERTEX_COUNT];
    uint32_t sizes[CURVE_COUNT];
    for (int i = 0; i < VERTEX_COUNT; i++) {
        radii[i] = (float)draw_between(&seed, 0.01, 0.05);
        sizes[i / CURVE_SIZE] = CURVE_SIZE;
    }
    scb_builder *builder;
    scb_scene *scene;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    scb_round_input round = {
        .mesh = {.vertex_count = VERTEX_COUNT, .positions = {f->positions[SPHERES], 0}},
        .kind = SCB_MESH_SPHERES,
        .radii = {radii, 0}};
    assert_ok(scb_builder_add_round_mesh(builder, &round, NULL, &err));
    round.mesh.positions.data = f->positions[CURVES];
    round.kind = SCB_MESH_SEGMENTS;
    round.curve_count = CURVE_COUNT;
    round.curve_sizes = sizes;
    assert_ok(scb_builder_add_round_mesh(builder, &round, NULL, &err));
    for (uint32_t mesh = SPHERES; is_deformable && mesh <= CURVES; mesh++)
        assert_ok(scb_builder_set_deformable(builder, mesh, &err));
    assert_ok(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    assert_ok(scb_validate(scene, &err));
    return scene;
}

/* The device must show what `scene` holds. */
static void judge(rig *r, scb_cl_scene *gpu, route way, const scb_scene *scene)
{
    static scb_ray rays[RAY_COUNT];
    static scb_hit hits[RAY_COUNT];
    static uint8_t occluded[RAY_COUNT];
    uint64_t seed = 2;
    for (int i = 0; i < RAY_COUNT; i++) {
        rays[i].tmax = i % 2 ? 1 : INFINITY;
        for (int k = 0; k < 3; k++) {
            rays[i].origin[k] = (float)draw_between(&seed, -1, 1);
            rays[i].direction[k] = (float)draw_between(&seed, -1, 1);
        }
    }
    rig_trace(r, gpu, way, rays, RAY_COUNT, SCB_MASK_ALL, hits, occluded);
    uint32_t hit_count = 0;
    for (int i = 0; i < RAY_COUNT; i++) {
        assert_int_equal(occluded[i] != 0, hits[i].triangle != SCB_NONE);
        hit_count += occluded[i] != 0;
    }
    assert_in_range(hit_count, RAY_COUNT / 10, RAY_COUNT / 2);
#ifdef SCB_HAVE_EMBREE
    RTCDevice device = rtcNewDevice("threads=1");
    RTCScene embree =
        embree_make_scene(device, scene, RTC_SCENE_FLAG_ROBUST, RTC_BUILD_QUALITY_MEDIUM);
    rtcCommitScene(embree);
    uint32_t verdicts[EMBREE_IS_RIGHT + 1] = {0};
    for (int i = 0; i < RAY_COUNT; i++) {
        scb_hit theirs = embree_intersect(embree, &rays[i]);
        verdicts[embree_judge(scene, &rays[i], &hits[i], &theirs)]++;
    }
    rtcReleaseScene(embree);
    rtcReleaseDevice(device);
    assert_int_equal(verdicts[EMBREE_IS_RIGHT], 0);
    assert_in_range(verdicts[EMBREE_SAME], RAY_COUNT * 99 / 100, RAY_COUNT);
#else
    (void)scene;
#endif
}

static void test_each_route_agrees_with_embree(void **state)
{
    frame f = draw_frame(3);
    scb_scene *scene = build(&f, false);
    for (route way = 0; way < ROUTE_COUNT; way++) {
        scb_cl_scene *gpu = rig_load(*state, scene, way);
        judge(*state, gpu, way, scene);
        scb_cl_unload(gpu);
    }
    scb_close(scene);
}

static void test_deforming_gives_what_building_would(void **state)
{
    frame f = draw_frame(3);
    scb_scene *rest = build(&f, true);
    scb_cl_scene *gpu = rig_load(*state, rest, ROUTE_BATCH);
    for (uint64_t seed = 4; seed < 6; seed++) {
        f = draw_frame(seed);
        f.positions[SPHERES][7][1] = f.positions[CURVES][20][2] = NAN;
        scb_cl_host_deformation both[MESH_COUNT];
        for (uint32_t mesh = 0; mesh < MESH_COUNT; mesh++)
            both[mesh] = (scb_cl_host_deformation){
                .mesh = mesh, .vertex_count = VERTEX_COUNT, .positions = {f.positions[mesh], 0}};
        assert_ok(scb_cl_deform_meshes_host(gpu, both, MESH_COUNT, NULL, &err));
        scb_scene *moved = build(&f, false);
        judge(*state, gpu, ROUTE_BATCH, moved);
        scb_close(moved);
    }
    scb_cl_unload(gpu);
    scb_close(rest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_route_agrees_with_embree),
                                       cmocka_unit_test(test_deforming_gives_what_building_would)};
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
