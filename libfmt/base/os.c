#include "base/os.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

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
