/* sceneblob convert: scene files in, one .sblob out. */
#include "cli.h"
#include "depfile.h"
#include "import/import.h"
#include "origin.h"
#include "table_io.h"

#include <sceneblob/format.h>

#include <math.h>
#include <omp.h>
#include <string.h>

enum { UP_Y, UP_Z, UP_X };

typedef struct settings {
    char **inputs;
    int input_count;
    const char *output;
    const char *depfile;
    cli_repeated tables;
    cli_repeated movable;
    cli_repeated folders;
    double origin[3];
    double scale;
    uint32_t up;
    uint32_t quality;
    uint32_t thread_count;
    uint32_t max_texture_size;
    bool pin_origin;
    bool fresh_bvh; /* Without --quality, a .sblob input keeps its trees. */
    bool compress;
    bool no_textures;
} settings;

/* The default scenes of several inputs, which become one. */
typedef struct merged_scene {
    scb_instance_input *parts;
    char **names;
} merged_scene;

static bool parse_arguments(int argc, char **argv, settings *s, int *exit_status)
{
    const cli_option options[] = {
        {"output", "FILE", "The file to write", .text = &s->output, .letter = 'o',
         .required = true},
        {"quality", "fast|balanced|best", "Time spent on the BVH (default: balanced)",
         .choice = &s->quality, .given = &s->fresh_bvh},
        {"compress", NULL, "Make the file smaller and slower to load", .flag = &s->compress},
        {"threads", "N", "Threads to use (default: one for each core)", .integer = &s->thread_count,
         .max = CLI_MAX_THREADS},
        {"scale", "FACTOR", "Scale the scene, as 0.001 turns mm into m", .numbers = &s->scale},
        {"up", "y|z|x", "The input's up axis, which is turned to +y", .choice = &s->up},
        {"origin", "X,Y,Z", "Store coordinates relative to this point", .numbers = s->origin,
         .given = &s->pin_origin},
        {"max-texture-size", "N", "Halve images until no side is longer than N",
         .integer = &s->max_texture_size, .min = 1},
        {"no-textures", NULL, "Read no images", .flag = &s->no_textures},
        {"table", "NAME[:KIND]=FILE.npy", "Add a typed table; may be repeated",
         .repeated = &s->tables},
        {"movable", "GLOB", "Let instances so named move after loading; may be repeated",
         .repeated = &s->movable},
        {"allow-folder", "DIR", "Let glTF buffers be any file below DIR; may be repeated",
         .repeated = &s->folders},
        {"depfile", "FILE", "Write the files read, as a rule for make or ninja",
         .text = &s->depfile},
        {0}};
    const cli_syntax syntax = {
        "INPUT... -o OUTPUT.sblob [OPTION]...",
        "Reads glTF, OBJ, PLY, STL, pbrt and .sblob files, gzipped or not, and FBX, COLLADA and\n"
        "more through assimp. Builds the BVH and writes one file. Several inputs make one scene.",
        options, 0, INT32_MAX};
    if (!cli_parse(&syntax, &argc, argv, exit_status))
        return false;
    s->inputs = argv + 1;
    s->input_count = argc - 1;
    if (s->input_count == 0 && s->tables.count == 0)
        *exit_status = cli_usage_error(argv[0], "no input file is given");
    else if (!(s->scale > 0) || !isnormal((float)s->scale))
        *exit_status = cli_usage_error(argv[0], "--scale must be a positive float32 number");
    else if (import_is_source_name(s->output))
        *exit_status = cli_usage_error(
            argv[0], "convert writes .sblob files, not '%s'; 'export' writes GLB and OBJ",
            s->output);
    else if (scb_ends_with(s->output, ".gz"))
        *exit_status = cli_usage_error(argv[0], "convert does not write gzip; use --compress");
    else
        *exit_status = cli_check_output(s->output);
    return *exit_status == CLI_SUCCESS;
}

/* Applies --scale and --up in a transform, so that no position is rounded. */
static scb_instance_input place_root(const settings *s, const char *name, uint32_t list)
{
    scb_instance_input root = {.name = name, .target = list, .flags = SCB_INSTANCE_OF_LIST};
    double k = s->scale;
    const scb_affine turns[] = {[UP_Y] = {{{k, 0, 0, 0}, {0, k, 0, 0}, {0, 0, k, 0}}},
                                [UP_Z] = {{{k, 0, 0, 0}, {0, 0, k, 0}, {0, -k, 0, 0}}},
                                [UP_X] = {{{0, -k, 0, 0}, {k, 0, 0, 0}, {0, 0, k, 0}}}};
    if (s->scale != 1 || s->up != UP_Y)
        import_set_transform(&turns[s->up], &root);
    return root;
}

