/* Scenes in map coordinates against brute force in double: right to a millimetre, and no leaks. */
#include "base/affine.h"
#include "support/building.h"
#include "support/draw.h"
#include "support/rig.h"

#include <sceneblob/motion.h>
#include <sceneblob/queries.h>

#define MILLIMETRE 1e-3
enum { RAY_COUNT = 400, MAX_TRIANGLES = 8192, MAX_SIDE = 50 };

static const double UTM[3] = {691000.123, 5334000.457, 500.789};
static const double ZERO[3] = {0};

/* A scene in the making, and its triangles as they really lie. */
typedef struct world {
    scb_builder *builder;
    double triangles[MAX_TRIANGLES][3][3];
    uint32_t count;
    uint64_t seed;
} world;

static world *new_world(uint64_t seed)
{
    world *w = allocate_for_test(1, sizeof *w);
    w->builder = new_builder(NULL);
    w->seed = seed;
    return w;
}

/* Part of one endless, gently rolling height field, so that neighbours share their borders. */
typedef struct tile {
    const double *base;
    double spacing;
    uint32_t first[2];
    uint32_t side; /* In cells. */
} tile;

static void get_post(const tile *t, uint32_t x, uint32_t y, double out[3])
{
    x += t->first[0];
    y += t->first[1];
    uint64_t seed = (uint64_t)x << 32 | y;
    out[0] = t->base[0] + (x + draw_between(&seed, -0.1, 0.1)) * t->spacing;
    out[1] = t->base[1] + (y + draw_between(&seed, -0.1, 0.1)) * t->spacing;
    out[2] = t->base[2] + draw_between(&seed, -0.1, 0.1) * t->spacing;
}

static void get_corner(const tile *t, uint32_t corner, double out[3])
{
    static const uint32_t steps[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    uint32_t cell = corner / 6;
    get_post(t, cell % t->side + steps[corner % 6][0], cell / t->side + steps[corner % 6][1], out);
}

static uint32_t add_tile(world *w, const tile *t)
{
    static double corners[6 * MAX_SIDE * MAX_SIDE][3];
    uint32_t count = 2 * t->side * t->side, id;
    for (uint32_t i = 0; i < 3 * count; i++)
        get_corner(t, i, corners[i]);
    scb_mesh_input mesh = {.vertex_count = 3 * count,
                           .triangle_count = count,
                           .position_type = SCB_FLOAT64,
                           .positions = {corners, 0}};
    assert_ok(scb_builder_add_mesh(w->builder, &mesh, &id, &err));
    return id;
}

static void note_tile(world *w, const tile *t, const scb_affine *map)
{
    for (uint32_t i = 0; i < 6 * t->side * t->side; i++) {
        double *corner = w->triangles[w->count + i / 3][i % 3];
        get_corner(t, i, corner);
        scb_map_point(map, corner, corner);
    }
    w->count += 2 * t->side * t->side;
}

static scb_instance_input placed(uint32_t target, uint32_t flags, const scb_affine *map)
{
    scb_instance_input input = {.target = target, .flags = flags};
    memcpy(input.transform, map->rows, sizeof map->rows);
    return input;
}

static scb_instance_input place_tile(world *w, const tile *t, const scb_affine *map)
{
    note_tile(w, t, map);
    return placed(add_tile(w, t), 0, map);
}

/* Any rotation, to somewhere within `reach` of zero on each axis. */
static scb_affine draw_pose(world *w, double reach)
{
    double numbers[7];
    for (int i = 0; i < 7; i++)
        numbers[i] = draw_between(&w->seed, -1, 1) * (i < 3 ? reach : 1);
    return scb_affine_from_trs(numbers, numbers + 3, (const double[3]){1, 1, 1});
}

/* All scenes get the same features, so that they share their programs. */
static scb_cl_scene *load(const rig *r, scb_scene *scene)
{
    scb_cl_load_options options = {.extra_features = SCB_FEATURE_FAR | SCB_FEATURE_MOTION};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(scene, r->session.queue, &options, &gpu, &err));
    scb_close(scene);
    return gpu;
}

