/* The parallel loop. It works in a forked child, and on fewer threads if no more will start. */
#ifndef SCB_BASE_PARALLEL_H
#define SCB_BASE_PARALLEL_H

#include <sceneblob/status.h>

/* Does items `first` to `end` - 1. `err` is the thread's own, and never NULL. */
typedef scb_status scb_block_fn(void *context, uint64_t first, uint64_t end, scb_error *err);

/* Cuts `count` items into blocks of `block_size`, and runs them until one fails. The blocks, and
 * which failure is reported (the lowest block's), are the same at any thread count. So a sum that
 * must not depend on the threads keeps one term for each block, at first / block_size.
 *
 * The caller is one of the `thread_count` threads; 0 means one for each core. A single block runs
 * on the caller's thread, and costs only a call. A block may run loops of its own. These share the
 * outermost loop's threads, whatever count they ask for, except that 1 keeps them on one. */
scb_status scb_parallel_for(scb_block_fn *run, void *context, uint64_t count, uint64_t block_size,
                            uint32_t thread_count, scb_error *err);

static inline uint64_t scb_block_count(uint64_t count, uint64_t block_size)
{
    return count / block_size + (count % block_size != 0);
}

#endif
