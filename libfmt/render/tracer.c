#include "render/tracer.h"

#include "base/array.h"
#include "base/sizes.h"

#include <stdio.h>
#include <string.h>

/* A launch traces about this many paths for each compute unit: enough to fill the device, few
 * enough for a progress bar and a display's watchdog. */
#define PATHS_PER_UNIT 131072U
#define TILE_SIDE 8U

_Static_assert(MODE_PATH == SCB_RENDER_PATH, "the kernels know this mode by number");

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

static scb_status check(const tracer *t, cl_int code, const char *action)
{
    if (code == CL_SUCCESS)
        return SCB_OK;
    return scb_fail(t->err, SCB_ERR_OPENCL, "cannot %s: OpenCL error %d", action, code);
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

static scb_status build_program(tracer *t)
{
    uint64_t count;
    const scb_material *materials = scb_get_table(t->info.scene, SCB_TABLE_MATERIALS, &count);
    bool blending = tracer_is_general(t->info.device), thin_glass = blending;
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
        return scb_fail_memory(t->err);
    scb_cl_build_options options = {.compiler_options = flags, .source_name = "render"};
    scb_status status = scb_cl_build_program(t->gpu, source, &options, &t->program, t->err);
    free(source);
    return status;
}

static scb_status make_kernel(tracer *t, const char *name, cl_kernel *out)
{
    cl_int code;
    *out = clCreateKernel(t->program, name, &code);
    SCB_TRY(check(t, code, "create a kernel"));
    return scb_cl_set_scene_args(t->gpu, *out, 2, t->err);
}

tracer tracer_start(scb_cl_scene *gpu, const scb_render_options *options, scb_error *err)
{
    tracer t = {.gpu = gpu, .options = options, .err = err};
    scb_cl_get_info(gpu, &t.info);
    const scb_scene_record *records = scb_get_table(t.info.scene, SCB_TABLE_SCENES, NULL);
    t.record = &records[t.info.scene_index];
    return t;
}

scb_status tracer_build(tracer *t)
{
    tracer_report(t, "Compiling", 0);
    SCB_TRY(build_program(t));
    SCB_TRY(make_kernel(t, "trace_paths", &t->trace_paths));
    return make_kernel(t, "survey", &t->survey);
}

void tracer_end(tracer *t)
{
    if (t->survey)
        clReleaseKernel(t->survey);
    if (t->trace_paths)
        clReleaseKernel(t->trace_paths);
    if (t->program)
        clReleaseProgram(t->program);
}

void tracer_report(const tracer *t, const char *stage, float fraction)
{
    if (t->options->progress)
        t->options->progress(t->options->user, stage, fraction);
}

/* 0 if the queue has no profiling. */
static cl_ulong time_of(cl_event event, cl_profiling_info moment)
{
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL);
    return nanoseconds;
}

static scb_status launch(tracer *t, cl_kernel kernel, const render_frame *frame, cl_mem pixels)
{
    size_t tile[2] = {TILE_SIDE, TILE_SIDE};
    size_t size[2] = {scb_round_up(frame->width, TILE_SIDE),
                      scb_round_up(frame->height, TILE_SIDE)};
    cl_event event = NULL;
    cl_int code = clSetKernelArg(kernel, 0, sizeof *frame, frame);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(kernel, 1, sizeof(cl_mem), &pixels);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(t->info.queue, kernel, 2, NULL, size, tile, 0, NULL, &event);
    SCB_TRY(check(t, code, "start a kernel"));
    code = clWaitForEvents(1, &event);
    t->seconds += 1e-9 * (double)(time_of(event, CL_PROFILING_COMMAND_END) -
                                  time_of(event, CL_PROFILING_COMMAND_START));
    clReleaseEvent(event);
    return check(t, code, "finish a kernel");
}

/* Runs the frame's samples in as many launches as they need. */
static scb_status run_samples(tracer *t, cl_kernel kernel, render_frame frame, cl_mem pixels)
{
    uint32_t total = frame.sample_count;
    uint64_t paths = (uint64_t)t->info.device->compute_units * PATHS_PER_UNIT;
    uint64_t per_launch = 1 + paths / ((uint64_t)frame.width * frame.height);
    t->seconds = 0;
    for (uint32_t done = 0; done < total; done += frame.sample_count) {
        if (per_launch < total)
            tracer_report(t, "Rendering", (float)done / (float)total);
        frame.first_sample = done;
        frame.sample_count = (uint32_t)scb_smaller(total - done, per_launch);
        SCB_TRY(launch(t, kernel, &frame, pixels));
    }
    return SCB_OK;
}

static scb_status make_pixels(tracer *t, cl_kernel kernel, const render_frame *frame,
                              size_t pixel_bytes, void **out)
{
    size_t size_bytes = (size_t)frame->width * frame->height * pixel_bytes;
    if (size_bytes > t->info.device->max_buffer_bytes)
        return scb_fail(t->err, SCB_ERR_LIMIT,
                        "a picture of %ux%u needs a buffer of %zu MiB, past the device's limit",
                        frame->width, frame->height, size_bytes >> 20);
    cl_context context = NULL;
    cl_int code =
        clGetCommandQueueInfo(t->info.queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    SCB_TRY(check(t, code, "find the context"));
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size_bytes, NULL, &code);
    SCB_TRY(check(t, code, "allocate the picture"));
    void *pixels = scb_allocate(size_bytes, 1);
    scb_status status = pixels ? run_samples(t, kernel, *frame, buffer) : scb_fail_memory(t->err);
    if (status == SCB_OK) {
        code = clEnqueueReadBuffer(t->info.queue, buffer, CL_TRUE, 0, size_bytes, pixels, 0, NULL,
                                   NULL);
        status = check(t, code, "read the picture");
    }
    clReleaseMemObject(buffer);
    if (status == SCB_OK)
        *out = pixels;
    else
        free(pixels);
    return status;
}

scb_status tracer_survey(tracer *t, const render_frame *frame, survey_pixel **out)
{
    render_frame once = *frame;
    once.sample_count = 1;
    return make_pixels(t, t->survey, &once, sizeof **out, (void **)out);
}

scb_status tracer_render(tracer *t, const render_frame *frame, film_pixel **out)
{
    return make_pixels(t, t->trace_paths, frame, sizeof **out, (void **)out);
}
