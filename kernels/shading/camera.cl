/* Rays from a camera. */
#ifndef SCB_SHADING_CAMERA_CL
#define SCB_SHADING_CAMERA_CL

#include "scene/hierarchy.cl"
#include "sceneblob/appearance_records.h"

/* The loaded scene's cameras start at scb_get_scene(scene).first_camera. */
SCB_DEFINE_GETTER(scb_get_camera, scb_camera, SCB_TABLE_CAMERAS)

/* The ray, of unit direction and between the clipping planes, through a point of the picture:
 * (0, 0) is its top left and (1, 1) its bottom right. `aspect_ratio` is its width over its height.
 * A scale in the camera's transform has no effect. */
SCB_INLINE scb_ray scb_camera_ray(const scb_camera *camera, float2 point, float aspect_ratio)
{
    float3 origin = scb_column(&camera->to_scene, 3);
    float3 right = scb_unit_or(scb_column(&camera->to_scene, 0), (float3)(1, 0, 0));
    float3 up = scb_unit_or(scb_column(&camera->to_scene, 1), (float3)(0, 1, 0));
    float3 direction = -scb_unit_or(scb_column(&camera->to_scene, 2), (float3)(0, 0, 1));
    float3 offset = right * ((point.x - 0.5f) * aspect_ratio) + up * (0.5f - point.y);
    if (camera->kind == SCB_CAMERA_ORTHOGRAPHIC)
        origin += offset * camera->height;
    else
        direction += offset * (2 * tan(0.5f * camera->height));
    float stretch = length(direction);
    return scb_make_ray(origin, direction / stretch, camera->near_distance * stretch,
                        camera->far_distance > 0 ? camera->far_distance * stretch : FLT_MAX);
}

#endif
