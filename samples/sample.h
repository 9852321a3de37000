/* What the table and world samples share: stopping at an error, and running one kernel. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <sceneblob/opencl.h>
#include <sceneblob/sceneblob.h>

#include <stdio.h>
#include <stdlib.h>

static scb_error err;

static inline void check(int status)
{
    if (status != 0) {
        fprintf(stderr, "%s\n",
                err.status ? err.message : "an OpenCL call or an allocation failed");
        exit(1);
    }
}

/* Finishes and destroys the builder. */
static inline scb_scene *finish(scb_builder *builder)
{
    scb_scene *scene;
    check(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    return scene;
}

typedef struct session {
    cl_context context;
    cl_command_queue queue;
    scb_cl_scene *gpu;
    cl_program program;
} session;

/* Loads the scene, and builds `source` with the header of the scene's tables in front. A larger
 * program would run `sceneblob header` in its build, and include the result on both sides. */
static inline session start(const scb_scene *scene, const char *const *writable_tables,
                            const char *source, const char *compiler_options)
{
    session s;
    scb_cl_device device;
    check(scb_cl_choose_device(NULL, &device, &err));
    check(scb_cl_create_queue(device.id, &s.context, &s.queue, &err));
    scb_cl_load_options options = {.writable_tables = writable_tables};
    check(scb_cl_load(scene, s.queue, &options, &s.gpu, &err));

    char *header;
    check(scb_make_header(scene, &header, &err));
    size_t size = (size_t)snprintf(NULL, 0, "%s%s", header, source) + 1;
    char *whole = malloc(size);
    check(!whole);
    snprintf(whole, size, "%s%s", header, source);
    scb_cl_build_options build = {.compiler_options = compiler_options};
    check(scb_cl_build_program(s.gpu, whole, &build, &s.program, &err));
    free(whole);
    scb_free_header(header);
    return s;
}

/* Enqueues a kernel whose only parameters are SCB_SCENE_ARGS. */
static inline void run(const session *s, const char *name, size_t item_count)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(s->program, name, &code);
    check(code);
    check(scb_cl_set_scene_args(s->gpu, kernel, 0, &err));
    check(clEnqueueNDRangeKernel(s->queue, kernel, 1, NULL, &item_count, NULL, 0, NULL, NULL));
    check(clReleaseKernel(kernel));
}

static inline void stop(const session *s)
{
    scb_cl_unload(s->gpu);
    check(clReleaseProgram(s->program) || clReleaseCommandQueue(s->queue) ||
          clReleaseContext(s->context));
}

#endif
