/* Reading files. */
#include "base/os/shared.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

void scb_os_describe(scb_os_error error, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s", strerror(error));
}

static uint64_t modified_nanoseconds(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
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
    *out = (scb_os_file){file, (uint64_t)status.st_size, modified_nanoseconds(&status)};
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
            return SCB_OS_CHANGED;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

bool scb_os_has_changed(const scb_os_file *file)
{
    struct stat status;
    return fstat((int)file->handle, &status) != 0 || (uint64_t)status.st_size != file->size_bytes ||
           modified_nanoseconds(&status) != file->modified;
}

#endif