static void subtract(const double a[3], const double b[3], double out[3])
{
    for (int k = 0; k < 3; k++)
        out[k] = a[k] - b[k];
}

static void normalise(double v[3])
{
    double length = sqrt(scb_dot(v, v));
    for (int k = 0; k < 3; k++)
        v[k] /= length;
}

/* Moeller and Trumbore's test of every triangle, with edges a little wide. */
static double true_t(const world *w, const double ray[6])
{
    double nearest = INFINITY;
    for (uint32_t i = 0; i < w->count; i++) {
        double ab[3], ac[3], offset[3], p[3], q[3];
        subtract(w->triangles[i][1], w->triangles[i][0], ab);
        subtract(w->triangles[i][2], w->triangles[i][0], ac);
        subtract(ray, w->triangles[i][0], offset);
        scb_cross(ray + 3, ac, p);
        scb_cross(offset, ab, q);
        double area = scb_dot(ab, p), t = scb_dot(ac, q) / area;
        double u = scb_dot(offset, p) / area, v = scb_dot(ray + 3, q) / area;
        if (u >= -1e-7 && v >= -1e-7 && u + v <= 1 + 1e-7 && t >= 0 && t < nearest)
            nearest = t;
    }
    return nearest;
}

/* A point well inside some triangle, and that triangle's normal. Returns the length of an edge. */
static double draw_target(world *w, double point[3], double normal[3])
{
    double(*corners)[3] = w->triangles[draw_below(&w->seed, w->count)], ab[3], ac[3];
    subtract(corners[1], corners[0], ab);
    subtract(corners[2], corners[0], ac);
    scb_cross(ab, ac, normal);
    normalise(normal);
    double u = draw_between(&w->seed, 0.2, 0.4), v = draw_between(&w->seed, 0.2, 0.4);
    for (int k = 0; k < 3; k++)
        point[k] = corners[0][k] + u * ab[k] + v * ac[k];
    return sqrt(scb_dot(ab, ab));
}

/* From up to a kilometre away, and within `spread` of the normal. */
static void aim(world *w, const double target[3], const double normal[3], double spread,
                double ray[6])
{
    double distance = pow(10, draw_between(&w->seed, -1, 3));
    for (int k = 0; k < 3; k++)
        ray[3 + k] = draw_between(&w->seed, -spread, spread) - normal[k];
    normalise(ray + 3);
    for (int k = 0; k < 3; k++)
        ray[k] = target[k] - distance * ray[3 + k];
}

static scb_cl_host_rays rows_of(const void *rows)
{
    return (scb_cl_host_rays){
        .rays = rows, .count = RAY_COUNT, .type = SCB_FLOAT64, .flags = SCB_CL_NO_INTERVAL};
}

/* Each ray crosses the surface once. */
static void check_rays(const world *w, scb_cl_scene *gpu, double rays[RAY_COUNT][6])
{
    scb_cl_host_rays rows = rows_of(rays);
    scb_hit hits[RAY_COUNT];
    uint8_t occluded[RAY_COUNT];
    scb_cl_hit_lists lists;
    assert_ok(scb_cl_intersect_host(gpu, &rows, hits, &err));
    assert_ok(scb_cl_occluded_host(gpu, &rows, occluded, &err));
    assert_ok(scb_cl_all_hits_host(gpu, &rows, &lists, &err));
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        double t = true_t(w, rays[i]);
        assert_near(hits[i].t, t, MILLIMETRE);
        assert_true(occluded[i]);
        assert_int_equal(lists.offsets[i + 1] - lists.offsets[i], 1);
        assert_near(lists.hits[lists.offsets[i]].t, t, MILLIMETRE);
    }
    scb_cl_free_hit_lists(&lists);
}

