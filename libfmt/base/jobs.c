#include "base/jobs.h"

#include <stdatomic.h>

scb_status scb_run_jobs(scb_job_fn *run, void *context, uint64_t first, uint64_t end,
                        uint32_t thread_count, scb_error *err)
{
    scb_status status = SCB_OK;
    _Atomic uint64_t next = first;
    _Atomic uint64_t first_failed = end;
    /* A team of another size would make the runtime end and restart threads. */
    uint32_t team = end - first > 1 ? thread_count : 1;
#pragma omp parallel num_threads(team) if (team > 1)
    for (uint64_t job = atomic_fetch_add(&next, 1); job < atomic_load(&first_failed);
         job = atomic_fetch_add(&next, 1)) {
        scb_error own;
        scb_status result = run(context, job, &own);
        if (result == SCB_OK)
            continue;
#pragma omp critical(scb_failed_job)
        if (job < atomic_load(&first_failed)) {
            atomic_store(&first_failed, job);
            status = result;
            if (err)
                *err = own;
        }
    }
    return status;
}
