/* sceneblob render: draws a scene into a PNG, EXR or PFM file. */
#include "base/affine.h"
#include "base/error.h"
#include "base/text.h"
#include "cli.h"
#include "device.h"

#include <sceneblob/animation.h>
#include <sceneblob/render.h>

#include <ctype.h>
#include <jansson.h>
#include <string.h>

enum { MAX_FRAMES = 1000000 };

typedef struct settings {
    const char *input;
    const char *output;
    const char *size;
    scb_render_options render;
    uint32_t frame_count;
    double frames_per_second;
    bool has_time;
    bool has_shutter;
    bool has_fps;
    bool has_eye;
    bool has_target;
    bool has_up;
    bool has_fov;
    bool has_bounces;
    bool has_exposure;
    bool keeps_grain;
    bool json;
} settings;

/* Reads a number from 1 to the longest side, and moves *text past it. */
static bool parse_side(const char **text, uint32_t *side)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    *text = end;
    *side = (uint32_t)value;
    return value >= 1 && value <= SCB_RENDER_MAX_SIDE;
}

static bool parse_size(const char *text, scb_render_options *render)
{
    if (!parse_side(&text, &render->width))
        return false;
    if (*text == 0)
        return true;
    return strchr("xX,", *text++) && parse_side(&text, &render->height) && *text == 0;
}

static bool holds_floats(const char *path)
{
    return scb_ends_with(path, ".exr") || scb_ends_with(path, ".pfm");
}

static const char *time_fault(const settings *s)
{
    if ((s->render.animation || s->has_shutter) && !s->has_time && !s->frame_count)
        return "--animation and --shutter need --time or --frames";
    if (s->has_fps && !(s->frame_count && s->frames_per_second > 0))
        return "--fps needs --frames, and must be positive";
    return s->render.shutter_seconds < 0 ? "--shutter cannot be negative" : NULL;
}

static int check_arguments(const char *command, settings *s)
{
    scb_render_options *render = &s->render;
    const double *eye = render->eye, *target = render->target;
    if (time_fault(s))
        return cli_usage_error(command, "%s", time_fault(s));
    if (s->size && !parse_size(s->size, render))
        return cli_usage_error(command, "--size must be WIDTHxHEIGHT or one side, from 1 to %u",
                               SCB_RENDER_MAX_SIDE);
    if (s->has_fov && !(render->fov_degrees > 0 && render->fov_degrees < 180))
        return cli_usage_error(command, "--fov must lie between 0 and 180 degrees");
    if (fabs(render->exposure_stops) > SCB_RENDER_MAX_STOPS)
        return cli_usage_error(command, "--exposure must lie within %d stops of 0",
                               SCB_RENDER_MAX_STOPS);
    if (s->has_up && !isnormal(scb_dot(render->up, render->up)))
        return cli_usage_error(command, "--up must be a direction");
    if (s->has_eye && s->has_target && eye[0] == target[0] && eye[1] == target[1] &&
        eye[2] == target[2])
        return cli_usage_error(command, "--eye and --target must differ");
    if (render->camera && (s->has_eye || s->has_target))
        return cli_usage_error(command, "give either --camera, or --eye and --target");
    const char *extension = strrchr(s->output, '.');
    if (extension && !strchr(extension, '/') && !scb_ends_with(extension, ".png") &&
        !holds_floats(extension))
        return cli_usage_error(command, "render writes .png, .exr or .pfm files, not '%s'",
                               s->output);
    if (cli_same_file(s->input, s->output))
        return cli_error("%s: refusing to overwrite the input", s->output);
    return cli_check_output(s->output);
}

