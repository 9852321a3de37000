/* Win32, with UTF-8 paths. */
#ifndef SCB_BASE_OS_WINDOWS_CALLS_H
#define SCB_BASE_OS_WINDOWS_CALLS_H

#include "base/os/shared.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static inline scb_os_error last_error(void)
{
    return (scb_os_error)GetLastError();
}

/* NULL on failure, with the last error set. */
static inline WCHAR *widen(const char *path)
{
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    WCHAR *wide = length ? malloc((size_t)length * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    else if (length)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

static inline scb_os_error open_path(const char *path, DWORD access, DWORD creation, DWORD flags,
                                     intptr_t *out)
{
    WCHAR *wide = widen(path);
    HANDLE file = wide ? CreateFileW(wide, access, SHARE_ALL, NULL, creation, flags, NULL)
                       : INVALID_HANDLE_VALUE;
    scb_os_error error = file == INVALID_HANDLE_VALUE ? last_error() : 0;
    free(wide);
    *out = (intptr_t)file;
    return error;
}

#endif
#endif
