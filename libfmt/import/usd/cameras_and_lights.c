/* Cameras, and UsdLux's lights. */
#include "import/usd/usd.h"

#include "base/mean_factors.h"

static scb_status add_camera(usd_reader *reader, const usd_prim *prim, uint32_t list)
{
    /* Apertures and focal lengths are in tenths of a unit. */
    double width = usd_number(reader, prim, "horizontalAperture", 0) / 10;
    double height = usd_number(reader, prim, "verticalAperture", 0) / 10;
    double focal_length = usd_number(reader, prim, "focalLength", 0) / 10;
    bool is_flat = usd_says(reader, prim, "projection", "orthographic");
    if (width <= 0 || height <= 0 || (focal_length <= 0 && !is_flat)) {
        import_leave_out(reader->context, "camera", 1);
        return SCB_OK;
    }
    import_leave_out(reader->context, "clipping plane",
                     usd_find(reader, prim, "clippingPlanes", USD_FLOATS).count);
    float range[2] = {0, 0};
    usd_vector(reader, prim, "clippingRange", range, 2);
    scb_camera camera = {.kind = is_flat ? SCB_CAMERA_ORTHOGRAPHIC : SCB_CAMERA_PERSPECTIVE,
                         .height = (float)(is_flat ? height : 2 * atan2(height / 2, focal_length)),
                         .aspect_ratio = (float)(width / height),
                         .near_distance = fmaxf(range[0], 0),
                         .far_distance = range[1] > fmaxf(range[0], 0) ? range[1] : 0};
    double f_stop = usd_number(reader, prim, "fStop", 0);
    double focus = usd_number(reader, prim, "focusDistance", 0);
    bool has_lens = f_stop > 0 && focus > 0 && !is_flat;
    scb_parameter items[] = {
        {"shift",
         2,
         {usd_number(reader, prim, "horizontalApertureOffset", 0) / 10 / height,
          usd_number(reader, prim, "verticalApertureOffset", 0) / 10 / height}},
        {"lens_radius", 1, {has_lens ? focal_length / f_stop / 2 : 0}},
        {"focus_distance", 1, {has_lens ? focus : 0}}};
    return scb_builder_add_camera_with(reader->context->builder, list, prim->name, &camera,
                                       &(scb_parameters){.items = items, .count = 3}, NULL,
                                       reader->context->err);
}

/* In the stage's units: the whole surface, and what is seen of it from straight ahead. */
static double light_area(const usd_reader *reader, const usd_prim *prim, double *facing)
{
    usd_property to_world = usd_find(reader, prim, "toWorld", USD_DOUBLES);
    scb_affine map = usd_matrix(&to_world, 0);
    double scale[3], radius = usd_number(reader, prim, "inputs:radius", 0);
    for (int k = 0; k < 3; k++)
        scale[k] = hypot(hypot(map.rows[0][k], map.rows[1][k]), map.rows[2][k]);
    *facing = scale[0] * scale[1];
    if (usd_is(prim, "RectLight")) {
        *facing *= fabs(usd_number(reader, prim, "inputs:width", 0) *
                        usd_number(reader, prim, "inputs:height", 0));
    } else if (usd_is(prim, "CylinderLight")) {
        *facing *= fabs(2 * radius * usd_number(reader, prim, "inputs:length", 0));
        return M_PI * *facing;
    } else {
        *facing *= M_PI * radius * radius;
    }
    return usd_is(prim, "SphereLight") ? 4 * *facing : *facing;
}

/* A light with a shape becomes a point that is as bright from straight ahead. */
static double describe_local_light(usd_reader *reader, const usd_prim *prim, bool is_normalised,
                                   scb_light *light)
{
    bool is_flat = usd_is(prim, "RectLight") || usd_is(prim, "DiskLight");
    double facing = 0, area = light_area(reader, prim, &facing);
    double cone = usd_number(reader, prim, "inputs:shaping:cone:angle", 180) * M_PI / 180;
    double softness = usd_number(reader, prim, "inputs:shaping:cone:softness", 0);
    if (is_flat && cone >= M_PI_2) {
        cone = M_PI_2;
        softness = 1;
    }
    if (cone < M_PI) {
        light->kind = SCB_LIGHT_SPOT;
        light->outer_cone_radians = (float)fmax(cone, 1e-3);
        light->inner_cone_radians =
            light->outer_cone_radians * (float)(1 - fmin(fmax(softness, 0), 1));
    }
    bool is_point = area == 0 || usd_number(reader, prim, "treatAsPoint", 0) != 0;
    import_leave_out(reader->context, "light shape", !is_point);
    import_leave_out(reader->context, "light profile",
                     usd_image(reader, prim, "inputs:shaping:ies:file").path ||
                         usd_image(reader, prim, "inputs:texture:file").path);
    if (area == 0)
        return usd_is(prim, "SphereLight") ? 0.25 : 0;
    return is_normalised ? facing / area : facing;
}

