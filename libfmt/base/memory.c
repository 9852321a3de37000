#include "base/memory.h"

#include "base/os.h"

#include <stdlib.h>

enum { HUGE_PAGE_THRESHOLD_BYTES = 4 << 20 };

static void *resize(void *block, uint64_t count, size_t size)
{
    size_t size_bytes;
    if (__builtin_mul_overflow(count, size, &size_bytes))
        return NULL;
    block = realloc(block, size_bytes ? size_bytes : 1);
    if (block && size_bytes >= HUGE_PAGE_THRESHOLD_BYTES)
        scb_os_prefer_huge_pages(block, size_bytes);
    return block;
}

void *scb_allocate(uint64_t count, size_t size)
{
    return resize(NULL, count, size);
}

void *scb_append(scb_rows *array, uint64_t count, size_t row_size)
{
    uint64_t needed;
    if (__builtin_add_overflow(array->count, count, &needed))
        return NULL;
    if (needed > array->capacity || !array->rows) {
        uint64_t grown = array->capacity + array->capacity / 2 + 8;
        uint64_t capacity = needed > grown ? needed : grown;
        void *rows = resize(array->rows, capacity, row_size);
        if (!rows)
            return NULL;
        array->rows = rows;
        array->capacity = capacity;
    }
    char *added = (char *)array->rows + array->count * row_size;
    array->count = needed;
    return added;
}
