/* Writing a file that appears whole or not at all. */
#include "base/os/windows_calls.h"

#ifdef _WIN32

/* FileRenameInfoEx and its flags, which MinGW's headers lack. With POSIX semantics a file can be
 * replaced while others have it open. */
enum { RENAME_INFO_EX = 22, RENAME_REPLACE = 1, RENAME_POSIX_SEMANTICS = 2 };

static bool delete_on_close(const scb_os_draft *draft, bool wanted)
{
    FILE_DISPOSITION_INFO disposition = {wanted};
    return SetFileInformationByHandle((HANDLE)draft->handle, FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

scb_os_error scb_os_draft_create(const char *path, scb_os_draft *out)
{
    *out = (scb_os_draft){0};
    if (!open_path(path, GENERIC_WRITE, OPEN_EXISTING, 0, &out->handle)) {
        if (GetFileType((HANDLE)out->handle) != FILE_TYPE_DISK)
            return 0;
        CloseHandle((HANDLE)out->handle);
        out->handle = (intptr_t)INVALID_HANDLE_VALUE;
    }
    scb_os_error error = set_target(out, _strdup(path));
    for (unsigned attempt = 0; out->temporary && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        choose_temporary_name(out, GetCurrentProcessId(), attempt);
        error = open_path(out->temporary, GENERIC_WRITE | DELETE, CREATE_NEW, 0, &out->handle);
        /* A name that awaits deletion is denied. */
        if (error != ERROR_FILE_EXISTS && error != ERROR_ACCESS_DENIED)
            break;
    }
    if (error)
        scb_os_draft_discard(out);
    else
        delete_on_close(out, true);
    return error;
}

scb_os_error scb_os_draft_write(scb_os_draft *draft, const void *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        DWORD put;
        if (!WriteFile((HANDLE)draft->handle, (const char *)bytes + done,
                       (DWORD)transfer_size(size_bytes - done), &put, NULL))
            return last_error();
        done += put;
    }
    return 0;
}

static scb_os_error rename_open_file(HANDLE file, const WCHAR *target)
{
    DWORD length = GetFullPathNameW(target, 0, NULL, NULL);
    DWORD size_bytes = (DWORD)(sizeof(FILE_RENAME_INFO) + length * sizeof(WCHAR));
    FILE_RENAME_INFO *info = calloc(size_bytes, 1);
    if (!info)
        return SCB_OS_NO_MEMORY;
    info->FileNameLength =
        GetFullPathNameW(target, length, info->FileName, NULL) * (DWORD)sizeof(WCHAR);
    /* The flags share this field's place, and the older call reads them as "replace". */
    info->ReplaceIfExists = RENAME_REPLACE | RENAME_POSIX_SEMANTICS;
    bool renamed = SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, info,
                                              size_bytes) ||
                   SetFileInformationByHandle(file, FileRenameInfo, info, size_bytes);
    scb_os_error error = renamed ? 0 : last_error();
    free(info);
    return error;
}

/* Gives the old file an unused temporary name, which it leaves in draft->temporary. */
static bool move_aside(scb_os_draft *draft, const WCHAR *target)
{
    DWORD error = ERROR_ALREADY_EXISTS;
    for (unsigned attempt = 0; error == ERROR_ALREADY_EXISTS && attempt < MAX_NAME_ATTEMPTS;
         attempt++) {
        choose_temporary_name(draft, GetCurrentProcessId(), attempt);
        WCHAR *aside = widen(draft->temporary);
        error = aside && MoveFileW(target, aside) ? 0 : GetLastError();
        free(aside);
    }
    return !error;
}

/* Without POSIX semantics, as on FAT and under Wine, an open file can be renamed but not
 * replaced. */
static scb_os_error put_in_place(scb_os_draft *draft, const WCHAR *target)
{
    scb_os_error error = rename_open_file((HANDLE)draft->handle, target);
    bool may_be_open = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    bool is_protected =
        GetFileAttributesW(target) & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY);
    if (!may_be_open || is_protected || !move_aside(draft, target))
        return error;
    error = rename_open_file((HANDLE)draft->handle, target);
    intptr_t old;
    if (open_path(draft->temporary, DELETE, OPEN_EXISTING, error ? 0 : FILE_FLAG_DELETE_ON_CLOSE,
                  &old))
        return error;
    if (error)
        rename_open_file((HANDLE)old, target);
    CloseHandle((HANDLE)old);
    return error;
}

scb_os_error scb_os_draft_commit(scb_os_draft *draft)
{
    scb_os_error error = 0;
    if (draft->target) {
        WCHAR *target = widen(draft->target);
        error =
            target && delete_on_close(draft, false) ? put_in_place(draft, target) : last_error();
        free(target);
        if (error)
            delete_on_close(draft, true);
    }
    scb_os_draft_discard(draft);
    return error;
}

void scb_os_draft_discard(scb_os_draft *draft)
{
    if ((HANDLE)draft->handle != INVALID_HANDLE_VALUE)
        CloseHandle((HANDLE)draft->handle);
    free(draft->temporary);
    free(draft->target);
}

#endif
