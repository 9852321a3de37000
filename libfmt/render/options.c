/* Checking the renderer's options, and finding what they name. */
#include "render/stages.h"

#include <string.h>

enum {
    AIMING_FLAGS = SCB_RENDER_EYE | SCB_RENDER_TARGET,
    PATH_FLAGS = SCB_RENDER_EXPOSURE | SCB_RENDER_BOUNCES | SCB_RENDER_NO_DENOISE,
    KNOWN_FLAGS = AIMING_FLAGS | PATH_FLAGS | SCB_RENDER_LINEAR | SCB_RENDER_TIME
};

/* Says what is wrong with the options that place the camera, or gives NULL. */
static const char *view_fault(const scb_render_options *options)
{
    vector eye = vector_of(options->eye), target = vector_of(options->target);
    if (!isfinite(vector_length(eye) + vector_length(target) +
                  vector_length(vector_of(options->up))))
        return "eye, target and up must be finite";
    if (vector_length(eye) > 0 && !(options->flags & SCB_RENDER_EYE))
        return "eye needs SCB_RENDER_EYE";
    if (vector_length(target) > 0 && !(options->flags & SCB_RENDER_TARGET))
        return "target needs SCB_RENDER_TARGET";
    if ((options->flags & AIMING_FLAGS) == AIMING_FLAGS &&
        vector_length(vector_subtract(eye, target)) == 0)
        return "eye and target must differ";
    if (options->camera && (options->flags & AIMING_FLAGS))
        return "give either camera, or eye and target";
    if (!(options->fov_degrees >= 0 && options->fov_degrees < 180))
        return "fov_degrees must lie between 0 and 180";
    return NULL;
}

/* Likewise for the others. */
static const char *picture_fault(const scb_render_options *options)
{
    if ((options->flags & ~(uint32_t)KNOWN_FLAGS) || options->mode > SCB_RENDER_COST ||
        options->lighting > SCB_LIGHTING_STUDIO)
        return "unknown flags, mode or lighting";
    if (options->width > SCB_RENDER_MAX_SIDE || options->height > SCB_RENDER_MAX_SIDE)
        return "a side is past SCB_RENDER_MAX_SIDE";
    if (options->height && !options->width)
        return "height needs width";
    if (options->samples > SCB_RENDER_MAX_SAMPLES)
        return "samples is past SCB_RENDER_MAX_SAMPLES";
    if (options->bounces > (options->flags & SCB_RENDER_BOUNCES ? SCB_RENDER_MAX_BOUNCES : 0))
        return "bounces needs SCB_RENDER_BOUNCES, and ends at SCB_RENDER_MAX_BOUNCES";
    double max_stops = options->flags & SCB_RENDER_EXPOSURE ? SCB_RENDER_MAX_STOPS : 0;
    if (!(fabs(options->exposure_stops) <= max_stops))
        return "exposure_stops needs SCB_RENDER_EXPOSURE, and ends at SCB_RENDER_MAX_STOPS";
    if (options->mode != SCB_RENDER_PATH && (options->lighting || (options->flags & PATH_FLAGS)))
        return "lighting, bounces, exposure and denoising need SCB_RENDER_PATH";
    if (render_is_survey(options->mode) && options->samples > 1)
        return "this mode takes one sample";
    return NULL;
}

static const char *time_fault(const scb_render_options *options)
{
    if (!(options->flags & SCB_RENDER_TIME) && (options->time != 0 || options->animation ||
                                                options->shutter_seconds != 0 || options->frame))
        return "time, animation, shutter_seconds and frame need SCB_RENDER_TIME";
    if (!isfinite(options->time + options->shutter_seconds + options->frame_seconds) ||
        options->shutter_seconds < 0)
        return "times must be finite, and shutter_seconds not negative";
    if (options->shutter_seconds > 0 && render_is_survey(options->mode))
        return "this mode takes one sample, so it has no shutter";
    if (options->frame ? options->frame_count == 0 || options->frame_count > UINT32_MAX
                       : options->frame_count > 0 || options->frame_seconds != 0)
        return "a sequence needs `frame`, and a frame_count that fits 32 bits";
    return NULL;
}

scb_status render_check_options(const scb_render_options *options, scb_error *err)
{
    SCB_TRY(SCB_CHECK_SPARE(options, "scb_render_options", err));
    const char *fault = picture_fault(options);
    if (!fault)
        fault = view_fault(options);
    if (!fault)
        fault = time_fault(options);
    return fault ? scb_fail(err, SCB_ERR_ARGUMENT, "scb_render_options: %s", fault) : SCB_OK;
}

/* Finds one of `count` rows from `first` on, by name or else by position. */
static scb_status find_row(const scb_scene *scene, uint32_t table, uint32_t first, uint32_t count,
                           const char *wanted, uint32_t *row, scb_error *err)
{
    *row = scb_find_by_name(scene, table, wanted, first);
    if (*row != SCB_NONE && *row - first < count)
        return SCB_OK;
    char *end;
    unsigned long position = strtoul(wanted, &end, 10);
    *row = first + (uint32_t)position;
    if (*wanted >= '0' && *wanted <= '9' && *end == 0 && position < count)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT, "there is no %s '%s'; there are %u, counted from 0",
                    table == SCB_TABLE_SCENES ? "scene" : "camera", wanted, count);
}

scb_status render_find_scene(const scb_scene *scene, const scb_render_options *options,
                             uint32_t *out, scb_error *err)
{
    uint64_t count;
    scb_get_table(scene, SCB_TABLE_SCENES, &count);
    *out = scb_default_scene(scene);
    if (!options->scene)
        return SCB_OK;
    return find_row(scene, SCB_TABLE_SCENES, 0, (uint32_t)count, options->scene, out, err);
}

scb_status render_find_camera(const scb_scene *scene, const scb_scene_record *record,
                              const scb_render_options *options, const scb_camera **out,
                              scb_error *err)
{
    *out = NULL;
    if (options->camera ? strcmp(options->camera, "auto") == 0
                        : (options->flags & AIMING_FLAGS) || record->camera_count == 0)
        return SCB_OK;
    const scb_camera *cameras = scb_get_table(scene, SCB_TABLE_CAMERAS, NULL);
    uint32_t row = record->first_camera;
    if (options->camera)
        SCB_TRY(find_row(scene, SCB_TABLE_CAMERAS, row, record->camera_count, options->camera, &row,
                         err));
    *out = &cameras[row];
    return SCB_OK;
}
