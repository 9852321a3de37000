#include "import/orientation.h"

#include "base/units.h"

/* What the options say of the input. Their defaults say nothing. */
static scb_units units_in_options(const scb_import_options *options)
{
    static const uint32_t axes[] = {[SCB_UP_AS_STATED] = SCB_AXIS_UNSTATED,
                                    [SCB_UP_Y] = SCB_AXIS_Y,
                                    [SCB_UP_Z] = SCB_AXIS_Z,
                                    [SCB_UP_X] = SCB_AXIS_X};
    return (scb_units){.metres_per_unit = options->scale, .up_axis = axes[options->up]};
}

scb_units orientation_join(const scb_import_options *options, scb_units so_far, scb_units next)
{
    scb_units given = units_in_options(options);
    /* Some formats hold the length as a float32. */
    bool is_given_length =
        fabs(next.metres_per_unit - given.metres_per_unit) < 1e-6 * given.metres_per_unit;
    if (so_far.metres_per_unit == 0 || is_given_length)
        so_far.metres_per_unit = next.metres_per_unit;
    if (so_far.up_axis == SCB_AXIS_UNSTATED || (next.up_axis && next.up_axis == given.up_axis))
        so_far.up_axis = next.up_axis;
    return so_far;
}

scb_instance_input orientation_place(const scb_import_options *options, const import_scene *scene,
                                     scb_units common)
{
    scb_affine to_common = scb_convert_units(scene->units, common);
    scb_affine by_options = scb_convert_units(units_in_options(options), SCB_METRES_Y_UP);
    scb_affine map = scb_chain_affine(&by_options, &to_common);
    scb_instance_input root = {.target = scene->list, .flags = SCB_INSTANCE_OF_LIST};
    if (!scb_is_identity(&map))
        import_set_transform(&map, &root);
    return root;
}

scb_units orientation_result(const scb_import_options *options, scb_units common)
{
    scb_units given = units_in_options(options);
    return (scb_units){.metres_per_unit = given.metres_per_unit > 0 ? 1 : common.metres_per_unit,
                       .up_axis = given.up_axis ? SCB_AXIS_Y : common.up_axis};
}
