/* Typed tables: their layout, and kernels that read and write them, paged or not. */
#include "support/building.h"

#include "device.h"

#include <stdio.h>

static const char kernels[] = {
#include "tests/scene/user_tables.cl.inc"
};

enum { ODD_COUNT = 1000, PLACEMENT_COUNT = 4 };
enum { ODD, COPY, FOUND, HEAT };

typedef struct __attribute__((packed)) packed_part {
    int64_t wide;
    float at[3];
} packed_part;

typedef struct __attribute__((packed)) packed_odd {
    uint8_t tag;
    packed_part parts[2];
} packed_odd;

/* As OpenCL C lays it out. */
typedef struct stored_odd {
    uint8_t tag;
    struct {
        int64_t wide;
        cl_float3 at;
    } parts[2];
} stored_odd;

static const scb_field part_fields[] = {{.name = "wide", .type = SCB_TYPE_I64},
                                        {"at", SCB_TYPE_F32, 8, .lanes = 3}};
static const scb_field odd_fields[] = {{.name = "tag", .type = SCB_TYPE_U8},
                                       {"parts", SCB_TYPE_RECORD, 1, .shape = {2},
                                        .stride_bytes = sizeof(packed_part), .fields = part_fields,
                                        .field_count = 2}};
static const scb_field number = {.type = SCB_TYPE_U32};

static scb_table_input numbers(const char *name, uint32_t kind, uint32_t first_owner,
                               const uint32_t *rows, uint64_t count)
{
    return (scb_table_input){.name = name,
                             .kind = kind,
                             .fields = &number,
                             .field_count = 1,
                             .first_owner = first_owner,
                             .rows = {rows, 0},
                             .row_count = count};
}

/* Three meshes with one geometry; placements 0 to 3 are meshes 0, 1, 2 and 2. */
static uint32_t add_geometry(scb_builder *builder)
{
    scb_material material;
    scb_default_material(&material);
    for (uint32_t i = 0; i < 3; i++) {
        assert_ok(scb_builder_add_material(builder, NULL, &material, NULL, &err));
        add_square(builder, (double[]){0, 0, 0}, 1, i == 0 ? SCB_NONE : i);
    }
    scb_instance_input instances[] = {{.target = 0},
                                      {.target = 1},
                                      {.target = 2},
                                      {.target = 2, .flags = SCB_INPUT_MATERIAL, .material = 0}};
    return add_list(builder, instances, PLACEMENT_COUNT);
}

static scb_scene *make_scene(const char *last_name)
{
    static packed_odd odd[ODD_COUNT];
    for (int i = 0; i < ODD_COUNT; i++)
        odd[i] = (packed_odd){(uint8_t)i,
                              {{-i, {(float)i, 1, 2}}, {(int64_t)i << 40, {3, 4, (float)i}}}};
    scb_builder *builder = new_builder(NULL);
    uint32_t root = add_geometry(builder);
    const scb_table_input tables[] = {
        {"odd", .fields = odd_fields, .field_count = 2, .rows = {odd, sizeof *odd},
         .row_count = ODD_COUNT},
        {"copy", .fields = odd_fields, .field_count = 2, .row_count = ODD_COUNT},
        {"found", .fields = &(scb_field){.type = SCB_TYPE_U32, .shape = {4}}, .field_count = 1,
         .row_count = PLACEMENT_COUNT + 1},
        numbers("heat", SCB_ROWS_PER_TRIANGLE, 1, (uint32_t[]){10, 20, 30, 40}, 4),
        numbers("by mesh", SCB_ROWS_PER_MESH, 1, (uint32_t[]){11, 12}, 2),
        numbers("by instance", SCB_ROWS_PER_INSTANCE, 0, (uint32_t[]){20}, 1),
        numbers("by vertex", SCB_ROWS_PER_VERTEX, 0, (uint32_t[]){0, 0, 0, 40}, 4),
        numbers("by instance", SCB_ROWS_PER_INSTANCE, 2, (uint32_t[]){22, 23}, 2),
        numbers("by vertex", SCB_ROWS_PER_VERTEX, 2, (uint32_t[]){0, 0, 0, 42}, 4),
        numbers(last_name, SCB_ROWS_PER_MATERIAL, 0, (uint32_t[]){30, 31, 32}, 3)};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        assert_ok(scb_builder_add_table(builder, &tables[i], NULL, &err));
    return finish_checked(builder, root);
}

