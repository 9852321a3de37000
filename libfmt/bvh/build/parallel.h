/* Loops as OpenMP tasks, so that they nest inside the tasks that build subtrees. Blocks depend
 * on the count alone, which keeps results the same at any thread count. */
#ifndef SCB_BVH_BUILD_PARALLEL_H
#define SCB_BVH_BUILD_PARALLEL_H

#include <stdint.h>

typedef void scb_block_fn(void *context, uint32_t block, uint32_t begin, uint32_t end);

static inline uint32_t scb_block_count(uint32_t count, uint32_t block_size)
{
    return count / block_size + (count % block_size != 0);
}

static inline void scb_for_blocks(uint32_t count, uint32_t block_size, scb_block_fn *run,
                                  void *context)
{
    enum { MAX_TASKS = 64 };
    if (count <= block_size) {
        run(context, 0, 0, count);
        return;
    }
    uint32_t block_count = scb_block_count(count, block_size);
    uint32_t blocks_per_task = scb_block_count(block_count, MAX_TASKS);
    /* clang 14 warns of its own conversions in a taskloop, and fails to capture a callee. */
    for (uint32_t first = 0; first < block_count; first += blocks_per_task) {
#pragma omp task firstprivate(run)
        for (uint32_t block = first; block < block_count && block - first < blocks_per_task;
             block++) {
            uint32_t begin = block * block_size;
            run(context, block, begin, count - begin < block_size ? count : begin + block_size);
        }
    }
#pragma omp taskwait
}

#endif
