/* The all-hits, closest-point and inside queries. */
#include "base/error.h"
#include "trace/trace.h"

#include <sceneblob/queries.h>

#include <stdlib.h>
#include <string.h>

/* The fields of a hit, which starts each record, and then `last`. */
static const scb_field *hit_and(trace_job *job, scb_field last)
{
    memcpy(job->fields, trace_hit_fields, sizeof trace_hit_fields);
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
    ray_hit *rows = trace_make_output(job, hit_and(job, ray), TRACE_HIT_FIELD_COUNT + 1,
                                      sizeof *rows, lists.offsets[ray_count], err);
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
    scb_cl_closest *rows = trace_make_output(job, hit_and(job, position), TRACE_HIT_FIELD_COUNT + 1,
                                             sizeof *rows, job->rays.count, err);
    return rows ? scb_cl_closest_point_host(job->gpu, &job->rays, rows, err) : SCB_ERR_MEMORY;
}

static scb_status run_inside(trace_job *job, scb_error *err)
{
    uint32_t rule = job->settings->even_odd ? SCB_INSIDE_ODD : SCB_INSIDE_NONZERO;
    job->fields[0] = (scb_field){.type = SCB_TYPE_BOOL};
    uint8_t *rows = trace_make_output(job, job->fields, 1, sizeof *rows, job->rays.count, err);
    return rows ? scb_cl_inside_host(job->gpu, &job->rays, rule, rows, err) : SCB_ERR_MEMORY;
}

const trace_query trace_all_hits = {.run = run_all_hits};
const trace_query trace_closest_point = {.takes_points = true, .run = run_closest_point};
const trace_query trace_inside = {.takes_points = true, .run = run_inside};
