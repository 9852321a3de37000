/* The queries on host arrays that give one row for each ray, point or hit. */
#include "base/sizes.h"
#include "opencl/host/columns.h"
#include "opencl/host/parts.h"
#include "opencl/programs/programs.h"

enum { MAX_CACHED_BYTES = 8 << 20 };
enum { TOUCHED_ROWS = 1 << 21 }; /* At a time: a huge page or more for each of many threads. */

typedef struct call call;
struct call {
    scb_cl_row_kind kind;
    uint32_t result_bytes;
    /* The query on device memory. NULL: the rows are their own results. */
    scb_status (*enqueue)(const call *c, const scb_cl_part *part, scb_error *err);
    uint32_t rule;
    scb_cl_columns columns;
    uint64_t touched_rows;
};

static scb_status enqueue_fields(const call *c, const scb_cl_part *part, scb_error *err)
{
    const scb_cl_columns *columns = &c->columns;
    const scb_cl_batch *batch = &part->batch;
    SCB_TRY(scb_cl_fit_buffer(part->route.gpu, part->route.lane, SCB_CL_FIELDS,
                              (uint64_t)batch->count * columns->row_bytes, err));
    cl_mem records = c->enqueue ? batch->results : batch->rays;
    cl_mem far_points = c->kind == SCB_CL_POINTS && part->rows->is_far ? batch->rays : NULL;
    scb_cl_launch launch = {
        .file = part->route.gpu->is_far ? "batches/far_fields.cl" : "batches/fields.cl",
        .kernel = "scb_batch_fields",
        .arguments =
            SCB_CL_ARGUMENTS(SCB_CL_BUFFER(records), SCB_CL_VALUE(c->result_bytes),
                             SCB_CL_BUFFER(part->route.lane->buffers[SCB_CL_FIELDS]),
                             SCB_CL_VALUE(columns->row_bytes), SCB_CL_VALUE(batch->count),
                             SCB_CL_VALUE(columns->computed_fields),
                             SCB_CL_VALUE(columns->has_records), SCB_CL_BUFFER(far_points)),
        .item_count = batch->count,
        .queue = batch->queue};
    return scb_cl_enqueue(part->route.gpu, &launch, NULL, err);
}

static scb_status enqueue_part(const call *c, const scb_cl_part *part, scb_error *err)
{
    scb_cl_stopwatch watch = {.queue = part->batch.queue,
                              .seconds = part->rows->arrays.device_seconds};
    /* The lock keeps a change to the scene from coming between a hit and its fields. */
    pthread_mutex_lock(&part->route.gpu->lock);
    scb_cl_start_stopwatch(part->route.gpu, &watch);
    scb_status status = c->enqueue ? c->enqueue(c, part, err) : SCB_OK;
    if (status == SCB_OK && c->columns.computed_fields)
        status = enqueue_fields(c, part, err);
    pthread_mutex_unlock(&part->route.gpu->lock);
    return scb_cl_stop_stopwatch(part->route.gpu, &watch, status, err);
}

typedef struct unpacking {
    const scb_cl_columns *columns;
    const scb_cl_part *part;
} unpacking;

static void unpack(void *user, void *staged, uint64_t first, size_t count)
{
    const scb_cl_columns *columns = ((const unpacking *)user)->columns;
    const scb_cl_part *part = ((const unpacking *)user)->part;
    if (part->advances)
        scb_cl_advance_rows(columns, staged, part->advances + first, count);
    scb_cl_unpack_rows(columns, part->route.gpu->origin, staged, part->first + first, count);
}

static scb_cl_transfer describe_results(unpacking *u)
{
    const scb_cl_columns *columns = u->columns;
    scb_cl_role records = u->part->batch.results ? SCB_CL_RESULTS : SCB_CL_ROWS;
    return (scb_cl_transfer){.role = columns->computed_fields ? SCB_CL_FIELDS : records,
                             .row_bytes = columns->row_bytes,
                             .count = u->part->batch.count,
                             .convert = unpack,
                             .user = u};
}

