/* The calls on host arrays: strides, broadcasting, the fields of hits, interruption and pacing. */
#include "base/pace.h"
#include "opencl/batches/pace.h"
#include "support/draw.h"
#include "support/rig.h"
#include "support/specimen.h"
#include "support/testing.h"

#include <sceneblob/arrays.h>
#include <sceneblob/motion.h>

#include <math.h>

enum { SIDE = 40, COUNT = SIDE * SIDE };

typedef struct fixture {
    rig *rig;
    scb_scene *scene;
    scb_cl_scene *gpu;
    double rays[COUNT][6]; /* Each at a triangle of some placement, from nearby or from afar. */
} fixture;

/* With no padding, so that two can be compared as bytes. */
typedef struct record {
    double position[3];
    scb_hit hit;
    float normal[3], shading_normal[3], colour[4], uv[2];
    uint32_t material, face, user_id, instance, mesh, vertices[3], unused;
} record;

static scb_cl_hit_outputs outputs_of(record *r)
{
    void *members[SCB_HIT_FIELD_COUNT] = {
        &r->hit.t,         &r->hit.u,         &r->hit.v,    &r->hit.triangle,
        &r->hit.placement, r->position,       r->normal,    &r->material,
        &r->face,          &r->user_id,       &r->instance, &r->mesh,
        r->vertices,       r->shading_normal, r->colour,    r->uv};
    scb_cl_hit_outputs out = {0};
    for (int field = 0; field < SCB_HIT_FIELD_COUNT; field++)
        out.fields[field] = (scb_cl_output){members[field], sizeof *r};
    return out;
}

static size_t field_bytes(uint32_t field)
{
    const scb_hit_field_info *info = scb_get_hit_field(field);
    return (size_t)scb_type_bytes(info->type) * info->component_count;
}

static scb_cl_arrays arrays_of(const fixture *f)
{
    return (scb_cl_arrays){.count = COUNT,
                           .origins = {f->rays, sizeof *f->rays, .type = SCB_FLOAT64},
                           .directions = {f->rays[0] + 3, sizeof *f->rays, .type = SCB_FLOAT64}};
}

static int set_up(void **state)
{
    rig_set_up(state);
    fixture *f = allocate_for_test(1, sizeof *f);
    f->rig = *state;
    assert_ok(specimen_build(SPECIMEN_TINY, &f->scene, &err));
    assert_ok(scb_cl_load(f->scene, f->rig->session.queue, NULL, &f->gpu, &err));
    uint64_t seed = 1;
    for (int i = 0; i < COUNT;) {
        scb_hit aim = {.triangle = draw_below(&seed, 8), .placement = draw_below(&seed, 16)};
        scb_hit_info info;
        if (scb_resolve_hit(f->scene, scb_default_scene(f->scene), &aim, &info, NULL) != SCB_OK)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            double direction = f->rays[i][3 + axis] = draw_between(&seed, -1, 1);
            f->rays[i][axis] = 0.2 * info.corners[0][axis] + 0.3 * info.corners[1][axis] +
                               0.5 * info.corners[2][axis] -
                               (i % 3   ? 1
                                : i % 2 ? -1
                                        : 1e4) *
                                   direction;
        }
        i++;
    }
    *state = f;
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    *state = f->rig;
    scb_cl_unload(f->gpu);
    scb_close(f->scene);
    free(f);
    return rig_tear_down(state);
}

static void assert_near(double found, double expected, double tolerance)
{
    if (!(fabs(found - expected) <= tolerance))
        fail_now("%.9g is not %.9g", found, expected);
}

static double interpolate(const scb_hit *hit, double a, double b, double c)
{
    return a + hit->u * (b - a) + hit->v * (c - a);
}

static void assert_attribute(const fixture *f, const record *r, uint32_t table, uint32_t first,
                             const float *found, size_t width, float absent)
{
    const float *rows = scb_get_table(f->scene, table, NULL);
    for (size_t k = 0; k < width; k++) {
        double corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] = first == SCB_NONE ? absent : rows[(first + r->vertices[i]) * width + k];
        assert_near(found[k], interpolate(&r->hit, corners[0], corners[1], corners[2]), 1e-5);
    }
}

