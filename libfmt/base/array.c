#include "base/array.h"

#include "base/os.h"

enum { HUGE_PAGE_THRESHOLD_BYTES = 4 << 20 };
/* A block's two ragged ends take as long to fault in as 20 MB of huge pages. Aligning it avoids
 * them, but makes its first growth a copy, so very large blocks go without. */
enum { MIN_ALIGNED_BYTES = 1 << 20, MAX_ALIGNED_BYTES = 64 << 20 };

static void *resize(void *block, size_t count, size_t item_bytes)
{
    size_t size_bytes;
    if (__builtin_mul_overflow(count, item_bytes, &size_bytes) || size_bytes > PTRDIFF_MAX)
        return NULL;
    if (!block && size_bytes >= MIN_ALIGNED_BYTES && size_bytes <= MAX_ALIGNED_BYTES)
        return scb_os_allocate_huge_pages(size_bytes);
    block = realloc(block, size_bytes ? size_bytes : 1);
    if (block && size_bytes >= HUGE_PAGE_THRESHOLD_BYTES)
        scb_os_prefer_huge_pages(block, size_bytes);
    return block;
}

void *scb_allocate(size_t count, size_t item_bytes)
{
    return resize(NULL, count, item_bytes);
}

void *scb_grow(void *items, size_t count, size_t extra, size_t item_bytes, size_t *capacity)
{
    size_t needed;
    if (__builtin_add_overflow(count, extra, &needed))
        return items;
    size_t half_again = *capacity + *capacity / 2 + 8;
    size_t wanted = needed > half_again ? needed : half_again;
    void *grown = resize(items, wanted, item_bytes);
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}

void *scb_append(scb_rows *array, size_t count, size_t row_bytes)
{
    if (!SCB_RESERVE_SIZED(array, count, row_bytes))
        return NULL;
    char *added = (char *)array->items + array->count * row_bytes;
    array->count += count;
    return added;
}
