/* XYZ and PTS point clouds. Unless a header names what follows a position, the values must tell. */
#include "import/xyz/xyz.h"

#include <sceneblob/tables.h>

#include <stdio.h>

typedef enum triple_kind { OTHER, NORMALS, FRACTIONS, BYTES, WORDS } triple_kind;

/* Normals may be zero where a program found none. Bytes that are all 0 or 1 count as normals. */
static triple_kind judge_values(const xyz_rows *rows, uint32_t column)
{
    bool is_unit = true, has_normal = false, is_fraction = true, is_byte = true;
    for (size_t row = 0; row < rows->row_count && (is_unit || is_fraction || is_byte); row++) {
        const double *v = rows->numbers + row * rows->column_count + column;
        double square = scb_dot(v, v);
        is_unit &= !(square > 0) || fabs(square - 1) < 0.02;
        has_normal |= square > 0;
        for (int k = 0; k < 3; k++) {
            is_fraction &= v[k] >= 0 && v[k] <= 1;
            is_byte &= v[k] >= 0 && v[k] <= 255 && v[k] == floor(v[k]);
        }
    }
    return is_unit && has_normal ? NORMALS : is_fraction ? FRACTIONS : is_byte ? BYTES : OTHER;
}

static triple_kind judge_names(const xyz_rows *rows, uint32_t column)
{
    static const char *const normal_names[] = {"nx normal_x normalx", "ny normal_y normaly",
                                               "nz normal_z normalz"};
    static const char *const colour_names[] = {"r red rf", "g green gf", "b blue bf"};
    bool is_normal = true, is_colour = true;
    for (uint32_t k = 0; k < 3; k++) {
        is_normal &= scan_is_one_of(rows->names[column + k], normal_names[k]);
        is_colour &= scan_is_one_of(rows->names[column + k], colour_names[k]);
    }
    if (!is_colour)
        return is_normal ? NORMALS : OTHER;
    double most = 0;
    for (size_t row = 0; row < rows->row_count; row++)
        for (size_t k = 0; k < 3; k++)
            most = scb_greater(rows->numbers[row * rows->column_count + column + k], most);
    return most <= 1 ? FRACTIONS : most <= UINT8_MAX ? BYTES : WORDS;
}

static bool is_constant(const xyz_rows *rows, uint32_t column)
{
    for (size_t row = 1; row < rows->row_count; row++)
        if (rows->numbers[row * rows->column_count + column] != rows->numbers[column])
            return false;
    return true;
}

/* Of four columns that could be a colour, the first is an intensity, as in PTS, unless only the
 * last is constant, as an alpha is. Gives the colour's first column. */
static uint32_t place_colour(import_context *context, const import_file *file, const xyz_rows *rows,
                             uint32_t column, triple_kind kind)
{
    if (rows->has_names || column == 3 || judge_values(rows, column - 1) != kind ||
        (column >= 6 && judge_values(rows, column - 3) == NORMALS))
        return column;
    column -= is_constant(rows, column + 2) && !is_constant(rows, column - 1);
    import_note(context, file,
                "columns %u to %u are taken as the colour; a first line such as 'x y z r g b a' "
                "names others",
                column + 1, column + 3);
    return column;
}

/* Three columns as rows of `width` floats. A fourth is NaN. */
static scb_status narrow(workspace *space, const xyz_rows *rows, uint32_t column, size_t width,
                         scb_array *out)
{
    float *values = NULL;
    SCB_TRY(WORKSPACE_NEW(space, values, width * rows->row_count));
    for (size_t row = 0; row < rows->row_count; row++)
        for (size_t k = 0; k < width; k++)
            values[row * width + k] =
                k < 3 ? (float)rows->numbers[row * rows->column_count + column + k] : NAN;
    *out = (scb_array){values, 0};
    return SCB_OK;
}

/* Looks from the last column back, since PTS has an intensity before its colour. */
static scb_status read_attributes(workspace *space, const import_file *file, const xyz_rows *rows,
                                  bool *is_used, scb_mesh_input *mesh)
{
    static const float whites[] = {[FRACTIONS] = 1, [BYTES] = UINT8_MAX, [WORDS] = UINT16_MAX};
    for (uint32_t column = rows->column_count - 3; column >= 3; column--) {
        triple_kind kind = (rows->has_names ? judge_names : judge_values)(rows, column);
        scb_array *array = kind == NORMALS ? &mesh->normals : &mesh->colours;
        if (kind == OTHER || array->data)
            continue;
        if (kind != NORMALS)
            column = place_colour(space->context, file, rows, column, kind);
        SCB_TRY(narrow(space, rows, column, kind == NORMALS ? 3 : 4, array));
        if (kind != NORMALS)
            mesh_decode_colours(space, (void *)array->data, rows->row_count, whites[kind]);
        memset(is_used + column, true, 3);
        column -= 2;
    }
    return SCB_OK;
}

static scb_status add_column(import_context *context, const xyz_rows *rows, uint32_t column,
                             uint32_t mesh)
{
    char name[100];
    size_t length = rows->has_names ? scan_length(rows->names[column]) : 0;
    if (length > 0 && length < sizeof name)
        snprintf(name, sizeof name, "%.*s", (int)length, rows->names[column].at);
    else
        snprintf(name, sizeof name, "column_%u", column + 1);
    scb_table_input table = {.name = name,
                             .kind = SCB_ROWS_PER_VERTEX,
                             .flags = SCB_ROWS_RENAME,
                             .fields = &(scb_field){.type = SCB_TYPE_F64},
                             .field_count = 1,
                             .first_owner = mesh,
                             .rows = {rows->numbers + column, rows->column_count * sizeof(double)},
                             .row_count = rows->row_count};
    return scb_builder_add_table(context->builder, &table, NULL, context->err);
}

static scb_status read_cloud(workspace *space, const import_file *file)
{
    import_context *context = space->context;
    xyz_rows rows = {0};
    SCB_TRY(xyz_parse(space, file, &rows));
    scb_mesh_input mesh = {.name = file->stem,
                           .vertex_count = rows.row_count,
                           .position_type = rows.needs_double ? SCB_FLOAT64 : SCB_FLOAT32,
                           .positions = {rows.numbers, rows.column_count * sizeof(double)}};
    if (!rows.needs_double)
        SCB_TRY(narrow(space, &rows, 0, 3, &mesh.positions));
    bool is_used[XYZ_MAX_COLUMNS] = {true, true, true};
    SCB_TRY(read_attributes(space, file, &rows, is_used, &mesh));
    scb_instance_input instance = {.name = file->stem};
    scb_round_input round = {.mesh = mesh, .kind = SCB_MESH_SPHERES};
    SCB_TRY(import_add_round_mesh(context, file, round, &instance.target));
    for (uint32_t column = 0; column < rows.column_count; column++)
        if (!is_used[column])
            SCB_TRY(add_column(context, &rows, column, instance.target));
    return mesh_add_scene(context, file, &instance, 1);
}

scb_status import_xyz(import_context *context, const import_file *file)
{
    workspace space = {.context = context};
    scb_status status = read_cloud(&space, file);
    workspace_free(&space);
    return status;
}
