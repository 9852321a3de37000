/* sceneblob trace: a scene and a .npy file of rays in, a .npy file of results out. */
#include "base/error.h"
#include "base/os.h"
#include "cli.h"
#include "device.h"
#include "trace/trace.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REPEATS = 10000 };

typedef struct trace_run {
    trace_job job;
    bool takes_points;
    npy_array input;
    device_session session;
    double load_seconds;
    double device_seconds[MAX_REPEATS];
} trace_run;

static bool parse_mask(const char *text, uint32_t *out)
{
    bool is_hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    char *end;
    unsigned long long value = strtoull(text, &end, is_hex ? 16 : 10);
    *out = (uint32_t)value;
    return isdigit((unsigned char)text[0]) && *end == '\0' && value <= UINT32_MAX;
}

static bool parse_arguments(int argc, char **argv, trace_settings *s, int *exit_status)
{
    const char *mask = NULL, *fields = NULL;
    bool has_scene = false;
    const cli_option options[] = {
        {"output", "FILE", "The .npy file to write", .text = &s->output_path, .letter = 'o'},
        {"any", NULL, "Write one bool for each ray: whether it hits anything", .flag = &s->any},
        {"all", NULL, "Write every hit, in order, each with the number of its ray",
         .flag = &s->all},
        {"closest-point", NULL, "Take points, and write the nearest point of the scene",
         .flag = &s->closest_point},
        {"inside", NULL, "Take points, and write one bool each: whether a solid holds it",
         .flag = &s->inside},
        {"signed-distance", NULL, "Take points, and write each one's distance, negative inside",
         .flag = &s->signed_distance},
        {"even-odd", NULL, "To tell inside: count surfaces, whichever way they face",
         .flag = &s->even_odd},
        {"fields", "LIST", "Add to each hit some of the fields named above", .text = &fields},
        {"mask", "BITS", "See only instances that share a bit with this, such as 6 or 0xff00",
         .text = &mask},
        {"scene", "N", "The scene of the file, from 0 (default: the file's default)",
         .integer = &s->load.scene_index, .given = &has_scene},
        CLI_POSE_OPTIONS(&s->pose.time, &s->has_time, &s->pose.animation),
        {"device", "cpu|gpu|N", DEVICE_OPTION_HELP, .text = &s->device},
        {"leaf-cache", "auto|on|off", "Spend device memory on speed (auto: on discrete GPUs)",
         .choice = &s->load.leaf_cache},
        {"repeat", "N", "Trace N times, and report the median speed", .integer = &s->repeat_count,
         .min = 1, .max = MAX_REPEATS},
        {"json", NULL, "Print the device and the timings as JSON; -o may be left out",
         .flag = &s->json},
        {0}};
    const cli_syntax syntax = {
        "FILE RAYS.npy -o HITS.npy [OPTION]...",
        "Rays are float32 or float64 rows of 'ox oy oz tmin dx dy dz tmax' or 'ox oy oz dx dy "
        "dz',\n"
        "in the source's coordinates. Hits are records of t, u, v, triangle and placement; a miss\n"
        "has infinite t. Points are rows of 'x y z' or 'x y z max_distance'.\n"
        "--fields takes normal, material, face and user_id ('all' stands for these four), and\n"
        "position, instance, mesh, vertices, shading_normal, colour and uv.",
        options, 2, 2};
    if (!cli_parse(&syntax, &argc, argv, exit_status))
        return false;
    s->scene_path = argv[1];
    s->input_path = argv[2];
    s->load.flags |= s->has_time ? SCB_CL_LOAD_NO_BAKING : SCB_CL_LOAD_NO_MOTION;
    s->load.flags |= has_scene ? SCB_CL_LOAD_SCENE_INDEX : 0;
    if (mask && !parse_mask(mask, &s->mask))
        *exit_status = cli_usage_error(argv[0], "--mask takes a 32-bit number, not '%s'", mask);
    else if (s->any + s->all + s->closest_point + s->inside + s->signed_distance > 1)
        *exit_status = cli_usage_error(
            argv[0], "give one of --any, --all, --closest-point, --inside and --signed-distance");
    else if (s->even_odd && !s->inside && !s->signed_distance)
        *exit_status = cli_usage_error(argv[0], "--even-odd needs --inside or --signed-distance");
    else if (fields && (s->any || s->inside || s->signed_distance))
        *exit_status = cli_usage_error(
            argv[0],
            "--fields needs hits, which --any, --inside and --signed-distance do not write");
    else if (fields && !trace_parse_fields(fields, &s->fields))
        *exit_status = cli_usage_error(
            argv[0], "--fields takes names of fields, with commas between them; not '%s'", fields);
    else if (s->pose.animation && !s->has_time)
        *exit_status = cli_usage_error(argv[0], "--animation needs --time");
    else if (!s->output_path && !s->json)
        *exit_status = cli_usage_error(argv[0], "-o is required");
    else if (s->output_path && (cli_same_file(s->output_path, s->scene_path) ||
                                cli_same_file(s->output_path, s->input_path)))
        *exit_status = cli_error("%s: refusing to overwrite an input", s->output_path);
    else if (s->output_path)
        *exit_status = cli_check_output_kind(
            s->output_path, &(cli_file_kind){"a .npy file", ".npy", .start = "\x93NUMPY"});
    return *exit_status == CLI_SUCCESS;
}

