/* A scene's length unit and up axis. The table ends with the last scene that states either. */
#include "builder/state.h"

#include "base/units.h"

static scb_status set_units(scb_builder *builder, uint32_t scene, scb_units units, scb_error *err)
{
    if (scene >= SCB_COUNT_OF(builder, SCENES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "units: there is no scene %u", scene);
    scb_units known = scb_known_units(units);
    if (known.metres_per_unit != units.metres_per_unit)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "metres_per_unit must be 0 or a positive float32 number");
    if (known.up_axis != units.up_axis)
        return scb_fail(err, SCB_ERR_ARGUMENT, "up axis %u is unknown", units.up_axis);
    bool is_stated = known.metres_per_unit > 0 || known.up_axis != SCB_AXIS_UNSTATED;
    while (is_stated && SCB_COUNT_OF(builder, UNITS) <= scene)
        SCB_TRY(scb_store_row(builder, SCB_TABLE_UNITS, &(scb_units){0}, err));
    if (scene < SCB_COUNT_OF(builder, UNITS))
        builder->tables.units.items[scene] = known;
    return SCB_OK;
}

scb_status scb_builder_set_units(scb_builder *builder, uint32_t scene, double metres_per_unit,
                                 uint32_t up_axis, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_units units = {.metres_per_unit = metres_per_unit, .up_axis = up_axis};
    scb_status status = set_units(builder, scene, units, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_UNITS, NULL);
}
