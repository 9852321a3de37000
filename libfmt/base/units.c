#include "base/units.h"

scb_units scb_known_units(scb_units units)
{
    bool is_length = units.metres_per_unit > 0 && isnormal((float)units.metres_per_unit);
    return (scb_units){.metres_per_unit = is_length ? units.metres_per_unit : 0,
                       .up_axis = units.up_axis <= SCB_AXIS_MINUS_Z ? units.up_axis : 0};
}

scb_affine scb_turn_to_y(uint32_t up_axis)
{
    static const scb_affine turns[] = {[SCB_AXIS_UNSTATED] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                                       [SCB_AXIS_X] = {{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}},
                                       [SCB_AXIS_Y] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                                       [SCB_AXIS_Z] = {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}},
                                       [SCB_AXIS_MINUS_X] = {{{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}}},
                                       [SCB_AXIS_MINUS_Y] = {{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}},
                                       [SCB_AXIS_MINUS_Z] = {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}}};
    return turns[up_axis];
}

scb_affine scb_convert_units(scb_units from, scb_units to)
{
    bool scales = from.metres_per_unit > 0 && to.metres_per_unit > 0;
    double scale = scales ? from.metres_per_unit / to.metres_per_unit : 1;
    if (from.up_axis == SCB_AXIS_UNSTATED || to.up_axis == SCB_AXIS_UNSTATED)
        return scb_scaling(scale, scale, scale);
    scb_affine forth = scb_turn_to_y(from.up_axis);
    scb_affine back = scb_turn_to_y(to.up_axis); /* Transposed below, which inverts it. */
    scb_affine map = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int k = 0; k < 3; k++)
                map.rows[row][column] += scale * back.rows[k][row] * forth.rows[k][column];
    return map;
}

bool scb_is_identity(const scb_affine *map)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (map->rows[row][column] != (row == column))
                return false;
    return true;
}
