/* Queries on rays in host memory: into device coordinates, through the device in parts, and back.
 */
#include "base/affine.h"
#include "base/array.h"
#include "base/os.h"
#include "base/parallel.h"
#include "opencl/loaded.h"

#include <sceneblob/query_records.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A CPU does best on parts that stay in its cache; a GPU needs long ones to hide their tails. */
enum { CPU_PART_RAYS = 1 << 18, GPU_PART_RAYS = 1 << 24, PARALLEL_RAYS = 1 << 19 };

typedef struct host_run {
    scb_cl_scene *gpu;
    const scb_cl_host_query *query;
    const scb_cl_host_rays *input;
    scb_cl_batch batch;
    scb_cl_pinned staging;
    uint64_t first;
    size_t row_bytes; /* Of a scb_ray or a scb_point. */
    /* Both NULL where the caller's rays can be sent as they are. */
    void *converted;
    double *distances;
    /* A sphere around the scene, in device coordinates. */
    double centre[3];
    double radius;
} host_run;

static double read_number(const scb_cl_host_rays *input, uint64_t index)
{
    return input->type == SCB_FLOAT64 ? ((const double *)input->rays)[index]
                                      : ((const float *)input->rays)[index];
}

static void read_ray(const scb_cl_host_rays *input, uint64_t row, double out[8])
{
    bool has_interval = !(input->flags & SCB_CL_NO_INTERVAL);
    uint64_t width = has_interval ? 8 : 6;
    out[3] = 0;
    out[7] = INFINITY;
    for (uint64_t i = 0; i < width; i++)
        out[has_interval || i < 3 ? i : i + 1] = read_number(input, row * width + i);
}

/* Rounding a distant ray to float32 would move it sideways where it meets the scene. So it is
 * first advanced, in float64, to just before the scene; this returns how far. */
static double approach_scene(const host_run *run, double ray[8])
{
    double along = 0, length_squared = 0;
    bool is_exact = true;
    for (int axis = 0; axis < 3; axis++) {
        double origin = ray[axis], direction = ray[4 + axis];
        along += (run->centre[axis] - origin) * direction;
        length_squared += direction * direction;
        is_exact = is_exact && scb_nearest_float(origin) == origin &&
                   scb_nearest_float(direction) == direction;
    }
    double distance = (along - 2 * run->radius * sqrt(length_squared)) / length_squared;
    if (is_exact || !(distance > 0 && isfinite(distance)))
        return 0;
    for (int axis = 0; axis < 3; axis++)
        ray[axis] += distance * ray[4 + axis];
    ray[3] -= distance;
    ray[7] -= distance;
    /* Nothing lies on the part that was passed, unless instances have moved there. */
    if (ray[3] < 0 && !(run->gpu->features & SCB_FEATURE_MOTION))
        ray[3] = 0;
    return distance;
}

static scb_status convert_rays(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const host_run *run = context;
    for (uint64_t i = first; i < end; i++) {
        double ray[8];
        read_ray(run->input, run->first + i, ray);
        for (int axis = 0; axis < 3; axis++)
            ray[axis] -= run->gpu->origin[axis];
        run->distances[i] = approach_scene(run, ray);
        ((scb_ray *)run->converted)[i] = (scb_ray){{(float)ray[0], (float)ray[1], (float)ray[2]},
                                                   (float)ray[3],
                                                   {(float)ray[4], (float)ray[5], (float)ray[6]},
                                                   (float)ray[7]};
    }
    return SCB_OK;
}

static scb_status convert_points(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const host_run *run = context;
    uint64_t width = run->input->flags & SCB_CL_NO_INTERVAL ? 3 : 4;
    for (uint64_t i = first; i < end; i++) {
        scb_point *point = (scb_point *)run->converted + i;
        uint64_t start = (run->first + i) * width;
        for (uint32_t axis = 0; axis < 3; axis++)
            point->position[axis] =
                (float)(read_number(run->input, start + axis) - run->gpu->origin[axis]);
        point->max_distance = width == 4 ? (float)read_number(run->input, start + 3) : INFINITY;
    }
    return SCB_OK;
}

static void measure_scene(host_run *run)
{
    const scb_scene_record *scenes = scb_get_table(run->gpu->scene, SCB_TABLE_SCENES, NULL);
    const scb_scene_record *scene = &scenes[run->gpu->directory.scene];
    double radius_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double half = (scene->bounds_max[axis] - scene->bounds_min[axis]) / 2;
        run->centre[axis] = scene->bounds_min[axis] + half - run->gpu->origin[axis];
        radius_squared += half * half;
    }
    run->radius = sqrt(radius_squared);
}

static uint32_t choose_part_size(const host_run *run)
{
    const scb_cl_scene *gpu = run->gpu;
    uint64_t result_bytes = run->query->result_bytes;
    uint64_t free_bytes = gpu->device.memory_bytes - gpu->image_bytes - gpu->work_bytes;
    const uint64_t limits[] = {
        gpu->device.type & CL_DEVICE_TYPE_GPU ? GPU_PART_RAYS : CPU_PART_RAYS,
        gpu->device.max_buffer_bytes / sizeof(scb_ray), gpu->device.max_buffer_bytes / result_bytes,
        free_bytes / 2 / (sizeof(scb_ray) + sizeof(uint32_t) + result_bytes)};
    uint64_t size = run->input->count;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        size = limits[i] < size ? limits[i] : size;
    return size ? (uint32_t)size : 1;
}

