/* Cameras and KHR_lights_punctual. Candela, lux and an emission's nits are one consistent scale,
 * so every number is kept. */
#include "import/gltf/gltf.h"

#include <math.h>

static bool add_camera(gltf_reader *reader, gltf_item node, uint32_t list, const double *transform)
{
    gltf_item item = gltf_at(reader, "cameras", gltf_index(reader, node, "camera", "cameras"));
    if (!item.json)
        return gltf_ok(reader);
    const char *type = gltf_string(reader, item, "type", "perspective");
    gltf_item lens = gltf_child(reader, item, type);
    scb_camera camera = {.near_distance = fmaxf(gltf_float(reader, lens, "znear", 0), 0),
                         .far_distance = fmaxf(gltf_float(reader, lens, "zfar", 0), 0)};
    if (strcmp(type, "orthographic") == 0) {
        float half_height = fabsf(gltf_float(reader, lens, "ymag", 0));
        camera.kind = SCB_CAMERA_ORTHOGRAPHIC;
        camera.height = 2 * half_height;
        camera.aspect_ratio = fabsf(gltf_float(reader, lens, "xmag", 0)) / half_height;
    } else {
        camera.kind = SCB_CAMERA_PERSPECTIVE;
        camera.height = gltf_float(reader, lens, "yfov", 0);
        camera.aspect_ratio = fmaxf(gltf_float(reader, lens, "aspectRatio", 0), 0);
    }
    if (!(camera.height > 0) || !isfinite(camera.height) || !isfinite(camera.aspect_ratio)) {
        import_leave_out(reader->context, "invalid camera", 1);
        return gltf_ok(reader);
    }
    const char *name = gltf_name(reader, item, gltf_name(reader, node, NULL));
    return gltf_ok(reader) &&
           gltf_check(reader, item,
                      scb_builder_add_camera(reader->context->builder, list, name, &camera,
                                             transform, reader->context->err));
}

static bool add_light(gltf_reader *reader, gltf_item node, uint32_t list, const double *transform)
{
    gltf_item reference = gltf_extension(reader, node, "KHR_lights_punctual");
    if (!reference.json)
        return gltf_ok(reader);
    gltf_item lights = gltf_extension(reader, gltf_root(reader), "KHR_lights_punctual");
    uint32_t index = (uint32_t)gltf_integer(reader, reference, "light", UINT32_MAX, SCB_NONE);
    gltf_item item = gltf_element(reader, lights, "lights", index);
    if (!item.json)
        return gltf_fail(reader, node, "its light does not exist");

    const char *type = gltf_string(reader, item, "type", "");
    scb_light light = {.colour = {1, 1, 1},
                       .intensity = gltf_float(reader, item, "intensity", 1),
                       .range = fmaxf(gltf_float(reader, item, "range", 0), 0),
                       .image = SCB_NONE};
    gltf_floats(reader, item, "color", 3, light.colour);
    if (strcmp(type, "spot") == 0) {
        gltf_item spot = gltf_child(reader, item, "spot");
        light.kind = SCB_LIGHT_SPOT;
        light.inner_cone_radians = gltf_float(reader, spot, "innerConeAngle", 0);
        light.outer_cone_radians = gltf_float(reader, spot, "outerConeAngle", (float)M_PI_4);
    } else if (strcmp(type, "directional") == 0) {
        light.kind = SCB_LIGHT_DIRECTIONAL;
    } else if (strcmp(type, "point") != 0) {
        import_leave_out(reader->context, "unknown light", 1);
        return gltf_ok(reader);
    }
    const char *name = gltf_name(reader, item, gltf_name(reader, node, NULL));
    return gltf_ok(reader) &&
           gltf_check(reader, item,
                      scb_builder_add_light(reader->context->builder, list, name, &light, transform,
                                            reader->context->err));
}

bool gltf_add_camera_and_light(gltf_reader *reader, gltf_item node, uint32_t list,
                               const double *transform)
{
    return add_camera(reader, node, list, transform) && add_light(reader, node, list, transform);
}