/* So little above a triangle that no other is nearer. */
static void check_points(world *w, scb_cl_scene *gpu)
{
    double points[RAY_COUNT][3], feet[RAY_COUNT][3], heights[RAY_COUNT], normal[3];
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        double most = fmin(0.1 * draw_target(w, feet[i], normal), 1000);
        heights[i] = most * pow(10, draw_between(&w->seed, -3, 0));
        for (int k = 0; k < 3; k++)
            points[i][k] = feet[i][k] + heights[i] * normal[k];
    }
    scb_cl_host_rays rows = rows_of(points);
    scb_cl_closest found[RAY_COUNT];
    assert_ok(scb_cl_closest_point_host(gpu, &rows, found, &err));
    float distances[RAY_COUNT];
    assert_ok(scb_cl_signed_distance_host(gpu, &rows, SCB_INSIDE_NONZERO, distances, &err));
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        assert_near(fabsf(distances[i]), heights[i], MILLIMETRE);
        assert_near(found[i].hit.t, heights[i], MILLIMETRE);
        for (int k = 0; k < 3; k++)
            assert_near(found[i].position[k], feet[i][k], MILLIMETRE);
    }
}

static void check_world(world *w, scb_cl_scene *gpu)
{
    double rays[RAY_COUNT][6], target[3], normal[3];
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        draw_target(w, target, normal);
        aim(w, target, normal, 0.4, rays[i]);
    }
    check_rays(w, gpu, rays);
    check_points(w, gpu);
}

static void one_mesh_of_200_km_is_precise(void **state)
{
    const uint32_t sides[] = {MAX_SIDE, 1};
    for (int i = 0; i < 2; i++) {
        world *w = new_world(1);
        tile terrain = {UTM, 200000.0 / sides[i], {0, 0}, sides[i]};
        place_tile(w, &terrain, &SCB_IDENTITY);
        scb_cl_scene *gpu = load(*state, finish_checked(w->builder, SCB_NONE));
        check_world(w, gpu);
        scb_cl_unload(gpu);
        free(w);
    }
}

/* At the posts of the tiles' inner borders, and along the edges between them. */
static void check_seams(world *w, scb_cl_scene *gpu, const tile *whole, uint32_t tile_side)
{
    double rays[RAY_COUNT][6];
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        uint32_t line = tile_side * (1 + draw_below(&w->seed, whole->side / tile_side - 1));
        uint32_t along = 1 + draw_below(&w->seed, whole->side - 2);
        double from[3], to[3], share = i & 2 ? draw_between(&w->seed, 0, 1) : 0;
        get_post(whole, i & 1 ? line : along, i & 1 ? along : line, from);
        get_post(whole, i & 1 ? line : along + 1, i & 1 ? along + 1 : line, to);
        for (int k = 0; k < 3; k++)
            from[k] += share * (to[k] - from[k]);
        aim(w, from, (const double[3]){0, 0, 1}, i & 4 ? 0.5 : 0, rays[i]);
    }
    check_rays(w, gpu, rays);
}

/* Some tiles are merged into the root's tree, and the movable ones are instanced. The second site
 * is 5,000 km from the origin, and the third is a model at zero. */
static void tiles_do_not_leak(void **state)
{
    enum { SITES = 3, SIDE = 4, ACROSS = 4 };
    const double *bases[SITES] = {UTM, (const double[3]){4310000.77, 905000.31, -2.5}, ZERO};
    const double spacings[SITES] = {37.3, 1.7, 0.9};
    world *w = new_world(2);
    scb_instance_input inputs[SITES * ACROSS * ACROSS];
    for (uint32_t i = 0; i < SITES * ACROSS * ACROSS; i++) {
        uint32_t site = i / (ACROSS * ACROSS);
        tile t = {
            bases[site], spacings[site], {i % ACROSS * SIDE, i / ACROSS % ACROSS * SIDE}, SIDE};
        inputs[i] = place_tile(w, &t, &SCB_IDENTITY);
        inputs[i].flags = i % 3 ? 0 : SCB_INSTANCE_MOVABLE;
    }
    scb_scene *scene =
        finish_checked(w->builder, add_list(w->builder, inputs, SITES * ACROSS * ACROSS));
    assert_near(scene_origin(scene)[1], UTM[1], 1000);
    scb_cl_scene *gpu = load(*state, scene);
    check_world(w, gpu);
    for (int site = 0; site < SITES; site++)
        check_seams(w, gpu, &(tile){bases[site], spacings[site], {0, 0}, SIDE * ACROSS}, SIDE);
    scb_cl_unload(gpu);
    free(w);
}