static scb_status add_scene(import_context *context, const settings *s, const import_scene *scene,
                            uint32_t flags)
{
    uint32_t list = scene->list;
    scb_instance_input root = place_root(s, NULL, list);
    if (root.flags & SCB_INPUT_TRANSFORM)
        SCB_TRY(scb_builder_add_list(context->builder, NULL, &root, 1, &list, context->err));
    return scb_builder_add_scene(context->builder, scene->name, list, flags, NULL, context->err);
}

static scb_status read_input(import_context *context, const settings *s, int index,
                             merged_scene *merged)
{
    import_file file;
    SCB_TRY(import_open(context, s->inputs[index], &file));
    scb_status status = import_read_file(context, &file);
    merged->names[index] = strdup(file.stem);
    import_close(&file);
    SCB_TRY(status);
    if (!merged->names[index])
        return import_fail_memory(context);
    merged->parts[index] = (scb_instance_input){.name = merged->names[index], .target = SCB_NONE};
    for (size_t i = 0; i < context->scenes.count; i++) {
        const import_scene *scene = &context->scenes.items[i];
        bool is_default = i == context->default_scene;
        if (is_default && s->input_count > 1)
            merged->parts[index] = place_root(s, merged->names[index], scene->list);
        else
            SCB_TRY(add_scene(context, s, scene, is_default ? SCB_SCENE_DEFAULT : 0));
    }
    return SCB_OK;
}

static int read_and_merge(import_context *context, const settings *s, merged_scene *merged)
{
    for (int i = 0; i < s->input_count; i++) {
        cli_on_progress(NULL, "reading", (float)i / (float)s->input_count);
        if (read_input(context, s, i, merged) != SCB_OK)
            return cli_report(s->inputs[i], context->err);
    }
    uint32_t list = 0;
    if (s->input_count > 1 &&
        (import_add_list(context, NULL, merged->parts, (uint32_t)s->input_count, &list) != SCB_OK ||
         scb_builder_add_scene(context->builder, NULL, list, SCB_SCENE_DEFAULT, NULL,
                               context->err) != SCB_OK))
        return cli_report(NULL, context->err);
    return CLI_SUCCESS;
}

static int read_inputs(import_context *context, const settings *s)
{
    size_t count = (size_t)s->input_count;
    merged_scene merged = {calloc(count + 1, sizeof *merged.parts),
                           (char **)calloc(count + 1, sizeof *merged.names)};
    int status = merged.parts && merged.names ? read_and_merge(context, s, &merged)
                                              : cli_error("out of memory");
    for (size_t i = 0; merged.names && i < count; i++)
        free(merged.names[i]);
    free((void *)merged.names);
    free(merged.parts);
    return status;
}

/* Moves a path, unless NULL, to the files that were read. */
static bool keep_dependency(import_context *context, char **path)
{
    if (*path && !SCB_PUSH(&context->dependencies, *path))
        return false;
    *path = NULL;
    return true;
}

static int add_table(import_context *context, const char *option)
{
    table_source source;
    int status = CLI_SUCCESS;
    scb_status parsed = table_parse_source(option, &source, context->err);
    if (parsed == SCB_ERR_ARGUMENT)
        status = cli_usage_error("convert", "%s", context->err->message);
    else if (parsed != SCB_OK || table_add_npy(context->builder, &source, context->err) != SCB_OK)
        status = cli_report(source.path, context->err);
    else if (!keep_dependency(context, &source.path) ||
             !keep_dependency(context, &source.offsets_path))
        status = cli_error("out of memory");
    table_free_source(&source);
    return status;
}

/* As `convert -o *.fbx` would lose. */
static bool holds_other_data(const char *path)
{
    scb_mapped_file file;
    if (scb_ends_with(path, ".sblob") || scb_map_file(path, &file, NULL) != SCB_OK)
        return false;
    size_t length = strlen(SCB_MAGIC);
    bool is_other = file.size_bytes > 0 &&
                    (file.size_bytes < length || memcmp(file.bytes, SCB_MAGIC, length) != 0);
    scb_unmap_file(&file);
    return is_other;
}

