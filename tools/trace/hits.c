/* The closest-hit and any-hit queries. */
#include "base/error.h"
#include "trace/trace.h"

#include <stdlib.h>

const scb_field trace_hit_fields[TRACE_HIT_FIELD_COUNT] = {
    {.name = "t", .type = SCB_TYPE_F32, .offset = offsetof(scb_hit, t)},
    {.name = "u", .type = SCB_TYPE_F32, .offset = offsetof(scb_hit, u)},
    {.name = "v", .type = SCB_TYPE_F32, .offset = offsetof(scb_hit, v)},
    {.name = "triangle", .type = SCB_TYPE_U32, .offset = offsetof(scb_hit, triangle)},
    {.name = "placement", .type = SCB_TYPE_U32, .offset = offsetof(scb_hit, placement)},
};

void *trace_make_output(trace_job *job, const scb_field *fields, uint32_t field_count,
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
    scb_hit *hits = trace_make_output(job, trace_hit_fields, TRACE_HIT_FIELD_COUNT, sizeof *hits,
                                      job->rays.count, err);
    return hits ? scb_cl_intersect_host(job->gpu, &job->rays, hits, err) : SCB_ERR_MEMORY;
}

static scb_status run_any_hit(trace_job *job, scb_error *err)
{
    static const scb_field boolean = {.type = SCB_TYPE_BOOL};
    uint8_t *occluded = trace_make_output(job, &boolean, 1, sizeof *occluded, job->rays.count, err);
    return occluded ? scb_cl_occluded_host(job->gpu, &job->rays, occluded, err) : SCB_ERR_MEMORY;
}

const trace_query trace_closest_hit = {.run = run_closest_hit};
const trace_query trace_any_hit = {.run = run_any_hit};
