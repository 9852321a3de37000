#include "render/tracer.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* A launch traces about this many paths for each compute unit: enough to fill the device, few
 * enough for a progress bar and a display's watchdog. */
#define PATHS_PER_UNIT 131072U
#define TILE_SIDE 8U

static const char *const source_files[] = {
    (const char[]){
#include "libfmt/render/frame.h.inc"
    },
    "#define SCB_COUNT_STEPS\n#define SCB_FILTER is_covered\n#include \"sceneblob.cl\"\n",
    (const char[]){
#include "libfmt/render/random.cl.inc"
    },
    (const char[]){
#include "libfmt/render/scatter.cl.inc"
    },
    (const char[]){
#include "libfmt/render/visibility.cl.inc"
    },
    (const char[]){
#include "libfmt/render/lighting.cl.inc"
    },
    (const char[]){
#include "libfmt/render/path.cl.inc"
    }};

static bool succeeded(scb_status status, const scb_error *err)
{
    if (status != SCB_OK)
        cli_report(NULL, err);
    return status == SCB_OK;
}

static bool cl_succeeded(cl_int code, const char *action)
{
    if (code != CL_SUCCESS)
        cli_error("cannot %s: OpenCL error %d", action, code);
    return code == CL_SUCCESS;
}

static char *join_source(void)
{
    size_t file_count = sizeof source_files / sizeof *source_files;
    size_t size_bytes = 1;
    for (size_t i = 0; i < file_count; i++)
        size_bytes += strlen(source_files[i]);
    char *source = malloc(size_bytes);
    char *end = source;
    for (size_t i = 0; source && i < file_count; i++)
        end = stpcpy(end, source_files[i]);
    return source;
}

/* On a CPU, compiling takes longer than a picture and unused features cost little, so one program
 * that the driver caches serves all scenes. */
static bool is_general(const tracer *t)
{
    return t->session->device.type & CL_DEVICE_TYPE_CPU;
}

static bool build_program(tracer *t)
{
    uint64_t count;
    const scb_material *materials = scb_get_table(t->scene, SCB_TABLE_MATERIALS, &count);
    bool blending = is_general(t), thin_glass = is_general(t);
    for (uint64_t i = 0; i < count; i++) {
        blending |= materials[i].alpha_mode == SCB_ALPHA_BLEND;
        thin_glass |= materials[i].transmission > 0 && !(materials[i].flags & SCB_MATERIAL_SOLID);
    }
    /* On NVIDIA, room for more warps is worth a few spilled registers. */
    bool is_nvidia = strstr(scb_cl_compiler_options(t->gpu), "SCB_PTX");
    char flags[100];
    snprintf(flags, sizeof flags, "-cl-fast-relaxed-math -DHAS_BLENDING=%d -DHAS_THIN_GLASS=%d%s",
             blending, thin_glass, is_nvidia ? " -cl-nv-maxrregcount=96" : "");
    char *source = join_source();
    if (!source)
        return !cli_error("out of memory");
    scb_cl_build_options options = {.compiler_options = flags, .source_name = "render"};
    scb_error err;
    scb_status status = scb_cl_build_program(t->gpu, source, &options, &t->program, &err);
    free(source);
    return succeeded(status, &err);
}

static bool make_kernel(tracer *t, const char *name, cl_kernel *out)
{
    cl_int code;
    scb_error err;
    *out = clCreateKernel(t->program, name, &code);
    return cl_succeeded(code, "create a kernel") &&
           succeeded(scb_cl_set_scene_args(t->gpu, *out, 2, &err), &err);
}

