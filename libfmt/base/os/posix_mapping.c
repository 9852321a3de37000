/* Files in memory. */
#include "base/os/shared.h"

#ifndef _WIN32

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os/lease.h"
#include "base/sizes.h"

#include <stdlib.h>

void scb_os_prefer_huge_pages(void *block, size_t size_bytes)
{
#ifdef MADV_HUGEPAGE
    size_t lead_bytes = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - lead_bytes, size_bytes + lead_bytes, MADV_HUGEPAGE);
#else
    (void)block;
    (void)size_bytes;
#endif
}

void *scb_os_allocate_huge_pages(size_t size_bytes)
{
    /* A last page that is half used or more is worth its waste. */
    size_t rest_bytes = size_bytes % SCB_OS_HUGE_PAGE_BYTES;
    if (rest_bytes >= SCB_OS_HUGE_PAGE_BYTES / 2)
        size_bytes += SCB_OS_HUGE_PAGE_BYTES - rest_bytes;
    void *block = NULL;
    if (posix_memalign(&block, SCB_OS_HUGE_PAGE_BYTES, size_bytes) != 0)
        return NULL;
    scb_os_prefer_huge_pages(block, size_bytes);
    return block;
}

void *scb_os_allocate_pinnable(size_t size_bytes)
{
    /* Only an aligned range can have huge pages, so this maps more and gives back both ends. */
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    size_bytes = scb_round_up(size_bytes, page_bytes);
    char *mapped = mmap(NULL, size_bytes + SCB_OS_HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t lead_bytes = -(uintptr_t)mapped % SCB_OS_HUGE_PAGE_BYTES;
    char *block = mapped + lead_bytes;
    if (lead_bytes)
        munmap(mapped, lead_bytes);
    munmap(block + size_bytes, SCB_OS_HUGE_PAGE_BYTES - lead_bytes);
    scb_os_prefer_huge_pages(block, size_bytes);
#ifdef MADV_DONTFORK
    madvise(block, size_bytes, MADV_DONTFORK);
#endif
    return block;
}

void scb_os_free_pinnable(void *block, size_t size_bytes)
{
    munmap(block, size_bytes);
}

scb_os_error scb_os_map(const scb_os_file *file, scb_mapped_file *out)
{
    size_t size_bytes = (size_t)file->size_bytes;
    if (size_bytes != file->size_bytes)
        return EFBIG;
    void *bytes = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, (int)file->handle, 0);
    if (bytes == MAP_FAILED)
        return errno;
    *out = (scb_mapped_file){bytes, size_bytes};
    return 0;
}

bool scb_os_guard(const scb_os_file *file, const scb_mapped_file *mapping)
{
    return scb_take_lease(file, mapping) && !scb_os_has_changed(file);
}

bool scb_os_is_guarded(const scb_mapped_file *mapping)
{
    return scb_holds_lease(mapping);
}

scb_os_error scb_os_copy(const scb_os_file *file, scb_mapped_file *out)
{
    size_t size_bytes = (size_t)file->size_bytes;
    if (size_bytes != file->size_bytes)
        return EFBIG;
    void *bytes =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return SCB_OS_NO_MEMORY;
    scb_os_prefer_huge_pages(bytes, size_bytes);
    scb_os_error error = scb_os_read_at(file, 0, bytes, size_bytes);
    if (error) {
        munmap(bytes, size_bytes);
        return error;
    }
    mprotect(bytes, size_bytes, PROT_READ);
    *out = (scb_mapped_file){bytes, size_bytes};
    return 0;
}

void scb_os_unmap(const scb_mapped_file *mapping)
{
    scb_end_lease(mapping);
    munmap((void *)mapping->bytes, mapping->size_bytes);
}

#endif