/* Against what the host's own copy of the scene says. */
static void assert_fields(const fixture *f, const record *r)
{
    scb_hit_info info;
    assert_ok(scb_resolve_hit(f->scene, scb_default_scene(f->scene), &r->hit, &info, &err));
    const uint32_t ids[] = {info.material, info.face, info.placement.user_id,
                            info.placement.instance, info.placement.mesh};
    const uint32_t found[] = {r->material, r->face, r->user_id, r->instance, r->mesh};
    assert_memory_equal(found, ids, sizeof ids);
    assert_memory_equal(r->vertices, info.vertices, sizeof info.vertices);
    double heights[3] = {0}, lengths[2] = {0};
    for (int axis = 0; axis < 3; axis++) {
        double a = info.corners[0][axis], b = info.corners[1][axis], c = info.corners[2][axis];
        assert_near(r->position[axis], interpolate(&r->hit, a, b, c), 1e-5);
        heights[1] += r->normal[axis] * (b - a);
        heights[2] += r->normal[axis] * (c - a);
        lengths[0] += r->normal[axis] * r->normal[axis];
        lengths[1] += r->shading_normal[axis] * r->shading_normal[axis];
    }
    for (int i = 0; i < 2; i++) {
        assert_near(heights[1 + i], 0, 1e-5);
        assert_near(lengths[i], 1, 1e-5);
    }
    const scb_mesh *mesh =
        (const scb_mesh *)scb_get_table(f->scene, SCB_TABLE_MESHES, NULL) + r->mesh;
    assert_attribute(f, r, SCB_TABLE_COLOURS, mesh->first_colour, r->colour, 4, 1);
    assert_attribute(f, r, SCB_TABLE_UVS, mesh->first_uv[0], r->uv, 2, 0);
}

static record *trace_records(const fixture *f, const scb_cl_arrays *rays)
{
    record *records = allocate_for_test(rays->count, sizeof *records);
    scb_cl_hit_outputs out = outputs_of(records);
    assert_ok(scb_cl_intersect_arrays(f->gpu, rays, &out, &err));
    return records;
}

static void hits_have_their_fields(void **state)
{
    const fixture *f = *state;
    scb_cl_arrays rays = arrays_of(f);
    record *records = trace_records(f, &rays);
    int hit_count = 0;
    for (int i = 0; i < COUNT; i++) {
        const record *r = &records[i];
        if (r->hit.triangle == SCB_NONE) {
            assert_true(isinf(r->hit.t) && isnan(r->position[2]) && r->normal[1] == 0);
            assert_true(r->colour[3] == 0 && (r->mesh & r->face & r->vertices[2]) == SCB_NONE);
            continue;
        }
        hit_count++;
        assert_fields(f, r);
        for (int axis = 0; axis < 3; axis++)
            assert_near(r->position[axis], f->rays[i][axis] + r->hit.t * f->rays[i][3 + axis],
                        1e-2);
    }
    assert_in_range(hit_count, COUNT / 2, COUNT - 1);

    /* Each field alone, packed, and from the hits rather than the rays. */
    scb_cl_arrays hits = {.count = COUNT, .hits = {&records->hit, .stride_bytes = sizeof *records}};
    char *values = allocate_for_test(COUNT, sizeof(double[3]));
    for (uint32_t field = 0; field < SCB_HIT_FIELD_COUNT; field++) {
        size_t size_bytes = field_bytes(field);
        scb_cl_hit_outputs one = {0};
        one.fields[field].data = values;
        assert_ok(field % 2 ? scb_cl_describe_hits(f->gpu, &hits, &one, &err)
                            : scb_cl_intersect_arrays(f->gpu, &rays, &one, &err));
        for (size_t i = 0; i < COUNT; i++)
            assert_memory_equal(values + i * size_bytes, outputs_of(&records[i]).fields[field].data,
                                size_bytes);
    }
    free(values);
    free(records);
}