/* Tiles of many sizes, each turned its own way, in a list that is turned too. */
static scb_scene *build_globe(world *w)
{
    enum { TILE_COUNT = 24 };
    scb_affine outer = draw_pose(w, 1000);
    scb_instance_input inputs[TILE_COUNT];
    for (uint32_t i = 0; i < TILE_COUNT; i++) {
        tile t = {i % 2 ? ZERO : UTM, pow(10, draw_between(&w->seed, -1, 3.7)), {i, 0}, 4};
        scb_affine pose = draw_pose(w, 3e6), whole = scb_chain_affine(&outer, &pose);
        note_tile(w, &t, &whole);
        inputs[i] = placed(add_tile(w, &t), 0, &pose);
    }
    scb_instance_input globe =
        placed(add_list(w->builder, inputs, TILE_COUNT), SCB_INSTANCE_OF_LIST, &outer);
    return finish_checked(w->builder, add_list(w->builder, &globe, 1));
}

static void rotated_tiles_are_precise_and_stay_so_when_composed(void **state)
{
    world *w = new_world(3);
    scb_scene *globe = build_globe(w);
    w->builder = new_builder(&(scb_build_options){.origin = {1e6 + 0.1, 2e6, 0}});
    tile local = {ZERO, 1, {0, 0}, 2};
    scb_instance_input inputs[2] = {place_tile(w, &local, &SCB_IDENTITY),
                                    {.flags = SCB_INSTANCE_OF_LIST}};
    assert_ok(scb_builder_add_open_scene(w->builder, globe, 0, &inputs[1].target, &err));
    scb_scene *composed = finish_checked(w->builder, add_list(w->builder, inputs, 2));
    scb_cl_scene *gpus[2] = {load(*state, composed), load(*state, globe)};
    for (int i = 0; i < 2; i++, w->count -= 8) {
        check_world(w, gpus[i]);
        scb_cl_unload(gpus[i]);
    }
    free(w);
}

static void inside_is_right_a_millimetre_from_the_wall(void **state)
{
    static const float corners[4][3] = {{0, 0, 0}, {9, 0, 0}, {0, 9, 0}, {0, 0, 9}};
    static const uint32_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
    world *w = new_world(4);
    scb_mesh_input solid = {
        .vertex_count = 4, .triangle_count = 4, .positions = {corners, 0}, .triangles = {faces, 0}};
    assert_ok(scb_builder_add_mesh(w->builder, &solid, NULL, &err));
    scb_instance_input inputs[RAY_COUNT];
    double points[RAY_COUNT][3];
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        scb_affine pose = draw_pose(w, 5e6);
        inputs[i] = placed(0, 0, &pose);
        scb_map_point(&pose, (const double[3]){2, 3, i % 2 ? MILLIMETRE : -MILLIMETRE}, points[i]);
    }
    scb_cl_scene *gpu =
        load(*state, finish_checked(w->builder, add_list(w->builder, inputs, RAY_COUNT)));
    scb_cl_host_rays rows = rows_of(points);
    uint8_t inside[RAY_COUNT];
    assert_ok(scb_cl_inside_host(gpu, &rows, SCB_INSIDE_NONZERO, inside, &err));
    for (uint32_t i = 0; i < RAY_COUNT; i++)
        assert_int_equal(inside[i], i % 2);
    scb_cl_unload(gpu);
    free(w);
}