/* Only a .sblob may be converted onto itself: that loses nothing. */
static int protect_inputs(const import_context *context, const settings *s)
{
    for (size_t i = 0; i < context->dependencies.count; i++) {
        const char *source = context->dependencies.items[i];
        if ((cli_same_file(source, s->output) && !scb_ends_with(source, ".sblob")) ||
            (s->depfile && cli_same_file(source, s->depfile)))
            return cli_error("%s: refusing to overwrite an input", source);
    }
    if (holds_other_data(s->output))
        return cli_error("%s: refusing to overwrite a file that is not a .sblob", s->output);
    if (s->depfile && (strcmp(s->depfile, s->output) == 0 || cli_same_file(s->depfile, s->output)))
        return cli_usage_error("convert", "--depfile and -o name the same file");
    return CLI_SUCCESS;
}

static int write_outputs(import_context *context, const settings *s)
{
    scb_scene *scene = NULL;
    if (scb_builder_finish(context->builder, &scene, context->err) != SCB_OK)
        return cli_report(s->input_count == 1 ? s->inputs[0] : NULL, context->err);
    origin_warn_of_spread(scene);
    int status = s->depfile ? depfile_write(s->depfile, s->output, context->dependencies.items,
                                            context->dependencies.count)
                            : CLI_SUCCESS;
    scb_save_options options = {.flags = s->compress ? SCB_SAVE_COMPRESS : 0,
                                .thread_count = s->thread_count};
    cli_on_progress(NULL, "writing", 0);
    if (status == CLI_SUCCESS && scb_save(scene, s->output, &options, context->err) != SCB_OK)
        status = cli_report(s->output, context->err);
    scb_close(scene);
    return status;
}

static int convert(const settings *s)
{
    static const uint32_t qualities[] = {SCB_QUALITY_FAST, SCB_QUALITY_BALANCED, SCB_QUALITY_BEST};
    scb_build_options options = {.flags = (s->pin_origin ? SCB_BUILD_PIN_ORIGIN : 0U) |
                                          (s->fresh_bvh ? SCB_BUILD_FRESH_BVH : 0U) |
                                          (s->no_textures ? SCB_BUILD_DROP_TEXTURES : 0U),
                                 .quality = qualities[s->quality],
                                 .thread_count = s->thread_count,
                                 .max_texture_size = s->max_texture_size,
                                 .origin = {s->origin[0], s->origin[1], s->origin[2]},
                                 .warning = cli_on_warning,
                                 .progress = cli_on_progress};
    bool movable_matched[CLI_MAX_REPEATS] = {0};
    scb_error err = {0};
    import_context context = {.options = {.thread_count = s->thread_count,
                                          .max_texture_size = s->max_texture_size,
                                          .no_textures = s->no_textures,
                                          .movable = s->movable.values,
                                          .movable_matched = movable_matched,
                                          .movable_count = s->movable.count,
                                          .raw_folders = s->folders.values,
                                          .raw_folder_count = s->folders.count,
                                          .warning = cli_on_warning},
                              .err = &err};
    if (scb_builder_create(&options, &context.builder, &err) != SCB_OK)
        return cli_report(NULL, &err);
    int status = read_inputs(&context, s);
    for (uint32_t i = 0; status == CLI_SUCCESS && i < s->tables.count; i++)
        status = add_table(&context, s->tables.values[i]);
    for (uint32_t i = 0; i < s->movable.count && status == CLI_SUCCESS; i++)
        if (!movable_matched[i])
            cli_warning("--movable '%s' matches no instance; 'dump --tree' lists their names",
                        s->movable.values[i]);
    if (status == CLI_SUCCESS)
        status = protect_inputs(&context, s);
    if (status == CLI_SUCCESS)
        status = write_outputs(&context, s);
    scb_builder_destroy(context.builder);
    import_context_free(&context);
    return status;
}

int command_convert(int argc, char **argv)
{
    settings s = {.scale = 1, .quality = 1};
    int status = CLI_SUCCESS;
    if (!parse_arguments(argc, argv, &s, &status))
        return status;
    if (s.thread_count == 0)
        s.thread_count = (uint32_t)omp_get_max_threads();
    return convert(&s);
}
