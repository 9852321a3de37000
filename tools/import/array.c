#include "array.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void *array_grow(void *items, size_t count, size_t extra, size_t item_size, size_t *capacity)
{
    size_t most = PTRDIFF_MAX / 2 / item_size;
    if (count > most || extra > most - count)
        return items;
    size_t wanted = count + (extra > count ? extra : count) + 4;
    void *grown = realloc(items, wanted * item_size);
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}

void *array_allocate(size_t count, size_t item_size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &bytes))
        return NULL;
    if (bytes < 2 * HUGE_PAGE_BYTES)
        return malloc(bytes ? bytes : 1);
    void *block = NULL;
    if (posix_memalign(&block, HUGE_PAGE_BYTES, bytes) != 0)
        return NULL;
    /* Faulting small pages in would take longer than filling them. */
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}
