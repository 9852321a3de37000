/* Each kind of query, and the records that it writes. */
#include "base/error.h"
#include "trace/trace.h"

#include <sceneblob/queries.h>

#include <stdlib.h>
#include <string.h>

static const scb_field hit_fields[TRACE_HIT_FIELD_COUNT] = {
    {.name = "t", .type = SCB_TYPE_F32, .offset = offsetof(scb_hit, t)},
    {.name = "u", .type = SCB_TYPE_F32, .offset = offsetof(scb_hit, u)},
    {.name = "v", .type = SCB_TYPE_F32, .offset = offsetof(scb_hit, v)},
    {.name = "triangle", .type = SCB_TYPE_U32, .offset = offsetof(scb_hit, triangle)},
    {.name = "placement", .type = SCB_TYPE_U32, .offset = offsetof(scb_hit, placement)},
};
static const scb_field boolean = {.type = SCB_TYPE_BOOL};

/* Gives job->output its dtype and, on the first call, room for `count` items. NULL: no memory. */
static void *make_output(trace_job *job, const scb_field *fields, uint32_t field_count,
                         uint32_t item_bytes, uint64_t count, scb_error *err)
{
    npy_array *output = &job->output;
    output->fields = fields;
    output->field_count = field_count;
    output->item_bytes = item_bytes;
    if (!output->data)
        output->data = calloc(count + 1, item_bytes);
    if (!output->data)
        scb_fail_memory(err);
    return (void *)output->data;
}

static scb_status run_closest_hit(trace_job *job, scb_error *err)
{
    scb_hit *hits =
        make_output(job, hit_fields, TRACE_HIT_FIELD_COUNT, sizeof *hits, job->rays.count, err);
    return hits ? scb_cl_intersect_host(job->gpu, &job->rays, hits, err) : SCB_ERR_MEMORY;
}

static scb_status run_any_hit(trace_job *job, scb_error *err)
{
    uint8_t *occluded = make_output(job, &boolean, 1, sizeof *occluded, job->rays.count, err);
    return occluded ? scb_cl_occluded_host(job->gpu, &job->rays, occluded, err) : SCB_ERR_MEMORY;
}

/* The fields of a hit, which starts each record, and then `last`. */
static const scb_field *hit_and(trace_job *job, scb_field last)
{
    memcpy(job->fields, hit_fields, sizeof hit_fields);
    job->fields[TRACE_HIT_FIELD_COUNT] = last;
    return job->fields;
}

typedef struct ray_hit {
    scb_hit hit;
    uint32_t ray;
} ray_hit;

static scb_status run_all_hits(trace_job *job, scb_error *err)
{
    uint64_t ray_count = job->rays.count;
    if (ray_count > UINT32_MAX)
        return scb_fail(err, SCB_ERR_LIMIT, "--all takes at most %u rays", UINT32_MAX);
    scb_cl_hit_lists lists;
    SCB_TRY(scb_cl_all_hits_host(job->gpu, &job->rays, &lists, err));
    free((void *)job->output.data);
    job->output = (npy_array){.rank = 1, .shape = {lists.offsets[ray_count]}};
    scb_field ray = {.name = "ray", .type = SCB_TYPE_U32, .offset = offsetof(ray_hit, ray)};
    ray_hit *rows = make_output(job, hit_and(job, ray), TRACE_HIT_FIELD_COUNT + 1, sizeof *rows,
                                lists.offsets[ray_count], err);
    for (uint32_t i = 0; rows && i < ray_count; i++)
        for (uint64_t k = lists.offsets[i]; k < lists.offsets[i + 1]; k++)
            rows[k] = (ray_hit){lists.hits[k], i};
    scb_cl_free_hit_lists(&lists);
    return rows ? SCB_OK : SCB_ERR_MEMORY;
}

static scb_status run_closest_point(trace_job *job, scb_error *err)
{
    scb_field position = {.name = "position",
                          .type = SCB_TYPE_F64,
                          .offset = offsetof(scb_cl_closest, position),
                          .shape = {3}};
    scb_cl_closest *rows = make_output(job, hit_and(job, position), TRACE_HIT_FIELD_COUNT + 1,
                                       sizeof *rows, job->rays.count, err);
    return rows ? scb_cl_closest_point_host(job->gpu, &job->rays, rows, err) : SCB_ERR_MEMORY;
}

static scb_status run_inside(trace_job *job, scb_error *err)
{
    uint32_t rule = job->settings->even_odd ? SCB_INSIDE_ODD : SCB_INSIDE_NONZERO;
    uint8_t *rows = make_output(job, &boolean, 1, sizeof *rows, job->rays.count, err);
    return rows ? scb_cl_inside_host(job->gpu, &job->rays, rule, rows, err) : SCB_ERR_MEMORY;
}

scb_status trace_run_query(trace_job *job, scb_error *err)
{
    const trace_settings *s = job->settings;
    if (s->closest_point)
        return run_closest_point(job, err);
    if (s->inside)
        return run_inside(job, err);
    if (s->all)
        return run_all_hits(job, err);
    return s->any ? run_any_hit(job, err) : run_closest_hit(job, err);
}