static int refuse_shape(const trace_run *run)
{
    char shape[NPY_MAX_RANK * 24] = "";
    for (uint32_t axis = 0; axis < run->input.rank; axis++)
        snprintf(shape + strlen(shape), sizeof shape - strlen(shape), "%s%" PRIu64,
                 axis ? ", " : "", run->input.shape[axis]);
    return cli_error("%s: the shape is (%s), but %s", run->job.settings->input_path, shape,
                     run->takes_points ? "points need (N, 3) or (N, 4)"
                                       : "rays need (N, 8) or (N, 6)");
}

static scb_cl_input column(const npy_array *input, uint32_t width, uint32_t first)
{
    return (scb_cl_input){.data = (const char *)input->data + (size_t)first * input->item_bytes,
                          .stride_bytes = (int64_t)width * input->item_bytes,
                          .type = npy_type(input) == SCB_TYPE_F64 ? SCB_FLOAT64 : SCB_FLOAT32};
}

static void find_columns(const npy_array *input, uint32_t width, scb_cl_arrays *rows)
{
    rows->origins = column(input, width, 0);
    if (width >= 6)
        rows->directions = column(input, width, width / 2);
    if (width == 8)
        rows->tmin = column(input, width, 3);
    if (width == 4 || width == 8)
        rows->tmax = column(input, width, width - 1);
}

static int read_input(trace_run *run)
{
    const trace_settings *s = run->job.settings;
    const npy_array *input = &run->input;
    scb_error err;
    if (npy_read(s->input_path, &run->input, &err) != SCB_OK ||
        npy_widen(&run->input, &err) != SCB_OK)
        return cli_report(NULL, &err);
    uint32_t type = npy_type(input);
    if (type != SCB_TYPE_F32 && type != SCB_TYPE_F64)
        return cli_error("%s: the dtype must be a float or an integer", s->input_path);
    uint64_t width = input->rank >= 1 ? input->shape[input->rank - 1] : 0;
    if (run->takes_points ? width != 3 && width != 4 : width != 8 && width != 6)
        return refuse_shape(run);

    scb_cl_arrays *rows = &run->job.rows;
    *rows = (scb_cl_arrays){.count = 1, .flags = SCB_CL_USE_MASK, .mask = s->mask};
    find_columns(input, (uint32_t)width, rows);
    run->job.output.rank = input->rank - 1;
    for (uint32_t axis = 0; axis + 1 < input->rank; axis++) {
        run->job.output.shape[axis] = input->shape[axis];
        rows->count *= input->shape[axis];
    }
    return CLI_SUCCESS;
}

