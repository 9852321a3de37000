/* Point, spot, distant and infinite lights. */
#include "import/pbrt/appearance.h"

#include <float.h>
#include <math.h>

/* Each may decode and resample a large image. */
enum { MAX_INFINITE_LIGHTS = 16 };

scb_status pbrt_light_source(pbrt_reader *reader)
{
    static const char *const kinds[] = {"point",    "spot",        "distant",
                                        "infinite", "goniometric", "projection"};
    pbrt_placed light = {.to_world = reader->state.transform};
    SCB_TRY(pbrt_read_kind(reader, PBRT_FOR_LIGHTS));
    SCB_TRY(pbrt_keep(reader, &light.parameters));
    if (pbrt_is_kind(light.parameters, "infinite") && ++reader->sky_count > MAX_INFINITE_LIGHTS)
        return PBRT_FAIL(reader, "more than %d infinite lights", MAX_INFINITE_LIGHTS);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (pbrt_is_kind(light.parameters, kinds[i]))
            return SCB_PUSH(&reader->lights, light) ? SCB_OK : import_fail_memory(reader->context);
    import_warn(reader->context, reader->directive.file, "the unknown light \"%s\" is left out",
                light.parameters->kind);
    return SCB_OK;
}

float pbrt_emission(pbrt_reader *reader, const pbrt_parameters *list, const char *name,
                    float colour[3])
{
    double rgb[] = {1, 1, 1};
    double scale[] = {1, 1, 1};
    pbrt_colour(reader, pbrt_find(list, name), true, rgb);
    pbrt_colour(reader, pbrt_find(list, "scale"), false, scale);
    double strength = 1;
    for (int i = 0; i < 3; i++) {
        rgb[i] = fmin(fmax(rgb[i] * scale[i], 0), FLT_MAX);
        strength = fmax(strength, rgb[i]);
    }
    for (int i = 0; i < 3; i++)
        colour[i] = (float)(rgb[i] / strength);
    return (float)strength;
}

/* Gives the light's -z the direction in which it shines. */
static scb_affine aim(const pbrt_parameters *list)
{
    static const double origin[] = {0, 0, 0};
    static const double ahead[] = {0, 0, 1};
    const double *from = pbrt_numbers(list, "from", 3);
    const double *to = pbrt_numbers(list, "to", 3);
    from = from ? from : origin;
    scb_affine frame;
    if (!pbrt_frame(from, to ? to : ahead, NULL, &frame))
        frame = scb_translation(from[0], from[1], from[2]);
    scb_affine half_turn = scb_scaling(-1, 1, -1);
    return scb_chain_affine(&frame, &half_turn);
}

static void describe_punctual(pbrt_reader *reader, const pbrt_parameters *list, scb_light *light)
{
    bool distant = pbrt_is_kind(list, "distant");
    double intensity = pbrt_emission(reader, list, distant ? "L" : "I", light->colour);
    double solid_angle = distant ? 1 : 4 * M_PI;
    light->kind = distant ? SCB_LIGHT_DIRECTIONAL : SCB_LIGHT_POINT;
    if (pbrt_is_kind(list, "spot") || pbrt_is_kind(list, "projection")) {
        double degrees = pbrt_number(list, "coneangle", 30);
        if (pbrt_is_kind(list, "projection"))
            degrees = pbrt_number(list, "fov", 90) / 2;
        double outer = fmin(fmax(degrees, 1e-3), 180) * M_PI / 180;
        double fade = pbrt_number(list, "conedeltaangle", 5) * M_PI / 180;
        double inner = fmin(fmax(outer - fade, 0), outer);
        light->kind = SCB_LIGHT_SPOT;
        light->inner_cone_radians = (float)inner;
        light->outer_cone_radians = (float)outer;
        solid_angle = M_PI * (2 - cos(inner) - cos(outer));
    }
    if (pbrt_is_kind(list, "goniometric") || pbrt_is_kind(list, "projection"))
        import_leave_out(reader->context, "light pattern", 1);
    double total = pbrt_number(list, distant ? "illuminance" : "power", 0);
    light->intensity = (float)fmin(intensity * (total > 0 ? total / solid_angle : 1), FLT_MAX);
}

scb_status pbrt_finish_lights(pbrt_reader *reader)
{
    for (size_t i = 0; i < reader->lights.count; i++) {
        const pbrt_placed *placed = &reader->lights.items[i];
        const pbrt_parameters *list = placed->parameters;
        scb_light light = {.image = SCB_NONE};
        scb_affine local = pbrt_environment_axes;
        if (pbrt_is_kind(list, "infinite")) {
            SCB_TRY(pbrt_describe_environment(reader, list, &light));
        } else {
            describe_punctual(reader, list, &light);
            local = aim(list);
        }
        scb_affine to_world = scb_chain_affine(&placed->to_world, &local);
        /* pbrt-v3 adds a point light's "from" after the transform, and pbrt-v4 before. */
        for (int k = 0; pbrt_is_version_3(reader) && pbrt_is_kind(list, "point") && k < 3; k++)
            to_world.rows[k][3] = placed->to_world.rows[k][3] + local.rows[k][3];
        SCB_TRY(scb_builder_add_light(reader->context->builder, reader->world.list, list->kind,
                                      &light, (const double *)to_world.rows, reader->context->err));
    }
    return SCB_OK;
}