static cl_program build(scb_cl_scene *gpu, const scb_scene *scene)
{
    char *header, *source;
    cl_program program;
    assert_ok(scb_make_header(scene, &header, &err));
    assert_true(asprintf(&source, "%s%s", header, kernels) > 0);
    scb_cl_build_options options = {.compiler_options =
                                        "-DSCB_WRITE_copy -DSCB_WRITE_found -DSCB_WRITE_heat"};
    assert_ok(scb_cl_build_program(gpu, source, &options, &program, &err));
    free(source);
    scb_free_header(header);
    return program;
}

static void launch(const device_session *session, scb_cl_scene *gpu, cl_program program,
                   const char *name, size_t count)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    assert_ok(scb_cl_set_scene_args(gpu, kernel, 0, &err));
    assert_int_equal(
        clEnqueueNDRangeKernel(session->queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), 0);
    clReleaseKernel(kernel);
}

static void check_results(scb_cl_scene *gpu)
{
    static stored_odd copy[ODD_COUNT];
    assert_ok(scb_cl_read_rows(gpu, COPY, 0, ODD_COUNT, copy, &err));
    for (int i = 1; i < ODD_COUNT; i++) {
        const stored_odd *row = &copy[i - 1];
        assert_true(row->tag == (uint8_t)i && row->parts[0].wide == -i &&
                    row->parts[1].wide == (int64_t)i << 40);
        assert_true(row->parts[0].at.s[2] == (float)i && row->parts[1].at.s[0] == (float)i &&
                    row->parts[1].at.s[2] == 3);
    }
    assert_true(copy[ODD_COUNT - 1].tag == 0 && copy[ODD_COUNT - 1].parts[1].at.s[2] == 0);

    const uint32_t wanted[PLACEMENT_COUNT + 1][4] = {
        {0, 20, 0, 40}, {11, 0, 31, 0}, {12, 22, 32, 42}, {12, 23, 30, 42}};
    uint32_t found[PLACEMENT_COUNT + 1][4], heat[4];
    assert_ok(scb_cl_read_rows(gpu, FOUND, 0, PLACEMENT_COUNT + 1, found, &err));
    assert_memory_equal(found, wanted, sizeof found);
    assert_ok(scb_cl_read_rows(gpu, HEAT, 0, 4, heat, &err));
    assert_memory_equal(heat, ((uint32_t[]){10, 21, 30, 102}), sizeof heat);
}

static const char *const writable[] = {"copy", "found", "heat", NULL};

static void assert_refused(const device_session *session, cl_program program, const char *last_name,
                           scb_cl_load_options options, const char *words)
{
    scb_scene *scene = make_scene(last_name);
    scb_cl_scene *gpu;
    assert_ok(scb_cl_load(scene, session->queue, &options, &gpu, &err));
    cl_kernel kernel = clCreateKernel(program, "gather", NULL);
    assert_fails(scb_cl_set_scene_args(gpu, kernel, 0, &err), SCB_ERR_ARGUMENT, words);
    clReleaseKernel(kernel);
    scb_cl_unload(gpu);
    scb_close(scene);
}

