/* Building the renderer's kernels, with only the code that the scene and the mode need. */
#include "base/parallel.h"
#include "render/tracer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(MODE_PATH == SCB_RENDER_PATH && MODE_SURVEY == SCB_RENDER_DEPTH,
               "the kernels know these modes by number");

static const char frame_source[] = {
#include "libfmt/render/frame.h.inc"
};
static const char random_source[] = {
#include "libfmt/render/random.cl.inc"
};
static const char wave_source[] = {
#include "libfmt/render/wave.cl.inc"
};
static const char film_source[] = {
#include "libfmt/render/film.cl.inc"
};
static const char visibility_source[] = {
#include "libfmt/render/visibility.cl.inc"
};
static const char lighting_source[] = {
#include "libfmt/render/lighting.cl.inc"
};
static const char path_source[] = {
#include "libfmt/render/path.cl.inc"
};
static const char library_source[] = "#define SCB_COUNT_STEPS\n#include \"sceneblob.cl\"\n";

/* The first suits nearly every scene, so it is mostly cached. Some drivers build both at once. */
enum { SOURCE_COUNT = 6 };
static const char *const sources[PROGRAM_COUNT][SOURCE_COUNT] = {
    [SEEING] = {frame_source, library_source, random_source, wave_source, film_source,
                visibility_source},
    [SHADING] = {frame_source, library_source, random_source, wave_source, lighting_source,
                 path_source}};

static const char *const kernel_names[KERNEL_COUNT] = {[START_PATHS] = "start_paths",
                                                       [SEE_THROUGH] = "see_through",
                                                       [ADD_LIGHTS] = "add_lights",
                                                       [SUM_PATHS] = "sum_paths",
                                                       [SHADE] = "shade"};

/* The path tracer finds the occlusion itself. */
#define READ_MAPS (((1U << SCB_MAP_COUNT) - 1) & ~(1U << SCB_MAP_OCCLUSION))

static scene_traits find_traits(const tracer *t)
{
    scene_traits traits = {.has_emitters = t->record->emitter_count > 0};
    uint64_t count;
    const scb_material *materials = scb_get_table(t->scene, SCB_TABLE_MATERIALS, &count);
    for (uint64_t i = 0; i < count; i++) {
        const scb_material *material = &materials[i];
        traits.has_single_sides |=
            !(material->flags & (SCB_MATERIAL_DOUBLE_SIDED | SCB_MATERIAL_SOLID));
        traits.has_blending |= material->alpha_mode == SCB_ALPHA_BLEND;
        traits.has_glass |= material->transmission > 0;
        bool glows = material->emission[0] + material->emission[1] + material->emission[2] > 0;
        traits.has_lamps |= glows && !(material->flags & SCB_MATERIAL_UNLIT);
        traits.has_emitter_textures |= glows && (material->textures[SCB_MAP_EMISSION] != SCB_NONE ||
                                                 material->alpha_mode != SCB_ALPHA_OPAQUE);
        for (uint32_t slot = 0; slot < SCB_MAP_COUNT; slot++)
            if (material->textures[slot] != SCB_NONE)
                traits.maps |= READ_MAPS & 1U << slot;
    }
    const scb_light *lights = scb_get_table(t->scene, SCB_TABLE_LIGHTS, NULL);
    for (uint32_t i = 0; i < t->record->light_count; i++) {
        const scb_light *light = &lights[t->record->first_light + i];
        traits.has_punctual_lights |= light->kind != SCB_LIGHT_ENVIRONMENT;
        traits.has_environments |= light->kind == SCB_LIGHT_ENVIRONMENT;
        traits.has_environment_images |= light->image != SCB_NONE;
    }
    return traits;
}

static char *join_source(const char *const files[SOURCE_COUNT])
{
    size_t size_bytes = 1;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        size_bytes += strlen(files[i]);
    char *source = malloc(size_bytes);
    char *end = source;
    for (size_t i = 0; source && i < SOURCE_COUNT; i++)
        end = stpcpy(end, files[i]);
    return source;
}

