/* sceneblob render: a path tracer on the public API. The kernels are in render/. */
#include "cli.h"
#include "origin.h"
#include "render/denoise.h"
#include "render/exposure.h"
#include "render/picture.h"
#include "render/view.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>
#include <strings.h>

#define MAX_SIDE 8192
#define MAX_SAMPLES (1U << 20)
#define MAX_BOUNCES 256
#define MAX_STOPS 100
/* With fewer samples than this, the grain is smoothed. */
#define CLEAN_SAMPLES 128

typedef struct settings {
    const char *input;
    const char *output;
    const char *device;
    const char *scene;
    const char *camera;
    view_options view;
    double exposure_stops;
    uint32_t width;  /* With no height, the longer side. */
    uint32_t height; /* 0: by the camera's shape. */
    uint32_t samples;
    uint32_t bounces;
    uint32_t mode;
    uint32_t lighting;
    bool has_exposure;
    bool keeps_grain;
    bool json;
} settings;

/* Reads a number from 1 to MAX_SIDE, and moves *text past it. */
static bool parse_side(const char **text, uint32_t *side)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    *text = end;
    *side = (uint32_t)value;
    return value >= 1 && value <= MAX_SIDE;
}

static bool parse_size(const char *text, settings *s)
{
    if (!parse_side(&text, &s->width))
        return false;
    if (*text == 0)
        return true;
    return strchr("xX,", *text++) && parse_side(&text, &s->height) && *text == 0;
}

static int check_arguments(const char *command, const char *size, bool has_fov, settings *s)
{
    const view_options *view = &s->view;
    if (size && !parse_size(size, s))
        return cli_usage_error(command, "--size must be WIDTHxHEIGHT or one side, from 1 to %d",
                               MAX_SIDE);
    if (has_fov && !(view->fov_degrees > 0 && view->fov_degrees < 180))
        return cli_usage_error(command, "--fov must lie between 0 and 180 degrees");
    if (fabs(s->exposure_stops) > MAX_STOPS)
        return cli_usage_error(command, "--exposure must lie within %d stops of 0", MAX_STOPS);
    if (view->has_up && !isnormal(vector_length(view->up)))
        return cli_usage_error(command, "--up must be a direction");
    if (view->has_eye && view->has_target &&
        vector_length(vector_add(view->eye, -1, view->target)) == 0)
        return cli_usage_error(command, "--eye and --target must differ");
    if (s->camera && (view->has_eye || view->has_target))
        return cli_usage_error(command, "give either --camera, or --eye and --target");
    const char *extension = strrchr(s->output, '.');
    if (extension && !strchr(extension, '/') && strcasecmp(extension, ".png") != 0)
        return cli_usage_error(command, "render writes .png files, not '%s'", s->output);
    if (cli_same_file(s->input, s->output))
        return cli_error("%s: refusing to overwrite the input", s->output);
    return cli_check_output(s->output);
}

