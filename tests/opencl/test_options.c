/* A field that a call would ignore, or does not know, is an error. */
#include "support/rig.h"
#include "support/specimen.h"
#include "support/testing.h"

#include <sceneblob/motion.h>
#include <sceneblob/queries.h>

#define assert_refused(call, words) assert_fails(call, SCB_ERR_ARGUMENT, words)
#define assert_too_new(call) assert_fails(call, SCB_ERR_UNSUPPORTED, "newer library")

static scb_cl_scene *load_specimen(const rig *r)
{
    scb_scene *scene;
    assert_ok(specimen_build(SPECIMEN_TINY, &scene, &err));
    scb_cl_scene *gpu = rig_load(r, scene, ROUTE_BATCH);
    scb_close(scene);
    return gpu;
}

static void of_loading_and_building(void **state)
{
    cl_command_queue queue = ((const rig *)*state)->session.queue;
    static const struct {
        scb_cl_load_options options;
        const char *words;
    } cases[] = {
        {{.flags = SCB_CL_LOAD_SCENE_INDEX, .scene_index = 9}, "no scene 9"},
        {{.scene_index = 1}, "SCB_CL_LOAD_SCENE_INDEX"},
        {{.flags = 1 << 20}, "flags"},
        {{.leaf_cache = 3}, "leaf_cache"},
        {{.extra_features = 1U << 20}, "extra_features"},
        {{.leaf_cache = SCB_LEAF_CACHE_OFF, .extra_features = SCB_FEATURE_LEAF_CACHE}, "is off"},
        {{.flags = SCB_CL_LOAD_NO_MOTION, .spare_instances = 1}, "spare_instances"}};
    scb_cl_scene *gpu = load_specimen(*state), *other;
    const scb_scene *scene = scb_cl_get_scene(gpu);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(scb_cl_load(scene, queue, &cases[i].options, &other, &err), cases[i].words);
    assert_refused(scb_cl_load(scene, NULL, NULL, &other, &err), "NULL");
    assert_too_new(
        scb_cl_load_with(scene, queue, NULL, &(scb_cl_room){.spare[7] = 1}, &other, &err));
    scb_cl_unload(other);
    scb_cl_unload(gpu);
}

static void of_batches(void **state)
{
    static const struct {
        scb_cl_batch batch;
        scb_cl_host_rays rays;
        const char *words;
    } cases[] = {{{.flags = SCB_CL_NO_INTERVAL}, {.flags = 4}, "flags"},
                 {{.mask = 2}, {.mask = 2}, "SCB_CL_USE_MASK"},
                 {{.reserved = 1}, {.reserved = 1}, "reserved"}};
    scb_cl_scene *gpu = load_specimen(*state);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const scb_cl_batch *batch = &cases[i].batch;
        const scb_cl_host_rays *rays = &cases[i].rays;
        const char *words = cases[i].words;
        scb_cl_hit_lists lists;
        assert_refused(scb_cl_intersect(gpu, batch, NULL, &err), words);
        assert_refused(scb_cl_occluded(gpu, batch, NULL, &err), words);
        assert_refused(scb_cl_all_hits(gpu, batch, NULL, NULL, NULL, &err), words);
        assert_refused(scb_cl_closest_point(gpu, batch, NULL, &err), words);
        assert_refused(scb_cl_inside(gpu, batch, 0, NULL, &err), words);
        assert_refused(scb_cl_intersect_host(gpu, rays, NULL, &err), words);
        assert_refused(scb_cl_occluded_host(gpu, rays, NULL, &err), words);
        assert_refused(scb_cl_all_hits_host(gpu, rays, &lists, &err), words);
        assert_refused(scb_cl_closest_point_host(gpu, rays, NULL, &err), words);
        assert_refused(scb_cl_inside_host(gpu, rays, 0, NULL, &err), words);
    }
    assert_refused(scb_cl_intersect(gpu, NULL, NULL, &err), "NULL");
    assert_refused(scb_cl_inside(gpu, &(scb_cl_batch){0}, 2, NULL, &err), "SCB_INSIDE_");
    scb_cl_unload(gpu);
}

static void of_changes(void **state)
{
    static const uint32_t id = 0;
    scb_cl_scene *gpu = load_specimen(*state);
    assert_refused(scb_cl_move_instances(gpu, &(scb_cl_moves){.reserved = 1}, &err), "reserved");
    assert_refused(
        scb_cl_add_instances_host(gpu, &(scb_instance_input){.user_id = 3}, 1, NULL, &err),
        "SCB_INPUT_USER_ID");
    scb_cl_host_moves both = {.instances = &id, .first_instance = 1, .count = 1};
    assert_refused(scb_cl_move_instances_host(gpu, &both, &err), "not both");
    assert_refused(scb_cl_move_instances_host(gpu, &(scb_cl_host_moves){.type = 7}, &err),
                   "SCB_FLOAT32");
    scb_cl_unload(gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_loading_and_building),
        cmocka_unit_test(of_batches),
        cmocka_unit_test(of_changes),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