static bool parse_arguments(int argc, char **argv, settings *s, int *exit_status)
{
    scb_render_options *render = &s->render;
    const cli_option options[] = {
        {"output", "FILE", "The file to write: .png, or linear floats in .exr or .pfm",
         .text = &s->output, .letter = 'o', .required = true},
        {"size", "WxH", "Pixels, or one number for the longer side (default: 800)",
         .text = &s->size},
        {"samples", "N", "Paths for each pixel (default: 256 on a GPU, 8 or more on a CPU)",
         .integer = &render->samples, .min = 1, .max = SCB_RENDER_MAX_SAMPLES},
        {"bounces", "N", "The most that a path scatters (default: 12)", .integer = &render->bounces,
         .max = SCB_RENDER_MAX_BOUNCES, .given = &s->has_bounces},
        {"mode", "path|colour|normals|depth|instances|cost", "What to show (default: path)",
         .choice = &render->mode},
        {"scene", "NAME|N", "The scene to draw (default: the file's)", .text = &render->scene},
        {"camera", "NAME|N|auto", "The scene's camera to use (default: the first)",
         .text = &render->camera},
        {"eye", "X,Y,Z", "Where the camera stands", .numbers = render->eye, .given = &s->has_eye},
        {"target", "X,Y,Z", "What the camera looks at (default: the scene's centre)",
         .numbers = render->target, .given = &s->has_target},
        {"up", "X,Y,Z", "Which way is up (default: the scene's up axis, else 0,1,0)",
         .numbers = render->up, .given = &s->has_up},
        {"fov", "DEGREES", "The vertical field of view", .numbers = &render->fov_degrees,
         .given = &s->has_fov},
        {"lighting", "auto|scene|studio", "The scene's lights, or a sky and a sun",
         .choice = &render->lighting},
        {"exposure", "STOPS", "Multiply radiance by 2^STOPS (default: metered)",
         .numbers = &render->exposure_stops, .given = &s->has_exposure},
        CLI_POSE_OPTIONS(&render->time, &s->has_time, &render->animation),
        {"frames", "N", "Write OUT.0000.png and so on, from --time or the clip's start",
         .integer = &s->frame_count, .min = 1, .max = MAX_FRAMES},
        {"fps", "RATE", "Frames in a second (default: they span the clip)",
         .numbers = &s->frames_per_second, .given = &s->has_fps},
        {"shutter", "SECONDS", "Blur the motion over this long from a picture's time",
         .numbers = &render->shutter_seconds, .given = &s->has_shutter},
        {"no-denoise", NULL, "Keep the grain of fewer than 128 samples", .flag = &s->keeps_grain},
        {"device", "cpu|gpu|N", DEVICE_OPTION_HELP, .text = &render->device},
        {"json", NULL, "Print the settings used and the speed", .flag = &s->json},
        {0}};
    const cli_syntax syntax = {
        "FILE -o OUT.png [OPTION]...",
        "Draws a scene with a path tracer. Where the scene has no camera or no light, it is\n"
        "framed and lit for you. Points are in the source's coordinates.",
        options, 1, 1};
    if (!cli_parse(&syntax, &argc, argv, exit_status))
        return false;
    s->input = argv[1];
    *exit_status = check_arguments(argv[0], s);
    return *exit_status == CLI_SUCCESS;
}

/* The command passes over options that do not apply to the mode, which the library refuses. */
static scb_render_options options_for_mode(const settings *s)
{
    scb_render_options render = s->render;
    render.flags = (s->has_eye ? SCB_RENDER_EYE : 0U) | (s->has_target ? SCB_RENDER_TARGET : 0U);
    render.flags |= holds_floats(s->output) ? SCB_RENDER_LINEAR : 0U;
    if (render.mode == SCB_RENDER_PATH) {
        render.flags |= (s->has_bounces ? SCB_RENDER_BOUNCES : 0U) |
                        (s->has_exposure ? SCB_RENDER_EXPOSURE : 0U) |
                        (s->keeps_grain || holds_floats(s->output) ? SCB_RENDER_NO_DENOISE : 0U);
    } else {
        render.lighting = render.bounces = 0;
        render.exposure_stops = 0;
    }
    if (render.mode >= SCB_RENDER_DEPTH) {
        render.samples = 0;
        render.shutter_seconds = 0;
    }
    render.flags |= s->has_time || s->frame_count ? SCB_RENDER_TIME : 0U;
    return render;
}