static scb_status start_part(void *user, const scb_cl_part *part, scb_error *err)
{
    const call *c = user;
    SCB_TRY(enqueue_part(c, part, err));
    unpacking u = {&c->columns, part};
    scb_cl_transfer results = describe_results(&u);
    return scb_cl_start_receiving(&part->route, &results, err);
}

static scb_status finish_part(void *user, const scb_cl_part *part, scb_error *err)
{
    call *c = user;
    uint64_t end = part->first + part->batch.count;
    if (end > c->touched_rows) {
        end = scb_smaller(scb_round_up(end, TOUCHED_ROWS), part->rows->arrays.count);
        scb_cl_touch_columns(c->columns.items, c->columns.count, c->touched_rows, end,
                             part->route.thread_count);
        c->touched_rows = end;
    }
    unpacking u = {&c->columns, part};
    scb_cl_transfer results = describe_results(&u);
    return scb_cl_finish_receiving(&part->route, &results, err);
}

static scb_status run(scb_cl_scene *gpu, call *c, const scb_cl_rows *rows, scb_error *err)
{
    if (c->columns.count == 0 && rows->arrays.count > 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the results are NULL");
    c->columns.is_streamed = rows->arrays.count > MAX_CACHED_BYTES / c->columns.row_bytes;
    scb_cl_host_query query = {.result_bytes = c->enqueue ? c->result_bytes : 0,
                               .field_bytes = c->columns.computed_fields ? c->columns.row_bytes : 0,
                               .start = start_part,
                               .finish = finish_part,
                               .user = c};
    return scb_cl_query_host(gpu, &query, rows, err);
}

static scb_status run_for_hits(scb_cl_scene *gpu, call *c, const scb_cl_arrays *arrays,
                               const scb_cl_hit_outputs *out, scb_error *err)
{
    scb_cl_rows rows;
    SCB_TRY(scb_cl_read_arrays(gpu, c->kind, arrays, &rows, err));
    /* The record of a far point has only an offset, which the second kernel completes. */
    bool has_position = c->kind == SCB_CL_POINTS && !rows.is_far;
    SCB_TRY(scb_cl_plan_hit_columns(out, c->result_bytes, has_position, &c->columns, err));
    return run(gpu, c, &rows, err);
}

static scb_status run_for_values(scb_cl_scene *gpu, call *c, const scb_cl_arrays *arrays,
                                 const scb_cl_output *out, scb_error *err)
{
    scb_cl_rows rows;
    SCB_TRY(scb_cl_read_arrays(gpu, c->kind, arrays, &rows, err));
    SCB_TRY(scb_cl_plan_one_column(out, c->result_bytes, &c->columns, err));
    return run(gpu, c, &rows, err);
}

static scb_status intersect(const call *c, const scb_cl_part *part, scb_error *err)
{
    (void)c;
    return scb_cl_intersect(part->route.gpu, &part->batch, NULL, err);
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
    return scb_cl_occluded(part->route.gpu, &part->batch, NULL, err);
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
    return scb_cl_closest_point(part->route.gpu, &part->batch, NULL, err);
}

scb_status scb_cl_closest_point_arrays(scb_cl_scene *gpu, const scb_cl_arrays *points,
                                       const scb_cl_hit_outputs *out, scb_error *err)
{
    call c = {.kind = SCB_CL_POINTS, .result_bytes = sizeof(scb_closest), .enqueue = closest_point};
    return run_for_hits(gpu, &c, points, out, err);
}

static scb_status inside(const call *c, const scb_cl_part *part, scb_error *err)
{
    return scb_cl_inside(part->route.gpu, &part->batch, c->rule, NULL, err);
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
    return scb_cl_signed_distance(part->route.gpu, &part->batch, c->rule, NULL, err);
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
