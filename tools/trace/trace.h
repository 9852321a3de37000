/* What the trace command asks of each kind of query. */
#ifndef SCB_TOOLS_TRACE_TRACE_H
#define SCB_TOOLS_TRACE_TRACE_H

#include "npy.h"

#include <sceneblob/arrays.h>
#include <sceneblob/motion.h>

#include <stdbool.h>

typedef struct trace_settings {
    const char *scene_path;
    const char *input_path;
    const char *output_path; /* NULL: only timed. */
    const char *device;
    uint32_t mask;
    uint32_t repeat_count;
    scb_cl_load_options load;
    uint32_t fields; /* A bit for each SCB_HIT_* that --fields chose. */
    scb_pose pose;
    bool has_time;
    bool any;
    bool all;
    bool closest_point;
    bool inside;
    bool signed_distance;
    bool even_odd;
    bool json;
} trace_settings;

typedef struct trace_job {
    const trace_settings *settings;
    scb_scene *scene;
    scb_cl_scene *gpu;
    scb_cl_arrays rows; /* A run sets *rows.device_seconds, unless that is NULL. */
    /* Starts with the input's shape, less its last axis. The command frees its data. */
    npy_array output;
    scb_field fields[SCB_HIT_FIELD_COUNT + 1]; /* Room for its dtype. */
} trace_job;

/* Describes and fills job->output. With --repeat it is called again on the same job. */
scb_status trace_run_query(trace_job *job, scb_error *err);

/* False unless `list` is names of fields with commas between them. */
bool trace_parse_fields(const char *list, uint32_t *chosen);
/* Gives job->output the dtype of a hit with the chosen fields. */
void trace_describe_records(trace_job *job);
/* Where each field of a hit lies in job->output. */
scb_cl_hit_outputs trace_hit_outputs(const trace_job *job);

#endif