static void closest_points_have_their_fields(void **state)
{
    const fixture *f = *state;
    scb_cl_arrays points = {.count = COUNT / 3,
                            .origins = {f->rays[1], 3 * sizeof *f->rays, .type = SCB_FLOAT64}};
    record *records = allocate_for_test(points.count, sizeof *records);
    scb_cl_hit_outputs out = outputs_of(records);
    assert_ok(scb_cl_closest_point_arrays(f->gpu, &points, &out, &err));
    for (size_t i = 0; i < points.count; i++)
        assert_fields(f, &records[i]);
    free(records);
}

/* Every origin with every direction: one array backwards, the other by columns and unaligned. */
static void inputs_broadcast_with_any_strides(void **state)
{
    const fixture *f = *state;
    double spelt_out[COUNT][8], tmax = 2;
    char columns[1 + sizeof(float[3][SIDE])];
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            float direction = (float)f->rays[i % SIDE][3 + axis];
            memcpy(columns + 1 + (axis * SIDE + i % SIDE) * sizeof(float), &direction,
                   sizeof(float));
            spelt_out[i][axis] = f->rays[SIDE - 1 - i / SIDE][axis];
            spelt_out[i][4 + axis] = direction;
        }
        spelt_out[i][3] = 0;
        spelt_out[i][7] = tmax;
    }
    scb_hit expected[COUNT];
    assert_ok(scb_cl_intersect_host(
        f->gpu, &(scb_cl_host_rays){spelt_out, .count = COUNT, .type = SCB_FLOAT64}, expected,
        &err));
    scb_cl_arrays rays = {
        .count = COUNT,
        .origins = {f->rays[SIDE - 1], -(int64_t)sizeof *f->rays, .repeat_count = SIDE,
                    .type = SCB_FLOAT64},
        .directions = {columns + 1, sizeof(float), SIDE * sizeof(float), .row_count = SIDE},
        .tmax = {&tmax, .row_count = 1, .type = SCB_FLOAT64}};
    record *records = trace_records(f, &rays);
    uint8_t backwards[COUNT];
    assert_ok(
        scb_cl_occluded_arrays(f->gpu, &rays, &(scb_cl_output){backwards + COUNT - 1, -1}, &err));
    int hit_count = 0;
    for (int i = 0; i < COUNT; i++) {
        assert_memory_equal(&records[i].hit, &expected[i], sizeof(scb_hit));
        assert_int_equal(backwards[COUNT - 1 - i], expected[i].triangle != SCB_NONE);
        hit_count += backwards[i];
    }
    assert_in_range(hit_count, SIDE / 2, COUNT - SIDE);
    free(records);
}

typedef scb_status hits_fn(scb_cl_scene *, const scb_cl_arrays *, const scb_cl_hit_outputs *,
                           scb_error *);

/* Repeats the COUNT queries into an unaligned array for each of the first `field_count` fields. */
static void assert_long_call_repeats(const fixture *f, hits_fn *find, scb_cl_arrays queries,
                                     uint32_t field_count)
{
    enum { LONG_COUNT = 150001 };
    record *expected = allocate_for_test(COUNT, sizeof *expected);
    scb_cl_hit_outputs out = outputs_of(expected);
    assert_ok(find(f->gpu, &queries, &out, &err));
    queries.count = LONG_COUNT;
    queries.origins.row_count = queries.directions.row_count = COUNT;
    queries.thread_count = 3;
    out = (scb_cl_hit_outputs){0};
    for (uint32_t field = 0; field < field_count; field++)
        out.fields[field].data = (char *)allocate_for_test(LONG_COUNT + 1, field_bytes(field)) + 1;
    assert_ok(find(f->gpu, &queries, &out, &err));
    for (uint32_t field = 0; field < field_count; field++) {
        char *values = out.fields[field].data;
        size_t size_bytes = field_bytes(field);
        const char *first = outputs_of(expected).fields[field].data;
        for (size_t i = 0; i < LONG_COUNT; i++)
            assert_memory_equal(values + i * size_bytes, first + i % COUNT * sizeof *expected,
                                size_bytes);
        free(values - 1);
    }
    free(expected);
}