static scb_status describe_dome(usd_reader *reader, const usd_prim *prim, scb_light *light,
                                scb_affine *frame)
{
    light->kind = SCB_LIGHT_ENVIRONMENT;
    /* The middle of USD's image is +z. */
    *frame = scb_scaling(-1, 1, -1);
    if (usd_says(reader, prim, "poleAxis", "Z") ||
        (usd_says(reader, prim, "poleAxis", "scene") && reader->up_axis == SCB_AXIS_Z))
        *frame = (scb_affine){{{-1, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}}};
    image_request request = {.source = usd_image(reader, prim, "inputs:texture:file")};
    if (!request.source.path)
        return SCB_OK;
    if (!usd_says(reader, prim, "inputs:texture:format", "automatic") &&
        !usd_says(reader, prim, "inputs:texture:format", "latlong")) {
        import_leave_out(reader->context, "environment image", 1);
        return SCB_OK;
    }
    image_ticket ticket = 0;
    image_result result;
    SCB_TRY(images_request(reader->images, &request, &ticket));
    SCB_TRY(images_get(reader->images, ticket, &result));
    if (result.image == IMAGE_MEAN_ONLY)
        scb_scale_colour(light->colour, result.mean);
    else
        light->image = result.image;
    return SCB_OK;
}

static void report_unread_settings(usd_reader *reader, const usd_prim *prim)
{
    static const struct {
        const char *name;
        double usual;
    } settings[] = {{"inputs:diffuse", 1},
                    {"inputs:specular", 1},
                    {"inputs:shadow:enable", 1},
                    {"inputs:shaping:focus", 0},
                    {"collection:lightLink:includeRoot", 1},
                    {"collection:shadowLink:includeRoot", 1}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        import_leave_out(reader->context, "light setting",
                         usd_number(reader, prim, settings[i].name, settings[i].usual) !=
                             settings[i].usual);
}

/* USD's intensity is the radiance of the light's surface. */
static scb_status add_light(usd_reader *reader, const usd_prim *prim, uint32_t list)
{
    scb_light light = {.kind = SCB_LIGHT_POINT, .colour = {1, 1, 1}, .image = SCB_NONE};
    scb_affine frame = SCB_IDENTITY;
    double intensity = usd_number(reader, prim, "inputs:intensity", 1) *
                       exp2(usd_number(reader, prim, "inputs:exposure", 0));
    bool is_normalised = usd_number(reader, prim, "inputs:normalize", 0) != 0;
    usd_vector(reader, prim, "inputs:color", light.colour, 3);
    if (usd_starts(prim->type, "DomeLight")) {
        SCB_TRY(describe_dome(reader, prim, &light, &frame));
    } else if (usd_is(prim, "DistantLight")) {
        double sine = sin(fmin(usd_number(reader, prim, "inputs:angle", 0), 180) * M_PI / 360);
        light.kind = SCB_LIGHT_DIRECTIONAL;
        intensity *= is_normalised || sine <= 0 ? 1 : M_PI * sine * sine;
    } else {
        intensity *= describe_local_light(reader, prim, is_normalised, &light);
    }
    report_unread_settings(reader, prim);
    float tint[3] = {1, 1, 1};
    if (usd_number(reader, prim, "inputs:enableColorTemperature", 0) != 0)
        usd_vector(reader, prim, "tint", tint, 3);
    for (int i = 0; i < 3; i++)
        light.colour[i] = fmaxf(light.colour[i] * tint[i], 0);
    light.intensity = (float)fmax(intensity, 0);
    return scb_builder_add_light(reader->context->builder, list, prim->name, &light,
                                 (const double *)frame.rows, reader->context->err);
}

bool usd_is_camera_or_light(const usd_prim *prim)
{
    static const char *const types[] = {"Camera",      "DomeLight", "DomeLight_1", "DistantLight",
                                        "SphereLight", "RectLight", "DiskLight",   "CylinderLight"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (usd_is(prim, types[i]))
            return true;
    return false;
}

scb_status usd_add_camera_or_light(usd_reader *reader, const usd_prim *prim, uint32_t list)
{
    return usd_is(prim, "Camera") ? add_camera(reader, prim, list) : add_light(reader, prim, list);
}
