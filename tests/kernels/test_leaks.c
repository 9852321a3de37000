/* No ray escapes a closed mesh: rays from inside are aimed at each vertex and each edge. */
#include "support/draw.h"
#include "support/testing.h"
#include "support/trial.h"

#include <math.h>

enum { RAYS_PER_CORNER = 4 };

static const double ONE[3] = {1, 1, 1};

/* Where a mesh's own coordinates put the unit shape. */
typedef struct frame {
    double scale[3];
    double shift[3];
} frame;

/* At the corner itself and along its next edge, from the centre and from elsewhere. */
static scb_ray aim_from_inside(trial *t, const model_placement *placement, const frame *own,
                               uint32_t number)
{
    const shape *mesh = placement->mesh;
    uint32_t kind = number % RAYS_PER_CORNER, corner = number / RAYS_PER_CORNER;
    const uint32_t *triangle = mesh->triangles[corner / 3];
    const float *a = mesh->positions[triangle[corner % 3]];
    const float *b = mesh->positions[triangle[(corner + 1) % 3]];
    double along = kind < 2 ? 0 : kind == 2 ? 0.5 : draw_between(&t->seed, 0, 1);
    double local_from[3], local_to[3], from[3], to[3];
    for (int axis = 0; axis < 3; axis++) {
        double inside = kind % 2 || corner % 2 ? draw_between(&t->seed, -0.2, 0.2) : 0;
        local_from[axis] = inside * own->scale[axis] + own->shift[axis];
        local_to[axis] = a[axis] + along * ((double)b[axis] - a[axis]);
    }
    model_place_point(placement, local_from, from);
    model_place_point(placement, local_to, to);
    return ray_between(from, to);
}

/* Placement i has mask bit i alone, so that its neighbours cannot catch what it lets through. */
static void assert_tight(rig *r, model m, const frame *own, const scb_build_options *options)
{
    trial t = trial_begin(r, m, options);
    for (uint32_t number = 0; number < model_placement_count(&t.model); number++) {
        model_placement placement = model_get_placement(&t.model, number, t.origin);
        uint32_t count = placement.mesh->triangle_count * 3 * RAYS_PER_CORNER;
        scb_ray *rays = allocate_for_test(count, sizeof *rays);
        scb_hit *hits = allocate_for_test(count, sizeof *hits);
        uint8_t *occluded = allocate_for_test(count, sizeof *occluded);
        for (uint32_t i = 0; i < count; i++)
            rays[i] = aim_from_inside(&t, &placement, own, i);
        for (route way = 0; way < ROUTE_COUNT; way++) {
            rig_trace(r, t.loaded[way], way, rays, count, placement.mask, hits, occluded);
            for (uint32_t i = 0; i < count; i++)
                if (hits[i].placement != number || !isfinite(hits[i].t) || occluded[i] != 1)
                    fail_on_ray(route_names[way], "a leak", &rays[i], &hits[i]);
        }
        free(rays);
        free(hits);
        free(occluded);
    }
    trial_end(&t);
}

/* A bumpy ball with crowded poles, or a cube whose sides share no vertex indices. */
static shape closed_shape(uint32_t number, const frame *own)
{
    uint64_t seed = number;
    shape mesh = number % 2 ? shape_cube(10) : shape_ball(&seed, 20, 48, 0.15);
    shape_move(&mesh, own->scale, own->shift);
    return mesh;
}

static const frame FRAMES[] = {
    {{1, 1, 1}, {0, 0, 0}},
    {{0x1p-20, 0x1p-20, 0x1p-20}, {0, 0, 0}},
    {{0x1p20, -0x1p20, 0x1p20}, {0, 0, 0}},
    {{1, 1, 1}, {4001.3, -2999.1, 10007.7}},
    {{100, 0.01, 1}, {0, 0, 0}},
    {{0x1p-20, 0x1p-20, 0x1p-20}, {0x1p-9, 0x1p-10, 0}},
};
enum { FRAME_COUNT = sizeof FRAMES / sizeof *FRAMES };

static void meshes_of_any_size_and_place_are_tight(void **state)
{
    for (uint32_t i = 0; i < 2 * FRAME_COUNT; i++) {
        scb_build_options options = {.flags = SCB_BUILD_PIN_ORIGIN, .quality = i % 3};
        assert_tight(*state, model_of_mesh(closed_shape(i, &FRAMES[i / 2])), &FRAMES[i / 2],
                     &options);
    }
}

/* Each frame as a turned transform, of a mesh of its own or of one that all share. */
static model instances_in_frames(uint32_t number, bool shared, uint32_t flags)
{
    uint64_t seed = number;
    model m = {0};
    scb_instance_input instances[FRAME_COUNT], mesh = {0};
    for (uint32_t i = 0; i < FRAME_COUNT; i++) {
        if (i == 0 || !shared)
            mesh = model_add_mesh(&m, closed_shape(number + i, &FRAMES[0]));
        instances[i] = model_place(mesh, &seed, FRAMES[i].scale, FRAMES[i].shift);
        instances[i].flags |= SCB_INPUT_MASK | flags;
        instances[i].mask = 1U << i;
    }
    model_add_list(&m, instances, FRAME_COUNT);
    return m;
}

static void baked_instances_are_tight(void **state)
{
    assert_tight(*state, instances_in_frames(0, false, 0), &FRAMES[0],
                 &(scb_build_options){.flags = SCB_BUILD_PIN_ORIGIN});
}

