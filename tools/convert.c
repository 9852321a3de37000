/* sceneblob convert: scene files in, one .sblob out. */
#include "base/array.h"
#include "base/text.h"
#include "cli.h"
#include "depfile.h"
#include "table_io.h"

#include <sceneblob/io.h>

#include <math.h>
#include <string.h>

typedef struct settings {
    const char *const *inputs;
    uint32_t input_count;
    const char *output;
    const char *depfile;
    cli_repeated tables;
    cli_repeated movable;
    cli_repeated deformable;
    cli_repeated folders;
    double radii[2]; /* Of points and of lines. */
    bool has_radius[2];
    scb_build_options build;
    scb_import_options import;
    uint32_t quality;
    uint32_t up; /* Counted from SCB_UP_Y. */
    bool has_up;
    bool has_scale;
    bool pin_origin;
    bool fresh_bvh; /* Without --quality, a .sblob input keeps its trees. */
    bool compress;
    bool no_textures;
    bool compress_textures;
    bool plain_textures;
    bool strict;
} settings;

/* The files that were read, or were missing. */
typedef struct source_list {
    SCB_ARRAY(char *) paths;
    bool out_of_memory;
} source_list;

static bool is_positive_float(double number)
{
    return number > 0 && isnormal((float)number);
}

static int check_outputs(const settings *s)
{
    static const cli_file_kind scene = {"a .sblob", ".sblob", .start = SCB_MAGIC};
    static const cli_file_kind rule = {"a dependency file", ".d", .first_line_end = ": \\"};
    int status = cli_check_output_kind(s->output, &scene);
    return status == CLI_SUCCESS && s->depfile ? cli_check_output_kind(s->depfile, &rule) : status;
}

static bool parse_arguments(int argc, char **argv, settings *s, int *exit_status)
{
    const cli_option options[] = {
        {"output", "FILE", "The file to write", .text = &s->output, .letter = 'o',
         .required = true},
        {"quality", "fast|balanced|best", "Time spent on the BVH (default: balanced)",
         .choice = &s->quality, .given = &s->fresh_bvh},
        {"compress", NULL, "Make the file smaller and slower to load", .flag = &s->compress},
        {"threads", "N", "Threads to use (default: one for each core)",
         .integer = &s->build.thread_count, .max = CLI_MAX_THREADS},
        {"scale", "FACTOR", "Scale the scene, as 0.001 turns mm into m",
         .numbers = &s->import.scale, .given = &s->has_scale},
        {"up", "y|z|x", "The input's up axis, which is turned to +y", .choice = &s->up,
         .given = &s->has_up},
        {"origin", "X,Y,Z", "Store coordinates relative to this point", .numbers = s->build.origin,
         .given = &s->pin_origin},
        {"point-radius", "R", "Make points spheres of this radius, also beside triangles",
         .numbers = &s->radii[0], .given = &s->has_radius[0]},
        {"line-radius", "R", "Make lines round, with this radius, also beside triangles",
         .numbers = &s->radii[1], .given = &s->has_radius[1]},
        {"max-texture-size", "N", "Halve images until no side is longer than N",
         .integer = &s->build.max_texture_size, .min = 1},
        {"no-textures", NULL, "Keep only the mean colour of each image", .flag = &s->no_textures},
        {"compress-textures", NULL, "Store images as BC blocks, which loses some detail",
         .flag = &s->compress_textures},
        {"plain-textures", NULL, "Store images as RGBA bytes or floats",
         .flag = &s->plain_textures},
        {"variant", "NAME", "Use the materials of this variant", .text = &s->import.variant},
        {"table", "NAME[:KIND]=FILE.npy", "Add a typed table; may be repeated",
         .repeated = &s->tables},
        {"movable", "GLOB", "Let instances so named move after loading; may be repeated",
         .repeated = &s->movable},
        {"deformable", "GLOB", "Let meshes so named change after loading; may be repeated",
         .repeated = &s->deformable},
        {"allow-folder", "DIR", "Let a scene name any file below DIR; may be repeated",
         .repeated = &s->folders},
        {"strict", NULL, "Fail on any warning, and write nothing", .flag = &s->strict},
        {"depfile", "FILE", "Write the files read, as a rule for make or ninja",
         .text = &s->depfile},
        {0}};
    const cli_syntax syntax = {
        "INPUT... -o OUTPUT.sblob [OPTION]...",
        "Reads glTF, USD, FBX, OBJ, PLY, STL, 3MF, OFF, DXF, pbrt and .sblob, gzipped or not, and\n"
        "COLLADA and more through assimp. Builds the BVH and writes one file. Several inputs\n"
        "make one scene.",
        options, 0, INT32_MAX};
    if (!cli_parse(&syntax, &argc, argv, exit_status))
        return false;
    s->inputs = (const char *const *)argv + 1;
    s->input_count = (uint32_t)argc - 1;
    const char *output_format = scb_import_format(s->output);
    if (s->input_count == 0 && s->tables.count == 0)
        *exit_status = cli_usage_error(argv[0], "no input file is given");
    else if (s->has_scale && !is_positive_float(s->import.scale))
        *exit_status = cli_usage_error(argv[0], "--scale must be a positive float32 number");
    else if ((s->has_radius[0] && !is_positive_float(s->radii[0])) ||
             (s->has_radius[1] && !is_positive_float(s->radii[1])))
        *exit_status = cli_usage_error(argv[0], "a radius must be a positive float32 number");
    else if (output_format && strcmp(output_format, "sblob") != 0)
        *exit_status = cli_usage_error(
            argv[0], "convert writes .sblob files, not '%s'; 'export' writes GLB and OBJ",
            s->output);
    else if (s->no_textures + s->compress_textures + s->plain_textures > 1)
        *exit_status = cli_usage_error(
            argv[0], "give only one of --no-textures, --compress-textures and --plain-textures");
    else if (scb_ends_with(s->output, ".gz"))
        *exit_status = cli_usage_error(argv[0], "convert does not write gzip; use --compress");
    else
        *exit_status = check_outputs(s);
    return *exit_status == CLI_SUCCESS;
}

