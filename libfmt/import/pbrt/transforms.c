/* Directives that change the current transform. */
#include "import/pbrt/reader.h"

#include <math.h>

static scb_status read_numbers(pbrt_reader *reader, double *numbers, size_t count)
{
    pbrt_token bracket;
    bool bracketed = pbrt_peek(&reader->lexer) == '[';
    if (bracketed)
        SCB_TRY(pbrt_next(&reader->lexer, &bracket));
    for (size_t i = 0; i < count; i++) {
        SCB_TRY(pbrt_read_number(&reader->lexer, &numbers[i]));
        if (!isfinite(numbers[i]))
            return PBRT_FAIL(reader, "a transform has a number that is not finite");
    }
    if (!bracketed)
        return SCB_OK;
    SCB_TRY(pbrt_next(&reader->lexer, &bracket));
    return bracket.kind == PBRT_CLOSE_BRACKET ? SCB_OK
                                              : pbrt_fail_expected(&reader->lexer, &bracket, "']'");
}

static scb_status replace(pbrt_reader *reader, scb_affine transform)
{
    if (!reader->state.only_end_time)
        reader->state.transform = transform;
    return SCB_OK;
}

static scb_status append(pbrt_reader *reader, scb_affine transform)
{
    return replace(reader, scb_chain_affine(&reader->state.transform, &transform));
}

scb_status pbrt_identity(pbrt_reader *reader)
{
    return replace(reader, SCB_IDENTITY);
}

scb_status pbrt_translate(pbrt_reader *reader)
{
    double v[3] = {0};
    SCB_TRY(read_numbers(reader, v, 3));
    return append(reader, scb_translation(v[0], v[1], v[2]));
}

scb_status pbrt_scale(pbrt_reader *reader)
{
    double v[3] = {0};
    SCB_TRY(read_numbers(reader, v, 3));
    return append(reader, scb_scaling(v[0], v[1], v[2]));
}

static bool normalise(double v[3])
{
    double length = sqrt(scb_dot(v, v));
    if (!(length > 0) || !isfinite(length))
        return false;
    for (int i = 0; i < 3; i++)
        v[i] /= length;
    return true;
}

scb_status pbrt_rotate(pbrt_reader *reader)
{
    double v[4] = {0};
    SCB_TRY(read_numbers(reader, v, 4));
    if (v[0] == 0)
        return SCB_OK;
    if (!normalise(v + 1))
        return PBRT_FAIL(reader, "the axis of Rotate has no length");
    double sine = sin(v[0] * M_PI / 360);
    double quaternion[] = {v[1] * sine, v[2] * sine, v[3] * sine, cos(v[0] * M_PI / 360)};
    return append(reader, scb_affine_from_trs((double[3]){0}, quaternion, (double[]){1, 1, 1}));
}

bool pbrt_frame(const double from[3], const double to[3], const double up[3], scb_affine *out)
{
    double x[3];
    double y[3];
    double z[] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    if (!normalise(z))
        return false;
    bool vertical = fabs(z[1]) > 0.9;
    double any_up[] = {0, !vertical, vertical};
    scb_cross(up ? up : any_up, z, x);
    if (!normalise(x))
        return false;
    scb_cross(z, x, y);
    *out = (scb_affine){
        {{x[0], y[0], z[0], from[0]}, {x[1], y[1], z[1], from[1]}, {x[2], y[2], z[2], from[2]}}};
    return true;
}

scb_status pbrt_look_at(pbrt_reader *reader)
{
    double v[9] = {0};
    SCB_TRY(read_numbers(reader, v, 9));
    scb_affine to_world;
    scb_affine to_camera;
    if (!pbrt_frame(v, v + 3, v + 6, &to_world) || !scb_invert_affine(&to_world, &to_camera))
        return PBRT_FAIL(reader, "LookAt has no direction, or one that is parallel to its up");
    return append(reader, to_camera);
}

/* The file lists columns. */
static scb_status read_matrix(pbrt_reader *reader, scb_affine *out)
{
    double v[16] = {0};
    SCB_TRY(read_numbers(reader, v, 16));
    /* Exporters that invert matrices leave rounding noise in the last row. */
    if (v[15] == 0 || fabs(v[3]) + fabs(v[7]) + fabs(v[11]) > 1e-5 * fabs(v[15]))
        return PBRT_FAIL(reader, "the matrix is not affine; numbers 13 to 15 are the translation");
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            out->rows[row][column] = v[4 * column + row] / v[15];
    return SCB_OK;
}

scb_status pbrt_transform(pbrt_reader *reader)
{
    scb_affine transform;
    SCB_TRY(read_matrix(reader, &transform));
    return replace(reader, transform);
}

scb_status pbrt_concat_transform(pbrt_reader *reader)
{
    scb_affine transform;
    SCB_TRY(read_matrix(reader, &transform));
    return append(reader, transform);
}

scb_status pbrt_active_transform(pbrt_reader *reader)
{
    pbrt_token time;
    SCB_TRY(pbrt_next(&reader->lexer, &time));
    reader->state.only_end_time = pbrt_is_word(&time, "EndTime");
    bool only_one_time = reader->state.only_end_time || pbrt_is_word(&time, "StartTime");
    if (!only_one_time && !pbrt_is_word(&time, "All"))
        return pbrt_fail_expected(&reader->lexer, &time, "StartTime, EndTime or All");
    import_leave_out(reader->context, "animation", only_one_time && !reader->state.only_one_time);
    reader->state.only_one_time = only_one_time;
    return SCB_OK;
}

scb_status pbrt_transform_times(pbrt_reader *reader)
{
    double times[2];
    return read_numbers(reader, times, 2);
}

scb_status pbrt_name_coordinates(pbrt_reader *reader, const char *name, const scb_affine *transform)
{
    if (!scb_dict_set_name(&reader->coordinate_system_names, name,
                           (uint32_t)reader->coordinate_systems.count) ||
        !SCB_PUSH(&reader->coordinate_systems, *transform))
        return import_fail_memory(reader->context);
    return SCB_OK;
}

scb_status pbrt_coordinate_system(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    return pbrt_name_coordinates(reader, reader->name, &reader->state.transform);
}

scb_status pbrt_coord_sys_transform(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_string(&reader->lexer, &reader->name));
    uint32_t index = scb_dict_get_name(&reader->coordinate_system_names, reader->name);
    if (index == SCB_NONE)
        import_warn(reader->context, reader->directive.file,
                    "the coordinate system \"%s\" is not defined", reader->name);
    else
        reader->state.transform = reader->coordinate_systems.items[index];
    return SCB_OK;
}
