/* trace_mutants COUNT [FIRST_SEED]: traces and shades COUNT changed specimens that still open.
 * Meant to run under Oclgrind, which reports any access out of bounds. Odd seeds use the leaf
 * cache, as a GPU would.
 *
 * A COUNT of 0 is the control: one broken specimen, opened as trusted, which must be reported. */
#include "device.h"
#include "opencl/core/call.h"
#include "records/bvh.h"
#include "scene/image.h"
#include "support/specimen.h"
#include "support/tamper.h"

#include <stdio.h>
#include <stdlib.h>

enum { RAY_COUNT = 8, MUTATIONS = 12 };

static const char source[] = {
#include "tests/programs/trace_mutants.cl.inc"
};

typedef struct tracer {
    device_session session;
    uint32_t leaf_cache;
    cl_program programs[2]; /* For local scenes and for far ones. */
    cl_mem results;
} tracer;

static scb_scene *try_open(uint8_t *bytes, size_t size_bytes)
{
    scb_scene *scene;
    tamper_reseal(bytes, size_bytes);
    scb_open_memory(bytes, size_bytes, &(scb_open_options){.flags = SCB_OPEN_COPY}, &scene, NULL);
    return scene;
}

/* Keeps each change that opening accepts. */
static scb_scene *make_mutant(const scb_scene *original, uint64_t seed)
{
    scb_scene *mutant = scb_retain(original);
    for (uint64_t attempt = seed << 16, kept = 0; kept < MUTATIONS; attempt++) {
        size_t size_bytes;
        uint8_t *bytes = specimen_copy_image(mutant, &size_bytes);
        tamper_mutate(bytes, size_bytes, attempt);
        scb_scene *changed = try_open(bytes, size_bytes);
        free(bytes);
        if (changed) {
            scb_close(mutant);
            mutant = changed;
            kept++;
        }
    }
    return mutant;
}

static scb_scene *make_broken(const scb_scene *original)
{
    size_t size_bytes;
    uint8_t *bytes = specimen_copy_image(original, &size_bytes);
    scb_bvh_leaf *leaves = (void *)(bytes + scb_table_address(original, SCB_TABLE_BVH_LEAVES));
    leaves->words[0] = (uint32_t)size_bytes;
    scb_scene *scene;
    scb_open_options options = {.flags = SCB_OPEN_TRUSTED | SCB_OPEN_COPY};
    if (scb_open_memory(bytes, size_bytes, &options, &scene, NULL) != SCB_OK)
        abort();
    free(bytes);
    return scene;
}

static scb_status run_probe(tracer *t, scb_cl_scene *gpu, scb_error *err)
{
    scb_cl_info info;
    scb_cl_get_info(gpu, &info);
    cl_program *program = &t->programs[(info.features & SCB_FEATURE_FAR) != 0];
    if (!*program)
        SCB_TRY(scb_cl_build_program(gpu, source, NULL, program, err));
    cl_int code;
    cl_kernel kernel = clCreateKernel(*program, "probe", &code);
    SCB_TRY(scb_cl_check(code, "create a kernel", err));
    scb_status status = scb_cl_set_scene_args(gpu, kernel, 1, err);
    cl_command_queue queue = t->session.queue;
    float results[RAY_COUNT] = {0};
    if (status == SCB_OK && (clSetKernelArg(kernel, 0, sizeof(cl_mem), &t->results) ||
                             clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){RAY_COUNT},
                                                    &(size_t){RAY_COUNT}, 0, NULL, NULL) ||
                             clEnqueueReadBuffer(queue, t->results, CL_TRUE, 0, sizeof results,
                                                 results, 0, NULL, NULL)))
        status = scb_fail(err, SCB_ERR_OPENCL, "the kernel did not run");
    clReleaseKernel(kernel);
    for (int i = 0; status == SCB_OK && i < RAY_COUNT; i++)
        if (results[i] < 0)
            status = scb_fail(err, SCB_ERR_INVALID, "ray %d hit no real triangle", i);
    return status;
}

/* Closes `mutant`. */
static scb_status trace_mutant(tracer *t, scb_scene *mutant, scb_error *err)
{
    scb_cl_load_options options = {
        .leaf_cache = t->leaf_cache,
        .extra_features = SCB_FEATURE_LINKS | SCB_FEATURE_CUTOUTS | SCB_FEATURE_MOTION |
                          SCB_FEATURE_COMPACT_TEXELS | SCB_FEATURE_BLOCK_TEXELS |
                          SCB_FEATURE_SPHERES | SCB_FEATURE_SEGMENTS};
    scb_cl_scene *gpu;
    scb_status status = scb_cl_load(mutant, t->session.queue, &options, &gpu, err);
    if (status == SCB_OK)
        status = run_probe(t, gpu, err);
    scb_cl_unload(gpu);
    scb_close(mutant);
    return status;
}

static scb_status trace_all(uint64_t count, uint64_t first_seed, scb_error *err)
{
    static scb_scene *originals[3];
    static tracer tracers[2] = {{.leaf_cache = SCB_LEAF_CACHE_OFF},
                                {.leaf_cache = SCB_LEAF_CACHE_ON}};
    SCB_TRY(specimen_build(SPECIMEN_TINY, &originals[0], err));
    SCB_TRY(specimen_build(SPECIMEN_NESTED, &originals[1], err));
    SCB_TRY(specimen_build(SPECIMEN_FAR, &originals[2], err));
    for (tracer *t = tracers; t < tracers + 2; t++) {
        SCB_TRY(device_open("0", &t->session, err));
        cl_int code;
        t->results = clCreateBuffer(t->session.context, 0, sizeof(float[RAY_COUNT]), NULL, &code);
        SCB_TRY(scb_cl_check(code, "create a buffer", err));
    }
    if (count == 0)
        return trace_mutant(tracers, make_broken(originals[0]), err);
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        fprintf(stderr, "seed %llu\n", (unsigned long long)seed);
        SCB_TRY(trace_mutant(&tracers[seed % 2], make_mutant(originals[seed / 2 % 3], seed), err));
    }
    printf("traced %llu mutants on %s\n", (unsigned long long)count, tracers->session.device.name);
    return SCB_OK;
}

int main(int argc, char **argv)
{
    scb_error err = {.message = "usage: trace_mutants COUNT [FIRST_SEED]"};
    uint64_t first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    if (argc > 1 && trace_all(strtoull(argv[1], NULL, 10), first_seed, &err) == SCB_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
