#include "base/os.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TRANSFER_BYTES = 1 << 30, TEMPORARY_NAME_BYTES = 48, MAX_NAME_ATTEMPTS = 10000 };

static size_t transfer_size(size_t size_bytes)
{
    return size_bytes < MAX_TRANSFER_BYTES ? size_bytes : MAX_TRANSFER_BYTES;
}

static int folder_length(const char *path)
{
    const char *last = strrchr(path, '/');
#ifdef _WIN32
    const char *backslash = strrchr(last ? last : path, '\\');
    last = backslash ? backslash : last;
#endif
    return last ? (int)(last - path) + 1 : 0;
}

/* Beside the target, since a rename cannot cross file systems. */
static void choose_temporary_name(scb_os_draft *draft, unsigned long process, unsigned attempt)
{
    snprintf(draft->temporary, strlen(draft->target) + TEMPORARY_NAME_BYTES,
             "%.*s.sceneblob-%lu-%u", folder_length(draft->target), draft->target, process,
             attempt);
}

/* Takes `target`, which is NULL if memory ran out. */
static scb_os_error set_target(scb_os_draft *draft, char *target)
{
    draft->target = target;
    draft->temporary = target ? calloc(strlen(target) + TEMPORARY_NAME_BYTES, 1) : NULL;
    return draft->temporary ? 0 : SCB_OS_NO_MEMORY;
}

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINK_HOPS = 40 };

void scb_os_describe(scb_os_error error, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s", strerror(error));
}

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

scb_os_error scb_os_open(const char *path, scb_os_file *out)
{
    /* Look first: merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : SCB_OS_NOT_REGULAR;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return errno;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(file);
        return SCB_OS_NOT_REGULAR;
    }
    *out = (scb_os_file){file, (uint64_t)status.st_size};
    return 0;
}

void scb_os_close(const scb_os_file *file)
{
    close((int)file->handle);
}

scb_os_error scb_os_read_at(const scb_os_file *file, uint64_t offset, void *buffer,
                            size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t got = pread((int)file->handle, (char *)buffer + done,
                            transfer_size(size_bytes - done), (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return SCB_OS_ENDED_EARLY;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

scb_os_error scb_os_map(const scb_os_file *file, const void **out)
{
    if ((size_t)file->size_bytes != file->size_bytes)
        return EFBIG;
    void *bytes =
        mmap(NULL, (size_t)file->size_bytes, PROT_READ, MAP_PRIVATE, (int)file->handle, 0);
    if (bytes == MAP_FAILED)
        return errno;
    *out = bytes;
    return 0;
}

void scb_os_unmap(const void *bytes, size_t size_bytes)
{
    munmap((void *)bytes, size_bytes);
}

/* Such a file is the shell's, which may be appending to it. */
static bool names_a_descriptor(const char *path)
{
    return strcmp(path, "/dev/stdout") == 0 || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

/* The path that a chain of symbolic links ends at, which need not exist. */
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int hop = 0; current && hop < MAX_LINK_HOPS; hop++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            break;
        int kept = link[0] == '/' ? 0 : folder_length(current);
        size_t capacity = (size_t)(kept + length) + 1;
        char *next = malloc(capacity);
        if (next)
            snprintf(next, capacity, "%.*s%.*s", kept, current, (int)length, link);
        free(current);
        current = next;
    }
    return current;
}

