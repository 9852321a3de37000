/* The camera, whose frame takes its shape from the film. */
#include "import/pbrt/reader.h"

#include <math.h>

scb_status pbrt_camera(pbrt_reader *reader)
{
    if (!scb_invert_affine(&reader->state.transform, &reader->camera.to_world))
        return PBRT_FAIL(reader, "the camera's transform has no inverse");
    SCB_TRY(pbrt_name_coordinates(reader, "camera", &reader->camera.to_world));
    SCB_TRY(pbrt_read_kind(reader, PBRT_NO_TARGET));
    return pbrt_keep(reader, &reader->camera.parameters);
}

scb_status pbrt_film(pbrt_reader *reader)
{
    SCB_TRY(pbrt_read_kind(reader, PBRT_NO_TARGET));
    return pbrt_keep(reader, &reader->film);
}

/* `centre` and `height` are the window's, on pbrt's screen. */
static scb_status add_camera(pbrt_reader *reader, const scb_camera *camera, const double centre[2],
                             double height)
{
    const pbrt_parameters *list = reader->camera.parameters;
    /* pbrt's camera looks down +z with +x to the right: a mirror image of ours. */
    scb_affine local = scb_scaling(1, 1, -1);
    scb_parameter items[] = {{"shift", 2, {0}},
                             {"lens_radius", 1, {pbrt_number(list, "lensradius", 0)}},
                             {"focus_distance", 1, {pbrt_number(list, "focaldistance", 1e6)}}};
    /* Moving an orthographic camera is the same as shifting it, and any program follows that. */
    for (int i = 0; i < 2; i++) {
        if (camera->kind == SCB_CAMERA_ORTHOGRAPHIC)
            local.rows[i][3] = centre[i];
        else
            items[0].values[i] = centre[i] / height;
    }
    bool has_lens = items[1].values[0] > 0 && items[2].values[0] > 0;
    scb_affine to_world = scb_chain_affine(&reader->camera.to_world, &local);
    return scb_builder_add_camera_with(reader->context->builder, reader->world.list, "camera",
                                       camera,
                                       &(scb_parameters){.items = items, .count = has_lens ? 3 : 1},
                                       (const double *)to_world.rows, reader->context->err);
}

scb_status pbrt_finish_camera(pbrt_reader *reader)
{
    const pbrt_parameters *list = reader->camera.parameters;
    if (!list)
        return SCB_OK;
    double aspect = pbrt_number(list, "frameaspectratio",
                                pbrt_number(reader->film, "xresolution", 1280) /
                                    pbrt_number(reader->film, "yresolution", 720));
    /* The screen runs from -1 to 1 along its shorter side, and "fov" spans just that. */
    double half_height = aspect > 1 ? 1 : 1 / aspect;
    const double *window = pbrt_numbers(list, "screenwindow", 4);
    double centre[2] = {0};
    if (window) {
        centre[0] = (window[0] + window[1]) / 2;
        centre[1] = (window[2] + window[3]) / 2;
        half_height = fabs(window[3] - window[2]) / 2;
        aspect = fabs(window[1] - window[0]) / 2 / half_height;
    }
    double half_fov = pbrt_number(list, "fov", 90) * M_PI / 360;
    bool orthographic = pbrt_is_kind(list, "orthographic");
    scb_camera camera = {
        .kind = orthographic ? SCB_CAMERA_ORTHOGRAPHIC : SCB_CAMERA_PERSPECTIVE,
        .height = (float)(2 * (orthographic ? half_height : atan(half_height * tan(half_fov)))),
        .aspect_ratio = (float)aspect,
    };
    if (!(camera.height > 0 && camera.aspect_ratio > 0) ||
        !isfinite(camera.height + camera.aspect_ratio))
        return import_fail(reader->context, reader->file,
                           "the camera's fov, window or resolution gives no picture");
    if (!orthographic && !pbrt_is_kind(list, "perspective"))
        import_warn(reader->context, reader->file, "the \"%s\" camera is read as a perspective one",
                    list->kind);

    return add_camera(reader, &camera, centre, 2 * half_height);
}
