#include "base/os/folders.h"
#include "base/os/shared.h"

#ifndef _WIN32

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool scb_os_get_variable(const char *name, char value[SCB_OS_PATH_BYTES])
{
    /* A set-user-ID program's environment is somebody else's. */
    const char *found = getuid() == geteuid() && getgid() == getegid() ? getenv(name) : NULL;
    return found && *found && snprintf(value, SCB_OS_PATH_BYTES, "%s", found) < SCB_OS_PATH_BYTES;
}

bool scb_os_cache_home(char path[SCB_OS_PATH_BYTES])
{
    if (scb_os_get_variable("XDG_CACHE_HOME", path) && path[0] == '/')
        return true;
    if (!scb_os_get_variable("HOME", path) || path[0] != '/')
        return false;
    size_t used = strlen(path), room = SCB_OS_PATH_BYTES - used;
    return (size_t)snprintf(path + used, room, "/.cache") < room;
}

bool scb_os_make_private_folder(const char *path)
{
    struct stat folder;
    if (lstat(path, &folder) != 0) {
        char parent[SCB_OS_PATH_BYTES];
        for (const char *end = path; (end = strchr(end + 1, '/'));) {
            snprintf(parent, sizeof parent, "%.*s", (int)(end - path), path);
            mkdir(parent, S_IRWXU);
        }
        mkdir(path, S_IRWXU);
        if (lstat(path, &folder) != 0)
            return false;
    }
    return S_ISDIR(folder.st_mode) && folder.st_uid == geteuid() &&
           !(folder.st_mode & (S_IRWXG | S_IRWXO));
}

bool scb_os_open_own(const char *path, scb_os_file *out)
{
    if (scb_os_open(path, out) != 0)
        return false;
    struct stat file;
    bool is_own = fstat((int)out->handle, &file) == 0 && file.st_uid == geteuid();
    if (is_own)
        futimens((int)out->handle, NULL);
    else
        scb_os_close(out);
    return is_own;
}

void scb_os_list_files(const char *folder, scb_os_entry_fn *visit, void *user)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat file;
        if (fstatat(dirfd(listing), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(file.st_mode))
            visit(user, entry->d_name, (uint64_t)file.st_size, (uint64_t)file.st_mtime);
    }
    closedir(listing);
}

void scb_os_remove(const char *path)
{
    unlink(path);
}

#endif
