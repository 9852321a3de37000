/* The calls of <sceneblob/import.h>: readers give lists, which are scaled, turned and merged. */
#include "base/file.h"
#include "base/os.h"
#include "import/context.h"

#include <sceneblob/import.h>

#include <math.h>
#include <string.h>

static const scb_import_options default_options;

typedef struct import_job {
    const char *const *paths;
    uint32_t path_count;
    const scb_import_options *options;
    uint32_t *out_list; /* If not NULL, gets the one file's default scene, and no scene is added. */
    import_context context;
    scb_instance_input *parts; /* For each file, its default scene under the file's name. */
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
    SCB_TRY(scb_check_spare(&(uint64_t){options->reserved}, 1, "scb_import_options", err));
    /* The struct has no padding, so {0} is all zero bytes. */
    static const char zeros[sizeof options->build];
    if (memcmp((const char *)&options->build, zeros, sizeof zeros) != 0)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "scb_import_options.build would be ignored; give it to scb_builder_create");
    if (options->scale != 0 && !(options->scale > 0 && isnormal((float)options->scale)))
        return scb_fail(err, SCB_ERR_ARGUMENT, "scale must be a positive float32 number");
    if (options->up > SCB_UP_X)
        return scb_fail(err, SCB_ERR_ARGUMENT, "up axis %u is unknown", options->up);
    if (job->path_count == 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no file is given");
    SCB_TRY(check_texts(job->paths, job->path_count, "paths", err));
    SCB_TRY(check_texts(options->movable, options->movable_count, "movable", err));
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

/* Scales and turns by a transform, so that no position is rounded. */
static scb_instance_input place_root(const scb_import_options *options, uint32_t list)
{
    scb_instance_input root = {.target = list, .flags = SCB_INSTANCE_OF_LIST};
    double k = options->scale != 0 ? options->scale : 1;
    const scb_affine turns[] = {[SCB_UP_Y] = {{{k, 0, 0, 0}, {0, k, 0, 0}, {0, 0, k, 0}}},
                                [SCB_UP_Z] = {{{k, 0, 0, 0}, {0, 0, k, 0}, {0, -k, 0, 0}}},
                                [SCB_UP_X] = {{{0, -k, 0, 0}, {k, 0, 0, 0}, {0, 0, k, 0}}}};
    if (k != 1 || options->up != SCB_UP_Y)
        import_set_transform(&turns[options->up], &root);
    return root;
}

/* Gives `list` itself, or a new list that scales and turns it. */
static scb_status orient_list(import_job *job, uint32_t list, uint32_t *out)
{
    scb_instance_input root = place_root(job->options, list);
    *out = list;
    if (!(root.flags & SCB_INPUT_TRANSFORM))
        return SCB_OK;
    return scb_builder_add_list(job->context.builder, NULL, &root, 1, out, job->context.err);
}

static scb_status add_file(import_job *job, const import_file *file, scb_instance_input *part)
{
    import_context *context = &job->context;
    SCB_TRY(import_read_file(context, file));
    if (job->out_list)
        return orient_list(job, context->scenes.items[context->default_scene].list, job->out_list);
    for (size_t i = 0; i < context->scenes.count; i++) {
        const import_scene *scene = &context->scenes.items[i];
        bool is_default = i == context->default_scene;
        if (is_default && job->path_count > 1) {
            *part = place_root(job->options, scene->list);
            continue;
        }
        uint32_t list = 0;
        SCB_TRY(orient_list(job, scene->list, &list));
        SCB_TRY(scb_builder_add_scene(context->builder, scene->name, list,
                                      is_default ? SCB_SCENE_DEFAULT : 0, NULL, context->err));
    }
    part->name = strdup(file->stem);
    return part->name ? SCB_OK : scb_fail_memory(context->err);
}

static scb_status add_files(import_job *job, const scb_build_options *build)
{
    import_context *context = &job->context;
    for (uint32_t i = 0; i < job->path_count; i++) {
        if (build->progress)
            build->progress(build->user, "reading", (float)i / (float)job->path_count);
        import_file file;
        SCB_TRY(import_open(context, job->paths[i], &file));
        scb_status status = add_file(job, &file, &job->parts[i]);
        import_close(&file);
        SCB_TRY(name_file(job->paths[i], status, context->err));
    }
    if (job->path_count > 1) {
        uint32_t list = 0;
        SCB_TRY(import_add_list(context, NULL, job->parts, job->path_count, &list));
        SCB_TRY(scb_builder_add_scene(context->builder, NULL, list, SCB_SCENE_DEFAULT, NULL,
                                      context->err));
    }
    for (uint32_t i = 0; i < context->options.movable_count; i++)
        if (!context->options.movable_matched[i])
            import_warn(context, NULL,
                        "--movable '%s' matches no instance; 'dump --tree' lists their names",
                        context->options.movable[i]);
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
                                     .movable = options->movable,
                                     .movable_matched = movable_matched,
                                     .movable_count = options->movable_count,
                                     .raw_folders = options->allowed_folders,
                                     .raw_folder_count = options->allowed_folder_count,
                                     .warning = build->warning,
                                     .user = build->user,
                                     .file_read = options->file_read,
                                     .file_read_user = options->user},
                         .err = &failure};
    void *locale = scb_os_enter_c_locale();
    scb_status status =
        movable_matched && job.parts ? add_files(&job, build) : scb_fail_memory(&failure);
    scb_os_restore_locale(locale);
    if (status != SCB_OK && err)
        *err = failure;
    for (uint32_t i = 0; job.parts && i < job.path_count; i++)
        free((void *)job.parts[i].name);
    free(job.parts);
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