bool tracer_open(tracer *t, const scb_scene *scene, uint32_t scene_index,
                 const device_session *session)
{
    const scb_scene_record *records = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    *t = (tracer){.scene = scene, .record = &records[scene_index], .session = session};
    scb_cl_load_options options = {.flags = SCB_CL_LOAD_SCENE_INDEX, .scene_index = scene_index};
    if (is_general(t))
        options.extra_features = SCB_FEATURE_LINKS | SCB_FEATURE_CUTOUTS;
    scb_error err;
    if (!succeeded(scb_cl_load(scene, session->queue, &options, &t->gpu, &err), &err))
        return false;
    scb_cl_get_info(t->gpu, &t->info);
    cli_on_progress(NULL, "Compiling", 0);
    return build_program(t) && make_kernel(t, "trace_paths", &t->trace_paths) &&
           make_kernel(t, "survey", &t->survey);
}

void tracer_close(tracer *t)
{
    if (t->survey)
        clReleaseKernel(t->survey);
    if (t->trace_paths)
        clReleaseKernel(t->trace_paths);
    if (t->program)
        clReleaseProgram(t->program);
    scb_cl_unload(t->gpu);
}

static bool add_time(tracer *t, cl_event event)
{
    cl_ulong start = 0, end = 0;
    cl_int code = clWaitForEvents(1, &event);
    if (code == CL_SUCCESS)
        code =
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(event);
    t->seconds += (double)(end - start) * 1e-9;
    return cl_succeeded(code, "finish a kernel");
}

static bool launch(tracer *t, cl_kernel kernel, const render_frame *frame, cl_mem pixels)
{
    size_t tile[2] = {TILE_SIDE, TILE_SIDE};
    size_t size[2] = {(frame->width + TILE_SIDE - 1) & ~(TILE_SIDE - 1),
                      (frame->height + TILE_SIDE - 1) & ~(TILE_SIDE - 1)};
    cl_event event = NULL;
    cl_int code = clSetKernelArg(kernel, 0, sizeof *frame, frame);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(kernel, 1, sizeof(cl_mem), &pixels);
    if (code == CL_SUCCESS)
        code =
            clEnqueueNDRangeKernel(t->session->queue, kernel, 2, NULL, size, tile, 0, NULL, &event);
    return cl_succeeded(code, "start a kernel") && add_time(t, event);
}

/* Runs the frame's samples in as many launches as they need, and reads the pixels. */
static bool make_picture(tracer *t, cl_kernel kernel, render_frame frame, size_t pixel_bytes,
                         void *out)
{
    size_t pixel_count = (size_t)frame.width * frame.height;
    size_t size_bytes = pixel_count * pixel_bytes;
    cl_int code;
    cl_mem pixels = clCreateBuffer(t->session->context, CL_MEM_READ_WRITE, size_bytes, NULL, &code);
    if (!cl_succeeded(code, "allocate the picture"))
        return false;

    uint32_t total = frame.sample_count;
    uint64_t batch = 1 + (uint64_t)t->session->device.compute_units * PATHS_PER_UNIT / pixel_count;
    bool ok = true;
    t->seconds = 0;
    for (frame.first_sample = 0; ok && frame.first_sample < total;
         frame.first_sample += frame.sample_count) {
        if (batch < total)
            cli_on_progress(NULL, "Rendering", (float)frame.first_sample / (float)total);
        uint32_t left = total - frame.first_sample;
        frame.sample_count = left < batch ? left : (uint32_t)batch;
        ok = launch(t, kernel, &frame, pixels);
    }
    ok = ok && cl_succeeded(clEnqueueReadBuffer(t->session->queue, pixels, CL_TRUE, 0, size_bytes,
                                                out, 0, NULL, NULL),
                            "read the picture");
    clReleaseMemObject(pixels);
    return ok;
}

bool tracer_survey(tracer *t, const render_frame *frame, survey_pixel *out)
{
    render_frame once = *frame;
    once.sample_count = 1;
    return make_picture(t, t->survey, once, sizeof *out, out);
}

bool tracer_render(tracer *t, const render_frame *frame, film_pixel *out)
{
    return make_picture(t, t->trace_paths, *frame, sizeof *out, out);
}
