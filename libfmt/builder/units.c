/* A scene's length unit and up axis. The table ends with the last scene that states either. */
#include "builder/state.h"

#include "base/units.h"

#include <float.h>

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

static void scale_length(float *length, double factor)
{
    *length = (float)fmin(fmax(*length * factor, -FLT_MAX), FLT_MAX);
}

static void scale_attenuation(scb_builder *builder, uint32_t first, uint32_t count, double factor)
{
    for (size_t i = 0; i < builder->tables.material_parameters.count; i++) {
        scb_material_parameter *row = &builder->tables.material_parameters.items[i];
        if (row->parameter == SCB_PARAMETER_ATTENUATION_DISTANCE && row->material - first < count)
            scale_length(&row->value[0], factor);
    }
}

static void scale_camera(scb_camera *camera, scb_lens *lens, double factor)
{
    if (camera->kind == SCB_CAMERA_ORTHOGRAPHIC)
        scale_length(&camera->height, factor);
    scale_length(&camera->near_distance, factor);
    scale_length(&camera->far_distance, factor);
    scale_length(&lens->lens_radius, factor);
    scale_length(&lens->focus_distance, factor);
}

/* A radiant intensity is a radiance times an area. */
static void scale_light(scb_light *light, double factor)
{
    if (light->kind != SCB_LIGHT_POINT && light->kind != SCB_LIGHT_SPOT)
        return;
    scale_length(&light->range, factor);
    scale_length(&light->intensity, factor * factor);
}

static void scale_cameras_and_lights(scb_builder *builder, uint32_t first, uint32_t count,
                                     double factor)
{
    for (size_t i = 0; i < builder->notes.cameras_and_lights.count; i++) {
        scb_camera_or_light *item = &builder->notes.cameras_and_lights.items[i];
        if (item->list - first >= count)
            continue;
        if (item->table == SCB_TABLE_CAMERAS)
            scale_camera(&item->record.camera, &item->lens, factor);
        else
            scale_light(&item->record.light, factor);
    }
}

scb_status scb_builder_scale_lengths(scb_builder *builder, uint32_t table, uint32_t first,
                                     uint32_t count, double factor, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if ((table != SCB_TABLE_MATERIALS && table != SCB_TABLE_LISTS) ||
        (uint64_t)first + count > scb_builder_count(builder, table))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "only materials or lists that were added can be scaled");
    if (!(factor > 0 && isfinite(factor)))
        return scb_fail(err, SCB_ERR_ARGUMENT, "a length's factor must be positive and finite");
    if (table == SCB_TABLE_MATERIALS)
        scale_attenuation(builder, first, count, factor);
    else
        scale_cameras_and_lights(builder, first, count, factor);
    return SCB_OK;
}
