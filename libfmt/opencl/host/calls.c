/* The queries on host arrays that give one row for each ray, point or hit. */
#include "opencl/host/columns.h"
#include "opencl/host/parts.h"
#include "opencl/programs/programs.h"

typedef struct call call;
struct call {
    scb_cl_row_kind kind;
    uint32_t result_bytes;
    /* The query on device memory. NULL: the rows are their own results. */
    scb_status (*enqueue)(const call *c, const scb_cl_part *part, scb_error *err);
    uint32_t rule;
    scb_cl_columns columns;
};

static scb_status enqueue_fields(const call *c, const scb_cl_part *part, scb_error *err)
{
    const scb_cl_columns *columns = &c->columns;
    const scb_cl_batch *batch = &part->batch;
    SCB_TRY(scb_cl_fit_buffer(part->gpu, part->lane, SCB_CL_FIELDS,
                              (uint64_t)batch->count * columns->row_bytes, err));
    cl_mem records = c->enqueue ? batch->results : batch->rays;
    cl_mem far_points = c->kind == SCB_CL_POINTS && part->rows->is_far ? batch->rays : NULL;
    scb_cl_launch launch = {
        .file = part->gpu->is_far ? "batches/far_fields.cl" : "batches/fields.cl",
        .kernel = "scb_batch_fields",
        .arguments =
            SCB_CL_ARGUMENTS(SCB_CL_BUFFER(records), SCB_CL_VALUE(c->result_bytes),
                             SCB_CL_BUFFER(part->lane->buffers[SCB_CL_FIELDS]),
                             SCB_CL_VALUE(columns->row_bytes), SCB_CL_VALUE(batch->count),
                             SCB_CL_VALUE(columns->computed_fields), SCB_CL_BUFFER(far_points)),
        .item_count = batch->count,
        .queue = batch->queue};
    return scb_cl_enqueue(part->gpu, &launch, NULL, err);
}

static scb_status enqueue_part(const call *c, const scb_cl_part *part, scb_error *err)
{
    scb_cl_stopwatch watch = {.queue = part->batch.queue,
                              .seconds = part->rows->arrays.device_seconds};
    /* The lock keeps a change to the scene from coming between a hit and its fields. */
    pthread_mutex_lock(&part->gpu->lock);
    scb_cl_start_stopwatch(part->gpu, &watch);
    scb_status status = c->enqueue ? c->enqueue(c, part, err) : SCB_OK;
    if (status == SCB_OK && c->columns.computed_fields)
        status = enqueue_fields(c, part, err);
    pthread_mutex_unlock(&part->gpu->lock);
    return scb_cl_stop_stopwatch(part->gpu, &watch, status, err);
}

typedef struct unpacking {
    const scb_cl_columns *columns;
    const scb_cl_part *part;
} unpacking;

static void unpack(void *user, void *staged, uint64_t first, size_t count)
{
    const scb_cl_columns *columns = ((const unpacking *)user)->columns;
    const scb_cl_part *part = ((const unpacking *)user)->part;
    if (part->advances && columns->starts_with_t)
        for (size_t i = 0; i < count; i++) {
            float *t = (float *)((char *)staged + i * columns->row_bytes);
            *t = (float)(*t + part->advances[first + i]);
        }
    scb_cl_unpack_rows(columns, part->gpu->origin, staged, part->first + first, count);
}

static scb_status answer(void *user, const scb_cl_part *part, scb_error *err)
{
    const call *c = user;
    SCB_TRY(enqueue_part(c, part, err));
    scb_cl_role role = c->enqueue ? SCB_CL_RESULTS : SCB_CL_ROWS;
    scb_cl_transfer results = {c->columns.computed_fields ? SCB_CL_FIELDS : role,
                               c->columns.row_bytes,
                               part->batch.count,
                               unpack,
                               &(unpacking){&c->columns, part},
                               0};
    return scb_cl_receive(part, &results, err);
}

