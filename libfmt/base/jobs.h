/* Independent jobs that may fail, run on several threads. */
#ifndef SCB_BASE_JOBS_H
#define SCB_BASE_JOBS_H

#include <sceneblob/status.h>

typedef scb_status scb_job_fn(void *context, uint64_t job, scb_error *err);

/* Runs jobs `first` to `end` - 1 until one fails. The failure with the lowest number is the one
 * reported, at any thread count. */
scb_status scb_run_jobs(scb_job_fn *run, void *context, uint64_t first, uint64_t end,
                        uint32_t thread_count, scb_error *err);

#endif
