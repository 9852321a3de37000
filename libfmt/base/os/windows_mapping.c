/* Files in memory. */
#include "base/os/windows_calls.h"

#ifdef _WIN32

enum { MAX_GUARDS = 1024 };

/* A handle that shares no writing. The file can still be renamed, replaced or deleted. */
typedef struct guard {
    const void *bytes;
    HANDLE handle;
} guard;

static SRWLOCK lock = SRWLOCK_INIT;
static guard guards[MAX_GUARDS];

void scb_os_prefer_huge_pages(void *block, size_t size_bytes)
{
    (void)block;
    (void)size_bytes;
}

void *scb_os_allocate_huge_pages(size_t size_bytes)
{
    return malloc(size_bytes);
}

void *scb_os_allocate_pinnable(size_t size_bytes)
{
    return VirtualAlloc(NULL, size_bytes, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
}

void scb_os_free_pinnable(void *block, size_t size_bytes)
{
    (void)size_bytes;
    VirtualFree(block, 0, MEM_RELEASE);
}

/* Closes `section`, which may be NULL after a failure. */
static scb_os_error view_section(HANDLE section, DWORD access, uint64_t size_bytes,
                                 scb_mapped_file *out)
{
    if (!section)
        return last_error();
    void *bytes = MapViewOfFile(section, access, 0, 0, (size_t)size_bytes);
    scb_os_error error = bytes ? 0 : last_error();
    CloseHandle(section);
    if (bytes)
        *out = (scb_mapped_file){bytes, (size_t)size_bytes};
    return error;
}

scb_os_error scb_os_map(const scb_os_file *file, scb_mapped_file *out)
{
    return view_section(CreateFileMappingW((HANDLE)file->handle, NULL, PAGE_READONLY, 0, 0, NULL),
                        FILE_MAP_READ, file->size_bytes, out);
}

/* Returns a free slot for NULL. The lock must be held. */
static guard *find_guard(const void *bytes)
{
    for (guard *slot = guards; slot < guards + MAX_GUARDS; slot++)
        if (slot->bytes == bytes)
            return slot;
    return NULL;
}

bool scb_os_guard(const scb_os_file *file, const scb_mapped_file *mapping)
{
    HANDLE handle =
        ReOpenFile((HANDLE)file->handle, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    AcquireSRWLockExclusive(&lock);
    guard *slot = find_guard(NULL);
    if (slot)
        *slot = (guard){mapping->bytes, handle};
    else
        CloseHandle(handle);
    ReleaseSRWLockExclusive(&lock);
    return slot && !scb_os_has_changed(file);
}

bool scb_os_is_guarded(const scb_mapped_file *mapping)
{
    AcquireSRWLockExclusive(&lock);
    bool is_guarded = find_guard(mapping->bytes) != NULL;
    ReleaseSRWLockExclusive(&lock);
    return is_guarded;
}

scb_os_error scb_os_copy(const scb_os_file *file, scb_mapped_file *out)
{
    HANDLE section =
        CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE,
                           (DWORD)(file->size_bytes >> 32), (DWORD)file->size_bytes, NULL);
    scb_mapped_file copy = {0};
    scb_os_error error = view_section(section, FILE_MAP_WRITE, file->size_bytes, &copy);
    if (error)
        return error;
    error = scb_os_read_at(file, 0, (void *)copy.bytes, copy.size_bytes);
    if (error)
        scb_os_unmap(&copy);
    else
        *out = copy;
    return error;
}

void scb_os_unmap(const scb_mapped_file *mapping)
{
    AcquireSRWLockExclusive(&lock);
    guard *slot = find_guard(mapping->bytes);
    if (slot) {
        CloseHandle(slot->handle);
        *slot = (guard){0};
    }
    ReleaseSRWLockExclusive(&lock);
    UnmapViewOfFile(mapping->bytes);
}

#endif