static void exercise(scb_cl_load_options options)
{
    scb_scene *scene = make_scene("by material");
    device_session session;
    scb_cl_scene *gpu;
    assert_ok(device_open(NULL, &session, &err));
    assert_ok(scb_cl_load(scene, session.queue, &options, &gpu, &err));
    cl_program program = build(gpu, scene);
    uint32_t value = 100;
    assert_ok(scb_cl_write_rows(gpu, HEAT, 3, 1, &value, &err));
    assert_fails(scb_cl_write_rows(gpu, HEAT, 4, 1, &value, &err), SCB_ERR_ARGUMENT, "overrun");
    assert_fails(scb_cl_write_rows(gpu, HEAT + 1, 0, 1, &value, &err), SCB_ERR_ARGUMENT,
                 "read-only");
    launch(&session, gpu, program, "rearrange", ODD_COUNT);
    launch(&session, gpu, program, "gather", PLACEMENT_COUNT + 1);
    check_results(gpu);
    const uint32_t *in_file = scb_get_user_rows(scene, scb_schema_hash(scene), HEAT, NULL);
    assert_int_equal(in_file[3], 40);
    assert_null(scb_get_user_rows(scene, scb_schema_hash(scene) + 1, HEAT, NULL));

    assert_refused(&session, program, "by something else", options,
                   "does not fit this file's tables");
    options.writable_tables++;
    assert_refused(&session, program, "by material", options, "\"copy\" is read-only");
    clReleaseProgram(program);
    scb_cl_unload(gpu);
    device_close(&session);
    scb_close(scene);
}

static void kernels_read_and_write_tables(void **state)
{
    (void)state;
    exercise((scb_cl_load_options){.writable_tables = writable});
}

static void rows_may_straddle_pages(void **state)
{
    (void)state;
    exercise((scb_cl_load_options){.flags = SCB_CL_LOAD_STREAM,
                                   .leaf_cache = SCB_LEAF_CACHE_OFF,
                                   .max_buffer_bytes = 4096,
                                   .writable_tables = writable});
}

static void assert_bad_fields(scb_builder *builder, const scb_field *fields, uint32_t count,
                              const char *words)
{
    const char rows[256] = {0};
    scb_table_input table = {"t", .fields = fields, .field_count = count, .rows = {rows, 0},
                             .row_count = 2};
    assert_fails(scb_builder_add_table(builder, &table, NULL, &err), SCB_ERR_ARGUMENT, words);
}

static void bad_tables_name_their_fault(void **state)
{
    (void)state;
    scb_builder *builder = new_builder(NULL);
    assert_bad_fields(builder, (scb_field[]){part_fields[0], part_fields[0]}, 2,
                      "\"wide\" appears twice");
    assert_bad_fields(builder, (scb_field[]){part_fields[0], number}, 2, "needs a name");
    assert_bad_fields(builder, &(scb_field){"v", SCB_TYPE_F32, .lanes = 5}, 1, "not a vector");
    assert_bad_fields(builder, &(scb_field){"a", SCB_TYPE_F32, .shape = {65536, 65536}}, 1,
                      "16 MiB");
    assert_bad_fields(builder, &(scb_field){.name = "empty"}, 1, "record with fields");
    assert_bad_fields(builder, odd_fields, 2, "a row needs a stride");
    scb_field endless = {"endless", .fields = &endless, .field_count = 1};
    scb_table_input table = {"t", .fields = &endless, .field_count = 1};
    assert_fails(scb_builder_add_table(builder, &table, NULL, &err), SCB_ERR_LIMIT, "deep");

    uint32_t root = add_geometry(builder), id;
    table = numbers("t", SCB_ROWS_PER_VERTEX, 1, NULL, 5);
    assert_fails(scb_builder_add_table(builder, &table, NULL, &err), SCB_ERR_ARGUMENT,
                 "calls for 8");
    table.row_count = 4;
    assert_ok(scb_builder_add_table(builder, &table, NULL, &err));
    assert_fails(scb_builder_add_table(builder, &table, NULL, &err), SCB_ERR_ARGUMENT,
                 "cannot join");
    table.flags = SCB_ROWS_RENAME;
    assert_ok(scb_builder_add_table(builder, &table, &id, &err));
    scb_scene *scene = finish_checked(builder, root);
    assert_true(id == 1 && scb_find_user_table(scene, "t_2") == 1);
    scb_close(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_read_and_write_tables),
                                       cmocka_unit_test(rows_may_straddle_pages),
                                       cmocka_unit_test(bad_tables_name_their_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
