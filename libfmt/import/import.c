/* The calls of <sceneblob/import.h>: readers give lists, which are scaled, turned and merged. */
#include "base/file.h"
#include "base/os.h"
#include "import/context.h"
#include "import/orientation.h"

#include <sceneblob/import.h>

#include <math.h>
#include <string.h>

static const scb_import_options default_options;

/* One file's default scene, under the file's name, and the rows that the file added. */
typedef struct import_part {
    import_scene scene;
    uint32_t first_material;
    uint32_t material_count;
    uint32_t first_list;
    uint32_t list_count;
} import_part;

typedef struct import_job {
    const char *const *paths;
    uint32_t path_count;
    const scb_import_options *options;
    uint32_t *out_list; /* If not NULL, gets the one file's default scene, and no scene is added. */
    import_context context;
    import_part *parts;
    SCB_ARRAY(import_scene) other_scenes; /* Of several files: all but their default ones. */
} import_job;

static scb_status check_texts(const char *const *texts, uint32_t count, const char *name,
                              scb_error *err)
{
    if (texts && count == 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s is given, but its count is 0", name);
    for (uint32_t i = 0; i < count; i++)
        if (!texts || !texts[i])
            return scb_fail(err, SCB_ERR_ARGUMENT, "%s[%u] is NULL", name, i);
    return SCB_OK;
}

static scb_status check_job(const import_job *job, scb_error *err)
{
    const scb_import_options *options = job->options;
    SCB_TRY(SCB_CHECK_SPARE(options, "scb_import_options", err));
    /* The struct has no padding, so {0} is all zero bytes. */
    static const char zeros[sizeof options->build];
    if (memcmp((const char *)&options->build, zeros, sizeof zeros) != 0)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "scb_import_options.build would be ignored; give it to scb_builder_create");
    if (options->scale != 0 && !(options->scale > 0 && isnormal((float)options->scale)))
        return scb_fail(err, SCB_ERR_ARGUMENT, "scale must be a positive float32 number");
    if (!(options->point_radius >= 0 && options->line_radius >= 0) ||
        !isfinite(options->point_radius + options->line_radius))
        return scb_fail(err, SCB_ERR_ARGUMENT, "point_radius and line_radius must be positive");
    if (options->up > SCB_UP_X)
        return scb_fail(err, SCB_ERR_ARGUMENT, "up axis %u is unknown", options->up);
    if (job->path_count == 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no file is given");
    SCB_TRY(check_texts(job->paths, job->path_count, "paths", err));
    SCB_TRY(check_texts(options->movable, options->movable_count, "movable", err));
    SCB_TRY(check_texts(options->deformable, options->deformable_count, "deformable", err));
    return check_texts(options->allowed_folders, options->allowed_folder_count, "allowed_folders",
                       err);
}

/* The builder's messages do not name the file. */
static scb_status name_file(const char *path, scb_status status, scb_error *err)
{
    if (status == SCB_OK || !err)
        return status;
    /* A very short name may be part of any word. */
    const char *found = strstr(err->message, path);
    bool is_named = found && (strlen(path) > 3 || found[strlen(path)] == ':');
    return is_named ? status : scb_blame_file(path, status, err);
}

/* Gives the scene's own list, or a new one that takes it to the `common` units and the options'. */
static scb_status orient_list(import_job *job, const import_scene *scene, scb_units common,
                              uint32_t *out)
{
    scb_instance_input root = orientation_place(job->options, scene, common);
    *out = scene->list;
    if (!(root.flags & SCB_INPUT_TRANSFORM))
        return SCB_OK;
    return scb_builder_add_list(job->context.builder, NULL, &root, 1, out, job->context.err);
}

/* The scene's list is oriented, and its units are those from before the options. */
static scb_status add_scene(import_job *job, import_scene scene, bool is_default)
{
    import_context *context = &job->context;
    uint32_t id = 0;
    SCB_TRY(scb_builder_add_scene(context->builder, scene.name, scene.list,
                                  is_default ? SCB_SCENE_DEFAULT : 0, &id, context->err));
    scb_units units = orientation_result(job->options, scene.units);
    return scb_builder_set_units(context->builder, id, units.metres_per_unit, units.up_axis,
                                 context->err);
}

static scb_status orient_and_add(import_job *job, const import_scene *scene, scb_units common,
                                 bool is_default)
{
    import_scene oriented = {.name = scene->name, .units = common};
    SCB_TRY(orient_list(job, scene, common, &oriented.list));
    return add_scene(job, oriented, is_default);
}

/* Keeps a part's cameras, lights and coloured glass true to its geometry in the `common` units. */
static scb_status scale_lengths(import_job *job, const import_part *part, scb_units common)
{
    scb_instance_input root = orientation_place(job->options, &part->scene, common);
    double factor = sqrt(scb_dot(root.transform[0], root.transform[0]));
    if (!(root.flags & SCB_INPUT_TRANSFORM) || factor == 1)
        return SCB_OK;
    SCB_TRY(scb_builder_scale_lengths(job->context.builder, SCB_TABLE_MATERIALS,
                                      part->first_material, part->material_count, factor,
                                      job->context.err));
    return scb_builder_scale_lengths(job->context.builder, SCB_TABLE_LISTS, part->first_list,
                                     part->list_count, factor, job->context.err);
}

static scb_status read_part(import_context *context, const import_file *file, import_part *part)
{
    part->first_material = scb_builder_count(context->builder, SCB_TABLE_MATERIALS);
    part->first_list = scb_builder_count(context->builder, SCB_TABLE_LISTS);
    SCB_TRY(import_read_file(context, file));
    part->material_count =
        scb_builder_count(context->builder, SCB_TABLE_MATERIALS) - part->first_material;
    part->list_count = scb_builder_count(context->builder, SCB_TABLE_LISTS) - part->first_list;
    part->scene = context->scenes.items[context->default_scene];
    part->scene.name = strdup(file->stem);
    return part->scene.name ? SCB_OK : scb_fail_memory(context->err);
}

/* They wait until all files are read, and the common units are known. */
static scb_status keep_other_scenes(import_job *job)
{
    import_context *context = &job->context;
    for (size_t i = 0; i < context->scenes.count; i++) {
        if (i == context->default_scene)
            continue;
        if (!SCB_PUSH(&job->other_scenes, context->scenes.items[i]))
            return import_fail_memory(context);
        context->scenes.items[i].name = NULL;
    }
    return SCB_OK;
}

static scb_status add_file(import_job *job, const import_file *file, import_part *part)
{
    import_context *context = &job->context;
    SCB_TRY(read_part(context, file, part));
    if (job->path_count > 1)
        return keep_other_scenes(job);
    SCB_TRY(scale_lengths(job, part, part->scene.units));
    if (job->out_list)
        return orient_list(job, &part->scene, part->scene.units, job->out_list);
    for (size_t i = 0; i < context->scenes.count; i++) {
        const import_scene *scene = &context->scenes.items[i];
        SCB_TRY(orient_and_add(job, scene, scene->units, i == context->default_scene));
    }
    return SCB_OK;
}

static scb_status combine_parts(import_job *job)
{
    import_scene whole = {0};
    for (uint32_t i = 0; i < job->path_count; i++)
        whole.units = orientation_join(job->options, whole.units, job->parts[i].scene.units);
    for (uint32_t i = 0; i < job->path_count; i++)
        SCB_TRY(scale_lengths(job, &job->parts[i], whole.units));
    for (size_t i = 0; i < job->other_scenes.count; i++)
        SCB_TRY(orient_and_add(job, &job->other_scenes.items[i], whole.units, false));
    scb_instance_input *instances = scb_allocate(job->path_count, sizeof *instances);
    if (!instances)
        return scb_fail_memory(job->context.err);
    for (uint32_t i = 0; i < job->path_count; i++) {
        instances[i] = orientation_place(job->options, &job->parts[i].scene, whole.units);
        instances[i].name = job->parts[i].scene.name;
    }
    scb_status status =
        import_add_list(&job->context, NULL, instances, job->path_count, &whole.list);
    free(instances);
    return status == SCB_OK ? add_scene(job, whole, true) : status;
}

static scb_status add_files(import_job *job, const scb_build_options *build)
{
    import_context *context = &job->context;
    uint32_t first_mesh = scb_builder_count(context->builder, SCB_TABLE_MESHES);
    uint32_t first_variant = scb_builder_count(context->builder, SCB_TABLE_VARIANTS);
    for (uint32_t i = 0; i < job->path_count; i++) {
        if (build->progress)
            build->progress(build->user, "reading", (float)i / (float)job->path_count);
        import_file file;
        SCB_TRY(import_open(context, job->paths[i], &file));
        scb_status status = add_file(job, &file, &job->parts[i]);
        import_close(&file);
        SCB_TRY(name_file(job->paths[i], status, context->err));
    }
    if (job->path_count > 1)
        SCB_TRY(combine_parts(job));
    for (uint32_t i = 0; i < context->options.movable_count; i++)
        if (!context->options.movable_matched[i])
            import_warn(context, NULL,
                        "--movable '%s' matches no instance; 'dump --tree' lists their names",
                        context->options.movable[i]);
    for (uint32_t i = 0; i < job->options->deformable_count; i++)
        SCB_TRY(context_mark_deformable(context, first_mesh, job->options->deformable[i]));
    if (job->options->variant)
        SCB_TRY(scb_builder_choose_variant(context->builder, first_variant, job->options->variant,
                                           context->err));
    if (build->flags & SCB_BUILD_STRICT && context->first_warning.status != SCB_OK)
        return scb_fail_strictly(context->first_warning.message, context->err);
    return SCB_OK;
}

static scb_status run_job(scb_builder *builder, import_job job, scb_error *err)
{
    if (!builder)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the builder is NULL");
    const scb_import_options *options = job.options = job.options ? job.options : &default_options;
    SCB_TRY(check_job(&job, err));
    const scb_build_options *build = scb_builder_options(builder);
    /* A reader fills the error also for what becomes a warning, so it does not get the caller's. */
    scb_error failure = {0};
    bool *movable_matched = calloc((size_t)options->movable_count + 1, sizeof(bool));
    job.parts = calloc(job.path_count, sizeof *job.parts);
    job.context =
        (import_context){.builder = builder,
                         .options = {.thread_count = scb_os_thread_count(build->thread_count),
                                     .max_texture_size = build->max_texture_size,
                                     .no_textures = build->flags & SCB_BUILD_DROP_TEXTURES,
                                     .point_radius = options->point_radius,
                                     .line_radius = options->line_radius,
                                     .keeps_digits = job.path_count > 1 || job.out_list,
                                     .movable = options->movable,
                                     .movable_matched = movable_matched,
                                     .movable_count = options->movable_count,
                                     .allowed_folders = options->allowed_folders,
                                     .allowed_folder_count = options->allowed_folder_count,
                                     .warning = build->warning,
                                     .user = build->user,
                                     .file_read = options->file_read,
                                     .file_missing = options->file_missing,
                                     .file_read_user = options->user},
                         .err = &failure};
    void *locale = scb_os_enter_c_locale();
    scb_status status =
        movable_matched && job.parts ? add_files(&job, build) : scb_fail_memory(&failure);
    scb_os_restore_locale(locale);
    if (status != SCB_OK && err)
        *err = failure;
    for (uint32_t i = 0; job.parts && i < job.path_count; i++)
        free(job.parts[i].scene.name);
    free(job.parts);
    for (size_t i = 0; i < job.other_scenes.count; i++)
        free(job.other_scenes.items[i].name);
    free(job.other_scenes.items);
    free(movable_matched);
    import_context_free(&job.context);
    return status;
}

scb_status scb_import_into(scb_builder *builder, const char *const *paths, uint32_t path_count,
                           const scb_import_options *options, scb_error *err)
{
    return run_job(builder,
                   (import_job){.paths = paths, .path_count = path_count, .options = options}, err);
}

scb_status scb_import_list(scb_builder *builder, const char *path,
                           const scb_import_options *options, uint32_t *out_list, scb_error *err)
{
    if (!out_list)
        return scb_fail(err, SCB_ERR_ARGUMENT, "out_list is NULL");
    *out_list = SCB_NONE;
    import_job job = {.paths = &path, .path_count = 1, .options = options, .out_list = out_list};
    return run_job(builder, job, err);
}

scb_status scb_import_files(const char *const *paths, uint32_t path_count,
                            const scb_import_options *options, scb_scene **out, scb_error *err)
{
    if (!out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "out is NULL");
    *out = NULL;
    scb_import_options rest = options ? *options : default_options;
    scb_builder *builder = NULL;
    SCB_TRY(scb_builder_create(&rest.build, &builder, err));
    rest.build = default_options.build;
    scb_status status = scb_import_into(builder, paths, path_count, &rest, err);
    if (status == SCB_OK) {
        status = scb_builder_finish(builder, out, err);
        if (path_count == 1)
            name_file(paths[0], status, err);
    }
    scb_builder_destroy(builder);
    return status;
}

scb_status scb_import(const char *path, const scb_import_options *options, scb_scene **out,
                      scb_error *err)
{
    return scb_import_files(&path, 1, options, out, err);
}