/* A file with no name, where the system has them and can name them later. */
static int open_nameless(scb_os_draft *draft)
{
    int file = -1;
#ifdef O_TMPFILE
    snprintf(draft->temporary, strlen(draft->target) + TEMPORARY_NAME_BYTES, "%.*s.",
             folder_length(draft->target), draft->target);
    if (access("/proc/self/fd", X_OK) == 0)
        file = open(draft->temporary, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
    draft->temporary[0] = 0;
    return file;
}

static int link_nameless(const scb_os_draft *draft, const char *name)
{
    char source[TEMPORARY_NAME_BYTES];
    snprintf(source, sizeof source, "/proc/self/fd/%d", (int)draft->handle);
    return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

/* Gives the draft an unused name, creating its file if it has none. */
static scb_os_error take_temporary_name(scb_os_draft *draft)
{
    for (unsigned attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        choose_temporary_name(draft, (unsigned long)getpid(), attempt);
        if (draft->handle < 0) {
            draft->handle = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            if (draft->handle >= 0)
                return 0;
        } else if (link_nameless(draft, draft->temporary) == 0) {
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    draft->temporary[0] = 0;
    return errno;
}

scb_os_error scb_os_draft_create(const char *path, scb_os_draft *out)
{
    *out = (scb_os_draft){.handle = -1};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !path[0]))
        return errno;
    if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
        out->handle = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
        return out->handle < 0 ? errno : 0;
    }
    /* A rename would ignore that the old file is protected. */
    if (exists && access(path, W_OK) != 0)
        return errno;
    scb_os_error error = set_target(out, follow_links(path));
    if (!error)
        out->handle = open_nameless(out);
    if (!error && out->handle < 0)
        error = take_temporary_name(out);
    if (error)
        scb_os_draft_discard(out);
    else if (exists)
        fchmod((int)out->handle, old.st_mode & 0777);
    return error;
}

scb_os_error scb_os_draft_write(scb_os_draft *draft, const void *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t put =
            write((int)draft->handle, (const char *)bytes + done, transfer_size(size_bytes - done));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static scb_os_error put_in_place(scb_os_draft *draft)
{
    /* Closing any descriptor reports the writes that a network file system put off. */
    int duplicate = fcntl((int)draft->handle, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0 || close(duplicate) != 0)
        return errno;
    if (!draft->temporary[0]) {
        if (link_nameless(draft, draft->target) == 0)
            return 0;
        scb_os_error error = take_temporary_name(draft);
        if (error)
            return error;
    }
    if (rename(draft->temporary, draft->target) != 0)
        return errno;
    draft->temporary[0] = 0;
    return 0;
}

scb_os_error scb_os_draft_commit(scb_os_draft *draft)
{
    /* A signal between naming the file and renaming it would strand the name. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    scb_os_error error = draft->target ? put_in_place(draft) : 0;
    scb_os_draft_discard(draft);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void scb_os_draft_discard(scb_os_draft *draft)
{
    if (draft->handle >= 0)
        close((int)draft->handle);
    if (draft->temporary && draft->temporary[0])
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->target);
}

#else

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
/* FileRenameInfoEx and its flags, which MinGW's headers lack. With POSIX semantics a file can be
 * replaced while others have it open. */
enum { RENAME_INFO_EX = 22, RENAME_REPLACE = 1, RENAME_POSIX_SEMANTICS = 2 };

static scb_os_error last_error(void)
{
    return (scb_os_error)GetLastError();
}

void scb_os_describe(scb_os_error error, char *text, size_t capacity)
{
    WCHAR wide[200];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    if (!FormatMessageW(flags, NULL, (DWORD)error, 0, wide, ARRAYSIZE(wide), NULL) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)capacity, NULL, NULL))
        snprintf(text, capacity, "system error %d", error);
}

void scb_os_prefer_huge_pages(void *block, size_t size_bytes)
{
    (void)block;
    (void)size_bytes;
}

/* NULL on failure, with the last error set. */
static WCHAR *widen(const char *path)
{
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    WCHAR *wide = length ? malloc((size_t)length * sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    else if (length)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

static scb_os_error open_path(const char *path, DWORD access, DWORD creation, intptr_t *out)
{
    WCHAR *wide = widen(path);
    HANDLE file =
        wide ? CreateFileW(wide, access, SHARE_ALL, NULL, creation, 0, NULL) : INVALID_HANDLE_VALUE;
    scb_os_error error = file == INVALID_HANDLE_VALUE ? last_error() : 0;
    free(wide);
    *out = (intptr_t)file;
    return error;
}

scb_os_error scb_os_open(const char *path, scb_os_file *out)
{
    scb_os_error error = open_path(path, GENERIC_READ, OPEN_EXISTING, &out->handle);
    if (error)
        return error;
    LARGE_INTEGER size;
    HANDLE file = (HANDLE)out->handle;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileSizeEx(file, &size)) {
        CloseHandle(file);
        return SCB_OS_NOT_REGULAR;
    }
    out->size_bytes = (uint64_t)size.QuadPart;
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
            return SCB_OS_ENDED_EARLY;
        done += got;
    }
    return 0;
}

scb_os_error scb_os_map(const scb_os_file *file, const void **out)
{
    HANDLE mapping = CreateFileMappingW((HANDLE)file->handle, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping)
        return last_error();
    *out = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
    scb_os_error error = *out ? 0 : last_error();
    CloseHandle(mapping);
    return error;
}

void scb_os_unmap(const void *bytes, size_t size_bytes)
{
    (void)size_bytes;
    UnmapViewOfFile(bytes);
}

static bool delete_on_close(const scb_os_draft *draft, bool wanted)
{
    FILE_DISPOSITION_INFO disposition = {wanted};
    return SetFileInformationByHandle((HANDLE)draft->handle, FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

scb_os_error scb_os_draft_create(const char *path, scb_os_draft *out)
{
    *out = (scb_os_draft){0};
    if (!open_path(path, GENERIC_WRITE, OPEN_EXISTING, &out->handle)) {
        if (GetFileType((HANDLE)out->handle) != FILE_TYPE_DISK)
            return 0;
        CloseHandle((HANDLE)out->handle);
        out->handle = (intptr_t)INVALID_HANDLE_VALUE;
    }
    scb_os_error error = set_target(out, _strdup(path));
    for (unsigned attempt = 0; out->temporary && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        choose_temporary_name(out, GetCurrentProcessId(), attempt);
        error = open_path(out->temporary, GENERIC_WRITE | DELETE, CREATE_NEW, &out->handle);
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

scb_os_error scb_os_draft_commit(scb_os_draft *draft)
{
    scb_os_error error = 0;
    if (draft->target) {
        WCHAR *target = widen(draft->target);
        error = target && delete_on_close(draft, false)
                    ? rename_open_file((HANDLE)draft->handle, target)
                    : last_error();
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