/* The scene starts as a local one: instance 0 is a car, in the list that instance 1 places. */
static void nested_and_added_instances_go_anywhere(void **state)
{
    world *w = new_world(5);
    tile car = {ZERO, 0.7, {0, 0}, 3};
    scb_instance_input input = placed(add_tile(w, &car), SCB_INSTANCE_MOVABLE, &SCB_IDENTITY);
    input = placed(add_list(w->builder, &input, 1), SCB_INSTANCE_MOVABLE | SCB_INSTANCE_OF_LIST,
                   &SCB_IDENTITY);
    scb_scene *scene = finish_checked(w->builder, add_list(w->builder, &input, 1));
    assert_int_equal(count_rows(scene, SCB_TABLE_POSITION_RESIDUALS), 0);
    scb_cl_scene *gpu = load(*state, scene);

    scb_affine poses[2] = {draw_pose(w, 4e6), draw_pose(w, 2e6)}, read_back;
    scb_cl_host_moves moves = {.transforms = poses, .count = 2, .type = SCB_FLOAT64};
    assert_ok(scb_cl_move_instances_host(gpu, &moves, &err));
    scb_affine whole = scb_chain_affine(&poses[1], &poses[0]);
    note_tile(w, &car, &whole);
    check_world(w, gpu);
    assert_ok(scb_cl_get_instance(gpu, 0, &(scb_instance){0}, read_back.rows[0], &err));
    assert_near(read_back.rows[1][3], poses[0].rows[1][3], 1e-6);

    scb_affine pose = draw_pose(w, 4e6);
    input = placed(0, SCB_INSTANCE_OF_LIST, &pose);
    assert_ok(scb_cl_add_instances_host(gpu, &input, 1, NULL, &err));
    whole = scb_chain_affine(&pose, &poses[0]);
    note_tile(w, &car, &whole);
    check_world(w, gpu);
    scb_cl_unload(gpu);
    free(w);
}

/* Gives the hit's offset from the anchor, and how far off the surface a ray back starts; or 1 if
 * that ray hits anything. */
static const char anchored_source[] =
    "#define SCB_ANCHORS\n"
    "#include \"sceneblob.cl\"\n"
    "kernel void run(global const scb_far_ray *rays, global float4 *out, SCB_SCENE_ARGS) {\n"
    "    scb_far_ray far = rays[get_global_id(0)];\n"
    "    scb_device_scene near = scb_anchor_scene(SCB_SCENE, vload3(0, far.ray.origin));\n"
    "    float3 direction = vload3(0, far.ray.direction);\n"
    "    scb_ray ray = scb_make_ray(vload3(0, far.residual), direction, 0, 1e4f);\n"
    "    scb_hit hits[2];\n"
    "    float4 found = -1;\n"
    "    for (int i = 0; i < 2 && (scb_intersect(&near, ray, &hits[i]), i == 0); i++) {\n"
    "        scb_surface surface;\n"
    "        scb_get_surface(&near, &hits[0], &surface);\n"
    "        ray = scb_next_ray(&surface, -direction);\n"
    "        found = (float4)(surface.position, surface.error);\n"
    "    }\n"
    "    found.w = hits[1].triangle == SCB_NONE ? found.w : 1;\n"
    "    out[get_global_id(0)] = found;\n"
    "}\n";

static void kernels_are_precise_around_an_anchor_with_fast_math(void **state)
{
    world *w = new_world(6);
    scb_cl_scene *gpu = load(*state, build_globe(w));
    scb_cl_info info;
    scb_cl_get_info(gpu, &info);
    scb_far_ray rays[RAY_COUNT] = {0};
    double targets[RAY_COUNT][3], sizes[RAY_COUNT], normal[3], ray[6];
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        sizes[i] = draw_target(w, targets[i], normal);
        aim(w, targets[i], normal, 0.2, ray);
        for (int k = 0; k < 3; k++) {
            double anchor = scb_nearest_float(ray[k] - info.origin[k]);
            rays[i].ray.origin[k] = (float)anchor;
            rays[i].residual[k] = (float)(ray[k] - info.origin[k] - anchor);
            rays[i].ray.direction[k] = (float)ray[3 + k];
            targets[i][k] -= info.origin[k] + anchor;
        }
    }
    cl_program program;
    scb_cl_build_options options = {.compiler_options = "-cl-fast-relaxed-math"};
    assert_ok(scb_cl_build_program(gpu, anchored_source, &options, &program, &err));
    float found[RAY_COUNT][4];
    cl_mem buffers[] = {rig_buffer(*state, rays, sizeof rays),
                        rig_buffer(*state, NULL, sizeof found)};
    rig_run(*state, gpu, program, "run", buffers, 2, RAY_COUNT);
    rig_take(*state, buffers[1], found, sizeof found);
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        for (int k = 0; k < 3; k++)
            assert_near(found[i][k], targets[i][k], MILLIMETRE + 1e-6 * sizes[i]);
        assert_near(found[i][3], 0, 2 * MILLIMETRE + 1e-5 * sizes[i]);
    }
    clReleaseMemObject(buffers[0]);
    clReleaseProgram(program);
    scb_cl_unload(gpu);
    free(w);
}