static void note_source(void *user, const char *path)
{
    source_list *sources = user;
    char *copy = strdup(path);
    if (!copy || !SCB_PUSH(&sources->paths, copy)) {
        free(copy);
        sources->out_of_memory = true;
    }
}

static int read_inputs(scb_builder *builder, const settings *s, source_list *sources)
{
    scb_import_options options = s->import;
    options.up = s->has_up ? SCB_UP_Y + s->up : SCB_UP_AS_STATED;
    options.point_radius = (float)s->radii[0];
    options.line_radius = (float)s->radii[1];
    options.movable_count = s->movable.count;
    options.movable = s->movable.count ? s->movable.values : NULL;
    options.deformable_count = s->deformable.count;
    options.deformable = s->deformable.count ? s->deformable.values : NULL;
    options.allowed_folder_count = s->folders.count;
    options.allowed_folders = s->folders.count ? s->folders.values : NULL;
    options.file_read = note_source;
    options.file_missing = note_source;
    options.user = sources;
    scb_error err;
    if (scb_import_into(builder, s->inputs, s->input_count, &options, &err) == SCB_OK)
        return CLI_SUCCESS;
    /* A rule and an offset are about a .sblob, which names no other file. */
    size_t count = sources->paths.count;
    return cli_report(err.rule[0] && count ? sources->paths.items[count - 1] : NULL, &err);
}

static int add_table(scb_builder *builder, const char *option, bool strict, source_list *sources)
{
    table_source source;
    scb_error err;
    int status = CLI_SUCCESS;
    scb_status parsed = table_parse_source(option, &source, &err);
    if (parsed == SCB_ERR_ARGUMENT)
        status = cli_usage_error("convert", "%s", err.message);
    else if (parsed != SCB_OK || table_add_npy(builder, &source, &err) != SCB_OK)
        status = cli_report(source.path, &err);
    if (status == CLI_SUCCESS && source.ignores_offsets) {
        cli_warning("%s: the offsets beside it are left out, since the kind is not ragged",
                    source.path);
        status = strict ? cli_error("--strict allows no warning") : CLI_SUCCESS;
    }
    if (source.path)
        note_source(sources, source.path);
    if (source.offsets_path)
        note_source(sources, source.offsets_path);
    table_free_source(&source);
    return status;
}