static scb_status run(scb_cl_scene *gpu, call *c, const scb_cl_arrays *arrays, scb_error *err)
{
    scb_cl_rows rows;
    SCB_TRY(scb_cl_read_arrays(gpu, c->kind, arrays, &rows, err));
    if (c->columns.count == 0 && arrays->count > 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the results are NULL");
    scb_cl_host_query query = {.result_bytes = c->enqueue ? c->result_bytes : 0,
                               .field_bytes = c->columns.computed_fields ? c->columns.row_bytes : 0,
                               .answer = answer,
                               .user = c};
    return scb_cl_query_host(gpu, &query, &rows, err);
}

static scb_status run_for_hits(scb_cl_scene *gpu, call *c, const scb_cl_arrays *arrays,
                               const scb_cl_hit_outputs *out, scb_error *err)
{
    /* The record of a far point has only an offset, which the second kernel completes. */
    bool has_position = c->kind == SCB_CL_POINTS && !gpu->is_far;
    SCB_TRY(scb_cl_plan_hit_columns(out, c->result_bytes, has_position, &c->columns, err));
    return run(gpu, c, arrays, err);
}

static scb_status run_for_values(scb_cl_scene *gpu, call *c, const scb_cl_arrays *arrays,
                                 const scb_cl_output *out, scb_error *err)
{
    SCB_TRY(scb_cl_plan_one_column(out, c->result_bytes, &c->columns, err));
    return run(gpu, c, arrays, err);
}

static scb_status intersect(const call *c, const scb_cl_part *part, scb_error *err)
{
    (void)c;
    return scb_cl_intersect(part->gpu, &part->batch, NULL, err);
}

scb_status scb_cl_intersect_arrays(scb_cl_scene *gpu, const scb_cl_arrays *rays,
                                   const scb_cl_hit_outputs *out, scb_error *err)
{
    call c = {.kind = SCB_CL_RAYS, .result_bytes = sizeof(scb_hit), .enqueue = intersect};
    return run_for_hits(gpu, &c, rays, out, err);
}

static scb_status occluded(const call *c, const scb_cl_part *part, scb_error *err)
{
    (void)c;
    return scb_cl_occluded(part->gpu, &part->batch, NULL, err);
}

scb_status scb_cl_occluded_arrays(scb_cl_scene *gpu, const scb_cl_arrays *rays,
                                  const scb_cl_output *out, scb_error *err)
{
    call c = {.kind = SCB_CL_RAYS, .result_bytes = sizeof(uint8_t), .enqueue = occluded};
    return run_for_values(gpu, &c, rays, out, err);
}

static scb_status closest_point(const call *c, const scb_cl_part *part, scb_error *err)
{
    (void)c;
    return scb_cl_closest_point(part->gpu, &part->batch, NULL, err);
}

scb_status scb_cl_closest_point_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points,
                                       const scb_cl_hit_outputs *out, scb_error *err)
{
    call c = {.kind = SCB_CL_POINTS, .result_bytes = sizeof(scb_closest), .enqueue = closest_point};
    return run_for_hits(gpu, &c, points, out, err);
}

static scb_status inside(const call *c, const scb_cl_part *part, scb_error *err)
{
    return scb_cl_inside(part->gpu, &part->batch, c->rule, NULL, err);
}

scb_status scb_cl_inside_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points, uint32_t rule,
                                const scb_cl_output *out, scb_error *err)
{
    call c = {
        .kind = SCB_CL_POINTS, .result_bytes = sizeof(uint8_t), .enqueue = inside, .rule = rule};
    return run_for_values(gpu, &c, points, out, err);
}

static scb_status signed_distance(const call *c, const scb_cl_part *part, scb_error *err)
{
    return scb_cl_signed_distance(part->gpu, &part->batch, c->rule, NULL, err);
}

scb_status scb_cl_signed_distance_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points,
                                         uint32_t rule, const scb_cl_output *out, scb_error *err)
{
    call c = {.kind = SCB_CL_POINTS,
              .result_bytes = sizeof(float),
              .enqueue = signed_distance,
              .rule = rule};
    return run_for_values(gpu, &c, points, out, err);
}

scb_status scb_cl_describe_hits(scb_cl_scene *gpu, const scb_cl_arrays *hits,
                                const scb_cl_hit_outputs *out, scb_error *err)
{
    call c = {.kind = SCB_CL_GIVEN_HITS, .result_bytes = sizeof(scb_hit)};
    return run_for_hits(gpu, &c, hits, out, err);
}
