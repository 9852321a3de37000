/* Cameras and punctual lights, brought into glTF's ranges. */
#include "export/glb/glb.h"

#include <float.h>
#include <math.h>

static double positive_or(double value, double fallback)
{
    return isfinite(value) && value > 0 ? value : fallback;
}

/* How far the scene reaches from the camera: a scale for the clip distances that glTF demands. */
static double reach_of(const export_job *job, const scb_scene_record *scene,
                       const scb_camera *camera)
{
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        double eye = job->lists[scene->list].origin[i] + camera->to_scene.rows[i][3];
        sum += fmax(fabs(scene->bounds_max[i] - eye), fabs(scene->bounds_min[i] - eye));
    }
    return sum < FLT_MAX ? positive_or(sum, 1) : 1;
}

static void put_camera_extras(glb_writer *glb, export_text *json, uint32_t id,
                              double metres_per_unit)
{
    scb_lens lens;
    scb_get_lens(glb->job->scene, id, &lens, NULL);
    export_text own = {0};
    bool is_shifted = lens.shift[0] != 0 || lens.shift[1] != 0;
    double focus_distance = positive_or(metres_per_unit * lens.focus_distance, 0);
    if (focus_distance > 0) {
        json_put_real(&own, GLTF_EXTRA_LENS_RADIUS,
                      positive_or(metres_per_unit * lens.lens_radius, 0));
        json_put_real(&own, GLTF_EXTRA_FOCUS_DISTANCE, focus_distance);
    }
    if (is_shifted)
        json_put_floats(&own, GLTF_EXTRA_SHIFT, lens.shift, 2);
    if (is_shifted || lens.lens_radius > 0)
        export_warn(glb->job, "glTF has no lens or off-centre window, so a camera's goes into its "
                              "extras, which other programs ignore");
    glb_put_extras(glb, json, SCB_TABLE_CAMERAS, id, &own);
}

scb_status glb_add_camera(glb_writer *glb, const scb_scene_record *scene, const scb_camera *camera,
                          double metres_per_unit, export_text *node)
{
    double reach = metres_per_unit * reach_of(glb->job, scene, camera);
    double height = positive_or(camera->height, 1);
    double aspect_ratio = positive_or(camera->aspect_ratio, 0);
    bool is_perspective = camera->kind == SCB_CAMERA_PERSPECTIVE;
    double near =
        positive_or(metres_per_unit * camera->near_distance, is_perspective ? 1e-5 * reach : 0);
    double far = positive_or(metres_per_unit * camera->far_distance, 0);
    height *= is_perspective ? 1 : metres_per_unit;
    const char *type = is_perspective ? "perspective" : "orthographic";
    export_text *json = glb_begin(glb, GLB_CAMERAS);
    json_put_string(json, "type", type);
    json_open(json, type, "{");
    if (!is_perspective)
        json_put_real(json, "xmag", positive_or(aspect_ratio, 1) * height / 2);
    json_put_real(json, is_perspective ? "yfov" : "ymag", is_perspective ? height : height / 2);
    json_put_real(json, "znear", near);
    if (far > near || !is_perspective)
        json_put_real(json, "zfar", far > near ? far : 2 * (near + reach));
    if (is_perspective && aspect_ratio > 0)
        json_put_real(json, "aspectRatio", aspect_ratio);
    text_put(json, "}");
    glb_put_name(glb, json, camera->name);
    put_camera_extras(glb, json, (uint32_t)(camera - glb->job->cameras), metres_per_unit);
    json_put_integer(node, "camera", glb->counts[GLB_CAMERAS]);
    return glb_end(glb, GLB_CAMERAS, NULL);
}

static void put_cone(export_text *json, const scb_light *light)
{
    double outer = fmin(positive_or(light->outer_cone_radians, 1e-6), M_PI_2);
    double inner = fmin(positive_or(light->inner_cone_radians, 0), outer * (1 - 1e-6));
    json_open(json, "spot", "{");
    json_put_real(json, "innerConeAngle", inner);
    json_put_real(json, "outerConeAngle", outer);
    text_put(json, "}");
}

scb_status glb_add_light(glb_writer *glb, uint32_t id, const scb_light *light, export_text *node)
{
    static const char *const types[] = {[SCB_LIGHT_POINT] = "point",
                                        [SCB_LIGHT_SPOT] = "spot",
                                        [SCB_LIGHT_DIRECTIONAL] = "directional"};
    float colour[3];
    float excess = glb_split_colour(light->colour, colour);
    export_text *json = glb_begin(glb, GLB_LIGHTS);
    json_put_string(json, "type", types[light->kind]);
    json_put_floats(json, "color", colour, 3);
    json_put_real(json, "intensity", positive_or((double)light->intensity * excess, 0));
    glb_put_name(glb, json, light->name);
    glb_put_extras(glb, json, SCB_TABLE_LIGHTS, id, NULL);
    if (positive_or(light->range, 0) > 0 && light->kind != SCB_LIGHT_DIRECTIONAL)
        json_put_real(json, "range", light->range);
    if (light->kind == SCB_LIGHT_SPOT && light->outer_cone_radians > (float)M_PI_2)
        export_warn(glb->job,
                    "a spot light is narrowed to a hemisphere, the most that glTF allows");
    if (light->kind == SCB_LIGHT_SPOT)
        put_cone(json, light);
    json_open(node, "extensions", "{");
    glb_open_extension(glb, node, "KHR_lights_punctual");
    json_put_integer(node, "light", glb->counts[GLB_LIGHTS]);
    text_put(node, "}}");
    return glb_end(glb, GLB_LIGHTS, NULL);
}
