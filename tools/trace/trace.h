/* What the trace command asks of each kind of query. */
#ifndef SCB_TOOLS_TRACE_TRACE_H
#define SCB_TOOLS_TRACE_TRACE_H

#include "npy.h"

#include <sceneblob/opencl.h>

#include <stdbool.h>

typedef struct trace_settings {
    const char *scene_path;
    const char *input_path;
    const char *output_path; /* NULL: only timed. */
    const char *device;
    uint32_t mask;
    uint32_t repeat_count;
    scb_cl_load_options load;
    uint32_t details; /* A bit for each field that --fields chose. */
    bool any;
    bool all;
    bool closest_point;
    bool inside;
    bool even_odd;
    bool json;
} trace_settings;

enum { TRACE_HIT_FIELD_COUNT = 5, TRACE_DETAIL_COUNT = 4 };

typedef struct trace_job {
    const trace_settings *settings;
    scb_scene *scene;
    scb_cl_scene *gpu;
    /* The input's rows, as float32 or float64. A run sets *rays.device_seconds. */
    scb_cl_host_rays rays;
    /* Starts with the input's shape, less its last axis. The command frees its data. */
    npy_array output;
    scb_field fields[TRACE_HIT_FIELD_COUNT + 1 + TRACE_DETAIL_COUNT]; /* Room for its dtype. */
} trace_job;

/* Describes and fills job->output. With --repeat it is called again on the same job. */
scb_status trace_run_query(trace_job *job, scb_error *err);

/* False unless `list` is "all" or names of fields with commas between them. */
bool trace_parse_details(const char *list, uint32_t *chosen);
/* Adds the chosen fields to job->output, whose records start with a hit. */
scb_status trace_add_details(trace_job *job, uint32_t chosen, scb_error *err);

#endif
