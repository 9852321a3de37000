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

json_t *glb_add_camera(glb_writer *glb, const scb_scene_record *scene, const scb_camera *camera)
{
    double reach = reach_of(glb->job, scene, camera);
    double height = positive_or(camera->height, 1);
    double aspect_ratio = positive_or(camera->aspect_ratio, 0);
    bool is_perspective = camera->kind == SCB_CAMERA_PERSPECTIVE;
    double near = positive_or(camera->near_distance, is_perspective ? 1e-5 * reach : 0);
    double far = positive_or(camera->far_distance, 0);
    json_t *lens = is_perspective
                       ? json_pack("{sf sf}", "yfov", height, "znear", near)
                       : json_pack("{sf sf sf}", "xmag", positive_or(aspect_ratio, 1) * height / 2,
                                   "ymag", height / 2, "znear", near);
    if (far > near || !is_perspective)
        glb_set(glb, lens, "zfar", json_real(far > near ? far : 2 * (near + reach)));
    if (is_perspective && aspect_ratio > 0)
        glb_set(glb, lens, "aspectRatio", json_real(aspect_ratio));
    const char *type = is_perspective ? "perspective" : "orthographic";
    json_t *element = json_pack("{ss so}", "type", type, type, lens);
    glb_set_name(glb, element, camera->name);
    return json_pack("{sI}", "camera", (json_int_t)glb_add(glb, GLB_CAMERAS, element));
}

static json_t *make_cone(const scb_light *light)
{
    double outer = fmin(positive_or(light->outer_cone_radians, 1e-6), M_PI_2);
    double inner = fmin(positive_or(light->inner_cone_radians, 0), outer * (1 - 1e-6));
    return json_pack("{sf sf}", "innerConeAngle", inner, "outerConeAngle", outer);
}

json_t *glb_add_light(glb_writer *glb, const scb_light *light)
{
    static const char *const types[] = {[SCB_LIGHT_POINT] = "point",
                                        [SCB_LIGHT_SPOT] = "spot",
                                        [SCB_LIGHT_DIRECTIONAL] = "directional"};
    float excess = fmaxf(fmaxf(light->colour[0], light->colour[1]), fmaxf(light->colour[2], 1));
    float colour[3];
    for (int i = 0; i < 3; i++)
        colour[i] = export_clamp(light->colour[i] / excess);
    json_t *element =
        json_pack("{ss so sf}", "type", types[light->kind], "color", glb_floats(colour, 3),
                  "intensity", positive_or((double)light->intensity * excess, 0));
    glb_set_name(glb, element, light->name);
    if (positive_or(light->range, 0) > 0 && light->kind != SCB_LIGHT_DIRECTIONAL)
        glb_set(glb, element, "range", json_real(light->range));
    if (light->kind == SCB_LIGHT_SPOT)
        glb_set(glb, element, "spot", make_cone(light));
    json_t *node = json_object();
    glb_extend(glb, node, "KHR_lights_punctual",
               json_pack("{sI}", "light", (json_int_t)json_array_size(glb->lights)));
    export_need(glb->job, json_array_append_new(glb->lights, element) == 0);
    return node;
}
