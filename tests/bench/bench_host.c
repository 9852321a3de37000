/* Times whole calls on host arrays.
 *     bench_host SCENE RAYS.npy [CASE:COUNT:REPEAT]...
 * The cases are in `names`. Each reports how many rows differ from one batch in device memory. */
#include "bench/measure.h"
#include "device.h"
#include "npy.h"
#include "opencl/memory/buffers.h"

#include <sceneblob/arrays.h>

#include <math.h>
#include <string.h>

enum { PACKED, SEPARATE, DOUBLE, FIELDS, ALL_HITS, CLOSEST, CASE_COUNT };
static const char *const names[CASE_COUNT] = {"packed", "separate", "float64",
                                              "fields", "all-hits", "closest"};

typedef struct work {
    scb_cl_scene *gpu;
    int kind;
    size_t count;
    const scb_ray *rays;
    scb_cl_arrays arrays;
    scb_cl_hit_outputs outputs;
    scb_hit *hits;
    scb_cl_hit_lists lists;
} work;

/* One member of each ray, as an array of its own. */
static scb_cl_input split(const work *w, size_t first, size_t width)
{
    bool is_double = w->kind == DOUBLE;
    void *data = must_allocate(w->count * width, is_double ? sizeof(double) : sizeof(float));
    for (size_t i = 0; i < w->count * width; i++) {
        float number = ((const float *)&w->rays[i / width])[first + i % width];
        if (is_double)
            ((double *)data)[i] = number;
        else
            ((float *)data)[i] = number;
    }
    return (scb_cl_input){.data = data, .type = is_double ? SCB_FLOAT64 : SCB_FLOAT32};
}

static void prepare(work *w)
{
    static const uint32_t fields[] = {SCB_HIT_POSITION, SCB_HIT_NORMAL, SCB_HIT_MATERIAL,
                                      SCB_HIT_FACE, SCB_HIT_USER_ID};
    w->hits = must_allocate(w->count, sizeof *w->hits);
    w->arrays = (scb_cl_arrays){.count = w->count, .origins = split(w, 0, 3)};
    if (w->kind != CLOSEST)
        w->arrays.directions = split(w, 4, 3);
    for (size_t field = SCB_HIT_T; field <= SCB_HIT_PLACEMENT; field++)
        w->outputs.fields[field] = (scb_cl_output){(uint32_t *)w->hits + field, sizeof *w->hits};
    size_t field_count = w->kind == FIELDS ? sizeof fields / sizeof *fields : w->kind == CLOSEST;
    for (size_t i = 0; i < field_count; i++)
        w->outputs.fields[fields[i]].data = must_allocate(w->count, sizeof(double[3]));
}

static double time_call(work *w)
{
    scb_cl_host_rays packed = {.rays = w->rays, .count = w->count};
    scb_cl_free_hit_lists(&w->lists);
    double start = scb_os_seconds();
    MUST(w->kind == PACKED     ? scb_cl_intersect_host(w->gpu, &packed, w->hits, &err)
         : w->kind == ALL_HITS ? scb_cl_all_hits_host(w->gpu, &packed, &w->lists, &err)
         : w->kind == CLOSEST  ? scb_cl_closest_point_arrays(w->gpu, &w->arrays, &w->outputs, &err)
                               : scb_cl_intersect_arrays(w->gpu, &w->arrays, &w->outputs, &err));
    return scb_os_seconds() - start;
}

static size_t count_differences(const work *w)
{
    bool of_points = w->kind == CLOSEST;
    size_t row_bytes = of_points ? sizeof(scb_point) : sizeof(scb_ray);
    size_t result_bytes = of_points ? sizeof(scb_closest) : sizeof(scb_hit);
    char *rows = must_allocate(w->count, sizeof(scb_ray));
    for (size_t i = 0; i < w->count; i++) {
        scb_ray ray = w->rays[i];
        ray.tmin = of_points ? ray.tmax : ray.tmin;
        memcpy(rows + i * row_bytes, &ray, row_bytes);
    }
    scb_cl_batch batch = {.count = (uint32_t)w->count};
    MUST(scb_cl_create_buffer(w->gpu, CL_MEM_COPY_HOST_PTR, w->count * row_bytes, rows, &batch.rays,
                              &err));
    MUST(scb_cl_create_buffer(w->gpu, 0, w->count * result_bytes, NULL, &batch.results, &err));
    MUST((of_points ? scb_cl_closest_point : scb_cl_intersect)(w->gpu, &batch, NULL, &err));
    MUST(scb_cl_read_buffer(w->gpu, batch.results, 0, rows, w->count * result_bytes, &err));
    size_t differing = 0;
    for (size_t i = 0; i < w->count; i++) {
        const scb_hit *expected = (const scb_hit *)(rows + i * result_bytes), *found = &w->hits[i];
        const uint64_t *offsets = w->lists.offsets;
        if (offsets)
            found = offsets[i] < offsets[i + 1] ? &w->lists.hits[offsets[i]] : NULL;
        differing += found ? found->t != expected->t && fabsf(found->t / expected->t - 1) > 1e-5F
                           : expected->triangle != SCB_NONE;
    }
    scb_cl_release_buffer(batch.rays);
    scb_cl_release_buffer(batch.results);
    free(rows);
    return differing;
}

static void measure(work *w, size_t repeat_count)
{
    prepare(w);
    double first = time_call(w), *seconds = must_allocate(repeat_count, sizeof *seconds);
    for (size_t i = 0; i < repeat_count; i++)
        seconds[i] = time_call(w);
    printf(
        "{\"case\": \"%s\", \"count\": %zu, \"seconds\": %g, \"first\": %g, \"differing\": %zu}\n",
        names[w->kind], w->count, median(seconds, repeat_count), first, count_differences(w));
    free(seconds);
    free(w->hits);
    free((void *)w->arrays.origins.data);
    free((void *)w->arrays.directions.data);
    for (size_t field = SCB_HIT_POSITION; field < SCB_HIT_FIELD_COUNT; field++)
        free(w->outputs.fields[field].data);
    scb_cl_free_hit_lists(&w->lists);
}

int main(int argc, char **argv)
{
    require(argc >= 3, "usage: bench_host SCENE RAYS.npy [CASE:COUNT:REPEAT]...");
    device_session session;
    scb_scene *scene;
    scb_cl_scene *gpu;
    npy_array rays;
    MUST(device_open(NULL, &session, &err));
    MUST(scb_open(argv[1], NULL, &scene, &err));
    MUST(scb_cl_load(scene, session.queue, NULL, &gpu, &err));
    MUST(npy_read(argv[2], &rays, &err));
    for (int i = 3; i < argc; i++) {
        work w = {.gpu = gpu, .rays = rays.data};
        size_t length = strcspn(argv[i], ":");
        while (w.kind < CASE_COUNT && strncmp(argv[i], names[w.kind], length) != 0)
            w.kind++;
        require(w.kind < CASE_COUNT && argv[i][length], "no such case");
        char *end;
        w.count = strtoul(argv[i] + length + 1, &end, 10);
        require(w.count > 0 && w.count <= rays.shape[0] && *end == ':', "too few rays");
        measure(&w, strtoul(end + 1, NULL, 10));
    }
    npy_close(&rays);
    scb_cl_unload(gpu);
    scb_close(scene);
    device_close(&session);
    return 0;
}
