/* The builder's loops, none of which can fail. They run within the loop that scb_bvh_build starts,
 * and so share its threads. */
#ifndef SCB_BVH_BUILD_PARALLEL_H
#define SCB_BVH_BUILD_PARALLEL_H

#include "base/parallel.h"

typedef void scb_range_fn(void *context, uint32_t begin, uint32_t end);

typedef struct scb_range_loop {
    scb_range_fn *run;
    void *context;
} scb_range_loop;

static inline scb_status scb_run_range(void *context, uint64_t begin, uint64_t end, scb_error *err)
{
    (void)err;
    const scb_range_loop *loop = context;
    loop->run(loop->context, (uint32_t)begin, (uint32_t)end);
    return SCB_OK;
}

/* Two blocks make a fork and join. One block is a plain call, which can be inlined. */
static inline void scb_for_blocks(uint32_t count, uint32_t block_size, scb_range_fn *run,
                                  void *context)
{
    if (count <= block_size)
        run(context, 0, count);
    else
        scb_parallel_for(scb_run_range, &(scb_range_loop){run, context}, count, block_size, 0,
                         NULL);
}

#endif