/* Puts the frame's number before the output's extension. */
static scb_status save_frame(void *user, uint32_t index, const scb_picture *picture, scb_error *err)
{
    const char *output = ((const settings *)user)->output, *extension = strrchr(output, '.');
    if (!extension || strchr(extension, '/'))
        extension = output + strlen(output);
    size_t size_bytes = strlen(output) + sizeof ".4294967295";
    char *path = malloc(size_bytes);
    if (!path)
        return scb_fail_memory(err);
    snprintf(path, size_bytes, "%.*s.%04u%s", (int)(extension - output), output, index, extension);
    scb_status status = scb_save_picture(picture, path, err);
    free(path);
    return status;
}

static scb_status plan_frames(const settings *s, const scb_scene *scene,
                              scb_render_options *options, scb_error *err)
{
    double start, end;
    SCB_TRY(scb_get_animation_span(scene, options->animation, &start, &end, err));
    options->time = s->has_time ? options->time : start;
    options->frame_count = s->frame_count;
    options->frame_seconds =
        s->has_fps ? 1 / s->frames_per_second : fmax(end - options->time, 0) / s->frame_count;
    options->frame = save_frame;
    options->user = (void *)s;
    if (options->frame_seconds == 0 && s->frame_count > 1)
        cli_warning("nothing moves from %g s on, so all frames are the same", options->time);
    return SCB_OK;
}

static int print_report(const settings *s, const scb_picture *picture)
{
    double seconds = picture->device_seconds;
    if (!s->json && s->frame_count) {
        cli_note("%u frames of %ux%u, samples: %u, the last %.2f s on %s", s->frame_count,
                 picture->width, picture->height, picture->samples, seconds, picture->device);
        return CLI_SUCCESS;
    }
    if (!s->json) {
        cli_note("%s: %ux%u, samples: %u, %.2f s on %s", s->output, picture->width, picture->height,
                 picture->samples, seconds, picture->device);
        return CLI_SUCCESS;
    }
    return cli_print_json(json_pack(
        "{s:s, s:i, s:i, s:i, s:s, s:f, s:I, s:f, s:f}", "device", picture->device, "width",
        (int)picture->width, "height", (int)picture->height, "samples", (int)picture->samples,
        "lighting", picture->lighting == SCB_LIGHTING_STUDIO ? "studio" : "scene", "exposure",
        picture->exposure_stops, "rays", (json_int_t)picture->ray_count, "seconds", seconds,
        "mrays_per_second", (double)picture->ray_count * 1e-6 / fmax(seconds, 1e-9)));
}

static int render_scene(const char *command, const settings *s, const scb_scene *scene)
{
    scb_render_options options = options_for_mode(s);
    scb_cl_device device;
    scb_picture picture;
    scb_error err;
    if (device_choose(options.device, &device, &err) == SCB_ERR_ARGUMENT)
        return cli_usage_error(command, "%s", err.message);
    if (s->frame_count && plan_frames(s, scene, &options, &err) != SCB_OK)
        return cli_report(s->input, &err);
    scb_status status = scb_render(scene, &options, &picture, &err);
    if (status == SCB_OK && !s->frame_count)
        status = scb_save_picture(&picture, s->output, &err);
    int exit_status = status == SCB_OK ? print_report(s, &picture) : cli_report(NULL, &err);
    scb_free_picture(&picture);
    return exit_status;
}

int command_render(int argc, char **argv)
{
    settings s = {.render = {.device = getenv("SCENEBLOB_DEVICE"),
                             .warning = cli_on_warning,
                             .progress = cli_on_progress}};
    int exit_status = CLI_SUCCESS;
    if (!parse_arguments(argc, argv, &s, &exit_status))
        return exit_status;
    scb_scene *scene;
    scb_error err;
    if (scb_open(s.input, NULL, &scene, &err) != SCB_OK)
        return cli_report(s.input, &err);
    exit_status = render_scene(argv[0], &s, scene);
    scb_close(scene);
    return exit_status;
}
