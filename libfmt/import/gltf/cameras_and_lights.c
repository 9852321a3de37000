/* Cameras and KHR_lights_punctual. Candela, lux and an emission's nits are one consistent scale,
 * so every number is kept. */
#include "import/gltf/gltf.h"

#include <math.h>

static scb_status add_camera(gltf_reader *reader, gltf_item node, uint32_t list, uint32_t instance,
                             const double *transform)
{
    gltf_item item = gltf_at(reader, GLTF_CAMERAS, gltf_index(node, "camera"));
    if (!item.json)
        return SCB_OK;
    const char *type = gltf_string(item, "type", "perspective");
    bool is_orthographic = strcmp(type, "orthographic") == 0;
    bool is_known = is_orthographic || strcmp(type, "perspective") == 0;
    gltf_item lens = is_known ? gltf_child(item, type) : (gltf_item){0};
    scb_camera camera = {.near_distance = fmaxf(gltf_float(lens, "znear", 0), 0),
                         .far_distance = fmaxf(gltf_float(lens, "zfar", 0), 0)};
    if (is_orthographic) {
        float half_height = fabsf(gltf_float(lens, "ymag", 0));
        camera.kind = SCB_CAMERA_ORTHOGRAPHIC;
        camera.height = 2 * half_height;
        camera.aspect_ratio = fabsf(gltf_float(lens, "xmag", 0)) / half_height;
    } else {
        camera.kind = SCB_CAMERA_PERSPECTIVE;
        camera.height = gltf_float(lens, "yfov", 0);
        camera.aspect_ratio = fmaxf(gltf_float(lens, "aspectRatio", 0), 0);
    }
    if (!(camera.height > 0) || !isfinite(camera.height) || !isfinite(camera.aspect_ratio)) {
        import_leave_out(reader->context, "invalid camera", 1);
        return SCB_OK;
    }
    const char *name = NULL;
    SCB_TRY(gltf_name(reader, item, gltf_string(node, "name", NULL), &name));
    gltf_item extras = gltf_child(item, "extras");
    scb_parameter items[] = {
        {"lens_radius", 1, {gltf_float(extras, GLTF_EXTRA_LENS_RADIUS, 0)}},
        {"focus_distance", 1, {gltf_float(extras, GLTF_EXTRA_FOCUS_DISTANCE, 0)}},
        {"shift", 2, {0}}};
    gltf_doubles(extras, GLTF_EXTRA_SHIFT, items[2].values);
    scb_parameters parameters = {.items = items, .count = sizeof items / sizeof *items};
    SCB_TRY(gltf_blame(reader, item,
                       scb_builder_add_camera_with(reader->context->builder, list, name, &camera,
                                                   &parameters, transform, reader->err)));
    SCB_TRY(scb_builder_attach(reader->context->builder, instance, reader->err));
    return gltf_keep_extras(reader, item, SCB_TABLE_CAMERAS, SCB_NONE);
}

static scb_status add_light(gltf_reader *reader, gltf_item node, uint32_t list, uint32_t instance,
                            const double *transform)
{
    gltf_item reference = gltf_extension(node, "KHR_lights_punctual");
    if (!reference.json)
        return SCB_OK;
    gltf_item lights = gltf_extension(reader->root, "KHR_lights_punctual");
    uint32_t index = gltf_index(reference, "light");
    gltf_item item = gltf_element(lights, "lights", index);
    if (!item.json)
        return gltf_fail(reader, node, "its light does not exist");

    const char *type = gltf_string(item, "type", "");
    scb_light light = {.colour = {1, 1, 1},
                       .intensity = gltf_float(item, "intensity", 1),
                       .range = fmaxf(gltf_float(item, "range", 0), 0),
                       .image = SCB_NONE};
    gltf_floats(item, "color", light.colour);
    if (strcmp(type, "spot") == 0) {
        gltf_item spot = gltf_child(item, "spot");
        light.kind = SCB_LIGHT_SPOT;
        light.inner_cone_radians = gltf_float(spot, "innerConeAngle", 0);
        light.outer_cone_radians = gltf_float(spot, "outerConeAngle", (float)M_PI_4);
    } else if (strcmp(type, "directional") == 0) {
        light.kind = SCB_LIGHT_DIRECTIONAL;
    } else if (strcmp(type, "point") != 0) {
        import_leave_out(reader->context, "unknown light", 1);
        return SCB_OK;
    }
    const char *name = NULL;
    SCB_TRY(gltf_name(reader, item, gltf_string(node, "name", NULL), &name));
    SCB_TRY(gltf_blame(reader, item,
                       scb_builder_add_light(reader->context->builder, list, name, &light,
                                             transform, reader->err)));
    SCB_TRY(scb_builder_attach(reader->context->builder, instance, reader->err));
    return gltf_keep_extras(reader, item, SCB_TABLE_LIGHTS, SCB_NONE);
}

scb_status gltf_add_camera_and_light(gltf_reader *reader, gltf_item node, uint32_t list,
                                     uint32_t instance, const scb_instance_input *placed)
{
    const double *transform = &placed->transform[0][0];
    SCB_TRY(add_camera(reader, node, list, instance, transform));
    return placed->mask != 0 ? add_light(reader, node, list, instance, transform) : SCB_OK;
}
