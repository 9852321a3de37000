/* Reading files. */
#include "base/os/windows_calls.h"

#ifdef _WIN32

void scb_os_describe(scb_os_error error, char *text, size_t capacity)
{
    WCHAR wide[200];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    if (!FormatMessageW(flags, NULL, (DWORD)error, 0, wide, ARRAYSIZE(wide), NULL) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)capacity, NULL, NULL))
        snprintf(text, capacity, "system error %d", error);
}

static uint64_t modified_time(HANDLE file)
{
    FILETIME time = {0};
    GetFileTime(file, NULL, NULL, &time);
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

scb_os_error scb_os_open(const char *path, scb_os_file *out)
{
    scb_os_error error = open_path(path, GENERIC_READ, OPEN_EXISTING, 0, &out->handle);
    if (error)
        return error;
    LARGE_INTEGER size;
    HANDLE file = (HANDLE)out->handle;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileSizeEx(file, &size)) {
        CloseHandle(file);
        return SCB_OS_NOT_REGULAR;
    }
    out->size_bytes = (uint64_t)size.QuadPart;
    out->modified = modified_time(file);
    return 0;
}

void scb_os_close(const scb_os_file *file)
{
    CloseHandle((HANDLE)file->handle);
}

scb_os_error scb_os_read_at(const scb_os_file *file, uint64_t offset, void *buffer,
                            size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        OVERLAPPED at = {.Offset = (DWORD)(offset + done),
                         .OffsetHigh = (DWORD)((offset + done) >> 32)};
        DWORD got;
        if (!ReadFile((HANDLE)file->handle, (char *)buffer + done,
                      (DWORD)transfer_size(size_bytes - done), &got, &at))
            return last_error();
        if (!got)
            return SCB_OS_CHANGED;
        done += got;
    }
    return 0;
}

bool scb_os_has_changed(const scb_os_file *file)
{
    LARGE_INTEGER size;
    return !GetFileSizeEx((HANDLE)file->handle, &size) ||
           (uint64_t)size.QuadPart != file->size_bytes ||
           modified_time((HANDLE)file->handle) != file->modified;
}

#endif