static void write_macros(const tracer *t, uint64_t program, char *text, size_t size_bytes)
{
    scene_traits has = t->traits;
    bool scatters = t->options->mode == SCB_RENDER_PATH;
    /* On a CPU, compiling takes longer than a picture and unused code costs little, so general
     * programs, which are cached, serve all scenes. */
    if (tracer_is_on_cpu(t->device)) {
        has = (scene_traits){READ_MAPS, true, true, true, true, true, true, true, true, true};
        scatters = true;
    }
    if (program == SEEING)
        snprintf(text, size_bytes, "-DHAS_BLENDING=%d", has.has_blending);
    else
        snprintf(text, size_bytes,
                 "-DSCATTERS=%d -DUSED_MAPS=%uU -DHAS_GLASS=%d -DHAS_PUNCTUAL_LIGHTS=%d "
                 "-DHAS_ENVIRONMENTS=%d -DHAS_ENVIRONMENT_IMAGES=%d -DHAS_EMITTERS=%d "
                 "-DHAS_EMITTER_TEXTURES=%d",
                 scatters, has.maps, has.has_glass, has.has_punctual_lights, has.has_environments,
                 has.has_environment_images, has.has_emitters, has.has_emitter_textures);
}

static scb_status build_program(tracer *t, uint64_t program, scb_error *err)
{
    char macros[300], flags[400];
    write_macros(t, program, macros, sizeof macros);
    /* On NVIDIA, room for more warps is worth a few spilled registers. */
    bool is_nvidia = strstr(scb_cl_compiler_options(t->gpu), "SCB_PTX");
    snprintf(flags, sizeof flags, "-cl-fast-relaxed-math %s%s", macros,
             is_nvidia ? " -cl-nv-maxrregcount=128" : "");
    char *source = join_source(sources[program]);
    if (!source)
        return scb_fail_memory(err);
    scb_cl_build_options options = {.compiler_options = flags, .source_name = "render"};
    scb_status status = scb_cl_build_program(t->gpu, source, &options, &t->programs[program], err);
    free(source);
    return status;
}

/* A batch's kernel is built when it first runs, so this runs one with a count of 0. */
static scb_status build_batch(const tracer *t, bool of_shadows, scb_error *err)
{
    scb_ray zeros = {0};
    cl_mem buffer = clCreateBuffer(t->context, CL_MEM_COPY_HOST_PTR, sizeof zeros, &zeros, NULL);
    if (!buffer)
        return scb_fail_memory(err);
    scb_cl_batch batch = {.rays = buffer, .results = buffer, .count = 1};
    scb_status status = (of_shadows ? scb_cl_occluded_counted : scb_cl_intersect_counted)(
        t->gpu, &batch, buffer, 0, NULL, err);
    clReleaseMemObject(buffer);
    return status;
}

/* The parts are the programs, then the batch for hits, then that for shadows. */
static scb_status build_part(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)end;
    tracer *t = context;
    return first < PROGRAM_COUNT ? build_program(t, first, err)
                                 : build_batch(t, first > PROGRAM_COUNT, err);
}

scb_status tracer_build(tracer *t)
{
    tracer_report(t, "Compiling", 0);
    t->traits = find_traits(t);
    cl_int code =
        clGetCommandQueueInfo(t->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &t->context, NULL);
    SCB_TRY(tracer_check(t, code, "find the context"));
    bool shades = !render_is_survey(t->options->mode);
    uint64_t part_count = shades ? PROGRAM_COUNT + 1 + (t->options->mode == SCB_RENDER_PATH) : 1;
    SCB_TRY(scb_parallel_for(build_part, t, part_count, 1, t->options->thread_count, t->err));
    for (int i = 0; i < (shades ? KERNEL_COUNT : SHADE); i++) {
        t->kernels[i] =
            clCreateKernel(t->programs[i == SHADE ? SHADING : SEEING], kernel_names[i], &code);
        SCB_TRY(tracer_check(t, code, "create a kernel"));
        SCB_TRY(scb_cl_set_scene_args(t->gpu, t->kernels[i], 2 + BUFFER_COUNT, t->err));
    }
    return SCB_OK;
}
