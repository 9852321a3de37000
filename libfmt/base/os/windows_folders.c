#include "base/os/folders.h"
#include "base/os/windows_calls.h"

#ifdef _WIN32

static bool narrow(const WCHAR *wide, char text[SCB_OS_PATH_BYTES])
{
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, SCB_OS_PATH_BYTES, NULL, NULL) > 0;
}

bool scb_os_get_variable(const char *name, char value[SCB_OS_PATH_BYTES])
{
    WCHAR *wide_name = widen(name), wide[SCB_OS_PATH_BYTES];
    DWORD length = wide_name ? GetEnvironmentVariableW(wide_name, wide, SCB_OS_PATH_BYTES) : 0;
    free(wide_name);
    return length > 0 && length < SCB_OS_PATH_BYTES && narrow(wide, value);
}

bool scb_os_cache_home(char path[SCB_OS_PATH_BYTES])
{
    return scb_os_get_variable("LOCALAPPDATA", path);
}

/* A folder inherits its parent's access list, and that of LOCALAPPDATA names only the user. */
bool scb_os_make_private_folder(const char *path)
{
    WCHAR *wide = widen(path);
    if (!wide)
        return false;
    for (WCHAR *at = wide; *at; at++)
        if (*at == L'/' || *at == L'\\') {
            *at = 0;
            CreateDirectoryW(wide, NULL);
            *at = L'\\';
        }
    bool exists = CreateDirectoryW(wide, NULL) || GetLastError() == ERROR_ALREADY_EXISTS;
    free(wide);
    return exists;
}

bool scb_os_open_own(const char *path, scb_os_file *out)
{
    intptr_t file;
    if (open_path(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0, &file) == 0) {
        FILETIME now;
        GetSystemTimeAsFileTime(&now);
        SetFileTime((HANDLE)file, NULL, NULL, &now);
        CloseHandle((HANDLE)file);
    }
    return scb_os_open(path, out) == 0;
}

void scb_os_list_files(const char *folder, scb_os_entry_fn *visit, void *user)
{
    char text[SCB_OS_PATH_BYTES];
    snprintf(text, sizeof text, "%s/*", folder);
    WCHAR *pattern = widen(text);
    WIN32_FIND_DATAW found;
    HANDLE listing = pattern ? FindFirstFileW(pattern, &found) : INVALID_HANDLE_VALUE;
    free(pattern);
    if (listing == INVALID_HANDLE_VALUE)
        return;
    do {
        const FILETIME *time = &found.ftLastWriteTime;
        if (!(found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) && narrow(found.cFileName, text))
            visit(user, text, (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                  (uint64_t)time->dwHighDateTime << 32 | time->dwLowDateTime);
    } while (FindNextFileW(listing, &found));
    FindClose(listing);
}

void scb_os_remove(const char *path)
{
    WCHAR *wide = widen(path);
    if (wide)
        DeleteFileW(wide);
    free(wide);
}

#endif
