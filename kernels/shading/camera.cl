/* Rays from a camera. */
#ifndef SCB_SHADING_CAMERA_CL
#define SCB_SHADING_CAMERA_CL

#include "scene/hierarchy.cl"
#include "sceneblob/appearance_records.h"

/* The loaded scene's cameras start at scb_get_scene(scene).first_camera. */
SCB_DEFINE_GETTER(scb_get_camera, scb_camera, SCB_TABLE_CAMERAS)

SCB_DEFINE_GETTER(scb_get_lens_row, scb_lens, SCB_TABLE_LENSES)

/* The lens of a row of the cameras; zeros for a centred pinhole. */
SCB_INLINE scb_lens scb_get_lens(scb_scene scene, uint camera)
{
    uint end = 0, limit = (uint)scb_row_count(scene, SCB_TABLE_LENSES);
    SCB_FIND_LAST(i, end, limit, scb_get_lens_row(scene, i - 1).camera <= camera)
    scb_lens lens = {camera};
    if (end > 0 && scb_get_lens_row(scene, end - 1).camera == camera)
        lens = scb_get_lens_row(scene, end - 1);
    return lens;
}

/* What all rays of a camera share. */
typedef struct scb_camera_frame {
    float3 right; /* These three are of unit length. */
    float3 up;
    float3 forward;
    float height; /* Of the picture; in perspective, at a distance of 1. */
} scb_camera_frame;

SCB_INLINE scb_camera_frame scb_frame_of_camera(const scb_camera *camera)
{
    bool is_parallel = camera->kind == SCB_CAMERA_ORTHOGRAPHIC;
    return (scb_camera_frame){scb_unit_or(scb_column(&camera->to_scene, 0), (float3)(1, 0, 0)),
                              scb_unit_or(scb_column(&camera->to_scene, 1), (float3)(0, 1, 0)),
                              -scb_unit_or(scb_column(&camera->to_scene, 2), (float3)(0, 0, 1)),
                              is_parallel ? camera->height : 2 * tan(0.5f * camera->height)};
}

/* scb_lens_ray, for a work-item that makes many rays. */
SCB_INLINE scb_ray scb_frame_ray(const scb_camera *camera, const scb_camera_frame *frame,
                                 const scb_lens *lens, float2 point, float aspect_ratio,
                                 float2 random)
{
    float3 origin = scb_column(&camera->to_scene, 3), direction = frame->forward;
    float3 offset = frame->right * ((point.x - 0.5f) * aspect_ratio + lens->shift[0]) +
                    frame->up * (0.5f - point.y + lens->shift[1]);
    if (camera->kind == SCB_CAMERA_ORTHOGRAPHIC)
        origin += offset * frame->height;
    else
        direction += offset * frame->height;
    if (lens->lens_radius > 0 && lens->focus_distance > 0) {
        float3 aside = (frame->right * cospi(2 * random.y) + frame->up * sinpi(2 * random.y)) *
                       (lens->lens_radius * sqrt(random.x));
        origin += aside;
        direction -= aside / lens->focus_distance;
    }
    float square = dot(direction, direction), shrink = rsqrt(square), stretch = square * shrink;
    return scb_make_ray(origin, direction * shrink, camera->near_distance * stretch,
                        camera->far_distance > 0 ? camera->far_distance * stretch : FLT_MAX);
}

/* The ray, of unit direction and between the clipping planes, through a point of the picture:
 * (0, 0) is its top left and (1, 1) its bottom right. `aspect_ratio` is its width over its height.
 * Two uniform numbers in [0, 1) pick a point of the lens; (0, 0) is its centre. A scale in the
 * camera's transform has no effect. */
SCB_INLINE scb_ray scb_lens_ray(const scb_camera *camera, const scb_lens *lens, float2 point,
                                float aspect_ratio, float2 random)
{
    scb_camera_frame frame = scb_frame_of_camera(camera);
    return scb_frame_ray(camera, &frame, lens, point, aspect_ratio, random);
}

/* scb_lens_ray for a centred pinhole. */
SCB_INLINE scb_ray scb_camera_ray(const scb_camera *camera, float2 point, float aspect_ratio)
{
    const scb_lens pinhole = {0};
    return scb_lens_ray(camera, &pinhole, point, aspect_ratio, 0);
}

#endif
