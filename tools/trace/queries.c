/* Each kind of query, and the records that it writes. */
#include "base/error.h"
#include "trace/trace.h"

#include <stdlib.h>
#include <string.h>

/* On the first call, gives job->output room for `count` items. */
static scb_status make_room(trace_job *job, uint64_t count, scb_error *err)
{
    if (!job->output.data)
        job->output.data = calloc(count + 1, job->output.item_bytes);
    return job->output.data ? SCB_OK : scb_fail_memory(err);
}

/* For a query that writes one plain value a row. */
static scb_status make_values(trace_job *job, uint32_t type, scb_cl_output *out, scb_error *err)
{
    job->fields[0] = (scb_field){.type = type};
    job->output.fields = job->fields;
    job->output.field_count = 1;
    job->output.item_bytes = scb_type_bytes(type);
    SCB_TRY(make_room(job, job->rows.count, err));
    *out = (scb_cl_output){.data = (void *)job->output.data};
    return SCB_OK;
}

static scb_status run_any_hit(trace_job *job, scb_error *err)
{
    scb_cl_output out;
    SCB_TRY(make_values(job, SCB_TYPE_BOOL, &out, err));
    return scb_cl_occluded_arrays(job->gpu, &job->rows, &out, err);
}

static scb_status run_inside(trace_job *job, scb_error *err)
{
    uint32_t rule = job->settings->even_odd ? SCB_INSIDE_ODD : SCB_INSIDE_NONZERO;
    scb_cl_output out;
    if (job->settings->signed_distance) {
        SCB_TRY(make_values(job, SCB_TYPE_F32, &out, err));
        return scb_cl_signed_distance_arrays(job->gpu, &job->rows, rule, &out, err);
    }
    SCB_TRY(make_values(job, SCB_TYPE_BOOL, &out, err));
    return scb_cl_inside_arrays(job->gpu, &job->rows, rule, &out, err);
}

static scb_status run_closest(trace_job *job, scb_error *err)
{
    trace_describe_records(job);
    SCB_TRY(make_room(job, job->rows.count, err));
    scb_cl_hit_outputs out = trace_hit_outputs(job);
    if (job->settings->closest_point)
        return scb_cl_closest_point_arrays(job->gpu, &job->rows, &out, err);
    return scb_cl_intersect_arrays(job->gpu, &job->rows, &out, err);
}

static scb_status write_hit_lists(trace_job *job, const scb_cl_hit_lists *lists, scb_error *err)
{
    uint64_t hit_count = lists->offsets[job->rows.count];
    free((void *)job->output.data);
    job->output = (npy_array){.rank = 1, .shape = {hit_count}};
    trace_describe_records(job);
    SCB_TRY(make_room(job, hit_count, err));
    char *record = (char *)job->output.data;
    for (uint32_t ray = 0; ray < job->rows.count; ray++)
        for (uint64_t k = lists->offsets[ray]; k < lists->offsets[ray + 1]; k++) {
            memcpy(record, &lists->hits[k], sizeof(scb_hit));
            memcpy(record + sizeof(scb_hit), &ray, sizeof ray);
            record += job->output.item_bytes;
        }
    if (!job->settings->fields)
        return SCB_OK;
    scb_cl_arrays hits = {.count = hit_count, .hits = {.data = lists->hits}};
    scb_cl_hit_outputs out = trace_hit_outputs(job);
    return scb_cl_describe_hits(job->gpu, &hits, &out, err);
}

static scb_status run_all_hits(trace_job *job, scb_error *err)
{
    if (job->rows.count > UINT32_MAX)
        return scb_fail(err, SCB_ERR_LIMIT, "--all takes at most %u rays", UINT32_MAX);
    scb_cl_hit_lists lists;
    SCB_TRY(scb_cl_all_hits_arrays(job->gpu, &job->rows, &lists, err));
    scb_status status = write_hit_lists(job, &lists, err);
    scb_cl_free_hit_lists(&lists);
    return status;
}

scb_status trace_run_query(trace_job *job, scb_error *err)
{
    const trace_settings *s = job->settings;
    if (s->inside || s->signed_distance)
        return run_inside(job, err);
    if (s->all)
        return run_all_hits(job, err);
    return s->any ? run_any_hit(job, err) : run_closest(job, err);
}