/* Parts, chunks and tiles all end in the middle of the queries, on a CPU's plan and on a GPU's. */
static void long_calls_give_the_results_of_short_ones(void **state)
{
    const fixture *f = *state;
    const scb_cl_device real = f->gpu->device;
    scb_cl_arrays rays = arrays_of(f), points = {.count = COUNT, .origins = rays.origins};
    assert_long_call_repeats(f, scb_cl_intersect_arrays, rays, SCB_HIT_FIELD_COUNT);
    f->gpu->device.type = CL_DEVICE_TYPE_GPU;
    f->gpu->device.shares_host_memory = 0;
    assert_long_call_repeats(f, scb_cl_intersect_arrays, rays, SCB_HIT_FIELD_COUNT);
    assert_long_call_repeats(f, scb_cl_intersect_arrays, rays, SCB_HIT_TRIANGLE);
    assert_long_call_repeats(f, scb_cl_closest_point_arrays, points, SCB_HIT_FIELD_COUNT);
    f->gpu->device = real;
}

/* So many that the hits cross in several chunks, and the far rays' advances with them. */
static void long_lists_of_hits_keep_their_order(void **state)
{
    const fixture *f = *state;
    scb_cl_arrays rays = arrays_of(f);
    scb_cl_hit_lists few, many;
    assert_ok(scb_cl_all_hits_arrays(f->gpu, &rays, &few, &err));
    size_t rounds = 500000 / few.offsets[COUNT] + 1,
           size_bytes = few.offsets[COUNT] * sizeof(scb_hit);
    rays.count = rounds * COUNT;
    rays.origins.row_count = rays.directions.row_count = COUNT;
    assert_ok(scb_cl_all_hits_arrays(f->gpu, &rays, &many, &err));
    for (size_t round = 0; round < rounds; round++)
        assert_memory_equal(many.hits + many.offsets[round * COUNT], few.hits, size_bytes);
    scb_cl_free_hit_lists(&few);
    scb_cl_free_hit_lists(&many);
}

static int stop(void *fraction_out, float fraction)
{
    *(float *)fraction_out = fraction;
    return 1;
}

static void a_long_call_can_be_interrupted(void **state)
{
    const fixture *f = *state;
    float fraction = 0;
    scb_cl_arrays rays = arrays_of(f);
    rays.count = (uint64_t)1 << 30;
    rays.origins.row_count = rays.directions.row_count = 1;
    rays.interrupt = stop;
    rays.user = &fraction;
    /* Only the pages that are written take memory. */
    uint8_t *occluded = allocate_for_test(rays.count, 1);
    assert_fails(scb_cl_occluded_arrays(f->gpu, &rays, &(scb_cl_output){.data = occluded}, &err),
                 SCB_ERR_INTERRUPTED, "interrupted");
    assert_true(fraction > 0 && fraction < 1);
    free(occluded);
}

static void what_a_call_would_ignore_is_refused(void **state)
{
    const fixture *f = *state;
    record r;
    scb_cl_arrays rays = arrays_of(f);
    rays.count = 1;
    scb_cl_hit_outputs out = outputs_of(&r);
    assert_fails(scb_cl_closest_point_arrays(f->gpu, &rays, &out, &err), SCB_ERR_ARGUMENT,
                 "takes no directions");
    assert_fails(scb_cl_describe_hits(f->gpu, &rays, &out, &err), SCB_ERR_ARGUMENT,
                 "takes no origins");
    assert_fails(scb_cl_intersect_arrays(f->gpu, &rays, &(scb_cl_hit_outputs){0}, &err),
                 SCB_ERR_ARGUMENT, "results are NULL");
    rays.directions.data = NULL;
    assert_fails(scb_cl_intersect_arrays(f->gpu, &rays, &out, &err), SCB_ERR_ARGUMENT,
                 "directions are NULL");
    rays.directions = rays.origins;
    out.fields[SCB_HIT_FIELD_COUNT].data = &r;
    assert_fails(scb_cl_intersect_arrays(f->gpu, &rays, &out, &err), SCB_ERR_ARGUMENT, "no field");
}

