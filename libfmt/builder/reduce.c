#include "builder/reduce.h"

#include <pthread.h>

typedef struct reduction {
    scb_reduce_fn *run;
    const void *context;
    scb_totals *totals;
    pthread_mutex_t lock;
} reduction;

static scb_status reduce_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    reduction *all = context;
    scb_totals block = {.box = SCB_EMPTY_BOX};
    SCB_TRY(all->run(all->context, first, end, &block, err));
    pthread_mutex_lock(&all->lock);
    all->totals->sum += block.sum;
    all->totals->max = scb_greater(block.max, all->totals->max);
    scb_merge_boxes(&all->totals->box, &block.box);
    pthread_mutex_unlock(&all->lock);
    return SCB_OK;
}

scb_status scb_reduce(scb_reduce_fn *run, const void *context, uint64_t count, uint64_t block_size,
                      uint32_t thread_count, scb_totals *out, scb_error *err)
{
    *out = (scb_totals){.box = SCB_EMPTY_BOX};
    reduction all = {run, context, out, PTHREAD_MUTEX_INITIALIZER};
    scb_status status = scb_parallel_for(reduce_block, &all, count, block_size, thread_count, err);
    pthread_mutex_destroy(&all.lock);
    return status;
}
