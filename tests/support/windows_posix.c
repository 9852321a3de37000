#include "support/windows_posix.h"

#ifdef _WIN32

#include <direct.h>
#include <errno.h>
#include <io.h>
#include <stdint.h>
#include <stdlib.h>
#include <windows.h>

/* What VirtualAlloc aligns to. */
enum { GRANULE_BYTES = 1 << 16 };

char *mkdtemp(char *pattern)
{
    return _mktemp(pattern) && _mkdir(pattern) == 0 ? pattern : NULL;
}

void *aligned_alloc(size_t alignment, size_t size_bytes)
{
    if (alignment > GRANULE_BYTES)
        return NULL;
    return VirtualAlloc(NULL, size_bytes ? size_bytes : 1, MEM_RESERVE | MEM_COMMIT,
                        PAGE_READWRITE);
}

int posix_memalign(void **out, size_t alignment, size_t size_bytes)
{
    *out = aligned_alloc(alignment, size_bytes);
    return *out ? 0 : ENOMEM;
}

void __real_free(void *block);

/* VirtualFree takes only the start of a region, where no block of the heap lies. */
void __wrap_free(void *block)
{
    if (block && ((uintptr_t)block % GRANULE_BYTES != 0 || !VirtualFree(block, 0, MEM_RELEASE)))
        __real_free(block);
}

#endif