static int load_scene(trace_run *run)
{
    trace_job *job = &run->job;
    const trace_settings *s = job->settings;
    scb_error err;
    double start = scb_os_seconds();
    scb_open_options options = {.flags = SCB_OPEN_CHECK_ON_USE};
    if (scb_open(s->scene_path, &options, &job->scene, &err) != SCB_OK)
        return cli_report(s->scene_path, &err);
    run->load_seconds = scb_os_seconds() - start;

    if (device_open(s->device, &run->session, &err) != SCB_OK)
        return err.status == SCB_ERR_ARGUMENT ? cli_usage_error("trace", "%s", err.message)
                                              : cli_report(NULL, &err);
    if (!s->device && !s->json)
        cli_note("tracing on %s", run->session.device.name);

    start = scb_os_seconds();
    if (scb_cl_load(job->scene, run->session.queue, &s->load, &job->gpu, &err) != SCB_OK)
        return cli_report(s->scene_path, &err);
    run->load_seconds += scb_os_seconds() - start;
    if (s->has_time && scb_cl_pose(job->gpu, &s->pose, &err) != SCB_OK)
        return cli_report(s->scene_path, &err);
    return CLI_SUCCESS;
}

static int compare_seconds(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static int report_speed(trace_run *run)
{
    const trace_settings *s = run->job.settings;
    double *times = run->device_seconds;
    qsort(times, s->repeat_count, sizeof *times, compare_seconds);
    double median = (times[(s->repeat_count - 1) / 2] + times[s->repeat_count / 2]) / 2;
    double speed = median > 0 ? (double)run->job.rows.count / median * 1e-6 : 0;
    scb_cl_info info;
    scb_cl_get_info(run->job.gpu, &info);
    double load_seconds = run->load_seconds + info.leaf_cache_seconds;
    if (!s->json) {
        printf("load %.3g s, %.4g Mrays/s\n", load_seconds, speed);
        return CLI_SUCCESS;
    }
    json_t *report = json_pack(
        "{ss sf sf sI sI sI}", "device", run->session.device.name, "load_seconds", load_seconds,
        "mrays_per_second", speed, "rays", (json_int_t)run->job.rows.count, "repeat",
        (json_int_t)s->repeat_count, "device_bytes", (json_int_t)info.device_bytes);
    return cli_print_json(report);
}

static int trace(trace_run *run)
{
    trace_job *job = &run->job;
    const trace_settings *s = job->settings;
    scb_error err;
    bool is_timed = s->json || s->repeat_count > 1;
    for (uint32_t i = 0; i < s->repeat_count; i++) {
        job->rows.device_seconds = is_timed ? &run->device_seconds[i] : NULL;
        if (trace_run_query(job, &err) != SCB_OK)
            return cli_report(NULL, &err);
    }
    if (s->output_path && npy_write(s->output_path, &job->output, &err) != SCB_OK)
        return cli_report(NULL, &err);
    return is_timed ? report_speed(run) : CLI_SUCCESS;
}

int command_trace(int argc, char **argv)
{
    trace_settings s = {.mask = SCB_MASK_ALL, .repeat_count = 1};
    int status = CLI_SUCCESS;
    if (!parse_arguments(argc, argv, &s, &status))
        return status;
    trace_run run = {.job = {.settings = &s},
                     .takes_points = s.closest_point || s.inside || s.signed_distance};
    status = read_input(&run);
    if (status == CLI_SUCCESS)
        status = load_scene(&run);
    if (status == CLI_SUCCESS)
        status = trace(&run);
    free((void *)run.job.output.data);
    scb_cl_unload(run.job.gpu);
    scb_close(run.job.scene);
    device_close(&run.session);
    npy_close(&run.input);
    return status;
}
