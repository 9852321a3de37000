/* sceneblob export: a .sblob back out as GLB or OBJ, or one of its tables as .npy. */
#include "base/text.h"
#include "cli.h"
#include "table_io.h"

#include <sceneblob/animation.h>
#include <sceneblob/export.h>

typedef struct settings {
    const char *input;
    const char *output;
    const char *table;
    uint32_t scene;
    uint32_t thread_count;
    scb_pose pose;
    bool has_time;
    bool strict;
} settings;

static bool parse_arguments(int argc, char **argv, settings *s, int *exit_status)
{
    const cli_option options[] = {
        {"output", "FILE", "The .glb, .obj or .npy file to write", .text = &s->output,
         .letter = 'o', .required = true},
        {"scene", "N", "Only this scene (default: all for GLB, the default one for OBJ)",
         .integer = &s->scene, .max = SCB_NONE - 1},
        {"table", "NAME", "The typed table to write as .npy, if there are several",
         .text = &s->table},
        CLI_POSE_OPTIONS(&s->pose.time, &s->has_time, &s->pose.animation),
        {"strict", NULL, "Fail on any warning, and write nothing", .flag = &s->strict},
        {"threads", "N", "Threads to use (default: one for each core)", .integer = &s->thread_count,
         .max = CLI_MAX_THREADS},
        {0}};
    const cli_syntax syntax = {
        "FILE.sblob -o OUTPUT.glb|OUTPUT.obj|OUTPUT.npy [OPTION]...",
        "GLB keeps the hierarchy, materials, textures, cameras, lights and clips. OBJ is in world\n"
        "space; its materials and images go into files beside it. --time writes one still pose.",
        options, 1, 1};
    if (!cli_parse(&syntax, &argc, argv, exit_status))
        return false;
    s->input = argv[1];
    bool is_npy = scb_ends_with(s->output, ".npy");
    if (!is_npy && !scb_can_export(s->output))
        *exit_status =
            cli_usage_error(argv[0], "'%s' does not end in .glb, .obj or .npy", s->output);
    else if (s->table && !is_npy)
        *exit_status = cli_usage_error(argv[0], "--table needs a .npy output");
    else if (s->pose.animation && !s->has_time)
        *exit_status = cli_usage_error(argv[0], "--animation needs --time");
    else if (s->has_time && is_npy)
        *exit_status = cli_usage_error(argv[0], "--time needs a .glb or .obj output");
    else if (cli_same_file(s->input, s->output))
        *exit_status = cli_error("%s: refusing to overwrite the input", s->output);
    else
        *exit_status = cli_check_output(s->output);
    return *exit_status == CLI_SUCCESS;
}

static scb_status export_scene(const settings *s, const scb_scene *scene, scb_error *err)
{
    if (scb_ends_with(s->output, ".npy"))
        return table_export_npy(scene, s->table, s->output, err);
    scb_export_options options = {.flags = s->strict ? SCB_EXPORT_STRICT : 0,
                                  .thread_count = s->thread_count,
                                  .warning = cli_on_warning};
    if (s->scene != SCB_NONE) {
        options.flags |= SCB_EXPORT_SCENE_INDEX;
        options.scene_index = s->scene;
    }
    return scb_export(scene, s->output, &options, err);
}

static scb_status export_pose(const settings *s, const scb_scene *scene, scb_error *err)
{
    scb_build_options building = {.quality = SCB_QUALITY_FAST, .thread_count = s->thread_count};
    scb_scene *posed = NULL;
    scb_status status = scb_pose_scene(scene, &s->pose, &building, &posed, err);
    if (status == SCB_OK)
        status = export_scene(s, posed, err);
    scb_close(posed);
    return status;
}

int command_export(int argc, char **argv)
{
    settings s = {.scene = SCB_NONE};
    int exit_status = CLI_SUCCESS;
    if (!parse_arguments(argc, argv, &s, &exit_status))
        return exit_status;
    scb_error err;
    scb_scene *scene = NULL;
    if (scb_open(s.input, &(scb_open_options){.thread_count = s.thread_count}, &scene, &err) !=
        SCB_OK)
        return cli_report(s.input, &err);
    scb_status status = s.has_time ? export_pose(&s, scene, &err) : export_scene(&s, scene, &err);
    scb_close(scene);
    return status == SCB_OK ? CLI_SUCCESS : cli_report(NULL, &err);
}