/* Pinning a slot takes about as long as the driver's own copy of a few slots. */
static scb_status pin_staging(host_run *run, scb_error *err)
{
    enum { RAYS_A_SLOT = 1 << 18, MIN_SLOTS = 2, MAX_SLOTS = 8 };
    uint64_t count = run->input->count / RAYS_A_SLOT;
    uint32_t core_count = scb_os_thread_count(0);
    count = count < core_count ? count : core_count;
    if (run->gpu->in_place || count < MIN_SLOTS)
        return SCB_OK;
    return scb_cl_pin(run->gpu, (count < MAX_SLOTS ? count : MAX_SLOTS) * SCB_CL_SLOT_BYTES,
                      &run->staging, err);
}

static scb_status prepare(host_run *run, uint32_t part_size, scb_error *err)
{
    const scb_cl_scene *gpu = run->gpu;
    const scb_cl_host_rays *input = run->input;
    if (input->type == SCB_FLOAT64 || (input->flags & SCB_CL_NO_INTERVAL) || gpu->origin[0] != 0 ||
        gpu->origin[1] != 0 || gpu->origin[2] != 0) {
        run->converted = scb_allocate(part_size, run->row_bytes);
        run->distances = scb_allocate(part_size, sizeof *run->distances);
        if (!run->converted || !run->distances)
            return scb_fail_memory(err);
        measure_scene(run);
    }
    SCB_TRY(pin_staging(run, err));
    scb_cl_batch *batch = &run->batch;
    *batch = (scb_cl_batch){.flags = input->flags & SCB_CL_USE_MASK, .mask = input->mask};
    SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY, part_size * run->row_bytes, NULL,
                                 &batch->rays, err));
    if (input->masks)
        SCB_TRY(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY, part_size * sizeof(uint32_t), NULL,
                                     &batch->masks, err));
    return scb_cl_create_buffer(gpu, CL_MEM_READ_WRITE, part_size * run->query->result_bytes, NULL,
                                &batch->results, err);
}

/* Each step blocks, since the queue may run its commands out of order. */
static scb_status trace_part(host_run *run, uint64_t first, uint32_t count, char *results,
                             scb_error *err)
{
    const scb_cl_host_rays *input = run->input;
    const scb_cl_host_query *query = run->query;
    run->first = first;
    if (run->converted)
        SCB_TRY(scb_parallel_for(query->takes_points ? convert_points : convert_rays, run, count,
                                 1 << 14, count >= PARALLEL_RAYS ? 0 : 1, err));
    const void *rays =
        run->converted ? run->converted : (const char *)input->rays + first * run->row_bytes;
    SCB_TRY(scb_cl_transfer(run->gpu, &run->staging, run->batch.rays, count * run->row_bytes, rays,
                            NULL, err));
    if (input->masks)
        SCB_TRY(scb_cl_transfer(run->gpu, &run->staging, run->batch.masks,
                                count * sizeof *input->masks, input->masks + first, NULL, err));
    run->batch.count = count;
    if (query->run_part)
        return query->run_part(&run->batch, run->distances, query->user, err);
    cl_event done;
    SCB_TRY(query->enqueue(run->gpu, &run->batch, query->user, &done, err));
    SCB_TRY(scb_cl_finish_event(done, input->device_seconds, err));
    SCB_TRY(scb_cl_transfer(run->gpu, &run->staging, run->batch.results,
                            count * query->result_bytes, NULL, results, err));
    for (uint32_t i = 0; run->converted && query->add_distance && i < count; i++)
        if (run->distances[i] != 0)
            query->add_distance(results + i * query->result_bytes, run->distances[i], query->user);
    return SCB_OK;
}

scb_status scb_cl_query_host(scb_cl_scene *gpu, const scb_cl_host_query *query,
                             const scb_cl_host_rays *rays, void *results, scb_error *err)
{
    if (rays->type != SCB_FLOAT32 && rays->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "rays must be SCB_FLOAT32 or SCB_FLOAT64");
    if (rays->device_seconds)
        *rays->device_seconds = 0;
    if (rays->count == 0)
        return SCB_OK;
    if (!rays->rays || !results)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the rays or their results are NULL");

    host_run run = {.gpu = gpu,
                    .query = query,
                    .input = rays,
                    .row_bytes = query->takes_points ? sizeof(scb_point) : sizeof(scb_ray)};
    uint32_t part_size = choose_part_size(&run);
    scb_status status = prepare(&run, part_size, err);
    for (uint64_t first = 0; status == SCB_OK && first < rays->count; first += part_size) {
        uint64_t left = rays->count - first;
        status = trace_part(&run, first, left < part_size ? (uint32_t)left : part_size,
                            (char *)results + first * query->result_bytes, err);
    }
    scb_cl_release_buffer(run.batch.rays);
    scb_cl_release_buffer(run.batch.masks);
    scb_cl_release_buffer(run.batch.results);
    free(run.converted);
    free(run.distances);
    return scb_cl_unpin(gpu, &run.staging, status, err);
}