static void a_scene_in_small_units_is_far_only_from_8_km(void **state)
{
    const struct {
        double metres_per_unit, size;
        bool is_far;
    } cases[] = {{0, 9e3, true},     {1, 9e3, true},    {1000, 7e3, false},  {1000, 9e3, true},
                 {0.01, 7e5, false}, {0.01, 9e5, true}, {0.001, 7e6, false}, {0.001, 9e6, true}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        world *w = new_world(1);
        tile ground = {ZERO, cases[i].size / 3.01, {0, 0}, 3};
        scb_instance_input instance = place_tile(w, &ground, &SCB_IDENTITY);
        uint32_t list;
        assert_ok(scb_builder_add_list(w->builder, NULL, &instance, 1, &list, &err));
        assert_ok(scb_builder_add_scene(w->builder, NULL, list, 0, NULL, &err));
        assert_ok(scb_builder_set_units(w->builder, 0, cases[i].metres_per_unit, 0, &err));
        scb_scene *scene = finish_checked(w->builder, SCB_NONE);
        scb_cl_scene *gpu;
        assert_ok(scb_cl_load(scene, ((rig *)*state)->session.queue, NULL, &gpu, &err));
        scb_cl_info info;
        scb_cl_get_info(gpu, &info);
        assert_int_equal((info.features & SCB_FEATURE_FAR) != 0, cases[i].is_far);
        scb_cl_unload(gpu);
        scb_close(scene);
        free(w);
    }
}

/* In packets, and with the residuals in the leaf cache. */
static void neighbouring_rays_are_precise_with_the_leaf_cache(void **state)
{
    world *w = new_world(8);
    tile terrain = {UTM, 200000.0 / MAX_SIDE, {0, 0}, MAX_SIDE};
    place_tile(w, &terrain, &SCB_IDENTITY);
    scb_scene *scene = finish_checked(w->builder, SCB_NONE);
    scb_cl_load_options options = {.leaf_cache = SCB_LEAF_CACHE_ON};
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(scene, ((rig *)*state)->session.queue, &options, &gpu, &err));
    double rays[RAY_COUNT][6], target[3], normal[3];
    for (uint32_t i = 0; i < RAY_COUNT; i++) {
        if (i % 80 == 0)
            draw_target(w, target, normal);
        for (int k = 0; k < 3; k++) {
            rays[i][3 + k] = k == 2 ? -1 : draw_between(&w->seed, 0.1, 0.4);
            rays[i][k] = target[k] - 50 * rays[i][3 + k];
        }
    }
    scb_cl_host_rays rows = rows_of(rays);
    scb_hit hits[RAY_COUNT];
    assert_ok(scb_cl_intersect_host(gpu, &rows, hits, &err));
    for (uint32_t i = 0; i < RAY_COUNT; i++)
        assert_near(hits[i].t, 50, MILLIMETRE / 10);
    scb_cl_unload(gpu);
    scb_close(scene);
    free(w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_mesh_of_200_km_is_precise),
        cmocka_unit_test(a_scene_in_small_units_is_far_only_from_8_km),
        cmocka_unit_test(neighbouring_rays_are_precise_with_the_leaf_cache),
        cmocka_unit_test(tiles_do_not_leak),
        cmocka_unit_test(rotated_tiles_are_precise_and_stay_so_when_composed),
        cmocka_unit_test(inside_is_right_a_millimetre_from_the_wall),
        cmocka_unit_test(nested_and_added_instances_go_anywhere),
        cmocka_unit_test(kernels_are_precise_around_an_anchor_with_fast_math)};
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}
