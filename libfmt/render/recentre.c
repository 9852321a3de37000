/* Paths are traced in float32, which is precise near the origin. For a view from far away from it,
 * the scene is copied with its origin there. Its residuals make that lossless. */
#include "render/stages.h"

/* Nearer than this, float32 steps by less than a millimetre. */
enum { FAR_DISTANCE = 8192, FAR_IN_VIEW_SIZES = 4 };

/* The place that the options look at, or where the scene's camera stands, or the whole scene. */
static scb_box find_view(const scb_scene_record *record, const scb_camera *camera,
                         const double origin[3], const scb_render_options *options)
{
    scb_box view = SCB_EMPTY_BOX;
    if (camera) {
        /* From outside the scene, the nearest part of it needs the most precision. */
        double eye[3];
        for (int axis = 0; axis < 3; axis++)
            eye[axis] =
                fmin(fmax(origin[axis] + camera->to_scene.rows[axis][3], record->bounds_min[axis]),
                     record->bounds_max[axis]);
        scb_box_add_point(&view, eye);
    } else if (options->flags & SCB_RENDER_EYE) {
        scb_box_add_point(&view, options->eye);
        if (options->flags & SCB_RENDER_TARGET)
            scb_box_add_point(&view, options->target);
    } else {
        scb_box_add_point(&view, record->bounds_min);
        scb_box_add_point(&view, record->bounds_max);
    }
    return view;
}

/* False if the scene's own origin is near enough. */
static bool find_nearer_origin(const scb_scene *scene, uint32_t scene_index,
                               const scb_render_options *options, double origin[3])
{
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    const double *own_origin = lists[scenes[scene_index].list].origin;
    const scb_camera *camera = NULL;
    /* An unknown camera is reported when the picture is drawn. */
    render_find_camera(scene, &scenes[scene_index], options, &camera, NULL);
    scb_box view = find_view(&scenes[scene_index], camera, own_origin, options);
    double size = 0;
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = round((view.min[axis] + view.max[axis]) / 2);
        size = scb_greater(view.max[axis] - view.min[axis], size);
    }
    scb_shift_box(&view, own_origin, -1);
    return scb_vector_fits(origin) &&
           scb_box_distance(&view) > scb_greater(FAR_IN_VIEW_SIZES * size, FAR_DISTANCE);
}

scb_status render_recentre(const scb_scene *scene, uint32_t scene_index,
                           const scb_render_options *options, scb_scene **out, scb_error *err)
{
    *out = NULL;
    scb_build_options building = {.flags = SCB_BUILD_PIN_ORIGIN,
                                  .thread_count = options->thread_count,
                                  .warning = options->warning,
                                  .progress = options->progress,
                                  .user = options->user};
    if (!find_nearer_origin(scene, scene_index, options, building.origin))
        return SCB_OK;
    scb_builder *builder;
    SCB_TRY(scb_builder_create(&building, &builder, err));
    scb_status status = scb_builder_add_open_scenes(builder, scene, err);
    if (status == SCB_OK)
        status = scb_builder_finish(builder, out, err);
    scb_builder_destroy(builder);
    /* A file with sections that cannot be copied is rendered around the origin that it has. */
    return status == SCB_ERR_UNSUPPORTED ? SCB_OK : status;
}