/* Only a .sblob may be converted onto itself: that loses nothing. */
static int protect_inputs(const settings *s, const source_list *sources)
{
    if (sources->out_of_memory)
        return cli_error("out of memory");
    for (size_t i = 0; i < sources->paths.count; i++) {
        const char *source = sources->paths.items[i];
        if ((cli_same_file(source, s->output) && !scb_ends_with(source, ".sblob")) ||
            (s->depfile && cli_same_file(source, s->depfile)))
            return cli_error("%s: refusing to overwrite an input", source);
    }
    if (s->depfile && (strcmp(s->depfile, s->output) == 0 || cli_same_file(s->depfile, s->output)))
        return cli_usage_error("convert", "--depfile and -o name the same file");
    return CLI_SUCCESS;
}

static int write_outputs(scb_builder *builder, const settings *s, const source_list *sources)
{
    scb_error err;
    scb_scene *scene = NULL;
    if (scb_builder_finish(builder, &scene, &err) != SCB_OK)
        return cli_report(s->input_count == 1 ? s->inputs[0] : NULL, &err);
    int status = s->depfile ? depfile_write(s->depfile, s->output, sources->paths.items,
                                            sources->paths.count)
                            : CLI_SUCCESS;
    scb_save_options options = {.flags = s->compress ? SCB_SAVE_COMPRESS : 0,
                                .thread_count = s->build.thread_count};
    cli_on_progress(NULL, "writing", 0);
    if (status == CLI_SUCCESS && scb_save(scene, s->output, &options, &err) != SCB_OK)
        status = cli_report(s->output, &err);
    scb_close(scene);
    return status;
}

static int convert(const settings *s)
{
    static const uint32_t qualities[] = {SCB_QUALITY_FAST, SCB_QUALITY_BALANCED, SCB_QUALITY_BEST};
    scb_build_options options = s->build;
    options.quality = qualities[s->quality];
    options.flags =
        (s->pin_origin ? SCB_BUILD_PIN_ORIGIN : 0U) | (s->fresh_bvh ? SCB_BUILD_FRESH_BVH : 0U) |
        (s->no_textures ? SCB_BUILD_DROP_TEXTURES : 0U) |
        (s->compress_textures ? SCB_BUILD_COMPRESS_TEXTURES : 0U) |
        (s->plain_textures ? SCB_BUILD_PLAIN_TEXTURES : 0U) | (s->strict ? SCB_BUILD_STRICT : 0U);
    scb_builder *builder = NULL;
    scb_error err;
    if (scb_builder_create(&options, &builder, &err) != SCB_OK)
        return cli_report(NULL, &err);
    source_list sources = {0};
    int status = s->input_count > 0 ? read_inputs(builder, s, &sources) : CLI_SUCCESS;
    for (uint32_t i = 0; status == CLI_SUCCESS && i < s->tables.count; i++)
        status = add_table(builder, s->tables.values[i], s->strict, &sources);
    if (status == CLI_SUCCESS)
        status = protect_inputs(s, &sources);
    if (status == CLI_SUCCESS)
        status = write_outputs(builder, s, &sources);
    scb_builder_destroy(builder);
    for (size_t i = 0; i < sources.paths.count; i++)
        free(sources.paths.items[i]);
    free((void *)sources.paths.items);
    return status;
}

int command_convert(int argc, char **argv)
{
    settings s = {.build = {.warning = cli_on_warning, .progress = cli_on_progress}, .quality = 1};
    int status = CLI_SUCCESS;
    return parse_arguments(argc, argv, &s, &status) ? convert(&s) : status;
}