typedef struct pieces {
    uint32_t count;
    uint32_t next_row;
} pieces;

static scb_status count_piece(scb_cl_scene *gpu, const void *query, const scb_cl_batch *batch,
                              cl_event *done, scb_error *err)
{
    pieces *seen = *(pieces *const *)query;
    assert_int_equal(batch->first, seen->next_row);
    assert_int_equal(batch->wait_count, seen->count++ > 0);
    seen->next_row += batch->count;
    return scb_cl_intersect(gpu, &(scb_cl_batch){0}, done, err);
}

static void a_watchdog_cuts_batches_into_launches(void **state)
{
    assert_int_equal(scb_next_launch_rows(1 << 16, 1000000, 1), 100000);
    assert_int_equal(scb_next_launch_rows(1 << 16, 1000000, 1e-3), 1 << 20);
    const fixture *f = *state;
    scb_cl_arrays rays = arrays_of(f);
    rays.count = (uint64_t)50 * COUNT;
    rays.origins.row_count = rays.directions.row_count = COUNT;
    double seconds;
    rays.device_seconds = &seconds; /* Makes it one batch. */
    record *whole = trace_records(f, &rays);

    f->gpu->has_watchdog = true;
    record *cut = trace_records(f, &rays);
    assert_true(memcmp((const char *)whole, (const char *)cut, rays.count * sizeof *cut) == 0);
    pieces seen = {0, 7}, *query = &seen;
    scb_cl_batch batch = {.first = 7, .count = 200000};
    assert_ok(scb_cl_enqueue_paced(f->gpu, "test", count_piece, (const void *)&query, &batch, NULL,
                                   NULL, &err));
    assert_true(seen.count == 4 && seen.next_row == 200007);
    free(whole);
    free(cut);
}

static void fields_follow_a_moved_instance(void **state)
{
    const fixture *f = *state;
    scb_cl_arrays rays = arrays_of(f);
    record *records = trace_records(f, &rays), moved = {0};
    const scb_instance *instances = scb_get_table(f->scene, SCB_TABLE_INSTANCES, NULL);
    const record *r = records;
    uint32_t outermost = 0;
    for (scb_placement_info info; r < records + COUNT; r++)
        if (scb_cl_get_placement(f->gpu, r->hit.placement, &info, &outermost, 1, NULL) == SCB_OK &&
            (instances[outermost].flags & SCB_INSTANCE_MOVABLE))
            break;
    assert_true(r < records + COUNT);
    double transform[3][4];
    scb_instance instance;
    assert_ok(scb_cl_get_instance(f->gpu, outermost, &instance, transform[0], &err));
    transform[1][3] += 64;
    scb_cl_host_moves move = {&outermost, transform, .count = 1, .type = SCB_FLOAT64};
    assert_ok(scb_cl_move_instances_host(f->gpu, &move, &err));
    scb_cl_hit_outputs out = outputs_of(&moved);
    assert_ok(scb_cl_describe_hits(f->gpu, &(scb_cl_arrays){.count = 1, .hits = {.data = &r->hit}},
                                   &out, &err));
    for (int axis = 0; axis < 3; axis++)
        assert_near(moved.position[axis], r->position[axis] + (axis == 1 ? 64 : 0), 1e-4);
    free(records);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_have_their_fields),
        cmocka_unit_test(closest_points_have_their_fields),
        cmocka_unit_test(inputs_broadcast_with_any_strides),
        cmocka_unit_test(long_calls_give_the_results_of_short_ones),
        cmocka_unit_test(long_lists_of_hits_keep_their_order),
        cmocka_unit_test(a_long_call_can_be_interrupted),
        cmocka_unit_test(what_a_call_would_ignore_is_refused),
        cmocka_unit_test(a_watchdog_cuts_batches_into_launches),
        cmocka_unit_test(fields_follow_a_moved_instance),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