static bool parse_arguments(int argc, char **argv, settings *s, int *exit_status)
{
    const char *size = NULL;
    bool has_fov = false;
    view_options *view = &s->view;
    const cli_option options[] = {
        {"output", "FILE", "The PNG file to write", .text = &s->output, .letter = 'o',
         .required = true},
        {"size", "WxH", "Pixels, or one number for the longer side (default: 800)", .text = &size},
        {"samples", "N", "Paths for each pixel (default: 256 on a GPU, 8 or more on a CPU)",
         .integer = &s->samples, .min = 1, .max = MAX_SAMPLES},
        {"bounces", "N", "The most that a path scatters (default: 12)", .integer = &s->bounces,
         .max = MAX_BOUNCES},
        {"mode", "path|colour|normals|depth|instances|cost", "What to show (default: path)",
         .choice = &s->mode},
        {"scene", "NAME|N", "The scene to draw (default: the file's)", .text = &s->scene},
        {"camera", "NAME|N|auto", "The scene's camera to use (default: its first)",
         .text = &s->camera},
        {"eye", "X,Y,Z", "Where the camera stands", .numbers = view->eye.at,
         .given = &view->has_eye},
        {"target", "X,Y,Z", "What it looks at (default: the scene's centre)",
         .numbers = view->target.at, .given = &view->has_target},
        {"up", "X,Y,Z", "Which way is up (default: 0,1,0)", .numbers = view->up.at,
         .given = &view->has_up},
        {"fov", "DEGREES", "The vertical field of view", .numbers = &view->fov_degrees,
         .given = &has_fov},
        {"lighting", "auto|scene|studio", "The scene's lights, or a sky and a sun",
         .choice = &s->lighting},
        {"exposure", "STOPS", "Multiply radiance by 2^STOPS (default: metered)",
         .numbers = &s->exposure_stops, .given = &s->has_exposure},
        {"no-denoise", NULL, "Keep the grain of fewer than 128 samples", .flag = &s->keeps_grain},
        {"device", "cpu|gpu|N", DEVICE_OPTION_HELP, .text = &s->device},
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
    view->names_camera = s->camera;
    *exit_status = check_arguments(argv[0], size, has_fov, s);
    return *exit_status == CLI_SUCCESS;
}

/* Finds one of `count` rows from `first` on, by name or else by position. */
static bool find_row(const scb_scene *scene, uint32_t table, uint32_t first, uint32_t count,
                     const char *wanted, uint32_t *row)
{
    *row = scb_find_by_name(scene, table, wanted, first);
    if (*row - first < count)
        return true;
    char *end;
    unsigned long position = strtoul(wanted, &end, 10);
    *row = first + (uint32_t)position;
    if (isdigit((unsigned char)*wanted) && *end == 0 && position < count)
        return true;
    return !cli_error("there is no %s '%s'; there are %u, counted from 0",
                      table == SCB_TABLE_SCENES ? "scene" : "camera", wanted, count);
}

/* *out stays NULL if the camera is to be aimed. */
static bool find_camera(const scb_scene *scene, const scb_scene_record *record, const settings *s,
                        const scb_camera **out)
{
    if (s->camera ? strcmp(s->camera, "auto") == 0
                  : s->view.has_eye || s->view.has_target || record->camera_count == 0)
        return true;
    const scb_camera *cameras = scb_get_table(scene, SCB_TABLE_CAMERAS, NULL);
    uint32_t row = record->first_camera;
    if (s->camera &&
        !find_row(scene, SCB_TABLE_CAMERAS, row, record->camera_count, s->camera, &row))
        return false;
    *out = &cameras[row];
    return true;
}

static render_frame size_frame(const settings *s, const scb_cl_device *device,
                               const scb_camera *camera)
{
    render_frame frame = {.width = s->width,
                          .height = s->height,
                          .mode = s->mode,
                          .bounces = s->bounces,
                          .sample_count = s->samples};
    if (s->height == 0) {
        double shape = camera && camera->aspect_ratio > 0 ? camera->aspect_ratio : 4.0 / 3;
        frame.width = (uint32_t)fmax(1, round(s->width * fmin(shape, 1)));
        frame.height = (uint32_t)fmax(1, round(s->width / fmax(shape, 1)));
    }
    if (s->mode >= MODE_DEPTH)
        frame.sample_count = 1;
    else if (s->samples == 0 && s->mode != MODE_PATH)
        frame.sample_count = 4;
    else if (s->samples == 0)
        frame.sample_count = device->type & CL_DEVICE_TYPE_GPU ? 256
                             : device->compute_units < 8       ? 8
                                                               : 32;
    return frame;
}

static bool print_report(const tracer *t, const render_frame *frame, double exposure, double rays)
{
    json_t *report = json_pack("{s:s, s:i, s:i, s:i, s:s, s:f, s:I, s:f, s:f}", "device",
                               t->session->device.name, "width", (int)frame->width, "height",
                               (int)frame->height, "samples", (int)frame->sample_count, "lighting",
                               frame->studio ? "studio" : "scene", "exposure", log2(exposure),
                               "rays", (json_int_t)rays, "seconds", t->seconds, "mrays_per_second",
                               rays * 1e-6 / fmax(t->seconds, 1e-9));
    return cli_print_json(report) == CLI_SUCCESS;
}

/* Fills `rgb` and counts the rays. */
static bool draw(tracer *t, const render_frame *frame, const settings *s, double exposure,
                 uint8_t *rgb, double *rays)
{
    size_t count = (size_t)frame->width * frame->height;
    bool is_survey = frame->mode >= MODE_DEPTH;
    void *pixels = malloc(count * (is_survey ? sizeof(survey_pixel) : sizeof(film_pixel)));
    if (!pixels)
        return !cli_error("out of memory");
    bool ok = is_survey ? tracer_survey(t, frame, pixels) : tracer_render(t, frame, pixels);
    if (ok && is_survey) {
        paint_survey(frame, pixels, rgb);
        *rays = (double)count;
    } else if (ok) {
        if (frame->mode == MODE_PATH && frame->sample_count < CLEAN_SAMPLES && !s->keeps_grain)
            ok = denoise_film(frame, pixels, exposure) || !cli_error("out of memory");
        develop_film(frame, pixels, exposure, rgb);
        for (size_t i = 0; i < count; i++)
            *rays += ((const film_pixel *)pixels)[i].ray_count;
    }
    free(pixels);
    return ok;
}

static bool render(tracer *t, const settings *s, const scb_camera *camera)
{
    render_frame frame = size_frame(s, &t->session->device, camera);
    double exposure = 1;
    if (!choose_view(t, &s->view, camera, &frame) ||
        (s->mode == MODE_PATH && !choose_lighting(t, s->lighting, &frame, &exposure)))
        return false;
    if (s->has_exposure && s->mode == MODE_PATH)
        exposure = exp2(s->exposure_stops);
    /* The limit rises with the samples, so that the picture converges to the right one. */
    frame.brightest = (float)(1.5 * sqrt(frame.sample_count) / exposure);

    uint8_t *rgb = malloc((size_t)frame.width * frame.height * 3);
    if (!rgb)
        return !cli_error("out of memory");
    double rays = 0;
    bool ok = draw(t, &frame, s, exposure, rgb, &rays) && write_png(s->output, &frame, rgb);
    free(rgb);
    if (ok && s->json)
        return print_report(t, &frame, exposure, rays);
    if (ok)
        cli_note("%s: %ux%u, samples: %u, %.2f s on %s", s->output, frame.width, frame.height,
                 frame.sample_count, t->seconds, t->session->device.name);
    return ok;
}

/* May replace *scene. */
static bool choose_scene(scb_scene **scene, const settings *s, uint32_t *index)
{
    uint64_t count;
    scb_get_table(*scene, SCB_TABLE_SCENES, &count);
    *index = scb_default_scene(*scene);
    if (s->scene && !find_row(*scene, SCB_TABLE_SCENES, 0, (uint32_t)count, s->scene, index))
        return false;
    scb_error err;
    return origin_bring_near(scene, *index, &err) == SCB_OK || !cli_report(s->input, &err);
}

static bool render_scene(const scb_scene *scene, uint32_t index, const device_session *session,
                         const settings *s)
{
    const scb_scene_record *records = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    const scb_camera *camera = NULL;
    tracer t = {0};
    bool ok = find_camera(scene, &records[index], s, &camera) &&
              tracer_open(&t, scene, index, session) && render(&t, s, camera);
    tracer_close(&t);
    return ok;
}

int command_render(int argc, char **argv)
{
    settings s = {.width = 800, .bounces = 12};
    int exit_status = CLI_SUCCESS;
    if (!parse_arguments(argc, argv, &s, &exit_status))
        return exit_status;
    scb_scene *scene;
    scb_error err;
    if (scb_open(s.input, NULL, &scene, &err) != SCB_OK)
        return cli_report(s.input, &err);
    uint32_t index;
    device_session session;
    scb_status status = device_open(s.device, &session, &err);
    if (status == SCB_ERR_ARGUMENT)
        exit_status = cli_usage_error(argv[0], "%s", err.message);
    else if (status != SCB_OK)
        exit_status = cli_report(NULL, &err);
    else if (!choose_scene(&scene, &s, &index) || !render_scene(scene, index, &session, &s))
        exit_status = CLI_FAILURE;
    device_close(&session);
    scb_close(scene);
    return exit_status;
}