static void linked_instances_are_tight(void **state)
{
    for (uint32_t i = 0; i < 2; i++)
        assert_tight(*state, instances_in_frames(i, true, i ? 0 : SCB_INSTANCE_MOVABLE), &FRAMES[0],
                     &(scb_build_options){.flags = SCB_BUILD_PIN_ORIGIN});
}

/* The mesh lies far from its own zero, and mirrored transforms two deep bring it back. */
static void transforms_that_cancel_are_tight(void **state)
{
    const frame *own = &FRAMES[3];
    const double back[3] = {own->shift[0], -own->shift[1], -own->shift[2]};
    for (uint32_t flags = 0; flags <= SCB_INSTANCE_MOVABLE; flags += SCB_INSTANCE_MOVABLE) {
        uint64_t seed = 7;
        model m = {0};
        scb_instance_input mesh = model_add_mesh(&m, closed_shape(0, own));
        scb_instance_input inner = model_place(mesh, NULL, (double[]){-1, 1, 1}, back);
        inner.flags |= flags;
        scb_instance_input outer =
            model_place(model_add_list(&m, &inner, 1), &seed, (double[]){1, -3, 1}, ONE);
        model_add_list(&m, &outer, 1);
        assert_tight(*state, m, own, NULL);
    }
}

static void an_instance_in_map_coordinates_is_tight(void **state)
{
    uint64_t seed = 8;
    model m = {0};
    scb_instance_input mesh = model_add_mesh(&m, closed_shape(0, &FRAMES[0]));
    mesh = model_place(mesh, &seed, ONE, (double[]){512345.678, 5412345.678, 321.5});
    model_add_list(&m, &mesh, 1);
    assert_tight(*state, m, &FRAMES[0], NULL);
}

/* So far out that rounding flattens some triangles to lines, which the BVH leaves out. */
static void a_mesh_on_a_coarse_grid_is_tight(void **state)
{
    const frame own = {{1, 1, 1}, {300000, 300000, 300000}};
    assert_tight(*state, model_of_mesh(closed_shape(0, &own)), &own,
                 &(scb_build_options){.flags = SCB_BUILD_PIN_ORIGIN});
}

/* As CAD programs write them: a vertex lies on its neighbour's edge, and a triangle of no area
 * closes the mesh there. */
static void mended_t_junctions_are_tight(void **state)
{
    shape cube = shape_cube(4);
    uint32_t count = cube.triangle_count;
    shape mesh = shape_join(cube, shape_allocate(count, 2 * count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *corners = mesh.triangles[i], middle = mesh.vertex_count - count + i;
        uint32_t a = corners[0], b = corners[1], c = corners[2];
        for (int axis = 0; axis < 3; axis++)
            mesh.positions[middle][axis] =
                0.75F * mesh.positions[a][axis] + 0.25F * mesh.positions[b][axis];
        corners[1] = middle;
        memcpy(mesh.triangles[count + 2 * i], (uint32_t[]){middle, b, c}, sizeof *mesh.triangles);
        memcpy(mesh.triangles[count + 2 * i + 1], (uint32_t[]){a, b, middle},
               sizeof *mesh.triangles);
    }
    assert_tight(*state, model_of_mesh(mesh), &FRAMES[0], NULL);
}

/* At this distance the rounding bound spans whole triangles, so brute force would excuse a miss. */
static void rays_from_afar_hit_a_closed_mesh(void **state)
{
    enum { COUNT = 20000 };
    static scb_ray rays[COUNT];
    static scb_hit hits[COUNT];
    static uint8_t occluded[COUNT];
    for (uint32_t flags = 0; flags <= SCB_INSTANCE_MOVABLE; flags += SCB_INSTANCE_MOVABLE) {
        model m = model_of_mesh(closed_shape(0, &FRAMES[0]));
        m.lists[0].instances[0].flags = flags;
        trial t = trial_begin(*state, m, NULL);
        for (uint32_t i = 0; i < COUNT; i++) {
            double from[3], to[3], distance = pow(10, 1 + i % 6);
            for (int axis = 0; axis < 3; axis++) {
                from[axis] = draw_between(&t.seed, -distance, distance);
                to[axis] = draw_between(&t.seed, -0.1, 0.1);
            }
            rays[i] = ray_between(from, to);
        }
        for (route way = 0; way < ROUTE_COUNT; way++) {
            rig_trace(t.rig, t.loaded[way], way, rays, COUNT, SCB_MASK_ALL, hits, occluded);
            for (uint32_t i = 0; i < COUNT; i++)
                if (hits[i].placement != 0 || occluded[i] != 1)
                    fail_on_ray(route_names[way], "a leak", &rays[i], &hits[i]);
        }
        trial_end(&t);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meshes_of_any_size_and_place_are_tight),
        cmocka_unit_test(baked_instances_are_tight),
        cmocka_unit_test(linked_instances_are_tight),
        cmocka_unit_test(transforms_that_cancel_are_tight),
        cmocka_unit_test(an_instance_in_map_coordinates_is_tight),
        cmocka_unit_test(a_mesh_on_a_coarse_grid_is_tight),
        cmocka_unit_test(mended_t_junctions_are_tight),
        cmocka_unit_test(rays_from_afar_hit_a_closed_mesh),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
