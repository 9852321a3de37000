/* Scene bounds against expanding every instance. */
#include "support/building.h"
#include "support/draw.h"

static double draw(uint64_t *seed)
{
    return draw_between(seed, -1, 1);
}

static void add_cloud(scb_builder *builder, uint32_t triangle_count, uint64_t *seed)
{
    float positions[9 * 40 + 3];
    for (size_t i = 0; i < sizeof positions / sizeof *positions; i++)
        positions[i] = (float)draw(seed) * (i < 9 * triangle_count ? 1.0F : 100.0F);
    scb_mesh_input mesh = {.vertex_count = 3 * triangle_count + 1,
                           .triangle_count = triangle_count,
                           .positions = {positions, 0}};
    assert_ok(scb_builder_add_mesh(builder, &mesh, NULL, &err));
}

/* Sheared and mirrored instances of any earlier mesh or list. */
static uint32_t add_random_list(scb_builder *builder, uint64_t *seed)
{
    scb_instance_input instances[7];
    uint32_t list_count = scb_builder_count(builder, SCB_TABLE_LISTS);
    for (int i = 0; i < 7; i++) {
        bool of_list = list_count > 0 && draw(seed) > 0;
        uint32_t target = draw_below(seed, of_list ? list_count : 4);
        instances[i] =
            moved(target, of_list ? SCB_INSTANCE_OF_LIST : 0, 3 * draw(seed), draw(seed), 0);
        for (int k = draw(seed) > -0.5 ? 0 : 9; k < 9; k++)
            instances[i].transform[k / 3][k % 3] = draw(seed);
    }
    return add_list(builder, instances, 7);
}

static void assert_tight(const scb_scene *scene)
{
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    uint64_t triangle_count = 0;
    scb_hit_info info;
    for (scb_hit hit = {0}; hit.placement < lists[first_scene(scene)->list].placement_count;
         hit.placement++)
        for (hit.triangle = 0; scb_resolve_hit(scene, 0, &hit, &info, NULL) == SCB_OK;
             hit.triangle++, triangle_count++)
            for (int k = 0; k < 9; k++) {
                low[k % 3] = fmin(low[k % 3], info.corners[k / 3][k % 3]);
                high[k % 3] = fmax(high[k % 3], info.corners[k / 3][k % 3]);
            }
    assert_int_equal(first_scene(scene)->triangle_count, triangle_count);
    for (int k = 0; k < 3; k++) {
        assert_near(first_scene(scene)->bounds_min[k], low[k], 1e-6);
        assert_near(first_scene(scene)->bounds_max[k], high[k], 1e-6);
    }
}

static void random_hierarchies_have_tight_bounds(void **state)
{
    (void)state;
    for (int round = 0; round < 40; round++) {
        uint64_t seed = (uint64_t)round;
        scb_builder *builder = new_builder(&(scb_build_options){.quality = SCB_QUALITY_FAST});
        for (uint32_t i = 0; i < 4; i++)
            add_cloud(builder, (const uint32_t[]){0, 1, 11, 40}[i], &seed);
        uint32_t root = 0;
        for (int i = 0; i <= round % 8; i++)
            root = add_random_list(builder, &seed);
        scb_scene *scene = finish_checked(builder, root);
        assert_tight(scene);
        scb_close(scene);
    }
}

enum { RING = 1000 };

/* Three levels of a thousand instances. Instance i is turned by i thousandths of a turn about z,
 * and moved along x by up to `spread` times 30 ^ level. */
static double shift_of(int level, int i, double spread)
{
    return spread * pow(30, level) * (i * 389 % RING) / RING;
}

static scb_scene *make_rings(double spread)
{
    scb_builder *builder = new_builder(NULL);
    scb_instance_input *ring = calloc(RING, sizeof *ring);
    uint32_t target = add_square(builder, (double[]){0, 0, 0}, 1, SCB_NONE);
    for (int level = 0; ring && level < 3; level++) {
        for (int i = 0; i < RING; i++) {
            ring[i] =
                moved(target, level ? SCB_INSTANCE_OF_LIST : 0, shift_of(level, i, spread), 0, i);
            ring[i].transform[0][0] = ring[i].transform[1][1] = cos(2 * M_PI * i / RING);
            ring[i].transform[1][0] = sin(2 * M_PI * i / RING);
            ring[i].transform[0][1] = -ring[i].transform[1][0];
        }
        target = add_list(builder, ring, RING);
    }
    free(ring);
    return finish_checked(builder, target);
}

/* Turns only permute the thousand directions, so each level's reach follows from the last's. */
static double reach_of_rings(double spread, int direction)
{
    double reach[4][RING];
    for (int d = 0; d < RING; d++)
        reach[0][d] = fmax(cos(2 * M_PI * d / RING), 0) + fmax(sin(2 * M_PI * d / RING), 0);
    for (int level = 0; level < 3; level++) {
        double shifts[RING];
        for (int i = 0; i < RING; i++)
            shifts[i] = shift_of(level, i, spread);
        for (int d = 0; d < RING; d++) {
            double best = -INFINITY, along = cos(2 * M_PI * d / RING);
            for (int i = 0; i < RING; i++)
                best = fmax(best, along * shifts[i] + reach[level][(d + RING - i) % RING]);
            reach[level + 1][d] = best;
        }
    }
    return reach[3][direction];
}

static void a_billion_placements_have_tight_bounds(void **state)
{
    (void)state;
    scb_scene *scene = make_rings(10);
    assert_int_equal(first_scene(scene)->triangle_count, 2000000000);
    assert_near(first_scene(scene)->bounds_max[0], reach_of_rings(10, 0), 1e-3);
    assert_near(first_scene(scene)->bounds_max[1], reach_of_rings(10, RING / 4), 1e-3);
    assert_near(first_scene(scene)->bounds_min[0], -reach_of_rings(10, RING / 2), 1e-3);
    scb_close(scene);
}

/* With no spread every placement ties, and no box can rule one out. */
static void a_hopeless_search_ends_with_bounds_that_enclose(void **state)
{
    (void)state;
    scb_scene *scene = make_rings(0);
    double reach = first_scene(scene)->bounds_max[0];
    assert_true(reach > sqrt(2) - 1e-6 && reach < 3);
    scb_close(scene);
}

static void an_empty_scene_has_empty_bounds(void **state)
{
    (void)state;
    scb_scene *scene = finish_checked(new_builder(NULL), SCB_NONE);
    assert_true(first_scene(scene)->bounds_min[0] > first_scene(scene)->bounds_max[0]);
    scb_close(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_hierarchies_have_tight_bounds),
        cmocka_unit_test(a_billion_placements_have_tight_bounds),
        cmocka_unit_test(a_hopeless_search_ends_with_bounds_that_enclose),
        cmocka_unit_test(an_empty_scene_has_empty_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
