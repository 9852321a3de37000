/* The builder's parallel loops, and the totals that they gather. */
#ifndef SCB_BUILDER_REDUCE_H
#define SCB_BUILDER_REDUCE_H

#include "base/parallel.h"
#include "builder/state.h"

/* Rows are split into blocks of this many, whatever the number of threads. */
#define SCB_BLOCK_ROWS 16384U

/* Each merges exactly, so the order of the blocks cannot show. */
typedef struct scb_totals {
    uint64_t sum;
    double max;
    scb_box box;
} scb_totals;

/* Does items `first` to `end` - 1, and fills `out`, which starts as zeros and an empty box. */
typedef scb_status scb_reduce_fn(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                 scb_error *err);

/* scb_parallel_for, with the blocks' totals merged into `out`. */
scb_status scb_reduce(scb_reduce_fn *run, const void *context, uint64_t count, uint64_t block_size,
                      uint32_t thread_count, scb_totals *out, scb_error *err);

/* One thread, for work too small to repay waking others. */
static inline uint32_t scb_threads_for(const scb_builder *builder, uint64_t rows)
{
    return rows > 2 * SCB_BLOCK_ROWS ? builder->options.thread_count : 1;
}

static inline scb_status scb_reduce_rows(const scb_builder *builder, scb_reduce_fn *run,
                                         const void *context, uint64_t count, scb_totals *out,
                                         scb_error *err)
{
    return scb_reduce(run, context, count, SCB_BLOCK_ROWS, scb_threads_for(builder, count), out,
                      err);
}

#endif
