/* scb_export: checks the call, and picks a writer by the extension. */
#include "base/os.h"
#include "base/text.h"
#include "export/job.h"

typedef struct export_format {
    const char *extension;
    scb_status (*write)(const export_job *job);
} export_format;

static const export_format formats[] = {{".glb", export_glb}, {".obj", export_obj}};

static const export_format *find_format(const char *path)
{
    for (size_t i = 0; path && i < sizeof formats / sizeof *formats; i++)
        if (scb_ends_with(path, formats[i].extension))
            return &formats[i];
    return NULL;
}

int scb_can_export(const char *path)
{
    return find_format(path) != NULL;
}

static export_job start_job(const scb_scene *scene, const char *path, scb_error *err)
{
    export_job job = {
        .scene = scene,
        .path = path,
        .only_scene = SCB_NONE,
        .err = err,
        .scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL),
        .lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL),
        .instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL),
        .transforms = scb_get_table(scene, SCB_TABLE_TRANSFORMS, NULL),
        .transform_residuals = scb_get_table(scene, SCB_TABLE_TRANSFORM_RESIDUALS, NULL),
        .position_residuals = scb_get_table(scene, SCB_TABLE_POSITION_RESIDUALS, NULL),
        .meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL),
        .groups = scb_get_table(scene, SCB_TABLE_GROUPS, NULL),
        .positions = scb_get_table(scene, SCB_TABLE_POSITIONS, NULL),
        .triangles = scb_get_table(scene, SCB_TABLE_TRIANGLES, NULL),
        .radii = scb_get_table(scene, SCB_TABLE_RADII, NULL),
        .normals = scb_get_table(scene, SCB_TABLE_NORMALS, NULL),
        .tangents = scb_get_table(scene, SCB_TABLE_TANGENTS, NULL),
        .uvs = scb_get_table(scene, SCB_TABLE_UVS, NULL),
        .colours = scb_get_table(scene, SCB_TABLE_COLOURS, NULL),
        .materials = scb_get_table(scene, SCB_TABLE_MATERIALS, NULL),
        .textures = scb_get_table(scene, SCB_TABLE_TEXTURES, NULL),
        .images = scb_get_table(scene, SCB_TABLE_IMAGES, NULL),
        .texels = scb_get_table(scene, SCB_TABLE_TEXELS, NULL),
        .cameras = scb_get_table(scene, SCB_TABLE_CAMERAS, NULL),
        .lights = scb_get_table(scene, SCB_TABLE_LIGHTS, NULL)};
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        uint64_t count = 0;
        scb_get_table(scene, table, &count);
        job.counts[table] = (uint32_t)count;
    }
    return job;
}

static scb_status take_options(export_job *job, const scb_export_options *options)
{
    SCB_TRY(SCB_CHECK_SPARE(options, "scb_export_options", job->err));
    if (options->reserved ||
        (options->flags & ~(uint32_t)(SCB_EXPORT_SCENE_INDEX | SCB_EXPORT_STRICT)))
        return scb_fail(job->err, SCB_ERR_ARGUMENT,
                        "scb_export_options has unknown flags, or `reserved` is not 0");
    uint32_t scene_count = job->counts[SCB_TABLE_SCENES];
    if (options->flags & SCB_EXPORT_SCENE_INDEX)
        job->only_scene = options->scene_index;
    else if (options->scene_index)
        return scb_fail(job->err, SCB_ERR_ARGUMENT, "scene_index needs SCB_EXPORT_SCENE_INDEX");
    if (options->scene_index >= scene_count)
        return scb_fail(job->err, SCB_ERR_ARGUMENT, "there is no scene %u; the last is %u",
                        options->scene_index, scene_count - 1);
    job->options = *options;
    return SCB_OK;
}

scb_status scb_export(const scb_scene *scene, const char *path, const scb_export_options *options,
                      scb_error *err)
{
    if (!scene || !path)
        return scb_fail(err, SCB_ERR_ARGUMENT, "scb_export needs a scene and a path");
    const export_format *format = find_format(path);
    if (!format)
        return scb_fail(err, SCB_ERR_UNSUPPORTED, "%s: no format with this extension is written",
                        path);
    SCB_TRY(scb_check(scene, err));
    export_job job = start_job(scene, path, err);
    scb_error refusal = {0};
    job.refusal = &refusal;
    if (options)
        SCB_TRY(take_options(&job, options));
    if (job.counts[SCB_TABLE_RADII] > 0)
        export_warn(&job,
                    "left out: the radii of spheres and segments, which become points and lines");
    void *locale = scb_os_enter_c_locale();
    scb_status status = format->write(&job);
    scb_os_restore_locale(locale);
    return status;
}
